"""The grammar for spoken dates. Each rule pairs a regular expression with a `TimeSpec` builder.

No library is used, because none of the four measured handles spoken input. On 25 phrases with normalized numbers,
parsedatetime resolved 12, dateparser 16 and ovos-date-parser 17; the last silently drops "half past" and "quarter to".
ms-recognizers-text-suite resolved 22 only if any of its several candidates counts, finds nothing in "the eleventh",
"from two to four" or "in an hour and a half", takes 1.3 s to import and pins `emoji==2.0.0`.
"""

import calendar
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime

from dateutil.relativedelta import relativedelta

from carassist.config.region import uses_american_conventions
from carassist.domain.time_spec import DAY, TimeSpec

type GrammarRule = tuple[re.Pattern[str], Callable[[re.Match[str], datetime], TimeSpec]]

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAY_REGEX = r"(?:(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)"
MONTH_REGEX = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
COUNT_REGEX = r"(?:\d{1,3}|(?:a )?couple(?: of)?|(?:a )?few|several|an?)"
UNIT_REGEX = r"(day|night|week|fortnight|month|year)s?"
ORDINAL_REGEX = r"(\d{1,2})(?:st|nd|rd|th)"
_NOT_TIME_REGEX = r"(?![:.]\d| (?:am|pm|oclock))"
_DAY_NUMBER_REGEX = r"(\d\d?)(?:st|nd|rd|th)?\b"
_THROUGH_REGEX = r" ?(?:to|until|till?|through|thru|-|\u2013) ?(?:the )?"
_YEAR_REGEX = r"(?: (20\d\d)| 20 ([23]\d)(?! [ap]m))?"
_WEEKDAY_PREFIX_REGEX = rf"(?:(?:this |next )?({WEEKDAY_REGEX}) )?(?:the )?"
ORDINAL_WEEKDAY_REGEX = rf"([1-5](?:st|nd|rd|th)|last) ({WEEKDAY_REGEX}) (?:of|in)"


def parse_count(text: str) -> int:
    """Parse a `COUNT_REGEX` match: digits, 2 for "couple" or "other", 3 for "few" or "several", otherwise 1."""
    if text.isdigit():
        return int(text)
    return 2 if "couple" in text or text == "other" else 3 if text.endswith(("few", "several")) else 1


def parse_period(count: str, unit: str) -> relativedelta:
    unit_periods = {
        "week": relativedelta(weeks=1),
        "fortnight": relativedelta(weeks=2),
        "month": relativedelta(months=1),
        "year": relativedelta(years=1),
    }
    return unit_periods.get(unit, relativedelta(days=1)) * parse_count(count)


def _count_days(count: str, unit: str, today: date) -> int:
    return (today + parse_period(count, unit) - today).days


def parse_weekday_index(word: str) -> int:
    return WEEKDAYS.index(word[:3])


def get_monday(today: date, week_offset: int = 0) -> date:
    return today + DAY * (7 * week_offset - today.weekday())


def _get_upcoming_weekday(weekday: str, today: date) -> date:
    return today + DAY * ((parse_weekday_index(weekday) - today.weekday()) % 7)


def _resolve_weekday(qualifier: str | None, weekday: str, today: date) -> TimeSpec:
    if qualifier == "next":
        return TimeSpec(get_monday(today, 1) + DAY * parse_weekday_index(weekday))
    return TimeSpec(
        _get_upcoming_weekday(weekday, today) - DAY * 7 * (qualifier == "last"), is_bare_weekday=not qualifier
    )


def resolve_date(today: date, month: int, day: int, year: str | None = None) -> TimeSpec:
    """Resolve a month and day.

    Without `year`, a date up to 31 days before `today` stays in the past, so that a mistaken date is questioned instead
    of being booked next year.
    """
    if year and not 1900 <= (full_year := int(year) + 2000 * (len(year) == 2)) < 3000:
        return TimeSpec(invalid_component="date")
    for candidate_year in [full_year] if year else range(today.year, today.year + 5):
        try:
            resolved_date = date(candidate_year, month, day)
        except ValueError:
            continue
        if year or resolved_date >= today - DAY * 31:
            return TimeSpec(resolved_date)
    return TimeSpec(invalid_component="date")


def _resolve_month_name_date(month: str, day: str, year: str | None, today: date) -> TimeSpec:
    return resolve_date(today, MONTHS.index(month[:3]) + 1, int(day), year)


def _resolve_day_of_month(day: int, qualifier: str | None, today: date) -> TimeSpec:
    month = today + relativedelta(months=qualifier == "next" or (not qualifier and day < today.day))
    return resolve_date(today, month.month, day, str(month.year))


def _resolve_numeric_date(match: re.Match[str], now: datetime) -> TimeSpec:
    month, day = int(match[1]), int(match[2])
    is_month_first = uses_american_conventions(now.tzinfo)
    if month > 12 or (day <= 12 and not is_month_first):
        month, day = day, month
    return resolve_date(now.date(), month, day, match[3])


