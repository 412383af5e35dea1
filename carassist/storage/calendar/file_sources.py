"""Recognize a calendar file as a later version of one that was imported before, and find the events that it lacks."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property

from carassist.ical.reader import GENERATED_UID_SUFFIX, ParsedCalendar
from carassist.ical.series import MAX_DATETIME, Instance, Series
from carassist.storage.calendar.repository import EventRow

_TIMESTAMP_PATTERN = re.compile(r"\n(?:DTSTAMP|LAST-MODIFIED)[^:\n]*:(\d{8}T\d{6})")


class FileSource:
    """The source of one whole calendar in a file. Create it inside the import's transaction."""

    def __init__(self, connection: sqlite3.Connection, calendar: ParsedCalendar, path: str, now: datetime) -> None:
        self._calendar, self._now = calendar, now
        # A VTIMEZONE has a LAST-MODIFIED of its own.
        event_texts = (text[text.index("BEGIN:VEVENT") :] for text in calendar.events.values())
        self.version: str = max(_TIMESTAMP_PATTERN.findall("\n".join(event_texts)), default="")
        if known := _find_source(connection, calendar, path):
            self.id, previous_version = known
            connection.execute(
                "UPDATE sources SET name = iif(:name = '', name, :name), path = :path, version = max(version, :version)"
                " WHERE id = :id",
                {"name": calendar.name, "path": path, "version": self.version, "id": self.id},
            )
        else:
            query = "INSERT INTO sources VALUES (NULL, ?, ?, ?)"
            self.id = connection.execute(query, (calendar.name, path, self.version)).lastrowid or 0
            previous_version = self.version
        self.is_older, self.is_newer = self.version < previous_version, self.version > previous_version

    def covers(self, text: str) -> bool:
        """Return whether the event `text` has an occurrence within the dates that the file covers."""
        return _occurs_between(text, *self._covered_dates, self._now.tzinfo)

    def is_upcoming(self, text: str) -> bool:
        today = self._now.date()
        return _occurs_between(text, today, today + timedelta(days=800), self._now.tzinfo)

    def match_moved_events(self, missing_rows: list[EventRow], new_uids: Iterable[str]) -> dict[str, str]:
        """Map each of the generated `new_uids` to the UID of the missing event that it replaces.

        An event without a UID gets a new generated one when it changes, so it is matched by its title, if unique.
        """
        old_by_title, new_by_title = defaultdict(list), defaultdict(list)
        for row in missing_rows:
            if (
                row.uid.endswith(GENERATED_UID_SUFFIX)
                and row.base
                and (self.covers(row.base) or self.is_upcoming(row.base))
            ):
                old_by_title[_get_title(row.base)].append(row.uid)
        for uid in new_uids if old_by_title else ():
            new_by_title[_get_title(self._calendar.events[uid])].append(uid)
        return {
            uids[0]: old_by_title[title][0]
            for title, uids in new_by_title.items()
            if len(uids) == len(old_by_title[title]) == 1
        }

    @cached_property
    def _covered_dates(self) -> tuple[date, date]:
        first_day, last_day = date.max, date.min
        for text in self._calendar.events.values():
            series = Series.from_text(text)
            start = series.start.local_time
            horizon = max(start, self._now.replace(tzinfo=None)) + timedelta(days=800)
            is_endless = any(rule.is_endless for rule in series.rules)
            instances, has_more = series.expand(start, start if is_endless else min(horizon, MAX_DATETIME))
            for first, last in _iter_date_ranges(instances, self._now.tzinfo):
                first_day, last_day = min(first_day, first), max(last_day, last)
            if has_more:
                last_day = max(last_day, horizon.date())
        return first_day, last_day


def _find_source(connection: sqlite3.Connection, calendar: ParsedCalendar, path: str) -> tuple[int, str] | None:
    """Return the id and version of the source that has this name, or else this path, and shares an event."""
    candidates = connection.execute(
        "SELECT id, version FROM sources WHERE iif(name != '' AND :name != '', name = :name, path = :path)"
        " ORDER BY path != :path, id DESC",
        {"name": calendar.name, "path": path},
    )
    for source_id, version in candidates.fetchall():
        uids = connection.execute("SELECT uid FROM events WHERE source = ?", (source_id,))
        if any(uid in calendar.events for (uid,) in uids):
            return source_id, version
    return None


def _get_title(text: str) -> str:
    return Series.from_text(text).vevents[0].get_text("SUMMARY")


def _occurs_between(text: str, first_day: date, last_day: date, zone: tzinfo | None) -> bool:
    if first_day > last_day:
        return False
    since, until = (min(datetime.combine(day, datetime.min.time()), MAX_DATETIME) for day in (first_day, last_day))
    instances = Series.from_text(text).expand(since, until)[0]
    return any(first_day <= first <= last_day for first, _ in _iter_date_ranges(instances, zone))


def _iter_date_ranges(instances: list[Instance], zone: tzinfo | None) -> Iterator[tuple[date, date]]:
    """Yield the first and last date of each instance in the time zone `zone`."""
    for instance in instances:
        last_second = max(instance.start, instance.end - timedelta(seconds=1))
        first, last = (time.astimezone(zone) if time.tzinfo else time for time in (instance.start, last_second))
        yield first.date(), last.date()
