"""Recurrence rules (RRULE), expanded in local time so that a start time is stable across DST transitions.

dateutil generates the dates. This module adds what it lacks: Outlook's UNTIL convention, SKIP (RFC 7529), BYDAY lists
that mix values with and without an ordinal, and validation of rules whose expansion would be too slow or never yield.
`series` explains why `recurring-ical-events` is not used.
"""

import heapq
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, islice, takewhile

from carassist.ical.times import DAY, EventTime, InvalidEventError, get_midnight, parse_time

WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
MAX_INSTANCES_PER_DAY = 48

_PERIOD_SECONDS = {"SECONDLY": 1, "MINUTELY": 60, "HOURLY": 3600, "DAILY": 86_400, "WEEKLY": 604_800}
_SPARSE_FILTERS = {"BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"}
_SUPPORTED_PARTS = {
    "FREQ",
    "INTERVAL",
    "COUNT",
    "WKST",
    "BYSECOND",
    "BYMINUTE",
    "BYHOUR",
    "BYDAY",
    "BYMONTH",
    *_SPARSE_FILTERS,
}


def parse_rule(rule: str) -> dict[str, str]:
    """Return the non-empty parts of an RRULE value by name, ignoring case, whitespace and backslashes."""
    pairs = (part.partition("=") for part in "".join(rule.upper().replace("\\", "").split()).split(";"))
    return {name: value for name, _, value in pairs if value}


