"""Resolves the anchors and exclusions of a calendar question: "after the dentist", "apart from lunch"."""

from dataclasses import replace
from datetime import datetime

from carassist.domain.ontology import Slot
from carassist.domain.records import Occurrence
from carassist.domain.request import Request
from carassist.domain.semantics import Operation, Role
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import Status, exit_with_message, exit_with_question
from carassist.skills.calendar.writing.anchors import ANCHOR_ROLES, find_anchor_event
from carassist.skills.resolution.event_matching import has_event_description
from carassist.skills.resolution.events import (
    create_not_found_message,
    find_candidate_events,
    get_event_arguments,
    is_event_reference,
)
from carassist.skills.resolution.time_bounds import apply_time_bound


def resolve_anchors(request: Request, context: SkillContext) -> Request:
    """Resolve each anchor into `time_spec`, or into an item whose `referent` is the event that it names."""
    anchors = [(role, item) for role in ANCHOR_ROLES for item in get_event_arguments(request, role)[:1]]
    days = TimeSpec(request.time_spec.first_date, request.time_spec.last_date)
    for _, item in anchors:  # "between lunch and the review on Friday" names the day of both
        days = days or TimeSpec(item.time_spec.first_date if is_event_reference(item) else None)
    resolved = replace(request, arguments={r: items for r, items in request.arguments.items() if r not in ANCHOR_ROLES})
    for role, item in anchors:
        event = _find_event(item, replace(request, time_spec=days), context)
        if request.shift and abs(request.shift) >= DAY:
            return _apply_day_offset(resolved, role, event.entry.start if event else None, item, context)
        if event:
            resolved = _apply_event(resolved, role, replace(item, referent=event), event)
        else:
            resolved = replace(resolved, time_spec=apply_time_bound(resolved.time_spec, role, item, context.today))
    return resolved


def get_anchor_event(request: Request, role: Role) -> Occurrence | None:
    """Return the event that `resolve_anchors` found for `role`, or None."""
    item = request.get_argument(role)
    return item.referent if item and isinstance(item.referent, Occurrence) else None


def remove_excluded_events(events: list[Occurrence], request: Request, context: SkillContext) -> list[Occurrence]:
    """Return the `events` that no EXCLUDED item of `request` names, by description or by time."""
    days = TimeSpec(request.time_spec.first_date, request.time_spec.last_date)
    for item in get_event_arguments(request, Role.EXCLUDED):
        if is_event_reference(item):
            time_spec = days.merge(item.time_spec) if has_event_description(item) else item.time_spec
            uids = {event.uid for event in find_candidate_events(item, context, time_spec)}
            events = [event for event in events if event.uid not in uids]
        elif item.time_spec:
            events = [
                event for event in events if not item.time_spec.matches_interval(event.entry.start, event.entry.end)
            ]
    return events


def _find_event(item: Request, request: Request, context: SkillContext) -> Occurrence | None:
    """Return the event that `item` names, or None if it names a time. Exit if there is no such event."""
    is_meal = item.meal_period is not None
    if is_meal and not find_candidate_events(item, context, request.time_spec or TimeSpec(context.today)):
        return None
    event = find_anchor_event(item, request, context)
    if event or not is_event_reference(item) or (item.has_slot(Slot.REF_TIME) and item.time_spec):
        return event
    if not (has_event_description(item) or item.time_spec or item.has_slot(Slot.PICK_NEXT)):
        raise exit_with_question(Slot.TITLE, create_message("event.which"))
    raise exit_with_message(create_not_found_message(item, context, item.time_spec), status=Status.NOT_FOUND)


def _apply_day_offset(
    request: Request, role: Role, start: datetime | None, item: Request, context: SkillContext
) -> Request:
    """Resolve "the day after" or "the week after" an event that begins at `start`, or else after the date of `item`."""
    assert request.shift
    day = start.date() if start else item.time_spec.first_date or context.today
    offset = -abs(request.shift) if role == Role.BEFORE else abs(request.shift)
    days = TimeSpec.from_week(day + offset) if request.time_spec.day_count == 7 else TimeSpec(day + offset)
    time_spec = replace(
        request.time_spec, first_date=days.first_date, last_date=days.last_date, day_count=days.day_count
    )
    return replace(request, time_spec=time_spec, shift=None)


def _apply_event(request: Request, role: Role, item: Request, event: Occurrence) -> Request:
    entry = event.entry
    is_availability = request.operation in (Operation.AVAILABILITY, Operation.GAPS)
    if role != Role.AT or (has_event_description(request) and not is_availability):
        return replace(request, arguments={**request.arguments, role: (item,)})
    if entry.all_day:
        last_date = (entry.end - DAY).date()
        time_spec = TimeSpec(entry.start.date(), last_date if last_date > entry.start.date() else None)
    else:
        time_spec = replace(TimeSpec.from_datetime(entry.start), end_time=TimeSpec.from_datetime(entry.end).start_time)
    exclusions = {} if is_availability else {Role.EXCLUDED: (item,)}
    return replace(request, time_spec=time_spec, arguments={**request.arguments, **exclusions})