def create_date_range(first_date: date, last_date: date, today: date) -> TimeSpec:
    first_date = max(first_date, today) if last_date >= today else first_date
    return TimeSpec(first_date, last_date if last_date > first_date else None)


def _resolve_week(qualifier: str | None, today: date, first_weekday: int = 0, last_weekday: int = 6) -> TimeSpec:
    monday = get_monday(today, {"next": 1, "last": -1, "after next": 2, "before last": -2}.get(qualifier or "", 0))
    return create_date_range(monday + DAY * first_weekday, monday + DAY * last_weekday, today)


def create_month_range(first_date: date, today: date) -> TimeSpec:
    return create_date_range(
        first_date, first_date.replace(day=calendar.monthrange(first_date.year, first_date.month)[1]), today
    )


def resolve_month(name: str, today: date) -> TimeSpec:
    month = MONTHS.index(name[:3]) + 1
    return create_month_range(date(today.year + (month < today.month), month, 1), today)


def _check_weekday(time_spec: TimeSpec, weekday: str | None) -> TimeSpec:
    """Set `weekday_conflict` if `weekday` was named and the date is on another."""
    if not (weekday and time_spec.first_date):
        return time_spec
    offset = (parse_weekday_index(weekday) - time_spec.first_date.weekday() + 3) % 7 - 3
    return replace(time_spec, weekday_conflict=time_spec.first_date + DAY * offset) if offset else time_spec


def _resolve_numbered_day(match: re.Match[str], now: datetime) -> TimeSpec:
    """Resolve "the 13th". "Friday the 13th" is in the month after if only that one falls on a Friday."""
    day, qualifier = int(match[2]), match[3] or match[4]
    time_spec = _check_weekday(_resolve_day_of_month(day, qualifier, now.date()), match[1])
    if time_spec.weekday_conflict and time_spec.first_date and not qualifier:
        later = _check_weekday(_resolve_day_of_month(day, "next", time_spec.first_date), match[1])
        return later if later.first_date and not later.weekday_conflict else time_spec
    return time_spec


def _resolve_day_range(month: str | None, first_day: str, last_day: str, today: date) -> TimeSpec:
    """Resolve "June 21 to 25". A smaller `last_day` is in the following month."""
    first_date = (
        _resolve_month_name_date(month, first_day, None, today)
        if month
        else _resolve_day_of_month(int(first_day), None, today)
    ).first_date
    last_date = first_date and _resolve_day_of_month(int(last_day), None, first_date).first_date
    return TimeSpec(first_date, last_date) if last_date else TimeSpec(invalid_component="date")


def _create_offset_builder(day_offset: int) -> Callable[[re.Match[str], datetime], TimeSpec]:
    return lambda _, now: TimeSpec(now.date() + DAY * day_offset)


def compile_rules(*pairs: tuple[str, Callable[[re.Match[str], datetime], TimeSpec]]) -> list[GrammarRule]:
    """Compile (regex, builder) pairs. Each regex must end at a word boundary."""
    return [(re.compile(rf"(?:{pattern})(?!\w)"), builder) for pattern, builder in pairs]


