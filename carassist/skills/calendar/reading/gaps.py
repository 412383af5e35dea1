"""Finds free intervals in a period or beside an event, and offers them for booking."""

from dataclasses import replace
from datetime import date, datetime, timedelta

from carassist.domain.records import CalendarEntry, Occurrence
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion, Role
from carassist.domain.time_spec import DAY, DayPeriod, TimeSpec
from carassist.nlg.events import format_title, format_title_and_start_time
from carassist.nlg.formatting import format_day, format_day_adverbial, format_duration, format_period, format_time
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import ChoiceOption, SkillResult, create_result, exit_with_message
from carassist.skills.calendar.reading.anchors import get_anchor_event, remove_excluded_events
from carassist.skills.calendar.reading.travel_gaps import deduct_travel, locate_visit
from carassist.skills.resolution.geocoding import build_event_memory

type Gap = tuple[datetime, datetime]

MAX_DAY_COUNT = 31
_WORKING_DAY = DayPeriod("day", 8, 18)
_MIN_GAP_DURATION = timedelta(minutes=30)
_MIN_ADJACENT_GAP_DURATION = timedelta(minutes=15)
_SEARCH_DAY_COUNT = 7  # searched if the request names no day and the current day has no gap


def answer_gap_query(request: Request, context: SkillContext) -> SkillResult:
    """Offer the gaps in the requested period. They are stored in `listed_options`, each with its `time_range`."""
    require_calendar(context)
    if result := answer_adjacent_gap_query(request, context):
        return result
    request, place = locate_visit(request, context) or (request, None)

    def search(period: TimeSpec) -> tuple[list[Occurrence], list[Gap]]:
        events = get_period_events(request, period, context)
        gaps = find_period_gaps(period, events, context)
        return events, deduct_travel(gaps, place, period.duration or _MIN_GAP_DURATION, context) if place else gaps

    events, gaps = search(time_spec := resolve_period(request, context))
    if not (gaps or request.time_spec.first_date or request.time_spec.day_count):
        time_spec = replace(time_spec, day_count=_SEARCH_DAY_COUNT).to_date_range(context.today)
        events, gaps = search(time_spec)
    is_single_day, period = not time_spec.last_date, format_period(time_spec, context.today)
    options = tuple(_create_gap_option(gap, context, include_date=not is_single_day) for gap in gaps)
    table = "day" if place else "free"
    if gaps and not (place or any(event.busy for event in events)):
        message = create_message("free.free", period=period)
    elif gaps:
        template_name = f"{table}.gaps" if is_single_day else f"{table}.gaps_by_day"
        message = create_message(template_name, *(option.label for option in options), period=period)
    else:
        length = f" for {format_duration(time_spec.duration)}" if time_spec.duration else ""
        message = create_message(f"{table}.no_gap", period=period, length=length)
    return create_result(
        message,
        create_all_day_message(events) if is_single_day else None,
        # A gap does not decide "am I busy", since the driver can have both.
        facts={Assertion.ABSENT: bool(gaps)} if request.attributes.assertion == Assertion.ABSENT else {},
        memory_updates={"time_spec": time_spec, "listed_options": options, "last_request": request},
    )


def answer_adjacent_gap_query(request: Request, context: SkillContext) -> SkillResult | None:
    """Report the gap nearest to the AFTER or BEFORE event on its day. Return None if there is no such timed event."""
    after, before = get_anchor_event(request, Role.AFTER), get_anchor_event(request, Role.BEFORE)
    if not (event := after or before) or event.entry.all_day:
        return None
    day = (event.entry.end if after else event.entry.start).date()
    day_start, day_end = TimeSpec().get_interval(day, context.now.tzinfo)
    start = max(after.entry.end if after else day_start, context.now)
    end = min(before.entry.start, day_end) if before else day_end
    events = remove_excluded_events(context.get_events(start, end), request, context) if start < end else []
    busy_entries = [other.entry for other in events if other.busy]
    gaps = find_gaps(busy_entries, start, end, request.time_spec.duration or _MIN_ADJACENT_GAP_DURATION)
    values = {
        "side": "after" if after else "before",
        "title": format_title(event.entry, 6),
        "day": format_day_adverbial(day, context.today),
    }
    memory_updates = {**build_event_memory(event, context), "listed_options": ()}
    if not gaps:
        length = f" for {format_duration(duration)}" if (duration := request.time_spec.duration) else ""
        message = create_message("free.none_beside", length=length, **values)
        return create_result(message, facts={Assertion.ABSENT: False}, memory_updates=memory_updates)
    gap_start, gap_end = gaps[0 if after else -1]
    start_text = "now" if gap_start == context.now else format_time(gap_start)
    hours = f"from {start_text} on" if gap_end == day_end else f"from {start_text} to {format_time(gap_end)}"
    hours = f"until {format_time(gap_end)}" if gap_start == day_start else hours
    blocking_entries = [entry for entry in busy_entries if (entry.start < gap_start if after else entry.end > gap_end)]
    is_free = not blocking_entries or bool(request.time_spec.duration)
    if gap_start == day_start:  # the offer is not for midnight
        gap_start = max(gap_start, gap_end - (request.time_spec.duration or timedelta(hours=1)))
    memory_updates |= {
        "time_spec": TimeSpec.from_datetime(gap_start) if after else TimeSpec(day),
        "listed_options": (_create_gap_option((gap_start, gap_end), context, include_date=True),),
    }
    return create_result(
        None if is_free else create_message("free.taken", *map(format_title_and_start_time, blocking_entries)),
        create_message("free.beside", hours=hours, **values),
        facts={Assertion.ABSENT: is_free},
        memory_updates=memory_updates,
    )


