"""The grammar for recurrences and their counts."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from carassist.domain.time_spec import Recurrence, TimeSpec
from carassist.nlu.resolvers.dates import (
    COUNT_REGEX,
    ORDINAL_REGEX,
    ORDINAL_WEEKDAY_REGEX,
    UNIT_REGEX,
    WEEKDAY_REGEX,
    compile_rules,
    parse_count,
    parse_weekday_index,
)
from carassist.nlu.resolvers.durations import DURATION_REGEX, parse_duration

_RECURRENCE_BY_UNIT = {
    "day": Recurrence("DAILY"),
    "night": Recurrence("DAILY"),
    "week": Recurrence("WEEKLY"),
    "fortnight": Recurrence("WEEKLY", 2),
    "month": Recurrence("MONTHLY"),
    "year": Recurrence("YEARLY"),
}
_EVERY_REGEX = r"(?:every|each)"
_INTERVAL_REGEX = r"(?:(other|\d\d?)(?:nd|rd|th)? )?"
_WEEKDAY_LIST_REGEX = rf"{WEEKDAY_REGEX}s?\b(?: (?:and |to |through )?{WEEKDAY_REGEX}s?\b)*"
_WORKDAY_REGEX = r"(?:week ?|work ?|working |business )day"
_MONTH_DAYS_REGEX = rf"((?:the )?(?:{ORDINAL_REGEX}|last)(?: day)?(?: and (?:the )?(?:{ORDINAL_REGEX}|last))?(?: day)?)"
_MONTHLY_REGEX = rf"(?:{_EVERY_REGEX} month|monthly)"


def _parse_weekdays(text: str) -> set[int]:
    weekdays = [parse_weekday_index(word) for word in re.findall(rf"\b{WEEKDAY_REGEX}", text)]
    if len(weekdays) == 2 and re.search(r"\b(to|through)\b", text):
        return {(weekdays[0] + step) % 7 for step in range((weekdays[1] - weekdays[0]) % 7 + 1)}
    return set(weekdays)


def _create_weekly(weekdays: set[int], interval: str | None = None) -> TimeSpec:
    return TimeSpec(recurrence=Recurrence("WEEKLY", max(1, parse_count(interval or "1")), tuple(sorted(weekdays))))


def _resolve_all_days_except(match: re.Match[str], _: datetime) -> TimeSpec:
    excluded = {5, 6} if "weekend" in match[2] else _parse_weekdays(match[2])
    return _create_weekly(set(range(7 if match[1] == "day" else 5)) - excluded)


def _resolve_monthly_weekday(match: re.Match[str], _: datetime) -> TimeSpec:
    ordinal = -1 if match[1] == "last" else int(match[1][0])
    weekdays = (parse_weekday_index(match[2]),)
    return TimeSpec(recurrence=Recurrence("MONTHLY", weekdays=weekdays, weekday_ordinal=ordinal))


def _resolve_month_days(match: re.Match[str], _: datetime) -> TimeSpec:
    days = tuple(-1 if word == "last" else int(word) for word in re.findall(r"\d+|last", match[1]))
    if not all(day and day <= 31 for day in days):
        return TimeSpec(invalid_component="date")
    return TimeSpec(recurrence=Recurrence("MONTHLY", month_days=days))


def _create_interval(count: str | None, unit: str) -> TimeSpec:
    recurrence = _RECURRENCE_BY_UNIT[unit]
    return TimeSpec(recurrence=replace(recurrence, interval=recurrence.interval * max(1, parse_count(count or "1"))))


def _create_subdaily(interval: timedelta) -> TimeSpec:
    minutes = max(1, interval // timedelta(minutes=1))
    return TimeSpec(recurrence=Recurrence("MINUTELY", minutes) if minutes % 60 else Recurrence("HOURLY", minutes // 60))


RECURRENCE_RULES = compile_rules(
    (rf"{_EVERY_REGEX} {DURATION_REGEX}", lambda match, _: _create_subdaily(parse_duration(match[0]))),
    (
        rf"(?:{_EVERY_REGEX}|once an) (other )?hour(?: on the hour)?|hourly",
        lambda match, _: _create_subdaily(timedelta(hours=2 if match[1] else 1)),
    ),
    (rf"(?:the )?{ORDINAL_WEEKDAY_REGEX} {_EVERY_REGEX} month", _resolve_monthly_weekday),
    (rf"{_EVERY_REGEX} {ORDINAL_WEEKDAY_REGEX} (?:the|{_EVERY_REGEX}) month", _resolve_monthly_weekday),
    (rf"{_MONTHLY_REGEX} (?:on )?the ([1-5](?:st|nd|rd|th)|last) ({WEEKDAY_REGEX})", _resolve_monthly_weekday),
    (rf"{_EVERY_REGEX} (1st|last) ({WEEKDAY_REGEX})", _resolve_monthly_weekday),
    (rf"{_MONTH_DAYS_REGEX} (?:of )?{_MONTHLY_REGEX}", _resolve_month_days),
    (rf"{_EVERY_REGEX} {_MONTH_DAYS_REGEX} of the month", _resolve_month_days),
    (rf"{_MONTHLY_REGEX} (?:; )?(?:on )?{_MONTH_DAYS_REGEX}(?! {WEEKDAY_REGEX}| of)", _resolve_month_days),
    (
        rf"{_EVERY_REGEX} (day|{_WORKDAY_REGEX}) (?:except|but|apart from) (?:on )?(weekends?|{_WEEKDAY_LIST_REGEX})",
        _resolve_all_days_except,
    ),
    (rf"{_EVERY_REGEX} {_WORKDAY_REGEX}|week ?days", lambda match, _: _create_weekly({0, 1, 2, 3, 4})),
    (rf"{_EVERY_REGEX} weekend|weekends", lambda match, _: _create_weekly({5, 6})),
    (
        rf"{_EVERY_REGEX} {_INTERVAL_REGEX}({_WEEKDAY_LIST_REGEX})",
        lambda match, _: _create_weekly(_parse_weekdays(match[2]), match[1]),
    ),
    (
        rf"(?:the )?next ({COUNT_REGEX}) ({WEEKDAY_REGEX})s",
        lambda match, _: replace(_create_weekly(_parse_weekdays(match[2])), occurrence_count=parse_count(match[1])),
    ),
    (
        rf"(?=(?:mon|tues|wednes|thurs|fri|satur|sun)days\b){_WEEKDAY_LIST_REGEX}",
        lambda match, _: _create_weekly(_parse_weekdays(match[0])),
    ),
    (
        rf"(?:{_EVERY_REGEX}|once an?) {_INTERVAL_REGEX}(?!night\b){UNIT_REGEX}|everyday",
        lambda match, _: _create_interval(match[1], match[2] or "day"),
    ),
    (r"(night|week|fortnight|month|year)ly", lambda match, _: _create_interval(None, match[1])),
    (r"daily", lambda match, _: _create_interval(None, "day")),
    (r"quarterly", lambda match, _: _create_interval("3", "month")),
    (r"annually|annual", lambda match, _: _create_interval(None, "year")),
    (r"bi ?weekly", lambda match, _: _create_interval(None, "fortnight")),
    (
        r"(\d{1,3}) (?:times|sessions|lessons|visits|classes|occurrences|appointments)(?! an? )",
        lambda match, _: TimeSpec(occurrence_count=int(match[1])),
    ),
)
