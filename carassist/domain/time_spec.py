"""Partially specified dates and times, and the rules that resolve them to datetimes."""

import re
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

DAY = timedelta(days=1)
HOUR = timedelta(hours=1)
YEAR = DAY * 366
_EVENING_TITLE_PATTERN = re.compile(
    r"\b(dinner|supper|drinks|night|evening|party|concert|gig|theatre|theater|opera|movies?|cinema|bed|bedtime"
    r"|tickets for)\b",
    re.I,
)
_MORNING_TITLE_PATTERN = re.compile(r"\b(breakfast|morning|sunrise|wake|get up)\b", re.I)


class TimeOfDay(NamedTuple):
    """An hour and minute whose meridiem (am or pm) may be unknown."""

    hour: int  # 0 to 23 if `is_meridiem_known`, otherwise 1 to 12
    minute: int = 0
    is_meridiem_known: bool = True  # False for "at seven"

    def get_candidate_times(self) -> tuple[time, ...]:
        """Return the possible times, likeliest first. Without a meridiem, 7 to 11 prefers am and 12 to 6 prefers pm."""
        if self.is_meridiem_known:
            return (time(self.hour, self.minute),)
        am, pm = time(self.hour % 12, self.minute), time(self.hour % 12 + 12, self.minute)
        return (am, pm) if 7 <= self.hour <= 11 else (pm, am)


class DayPeriod(NamedTuple):
    """A named interval of the day, in hours since midnight."""

    name: str
    start_hour: float
    end_hour: float

    def contains(self, time_of_day: time) -> bool:
        """Return whether the hour of `time_of_day` is in this period. "morning" matches from 04:00."""
        return (4 if self.name == "morning" else self.start_hour) <= time_of_day.hour < self.end_hour


LUNCHTIME = DayPeriod("lunchtime", 12, 14)


@dataclass(frozen=True)
class Recurrence:
    """A recurrence pattern without an end; `TimeSpec` holds the last date or the occurrence count."""

    frequency: Literal["MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"]
    interval: int = 1
    weekdays: tuple[int, ...] = ()  # Monday is 0
    weekday_ordinal: int = 0  # the nth such weekday of the month, from 1; -1 is the last
    month_days: tuple[int, ...] = ()  # days of the month; -1 is the last


