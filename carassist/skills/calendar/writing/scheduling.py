"""Resolves the time and recurrence of a booking."""

from calendar import MONDAY, SATURDAY, SUNDAY
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice

from dateutil.rrule import rrulestr

from carassist.domain.ontology import Slot
from carassist.domain.records import CalendarEntry
from carassist.domain.time_spec import DAY, HOUR, Recurrence, TimeOfDay, TimeSpec, add_elapsed_time, is_valid_local_time
from carassist.ical.recurrence import WEEKDAYS
from carassist.nlg.events import format_title
from carassist.nlg.formatting import format_datetime, format_day_adverbial, format_full_date
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import require_valid_time_spec
from carassist.skills.api.result import exit_with_question
from carassist.skills.calendar.reminders.alarms import SUBDAILY_PERIODS

_MAX_OCCURRENCE_COUNT = 1000


def schedule_events(entry: CalendarEntry, time_spec: TimeSpec, context: SkillContext) -> list[CalendarEntry]:
    """Return a scheduled copy of `entry` for each start time, and for each day that no weekly series can cover."""
    dates = time_spec.explicit_dates
    day_specs = [time_spec]
    if dates and not time_spec.recurrence and (dates[-1] - dates[0]).days >= 7:
        day_specs = [replace(time_spec, first_date=day, last_date=None, explicit_dates=()) for day in dates]
    entries = {
        schedule_event(entry, spec, context) for day_spec in day_specs for spec in day_spec.split_by_start_time()
    }
    return sorted(entries, key=lambda scheduled_entry: scheduled_entry.start)


def schedule_event(
    entry: CalendarEntry, time_spec: TimeSpec, context: SkillContext, default_duration: timedelta = HOUR
) -> CalendarEntry:
    """Return `entry` scheduled at `time_spec`.

    Raise `SkillEarlyExit` with a question if a component is missing, invalid or in the past.
    """
    require_valid_time_spec(time_spec, _create_time_question(time_spec.invalid_component, entry))
    time_spec = _infer_recurrence(time_spec, entry, context)
    _require_day(time_spec, entry, context)
    spans_days = not time_spec.recurrence and (time_spec.last_date or time_spec.day_count)
    if not (time_spec.start_time or entry.reminder) and (time_spec.all_day or spans_days):
        start = datetime.combine(time_spec.first_date or context.today, time(), context.now.tzinfo)
        day_count = len(time_spec.get_dates(context.today)) if spans_days else 1
        entry = replace(entry, start=start, end=start + DAY * day_count, all_day=True)
        return _apply_recurrence(entry, time_spec, context)
    start = _require_start(time_spec, entry, context)
    if time_spec.start_time and not time_spec.instant:  # the end follows the meridiem that the start was given
        zoned_start = start.astimezone(time_spec.zone or start.tzinfo)
        time_spec = replace(time_spec, start_time=TimeOfDay(zoned_start.hour, zoned_start.minute))
    duration = timedelta() if entry.reminder else time_spec.get_duration() or default_duration
    end = start + duration if time_spec.end_time and not entry.reminder else add_elapsed_time(start, duration)
    return _apply_recurrence(replace(entry, start=start, end=end, all_day=False), time_spec, context)


def find_contradictions(time_spec: TimeSpec) -> list[ResponseMessage]:
    """Return a warning if the named weekday is not that of the named date."""
    if not (time_spec.weekday_conflict and (day := time_spec.first_date)):
        return []
    named_weekday = f"{time_spec.weekday_conflict:%A}"
    return [create_message("when.other_weekday", date=f"{day:%B} {day.day}", weekday=f"{day:%A}", named=named_weekday)]


def _infer_recurrence(time_spec: TimeSpec, entry: CalendarEntry, context: SkillContext) -> TimeSpec:
    """Make a list or range of days one series, and start a series of hours or minutes after its first interval."""
    dates, recurrence = time_spec.explicit_dates, time_spec.recurrence
    if recurrence and recurrence.frequency in SUBDAILY_PERIODS and not (time_spec.start_time or time_spec.first_date):
        start = add_elapsed_time(context.now, SUBDAILY_PERIODS[recurrence.frequency] * recurrence.interval)
        return replace(time_spec, first_date=start.date(), start_time=TimeOfDay(start.hour, start.minute))
    if dates and not recurrence:
        if (dates[-1] - dates[0]).days >= 7:
            question = _create_time_question("date", entry)
            raise exit_with_question(Slot.DATE, question, create_message("when.one_at_a_time"))
        return replace(time_spec, recurrence=Recurrence("WEEKLY", weekdays=tuple(day.weekday() for day in dates)))
    if time_spec.last_date and time_spec.start_time and not recurrence:
        return replace(time_spec, recurrence=Recurrence("DAILY"))
    return time_spec


def _require_day(time_spec: TimeSpec, entry: CalendarEntry, context: SkillContext) -> None:
    recurrence = time_spec.recurrence
    implies_day = (
        recurrence.weekdays or recurrence.month_days or recurrence.frequency in ("DAILY", *SUBDAILY_PERIODS)
        if recurrence
        else time_spec.start_time
    )
    if not (time_spec.first_date or implies_day):
        component = "date" if time_spec.start_time or time_spec.all_day else "both"
        raise exit_with_question(Slot.DATE, _create_time_question(component, entry))
    dates = (time_spec.first_date, time_spec.last_date)
    if past_date := next((day for day in dates if day and day < context.today), None):
        message = create_message("when.past", when=format_full_date(past_date, context.today))
        raise exit_with_question(Slot.DATE, _create_time_question("date", entry), message)


