"""Answers whether the driver is free or busy at a time or in a period."""

from dataclasses import replace
from datetime import datetime, timedelta

from carassist.domain.records import Occurrence
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion, QuestionType
from carassist.domain.time_spec import TimeSpec
from carassist.nlg.events import format_title
from carassist.nlg.formatting import format_day, format_period, format_time
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, create_result
from carassist.skills.calendar.reading.anchors import remove_excluded_events
from carassist.skills.calendar.reading.gaps import (
    answer_adjacent_gap_query,
    answer_gap_query,
    create_all_day_message,
    get_period_events,
    require_calendar,
    resolve_period,
)
from carassist.skills.resolution.events import create_event_option
from carassist.skills.resolution.geocoding import build_event_memory


def answer_availability_query(request: Request, context: SkillContext) -> SkillResult:
    require_calendar(context)
    if result := answer_adjacent_gap_query(request, context):
        return result
    time_spec = resolve_period(request, context)
    if time_spec.start_time and time_spec.extra_times:
        results = [
            answer_availability_query(replace(request, time_spec=part), context)
            for part in time_spec.split_by_start_time()
        ]
        busy_states = {result.facts[Assertion.EXISTS] for result in results}
        free_result = next((result for result in results if not result.facts[Assertion.EXISTS]), results[0])
        facts = {Assertion.EXISTS: busy_states.pop()} if len(busy_states) == 1 else {}
        return replace(free_result, messages=tuple(result.messages[0] for result in results), facts=facts)
    if time_spec.start_time and time_spec.last_date:
        return _check_time_on_each_day(request, time_spec, context)
    if start := time_spec.resolve_start(context.now):
        time_spec = replace(time_spec.resolve_meridiem(context.now), first_date=start.date())
        return _check_time(request, start, time_spec, context)
    return _check_period(request, time_spec, context)


def _check_period(request: Request, time_spec: TimeSpec, context: SkillContext) -> SkillResult:
    """Name the events in the period, then its gaps. A request for a length, or an open one, needs only the gaps."""
    result = answer_gap_query(replace(request, time_spec=time_spec), context)
    if request.attributes.question != QuestionType.YES_NO or time_spec.duration:
        return result
    events = get_period_events(request, time_spec, context)
    busy_events, is_range = [event for event in events if event.busy], bool(time_spec.last_date)
    if not busy_events:
        message = create_message("free.free", period=format_period(time_spec, context.today))
        all_day_messages = [] if is_range else list(filter(None, [create_all_day_message(events)]))
        return replace(result, messages=(message, *all_day_messages), facts={Assertion.EXISTS: False})
    labels = [create_event_option(event, context.today, include_date=is_range).label for event in busy_events]
    gap_message, *all_day_messages = result.messages
    is_gap_spoken = len(labels) == 1 and not is_range
    return replace(
        result,
        messages=(create_message("free.taken", *labels), *[gap_message] * is_gap_spoken, *all_day_messages),
        deferred_messages=() if is_gap_spoken else (gap_message,),
        facts={Assertion.EXISTS: True},
    )


def _check_time_on_each_day(request: Request, time_spec: TimeSpec, context: SkillContext) -> SkillResult:
    """Report the first date on which the start time is busy, or that it is free on every date."""
    starts = [time_spec.get_interval(day, context.now.tzinfo)[0] for day in time_spec.get_dates(context.today)]
    for start in starts:
        if start >= context.now and _get_busy_events(request, start, _compute_end(start, time_spec), context):
            single_day = replace(TimeSpec.from_datetime(start), duration=time_spec.get_duration())
            return _check_time(request, start, single_day, context)
    return create_result(
        create_message("free.free", period=f"at {format_time(starts[0])} {format_period(time_spec, context.today)}"),
        facts={Assertion.EXISTS: False},
        memory_updates={"time_spec": time_spec, "listed_options": ()},
    )


def _check_time(request: Request, start: datetime, time_spec: TimeSpec, context: SkillContext) -> SkillResult:
    end, midnight = _compute_end(start, time_spec), TimeSpec().get_interval(start.date(), start.tzinfo)[1]
    later_events = _get_busy_events(request, start, max(end, midnight), context)
    if later_events and (entry := later_events[0].entry).start < end:
        message = create_message(
            "free.busy",
            title=format_title(entry),
            day=format_day(entry.start.date(), context.today),
            start=format_time(entry.start),
            end=format_time(entry.end),
        )
        memory_updates = {**build_event_memory(later_events[0], context), "time_spec": time_spec, "listed_options": ()}
        return create_result(message, facts={Assertion.EXISTS: True}, memory_updates=memory_updates)
    local_time = replace(TimeSpec.from_datetime(start), duration=time_spec.get_duration())
    period = (
        "now" if start == context.now else format_period(local_time if time_spec.zone else time_spec, context.today)
    )
    until_text = f", until {format_time(later_events[0].entry.start)}" if later_events else ""
    return create_result(
        create_message("free.free", period=period + until_text),
        create_all_day_message(context.get_events(start, end)),
        facts={Assertion.EXISTS: False},
        memory_updates={"time_spec": time_spec, "listed_options": ()},
    )


def _compute_end(start: datetime, time_spec: TimeSpec) -> datetime:
    return start + (time_spec.get_duration() or timedelta(minutes=1))


def _get_busy_events(request: Request, start: datetime, end: datetime, context: SkillContext) -> list[Occurrence]:
    return remove_excluded_events([event for event in context.get_events(start, end) if event.busy], request, context)