@dataclass(frozen=True)
class TimeSpec:
    """The date and time components of a request. Every component is optional; an empty spec is false."""

    first_date: date | None = None
    last_date: date | None = None  # inclusive; set only for a date range
    explicit_dates: tuple[date, ...] = field(default=(), kw_only=True)  # non-contiguous: "Monday and Thursday"
    start_time: TimeOfDay | None = None
    end_time: TimeOfDay | None = None
    day_period: DayPeriod | None = None
    instant: datetime | None = None  # relative to the current time: "in twenty minutes"
    duration: timedelta | None = None
    day_count: int | None = None  # "for three weeks"
    occurrence_count: int | None = None  # "five times"
    all_day: bool = False
    recurrence: Recurrence | None = None
    invalid_component: Literal["", "date", "time"] = ""
    day_offset: int = 0  # days from the date in memory ("the day after"); `first_date` assumes that date is today
    is_bare_weekday: bool = field(default=False, compare=False)  # `first_date` came from a weekday with no week
    extra_times: tuple[TimeOfDay, ...] = ()  # further start times: "at ten and at six"
    end_date: date | None = None  # the date of `end_time`, for one event that ends on a later day
    zone: tzinfo | None = None  # of the dates and times, if one was named; the methods return local datetimes
    zone_name: str = ""  # for replies: "Pacific", "London"
    weekday_conflict: date | None = None  # the nearest date on the named weekday, if `first_date` is on another

    def __bool__(self) -> bool:
        return self != TimeSpec()

    @classmethod
    def from_datetime(cls, moment: datetime) -> TimeSpec:
        """Return the date, hour and minute of `moment`."""
        return cls(first_date=moment.date(), start_time=TimeOfDay(moment.hour, moment.minute))

    @classmethod
    def from_now(cls, now: datetime, delay: timedelta) -> TimeSpec:
        """Return the instant at `delay` of elapsed time after `now`."""
        moment = add_elapsed_time(now, delay).replace(microsecond=0)
        return replace(cls.from_datetime(moment), instant=moment)

    @classmethod
    def from_week(cls, day: date) -> TimeSpec:
        """Return the range from Monday to Sunday that contains `day`."""
        monday = day - DAY * day.weekday()
        return cls(monday, monday + DAY * 6)

    def merge(self, update: TimeSpec) -> TimeSpec:
        """Return this spec with the components of `update`, dropping the components that conflict with them."""
        merged = replace(self, invalid_component="")
        if update.day_offset and self.first_date:
            day = (self.last_date or self.first_date) + DAY * update.day_offset
            days = TimeSpec.from_week(day) if update.last_date else TimeSpec(day)  # "the week after" is a range
            update = replace(update, first_date=days.first_date, last_date=days.last_date, day_offset=0)
        if update.first_date or update.invalid_component == "date":
            # A weekday after a range ("next week", then "Tuesday") selects within the range.
            if update.is_bare_weekday and self.first_date and self.last_date and not update.last_date:
                matching_dates = (
                    day
                    for day in self.get_dates(self.first_date)
                    if update.first_date and day.weekday() == update.first_date.weekday()
                )
                update = replace(update, first_date=next(matching_dates, update.first_date))
            merged = replace(
                merged,
                first_date=None,
                last_date=None,
                explicit_dates=(),
                instant=None,
                is_bare_weekday=False,
                day_offset=0,
                weekday_conflict=None,
                end_date=update.first_date + (self.end_date - self.first_date)
                if self.end_date and self.first_date and update.first_date
                else None,
            )
            if self.recurrence and update.first_date and len(self.recurrence.weekdays) == 1:
                merged = replace(merged, recurrence=replace(self.recurrence, weekdays=(update.first_date.weekday(),)))
        if (update.start_time and (self.start_time or not self.end_time)) or update.invalid_component == "time":
            merged = replace(
                merged, start_time=None, end_time=None, instant=None, all_day=False, duration=self.get_duration()
            )
            merged = replace(merged, extra_times=(), end_date=None, zone=None, zone_name="")
        if update.start_time and not update.day_period and self.start_time:
            previous_time = self.resolve_start_time()
            update = replace(
                update,
                start_time=inherit_meridiem(update.start_time, previous_time) if previous_time else update.start_time,
            )
        if (
            update.day_period
            and not update.start_time
            and self.start_time
            and not _is_compatible_with_period(self.start_time, update.day_period)
        ):
            merged = replace(merged, start_time=None, end_time=None, instant=None)
        if update.duration or update.end_time:
            merged = replace(merged, end_time=None, end_date=None, duration=None)
        if update.all_day:
            merged = replace(merged, start_time=None, end_time=None, day_period=None)
        return replace(
            merged,
            **{component.name: value for component in fields(update) if (value := getattr(update, component.name))},
        )

    def apply_correction(self, update: TimeSpec) -> TimeSpec:
        """Merge `update` from a later utterance.

        Unlike `merge`, a new day period drops a start time that has no candidate in it: "make it the evening" drops
        three o'clock.
        """
        day_period = update.day_period
        candidate_times = self.start_time.get_candidate_times() if self.start_time else ()
        if (
            day_period
            and not update.start_time
            and not any(day_period.contains(candidate) for candidate in candidate_times)
        ):
            return replace(self, start_time=None, end_time=None, instant=None, duration=self.get_duration()).merge(
                update
            )
        return self.merge(update)

    def align_weekday(self, reference: date | None, today: date | None = None) -> TimeSpec:
        """Move a bare weekday to the one nearest `reference`, but not into the past or from another day to `today`."""
        if not (self.is_bare_weekday and self.first_date and reference) or self.last_date or self.explicit_dates:
            return self
        nearest = max(self.first_date, reference + DAY * (((self.first_date - reference).days + 3) % 7 - 3))
        return replace(self, first_date=nearest + DAY * 7 if nearest == today != reference else nearest)

    def shift_by(self, shift: timedelta) -> TimeSpec:
        """Return this spec moved by `shift`. Without a date and a start time, only whole days are applied."""
        if self.first_date and (start := self.resolve_start_time()):
            return replace(
                TimeSpec.from_datetime(datetime.combine(self.first_date, start) + shift), duration=self.get_duration()
            )
        whole_days = DAY * int(shift / DAY)
        return TimeSpec(
            self.first_date and self.first_date + whole_days,
            self.last_date and self.last_date + whole_days,
            day_period=self.day_period,
        )

    def resolve_start_time(self, title: str = "") -> time | None:
        """Return the likeliest start time, or None. The event `title` can decide an unknown meridiem."""
        return self._rank_candidate_times(title)[0] if self.start_time else None

    def resolve_start(self, now: datetime, title: str = "") -> datetime | None:
        """Return the start datetime, or None without a time.

        A time without a date resolves to its next occurrence after `now`; with a date, the result can be in the past.
        """
        if self.instant or not self.start_time:
            return self.instant
        candidate_times = self._rank_candidate_times(title)
        zone = self.zone or now.tzinfo
        day = self.first_date or now.astimezone(zone).date()
        if self.day_period and self.day_period.start_hour >= 17 and candidate_times[0].hour < 5 and self.first_date:
            day += DAY  # "one o'clock tonight" is on the next date
        moments = [datetime.combine(day, candidate, zone) for candidate in candidate_times]
        future_moments = [moment for moment in moments if moment >= now.replace(second=0, microsecond=0)]
        moment = next(iter(future_moments), moments[0] if self.first_date else moments[0] + DAY)
        return moment.astimezone(now.tzinfo)

    def split_by_start_time(self) -> list[TimeSpec]:
        """Return one spec for `start_time` and one for each of `extra_times`."""
        start_times = (self.start_time, *self.extra_times)
        return [replace(self, start_time=start_time, extra_times=()) for start_time in start_times]

    def resolve_meridiem(self, now: datetime) -> TimeSpec:
        """Switch an unknown meridiem if the preferred time is before `now`: "at 7" at 08:00 becomes 19:00."""
        start = None if self.day_period or self.last_date or self.day_count or self.zone else self.resolve_start(now)
        if self.start_time and start and start.time() != self.resolve_start_time():
            return replace(self, start_time=TimeOfDay(start.hour, start.minute))
        return self

    def to_date_range(self, today: date) -> TimeSpec:
        """Convert a `day_count` above 1 ("for two weeks") to `first_date` and `last_date`."""
        dates = self.get_dates(today)
        return replace(self, first_date=dates[0], last_date=dates[-1]) if (self.day_count or 0) > 1 else self

    def get_duration(self) -> timedelta | None:
        """Return the time from `start_time` to `end_time` if both are set, otherwise `duration`."""
        if not (self.end_time and (start := self.resolve_start_time())):
            return self.duration
        if self.end_date and self.first_date and self.end_date > self.first_date:
            end = datetime.combine(self.end_date, self.end_time.get_candidate_times()[0])
            return end - datetime.combine(self.first_date, start)
        start_datetime = datetime.combine(date.min, start)
        return min(
            (datetime.combine(date.min, end) - start_datetime) % DAY or DAY
            for end in self.end_time.get_candidate_times()
        )

    def get_dates(self, today: date) -> list[date]:
        """Return every date in this spec. The first date defaults to `today`."""
        first_date = self.first_date or today
        day_count = (self.last_date - first_date).days + 1 if self.last_date else self.day_count or 1
        return list(self.explicit_dates) or [first_date + DAY * offset for offset in range(max(day_count, 1))]

    def get_interval(self, day: date, timezone: tzinfo | None) -> tuple[datetime, datetime]:
        """Return the interval on `day`: from the start time (1 hour by default), the day period, or the whole day."""
        midnight = datetime.combine(day, time(), timezone)
        if start := self.resolve_start_time():
            interval_start = datetime.combine(day, start, timezone and (self.zone or timezone))
            interval_start = interval_start.astimezone(timezone) if timezone else interval_start
            return interval_start, interval_start + (self.get_duration() or HOUR)
        if self.day_period:
            return midnight + HOUR * self.day_period.start_hour, midnight + HOUR * self.day_period.end_hour
        return midnight, midnight + DAY

    def matches_interval(self, start: datetime, end: datetime) -> bool:
        """Return whether an event from `start` to `end` matches this spec."""
        if self.zone:
            start, end = start.astimezone(self.zone), end.astimezone(self.zone)
        if self.explicit_dates and start.date() not in self.explicit_dates:
            return False
        if self.first_date and not self.first_date <= start.date() <= (self.last_date or self.first_date):
            end_date = max(start, end - timedelta(seconds=1)).date()
            if not start.date() <= self.first_date <= end_date:
                return False
        if self.start_time and not self.end_time:
            return any(
                (moment := datetime.combine(start.date(), candidate, start.tzinfo)) == start or start < moment < end
                for candidate in self.start_time.get_candidate_times()
            )
        interval_start, interval_end = self.get_interval(start.date(), start.tzinfo)
        return interval_start <= start < interval_end or start < interval_start < end

    def _rank_candidate_times(self, title: str) -> tuple[time, ...]:
        """Return the candidate start times, narrowed by the day period, the end time or keywords in `title`."""
        assert self.start_time
        candidate_times = self.start_time.get_candidate_times()
        if self.start_time.is_meridiem_known:
            return candidate_times
        am, pm = sorted(candidate_times)
        if self.day_period:
            if self.day_period.end_hour > 23 and self.day_period.start_hour >= 17 and (am.hour < 4):
                return (am,)
            middle_hour = (self.day_period.start_hour + self.day_period.end_hour) / 2
            return (min(candidate_times, key=lambda candidate: abs(candidate.hour - middle_hour)),)
        if self.end_time and self.end_time.is_meridiem_known:
            return (
                min(
                    candidate_times,
                    key=lambda candidate: (self.end_time.hour - candidate.hour) % 24 if self.end_time else 0,
                ),
            )
        if _MORNING_TITLE_PATTERN.search(title) and am.hour >= 4:
            return (am,)
        if (
            _EVENING_TITLE_PATTERN.search(title)
            and pm.hour < 23
            and not re.search(r"\b((?<!tickets )for|about)\b", title, re.I)
        ):
            return (pm,)
        return candidate_times


def inherit_meridiem(start_time: TimeOfDay, previous_time: time) -> TimeOfDay:
    """Resolve an unknown meridiem to the candidate within 2 hours of `previous_time`, if there is one."""
    for candidate in start_time.get_candidate_times():
        if abs(candidate.hour - previous_time.hour) <= 2:
            return TimeOfDay(candidate.hour, candidate.minute)
    return start_time


def add_elapsed_time(moment: datetime, elapsed: timedelta) -> datetime:
    """Add `elapsed` in UTC. Wall-clock addition gives a different result across a DST transition."""
    return (moment.astimezone(UTC) + elapsed).astimezone(moment.tzinfo)


def is_valid_local_time(moment: datetime) -> bool:
    """Return False if `moment` is in the gap of a DST transition."""
    return add_elapsed_time(moment, timedelta()).time() == moment.time()


def _is_compatible_with_period(start_time: TimeOfDay, day_period: DayPeriod) -> bool:
    return not start_time.is_meridiem_known or day_period.start_hour - 3 <= start_time.hour <= day_period.end_hour + 1
