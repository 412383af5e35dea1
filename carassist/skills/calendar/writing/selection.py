"""Selects the events that a change or cancellation applies to: one, a list, or all matches less the exclusions."""

from collections.abc import Sequence
from dataclasses import replace

from carassist.domain.ontology import Slot
from carassist.domain.records import Occurrence
from carassist.domain.request import Request, Subject
from carassist.domain.semantics import Role, Scope
from carassist.domain.time_spec import TimeSpec
from carassist.nlg.events import format_title
from carassist.nlg.formatting import format_period
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import Status, exit_with_message
from carassist.skills.calendar.writing.anchors import find_anchor_event, get_anchor
from carassist.skills.resolution.event_matching import (
    filter_events,
    get_specific_title,
    has_event_description,
    is_reminder_request,
)
from carassist.skills.resolution.events import (
    create_not_found_message,
    get_event_arguments,
    is_event_reference,
    require_candidate_events,
    selects_all,
)

MAX_SELECTED_EVENT_COUNT = 40


def is_bulk_request(request: Request, description: Request) -> bool:
    """Return whether `request` applies to every event that matches `description`."""
    return selects_all(description) or (Role.EXCLUDED in request.arguments and not has_event_description(description))


def is_series_request(description: Request) -> bool:
    """Return whether `description` denotes whole series, not only their occurrences on its days."""
    scope, time_spec = description.attributes.scope, description.time_spec
    if scope in (Scope.OCCURRENCE, Scope.THIS_AND_FUTURE):
        return scope == Scope.THIS_AND_FUTURE
    if time_spec.last_date or time_spec.day_count:
        return False
    if scope == Scope.SERIES or time_spec.recurrence:
        return not time_spec.first_date or has_event_description(description) or bool(time_spec.recurrence)
    is_choice_answer = Subject.EVENT in description.selections
    return selects_all(description) and not (time_spec or is_choice_answer)


def find_targets(
    request: Request, description: Request, context: SkillContext, question: ResponseMessage, uses_anchor: bool = True
) -> list[Occurrence]:
    """Return the candidates for `description` that the exclusions of `request` leave, or exit if there are none.

    With `uses_anchor`, an anchor keeps only the events on its side, and only the adjacent one unless all are selected.
    """
    is_bulk, time_spec = is_bulk_request(request, description), description.time_spec.to_date_range(context.today)
    anchor = get_anchor(request) if uses_anchor else None
    exclusions = get_event_arguments(request, Role.EXCLUDED)
    if not time_spec.first_date and (anchor or (is_bulk and not has_event_description(description))):
        time_spec = _infer_day(request, description, [*(anchor[1:] if anchor else ()), *exclusions], context)
    if anchor and not get_specific_title(description):
        description = description.without_slots(Slot.TITLE)  # "the meeting after lunch" may have any title
    if is_bulk:
        if not selects_all(description):
            description = replace(description, attributes=replace(description.attributes, scope=Scope.ALL_MATCHES))
        if not (time_spec or _is_bounded(request, description, context)):
            raise exit_with_message(create_message("event.too_many"))
        if not time_spec and not _names_items(description) and (context.memory.event or context.memory.listed_options):
            description = replace(description.without_slots(Slot.TITLE), attributes=request.attributes)
    events = require_candidate_events(description, context, time_spec, question, allow_partial=not is_bulk)
    if is_bulk:
        events = [event for event in events if event.entry.end >= context.now] or events
    if exclusions and not time_spec.first_date and any(event.entry.rule for event in events):
        raise exit_with_message(create_message("event.cannot_spare"))
    events = _remove_exclusions(events, exclusions, context, time_spec)
    for item in get_event_arguments(request, Role.REJECTED):
        if len(events) > 1 and (has_event_description(item) or item.time_spec):
            events = [event for event in events if event not in filter_events(events, item, item.time_spec)] or events
    if anchor:
        events = _filter_by_anchor(events, *anchor, replace(request, time_spec=time_spec), context)
        events = events if is_bulk else events[-1:] if anchor[0] == Role.BEFORE else events[:1]
    if not events:
        period = f"else {format_period(time_spec, context.today)}" if time_spec else "else coming up"
        raise exit_with_message(create_message("event.nothing", kind="nothing", period=period), status=Status.NOT_FOUND)
    if is_bulk:
        events = [event for event in events if event in request.selections.get(Subject.EVENT, ())] or events
        if len(events) > MAX_SELECTED_EVENT_COUNT:
            raise exit_with_message(create_message("event.too_many"))
    return events


def _names_items(description: Request) -> bool:
    return has_event_description(description) or is_reminder_request(description)


def _is_bounded(request: Request, description: Request, context: SkillContext) -> bool:
    """Return whether a selection of all matches without a date means less than the whole calendar."""
    refers_back = description.has_slot(Slot.REF_IT) or request.attributes.scope == Scope.SERIES
    has_referent = bool(context.memory.event or context.memory.listed_options)
    is_onward = request.attributes.scope == Scope.THIS_AND_FUTURE
    return _names_items(description) or bool(request.selections) or ((refers_back or is_onward) and has_referent)


def _infer_day(request: Request, description: Request, items: Sequence[Request], context: SkillContext) -> TimeSpec:
    """Return the time spec of `description` on the day of the anchor or exclusion in `items`, or today."""
    time_spec = description.time_spec
    for item in items:
        event = find_anchor_event(item, description, context)
        if day := event.entry.start.date() if event else item.time_spec.first_date:
            return replace(time_spec, first_date=day) if event or get_anchor(request) else time_spec
    has_hours = time_spec.day_period or time_spec.start_time or any(item.time_spec.start_time for item in items)
    return replace(time_spec, first_date=context.today) if has_hours else time_spec


def _remove_exclusions(
    events: list[Occurrence], exclusions: Sequence[Request], context: SkillContext, time_spec: TimeSpec
) -> list[Occurrence]:
    """Return `events` less the `exclusions`. Exit if one names no event, since the user's event may be misheard."""
    for item in exclusions:
        if has_event_description(item) or not is_event_reference(item):
            excluded = filter_events(events, item, item.time_spec) or filter_events(
                events, item, item.time_spec, by_meaning=True
            )
        else:
            event = find_anchor_event(item, replace(item, time_spec=time_spec), context)
            excluded = [event] if event else []
        if not excluded and is_event_reference(item):
            raise exit_with_message(create_not_found_message(item, context, time_spec), status=Status.NOT_FOUND)
        events = [event for event in events if event not in excluded]
    return events


def _filter_by_anchor(
    events: list[Occurrence], role: Role, item: Request, request: Request, context: SkillContext
) -> list[Occurrence]:
    time_spec, anchor_event = request.time_spec, find_anchor_event(item, request, context)
    if anchor_event:
        boundary = anchor_event.entry.start
    elif moment := TimeSpec(time_spec.first_date).merge(item.time_spec).resolve_start(context.now):
        boundary = moment
    else:
        raise exit_with_message(create_not_found_message(item, context, time_spec), status=Status.NOT_FOUND)
    events = [
        event
        for event in events
        if not event.entry.all_day
        and event != anchor_event
        and {
            Role.AFTER: event.entry.start >= boundary,
            Role.BEFORE: event.entry.start < boundary,
            Role.AT: event.entry.start <= boundary < event.entry.end,
        }[role]
    ]
    if anchor_event and not events:
        period = f"{format_period(time_spec, context.today)} {role} {format_title(anchor_event.entry)}"
        raise exit_with_message(create_message("event.nothing", kind="nothing", period=period), status=Status.NOT_FOUND)
    return events
