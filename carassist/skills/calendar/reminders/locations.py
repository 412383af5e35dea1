"""Lists, changes, snoozes and cancels location reminders. Each function returns None for a request about none."""

from collections.abc import Callable
from dataclasses import replace

from carassist.core.names import clean_title, matches_any_name
from carassist.domain.location_reminder import LocationReminder, SaveLocationReminder
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import (
    AddEvent,
    CalendarEntry,
    CancelEvent,
    Occurrence,
    UndoableTransaction,
    create_event_uid,
)
from carassist.domain.request import Request, Subject
from carassist.domain.semantics import Assertion, ItemType, Operation, Role
from carassist.domain.time_spec import TimeSpec
from carassist.nlg.events import format_schedule
from carassist.nlg.formatting import capitalize_first, format_count, format_list, truncate_words
from carassist.nlg.message import create_message
from carassist.nlg.reminders import format_trigger
from carassist.nlg.templates import MAX_LIST_ITEM_COUNT
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import choose_option, require_confirmation
from carassist.skills.api.result import ChoiceOption, SkillResult, create_result, exit_with_question
from carassist.skills.calendar.reminders.triggers import create_location_reminder, find_trigger, save_location_reminder
from carassist.skills.calendar.writing.scheduling import schedule_event
from carassist.skills.resolution.event_matching import (
    filter_events,
    get_item_type,
    has_event_description,
    is_reminder_request,
)
from carassist.skills.resolution.events import create_event_option, find_matching_events, selects_all


def answer_location_reminder_query(request: Request, context: SkillContext) -> SkillResult | None:
    """List the matching location reminders after the matching timed ones."""
    is_about_today = request.time_spec == TimeSpec(context.today) and is_reminder_request(request)
    is_agenda_question = not (request.slots or is_reminder_request(request)) or request.has_slot(Slot.PICK_NEXT)
    lookup = replace(request, time_spec=TimeSpec()) if is_about_today else request
    reminders, events = _find_candidates(lookup, context) if not is_agenda_question else ([], [])
    if not reminders:
        return None
    events = [event for event in events if request.time_spec.matches_interval(event.entry.start, event.entry.end)]
    options = _create_options(events, reminders, context)
    message = create_message(
        f"location_reminder.{'count' if request.operation == Operation.COUNT else 'list'}",
        *(option.label for option in options),
        count=format_count(len(options), "reminder"),
    )
    return create_result(
        message,
        facts={Assertion.EXISTS: True},
        memory_updates={
            "event": None,
            "listed_options": options,
            "location_reminder": reminders[0] if len(options) == 1 else None,
            "focus": Subject.LOCATION_REMINDER,
        },
    )


def cancel_location_reminders(
    request: Request, context: SkillContext, cancel_events: Callable[[Request, SkillContext], SkillResult]
) -> SkillResult | None:
    """Cancel the selected location reminders. `cancel_events` plans the timed ones of "all my reminders"."""
    reminders, events = _find_candidates(request, context)
    if reminders and not selects_all(request):
        reminder = _choose_reminder(request, reminders, events, context)
        reminders, events = [reminder] if reminder else [], []
    if not reminders:
        return None
    writes = tuple(SaveLocationReminder(reminder.uid, None) for reminder in reminders)
    timed_write = cancel_events(replace(request, is_confirmed=True), context).write if events else None
    timed_writes = timed_write.writes if isinstance(timed_write, UndoableTransaction) else ()
    labels = [option.label for option in _create_options(events, reminders, context)]
    count = len(writes) + len(timed_writes)
    what = format_list(labels) if count == len(labels) <= 2 else f"all {count} reminders"
    question = create_message("event.propose_cancel", what=what)
    require_confirmation(request, question)
    return create_result(
        create_message("event.cancelled", what=what),
        write=UndoableTransaction(f"the cancellation of {what}", (*timed_writes, *writes)),
        confirmation_prompt=question,
        memory_updates={"event": None, "location_reminder": None, "listed_options": ()},
    )


def change_location_reminder(request: Request, description: Request, context: SkillContext) -> SkillResult | None:
    """Give a location reminder another place, day or title, or replace it with a timed reminder."""
    reminders, events = _find_candidates(description, context)
    if not reminders or not (reminder := _choose_reminder(description, reminders, events, context)):
        return None
    time_spec, trigger = request.time_spec, find_trigger(request)
    title = capitalize_first(clean_title(request[Slot.NEW_NAME] or request[Slot.TITLE])) or reminder.title
    if trigger:
        role, item = trigger
        is_on_arrival = reminder.is_on_arrival if role == Role.VALUE else role == Role.DESTINATION
        changed = replace(create_location_reminder(title, is_on_arrival, item, time_spec, context), uid=reminder.uid)
        changed = replace(changed, not_before=changed.not_before if time_spec else reminder.not_before)
        return save_location_reminder(changed, "the change to", context)
    if time_spec:
        return convert_to_timed_reminder(replace(reminder, title=title), time_spec, context)
    if title == reminder.title:
        raise exit_with_question(Slot.TIME, create_message("location_reminder.ask_change"))
    return save_location_reminder(replace(reminder, title=title), "the change to", context)