DATE_RULES = compile_rules(
    (r"(?:the )?day after tomorrow", _create_offset_builder(2)),
    (r"(?:the )?day before yesterday", _create_offset_builder(-2)),
    (
        r"(?:the )?(?:next|following) day|(?:the )?day after(?: that)?",
        lambda match, now: TimeSpec(now.date() + DAY, day_offset=1),
    ),
    (
        r"(?:the )?previous day|(?:the )?day before(?: that)?",
        lambda match, now: TimeSpec(now.date() - DAY, day_offset=-1),
    ),
    (r"today|todays|(?:the )?rest of (?:the day|today)", _create_offset_builder(0)),
    (r"tomm?orr?ows?|tmrw?|tomoz", _create_offset_builder(1)),
    (r"yesterday", _create_offset_builder(-1)),
    (r"(\d{4})-(\d\d?)-(\d\d?)", lambda match, now: resolve_date(now.date(), int(match[2]), int(match[3]), match[1])),
    (r"(\d\d?)/(\d\d?)(?:/(\d{4}|\d\d))?", _resolve_numeric_date),
    (
        rf"({MONTH_REGEX}) (?:the )?{_DAY_NUMBER_REGEX}{_THROUGH_REGEX}{_DAY_NUMBER_REGEX}{_NOT_TIME_REGEX}"
        rf"(?! (?:of )?{MONTH_REGEX}\b)",
        lambda match, now: _resolve_day_range(match[1], match[2], match[3], now.date()),
    ),
    (
        rf"(?:the )?{_DAY_NUMBER_REGEX}{_THROUGH_REGEX}{_DAY_NUMBER_REGEX} (?:of )?({MONTH_REGEX})\b"
        r"(?! \d\d?(?:st|nd|rd|th))",
        lambda match, now: _resolve_day_range(
            MONTHS[MONTHS.index(match[3][:3]) - (int(match[1]) > int(match[2]))], match[1], match[2], now.date()
        ),
    ),
    (
        rf"(?:the )?{ORDINAL_REGEX}{_THROUGH_REGEX}(\d\d)\b{_NOT_TIME_REGEX}",
        lambda match, now: _resolve_day_range(None, match[1], match[2], now.date()),
    ),
    (
        rf"{_WEEKDAY_PREFIX_REGEX}({MONTH_REGEX}) (?:the )?{_DAY_NUMBER_REGEX}{_NOT_TIME_REGEX}{_YEAR_REGEX}",
        lambda match, now: _check_weekday(
            _resolve_month_name_date(match[2], match[3], match[4] or match[5], now.date()), match[1]
        ),
    ),
    (
        rf"{_WEEKDAY_PREFIX_REGEX}(\d\d?)(?:st|nd|rd|th|(?! {MONTH_REGEX} (?:the )?\d\d?(?:st|nd|rd|th)))"
        rf" (?:of )?({MONTH_REGEX})\b{_YEAR_REGEX}",
        lambda match, now: _check_weekday(
            _resolve_month_name_date(match[3], match[2], match[4] or match[5], now.date()), match[1]
        ),
    ),
    (
        rf"{_WEEKDAY_PREFIX_REGEX}{ORDINAL_REGEX}(?: of (?:(this|next)|the) month| (?:of )?(next) month)?",
        _resolve_numbered_day,
    ),
    (rf"the (\d\d?)\b{_NOT_TIME_REGEX}", lambda match, now: _resolve_day_of_month(int(match[1]), None, now.date())),
    (
        rf"in ({COUNT_REGEX}) {UNIT_REGEX}(?: time)?",
        lambda match, now: TimeSpec(now.date() + parse_period(match[1], match[2])),
    ),
    (
        rf"({COUNT_REGEX}) {UNIT_REGEX} ago",
        lambda match, now: TimeSpec(now.date() - parse_period(match[1], match[2])),
    ),
    (
        rf"(?:for |in |over )?(?:the )?(?:(?:next|coming) )?({COUNT_REGEX}) {UNIT_REGEX}",
        lambda match, now: TimeSpec(day_count=_count_days(match[1], match[2], now.date())),
    ),
    (
        rf"({WEEKDAY_REGEX}) after next",
        lambda match, now: TimeSpec(get_monday(now.date(), 2) + DAY * parse_weekday_index(match[1])),
    ),
    (
        rf"({WEEKDAY_REGEX}) (?:of )?(this|next|last) week",
        lambda match, now: _resolve_weekday(match[2], match[1], now.date()),
    ),
    (
        rf"(this|next|last) week (?:on )?({WEEKDAY_REGEX})",
        lambda match, now: _resolve_weekday(match[1], match[2], now.date()),
    ),
    (
        rf"(?:(this|next|last) )?(?:coming )?({WEEKDAY_REGEX})",
        lambda match, now: _resolve_weekday(match[1], match[2], now.date()),
    ),
    (r"(?:the )?week (after next|before last)(?: week)?", lambda match, now: _resolve_week(match[1], now.date())),
    (r"(?:the )?week after this(?: week| 1)?", lambda match, now: _resolve_week("next", now.date())),
    (
        r"(?:the )?(?:week (?:after|(before))(?: that)?(?=$| ;| on | at | in )|following week)",
        lambda match, now: replace(
            _resolve_week("last" if match[1] else "next", now.date()), day_offset=-7 if match[1] else 7
        ),
    ),
    (r"the week (?:after|before)", lambda match, now: TimeSpec(invalid_component="date")),  # an unknown anchor
    (
        r"(?:(this|next|last) )?(?:coming )?weekends?",
        lambda match, now: _resolve_week(match[1], now.date(), first_weekday=5),
    ),
    (
        r"(?:the )?(?:coming|upcoming) (?:week|days)|(?:the )?(?:week|days) ahead",
        lambda match, now: TimeSpec(day_count=7),
    ),
    (r"(?:(this|next|last) )?weeks?", lambda match, now: _resolve_week(match[1], now.date())),
    (
        r"(?:(this|next|last) )?months?",
        lambda match, now: create_month_range(
            now.date() + relativedelta(day=1, months={"next": 1, "last": -1}.get(match[1], 0)), now.date()
        ),
    ),
    (r"(?:the )?rest of (?:the|this) year", lambda match, now: TimeSpec(now.date(), date(now.year, 12, 31))),
    (MONTH_REGEX, lambda match, now: resolve_month(match[0], now.date())),
)
