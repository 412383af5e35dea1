"""The handlers that add and snooze reminders."""

from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

from carassist.core.names import clean_title, remove_last_word
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import AddEvent, CalendarEntry, ChangeEvent, Occurrence, UndoableTransaction
from carassist.domain.request import Request, Subject
from carassist.domain.semantics import ItemType, Operation, Role
from carassist.domain.time_spec import DAY, TimeSpec, add_elapsed_time
from carassist.nlg.events import format_schedule, format_title
from carassist.nlg.formatting import capitalize_first
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, Status, create_result, exit_with_message, exit_with_question
from carassist.skills.api.skill import Family, Skill
from carassist.skills.calendar.reminders.alarms import bound_subdaily_series, resolve_alarm_meridiem
from carassist.skills.calendar.reminders.locations import convert_to_timed_reminder
from carassist.skills.calendar.reminders.timers import claim_countdown_question, set_timer
from carassist.skills.calendar.reminders.triggers import add_location_reminder
from carassist.skills.calendar.writing.add import book_entry
from carassist.skills.calendar.writing.anchors import apply_anchor, find_anchor_event, get_anchor
from carassist.skills.calendar.writing.carryover import carry_over_booking
from carassist.skills.calendar.writing.scheduling import schedule_event
from carassist.skills.resolution.event_matching import ALERT_TYPES, get_item_type, has_event_description
from carassist.skills.resolution.events import (
    create_not_found_message,
    get_focused_event,
    is_event_reference,
    resolve_event,
)

DEFAULT_SNOOZE_DURATION = timedelta(minutes=10)
_ALERT_TYPES_BY_OPERATION = {Operation.SET_TIMER: ItemType.TIMER, Operation.SET_ALARM: ItemType.ALARM}


def handle_add_reminder(request: Request, context: SkillContext) -> SkillResult:
    alert_type = _infer_alert_type(request)
    if alert_type == ItemType.TIMER:
        return set_timer(request, context)
    if alert_type == ItemType.ALARM:
        return _set_alarm(request, context)
    request = _infer_anchor(request, context)
    title = capitalize_first(_require_title(request, context))
    linked_uid = _find_linked_uid(request, context)
    request = _apply_delay(apply_anchor(request, context, timedelta()), context)
    request = replace(request, time_spec=bound_subdaily_series(request.time_spec, context.now))
    if not request.time_spec.start_time and (result := add_location_reminder(request, title, context)):
        return result
    entry = CalendarEntry(title, context.now, context.now, reminder=True, linked_uid=linked_uid)
    return book_entry(request, entry, context)


def _infer_alert_type(request: Request) -> ItemType | None:
    """Return TIMER, ALARM or None. A timer that repeats, or has a day or an anchor, is an alarm."""
    time_spec, item_type = request.time_spec, get_item_type(request)
    is_todo = request.attributes.item == ItemType.UNSPECIFIED and remove_last_word(request[Slot.TITLE], item_type)
    alert_type = _ALERT_TYPES_BY_OPERATION.get(request.operation)
    if not alert_type and item_type in ALERT_TYPES and not is_todo:  # "remind me to set the alarm" is no alarm
        alert_type = item_type
    is_bare_length = (
        time_spec.duration and not request.has_slot(SlotGroup.WHAT, SlotGroup.REF) and not request.arguments
    )
    if not alert_type and is_bare_length and item_type == ItemType.UNSPECIFIED:
        alert_type = ItemType.TIMER
    is_scheduled = time_spec.recurrence or get_anchor(request) or (time_spec.first_date and not time_spec.instant)
    return ItemType.ALARM if alert_type and is_scheduled else alert_type


def _set_alarm(request: Request, context: SkillContext) -> SkillResult:
    label = clean_title(request[Slot.NEW_NAME] or request[Slot.TITLE] or request[Slot.TOPIC])
    title = capitalize_first(f"{remove_last_word(label, ItemType.ALARM)} alarm".lstrip())
    request = _apply_delay(apply_anchor(request, context, timedelta()), context)
    time_spec = bound_subdaily_series(resolve_alarm_meridiem(request.time_spec, context.now), context.now)
    if not (time_spec.start_time or time_spec.recurrence or time_spec.invalid_component):
        raise exit_with_question(Slot.TIME, create_message("alarm.ask_time"))
    entry = CalendarEntry(title, context.now, context.now, reminder=True, alert_type=ItemType.ALARM)
    return book_entry(replace(request, time_spec=time_spec), entry, context)