def _require_start(time_spec: TimeSpec, entry: CalendarEntry, context: SkillContext) -> datetime:
    # "Remind me at eight" at 08:00 resolves to the next eight o'clock.
    if not (start := time_spec.resolve_start(context.now + timedelta(minutes=entry.reminder), entry.title)):
        day = None if time_spec.recurrence else time_spec.first_date
        day_text = f" {format_day_adverbial(day, context.today)}" if day else ""
        raise exit_with_question(Slot.TIME, _create_time_question("time", entry, day_text))
    # A series keeps the preferred meridiem even if that time has passed today.
    if time_spec.recurrence and time_spec.first_date in (None, context.today):
        start_time = time_spec.resolve_start_time(entry.title) or start.time()
        start = datetime.combine(context.today, start_time, time_spec.zone or start.tzinfo).astimezone(start.tzinfo)
    elif start.timestamp() < context.now.replace(second=0, microsecond=0).timestamp():
        message = create_message("when.past", when=format_datetime(start, context.today))
        raise exit_with_question(Slot.TIME, _create_time_question("both", entry), message)
    if not is_valid_local_time(start):
        message = create_message("when.skipped", when=format_datetime(start, context.today))
        raise exit_with_question(Slot.TIME, _create_time_question("time", entry), message)
    return start


def _create_time_question(component: str, entry: CalendarEntry, day_text: str = "") -> ResponseMessage:
    return create_message(
        f"{'reminder' if entry.reminder else 'when'}.ask_{component}", title=format_title(entry, 6), day=day_text
    )


def expand_start_times(entry: CalendarEntry, max_count: int) -> list[datetime]:
    local_starts = rrulestr(entry.rule, dtstart=entry.start.replace(tzinfo=None))
    return [local_start.replace(tzinfo=entry.start.tzinfo) for local_start in islice(local_starts, max_count)]


def _apply_recurrence(entry: CalendarEntry, time_spec: TimeSpec, context: SkillContext) -> CalendarEntry:
    """Return `entry` with its recurrence rule, starting at the rule's first future occurrence."""
    if not (recurrence := time_spec.recurrence):
        return entry
    parts = [f"FREQ={recurrence.frequency}"]
    if recurrence.weekdays:
        weekdays = (f"{recurrence.weekday_ordinal or ''}{WEEKDAYS[day]}" for day in recurrence.weekdays)
        parts.append(f"BYDAY={','.join(weekdays)}")
    if recurrence.month_days:
        parts.append(f"BYMONTHDAY={','.join(map(str, recurrence.month_days))}")
    interval_parts = [f"INTERVAL={recurrence.interval}"] if recurrence.interval > 1 else []
    is_subdaily = recurrence.frequency in SUBDAILY_PERIODS
    first_rule = ";".join(parts + interval_parts * is_subdaily)  # a longer interval counts from the first occurrence
    now = context.now.replace(second=0, microsecond=0)
    starts = rrulestr(first_rule, dtstart=entry.start)
    start = starts.after(entry.start if entry.all_day else max(entry.start, now), inc=True) or entry.start
    entry = replace(entry, start=start, end=start + (entry.end - entry.start), rule=";".join(parts + interval_parts))
    last_date = time_spec.last_date or (start.date() + DAY * (time_spec.day_count - 1) if time_spec.day_count else None)
    limit = datetime.combine(last_date, time.max, start.tzinfo) if last_date else None
    if is_subdaily and (length := time_spec.get_duration()):
        limit = (time_spec.resolve_start(now) or start) + length
    count = time_spec.occurrence_count
    if limit and not count:
        count = max(1, sum(moment <= limit for moment in expand_start_times(entry, _MAX_OCCURRENCE_COUNT)))
    return replace(entry, rule=f"{entry.rule};COUNT={count}") if count else entry


def is_calendar_period(time_spec: TimeSpec, today: date) -> bool:
    """Return whether the date range is a week, weekend or month, within which one day is meant.

    Any other range, such as Monday to Friday, means each of its days.
    """
    first_date, last_date = time_spec.first_date, time_spec.last_date
    if not (first_date and last_date) or time_spec.recurrence or time_spec.all_day or time_spec.explicit_dates:
        return False
    is_week = last_date.weekday() == SUNDAY and (first_date == today or first_date.weekday() in (MONDAY, SATURDAY))
    is_month = (last_date + DAY).day == 1 and (first_date == today or first_date.day == 1)
    return is_week or is_month or (last_date - first_date).days > 27


def require_single_day(time_spec: TimeSpec, entry: CalendarEntry, context: SkillContext) -> None:
    """Ask for the day if `time_spec` is a calendar period, or any date range for a one-off reminder."""
    is_reminder_range = (
        entry.reminder and time_spec.last_date and not (time_spec.recurrence or time_spec.explicit_dates)
    )
    if is_reminder_range or is_calendar_period(time_spec, context.today):
        raise exit_with_question(Slot.DATE, _create_time_question("date", entry))
