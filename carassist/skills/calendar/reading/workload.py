"""Answers questions about overlapping events and about the busiest or least busy day."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations

from carassist.domain.records import Occurrence
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion, Operation, Role
from carassist.domain.time_spec import TimeSpec
from carassist.nlg.events import format_event_time, format_title, format_title_and_start_time
from carassist.nlg.formatting import format_day, format_duration, format_period, format_time
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, create_result
from carassist.skills.calendar.reading.agenda import answer_agenda_query
from carassist.skills.calendar.reading.anchors import get_anchor_event
from carassist.skills.calendar.reading.gaps import MAX_DAY_COUNT
from carassist.skills.calendar.writing.conflicts import find_overlapping_events
from carassist.skills.resolution.event_matching import has_event_description
from carassist.skills.resolution.events import get_event_arguments, get_focused_event, resolve_event
from carassist.skills.resolution.geocoding import build_event_memory


def answer_extreme_day_query(request: Request, context: SkillContext) -> SkillResult:
    """Report the busiest or the quietest day. For a single day, list its events."""
    date_range = _get_date_range(request.time_spec, context)
    if not date_range.last_date:
        return answer_agenda_query(request, context)
    return _report_extreme_day(date_range, context, request.operation == Operation.BUSIEST_DAY)


def answer_conflict_query(request: Request, context: SkillContext) -> SkillResult:
    """Report the overlaps of one event, of two events with each other, or in a period."""
    time_spec, question = request.time_spec, create_message("event.which")
    if not (has_event_description(request) or (get_focused_event(request, context) and not time_spec)):
        return _report_range_overlaps(_get_date_range(time_spec, context), context)
    items = get_event_arguments(request, Role.VALUE) or [request]
    event, *others = (resolve_event(item, context, item.time_spec, question) for item in items)
    if not (other := next(iter(others), get_anchor_event(request, Role.AT))):
        return _report_event_overlaps(event, context)
    is_overlap = event.entry.start < other.entry.end and other.entry.start < event.entry.end
    return create_result(
        *(
            create_message(
                "event.ends",
                title=format_title(entry, 5),
                when=format_event_time(entry, context.today),
                end=format_time(entry.end),
            )
            for entry in (event.entry, other.entry)
        ),
        facts={Assertion.EXISTS: is_overlap},
        memory_updates=build_event_memory(event, context),
    )


def _get_date_range(time_spec: TimeSpec, context: SkillContext) -> TimeSpec:
    """Return the requested dates, limited to `MAX_DAY_COUNT`. The default is the next 7 days."""
    dates = (time_spec if time_spec else TimeSpec(day_count=7)).get_dates(context.today)[:MAX_DAY_COUNT]
    return replace(time_spec, first_date=dates[0], last_date=dates[-1] if dates[1:] else None, day_count=None)


def _get_busy_events(time_spec: TimeSpec, day: date, context: SkillContext) -> list[Occurrence]:
    return [
        occurrence
        for occurrence in context.get_events(*time_spec.get_interval(day, context.now.tzinfo))
        if occurrence.busy
    ]


def _report_extreme_day(time_spec: TimeSpec, context: SkillContext, asks_for_busiest: bool) -> SkillResult:
    duration_by_date = {
        day: sum(
            (occurrence.entry.end - occurrence.entry.start for occurrence in _get_busy_events(time_spec, day, context)),
            timedelta(),
        )
        for day in time_spec.get_dates(context.today)
    }
    duration = max(duration_by_date.values()) if asks_for_busiest else min(duration_by_date.values())
    dates = [day for day in duration_by_date if duration_by_date[day] == duration]
    message = create_message(
        "free.busiest" if asks_for_busiest else "free.quietest",
        *(format_day(day, context.today) for day in dates),
        period=format_period(time_spec, context.today),
        length=format_duration(duration) if duration else "nothing",
    )
    return create_result(message, memory_updates={"time_spec": TimeSpec(dates[0])})


def _report_event_overlaps(event: Occurrence, context: SkillContext) -> SkillResult:
    entry = event.entry
    overlapping_events = find_overlapping_events(entry.start, entry.end, context, event.uid) if event.busy else []
    message = create_message(
        "free.clashes_with" if overlapping_events else "free.clashes_with_nothing",
        *(format_title_and_start_time(occurrence.entry) for occurrence in overlapping_events),
        title=format_title(entry, 6),
        when=format_event_time(entry, context.today),
    )
    return create_result(
        message, facts={Assertion.EXISTS: bool(overlapping_events)}, memory_updates=build_event_memory(event, context)
    )


def _report_range_overlaps(time_spec: TimeSpec, context: SkillContext) -> SkillResult:
    pairs = [
        f"{format_title(earlier.entry, 4)} overlaps {format_title(later.entry, 4)} "
        f"{format_event_time(later.entry, context.today)}"
        for day in time_spec.get_dates(context.today)
        for earlier, later in combinations(_get_busy_events(time_spec, day, context), 2)
        if later.entry.start < earlier.entry.end
    ]
    message = create_message(
        "free.overlaps" if pairs else "free.no_overlaps", *pairs, period=format_period(time_spec, context.today)
    )
    return create_result(message, facts={Assertion.EXISTS: bool(pairs)}, memory_updates={"time_spec": time_spec})