def convert_to_timed_reminder(reminder: LocationReminder, time_spec: TimeSpec, context: SkillContext) -> SkillResult:
    entry = schedule_event(CalendarEntry(reminder.title, context.now, context.now, reminder=True), time_spec, context)
    event = Occurrence(create_event_uid(entry), entry, busy=False)
    values = {"title": truncate_words(entry.title, 9), "when": format_schedule(entry, context.today), "where": ""}
    return create_result(
        create_message("reminder.saved", **values),
        write=UndoableTransaction(
            f"the change to your {values['title']} reminder",
            (SaveLocationReminder(reminder.uid, None), AddEvent(event.uid, entry)),
        ),
        confirmation_prompt=create_message("reminder.propose", **values),
        memory_updates={"event": event, "focus": Subject.EVENT, "location_reminder": None, "event_just_changed": True},
    )


def convert_to_location_reminder(request: Request, event: Occurrence, context: SkillContext) -> SkillResult | None:
    """Replace the single timed reminder `event` with one at the place that `request` arrives at or leaves."""
    entry, trigger = event.entry, find_trigger(request)
    is_convertible = entry.reminder and not (entry.rule or entry.alert_type or request.time_spec.start_time)
    if not (is_convertible and trigger and trigger[0] != Role.VALUE):
        return None
    reminder = create_location_reminder(
        entry.title, trigger[0] == Role.DESTINATION, trigger[1], request.time_spec, context
    )
    return save_location_reminder(reminder, "the change to", context, CancelEvent(event))


def _list_reminders(context: SkillContext) -> list[LocationReminder]:
    """Return the stored reminders, including the effect of `pending_writes`."""
    reminders: dict[str, LocationReminder | None] = {
        reminder.uid: reminder for reminder in context.store.location_reminders.list_reminders()
    }
    pending = (write for write in context.iter_pending_changes() if isinstance(write, SaveLocationReminder))
    return list(filter(None, (reminders | {write.uid: write.reminder for write in pending}).values()))


def _find_candidates(request: Request, context: SkillContext) -> tuple[list[LocationReminder], list[Occurrence]]:
    """Return the location reminders that `request` can denote, and the timed reminders that match it as well."""
    reminders, memory, trigger = _list_reminders(context), context.memory, find_trigger(request)
    is_other_item = get_item_type(request) in (ItemType.EVENT, ItemType.TIMER, ItemType.ALARM)
    if not reminders or request.time_spec or is_other_item or Role.EXCLUDED in request.arguments:
        return [], []
    is_described = has_event_description(request)
    if request.ordinal is not None and memory.listed_options and not is_described:
        options = memory.listed_options[: MAX_LIST_ITEM_COUNT if request.ordinal < 0 else None][request.ordinal :][:1]
        return [reminder for reminder in reminders if any(option.value == reminder for option in options)], []
    refers_back = request.has_slot(Slot.REF_IT) or request.intent != Intent.CALENDAR_QUERY
    if refers_back and not (is_described or trigger or selects_all(request)):
        if memory.focus == Subject.LOCATION_REMINDER and memory.location_reminder:
            return [reminder for reminder in reminders if reminder.uid == memory.location_reminder.uid], []
        if memory.event and memory.event.entry.reminder:
            return [], []
    if not (is_described or is_reminder_request(request)):
        return [], []
    if trigger and (name := trigger[1][Slot.PLACE] or trigger[1][Slot.CATEGORY] or trigger[1][Slot.CITY]):
        reminders = [item for item in reminders if _matches_trigger(item, trigger[0], name, context)]
    lookups = [_convert_to_occurrence(reminder, context) for reminder in reminders]
    matching_uids = {event.uid for event in filter_events(lookups, request.without_slots(SlotGroup.WHERE), TimeSpec())}
    reminders = [reminder for reminder in reminders if reminder.uid in matching_uids]
    events = find_matching_events(request, context, TimeSpec()) if reminders and not trigger else []
    events = [event for event in events if event.entry.end >= context.now]
    return (reminders, events) if all(event.entry.reminder for event in events) else ([], [])


def _matches_trigger(reminder: LocationReminder, role: Role, name: str, context: SkillContext) -> bool:
    saved_place = context.store.places.get_saved_place(name)
    is_same_place = (saved_place and saved_place.point == reminder.geofence.point) or matches_any_name(
        name, reminder.place_name, reminder.geofence.category
    )
    return is_same_place and role != (Role.ORIGIN if reminder.is_on_arrival else Role.DESTINATION)


def _convert_to_occurrence(reminder: LocationReminder, context: SkillContext) -> Occurrence:
    """Return a stand-in for `reminder` that the event matcher accepts."""
    entry = CalendarEntry(reminder.title, context.now, context.now, location=reminder.place_name, reminder=True)
    return Occurrence(reminder.uid, entry, busy=False)


def _choose_reminder(
    request: Request, reminders: list[LocationReminder], events: list[Occurrence], context: SkillContext
) -> LocationReminder | None:
    """Return the only or the selected reminder, or None if one of `events` is selected. Otherwise exit to ask."""
    options = _create_options(events, reminders, context)
    value = choose_option(request, Subject.EVENT, options, create_message("event.choose"))
    return value if isinstance(value, LocationReminder) else None


def _create_options(
    events: list[Occurrence], reminders: list[LocationReminder], context: SkillContext
) -> tuple[ChoiceOption, ...]:
    options = [create_event_option(event, context.today) for event in events]
    for reminder in reminders:
        label = f"your {truncate_words(reminder.title, 6)} reminder {format_trigger(reminder, context.today)}"
        keywords = (reminder.title, reminder.place_name)
        options.append(ChoiceOption(reminder, label, truncate_words(reminder.title, 3), keywords))
    return tuple(options)
