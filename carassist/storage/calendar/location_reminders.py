"""The `location_reminders` table."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.domain.location_reminder import Geofence, LocationReminder
from carassist.storage.database import short_timeout_transaction


class LocationReminderRepository:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._unsaved_states: dict[str, bool | None] = {}  # `is_armed` by UID; None for an announced reminder

    def list_reminders(self) -> list[LocationReminder]:
        """Return the unannounced reminders, oldest first."""
        rows = self._connection.execute("SELECT * FROM location_reminders ORDER BY rowid")
        return [
            replace(reminder, is_armed=is_armed)
            for reminder in map(_convert_row, rows)
            if (is_armed := self._unsaved_states.get(reminder.uid, reminder.is_armed)) is not None
        ]

    def save_reminder(self, uid: str, reminder: LocationReminder | None) -> Sequence[Any] | None:
        """Store `reminder`, or delete `uid` if it is None. Return the replaced row, for `restore_row`.

        The caller provides the transaction.
        """
        self._unsaved_states.pop(uid, None)
        return self.restore_row(uid, _convert_reminder(reminder) if reminder else None)

    def restore_row(self, uid: str, row: Sequence[Any] | None) -> Sequence[Any] | None:
        """Replace the row of `uid` with `row`, or delete it if `row` is None. Return the replaced row."""
        replaced = self._connection.execute("DELETE FROM location_reminders WHERE uid = ? RETURNING *", (uid,))
        replaced_row = next(iter(replaced.fetchall()), None)
        if row:
            self._connection.execute(f"INSERT INTO location_reminders VALUES ({', '.join('?' * len(row))})", row)
        return replaced_row

    def set_armed(self, uid: str, is_armed: bool) -> None:
        self._unsaved_states[uid] = is_armed
        self.save_states()

    def mark_announced(self, uid: str) -> None:
        self._unsaved_states[uid] = None
        self.save_states()

    def save_states(self) -> None:
        """Write the results of `set_armed` and `mark_announced`. They stay in memory if the store is full or locked."""
        if not self._unsaved_states:
            return
        with suppress(CarAssistError):
            with short_timeout_transaction(self._connection):
                for uid, is_armed in self._unsaved_states.items():
                    if is_armed is None:
                        self.restore_row(uid, None)
                    else:
                        query = "UPDATE location_reminders SET is_armed = ? WHERE uid = ?"
                        self._connection.execute(query, (is_armed, uid))
            self._unsaved_states = {}


def _convert_row(row: Sequence[Any]) -> LocationReminder:
    uid, title, place_name, is_on_arrival, radius_metres, lat, lon, category, not_before, is_armed = row
    geofence = Geofence(None if lat is None else Point(lat, lon), category, radius_metres)
    not_before = not_before and datetime.fromisoformat(not_before)
    return LocationReminder(uid, title, place_name, bool(is_on_arrival), geofence, not_before, bool(is_armed))


def _convert_reminder(reminder: LocationReminder) -> Sequence[Any]:
    geofence = reminder.geofence
    return (
        reminder.uid, reminder.title, reminder.place_name, reminder.is_on_arrival, geofence.radius_metres,
        *(geofence.point or (None, None)), geofence.category, reminder.not_before and reminder.not_before.isoformat(),
        reminder.is_armed,
    )  # fmt: skip
