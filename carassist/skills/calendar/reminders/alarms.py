"""The time rules of alarms, and of reminders that repeat within a day."""

from dataclasses import replace
from datetime import datetime, timedelta

from carassist.domain.time_spec import HOUR, TimeOfDay, TimeSpec, add_elapsed_time

SUBDAILY_PERIODS = {"HOURLY": HOUR, "MINUTELY": timedelta(minutes=1)}
_EARLIEST_WAKE_HOUR = 3


def resolve_alarm_meridiem(time_spec: TimeSpec, now: datetime) -> TimeSpec:
    """Resolve an unknown meridiem to the sooner time, or to the morning for a later day or a series."""
    start_time = time_spec.start_time
    if not start_time or start_time.is_meridiem_known or time_spec.day_period or time_spec.extra_times:
        return time_spec
    am, pm = sorted(start_time.get_candidate_times())
    if time_spec.recurrence or time_spec.first_date not in (None, now.date()):
        resolved = am if am.hour >= _EARLIEST_WAKE_HOUR else pm
    else:
        current_time = now.astimezone(time_spec.zone or now.tzinfo).time()
        resolved = pm if am <= current_time < pm else am
    return replace(time_spec, start_time=TimeOfDay(resolved.hour, resolved.minute))


def bound_subdaily_series(time_spec: TimeSpec, now: datetime) -> TimeSpec:
    """Give "every hour today" and "every hour this afternoon" a first and a last time."""
    recurrence, day = time_spec.recurrence, time_spec.first_date or now.date()
    if not (recurrence and recurrence.frequency in SUBDAILY_PERIODS and (time_spec.first_date or time_spec.day_period)):
        return time_spec
    if time_spec.last_date or time_spec.day_count or time_spec.occurrence_count:
        return time_spec
    period_start, period_end = TimeSpec(day_period=time_spec.day_period).get_interval(day, now.tzinfo)
    if not time_spec.start_time and (time_spec.day_period or day == now.date()):
        first_interval_end = add_elapsed_time(now, SUBDAILY_PERIODS[recurrence.frequency] * recurrence.interval)
        start = period_start if period_start > now else first_interval_end
        time_spec = replace(time_spec, first_date=start.date(), start_time=TimeOfDay(start.hour, start.minute))
    if time_spec.end_time or time_spec.duration or not (start_time := time_spec.resolve_start_time()):
        return time_spec
    length = period_end - datetime.combine(time_spec.first_date or day, start_time, now.tzinfo)
    return replace(time_spec, duration=max(length - timedelta(seconds=1), timedelta(seconds=1)))
