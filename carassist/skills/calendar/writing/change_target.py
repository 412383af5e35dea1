"""Finds the event that a change applies to, reassigning the roles of values that the calendar contradicts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from carassist.core.names import compute_spoken_similarity, matches_any_name
from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.records import CalendarEntry, Occurrence
from carassist.domain.request import Request, Subject
from carassist.domain.semantics import Operation, Role
from carassist.domain.time_spec import HOUR, TimeSpec
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.calendar.writing.anchors import get_anchor
from carassist.skills.calendar.writing.fields import extract_people
from carassist.skills.calendar.writing.selection import find_targets
from carassist.skills.resolution.event_matching import (
    UNCERTAIN_MATCH_CONFIDENCE,
    compute_match_confidence,
    get_specific_title,
    has_event_description,
    prefer_events,
)
from carassist.skills.resolution.events import choose_event, find_candidate_events, get_event_arguments

_EDIT_SLOTS = (SlotGroup.WHERE, SlotGroup.WHO, Slot.TOPIC, Slot.NEW_NAME, Slot.NOTE)
_MAX_DELAY_CORRECTION = HOUR * 3  # a reminder that is due later was probably not set by a delay


@dataclass(frozen=True)
class ChangeTarget:
    event: Occurrence
    edits: Request  # holds the new values
    confidence: float


def get_descriptions(request: Request) -> list[Request]:
    """Return one lookup request for each event that `request` changes. It is empty for the focused event."""
    items = request.arguments.get(Role.CURRENT) or (Request(request.intent),)
    if request.has_slot(Slot.PICK_ALL):
        items = tuple(item.with_slot(Slot.PICK_ALL, request[Slot.PICK_ALL]) for item in items)
    arguments = {**request.arguments, Role.CURRENT: items}
    if request.is_correction:  # the owner is a new value
        arguments.pop(Role.OWNER, None)
    return get_event_arguments(replace(request, arguments=arguments), Role.CURRENT)


def has_edits(request: Request) -> bool:
    has_role_edits = any(role in request.arguments for role in (Role.ADDED, Role.REMOVED))
    return bool(
        request.time_spec or request.shift or request.has_slot(*_EDIT_SLOTS) or has_role_edits or get_anchor(request)
    )


def is_anchor_descriptive(request: Request) -> bool:
    """Return whether an anchor identifies the events ("delay everything after lunch") and is not their new time."""
    is_resize_or_shift = request.operation not in (Operation.DEFAULT, Operation.SET_DURATION)
    return bool(request.time_spec.start_time) or (
        is_resize_or_shift and bool(request.shift or request.time_spec.duration)
    )


def find_change_target(request: Request, description: Request, context: SkillContext) -> ChangeTarget:
    """Return the event that `description` names. Exit with a question if there are several, or if there is none."""
    request, description = _assign_value_title(request, description, context)
    description = _add_removed_people(request, _add_value_people(request, description, context), context)
    confidence = 1.0
    if not find_candidate_events(description, context, description.time_spec):
        for other_request, other_description in _iter_reassignments(request, description, context):
            if find_candidate_events(other_description, context, other_description.time_spec):
                request, description, confidence = other_request, other_description, UNCERTAIN_MATCH_CONFIDENCE
                break
    question, uses_anchor = create_message("event.which_to_change"), is_anchor_descriptive(request)
    events = _prefer_editable_events(find_targets(request, description, context, question, uses_anchor), request)
    title = get_specific_title(description)
    exact_events = [event for event in events if title and compute_spoken_similarity(title, event.entry.title) == 1]
    if len(exact_events) == 1 < len(events) and Subject.EVENT not in request.selections:
        events, confidence = exact_events, UNCERTAIN_MATCH_CONFIDENCE
    event = choose_event(request, context, events)
    if event not in request.selections.get(Subject.EVENT, (event,)):  # the selected event was changed meanwhile
        confidence = UNCERTAIN_MATCH_CONFIDENCE
    is_distant_reminder = event.entry.reminder and event.entry.start - context.now > _MAX_DELAY_CORRECTION
    if is_distant_reminder and request.operation == Operation.SET_DURATION:  # the length becomes a delay from now
        confidence = UNCERTAIN_MATCH_CONFIDENCE
    if description.has_slot(SlotGroup.WHERE) and not has_edits(request):
        request = _copy_slots(description, request, SlotGroup.WHERE)
    if not description.time_spec.first_date and has_event_description(description):
        event = _select_occurrence(event, request.time_spec, context)
    return ChangeTarget(event, request, min(confidence, compute_match_confidence(description, event.entry)))


def _assign_value_title(request: Request, description: Request, context: SkillContext) -> tuple[Request, Request]:
    """Treat a title among the new values as the event's name if it can be one, and else as a new name."""
    if not (title := request[Slot.TITLE]):
        return request, description
    request, titled_description = request.without_slots(Slot.TITLE), description.with_slot(Slot.TITLE, title)
    can_identify = has_edits(request) and not get_specific_title(description)
    is_only_name = not (request.is_correction or description.slots or description.time_spec)
    if can_identify and (is_only_name or find_candidate_events(titled_description, context, description.time_spec)):
        return request, titled_description
    if request.has_slot(Slot.NEW_NAME):
        return request, description
    is_expected = context.memory.event_just_added and request.is_correction
    return replace(request.with_slot(Slot.NEW_NAME, title), requires_confirmation=not is_expected), description


