"""Query occurrences by time range, search words and alarm time."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from carassist.core.errors import CarAssistError
from carassist.domain.records import CalendarEntry, EventAccess, Occurrence, parse_alert_type
from carassist.ical.components import CONTROL_CHARACTERS
from carassist.ical.details import EventDetails, read_details
from carassist.ical.series import MAX_DATETIME, MIN_DATETIME, Series
from carassist.ical.times import to_epoch_seconds
from carassist.storage.calendar.index import InstanceSpan, build_index, extract_search_words
from carassist.storage.calendar.participation import Participation
from carassist.storage.calendar.repository import SERVER_ORIGIN
from carassist.storage.calendar.vocabulary import WordIndex
from carassist.storage.clock_changes import adjust_alarms_to_clock
from carassist.storage.database import short_timeout_transaction

MAX_MATCHES_PER_SERIES = 4  # occurrences of one recurring event in a search result

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DETAIL_COLUMNS = ", ".join(EventDetails._fields).replace("has_scheduled_attendees", "invites")
_DETAILS = slice(3, 3 + len(EventDetails._fields))  # their position in a row of _SELECT
_SELECT = f"""
    SELECT uid, origin, href, {_DETAIL_COLUMNS}, {", ".join(InstanceSpan._fields)}
    FROM instances CROSS JOIN parts ON parts.id = part CROSS JOIN events ON events.id = event"""
_OVERLAP_CONDITION = """
    starts < iif(floating, :wall_to, :to)
    AND (ends > iif(floating, :wall_from, :from) OR starts >= iif(floating, :wall_from, :from))"""
_SELECT_BETWEEN = f"""
    {_SELECT} WHERE ends - starts <= 86400 AND starts BETWEEN :low - 86400 AND :high AND {_OVERLAP_CONDITION} UNION ALL
    {_SELECT} WHERE ends - starts > 86400 AND ends >= :low AND {_OVERLAP_CONDITION}"""
_SELECT_SINGLE_MATCHES = f"""
    SELECT instances.id, starts FROM mentions CROSS JOIN instances USING (part)
    WHERE word = :word AND repeats = 0 AND last_end BETWEEN :low AND :high + 31 * 86400 AND {_OVERLAP_CONDITION}
    ORDER BY last_end LIMIT :limit"""
_SELECT_RECURRING_MATCHES = f"""
    SELECT found.id, found.starts FROM mentions CROSS JOIN instances AS found ON found.id IN (
        SELECT id FROM instances WHERE part = mentions.part AND ends BETWEEN :low AND :high + 31 * 86400
        AND {_OVERLAP_CONDITION} ORDER BY ends LIMIT {MAX_MATCHES_PER_SERIES})
    WHERE word = :word AND repeats = 1 AND last_end >= :low"""
_SELECT_UNINDEXED = """
    SELECT uid, origin, href, ics FROM events WHERE id IN (
        SELECT id FROM events WHERE indexed_from > :low UNION ALL SELECT id FROM events WHERE indexed_to < :high)"""

_DELETE_ANNOUNCED_ALARMS = """
    DELETE FROM alarms WHERE due <= :high AND EXISTS (
        SELECT 1 FROM instances JOIN parts ON parts.id = part JOIN events ON events.id = event
        WHERE instances.id = instance AND due <= iif(floating, :wall_to, :to)
        AND (uid = :uid OR (NOT reminder AND ends < :low - 60)))"""


class CalendarQueries:
    def __init__(self, connection: sqlite3.Connection, clock: Callable[[], datetime]) -> None:
        self._connection, self._clock = connection, clock
        self._word_index = WordIndex(connection)
        self._unsaved_announcements: dict[tuple[str, datetime], datetime] = {}

    def is_empty(self) -> bool:
        return not self._connection.execute("SELECT 1 FROM events WHERE ics IS NOT NULL LIMIT 1").fetchone()

    def find_between(self, start: datetime, end: datetime) -> list[Occurrence]:
        """Return the occurrences that overlap [start, end), in time order."""
        window = self._build_window_parameters(start, end)
        unindexed = self._connection.execute(_SELECT_UNINDEXED, window).fetchall()
        return self._to_occurrences(
            [*self._query_index(_SELECT_BETWEEN, window, unindexed), *self._expand_events(unindexed, window)]
        )

    def find_by_uid(self, uid: str, start: datetime, end: datetime) -> list[Occurrence]:
        """Return the occurrences of the event `uid` that overlap [start, end), in time order."""
        window = {**self._build_window_parameters(start, end), "uid": uid}
        unindexed = self._connection.execute(f"{_SELECT_UNINDEXED} AND uid = :uid", window).fetchall()
        query = f"""{_SELECT}
            WHERE part IN (SELECT parts.id FROM parts JOIN events ON events.id = event WHERE uid = :uid)
            AND ends >= :low AND {_OVERLAP_CONDITION}"""
        return self._to_occurrences(
            [*self._query_index(query, window, unindexed), *self._expand_events(unindexed, window)]
        )

    def get_description(self, occurrence: Occurrence) -> str:
        """Return the whole DESCRIPTION with its line breaks, of which `entry.topic` is a one-line excerpt."""
        row = self._connection.execute("SELECT ics FROM events WHERE uid = ?", (occurrence.uid,)).fetchone()
        if not (row and row[0] and occurrence.entry.topic):
            return ""
        series = Series.from_text(row[0])
        vevents = filter(None, (series.master, *series.overrides.values()))
        descriptions = (
            vevent.get_text("DESCRIPTION")
            for vevent in vevents
            if read_details(series, vevent).topic == occurrence.entry.topic
        )
        return "\n".join(CONTROL_CHARACTERS.sub(" ", line) for line in next(descriptions, "").splitlines())

    def find_single_reminders(self, since: datetime) -> list[Occurrence]:
        """Return the non-recurring reminders that start at or after `since`, in time order."""
        rows = self._connection.execute(
            f"""{_SELECT} WHERE part IN (SELECT id FROM parts WHERE reminder AND rule = '')
            AND starts >= iif(floating, :wall_from, :from)""",
            self._build_window_parameters(since, since),
        )
        return self._to_occurrences(rows)

    def search(self, words: str | Sequence[str], start: datetime, end: datetime, limit: int = 50) -> list[Occurrence]:
        """Return the occurrences whose title, people or location has a word similar to one of `words`, in time order.

        Above `limit` matches, those with more and rarer words are kept, then the earliest.
        """
        window = self._build_window_parameters(start, end)
        weights: dict[tuple[int, int], float] = defaultdict(float)
        groups = self._word_index.find_similar_words(words if isinstance(words, str) else " ".join(words))
        for group in groups:
            matches = {
                match
                for word in group.values()
                for query in (_SELECT_SINGLE_MATCHES, _SELECT_RECURRING_MATCHES)
                for match in self._connection.execute(query, {**window, "word": word, "limit": limit})
            }
            for match in matches:
                weights[match] += 1 + 1 / len(matches)
        best_ids = [str(match[0]) for match in sorted(weights, key=lambda match: (-weights[match], match[1]))[:limit]]
        rows = self._connection.execute(f"{_SELECT} WHERE instances.id IN ({','.join(best_ids)})").fetchall()
        if groups and len(rows) < limit:
            rows += self._search_unindexed({word for group in groups for word in group}, window, rows)
        return self._to_occurrences(rows)[:limit]

    def find_due(self, now: datetime) -> list[Occurrence]:
        """Return unannounced reminders, however overdue, and unfinished events with a due alarm: one per UID."""
        adjust_alarms_to_clock(self._connection, now)
        rows = self._connection.execute(
            f"""{_SELECT} WHERE instances.id IN (SELECT instance FROM alarms CROSS JOIN instances ON id = instance
                WHERE due <= :high AND due <= iif(floating, :wall_to, :to))
            AND (reminder OR ends >= iif(floating, :wall_to, :to) - 60)""",
            self._build_window_parameters(now, now),
        )
        latest = {occurrence.uid: occurrence for occurrence in self._to_occurrences(rows)}.values()
        due_occurrences = [
            occurrence
            for occurrence in latest
            if (occurrence.uid, occurrence.entry.start) not in self._unsaved_announcements
            and not occurrence.is_declined
        ]
        self._save_announcements()
        return due_occurrences

    def mark_announced(self, occurrences: Iterable[Occurrence], now: datetime) -> None:
        """Record the alarms as announced. If the database is full or locked, they are kept in memory and retried."""
        self._unsaved_announcements |= {(occurrence.uid, occurrence.entry.start): now for occurrence in occurrences}
        self._save_announcements()

    def _save_announcements(self) -> None:
        if not self._unsaved_announcements:
            return
        parameters = [
            {**self._build_window_parameters(now, now), "uid": uid}
            for (uid, _), now in self._unsaved_announcements.items()
        ]
        with suppress(CarAssistError):
            with short_timeout_transaction(self._connection):
                self._connection.executemany("UPDATE events SET told_until = :to WHERE uid = :uid", parameters)
                self._connection.executemany(_DELETE_ANNOUNCED_ALARMS, parameters)
            self._unsaved_announcements = {}

    def _build_window_parameters(self, start: datetime, end: datetime) -> dict[str, Any]:
        window, zone = {}, self._clock().tzinfo
        for name, instant in (("from", start), ("to", end)):
            window[name] = to_epoch_seconds(instant)
            window[f"wall_{name}"] = to_epoch_seconds(instant.astimezone(zone).replace(tzinfo=None))
        return {**window, "low": min(window.values()), "high": max(window.values())}

    def _query_index(self, query: str, window: dict[str, Any], unindexed: list[Any]) -> list[Any]:
        skipped_uids = {event[0] for event in unindexed}
        return [row for row in self._connection.execute(query, window) if row[0] not in skipped_uids]

    def _expand_events(self, events: list[Any], window: dict[str, Any]) -> Iterable[Any]:
        """Expand `events` from their recurrence rules into rows with the columns of _SELECT."""
        since, until = (
            min(max(_to_naive_datetime(window[bound]), MIN_DATETIME), MAX_DATETIME) for bound in ("low", "high")
        )
        for uid, origin, href, ics in events:
            for details, spans, _ in build_index(Series.from_text(ics), since, until).components:
                for span in spans:
                    start, end = (window[f"wall_{bound}" if span.floating else bound] for bound in ("from", "to"))
                    if span.starts < end and (span.ends > start or span.starts >= start):
                        yield (uid, origin, href, *details, *span)

    def _search_unindexed(self, words: set[str], window: dict[str, Any], indexed_rows: list[Any]) -> list[Any]:
        """Search the series that have no match in `indexed_rows` and whose index does not cover `window`."""
        matched_uids = {row[0] for row in indexed_rows}
        events = self._connection.execute(
            f"""{_SELECT_UNINDEXED} AND id IN (SELECT event FROM words JOIN mentions ON mentions.word = words.id
                JOIN parts ON parts.id = part WHERE words.word IN (SELECT value FROM json_each(:words)))""",
            {**window, "words": json.dumps(sorted(words))},
        )
        rows = []
        for event in [event for event in events if event[0] not in matched_uids]:
            event_rows = [
                row
                for row in self._expand_events([event], window)
                if words & extract_search_words(EventDetails(*row[_DETAILS]))
            ]
            rows += sorted(event_rows, key=lambda row: row[_DETAILS.stop])[:MAX_MATCHES_PER_SERIES]
        return rows

    def _to_occurrences(self, rows: Iterable[Any]) -> list[Occurrence]:
        sortable, participation, zone = [], Participation(self._connection), self._clock().tzinfo
        for row in list(rows):
            (uid, origin, href, title, location, topic, people, rule, all_day, reminder, busy, invites) = row[:12]
            organizer, organizer_address, attending, declined, linked_uid = row[12 : _DETAILS.stop]
            starts, ends, floating, original, original_floating = row[_DETAILS.stop :]
            start, end = _to_datetime(starts, floating, zone), _to_datetime(ends, floating, zone)
            names = tuple(people.split("\n")) if people else ()
            entry = CalendarEntry(
                title, start, end, bool(all_day), location, topic, names, bool(reminder), rule, linked_uid=linked_uid,
                alert_type=parse_alert_type(uid) if reminder else None,
            )  # fmt: skip
            access = participation.get_access(origin, href, organizer_address, f"{attending}\n{declined}")
            is_declined = bool(declined) and participation.is_declined(attending, declined)
            occurrence = Occurrence(
                uid,
                entry,
                instance=None if original is None else _to_datetime(original, original_floating, zone),
                busy=bool(busy) and not is_declined,
                notifies_attendees=bool(invites) and origin == SERVER_ORIGIN and access is EventAccess.FULL,
                access=access,
                organizer=organizer if access in (EventAccess.INVITED, EventAccess.OTHER_ORGANIZER) else "",
                is_declined=is_declined,
            )
            sortable.append(((start.timestamp() if floating else starts, not all_day, ends, title, uid), occurrence))
        return [occurrence for _, occurrence in sorted(sortable, key=lambda pair: pair[0])]


def _to_datetime(seconds: int, floating: bool, zone: tzinfo | None) -> datetime:
    instant = _EPOCH + timedelta(0, seconds)
    return instant.replace(tzinfo=zone) if floating else instant.astimezone(zone)


def _to_naive_datetime(seconds: int) -> datetime:
    return (_EPOCH + timedelta(0, seconds)).replace(tzinfo=None)
