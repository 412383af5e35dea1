"""The grammar for holidays. Each resolves to its next occurrence."""

import re
from datetime import date, datetime

from dateutil.easter import easter
from dateutil.relativedelta import MO, SU, TH, relativedelta

from carassist.config.region import uses_american_conventions
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.nlu.resolvers.dates import compile_rules

# Keys are regular expressions. Values are added to January 1.
_OFFSETS_FROM_NEW_YEAR = {
    "christmas eve": relativedelta(month=12, day=24),
    "(?:christmas|xmas)(?: day)?": relativedelta(month=12, day=25),
    "boxing day": relativedelta(month=12, day=26),
    "new years? eve": relativedelta(month=12, day=31),
    "new years?(?: day)?": relativedelta(),
    "halloween": relativedelta(month=10, day=31),
    "valentines?(?: day)?": relativedelta(month=2, day=14),
    "(?:st|saint) patricks? day": relativedelta(month=3, day=17),
    "independence day": relativedelta(month=7, day=4),
    "veterans day": relativedelta(month=11, day=11),
    "memorial day": relativedelta(month=5, day=31, weekday=MO(-1)),
    "labor day": relativedelta(month=9, weekday=MO(1)),
    "thanksgiving(?: day)?": relativedelta(month=11, weekday=TH(4)),
}
_US_OFFSETS_FROM_NEW_YEAR = {
    "mothers? day": relativedelta(month=5, weekday=SU(2)),
    "fathers? day": relativedelta(month=6, weekday=SU(3)),
}


def _resolve_holiday(match: re.Match[str], now: datetime) -> TimeSpec:
    offsets = _OFFSETS_FROM_NEW_YEAR | (_US_OFFSETS_FROM_NEW_YEAR if uses_american_conventions(now.tzinfo) else {})
    offset = next((offset for regex, offset in offsets.items() if re.fullmatch(regex, match[0])), None)
    if offset is None:
        return TimeSpec(invalid_component="date")
    return _select_upcoming([date(year, 1, 1) + offset for year in (now.year, now.year + 1)], now)


def _resolve_easter(match: re.Match[str], now: datetime) -> TimeSpec:
    shift = DAY * (-2 if match[2] else match[1] == "monday")
    return _select_upcoming([easter(year) + shift for year in (now.year, now.year + 1)], now)


def _select_upcoming(dates: list[date], now: datetime) -> TimeSpec:
    return TimeSpec(next(day for day in dates if day >= now.date()))


HOLIDAY_RULES = compile_rules(
    (r"easter(?: (sunday|monday|day))?|(good friday)", _resolve_easter),
    ("|".join(_OFFSETS_FROM_NEW_YEAR | _US_OFFSETS_FROM_NEW_YEAR), _resolve_holiday),
)
