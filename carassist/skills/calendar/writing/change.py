"""The handler that changes one or several events. Fields that the request omits are preserved."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

from carassist.domain.ontology import Intent, Slot
from carassist.domain.records import CalendarEntry, ChangeEvent, Occurrence, UndoableTransaction
from carassist.domain.request import Request
from carassist.domain.semantics import Operation, Role, Scope
from carassist.domain.time_spec import TimeSpec
from carassist.nlg.events import format_list_title, format_schedule, format_start_time, format_title
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import require_confirmation
from carassist.skills.api.result import (
    SkillEarlyExit,
    SkillResult,
    create_result,
    exit_with_message,
    exit_with_question,
    update_memory_on_exit,
)
from carassist.skills.api.skill import Skill
from carassist.skills.calendar.reminders.locations import change_location_reminder, convert_to_location_reminder
from carassist.skills.calendar.reminders.timers import change_timer
from carassist.skills.calendar.writing.anchors import ANCHOR_ROLES, apply_anchor
from carassist.skills.calendar.writing.change_target import (
    ChangeTarget,
    find_change_target,
    get_descriptions,
    has_edits,
    is_anchor_descriptive,
)
from carassist.skills.calendar.writing.conflicts import find_conflicts
from carassist.skills.calendar.writing.fields import update_fields
from carassist.skills.calendar.writing.permissions import describe_write
from carassist.skills.calendar.writing.read_back import (
    describe_change,
    describe_changes,
    format_location,
    format_zone_time,
)
from carassist.skills.calendar.writing.reminders import snooze_reminder
from carassist.skills.calendar.writing.rescheduling import normalize_amount, reschedule_event
from carassist.skills.calendar.writing.scheduling import find_contradictions
from carassist.skills.calendar.writing.selection import find_targets, is_bulk_request, is_series_request
from carassist.skills.resolution.event_matching import get_specific_title, is_reminder_request, prefer_events
from carassist.skills.resolution.events import find_linked_reminders, get_focused_event, has_earlier_occurrence
from carassist.skills.resolution.geocoding import build_event_memory

_RESIZE_OPERATIONS = (Operation.EXTEND, Operation.SHORTEN, Operation.SET_DURATION)


def handle_change_event(request: Request, context: SkillContext) -> SkillResult:
    descriptions = get_descriptions(request)
    if request.operation == Operation.SNOOZE or request.has_slot(Slot.ACT_SNOOZE):
        return snooze_reminder(request, replace(descriptions[0], operation=Operation.SNOOZE), context)
    if request.operation == Operation.SWAP and not has_edits(request):
        return _swap_events(request, descriptions, context)
    if len(descriptions) == 1 and (
        result := change_timer(request, descriptions[0], context)
        or change_location_reminder(request, descriptions[0], context)
    ):
        return result
    targets = [
        (description, target) for description in descriptions for target in _find_targets(request, description, context)
    ]
    if len(targets) == 1:
        converted = convert_to_location_reminder(request, targets[0][1].event, context)
        return converted or _change_one_event(*targets[0], context)
    if not has_edits(request):
        raise exit_with_question(Slot.DATE, create_message("event.ask_new_time", title="them"))
    changes = [_plan_change(description, target, context)[0] for description, target in targets]
    return _change_several_events(request, changes, context)


def _find_targets(request: Request, description: Request, context: SkillContext) -> list[ChangeTarget]:
    is_series = description.attributes.scope == Scope.SERIES
    if is_series or request.time_spec.start_time or not is_bulk_request(request, description):
        return [find_change_target(request, description, context)]  # several events cannot share a new start time
    question = create_message("event.which_to_change")
    events = find_targets(request, description, context, question, is_anchor_descriptive(request))
    if not is_reminder_request(description):
        events = prefer_events(events, lambda entry: not (entry.reminder or entry.all_day))
    if description.time_spec:
        events = prefer_events(events, lambda entry: entry.start >= context.now)
    return [ChangeTarget(event, request, 1.0) for event in events]


def _plan_change(description: Request, target: ChangeTarget, context: SkillContext) -> tuple[ChangeEvent, Request]:
    """Return the write for `target`, and the request that a later correction of its amount counts from."""
    event, request, memory = target.event, target.edits, context.memory
    is_focused = event == get_focused_event(Request(request.intent), context)
    is_rewrite = is_focused and memory.has_recent_write
    if is_anchor_descriptive(request):
        arguments = {role: items for role, items in request.arguments.items() if role not in ANCHOR_ROLES}
        request = replace(request, arguments=arguments)
    request = apply_anchor(request, context, event.entry.end - event.entry.start)
    is_elliptical = is_rewrite and not get_specific_title(description)
    request, total_request = normalize_amount(
        request, memory.last_request if is_elliptical and memory.event_just_changed else None
    )
    entry = reschedule_event(request, event.entry, context, is_rewrite or (is_focused and request.is_correction))
    entry = update_fields(request, entry, context, is_rewrite and request.is_correction)
    scope = request.attributes.scope
    continues_series = (is_rewrite and memory.event_just_added) or (is_elliptical and memory.series_just_changed)
    is_whole_series = bool(event.entry.rule) and (
        is_series_request(description)
        or entry.rule != event.entry.rule
        or bool(request.time_spec.recurrence)
        or (continues_series and scope != Scope.OCCURRENCE and (memory.event_just_added or not description.time_spec))
    )
    successor_uid = str(uuid4()) if scope == Scope.THIS_AND_FUTURE and has_earlier_occurrence(event, context) else None
    return ChangeEvent(event, entry, is_whole_series, successor_uid), total_request


def _change_one_event(description: Request, target: ChangeTarget, context: SkillContext) -> SkillResult:
    event, request, old_entry = target.event, target.edits, target.event.entry
    if changes := _redirect_last_change(description, target, context):
        return _change_several_events(request, changes, context)
    corrects_booking = context.memory.event_just_added and event == get_focused_event(request, context)
    with update_memory_on_exit(**build_event_memory(event, context)):
        change, total_request = _plan_change(description, target, context)
        if change.entry == old_entry:
            raise _exit_unchanged(request, old_entry, context, corrects_booking)
    reminder_changes = _follow_with_reminders(change, context)
    suffix = format_zone_time(change.entry, request.time_spec) + ", and its reminder with it" * bool(reminder_changes)
    warnings, question, message = describe_write("change", [event], *describe_change(change, context, suffix))
    changed_event = replace(event, uid=change.successor_uid or event.uid, entry=change.entry)
    memory_updates = build_event_memory(changed_event, context)
    booking_intent = Intent.REMINDER_ADD if old_entry.reminder else Intent.CALENDAR_ADD
    continued_intent = booking_intent if corrects_booking else None
    warnings += find_contradictions(request.time_spec) + _find_first_conflict([change], context)
    if warnings or request.requires_confirmation:
        unsaved_memory = {**memory_updates, "event": event}
        require_confirmation(
            request, question, *warnings, memory_updates=unsaved_memory, continued_intent=continued_intent
        )
    summary = f"the change to {format_title(old_entry)}"
    if change.entry.start != old_entry.start:
        summary += f", back to {old_entry.start:%A, %B} {old_entry.start.day} {format_start_time(old_entry)}"
    return create_result(
        message,
        write=UndoableTransaction(summary, (change, *reminder_changes)),
        confirmation_prompt=question,
        memory_updates={
            **memory_updates,
            "event_just_added": corrects_booking,
            "event_just_changed": True,
            "series_just_changed": change.whole_series,
            "listed_options": (),
            "last_request": replace(total_request, referent=event),
        },
        continued_intent=continued_intent,
        confidence=target.confidence,
    )


def _exit_unchanged(
    request: Request, entry: CalendarEntry, context: SkillContext, corrects_booking: bool
) -> SkillEarlyExit:
    """Ask for the value that the operation lacks, or report that `entry` already has the requested values."""
    title = format_title(entry, 6)
    if request.operation == Operation.ADD_NOTE:
        return exit_with_question(Slot.NOTE, create_message("event.ask_note", title=title))
    if has_edits(request) and (request.time_spec or not any(role in request.arguments for role in ANCHOR_ROLES)):
        when, where = format_schedule(entry, context.today), format_location(entry, context)
        message = create_message("event.unchanged", title=format_list_title(entry), when=when, where=where)
        return exit_with_message(message, event_just_added=corrects_booking)
    if request.operation in _RESIZE_OPERATIONS:
        template_name = "event.ask_length" if request.operation == Operation.SET_DURATION else "event.ask_amount"
        return exit_with_question(Slot.DURATION, create_message(template_name, title=title))
    return exit_with_question(Slot.DATE, create_message("event.ask_new_time", title=title))


def _redirect_last_change(description: Request, target: ChangeTarget, context: SkillContext) -> list[ChangeEvent]:
    """For "no, I meant the doctor", return the writes that revert the last change and apply it to `target`."""
    memory, changed_event = context.memory, get_focused_event(Request(description.intent), context)
    last_request = memory.last_request
    if not (target.edits.is_correction and memory.event_just_changed and last_request and changed_event):
        return []
    original = last_request.referent
    if has_edits(target.edits) or not isinstance(original, Occurrence) or original.uid == target.event.uid:
        return []
    if memory.series_just_changed or changed_event.entry.topic != original.entry.topic:
        return []
    change = _plan_change(description, replace(target, edits=last_request), context)[0]
    return [ChangeEvent(changed_event, original.entry), change]


def _swap_events(request: Request, descriptions: Sequence[Request], context: SkillContext) -> SkillResult:
    """Exchange the starts of two events. Each keeps its duration."""
    if len(descriptions) == 1 and is_bulk_request(request, descriptions[0]):
        events = [target.event for target in _find_targets(request, descriptions[0], context)]
    else:
        events = [find_change_target(request, description, context).event for description in descriptions]
    if len(events) == 1 and (focused_event := get_focused_event(request, context)):
        events.append(focused_event)
    if len(set(events)) != 2:
        raise exit_with_message(create_message("event.swap_needs_two"))
    changes = []
    for event, other in (events, events[::-1]):
        start = other.entry.start
        time_spec = (
            TimeSpec(start.date()) if event.entry.all_day or other.entry.all_day else TimeSpec.from_datetime(start)
        )
        changes.append(
            ChangeEvent(event, reschedule_event(Request(request.intent, time_spec=time_spec), event.entry, context))
        )
    return _change_several_events(request, changes, context)


def _change_several_events(request: Request, changes: Sequence[ChangeEvent], context: SkillContext) -> SkillResult:
    """Ask once for all `changes`, and save them as one transaction."""
    changes = [change for change in dict.fromkeys(changes) if change.entry != change.occurrence.entry]
    if not changes:
        raise exit_with_message(create_message("event.nothing_to_change"))
    changed_events = [change.occurrence for change in changes]
    reminder_changes = [
        reminder_change
        for change in changes
        for reminder_change in _follow_with_reminders(change, context)
        if reminder_change.occurrence not in changed_events
    ]
    summary = f"the change to {len(changes)} events" if len(changes) > 1 else "the change"
    transaction = UndoableTransaction(summary, (*changes, *reminder_changes))
    warnings, question, message = describe_write("change", changed_events, *describe_changes(changes, context))
    changed_context = replace(context, pending_writes=(*context.pending_writes, transaction))
    require_confirmation(request, question, *warnings, *_find_first_conflict(changes, changed_context))
    return create_result(
        message, write=transaction, confirmation_prompt=question, memory_updates={"event": None, "listed_options": ()}
    )


def _find_first_conflict(changes: Sequence[ChangeEvent], context: SkillContext) -> list[ResponseMessage]:
    """Return the warnings for the first conflict that `changes` cause."""
    conflicts = (
        find_conflicts(change.entry, context, change.occurrence.uid)
        for change in changes
        if change.entry.start < change.occurrence.entry.start
        or change.entry.end > change.occurrence.entry.end
        or change.entry.all_day != change.occurrence.entry.all_day
    )
    return next(filter(None, conflicts), [])


def _follow_with_reminders(change: ChangeEvent, context: SkillContext) -> list[ChangeEvent]:
    """Return the writes that give the event's linked reminders its shift, and its new title if they had the old one."""
    old_entry, title = change.occurrence.entry, change.entry.title
    shift = change.entry.start - old_entry.start
    reminders = find_linked_reminders(change.occurrence, context) if shift or title != old_entry.title else []
    changes = []
    for reminder in reminders:
        entry = replace(reminder.entry, start=reminder.entry.start + shift, end=reminder.entry.end + shift)
        changes.append(ChangeEvent(reminder, replace(entry, title=title) if entry.title == old_entry.title else entry))
    return [change for change in changes if change.entry != change.occurrence.entry]


SKILLS = [
    Skill(
        Intent.CALENDAR_CHANGE,
        handle_change_event,
        cancelled_by=Intent.CALENDAR_CANCEL,
        target_role=Role.CURRENT,
        has_side_effects=True,
    )
]
