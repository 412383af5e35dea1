"""The handler that cancels events. Every cancellation requires confirmation."""

from dataclasses import replace

from carassist.domain.ontology import Intent, Slot
from carassist.domain.records import CancelEvent, UndoableTransaction
from carassist.domain.request import Request
from carassist.domain.semantics import Role, Scope
from carassist.domain.time_spec import DAY
from carassist.nlg.events import format_event_time, format_list_title, format_schedule, format_title
from carassist.nlg.formatting import format_list, format_period
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import require_confirmation
from carassist.skills.api.result import SkillResult, create_result
from carassist.skills.api.skill import Skill
from carassist.skills.calendar.reminders.locations import cancel_location_reminders
from carassist.skills.calendar.reminders.timers import cancel_timers
from carassist.skills.calendar.writing.change import handle_change_event
from carassist.skills.calendar.writing.permissions import describe_write
from carassist.skills.calendar.writing.selection import find_targets, is_bulk_request, is_series_request
from carassist.skills.resolution.event_matching import has_event_description
from carassist.skills.resolution.events import (
    choose_event,
    find_linked_reminders,
    find_matching_events,
    get_event_arguments,
    get_focused_event,
    has_earlier_occurrence,
    keep_first_per_series,
)
from carassist.skills.resolution.geocoding import build_event_memory


def handle_cancel_event(request: Request, context: SkillContext) -> SkillResult:
    result = cancel_timers(request, context) or cancel_location_reminders(request, context, _cancel_events)
    return result or _cancel_events(request, context)


def _cancel_events(request: Request, context: SkillContext) -> SkillResult:
    if any(item.has_slot(Slot.PERSON) for item in request.arguments.get(Role.REMOVED, ())):
        return handle_change_event(_convert_to_removal(request), context)
    descriptions = get_event_arguments(request, Role.VALUE) or [request]
    selected = (write for item in descriptions for write in _select_cancellations(request, item, context))
    cancellations = list(dict.fromkeys(selected))
    events = [cancellation.occurrence for cancellation in cancellations]
    reminders = [reminder for event in events for reminder in find_linked_reminders(event, context)]
    reminders = [reminder for reminder in reminders if reminder not in events]
    what = _format_cancellations(cancellations, request, context) + (", with its reminder" if reminders else "")
    warnings, question, read_back = describe_write(
        "cancel",
        events,
        create_message("event.propose_cancel", what=what),
        create_message("event.cancelled", what=what),
    )
    memory_updates = build_event_memory(events[0], context) if len(events) == 1 else {}
    require_confirmation(request, question, *warnings, memory_updates=memory_updates)
    return create_result(
        read_back,
        write=UndoableTransaction(f"the cancellation of {what}", (*cancellations, *map(CancelEvent, reminders))),
        confirmation_prompt=question,
        memory_updates={"event": None, "listed_options": (), "place": None, "city": None},
    )


def _convert_to_removal(request: Request) -> Request:
    """Return the change that takes the removed people off the described event, which itself stands."""
    description = Request(
        Intent.CALENDAR_CHANGE, slots=request.slots, time_spec=request.time_spec, ordinal=request.ordinal
    )
    return Request(
        Intent.CALENDAR_CHANGE,
        arguments={Role.CURRENT: (description,), Role.REMOVED: request.arguments[Role.REMOVED]},
        attributes=request.attributes,
        selections=request.selections,
        requires_confirmation=True,
        is_confirmed=request.is_confirmed,
    )


def _correct_week(description: Request, context: SkillContext) -> Request:
    """Move the day of `description` a week earlier if only that day has the named event: "next Friday" is ambiguous."""
    time_spec = description.time_spec
    if not time_spec.first_date or time_spec.last_date or not has_event_description(description):
        return description
    earlier_date = time_spec.first_date - DAY * 7
    if not context.today < earlier_date < context.today + DAY * 7 or find_matching_events(
        description, context, time_spec
    ):
        return description
    earlier = replace(time_spec, first_date=earlier_date)
    return (
        replace(description, time_spec=earlier) if find_matching_events(description, context, earlier) else description
    )


def _select_cancellations(request: Request, description: Request, context: SkillContext) -> list[CancelEvent]:
    description = _correct_week(description, context)
    events = find_targets(request, description, context, create_message("event.which_to_cancel"))
    if not is_bulk_request(request, description):
        events = [choose_event(request, context, events, "event.choose_to_cancel")]
    scope = request.attributes.scope
    withdraws_booking = (
        context.memory.event_just_added
        and events == [get_focused_event(request, context)]
        and not description.time_spec
        and scope != Scope.OCCURRENCE
    )
    is_whole_series = withdraws_booking or (is_series_request(description) and Role.EXCLUDED not in request.arguments)
    return [
        CancelEvent(
            event,
            is_whole_series and bool(event.entry.rule),
            scope == Scope.THIS_AND_FUTURE and has_earlier_occurrence(event, context),
        )
        for event in (keep_first_per_series(events) if is_whole_series else events)
    ]


def _format_cancellations(cancellations: list[CancelEvent], request: Request, context: SkillContext) -> str:
    def format_cancellation(cancellation: CancelEvent) -> str:
        entry = cancellation.occurrence.entry
        if cancellation.whole_series and request.attributes.scope == Scope.THIS_AND_FUTURE:
            return f"every {format_title(entry, 6)} from {format_event_time(entry, context.today)} on"
        if cancellation.whole_series:
            return f"the whole {format_title(entry, 6)} series"
        when = format_schedule(
            replace(entry, rule=""), context.today, full_date=len(cancellations) == 1, include_end=False
        )
        return f"{format_list_title(entry)} {when}"

    if len(cancellations) <= 2:
        return format_list(map(format_cancellation, cancellations))
    entries = [cancellation.occurrence.entry for cancellation in cancellations]
    titles = list(dict.fromkeys(format_title(entry, 5) for entry in entries))
    titles[3:] = ["others"] * (len(titles) > 3)
    noun = "reminders" if all(entry.reminder for entry in entries) else "events"
    period = f" {format_period(request.time_spec, context.today)}" if request.time_spec.first_date else ""
    repeats = " and their repeats" if any(cancellation.whole_series for cancellation in cancellations) else ""
    return f"all {len(entries)} {noun}{period}{repeats}: {format_list(titles)}"


SKILLS = [
    Skill(
        Intent.CALENDAR_CANCEL,
        handle_cancel_event,
        superseded_by=(Intent.CALENDAR_CHANGE,),
        target_role=Role.VALUE,
        has_side_effects=True,
    )
]