def snooze_reminder(request: Request, description: Request, context: SkillContext) -> SkillResult:
    """Postpone the reminder that `description` names or that was just announced. An event gets a new reminder."""
    memory = context.memory
    if (
        memory.event_just_announced
        and memory.location_reminder
        and not (memory.event or has_event_description(description))
    ):
        delay = abs(request.shift or request.time_spec.duration or DEFAULT_SNOOZE_DURATION)
        has_time = request.time_spec.start_time or request.time_spec.first_date
        time_spec = request.time_spec if has_time else TimeSpec.from_now(context.now, delay)
        return convert_to_timed_reminder(memory.location_reminder, time_spec, context)
    focused_event = get_focused_event(description, context)
    was_announced = focused_event and (
        context.memory.event_just_announced
        or (focused_event.entry.reminder and focused_event.entry.start <= context.now)
    )
    if focused_event and was_announced and not has_event_description(description):
        event = focused_event
    elif description.has_slot(Slot.TITLE):
        event = resolve_event(description, context, TimeSpec(), create_message("event.which"))
    else:
        raise exit_with_message(create_message("reminder.none_to_snooze"), status=Status.NOT_FOUND)
    old_entry, time_spec = event.entry, request.time_spec
    entry = (
        old_entry
        if old_entry.reminder
        else CalendarEntry(old_entry.title, old_entry.start, old_entry.start, reminder=True)
    )
    if time_spec.first_date or time_spec.start_time:
        time_spec = time_spec if time_spec.start_time else TimeSpec.from_datetime(old_entry.start).merge(time_spec)
        entry = schedule_event(entry, time_spec, context)
    else:
        base_time = max(context.now, old_entry.start) if old_entry.reminder else context.now
        delay = abs(request.shift or time_spec.duration or DEFAULT_SNOOZE_DURATION)
        moment = add_elapsed_time(base_time, delay).replace(microsecond=0)
        entry = replace(entry, start=moment, end=moment)
    snoozed_event = replace(event, entry=entry) if old_entry.reminder else Occurrence(str(uuid4()), entry, busy=False)
    write = ChangeEvent(event, entry) if old_entry.reminder else AddEvent(snoozed_event.uid, entry)
    details = {
        "title": format_title(entry),
        "when": format_schedule(replace(entry, rule=""), context.today),
        "where": "",
    }
    return create_result(
        create_message("reminder.snoozed", **details),
        write=UndoableTransaction(f"the snooze of {format_title(entry)}", (write,)),
        confirmation_prompt=create_message("reminder.propose", **details),
        memory_updates={
            "event": snoozed_event,
            "focus": Subject.EVENT,
            "event_just_changed": True,
            "series_just_changed": False,
            "event_just_announced": True,
        },
    )


def _infer_anchor(request: Request, context: SkillContext) -> Request:
    """Anchor a lead time that has no anchor to the event that the title names, or else to the focused event."""
    has_own_time = request.time_spec.start_time and request.shift and request.shift > -DAY
    if not request.shift or request.shift > timedelta() or has_own_time or get_anchor(request):
        return request
    named_item = Request(request.intent, slots={Slot.TITLE: (request[Slot.TOPIC] or request[Slot.TITLE],)})
    if has_event_description(named_item) and find_anchor_event(named_item, request, context):
        request, item = request.without_slots(Slot.TOPIC if request[Slot.TOPIC] else Slot.TITLE), named_item
    else:
        item = Request(request.intent, slots={Slot.REF_IT: ("",)})
    return replace(request, arguments={**request.arguments, Role.BEFORE: (item,)})


def _find_linked_uid(request: Request, context: SkillContext) -> str:
    """Return the UID of the event that the reminder is set ahead of or at the start of, or ""."""
    anchor = get_anchor(request)
    event = find_anchor_event(anchor[1], request, context) if anchor and anchor[0] != Role.AFTER else None
    return event.uid if event else ""


def _require_title(request: Request, context: SkillContext) -> str:
    """Return the text to announce. Without one, a reminder for an event takes that event's title."""
    if title := clean_title(request[Slot.NEW_NAME] or request[Slot.TITLE] or request[Slot.TOPIC]):
        return title
    if (anchor := get_anchor(request)) and is_event_reference(item := anchor[1]):
        if event := find_anchor_event(item, request, context):
            return event.entry.title
        if has_event_description(item):
            raise exit_with_message(create_not_found_message(item, context, item.time_spec), status=Status.NOT_FOUND)
    if request.has_slot(Slot.REF_IT) and context.memory.event:
        return context.memory.event.entry.title
    raise exit_with_question(Slot.TITLE, create_message("reminder.ask_title"))


def _apply_delay(request: Request, context: SkillContext) -> Request:
    """Count a length of time from now, unless the request has a day or a time."""
    time_spec = request.time_spec
    delay = request.shift or time_spec.duration
    if not delay or time_spec.start_time or time_spec.first_date or time_spec.recurrence:
        return request
    return replace(request, time_spec=TimeSpec.from_now(context.now, abs(delay)), shift=None)


SKILLS = [
    Skill(
        Intent.REMINDER_ADD,
        handle_add_reminder,
        cancelled_by=Intent.CALENDAR_CANCEL,
        carry_over=carry_over_booking,
        claim_request=claim_countdown_question,
        family=Family.BOOKING,
        has_side_effects=True,
        amended_by=(Intent.CALENDAR_CHANGE, Intent.CALENDAR_ADD),
    )
]
