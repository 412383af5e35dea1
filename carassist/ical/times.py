"""DATE, DATE-TIME, DURATION and VTIMEZONE values.

A naive datetime is a floating time or an all-day date: its local time is the same in every time zone.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from io import StringIO
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from carassist.ical.components import Component, ContentLine, dump_components

DAY = timedelta(days=1)

_REGULAR_TIME_PATTERN = re.compile(r"([12][0-9]{7}T[0-9]{6})(Z?)")  # the common form, which has a fast parser
_TIME_PATTERN = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d))?(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?")
_DURATION_PATTERN = re.compile(r"([+-])?P(?!\d+M)T?(?:(\d+)W)?(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?")
_TIMEZONE_PROPERTIES = {"TZID", "DTSTART", "TZOFFSETFROM", "TZOFFSETTO", "RRULE", "RDATE"}


class InvalidEventError(ValueError):
    """The times of an event cannot be determined. The message is a clause that may be spoken to the driver."""


class EventTime(NamedTuple):
    """A local time and its representation in the event: DATE, floating, UTC or with a TZID."""

    local_time: datetime  # naive
    zone: tzinfo | None = None
    tzid: str = ""
    all_day: bool = False

    @property
    def instant(self) -> datetime:
        """The time in UTC, or naive if it is floating."""
        return self.local_time.replace(tzinfo=self.zone).astimezone(UTC) if self.zone else self.local_time

    def with_local_time(self, local_time: datetime) -> EventTime:
        """Return `local_time` in the same representation."""
        return EventTime(get_midnight(local_time) if self.all_day else local_time, self.zone, self.tzid, self.all_day)

    def with_instant(self, instant: datetime) -> EventTime:
        """Return `instant` in the same representation. An aware value made floating keeps its local time."""
        return self.with_local_time(
            (instant.astimezone(self.zone) if self.zone and instant.tzinfo else instant).replace(tzinfo=None)
        )

    def to_line(self, name: str) -> ContentLine:
        digits = self.local_time.isoformat(timespec="seconds").replace("-", "").replace(":", "")
        if self.all_day:
            return ContentLine(name, digits[:8], ";VALUE=DATE")
        if self.tzid and self.local_time.fold:  # a TZID cannot express the second occurrence of an ambiguous time
            return to_utc_time(self.instant).to_line(name)
        return ContentLine(name, digits + "Z" * (self.zone is UTC)).with_parameter("TZID", self.tzid)


def to_utc_time(instant: datetime) -> EventTime:
    return EventTime(instant.astimezone(UTC).replace(tzinfo=None), UTC)


def get_midnight(instant: datetime) -> datetime:
    return instant.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)


def to_epoch_seconds(instant: datetime) -> int:
    """Return the Unix timestamp of `instant`, treating a floating time as UTC."""
    return int((instant if instant.tzinfo else instant.replace(tzinfo=UTC)).timestamp())


def parse_time(value: str, tzid: str, zones: Mapping[str, tzinfo]) -> EventTime:
    """Parse a DATE or DATE-TIME. `tzid` is looked up in the IANA database, then in `zones`."""
    time = _parse_time_value(value)
    if time.all_day or time.zone or not tzid:
        return time
    if not (zone := get_iana_timezone(tzid) or zones.get(tzid)):
        raise InvalidEventError(f"its time zone '{tzid[:60]}' is unknown")
    return EventTime(time.local_time, zone, tzid)


@lru_cache(maxsize=256)  # validation and indexing each parse the times of an event several times
def _parse_time_value(value: str) -> EventTime:
    if match := _REGULAR_TIME_PATTERN.fullmatch(value):
        with suppress(ValueError):
            return EventTime(datetime.fromisoformat(match[1]), UTC if match[2] else None)
    match = _TIME_PATTERN.fullmatch(value.strip().upper())
    try:
        if not match or not 1 < int(match[1]) < 9999:
            raise ValueError
        year, month, day, hour, minute, second = (int(group or 0) for group in match.groups()[:6])
        # Midnight may be written 24:00, and a leap second 60.
        local_time = datetime(year, month, day, 0 if hour == 24 else hour, minute, min(second, 59)) + DAY * (hour == 24)
    except ValueError:
        raise InvalidEventError(f"'{value[:40]}' is not a date or time such as 20270607T150000") from None
    if match[4] is None:
        return EventTime(local_time, all_day=True)
    if match[7]:
        return to_utc_time(
            local_time.replace(tzinfo=datetime.strptime(match[7], "%z").tzinfo if match[7] != "Z" else UTC)
        )
    return EventTime(local_time)


def parse_duration(value: str) -> timedelta:
    if not (match := _DURATION_PATTERN.fullmatch(value.strip().upper())) or len(value) > 30:
        raise InvalidEventError(f"'{value[:40]}' is not a duration such as PT1H30M")
    weeks, days, hours, minutes, seconds = (int(group or 0) for group in match.groups()[1:])
    duration = timedelta(weeks=weeks, days=days, hours=hours, minutes=minutes, seconds=seconds)
    return -duration if match[1] == "-" else duration


@lru_cache(maxsize=512)
def get_iana_timezone(tzid: str) -> ZoneInfo | None:
    """Return the IANA time zone `tzid`, or None if there is no such zone."""
    try:
        return ZoneInfo(tzid)
    except ZoneInfoNotFoundError, ValueError, OSError:
        return None


def parse_vtimezone(definition: Component) -> tzinfo:
    """Return the time zone that the VTIMEZONE `definition` describes."""
    rules = definition.copy()
    for component in (rules, *rules.children):
        component.lines = [
            ContentLine(line.name, line.value) for line in component.lines if line.name in _TIMEZONE_PROPERTIES
        ]
    return _parse_vtimezone_text(dump_components([rules]))


@lru_cache(maxsize=64)
def _parse_vtimezone_text(text: str) -> tzinfo:
    from dateutil.tz import tzical

    try:
        if re.search(r"^RRULE:(?!.*FREQ=YEARLY)|BY(HOUR|MINUTE|SECOND)=\d+,", text, re.MULTILINE):
            raise ValueError
        zone: tzinfo = tzical(StringIO(text)).get()
        datetime(2000, 1, 1, tzinfo=zone).utcoffset()
    except ValueError, TypeError, IndexError:
        raise InvalidEventError("the definition of its time zone is malformed") from None
    return zone
