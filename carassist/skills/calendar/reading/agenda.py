"""Lists or counts the events of a period, or those before or after an event."""

from dataclasses import replace
from datetime import datetime

from carassist.core.names import matches_any_name
from carassist.domain.ontology import Slot
from carassist.domain.records import CalendarEntry, Occurrence
from carassist.domain.request import Request, Subject
from carassist.domain.semantics import Assertion, Operation, Role, Tense
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.nlg.events import format_event_time, format_title
from carassist.nlg.formatting import format_day_adverbial, format_period, format_proper_name, truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import MemoryUpdates, SkillResult, create_result
from carassist.skills.calendar.reading.anchors import get_anchor_event, remove_excluded_events
from carassist.skills.calendar.reading.details import create_summary_message
from carassist.skills.resolution.event_matching import (
    ALERT_TYPES,
    filter_events,
    has_event_description,
    is_reminder_request,
)
from carassist.skills.resolution.events import create_event_option, create_not_found_message, find_matching_events
from carassist.skills.resolution.geocoding import build_event_memory

_MAX_LISTED_EVENT_COUNT = 60
_DEFAULT_COUNT_DAY_COUNT = 7  # of "how many tennis games do I have"
_NEXT_EVENT_HORIZON = DAY * 31


def answer_count_query(request: Request, context: SkillContext) -> SkillResult:
    if has_event_description(request) and not request.time_spec:
        request = replace(request, time_spec=TimeSpec(day_count=_DEFAULT_COUNT_DAY_COUNT))
    return answer_agenda_query(request, context)


def answer_agenda_query(request: Request, context: SkillContext) -> SkillResult:
    if has_side_anchor(request):
        return _answer_anchored_query(request, context)
    time_spec, is_past = request.time_spec, request.attributes.tense == Tense.PAST
    is_filtered = is_reminder_request(request) or has_event_description(request) or get_location_name(request)
    if not time_spec.first_date and (time_spec or not is_filtered):
        start = time_spec.resolve_start(context.now)
        time_spec = replace(time_spec, first_date=start.date() if start else context.today)
    time_spec = time_spec.to_date_range(context.today)
    matches = find_matching_events(request, context, time_spec)
    events = _apply_filters(matches, request, context)
    if not (time_spec.start_time or is_past) and time_spec.first_date in (None, context.today):
        events = [event for event in events if event.entry.end >= context.now]
    if events:
        return list_events(events, request, time_spec, context)
    time_spec = time_spec if is_past else time_spec.resolve_meridiem(context.now)
    return create_result(
        *_create_empty_messages(request, time_spec, context, has_other_events=bool(matches)),
        facts={Assertion.EXISTS: False},
        memory_updates={"event": None, "listed_options": (), "time_spec": time_spec, "focus": Subject.EVENT},
    )


def list_events(
    events: list[Occurrence], request: Request, time_spec: TimeSpec, context: SkillContext, period: str = ""
) -> SkillResult:
    """Report `events`, which must not be empty. `period` replaces the description of `time_spec`."""
    facts, is_count = {Assertion.EXISTS: True}, request.operation == Operation.COUNT
    include_date = bool(time_spec.last_date) or not time_spec.first_date
    options = tuple(
        create_event_option(event, context.today, include_date) for event in events[:_MAX_LISTED_EVENT_COUNT]
    )
    is_past = all(event.entry.end < context.now for event in events)
    message = create_message(
        "event.count" if is_count else "event.list",
        *(option.label for option in options),
        period=period or _format_optional_period(time_spec, context),
        count=len(events),
        have="had" if is_past else "have",
    )
    if len(events) > 1:
        updates = MemoryUpdates(event=None, listed_options=options, time_spec=time_spec, focus=Subject.EVENT)
        return create_result(message, facts=facts, memory_updates=updates)
    return create_result(
        message
        if is_count
        else create_summary_message("event.had" if is_past else "event.only", events[0].entry, context),
        facts=facts,
        memory_updates={**build_event_memory(events[0], context), "listed_options": ()},
    )


def has_side_anchor(request: Request) -> bool:
    return bool(get_anchor_event(request, Role.AFTER) or get_anchor_event(request, Role.BEFORE))


def get_location_name(request: Request) -> str:
    return request[Slot.PLACE] or request[Slot.CITY] or request[Slot.NEAR] or request[Slot.CATEGORY]


def matches_location(request: Request, entry: CalendarEntry) -> bool:
    """Return whether `entry` is at the location that `request` names, or `request` names none."""
    name = get_location_name(request)
    return not name or matches_any_name(name, entry.location, entry.title)


