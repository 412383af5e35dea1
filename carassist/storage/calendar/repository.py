"""The `events` table: the stored text and the origin of each event."""

import hashlib
import sqlite3
from collections.abc import Callable, Container, Iterator
from datetime import datetime
from typing import NamedTuple
from urllib.parse import unquote

from carassist.ical.series import Series
from carassist.ical.times import to_epoch_seconds
from carassist.storage.calendar.index import MIN_INDEXED_FUTURE, EventIndex, build_current_index, write_index
from carassist.storage.database import short_timeout_transaction

SPOKEN_ORIGIN, FILE_ORIGIN, SERVER_ORIGIN = "spoken", "file", "server"
FEED_ORIGIN_PREFIX = "feed:"  # followed by a hash of the subscription URL


class EventRow(NamedTuple):
    """The columns of `events`, which kb/migrations describes."""

    uid: str
    ics: str | None
    origin: str
    base: str | None = None
    href: str | None = None
    etag: str | None = None
    spoken_at: int | None = None
    source: int | None = None


_COLUMNS = ", ".join(EventRow._fields)
_UPSERT = (
    f"INSERT INTO events ({_COLUMNS}, told_until) VALUES ({'?, ' * len(EventRow._fields)}?) ON CONFLICT (uid) DO UPDATE"
    f" SET {', '.join(f'{name} = excluded.{name}' for name in EventRow._fields[1:])} RETURNING id"
)


def get_calendar_key(url: str) -> str:
    """Return the unescaped URL of the calendar that `url` is, or is in. Servers differ in what they escape."""
    return unquote(url[: url.rfind("/") + 1])


def build_resource_url(sibling_url: str, uid: str) -> str:
    """Return the URL for the new event `uid` in the calendar of `sibling_url`. A retry gets the same URL."""
    return f"{sibling_url[: sibling_url.rfind('/') + 1]}{hashlib.sha256(uid.encode()).hexdigest()[:32]}.ics"


def create_sibling_row(row: EventRow, uid: str, *, can_upload: bool) -> EventRow:
    """Return an empty row for a copy or a continuation of `row`: in the same calendar, or else only on this device."""
    if not can_upload:
        return EventRow(uid, None, FILE_ORIGIN)
    return EventRow(uid, None, SPOKEN_ORIGIN, href=row.href and build_resource_url(row.href, uid))


class EventRepository:
    def __init__(self, connection: sqlite3.Connection, clock: Callable[[], datetime]) -> None:
        self._connection, self.clock = connection, clock

    def get(self, uid: str) -> EventRow | None:
        row = self._connection.execute(f"SELECT {_COLUMNS} FROM events WHERE uid = ?", (uid,)).fetchone()
        return EventRow(*row) if row else None

    def has_base(self, uid: str, text: str) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM events WHERE uid = ? AND base = ?", (uid, text)).fetchone())

    def find_by_origin(self, origin: str, excluded_uids: Container[str] = ()) -> list[EventRow]:
        return self._find("origin = ?", (origin,), excluded_uids)

    def find_by_source(self, source_id: int, excluded_uids: Container[str] = ()) -> list[EventRow]:
        uids = self._connection.execute("SELECT uid FROM events WHERE source = ? ORDER BY id", (source_id,)).fetchall()
        return [row for (uid,) in uids if uid not in excluded_uids and (row := self.get(uid))]

    def find_unsent(self) -> list[EventRow]:
        """Return the locally created events and the locally changed server events."""
        condition = "(origin = ? AND ics IS NOT NULL) OR (origin = ? AND spoken_at IS NOT NULL)"
        return sorted(
            self._find(condition, (SPOKEN_ORIGIN, SERVER_ORIGIN)), key=lambda row: row.origin != SPOKEN_ORIGIN
        )

    def list_uids(self) -> set[str]:
        """Return the UIDs of all events, including those that were cancelled here."""
        return {uid for (uid,) in self._connection.execute("SELECT uid FROM events")}

    def list_feed_origins(self) -> list[str]:
        rows = self._connection.execute(
            "SELECT DISTINCT origin FROM events WHERE origin GLOB ?", (f"{FEED_ORIGIN_PREFIX}*",)
        )
        return [origin for (origin,) in rows]

    def iter_ics_texts(self) -> Iterator[str]:
        return (ics for (ics,) in self._connection.execute("SELECT ics FROM events WHERE ics IS NOT NULL ORDER BY id"))

    def put(self, row: EventRow, index: EventIndex | None = None, *, is_new: bool = False) -> None:
        """Insert or update `row` inside a transaction. A precomputed `index` and `is_new` shorten the write lock."""
        now, old = self.clock(), None if is_new else self.get(row.uid)
        # A reminder created for the current minute must still be announced.
        announced_until = to_epoch_seconds(now) - (60 if row.origin == SPOKEN_ORIGIN else 1)
        (event_id,) = self._connection.execute(_UPSERT, (*row, announced_until)).fetchall()[0]
        if old is None or old.ics != row.ics:
            index = index or (build_current_index(Series.from_text(row.ics), now) if row.ics else EventIndex([]))
            write_index(self._connection, event_id, index, now)

    def remove(self, uid: str) -> None:
        self._connection.execute("DELETE FROM events WHERE uid = ?", (uid,))

    def refresh_indexes(self) -> None:
        """Rebuild each index that ends within MIN_INDEXED_FUTURE or starts after the current time."""
        now = self.clock()
        query = (
            "SELECT id, ics FROM events WHERE indexed_to < ? UNION SELECT id, ics FROM events WHERE indexed_from > ?"
        )
        limits = (to_epoch_seconds(now + MIN_INDEXED_FUTURE), to_epoch_seconds(now))
        if self._connection.execute(query, limits).fetchall():
            with short_timeout_transaction(self._connection):
                for event_id, ics in self._connection.execute(query, limits).fetchall():
                    write_index(self._connection, event_id, build_current_index(Series.from_text(ics), now), now)

    def _find(self, condition: str, values: tuple[object, ...], excluded_uids: Container[str] = ()) -> list[EventRow]:
        rows = self._connection.execute(f"SELECT {_COLUMNS} FROM events WHERE {condition} ORDER BY id", values)
        return [EventRow(*row) for row in rows if row[0] not in excluded_uids]
