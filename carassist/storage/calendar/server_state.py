"""The store's side of a CalDAV sync: known calendars, pending uploads, and writes whose outcome is unknown."""

import sqlite3
from collections.abc import Container, Iterable
from typing import NamedTuple

from carassist.ical.details import add_minimum_duration, remove_minimum_duration
from carassist.ical.merge import contains_changes, is_same_event
from carassist.ical.participants import apply_replies, is_invitation
from carassist.ical.times import to_epoch_seconds
from carassist.storage.calendar.participation import Participation, save_own_addresses
from carassist.storage.calendar.reconciler import ImportResult, Reconciler, has_local_change
from carassist.storage.calendar.repository import (
    FILE_ORIGIN,
    SERVER_ORIGIN,
    SPOKEN_ORIGIN,
    EventRepository,
    EventRow,
    get_calendar_key,
)
from carassist.storage.database import transaction


class CalendarCollection(NamedTuple):
    """A calendar on the server."""

    url: str  # ends with a slash
    name: str
    writable: bool

    @property
    def key(self) -> str:
        return get_calendar_key(self.url)

    @property
    def identifier(self) -> str:
        """The last segment of the URL, which distinguishes calendars that have the same name."""
        return self.key.split("/")[-2]


class RemoteEvent(NamedTuple):
    """An event resource on the server."""

    uid: str
    ics: str
    href: str
    etag: str


class Upload(NamedTuple):
    row: EventRow
    ics: str | None  # the text to write, or None to delete the resource


class UploadAttempt(NamedTuple):
    href: str
    ics: str | None


class ServerState:
    def __init__(self, connection: sqlite3.Connection, events: EventRepository, reconciler: Reconciler) -> None:
        self._connection, self._events, self._reconciler = connection, events, reconciler

    def list_calendars(self) -> list[CalendarCollection]:
        rows = self._connection.execute("SELECT url, name, writable FROM server_calendars ORDER BY url")
        return [CalendarCollection(url, name, bool(writable)) for url, name, writable in rows]

    def save_account(self, calendars: list[CalendarCollection], addresses: Iterable[str]) -> None:
        save_own_addresses(self._connection, "server", addresses)
        if sorted(calendars) != self.list_calendars():
            with transaction(self._connection):
                self._connection.execute("DELETE FROM server_calendars")
                self._connection.executemany("INSERT OR REPLACE INTO server_calendars VALUES (?, ?, ?)", calendars)

    def list_events(self) -> list[EventRow]:
        return self._events.find_by_origin(SERVER_ORIGIN)

    def apply_changes(
        self,
        changed: list[RemoteEvent],
        deleted: list[EventRow],
        listed_calendars: Container[str],
        result: ImportResult,
    ) -> None:
        """Apply a pull. `listed_calendars` are the keys of the calendars whose listing was complete."""
        with self._reconciler.begin_batch(((remote.uid, remote.ics) for remote in changed), result):
            attempts = self.get_upload_attempts()
            for uid, text, href, etag in changed:
                row = self._events.get(uid)
                if row and uid in attempts:
                    row = self._adopt_own_write(row, attempts[uid], text)
                    self.clear_upload_attempt(uid)
                self._reconciler.apply_version(row, EventRow(uid, text, SERVER_ORIGIN, text, href, etag))
            for deleted_row in deleted:
                row = self._events.get(deleted_row.uid)
                if not row or (row.href, row.etag) != (deleted_row.href, deleted_row.etag):
                    continue
                if row.uid in attempts and attempts[row.uid].ics is None:  # the response to a DELETE was lost
                    self.mark_uploaded(Upload(row, None), row.href or "", None)
                else:
                    self.clear_upload_attempt(row.uid)
                    can_upload = get_calendar_key(row.href or "") in listed_calendars and has_local_change(row)
                    self._reconciler.apply_deletion(row, can_upload=can_upload and self._reconciler.can_upload(row))

    def list_pending_uploads(self) -> list[Upload]:
        """Return the locally created events and the local changes that the driver may make on the server."""
        uploads, participation = [], Participation(self._connection)
        for row in self._events.find_unsent():
            if row.origin == SPOKEN_ORIGIN:
                uploads.append(Upload(row, row.ics))
            elif not participation.is_read_only(row.href):
                text = row.ics
                if text and row.base and is_invitation(row.base, participation.own_addresses):
                    text = apply_replies(row.base, text, participation.own_addresses)
                if not is_same_event(text, row.base):
                    uploads.append(Upload(row, text))
        return uploads

    def get_upload_attempts(self) -> dict[str, UploadAttempt]:
        rows = self._connection.execute("SELECT uid, href, ics FROM upload_attempts")
        return {uid: UploadAttempt(href, ics) for uid, href, ics in rows}

    def record_upload_attempt(self, upload: Upload, href: str) -> None:
        """Record `upload` before it is sent, so that the next pull recognizes it if the response is lost."""
        text = upload.ics and remove_minimum_duration(add_minimum_duration(upload.ics))  # as a pull would read it
        with transaction(self._connection):
            self._connection.execute(
                "INSERT OR REPLACE INTO upload_attempts VALUES (?, ?, ?)", (upload.row.uid, href, text)
            )

    def clear_upload_attempt(self, uid: str) -> None:
        with transaction(self._connection):
            self._connection.execute("DELETE FROM upload_attempts WHERE uid = ?", (uid,))

    def mark_uploaded(self, upload: Upload, href: str, etag: str | None) -> None:
        """Record that the server stored or deleted `upload`. A local change made since then stays pending."""
        with transaction(self._connection):
            self.clear_upload_attempt(upload.row.uid)
            if row := self._events.get(upload.row.uid):
                is_in_sync = upload.ics and is_same_event(row.ics, upload.ics)
                origin = SERVER_ORIGIN if upload.ics else SPOKEN_ORIGIN
                pending_since = None if is_in_sync else row.spoken_at or self._get_timestamp()
                self._events.put(EventRow(row.uid, row.ics, origin, upload.ics, href, etag, pending_since))

    def detach_events(self, rows: list[EventRow]) -> None:
        """Keep events whose calendar is no longer synced, as if they had been imported from a file."""
        with transaction(self._connection):
            for current in filter(None, (self._events.get(row.uid) for row in rows)):
                self._events.put(current._replace(origin=FILE_ORIGIN, href=None, etag=None))

    def _adopt_own_write(self, row: EventRow, attempt: UploadAttempt, server_text: str) -> EventRow:
        """Return `row` with the attempted text as its base if `server_text` shows that the server stored it."""
        if not attempt.ics or (
            row.origin == SERVER_ORIGIN and row.base and not contains_changes(server_text, row.base, attempt.ics)
        ):
            return row
        return row._replace(base=attempt.ics, spoken_at=row.spoken_at or self._get_timestamp())

    def _get_timestamp(self) -> int:
        return to_epoch_seconds(self._events.clock())