def find_adjacent_events(request: Request, context: SkillContext) -> list[Occurrence]:
    """Return the matching events between the AFTER and BEFORE anchors. Without one, the period or day is the limit.

    If none follows a lone AFTER anchor on its day and the request names no day, return the next one on a later day.
    """
    after, before = get_anchor_event(request, Role.AFTER), get_anchor_event(request, Role.BEFORE)
    anchor = after or before
    assert anchor
    day = anchor.entry.start.date()
    day_start, _ = TimeSpec().get_interval(min(day, request.time_spec.first_date or day), context.now.tzinfo)
    _, day_end = TimeSpec().get_interval(max(day, request.time_spec.last_date or day), context.now.tzinfo)
    start, end = after.entry.start if after else day_start, before.entry.start if before else day_end

    def find_events(until: datetime) -> list[Occurrence]:
        events = [
            event
            for event in context.get_events(start, until)
            if (not after or event.entry.start > start) and event.entry.start < until
        ]
        return _apply_filters(filter_events(events, request, TimeSpec()), request, context)

    events = find_events(end) if start < end else []
    is_open_ended = not (before or request.time_spec) and request.operation in (Operation.DEFAULT, Operation.DETAILS)
    return events or (find_events(start + _NEXT_EVENT_HORIZON)[:1] if is_open_ended else [])


def _answer_anchored_query(request: Request, context: SkillContext) -> SkillResult:
    after, before = get_anchor_event(request, Role.AFTER), get_anchor_event(request, Role.BEFORE)
    anchor, events = after or before, find_adjacent_events(request, context)
    assert anchor
    titles = [format_title(event.entry, 4) for event in (after, before) if event]
    side = "between" if after and before else "after" if after else "before"
    day = anchor.entry.start.date()
    days = request.time_spec if request.time_spec.last_date else TimeSpec(day)
    period = f"{'' if days.last_date else format_period(days, context.today)} {side} {' and '.join(titles)}".strip()
    if not events:
        message = create_message("event.nothing", kind="nothing", period=period)
        return create_result(
            message, facts={Assertion.EXISTS: False}, memory_updates=build_event_memory(anchor, context)
        )
    is_list = request.operation not in (Operation.DEFAULT, Operation.DETAILS) or request.time_spec or side == "between"
    events = events if is_list else events[:1] if after else events[-1:]
    result = list_events(events, request, days, context, period)
    if not is_list and events[0].entry.start.date() > day and request.attributes.assertion != Assertion.NONE:
        message = create_message("event.nothing", kind="nothing else", period=format_day_adverbial(day, context.today))
        return replace(
            result, messages=(message, _create_next_message(events[0], context)), facts={Assertion.EXISTS: False}
        )
    return result


def _apply_filters(events: list[Occurrence], request: Request, context: SkillContext) -> list[Occurrence]:
    return remove_excluded_events(
        [event for event in events if matches_location(request, event.entry)], request, context
    )


def _format_optional_period(time_spec: TimeSpec, context: SkillContext) -> str:
    return format_period(time_spec, context.today) if time_spec else "coming up"


def _create_next_message(event: Occurrence, context: SkillContext) -> ResponseMessage:
    return create_message(
        "event.next", title=format_title(event.entry), when=format_event_time(event.entry, context.today)
    )


def _create_empty_messages(
    request: Request, time_spec: TimeSpec, context: SkillContext, has_other_events: bool
) -> list[ResponseMessage]:
    """Say that nothing matches, and name the next event if the request named no time."""
    period = _format_optional_period(time_spec, context)
    if context.store.calendar.is_empty() or has_event_description(request):
        return [create_not_found_message(request, context, time_spec)]
    if location := get_location_name(request):
        name = truncate_words(format_proper_name(location))
        kind = f"nothing {'in' if request.has_slot(Slot.CITY) else 'at'} {name}"
        return [create_message("event.nothing", kind=kind, period=period)]
    noun = request.attributes.item if request.attributes.item in ALERT_TYPES else "reminder"
    kind = f"no {noun}s" if is_reminder_request(request) else "nothing else" if has_other_events else "nothing"
    later_events = [] if request.time_spec or request.arguments else find_matching_events(request, context, TimeSpec())
    next_messages = [_create_next_message(event, context) for event in later_events if event.entry.start > context.now]
    return [create_message("event.nothing", kind=kind, period=period), *next_messages[:1]]