def format_rule(parts: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


def shift_rule_days(rule: dict[str, str], source: datetime, target: datetime) -> dict[str, str]:
    """Return `rule` with its day filters adjusted for an instance that moves from `source` to `target`."""
    parts = dict(rule)
    if not (day_offset := (target.date() - source.date()).days):
        return parts
    weekdays = parts.get("BYDAY", "").split(",")
    if parts.get("FREQ") in ("DAILY", "WEEKLY"):
        if "BYDAY" in parts:
            parts["BYDAY"] = ",".join(WEEKDAYS[(WEEKDAYS.index(day[-2:]) + day_offset) % 7] for day in weekdays)
            if len(weekdays) > 1 and parts.get("INTERVAL", "1") != "1":  # keeps the days in one interval
                parts["WKST"] = WEEKDAYS[(WEEKDAYS.index(parts.get("WKST", "MO")) + day_offset) % 7]
    elif "BYDAY" in parts:
        week = (target.day + 6) // 7
        is_last = week == 5 or ("-1" in parts["BYDAY"] + parts.get("BYSETPOS", "") and (target + 7 * DAY).day <= 7)
        parts["BYDAY"] = f"{-1 if is_last else week}{WEEKDAYS[target.weekday()]}"
        parts.pop("BYSETPOS", None)
    elif "BYMONTHDAY" in parts:
        parts["BYMONTHDAY"] = str(target.day)
    if parts.get("BYMONTH", "").isdecimal() and parts["FREQ"] == "YEARLY":
        parts["BYMONTH"] = str(target.month)
    return parts


class RecurrenceRule:
    def __init__(self, text: str, start: EventTime, *, is_outlook: bool = False) -> None:
        all_parts = parse_rule(text)
        self._text, self._start = text[:80], start.local_time
        self._parts = {name: value for name, value in all_parts.items() if name in _SUPPORTED_PARTS}
        if self._parts.get("COUNT", "1").startswith(("-", "0")):  # some clients write COUNT <= 0 for "unlimited"
            del self._parts["COUNT"]
        if start.all_day:
            self._parts = {
                name: value for name, value in self._parts.items() if name not in ("BYHOUR", "BYMINUTE", "BYSECOND")
            }
        if all_parts.get("RSCALE", "GREGORIAN") != "GREGORIAN":
            raise InvalidEventError(f"it repeats by the {all_parts['RSCALE'][:20].title()} calendar")
        if not self._parts.get("INTERVAL", "1").lstrip("0").isdecimal():
            raise InvalidEventError(f"its repeat rule '{self._text}' has an impossible interval")
        self._interval = int(self._parts.get("INTERVAL", 1))
        until = all_parts.get("UNTIL", "9")
        is_unlimited = until.startswith("9")  # clients write a year such as 9999 for "unlimited"
        self.until = None if is_unlimited else _resolve_until(parse_time(until, "", {}), start, is_outlook)
        self._skip = all_parts.get("SKIP", "OMIT")
        self._skipped_day = self._find_skipped_day()
        self.ignored_parts = [name for name in all_parts if name not in (*_SUPPORTED_PARTS, "UNTIL", "RSCALE", "SKIP")]
        if self._skip != "OMIT" and not self._skipped_day and "BYMONTHDAY" in self._parts:
            self.ignored_parts.append("SKIP")

    @property
    def is_endless(self) -> bool:
        return self.until is None and "COUNT" not in self._parts

    def validate(self) -> None:
        """Raise InvalidEventError if the rule is malformed, too expensive to expand, or has no instance."""
        period = _PERIOD_SECONDS.get(self._parts.get("FREQ", ""), 86_400)
        instances_per_day = max(1.0, 86_400 / (period * self._interval))
        for name, unit in (("BYHOUR", 3600), ("BYMINUTE", 60), ("BYSECOND", 1)):
            if unit < period:
                instances_per_day *= self._parts.get(name, "").count(",") + 1
        count = self._parts.get("COUNT", "")
        is_short = (count.isdecimal() and int(count) <= 1500) or (
            self.until is not None and (self.until - self._start) / DAY * instances_per_day <= 1500
        )
        filters = {name for name in self._parts if name.startswith("BY")}
        if (instances_per_day > MAX_INSTANCES_PER_DAY and (filters or not is_short)) or (
            period < 86_400 and filters & _SPARSE_FILTERS
        ):
            raise InvalidEventError(
                f"its rule '{self._text}' repeats too often (the limit is {MAX_INSTANCES_PER_DAY} times a day)"
            )
        if count.isdecimal() and int(count) > 100_000:
            raise InvalidEventError(f"its rule '{self._text}' repeats too often (the limit of COUNT is 100,000)")
        # dateutil searches up to the year 9999, and the calendar repeats every 400 years, so probe near that limit.
        probe_start = self._start.replace(year=self._start.year + (9900 - self._start.year) // 400 * 400)
        if next(self._expand_from(probe_start), None) is None:
            raise InvalidEventError(f"its repeat rule '{self._text}' names a day that never comes")

    def iter_local_starts(self, since: datetime) -> Iterator[datetime]:
        """Yield the local start times in ascending order. Those before `since` may be omitted."""
        start, period = self._start, _PERIOD_SECONDS.get(self._parts.get("FREQ", ""))
        if period and "COUNT" not in self._parts and since > start:
            stride = timedelta(seconds=period * self._interval)
            start += stride * max(0, (since - start) // stride - 1)
        return takewhile(lambda local_time: self.until is None or local_time <= self.until, self._expand_from(start))

    def _find_skipped_day(self) -> int:
        """Return the day of the month to which SKIP applies, or 0 if there is none or the rule has several."""
        day = self._parts.get("BYMONTHDAY", str(self._start.day))
        filters = {name for name in self._parts if name.startswith("BY")} - {"BYMONTHDAY", "BYMONTH"}
        is_simple = day.isdecimal() and not filters and self._parts.get("FREQ") in ("MONTHLY", "YEARLY")
        return int(day) if self._skip in ("BACKWARD", "FORWARD") and is_simple and int(day) > 28 else 0

    def _split_rule(self) -> list[dict[str, str]]:
        """Return rules that dateutil expands correctly and whose union is this rule. If split, they have no COUNT."""
        parts = {name: value for name, value in self._parts.items() if name != "COUNT"}
        if self._skipped_day:  # select the last existing day up to the skipped one
            days = ",".join(map(str, range(28, self._skipped_day + 1)))
            parts |= {"BYMONTHDAY": days, "BYSETPOS": "-1"}
            if parts["FREQ"] == "MONTHLY":
                return [parts]
            months = ",".join(map(str, range(1, 13))) if "BYMONTHDAY" in self._parts else str(self._start.month)
            return [parts | {"BYMONTH": month} for month in parts.get("BYMONTH", months).split(",")]
        weekdays = parts.get("BYDAY", "").split(",")
        plain, numbered = ([day for day in weekdays if (day in WEEKDAYS) == is_plain] for is_plain in (True, False))
        if not (plain and numbered and parts.get("FREQ") in ("MONTHLY", "YEARLY")):
            return [self._parts]
        if "BYSETPOS" in parts:
            raise ValueError("BYSETPOS cannot be applied to a union of rules")
        return [parts | {"BYDAY": ",".join(days)} for days in (plain, numbered)]

    def _expand_from(self, start: datetime) -> Iterator[datetime]:
        from dateutil.rrule import rrulestr

        try:
            if (rules := self._split_rule()) == [self._parts]:
                yield from rrulestr(format_rule(self._parts), dtstart=start)
                return
            merged = heapq.merge(*(rrulestr(format_rule(parts), dtstart=start) for parts in rules))
            for local_time, _ in islice(groupby(merged), int(self._parts.get("COUNT", 0)) or None):
                yield local_time + DAY * (self._skip == "FORWARD" and local_time.day < self._skipped_day)
        except (ValueError, TypeError, IndexError, OverflowError) as error:
            if "year" not in str(error):  # a "year" error only means that the expansion passed 9999
                raise InvalidEventError(f"its repeat rule '{self._text}' is malformed") from None


def _resolve_until(until: EventTime, start: EventTime, is_outlook: bool) -> datetime:
    """Convert UNTIL to an inclusive upper bound in the local time of `start`."""
    if start.all_day and is_outlook and until.zone and until.local_time.minute % 15 == 0:
        return get_midnight(until.local_time + timedelta(hours=13))  # Outlook writes local midnight in UTC
    if until.all_day or start.all_day:
        return get_midnight(until.local_time) + DAY - timedelta(seconds=1)
    return start.with_instant(until.instant).local_time
