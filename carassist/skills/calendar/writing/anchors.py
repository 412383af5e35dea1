"""Derives a time from the event or time that a request precedes, follows or shares: "an hour before the dentist"."""

from dataclasses import replace
from datetime import datetime, timedelta

from carassist.core.names import matches_any_name
from carassist.domain.ontology import Slot
from carassist.domain.records import Occurrence
from carassist.domain.request import Request
from carassist.domain.semantics import Role
from carassist.domain.time_spec import DAY, TimeSpec, add_elapsed_time
from carassist.skills.api.context import SkillContext
from carassist.skills.resolution.event_matching import get_specific_title
from carassist.skills.resolution.events import (
    choose_event,
    find_candidate_events,
    get_event_arguments,
    is_event_reference,
)

ANCHOR_ROLES = (Role.AFTER, Role.BEFORE, Role.AT)


def get_anchor(request: Request) -> tuple[Role, Request] | None:
    """Return the role and the item of the request's first anchor, or None."""
    return next(((role, item) for role in ANCHOR_ROLES for item in get_event_arguments(request, role)), None)


def find_anchor_event(item: Request, request: Request, context: SkillContext) -> Occurrence | None:
    """Return the event that `item` names, preferring the day of `request`, or None. Exit if several match."""
    if not is_event_reference(item):
        return None
    request_days = TimeSpec(request.time_spec.first_date, request.time_spec.last_date)
    for time_spec in (request_days.merge(item.time_spec), item.time_spec):
        if events := [event for event in find_candidate_events(item, context, time_spec) if _is_named(item, event)]:
            return choose_event(item, context, events)
    return None


def _is_named(item: Request, event: Occurrence) -> bool:
    """Return whether `event` matches by more than its location: "after work" is not after a meeting at work."""
    title, entry = get_specific_title(item), event.entry
    return not (title and matches_any_name(title, entry.location)) or matches_any_name(title, entry.title)


def apply_anchor(request: Request, context: SkillContext, duration: timedelta) -> Request:
    """Return `request` with its anchor and offset resolved into `time_spec`.

    `duration` is the default length of the item. An anchor that gives no start leaves the time to be asked for.
    """
    if not (anchor := get_anchor(request)):
        return request
    (role, item), time_spec = anchor, request.time_spec
    offset = abs(request.shift or DAY * time_spec.day_offset)
    if time_spec.day_offset:
        time_spec = replace(time_spec, last_date=None)  # the range of "the week after" assumed that the anchor is today
    if not offset and request.has_slot(Slot.SHIFT):  # the offset was not understood
        return request
    if event := find_anchor_event(item, request, context):
        entry = event.entry
        start, end = entry.start, entry.end - DAY if entry.all_day else entry.end
        has_time = not entry.all_day and not (offset >= DAY and (duration or time_spec.day_period))
    elif offset and (moment := TimeSpec(time_spec.first_date).merge(item.time_spec).resolve_start(context.now)):
        start, end, has_time = moment, moment, True
    elif offset >= DAY and item.time_spec.first_date:
        start = end = TimeSpec().get_interval(item.time_spec.first_date, context.now.tzinfo)[0]
        has_time = False
    else:
        return _apply_unresolved_anchor(request, role, item)
    lead_time = offset or (time_spec.duration or duration if has_time and not time_spec.start_time else timedelta())
    moment = {Role.AFTER: _add_offset(end, offset), Role.BEFORE: _add_offset(start, -lead_time), Role.AT: start}[role]
    if (offset and event and event.entry.start.date() == time_spec.first_date) or time_spec.day_offset:
        time_spec = replace(time_spec, first_date=None, day_offset=0)  # the day identified the anchor
    if time_spec.start_time or not has_time:
        time_spec = replace(time_spec, first_date=time_spec.first_date or moment.date())
    elif time_spec.first_date in (None, start.date()) or time_spec.last_date:
        anchored = TimeSpec.from_datetime(moment)
        time_spec = replace(time_spec, first_date=anchored.first_date, last_date=None, start_time=anchored.start_time)
    return replace(request, time_spec=replace(time_spec, is_bare_weekday=False) if event else time_spec, shift=None)


def _add_offset(moment: datetime, offset: timedelta) -> datetime:
    """Add `offset` as elapsed time, or as wall-clock time from one day up."""
    return moment + offset if abs(offset) >= DAY else add_elapsed_time(moment, offset)


def _apply_unresolved_anchor(request: Request, role: Role, item: Request) -> Request:
    """Keep what an anchor without an event gives: the day of "after one on Monday", or a delay."""
    if item.has_slot(Slot.DURATION) or item.time_spec.instant or (role == Role.AT and not is_event_reference(item)):
        return replace(request, time_spec=item.time_spec.merge(request.time_spec))
    first_date = request.time_spec.first_date or (item.time_spec.first_date if item.time_spec.start_time else None)
    return replace(request, time_spec=replace(request.time_spec, first_date=first_date), shift=None)
