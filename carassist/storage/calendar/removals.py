"""Events that an import or a sync removed, kept so that the driver can restore them."""

import sqlite3
from typing import NamedTuple

from carassist.ical.times import to_epoch_seconds
from carassist.storage.calendar.repository import FILE_ORIGIN, SPOKEN_ORIGIN, EventRepository, EventRow
from carassist.storage.database import transaction

MAX_REMOVED_EVENT_COUNT = 100_000


class RemovedEvent(NamedTuple):
    id: int
    uid: str
    ics: str
    href: str | None


class RemovalLog:
    def __init__(self, connection: sqlite3.Connection, events: EventRepository) -> None:
        self._connection, self._events = connection, events

    def list_all(self) -> list[RemovedEvent]:
        """Return the removed events, the latest first, without the reminders that are restored with one of them."""
        rows = self._connection.execute(
            "SELECT id, uid, ics, href FROM removed_events WHERE parent_uid IS NULL ORDER BY id DESC"
        )
        return [RemovedEvent(*row) for row in rows]

    def list_uids(self) -> set[str]:
        return {uid for (uid,) in self._connection.execute("SELECT uid FROM removed_events")}

    def add(self, row: EventRow, parent_uid: str | None = None) -> None:
        """Keep the text of `row`. `parent_uid` is the event with which a linked reminder is removed and restored."""
        removal_id = self._connection.execute(
            "INSERT OR REPLACE INTO removed_events VALUES (NULL, ?, ?, ?, ?)", (row.uid, row.ics, row.href, parent_uid)
        ).lastrowid
        self._connection.execute("DELETE FROM removed_events WHERE id <= ? - ?", (removal_id, MAX_REMOVED_EVENT_COUNT))

    def restore(self, *uids: str) -> None:
        """Put each of `uids` that is in the log back as a local change, with its reminders.

        The next sync creates a server's event again in its own calendar, unless that would send invitations.
        """
        with transaction(self._connection):
            for uid in uids:
                query = "SELECT ics, href FROM removed_events WHERE uid = ?"
                for ics, href in self._connection.execute(query, (uid,)).fetchall():
                    is_uploaded = href and "\nATTENDEE" not in ics and "\nORGANIZER" not in ics
                    origin, href = (SPOKEN_ORIGIN, href) if is_uploaded else (FILE_ORIGIN, None)
                    row = self._events.get(uid) or EventRow(uid, ics, origin, ics, href)
                    self._events.put(row._replace(ics=ics, spoken_at=to_epoch_seconds(self._events.clock())))
                    self.mark_returned(uid)

    def mark_returned(self, uid: str) -> None:
        """Forget the removal of `uid`, which is in the calendar again, and restore the reminders removed with it."""
        self._connection.execute("DELETE FROM removed_events WHERE uid = ?", (uid,))
        query = "SELECT uid FROM removed_events WHERE parent_uid = ?"
        self.restore(*(reminder_uid for (reminder_uid,) in self._connection.execute(query, (uid,)).fetchall()))
