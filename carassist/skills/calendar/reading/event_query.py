"""Answers a question about one event: its details, whether it is as described, its countdown or its history."""

from dataclasses import replace

from carassist.core.names import matches_any_name
from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.records import CalendarEntry, Occurrence
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion, Operation, QuestionType, Role, Tense
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.nlg.events import format_event_time, format_title
from carassist.nlg.formatting import format_count, format_datetime, format_duration, format_full_date
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, Status, create_result, exit_with_message
from carassist.skills.calendar.reading.agenda import (
    answer_agenda_query,
    find_adjacent_events,
    get_location_name,
    has_side_anchor,
    list_events,
    matches_location,
)
from carassist.skills.calendar.reading.anchors import get_anchor_event
from carassist.skills.calendar.reading.details import (
    DETAIL_SLOTS,
    create_summary_message,
    has_detail,
    iter_detail_messages,
)
from carassist.skills.calendar.writing.anchors import ANCHOR_ROLES
from carassist.skills.resolution.event_matching import (
    get_named_people,
    get_specific_title,
    has_event_description,
    is_reminder_request,
)
from carassist.skills.resolution.events import (
    choose_event,
    create_not_found_message,
    find_candidate_events,
    get_event_arguments,
    get_focused_event,
    require_candidate_events,
    resolve_event,
)
from carassist.skills.resolution.geocoding import build_event_memory

_SERIES_GAP_THRESHOLD = DAY * 7  # a series whose next occurrence is later may have had one cancelled


def names_single_event(request: Request, context: SkillContext) -> bool:
    """Return whether the slots of a request without an operation ask about one event instead of a period."""
    if request.referent or has_event_description(request) or _has_rank(request) or request.has_slot(*DETAIL_SLOTS):
        return True
    is_focused = get_focused_event(request, context) is not None
    if request.has_slot(SlotGroup.ASK) and not request.time_spec:
        return is_focused or request.has_slot(Slot.REF_IT, Slot.TITLE, SlotGroup.WHERE)
    return is_focused and request.has_slot(Slot.REF_IT)


def answer_event_query(request: Request, context: SkillContext) -> SkillResult:
    attributes = request.attributes
    if len(items := get_event_arguments(request, Role.VALUE)) > 1:
        events = [resolve_event(item, context, item.time_spec, create_message("event.which")) for item in items]
        return _report_each_event(events, request, context)
    if request.operation == Operation.DETAILS and attributes.assertion == Assertion.ABSENT and not request.time_spec:
        return answer_history_query(request, context)
    if attributes.question == QuestionType.ALTERNATIVE and _names_event(request, context):
        request = replace(request.without_slots(SlotGroup.WHERE), time_spec=TimeSpec())  # those are the alternatives
    if has_side_anchor(request) and not _names_event(request, context):
        return _answer_adjacent_event_query(request, context)
    if _asks_for_list(request, context):
        return answer_agenda_query(request, context)
    events = _find_events(request, context)
    if len(events) > 1 and not request.has_slot(SlotGroup.ASK) and _accepts_list(request):
        result = list_events(events, request, request.time_spec.to_date_range(context.today), context)
        return (
            result if all(_matches_description(request, event.entry) for event in events) else replace(result, facts={})
        )
    return _report_event(choose_event(request, context, events), request, context)


def resolve_queried_event(request: Request, context: SkillContext) -> Occurrence:
    """Return the event that `request` names, or else the focused, the current or the next one."""
    if has_side_anchor(request) and (events := find_adjacent_events(request, context)):
        return events[0 if get_anchor_event(request, Role.AFTER) else -1]
    if not (_names_event(request, context) or request.time_spec or get_location_name(request) or _has_rank(request)):
        current_events = [event for event in context.get_events(context.now, context.now + DAY) if event.busy]
        if not is_reminder_request(request) and (
            event := get_focused_event(request, context) or next(iter(current_events), None)
        ):
            return event
        request = request.with_slot(Slot.PICK_NEXT, "")
    return choose_event(request, context, _find_events(request, context))


