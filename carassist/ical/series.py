"""The components that share one UID, and their expansion into instances.

`recurring-ical-events` is not used: it returns cancelled instances, and fails on files from Exchange. It loses time
zones that are given by display name, and raises on an RRULE that contains spaces.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from carassist.ical.components import Component, ContentLine, dump_components, load_components
from carassist.ical.recurrence import RecurrenceRule
from carassist.ical.times import (
    DAY,
    EventTime,
    InvalidEventError,
    get_midnight,
    parse_duration,
    parse_time,
    parse_vtimezone,
    to_epoch_seconds,
)

MIN_DATETIME, MAX_DATETIME = datetime(100, 1, 1), datetime(9000, 1, 1)
# Holds the attendee address with which the driver declined by voice. The event is hidden while that attendee declines.
DECLINED_PROPERTY = "X-CARASSIST-DECLINED"

_MAX_OVERNIGHT_DURATION = timedelta(hours=14)  # a DTEND before DTSTART that implies more is taken as swapped with it


class Instance(NamedTuple):
    vevent: Component
    start: datetime  # in UTC, or naive if floating
    end: datetime
    recurrence_id: EventTime | None  # the original start; None if the event does not recur


class Series:
    """A view of `components` that caches derived values. Create a new one after changing their times."""

    def __init__(self, components: list[Component]) -> None:
        self.components = components
        self.vevents = [child for child in components if child.name == "VEVENT"]
        self.master = next((child for child in self.vevents if not child.get_line("RECURRENCE-ID")), None)
        self._zones = {zone.get_text("TZID"): parse_vtimezone(zone) for zone in components if zone.name == "VTIMEZONE"}
        self.start = self.get_start(self.master or self.vevents[0])

    @classmethod
    def from_text(cls, text: str) -> Series:
        return cls(load_components(text))

    def __str__(self) -> str:
        return dump_components(self.components)

    @property
    def timezones(self) -> list[Component]:
        return [component for component in self.components if component.name == "VTIMEZONE"]

    @cached_property
    def rules(self) -> list[RecurrenceRule]:
        return self._parse_rules("RRULE")

    @property
    def is_recurring(self) -> bool:
        return not self.master or bool(self.rules or self.master.get_line("RDATE"))

    @cached_property
    def overrides(self) -> dict[datetime, Component]:
        """The VEVENTs that have a RECURRENCE-ID, by the original local start time. The highest SEQUENCE wins."""
        candidates = ((vevent.get_line("RECURRENCE-ID"), vevent) for vevent in self.vevents)
        ranked = sorted(((line, vevent) for line, vevent in candidates if line), key=lambda pair: get_sequence(pair[1]))
        return {self.to_local_start(self.parse_line_time(line)): vevent for line, vevent in ranked}

    @cached_property
    def excluded_starts(self) -> set[datetime]:
        return {self.to_local_start(time) for time, _ in self.iter_dates("EXDATE")}

    def index_vevents(self, version: Series | None = None) -> dict[datetime | None, Component]:
        """Return the VEVENTs of `version`, or of this series, by their original start in this series' local time.

        The master's key is None.
        """
        version = version or self
        vevents: dict[datetime | None, Component] = {None: version.master} if version.master else {}
        for vevent in version.overrides.values():
            vevents[self.to_local_start(version.parse_line_time(vevent.get_lines("RECURRENCE-ID")[0]))] = vevent
        return vevents

    def parse_line_time(self, line: ContentLine, value: str | None = None) -> EventTime:
        return parse_time(line.value if value is None else value, line.get_parameter("TZID"), self._zones)

    def get_start(self, vevent: Component) -> EventTime:
        if not (line := vevent.get_line("DTSTART") or vevent.get_line("RECURRENCE-ID")):
            raise InvalidEventError("it has no start (DTSTART)")
        return self.parse_line_time(line)

    def get_span(self, vevent: Component) -> tuple[EventTime, timedelta]:
        """Return the start and the duration of `vevent`."""
        start = self.get_start(vevent)
        if (line := vevent.get_line("DTEND")) and line.value.strip():
            end = self.parse_line_time(line)
            duration = end.instant - start.instant if start.zone and end.zone else end.local_time - start.local_time
            if duration < timedelta() and DAY + duration <= _MAX_OVERNIGHT_DURATION and not start.all_day:
                next_day_end = end.with_local_time(end.local_time + DAY)
                if end.local_time.date() == start.local_time.date() and bool(start.zone) == bool(end.zone):
                    duration = next_day_end.instant - start.instant
        elif line := vevent.get_line("DURATION"):
            duration = parse_duration(line.value)
            if duration.days > 0:  # days are nominal: 23 or 25 hours across a DST transition
                duration += (
                    start.with_local_time(start.local_time + DAY * duration.days).instant
                    - start.instant
                    - DAY * duration.days
                )
        else:
            duration = timedelta()
        if duration < timedelta():
            start, duration = start.with_instant(start.instant + duration), -duration
        return start, (max(duration, DAY) if start.all_day else duration)

    def iter_dates(self, name: str) -> Iterator[tuple[EventTime, timedelta | None]]:
        """Yield the master's EXDATE or RDATE values (`name`), each with its duration if it is a PERIOD."""
        for line in self.master.get_lines(name) if self.master else []:
            for value in filter(str.strip, line.value.split(",")):
                start_text, _, end_text = value.partition("/")
                time = self.parse_line_time(line, start_text)
                if "P" in end_text.upper():
                    yield time, parse_duration(end_text)
                else:
                    end = self.parse_line_time(line, end_text) if end_text else None
                    yield time, (end.local_time - time.local_time if end else None)

    def to_local_start(self, time: EventTime) -> datetime:
        """Convert a RECURRENCE-ID, EXDATE or RDATE in any representation to a local start time of the master."""
        if time.all_day:
            return datetime.combine(time.local_time, self.start.local_time.time())
        if self.start.all_day and time.zone and not time.tzid and time.local_time.time() != datetime.min.time():
            return get_midnight(time.local_time + timedelta(hours=12))  # a local midnight, in UTC
        if self.start.all_day or time.zone is self.start.zone:
            return self.start.with_local_time(time.local_time).local_time
        return self.start.with_instant(time.instant).local_time

    def find_local_starts(self, since: datetime, until: datetime) -> tuple[list[datetime], bool]:
        """Return the master's local start times in [since, until], and whether later ones exist."""
        if not self.master:
            return [], False
        starts, has_more = {self.to_local_start(time) for time, _ in self.iter_dates("RDATE")}, False
        if not self.rules or any(rule.until is None or rule.until >= self.start.local_time for rule in self.rules):
            starts.add(self.start.local_time)
        for rule in self.rules:
            for local_time in rule.iter_local_starts(since):
                if local_time > until:
                    has_more = True
                    break
                starts.add(local_time)
        for rule in self._parse_rules("EXRULE") if self.is_recurring else ():
            last_start = min(max(starts, default=since), until)
            for local_time in rule.iter_local_starts(since):
                if local_time > last_start:
                    break
                starts.discard(local_time)
        has_more = has_more or max(starts, default=until) > until
        return sorted(start for start in starts if since <= start <= until), has_more

    def get_governing_component(self, local_time: datetime) -> Component | None:
        """Return the latest THISANDFUTURE override at or before `local_time`, or else the master."""
        return next((self.overrides[key] for key in self._range_override_starts if key <= local_time), self.master)

    def expand(self, since: datetime = MIN_DATETIME, until: datetime = MAX_DATETIME) -> tuple[list[Instance], bool]:
        """Return a superset of the instances that overlap [since, until], and whether later ones were omitted.

        The bounds are naive, and may be in any time zone.
        """
        spans = {id(vevent): self.get_span(vevent) for vevent in self.vevents}
        shifts = {
            id(vevent): self.to_local_start(spans[id(vevent)][0]) - override_start
            for override_start, vevent in self.overrides.items()
        }
        if not self.rules:
            since, until = MIN_DATETIME, MAX_DATETIME
        else:
            range_shifts = (abs(shifts[id(self.overrides[key])]) for key in self._range_override_starts)
            margin = max(range_shifts, default=timedelta()) + 2 * DAY
            max_duration = max(duration for _, duration in spans.values())
            since, until = since - min(margin + max_duration, since - MIN_DATETIME), until + margin
        local_times, has_more = self.find_local_starts(since, until)
        durations = {self.to_local_start(time): duration for time, duration in self.iter_dates("RDATE") if duration}
        instances, is_recurring = [], self.is_recurring
        for local_time in local_times:
            if (
                local_time not in self.excluded_starts
                and local_time not in self.overrides
                and (vevent := self.get_governing_component(local_time))
            ):
                own_start, duration = spans[id(vevent)]
                recurrence_id = self.start.with_local_time(local_time)
                shift = own_start.local_time - self.start.local_time if vevent is self.master else shifts[id(vevent)]
                start = (self.start.with_local_time(local_time + shift) if shift else recurrence_id).instant
                end = start + durations.get(local_time, duration)
                instances.append(Instance(vevent, start, end, recurrence_id if is_recurring else None))
        for local_time, vevent in self.overrides.items():
            if local_time not in self.excluded_starts:
                own_start, duration = spans[id(vevent)]
                start = own_start.instant
                instances.append(Instance(vevent, start, start + duration, self.start.with_local_time(local_time)))
        cancelled_ids = {id(vevent) for vevent in self.vevents if is_cancelled(vevent)}
        return [instance for instance in instances if id(instance.vevent) not in cancelled_ids], has_more

    def validate(self) -> None:
        """Raise InvalidEventError unless every time and recurrence rule is valid."""
        try:
            if len(self.vevents) == 1 and not self.is_recurring:  # the common case, without the cost of an expansion
                start, duration = self.get_span(self.vevents[0])
                to_epoch_seconds(start.instant + duration)
                _ = self.excluded_starts
                return
            for rule in (*self.rules, *self._parse_rules("EXRULE")):
                rule.validate()
            self.expand(self.start.local_time, self.start.local_time)
        except OverflowError:
            raise InvalidEventError("one of its times is out of range") from None

    def _parse_rules(self, name: str) -> list[RecurrenceRule]:
        if not self.master or not (lines := self.master.get_lines(name)):
            return []
        is_outlook = self.master.has_value("X-MICROSOFT-CDO-ALLDAYEVENT", "TRUE")
        return [RecurrenceRule(line.value, self.start, is_outlook=is_outlook) for line in lines if line.value]

    @cached_property
    def _range_override_starts(self) -> list[datetime]:
        return sorted((key for key, vevent in self.overrides.items() if is_this_and_future(vevent)), reverse=True)


def is_cancelled(vevent: Component) -> bool:
    """Return whether the organizer cancelled `vevent`, or the driver declined it by voice."""
    if marker := vevent.get_line(DECLINED_PROPERTY):
        attendees = vevent.get_lines("ATTENDEE")
        if any(get_address(line) == get_address(marker) and has_declined(line) for line in attendees):
            return True
    return vevent.has_value("STATUS", "CANCELLED")


def get_address(line: ContentLine) -> str:
    """Return the lower-case address of an ATTENDEE or ORGANIZER. iCloud gives it in the EMAIL parameter."""
    address = line.value.strip().lower()
    return address.removeprefix("mailto:") if "@" in address else line.get_parameter("EMAIL").lower() or address


def has_declined(attendee: ContentLine) -> bool:
    return attendee.get_parameter("PARTSTAT").upper() in ("DECLINED", "DELEGATED")


def is_this_and_future(vevent: Component) -> bool:
    line = vevent.get_line("RECURRENCE-ID")
    return line is not None and line.get_parameter("RANGE").upper() == "THISANDFUTURE"


def get_sequence(vevent: Component) -> int:
    digits = vevent.get_text("SEQUENCE")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else 0