def _add_value_people(request: Request, description: Request, context: SkillContext) -> Request:
    """Identify an unnamed event by the people among the new values of a move, if the calendar has such an event."""
    is_move = request.time_spec or request.shift
    if not (is_move and request.has_slot(Slot.PERSON)) or has_event_description(description):
        return description
    if context.memory.event and not description.has_slot(Slot.TITLE):
        return description
    described = _copy_slots(request, description, SlotGroup.WHO)
    return described if find_candidate_events(described, context, described.time_spec) else description


def _add_removed_people(request: Request, description: Request, context: SkillContext) -> Request:
    """Identify an event that is neither described nor focused by the people who are removed from it."""
    removed = request.get_argument(Role.REMOVED)
    if not removed or context.memory.event or description.time_spec or has_event_description(description):
        return description
    described = _copy_slots(removed, description, SlotGroup.WHO)
    return described if find_candidate_events(described, context, described.time_spec) else description


def _iter_reassignments(
    request: Request, description: Request, context: SkillContext
) -> Iterator[tuple[Request, Request]]:
    """Yield (new values, description) pairs in which a part of `description` has become a new value."""
    time_spec, day_only = description.time_spec, TimeSpec(description.time_spec.first_date)
    can_identify = has_event_description(description) or (context.memory.event and not description.has_slot(Slot.TITLE))
    if time_spec and can_identify:
        if time_spec.start_time and time_spec.first_date and not request.time_spec.start_time:
            new_time = replace(time_spec, first_date=None).merge(request.time_spec)
            yield replace(request, time_spec=new_time), replace(description, time_spec=day_only)
        if time_spec.start_time and request.time_spec.end_time and not request.time_spec.start_time:  # a new interval
            yield (
                replace(request, time_spec=time_spec.merge(request.time_spec)),
                replace(description, time_spec=TimeSpec()),
            )
        is_move = request.time_spec.start_time or request.time_spec.first_date or not has_edits(request)
        new_time = time_spec.merge(request.time_spec) if is_move else request.time_spec
        new_time = replace(new_time, start_time=request.time_spec.start_time) if request.time_spec else new_time
        yield replace(request, time_spec=new_time), replace(description, time_spec=TimeSpec())
    if not has_edits(request):
        for group in (SlotGroup.WHO, Slot.TOPIC):
            if description.has_slot(group):
                yield _copy_slots(description, request, group), description.without_slots(group)
        if context.memory.event_just_added and request.is_correction and (title := description[Slot.TITLE]):
            yield request.with_slot(Slot.NEW_NAME, title), description.without_slots(Slot.TITLE)


def _copy_slots(source: Request, target: Request, name: str) -> Request:
    other_slots = source.without_slots(name).slots
    return replace(target, slots={**target.slots, **{k: v for k, v in source.slots.items() if k not in other_slots}})


def _prefer_editable_events(events: list[Occurrence], request: Request) -> list[Occurrence]:
    """Narrow `events` by what the new and rejected values imply about the event."""
    time_spec = request.time_spec
    is_move = bool(time_spec.start_time or time_spec.first_date or request.shift)
    for name in extract_people(request, Role.REMOVED, Role.REJECTED, *((Role.VALUE,) if is_move else ())):
        events = prefer_events(events, partial(_involves_person, name))
    day = time_spec.first_date or time_spec.last_date or time_spec.end_date
    if day and not time_spec.start_time and has_edits(replace(request, time_spec=_remove_dates(time_spec))):
        events = prefer_events(events, lambda entry: entry.start.date() == day)
    return prefer_events(events, lambda entry: not _is_already_scheduled(entry, time_spec))


def _involves_person(name: str, entry: CalendarEntry) -> bool:
    return matches_any_name(name, entry.title, *entry.people)


def _is_already_scheduled(entry: CalendarEntry, time_spec: TimeSpec) -> bool:
    """Return whether `time_spec` is only a start time that `entry` already has."""
    start_time = time_spec.start_time
    return bool(
        start_time
        and time_spec == TimeSpec(start_time=start_time)
        and entry.start.time() == time_spec.resolve_start_time()
    )


def _remove_dates(time_spec: TimeSpec) -> TimeSpec:
    return replace(time_spec, first_date=None, last_date=None, end_date=None)


def _select_occurrence(event: Occurrence, time_spec: TimeSpec, context: SkillContext) -> Occurrence:
    """Return the series' occurrence on the day of `time_spec` if that also sets a time, otherwise `event`."""
    day = time_spec.first_date or time_spec.last_date or time_spec.end_date
    if not (event.entry.rule and day and (time_spec.start_time or time_spec.end_time or time_spec.duration)):
        return event
    return next(
        iter(context.store.calendar.find_by_uid(event.uid, *TimeSpec().get_interval(day, context.now.tzinfo))), event
    )