def answer_countdown_query(request: Request, context: SkillContext) -> SkillResult:
    """Report the time until an event, or until a date or time if the request names no event."""
    time_spec = request.time_spec
    if not time_spec or request.has_slot(SlotGroup.WHAT, SlotGroup.WHO, SlotGroup.PICK, SlotGroup.WHERE):
        return _report_event(resolve_queried_event(request, context), request, context)
    if moment := time_spec.resolve_start(context.now):
        when, is_past = format_datetime(moment, context.today), moment <= context.now
        length = format_duration(abs(moment - context.now))
    else:
        day = time_spec.get_dates(context.today)[0]
        if day == context.today:
            return answer_agenda_query(request, context)
        when, is_past = format_full_date(day, context.today), day < context.today
        length = format_count(abs((day - context.today).days), "day")
    return create_result(create_message("when.past" if is_past else "when.countdown", when=when, length=length))


def answer_history_query(request: Request, context: SkillContext) -> SkillResult:
    """Answer "was it cancelled" or "did it move" from the current state, because the calendar stores no history."""
    if not find_candidate_events(request, context, request.time_spec):
        if not has_event_description(request):
            raise exit_with_message(create_message("event.no_history"))
        message = create_not_found_message(request, context, request.time_spec)
        raise exit_with_message(message, status=Status.NOT_FOUND, event=None)
    event = resolve_event(request, context, request.time_spec, create_message("event.which"))
    entry, memory_updates = event.entry, build_event_memory(event, context)
    if request.attributes.assertion != Assertion.ABSENT:
        summary = create_summary_message("event.one", entry, context)
        return create_result(create_message("event.no_history"), summary, memory_updates=memory_updates)
    is_uncertain = entry.rule and not request.time_spec and entry.start - context.now > _SERIES_GAP_THRESHOLD
    return create_result(
        create_summary_message("event.stands", entry, context),
        facts={} if is_uncertain else {Assertion.EXISTS: True},
        memory_updates=memory_updates,
    )


def _has_rank(request: Request) -> bool:
    return request.has_slot(Slot.PICK_NEXT) or request.ordinal is not None


def _refers_to_focus(request: Request, context: SkillContext) -> bool:
    is_pronoun = request.has_slot(Slot.REF_IT) and not (get_specific_title(request) or request.has_slot(SlotGroup.PICK))
    return is_pronoun and get_focused_event(request, context) is not None


def _names_event(request: Request, context: SkillContext) -> bool:
    return bool(request.referent) or has_event_description(request) or _refers_to_focus(request, context)


def _accepts_list(request: Request) -> bool:
    """Return whether several matches answer the request, as for "do I have tennis", instead of being ambiguous."""
    return request.operation == Operation.DEFAULT or request.attributes.question == QuestionType.YES_NO


def _asks_for_list(request: Request, context: SkillContext) -> bool:
    """Return whether the request names only a period, and asks what the agenda gives: "who am I seeing tomorrow"."""
    asks_other_detail = request.operation not in (Operation.DEFAULT, Operation.DETAILS) or request.has_slot(
        Slot.ASK_PLACE, Slot.ASK_ADDRESS, Slot.ASK_TOPIC, Slot.ASK_DURATION
    )
    if asks_other_detail or _names_event(request, context) or _has_rank(request):
        return False
    if get_location_name(request):
        return not request.has_slot(SlotGroup.ASK)
    return bool(request.time_spec) and len(find_candidate_events(request, context, request.time_spec)) != 1


def _find_events(request: Request, context: SkillContext) -> list[Occurrence]:
    """Return at least one candidate. The people and the time are dropped if only the title matches."""
    if _refers_to_focus(request, context) and (focused_event := get_focused_event(request, context)):
        return [focused_event]
    if not has_event_description(request) and (location := get_location_name(request)):
        request = request.without_slots(SlotGroup.WHERE).with_slot(Slot.TITLE, location)
    time_spec = request.time_spec
    lookups = [(request, time_spec)]
    if (
        get_specific_title(request)
        and request.has_slot(Slot.PERSON)
        and request.attributes.question == QuestionType.YES_NO
    ):
        lookups.append((request.without_slots(Slot.PERSON), time_spec))
    if has_event_description(request) and time_spec:
        lookups.append((request, TimeSpec()))
    elif has_event_description(request) and request.attributes.tense == Tense.PAST:
        lookups.append((replace(request, ordinal=-1), time_spec))
    for lookup, period in lookups:
        if events := find_candidate_events(lookup, context, period):
            return events if period == time_spec else events[:1]
    return require_candidate_events(request, context, time_spec, create_message("event.which"))