def require_calendar(context: SkillContext) -> None:
    """Exit if the calendar is empty, because it then says nothing about the driver's free time."""
    if context.store.calendar.is_empty() and not context.pending_writes:
        raise exit_with_message(create_message("event.empty"))


def resolve_period(request: Request, context: SkillContext) -> TimeSpec:
    """Return the requested period with a first date and at most `MAX_DAY_COUNT` dates."""
    time_spec = request.time_spec
    if not (time_spec.day_period or time_spec.start_time):
        time_spec = replace(time_spec, day_period=request.meal_period)
    if not time_spec.first_date:
        start = time_spec.resolve_start(context.now)
        is_day_over = context.now.hour >= (time_spec.day_period or _WORKING_DAY).end_hour
        time_spec = replace(time_spec, first_date=start.date() if start else context.today + DAY * is_day_over)
    if len(dates := time_spec.get_dates(context.today)) > MAX_DAY_COUNT:
        return replace(time_spec, last_date=dates[MAX_DAY_COUNT - 1], day_count=None)
    return time_spec.to_date_range(context.today)


def get_period_events(request: Request, time_spec: TimeSpec, context: SkillContext) -> list[Occurrence]:
    """Return the events in the remainder of `time_spec` on each date, without those that `request` excludes."""
    intervals = (_get_remaining_interval(time_spec, day, context) for day in time_spec.get_dates(context.today))
    events = dict.fromkeys(event for interval in intervals for event in context.get_events(*interval))
    return remove_excluded_events(list(events), request, context)


def find_period_gaps(time_spec: TimeSpec, events: list[Occurrence], context: SkillContext) -> list[Gap]:
    """Return the future gaps between the busy `events`, within the hours of `time_spec` or the working day."""
    period = time_spec.day_period or _WORKING_DAY
    period = period._replace(start_hour=max(period.start_hour, min(_WORKING_DAY.start_hour, period.end_hour - 1)))
    hours, gaps = time_spec if time_spec.start_time else TimeSpec(day_period=period), []
    for day in time_spec.get_dates(context.today):
        start, end = _get_remaining_interval(hours, day, context)
        entries = [
            event.entry for event in events if event.busy and event.entry.start < end and event.entry.end > start
        ]
        if end > context.now:
            gaps += find_gaps(entries, start, end, time_spec.duration or _MIN_GAP_DURATION)
    return gaps


def find_gaps(busy_entries: list[CalendarEntry], start: datetime, end: datetime, min_duration: timedelta) -> list[Gap]:
    """Return the gaps of at least `min_duration` from `start` to `end`. `busy_entries` must be sorted by start."""
    gaps = []
    for entry in busy_entries:
        gaps.append((start, entry.start))
        start = max(start, entry.end)
    return [(gap_start, gap_end) for gap_start, gap_end in [*gaps, (start, end)] if gap_end - gap_start >= min_duration]


def create_all_day_message(events: list[Occurrence]) -> ResponseMessage | None:
    """Name the first all-day event. It is not counted as busy, since it can be a birthday or a conference."""
    entry = next((event.entry for event in events if event.entry.all_day), None)
    return create_message("free.all_day", title=format_title(entry)) if entry else None


def _create_gap_option(gap: Gap, context: SkillContext, include_date: bool) -> ChoiceOption:
    hours = f"from {format_time(gap[0])} to {format_time(gap[1])}"
    full_label = f"{format_day(gap[0].date(), context.today)} {hours}"
    return ChoiceOption(gap[0].isoformat(), full_label if include_date else hours, full_label, time_range=gap)


def _get_remaining_interval(time_spec: TimeSpec, day: date, context: SkillContext) -> Gap:
    start, end = time_spec.get_interval(day, context.now.tzinfo)
    return (context.now if start < context.now < end else start), end
