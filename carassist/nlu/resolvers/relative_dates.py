"""The grammar for dates counted from another date, or selected within a month."""

import re
from collections.abc import Callable
from datetime import date, datetime

from dateutil.relativedelta import relativedelta

from carassist.domain.time_spec import DAY, TimeSpec
from carassist.nlu.resolvers.dates import (
    COUNT_REGEX,
    DATE_RULES,
    MONTH_REGEX,
    ORDINAL_WEEKDAY_REGEX,
    UNIT_REGEX,
    WEEKDAY_REGEX,
    compile_rules,
    create_date_range,
    get_monday,
    parse_count,
    parse_period,
    parse_weekday_index,
    resolve_month,
)
from carassist.nlu.resolvers.holidays import HOLIDAY_RULES

_MONTH_REFERENCE_REGEX = rf"((?:the|this|next) month|{MONTH_REGEX})"
_BUSINESS_DAY_REGEX = r"(?:business|working|work) ?days?"


def _list_month_dates(reference: str, today: date) -> list[date]:
    """Return every date of the month that a `_MONTH_REFERENCE_REGEX` match names."""
    if reference.endswith(" month"):
        member = today + relativedelta(months=reference.startswith("next"))
    else:
        member = resolve_month(reference, today).first_date or today
    return [member.replace(day=day) for day in range(1, (member + relativedelta(day=31)).day + 1)]


def _resolve_ordinal_weekday(match: re.Match[str], now: datetime) -> TimeSpec:
    days = [day for day in _list_month_dates(match[3], now.date()) if day.weekday() == parse_weekday_index(match[2])]
    index = -1 if match[1] == "last" else int(match[1][0]) - 1
    return TimeSpec(days[index]) if index < len(days) else TimeSpec(invalid_component="date")


def _resolve_month_boundary(match: re.Match[str], now: datetime) -> TimeSpec:
    """Resolve the first or last day, business day or week of a month."""
    dates, is_last = _list_month_dates(match[3], now.date()), match[1] in ("last", "end")
    if match[2] == "week":
        week = dates[-7:] if is_last else dates[:7]
        return create_date_range(week[0], week[-1], now.date())
    if match[2] and match[2] != "day":
        dates = [day for day in dates if day.weekday() < 5]
    return TimeSpec(dates[-1 if is_last else 0])


def _add_business_days(day: date, count: int) -> TimeSpec:
    """Count Monday to Friday. Public holidays are not known."""
    for _ in range(count):
        day += DAY * {4: 3, 5: 2}.get(day.weekday(), 1)
    return TimeSpec(day)


def _resolve_weekday_in_week(weekday: str, count: str, today: date) -> TimeSpec:
    return TimeSpec(get_monday(today, parse_count(count)) + DAY * parse_weekday_index(weekday))


def _find_weekday_beside(anchor: date, weekday: str, sign: int, count: int = 1) -> TimeSpec:
    distance = (sign * (parse_weekday_index(weekday) - anchor.weekday()) - 1) % 7 + 1
    return TimeSpec(anchor + DAY * sign * (distance + 7 * (count - 1)))


RELATIVE_DATE_RULES = compile_rules(
    (rf"(?:the )?{ORDINAL_WEEKDAY_REGEX} {_MONTH_REFERENCE_REGEX}", _resolve_ordinal_weekday),
    (
        rf"(?:the )?(last|end|1st(?= [bdw])|start|beginning)(?: (day|week|{_BUSINESS_DAY_REGEX}))? (?:of|in)"
        rf" {_MONTH_REFERENCE_REGEX}",
        _resolve_month_boundary,
    ),
    (
        rf"(?:in |the )?({COUNT_REGEX}|next) {_BUSINESS_DAY_REGEX}(?: from (?:now|today)| time)?",
        lambda match, now: _add_business_days(now.date(), parse_count(match[1])),
    ),
    (
        rf"({WEEKDAY_REGEX}) (?:; )?(?:in ({COUNT_REGEX}) weeks?(?: time)?"
        rf"|({COUNT_REGEX}) weeks? (?:from (?:now|today)|out))",
        lambda match, now: _resolve_weekday_in_week(match[1], match[2] or match[3], now.date()),
    ),
    (
        rf"(?:in ({COUNT_REGEX}) weeks?(?: time)?|({COUNT_REGEX}) weeks? from now) (?:; )?(?:on )?({WEEKDAY_REGEX})",
        lambda match, now: _resolve_weekday_in_week(match[3], match[1] or match[2], now.date()),
    ),
    (
        rf"({COUNT_REGEX}) ({WEEKDAY_REGEX})s from (?:now|today)",
        lambda match, now: _find_weekday_beside(now.date(), match[2], 1, parse_count(match[1])),
    ),
    (
        rf"({COUNT_REGEX}) {UNIT_REGEX} from now",
        lambda match, now: TimeSpec(now.date() + parse_period(match[1], match[2])),
    ),
)

# Each prefix is followed by a date, which its function receives with today's date.
_PREFIX_RULES: list[tuple[re.Pattern[str], Callable[[re.Match[str], date, date], TimeSpec]]] = [
    (
        re.compile(r"(?:the )?week (?:of|commencing|starting|beginning) "),
        lambda _, anchor, today: create_date_range(get_monday(anchor), get_monday(anchor) + DAY * 6, today),
    ),
    (
        re.compile(r"the week (after|before|following) (?!next$|next ;)"),
        lambda match, anchor, _: TimeSpec.from_week(anchor + DAY * (-7 if match[1] == "before" else 7)),
    ),
    (
        re.compile(r"(?:the )?weekend of "),
        lambda _, anchor, today: create_date_range(get_monday(anchor) + DAY * 5, get_monday(anchor) + DAY * 6, today),
    ),
    (
        re.compile(rf"(?:the )?({WEEKDAY_REGEX}) (after|before|following) (?!next)"),
        lambda match, anchor, _: _find_weekday_beside(anchor, match[1], -1 if match[2] == "before" else 1),
    ),
    (
        re.compile(rf"(?:({COUNT_REGEX}) |the )?{UNIT_REGEX} (after|before|from|prior to) (?!next$|next ;)"),
        lambda match, anchor, _: TimeSpec(
            anchor + parse_period(match[1] or "a", match[2]) * (1 if match[3] in ("after", "from") else -1)
        ),
    ),
    (
        re.compile(r"(a) (week|fortnight) (?:on )?(?=today|tomorrow|\w+day\b)"),
        lambda match, anchor, _: TimeSpec(anchor + parse_period(match[1], match[2])),
    ),
]


def match_anchored_date(text: str, index: int, now: datetime) -> tuple[TimeSpec, int] | None:
    """Match a date such as "two days before June 21" at `index`. Return it and the end offset."""
    for prefix_pattern, builder in _PREFIX_RULES:
        if prefix := prefix_pattern.match(text, index):
            for pattern, anchor_builder in (*HOLIDAY_RULES, *DATE_RULES):
                if match := pattern.match(text, prefix.end()):
                    anchor = anchor_builder(match, now)
                    if anchor.first_date and not anchor.last_date:
                        return builder(prefix, anchor.first_date, now.date()), match.end()
                    break
    return None
