"""The handler that adds an event, and the booking step that it shares with reminders."""

from dataclasses import replace

from carassist.core.names import is_generic_title
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import AddEvent, CalendarEntry, Occurrence, UndoableTransaction, create_event_uid
from carassist.domain.request import Determiner, Request
from carassist.domain.semantics import ItemType, Operation, Role
from carassist.domain.time_spec import HOUR, Recurrence, TimeOfDay, TimeSpec
from carassist.nlg.events import format_indefinite_title, format_schedules, format_title, format_title_with_people
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import require_confirmation
from carassist.skills.api.result import SkillEarlyExit, SkillResult, Status, create_result, update_memory_on_exit
from carassist.skills.api.skill import Family, Skill
from carassist.skills.calendar.writing.anchors import apply_anchor
from carassist.skills.calendar.writing.carryover import carry_over_booking
from carassist.skills.calendar.writing.conflicts import find_conflicts
from carassist.skills.calendar.writing.fields import create_entry
from carassist.skills.calendar.writing.read_back import format_location, format_zone_time
from carassist.skills.calendar.writing.scheduling import find_contradictions, require_single_day, schedule_events
from carassist.skills.resolution.event_matching import UNCERTAIN_MATCH_CONFIDENCE, get_specific_title
from carassist.skills.resolution.geocoding import build_event_memory, build_place_memory, find_venue


def handle_add_event(request: Request, context: SkillContext) -> SkillResult:
    request = apply_anchor(request, context, HOUR)
    is_block = request.operation == Operation.BLOCK_TIME
    if is_block:
        request = replace(request, time_spec=_fill_period(request.time_spec, context))
    entry = create_entry(request, context, "kept free" if is_block else "appointment")
    with update_memory_on_exit(**build_place_memory(find_venue(entry, context)) if entry.location else {}):
        return book_entry(request, entry, context)


def book_entry(request: Request, entry: CalendarEntry, context: SkillContext) -> SkillResult:
    """Schedule `entry` at each time of `request`, and return the result that saves them in one transaction."""
    try:
        entries = schedule_events(entry, _get_booking_time(request, entry, context), context)
    except SkillEarlyExit as early_exit:
        if not _may_be_change(request, context):
            raise
        return replace(early_exit.result, status=Status.NOT_FOUND)  # the dispatcher tries a complete change first
    events = [
        Occurrence(create_event_uid(entry), entry, busy=not (entry.reminder or entry.all_day)) for entry in entries
    ]
    template_table = entry.alert_type or ("reminder" if entry.reminder else "event")
    title = format_indefinite_title(format_title(entry)) if entry.alert_type else format_title_with_people(entry)
    where = format_location(entry, context) + format_zone_time(entries[0], request.time_spec)
    details = {"when": format_schedules(entries, context.today), "where": where}
    is_indefinite = not entry.reminder and (
        request.determiners.get(Slot.TITLE) == Determiner.INDEFINITE or is_generic_title(request[Slot.TITLE])
    )
    has_own_name = request.has_slot(Slot.NEW_NAME) or Role.OWNER in request.arguments
    needs_article = is_indefinite and not has_own_name and request.operation != Operation.BLOCK_TIME
    confirmation_prompt = create_message(
        f"{template_table}.propose", title=format_indefinite_title(title) if needs_article else title, **details
    )
    memory_updates = build_event_memory(events[0], context)
    conflicts = next(filter(None, (find_conflicts(entry, context) for entry in entries)), [])
    if warnings := find_contradictions(request.time_spec) + conflicts:
        unsaved_memory = {name: value for name, value in memory_updates.items() if name not in ("event", "focus")}
        require_confirmation(request, confirmation_prompt, *warnings, memory_updates=unsaved_memory)
    writes = tuple(AddEvent(event.uid, event.entry) for event in events)
    return create_result(
        create_message(f"{template_table}.saved", title=title, **details),
        write=UndoableTransaction(f"the booking of {format_title(entry)}", writes),
        confirmation_prompt=confirmation_prompt,
        memory_updates={**memory_updates, "event_just_added": True, "listed_options": ()},
        confidence=UNCERTAIN_MATCH_CONFIDENCE if _may_correct_last_booking(request, context) else 1.0,
    )


def _may_be_change(request: Request, context: SkillContext) -> bool:
    """Return whether a booking without a start has only values that could amend an existing event."""
    if request.time_spec.start_time:
        return False
    is_amendment = context.memory.has_recent_write and not (get_specific_title(request) or request.time_spec.first_date)
    return is_amendment or Role.ADDED in request.arguments or Role.REMOVED in request.arguments


def _may_correct_last_booking(request: Request, context: SkillContext) -> bool:
    """Return whether `request` has only a time and directly follows a booking: "nine is better"."""
    names_item = request.has_slot(SlotGroup.WHAT, SlotGroup.WHO) or request.attributes.item != ItemType.UNSPECIFIED
    is_plain = request.intent == Intent.CALENDAR_ADD and request.operation == Operation.DEFAULT
    return context.memory.event_just_added and is_plain and not names_item


def _fill_period(time_spec: TimeSpec, context: SkillContext) -> TimeSpec:
    """Make `time_spec` span its day period, or else its whole days, unless it has a start time."""
    if time_spec.start_time or not (time_spec.first_date or time_spec.recurrence or time_spec.day_period):
        return time_spec
    if not time_spec.day_period:
        return replace(time_spec, all_day=not time_spec.duration)
    start, end = time_spec.get_interval(time_spec.first_date or context.today, context.now.tzinfo)
    if start < context.now < end and not (time_spec.recurrence or time_spec.last_date):
        start = context.now.replace(second=0, microsecond=0)
    return replace(
        time_spec, start_time=TimeOfDay(start.hour, start.minute), duration=time_spec.duration or end - start
    )


def _get_booking_time(request: Request, entry: CalendarEntry, context: SkillContext) -> TimeSpec:
    """Return the time spec to book. A start time with a day count ("for three days") becomes a daily recurrence."""
    time_spec = request.time_spec
    if request.shift and time_spec.start_time and (start := time_spec.resolve_start(context.now, entry.title)):
        time_spec = time_spec.merge(TimeSpec.from_datetime(start + request.shift))
    if len(request.slots.get(Slot.DATE, ())) < 2:
        require_single_day(time_spec, entry, context)
    spans_days = (time_spec.day_count or 0) > 1 and request.has_slot(SlotGroup.WHEN) and not time_spec.explicit_dates
    if spans_days and time_spec.start_time and not time_spec.recurrence:
        return replace(time_spec, recurrence=Recurrence("DAILY"))
    return time_spec


SKILLS = [
    Skill(
        Intent.CALENDAR_ADD,
        handle_add_event,
        cancelled_by=Intent.CALENDAR_CANCEL,
        carry_over=carry_over_booking,
        family=Family.BOOKING,
        has_side_effects=True,
        amended_by=(Intent.CALENDAR_CHANGE, Intent.REMINDER_ADD),
    )
]
