"""Converts a BEFORE, AFTER or AT item that names a time, such as "after three" or "before Friday", to a period."""

from dataclasses import replace
from datetime import date

from carassist.domain.request import Request
from carassist.domain.semantics import Role
from carassist.domain.time_spec import DAY, DayPeriod, TimeSpec

_OPEN_RANGE_DAY_COUNT = 7  # the length of "after Friday"


def apply_time_bound(time_spec: TimeSpec, role: Role, item: Request, today: date) -> TimeSpec:
    """Return `time_spec` limited to the side `role` of the time, meal or date of `item`."""
    bound = item.time_spec
    bound = bound if bound.start_time or bound.day_period else replace(bound, day_period=item.meal_period)
    if role == Role.AT or (bound.day_period and bound.day_period.name in (Role.AFTER, Role.BEFORE)):
        return time_spec.merge(bound)
    if start_time := bound.resolve_start_time():
        hour = start_time.hour + start_time.minute / 60
    elif bound.day_period:
        hour = bound.day_period.end_hour if role == Role.AFTER else bound.day_period.start_hour
    else:
        return _apply_date_bound(time_spec, role, bound, today)
    period = time_spec.day_period or DayPeriod(role.value, 0, 24)
    if role == Role.AFTER:
        period = period._replace(start_hour=hour) if period.name == Role.BEFORE else DayPeriod("after", hour, 24)
    else:
        period = DayPeriod("before", period.start_hour, hour)
    return replace(time_spec, first_date=time_spec.first_date or bound.first_date, day_period=period)


def _apply_date_bound(time_spec: TimeSpec, role: Role, bound: TimeSpec, today: date) -> TimeSpec:
    if not bound.first_date:
        return time_spec
    if role == Role.AFTER:
        first_date = (bound.last_date or bound.first_date) + DAY
        last_date = time_spec.last_date or first_date + DAY * (_OPEN_RANGE_DAY_COUNT - 1)
    else:
        first_date, last_date = time_spec.first_date or today, bound.first_date - DAY
    return replace(time_spec, first_date=first_date, last_date=last_date if last_date > first_date else None)
