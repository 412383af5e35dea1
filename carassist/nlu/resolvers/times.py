"""Parse a time expression: scan it with the date and time grammars, and combine the matches into a TimeSpec.

The `dates` module explains why no library is used.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from carassist.domain.time_spec import DAY, Recurrence, TimeOfDay, TimeSpec
from carassist.nlu.resolvers.dates import DATE_RULES
from carassist.nlu.resolvers.holidays import HOLIDAY_RULES
from carassist.nlu.resolvers.numbers import normalize_numbers
from carassist.nlu.resolvers.recurrences import RECURRENCE_RULES
from carassist.nlu.resolvers.relative_dates import RELATIVE_DATE_RULES, match_anchored_date
from carassist.nlu.resolvers.times_of_day import CLOCK_RULES, PERIOD_RULES
from carassist.nlu.resolvers.zones import extract_zone

_RULES = [*PERIOD_RULES, *RELATIVE_DATE_RULES, *RECURRENCE_RULES, *HOLIDAY_RULES, *DATE_RULES, *CLOCK_RULES]
_RANGE_WORD_PATTERN = re.compile(r"(?:\b(?:to|until|till?|through|thru|ending)|[-\u2013])(?: on| at)?(?: the)?$")
_LIST_WORD_PATTERN = re.compile(r"(?:; )?and(?: again| also| then)?(?: ;)?(?: on| at)?(?: the)?")
_SPELLCHECK_WORDS = """monday tuesday wednesday thursday friday saturday sunday today tomorrow tonight weekend weekday
    morning afternoon evening january february august september october november december""".split()  # noqa: SIM905
# The default unit is minutes: "in twenty", "back ten". "back two" is excluded, because it can mean hours or days.
_UNITLESS_DELAY_PATTERN = re.compile(r"^(?:; )?(in (?:about |another )?\d\d?)$")
_UNITLESS_SHIFT_PATTERN = re.compile(r"\b(\d?[05])(?=(?: more)?(?: later| earlier| late| early| back| forward)?$)")
_EARLIER_PATTERN = re.compile(r"\b(?:earlier|early|sooner|forward|up|before|ahead)\b")
# "one", "first", "second", "may", "march" and "am" are left out unless a digit form precedes: they are common words.
_TEMPORAL_TOKEN_PATTERN = re.compile(
    r"\b(?:(?!1\b|1st\b|2nd\b)\d[\d:]*(?:st|nd|rd|th)?|1(?= [ap]m| oclock)|pm|noon|midnight|today|tonight|tomorrow"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?|weekends?|january|february|april|june|july|august|september"
    r"|october|november|december|every|twice|daily|weekly|monthly|hourly|eastern|pacific|utc|gmt|[ecmp][sd]t)\b"
)


class _Component(NamedTuple):
    time_spec: TimeSpec
    gap: str  # the unmatched words before it
    text: str


def parse_time_spec(text: str, now: datetime) -> TimeSpec:
    """Parse the date and time in `text`, relative to `now`. A later value for a component replaces an earlier one."""
    normalized_text, zone = extract_zone(_normalize(text))
    components = [component for component in _scan(normalized_text, now) if component.text]
    time_spec = _combine_span(components, now) or _combine(components, now)
    return replace(time_spec, zone=zone.zone, zone_name=zone.name) if zone else time_spec


def find_temporal_tokens(text: str) -> list[str]:
    """Return the numbers, days, months, zones and repeat words in `text`, with numbers in digits."""
    return _TEMPORAL_TOKEN_PATTERN.findall(normalize_numbers(text))


def find_unparsed_tokens(text: str, now: datetime) -> list[str]:
    """Return the temporal tokens of the time expression `text` that `parse_time_spec` does not consume."""
    normalized_text, _ = extract_zone(_normalize(text))
    components = list(_scan(normalized_text, now))
    overwritten_times = (  # "seven nine" parses as two start times
        earlier.text
        for earlier, later in pairwise(components)
        if earlier.time_spec.start_time and later.time_spec.start_time and not later.gap and earlier.text != later.text
    )
    gaps = " ; ".join((*(component.gap for component in components), *(f"{time} oclock" for time in overwritten_times)))
    return _TEMPORAL_TOKEN_PATTERN.findall(gaps) + re.findall(r"\b(?!same|local|any|my|our|the)[a-z]+ time\b", gaps)


def parse_shift(text: str, now: datetime) -> timedelta | None:
    """Parse a signed offset, or return None.

    "back an hour" and "by a day" are positive; "forward" and "up" are negative.
    """
    normalized_text = _UNITLESS_SHIFT_PATTERN.sub(r"\1 minutes", normalize_numbers(text))
    amount_text = re.sub(r"\b(?:the )?(?:next|following)\b|\banother\b(?! \d| half)", "a", normalized_text)
    amount_text = re.sub(r"\bthe (?:day|night|evening|morning|afternoon)\b", "a day", amount_text)
    amount_text = re.sub(r"\bthe (week|month)\b", r"a \1", amount_text)
    amount = parse_time_spec(re.sub(r"\b(?:in|after) ", "", amount_text), now)
    magnitude = amount.duration or (DAY * amount.day_count if amount.day_count else None)
    return -magnitude if magnitude and _EARLIER_PATTERN.search(normalized_text) else magnitude


def attach_end(time_spec: TimeSpec, end: TimeSpec) -> TimeSpec:
    """Return `time_spec` ending at the day and time of `end`.

    With both, it is one event up to `end_date`. A day alone, or the end of a recurrence, is the `last_date`.
    """
    end_time, last_date = end.end_time or end.start_time, end.last_date or end.first_date
    if end.day_period and not end.end_time and (resolved := end.resolve_start_time()):
        end_time = TimeOfDay(resolved.hour, resolved.minute)
    if last_date and time_spec.first_date:
        if end.day_offset:
            last_date = time_spec.first_date + DAY * end.day_offset
        last_date = _move_after(last_date, time_spec.first_date) if end.is_bare_weekday else last_date
    last_date = None if last_date == time_spec.first_date else last_date
    is_one_event = end_time and not time_spec.recurrence
    return replace(
        time_spec,
        end_time=end_time or time_spec.end_time,
        end_date=last_date if is_one_event else None,
        last_date=time_spec.last_date if is_one_event else last_date or time_spec.last_date,
        zone=time_spec.zone or end.zone,
        zone_name=time_spec.zone_name or end.zone_name,
        invalid_component=time_spec.invalid_component or end.invalid_component,
    )


def _normalize(text: str) -> str:
    with_units = _UNITLESS_DELAY_PATTERN.sub(r"\1 minutes", normalize_numbers(text))
    return re.sub(r"[a-z]{5,}", _correct_spelling, with_units)


def _correct_spelling(match: re.Match[str]) -> str:
    """Correct a misspelled date word such as "wensday", which would otherwise parse as no date."""
    word = match[0]
    candidates = [candidate for candidate in _SPELLCHECK_WORDS if candidate[0] == word[0]]
    nearest = process.extractOne(word, candidates, scorer=OSA.distance, score_cutoff=2 if len(word) > 6 else 1)
    return nearest[0] if nearest and word != f"{nearest[0]}s" else word


def _scan(text: str, now: datetime) -> Iterator[_Component]:
    """Yield each match of the grammar in `text`, and finally an empty component with the trailing words."""
    index = gap_start = 0
    while index < len(text):
        if result := match_anchored_date(text, index, now) or _match_rule(text, index, now):
            yield _Component(result[0], text[gap_start:index].strip(), text[index : result[1]])
            index = gap_start = result[1]
        else:
            index = text.find(" ", index) + 1 or len(text)
    yield _Component(TimeSpec(), text[gap_start:].strip(), "")


def _match_rule(text: str, index: int, now: datetime) -> tuple[TimeSpec, int] | None:
    for pattern, builder in _RULES:
        if match := pattern.match(text, index):
            return builder(match, now), match.end()
    return None


def _combine_span(components: list[_Component], now: datetime) -> TimeSpec | None:
    """Combine "Friday at 6 pm until Sunday at noon", where a time precedes the range word and a day and time follow."""
    for index, component in enumerate(components):
        if index and component.time_spec.start_time and component.time_spec.end_time:  # "9 am until 5 pm"
            start, end = _combine(components[: index + 1], now), _combine(components[index + 1 :], now)
            if start.first_date and end.first_date and components[index + 1].gap in ("", "on") and not end.last_date:
                return attach_end(start, replace(end, end_time=start.end_time))
        elif index and (component.time_spec.end_time or _RANGE_WORD_PATTERN.search(component.gap)):
            start = _combine(components[:index], now)
            end = _combine([component._replace(gap=""), *components[index + 1 :]], now)
            has_end_time = bool(end.start_time) != bool(end.end_time)
            if start.start_time and start.first_date and end.first_date and has_end_time and not start.recurrence:
                return attach_end(start, end)
    return None


def _combine(components: list[_Component], now: datetime) -> TimeSpec:
    time_spec, is_between = TimeSpec(), False
    for index, (component, gap, _) in enumerate(components):
        previous = components[index - 1].time_spec if index else TimeSpec()
        is_between |= "between" in gap
        is_listed = bool(_LIST_WORD_PATTERN.fullmatch(gap))
        is_range = bool(_RANGE_WORD_PATTERN.search(gap)) or (is_listed and is_between)
        if component.first_date and is_range and (time_spec.first_date or re.search("until|til|thr|ending", gap)):
            time_spec = _extend_range(time_spec, component, gap, now.date())
        elif (
            component.first_date
            and time_spec.first_date
            and (is_listed or (not gap and previous.is_bare_weekday and component.is_bare_weekday))
        ):
            time_spec = _append_dates(time_spec, component, now.date())
        elif component.start_time and time_spec.start_time and is_listed and not component.end_time:
            time_spec = replace(time_spec, extra_times=(*time_spec.extra_times, component.start_time))
        elif component.day_period and time_spec.extra_times and previous.start_time:
            resolved = replace(previous, day_period=component.day_period).resolve_start_time()
            assert resolved
            time_spec = replace(
                time_spec, extra_times=(*time_spec.extra_times[:-1], TimeOfDay(resolved.hour, resolved.minute))
            )
        else:
            time_spec = _merge_component(time_spec, component)
    return _convert_weekday_list(time_spec)


def _extend_range(time_spec: TimeSpec, end: TimeSpec, gap: str, today: date) -> TimeSpec:
    assert end.first_date
    last_date = end.last_date or end.first_date
    if time_spec.first_date:
        return replace(time_spec, last_date=_move_after(last_date, time_spec.first_date))
    is_exclusive = end.last_date and end.first_date > today and "thr" not in gap  # "until July" excludes July
    return replace(time_spec, first_date=today, last_date=end.first_date - DAY if is_exclusive else last_date)


def _append_dates(time_spec: TimeSpec, addition: TimeSpec, today: date) -> TimeSpec:
    assert time_spec.first_date
    new_dates = addition.get_dates(today)
    if addition.is_bare_weekday:
        new_dates = [_move_after(day, time_spec.first_date) for day in new_dates]
    dates = sorted({*time_spec.get_dates(today), *new_dates})
    return replace(time_spec, first_date=dates[0], last_date=dates[-1], explicit_dates=tuple(dates))


def _move_after(day: date, earliest: date) -> date:
    """Return `day`, moved by whole weeks if it precedes `earliest`."""
    return day if day >= earliest else earliest + DAY * ((day - earliest).days % 7)


def _merge_component(time_spec: TimeSpec, component: TimeSpec) -> TimeSpec:
    if component.recurrence and time_spec.recurrence and not component.recurrence.weekdays:
        component = replace(component, recurrence=replace(component.recurrence, weekdays=time_spec.recurrence.weekdays))
    if time_spec.explicit_dates and time_spec.is_bare_weekday and component.first_date and component.last_date:
        weekdays = {day.weekday() for day in time_spec.explicit_dates}  # "Monday and Thursday next week"
        if dates := tuple(day for day in component.get_dates(component.first_date) if day.weekday() in weekdays):
            return replace(time_spec, first_date=dates[0], last_date=dates[-1], explicit_dates=dates)
    merged = time_spec.merge(component)
    replacement = component.first_date if time_spec.invalid_component == "date" else component.start_time
    return (
        merged
        if replacement
        else replace(merged, invalid_component=component.invalid_component or time_spec.invalid_component)
    )


def _convert_weekday_list(time_spec: TimeSpec) -> TimeSpec:
    """Turn weekdays with a length, a count or "weekly" into a weekly recurrence: "Monday and Friday for two weeks"."""
    recurrence = time_spec.recurrence
    is_weekly = recurrence and recurrence.frequency == "WEEKLY" and not recurrence.weekdays
    is_repeated = not recurrence and ((time_spec.day_count or 0) > 7 or time_spec.occurrence_count)
    if not (time_spec.is_bare_weekday and time_spec.first_date and time_spec.last_date and (is_weekly or is_repeated)):
        return time_spec
    weekdays = tuple(sorted({day.weekday() for day in time_spec.get_dates(time_spec.first_date)}))
    recurrence = replace(recurrence or Recurrence("WEEKLY"), weekdays=weekdays)
    return replace(time_spec, first_date=None, last_date=None, explicit_dates=(), recurrence=recurrence)