def _matches_people(request: Request, entry: CalendarEntry) -> bool:
    fields = (entry.title, entry.location, entry.topic, *entry.people)
    return all(matches_any_name(name, *fields) for name in get_named_people(request))


def _matches_time(request: Request, entry: CalendarEntry) -> bool:
    time_spec = request.time_spec
    if time_spec.instant:
        return entry.start <= time_spec.instant <= entry.end
    if time_spec.start_time and request.operation == Operation.END_TIME:
        return entry.end.time() in time_spec.start_time.get_candidate_times()
    if time_spec.duration and not time_spec.start_time and time_spec.duration != entry.end - entry.start:
        return False
    return time_spec.matches_interval(entry.start, entry.end)


def _matches_description(request: Request, entry: CalendarEntry) -> bool:
    after, before, shared = (get_anchor_event(request, role) for role in (Role.AFTER, Role.BEFORE, Role.AT))
    return (
        _matches_time(request, entry)
        and _matches_people(request, entry)
        and matches_location(request, entry)
        and (not after or entry.start > after.entry.start)
        and (not before or entry.start < before.entry.start)
        and (not shared or (entry.start < shared.entry.end and shared.entry.start < entry.end))
    )


def _report_event(event: Occurrence, request: Request, context: SkillContext) -> SkillResult:
    entry, memory_updates = event.entry, build_event_memory(event, context)
    is_wrong_time = not request.time_spec.matches_interval(entry.start, entry.end) and not request.time_spec.instant
    if is_wrong_time and has_event_description(request) and request.operation != Operation.END_TIME:
        messages = [
            create_not_found_message(request, context, request.time_spec),
            create_message("event.next_is", title=format_title(entry), when=format_event_time(entry, context.today)),
        ]
    else:
        asked = request if _matches_people(request, entry) else request.with_slot(Slot.ASK_PARTY, "")
        messages = list(iter_detail_messages(asked, entry, context))
    anchors = [anchor for role in ANCHOR_ROLES if (anchor := get_anchor_event(request, role))]
    messages += [
        create_message(
            "event.next_is", title=format_title(other.entry), when=format_event_time(other.entry, context.today)
        )
        for other in anchors
    ]
    is_true = _matches_description(request, entry) and has_detail(request, entry)
    # "Am I on call?" is about now, so a later event is no "yes". An unsaved location is no "no".
    is_undecided = (get_location_name(request) and not (entry.location or is_true)) or (
        request.attributes.tense == Tense.PRESENT and not request.time_spec and entry.start.date() > context.today
    )
    return create_result(
        *messages, facts={} if is_undecided else {Assertion.EXISTS: is_true}, memory_updates=memory_updates
    )


def _report_each_event(events: list[Occurrence], request: Request, context: SkillContext) -> SkillResult:
    events = sorted(events, key=lambda event: event.entry.start)
    messages = [message for event in events for message in iter_detail_messages(request, event.entry, context)]
    return create_result(*messages, memory_updates=build_event_memory(events[0], context))


def _answer_adjacent_event_query(request: Request, context: SkillContext) -> SkillResult:
    """Answer "who's after the dentist" with the details of that event, and "what's after it" with its summary."""
    if not (request.has_slot(*DETAIL_SLOTS) and find_adjacent_events(request, context)):
        return answer_agenda_query(request.without_slots(SlotGroup.PICK), context)
    event = resolve_queried_event(request, context)
    return _report_event(event, replace(request.with_slot(Slot.PICK_NEXT, ""), arguments={}), context)
