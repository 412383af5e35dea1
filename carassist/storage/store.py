"""The facade over all repositories."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from carassist.core.errors import CarAssistError
from carassist.domain.records import IntentTransition, Undo, UndoableTransaction, WriteOperation
from carassist.storage.calendar.importer import EventImporter
from carassist.storage.calendar.location_reminders import LocationReminderRepository
from carassist.storage.calendar.queries import CalendarQueries
from carassist.storage.calendar.reconciler import Reconciler
from carassist.storage.calendar.removals import RemovalLog
from carassist.storage.calendar.repository import EventRepository
from carassist.storage.calendar.server_state import ServerState
from carassist.storage.clock_changes import MIN_JUMP_SECONDS
from carassist.storage.database import connect, short_timeout_transaction, transaction
from carassist.storage.forecasts import ForecastRepository
from carassist.storage.places.cities import CityRepository
from carassist.storage.places.lists import PlaceLists
from carassist.storage.places.repository import PlaceRepository
from carassist.storage.road_preferences import RoadPreferenceRepository
from carassist.storage.undo_log import UndoLog
from carassist.storage.voice_preferences import VoicePreferenceRepository


class Store:
    """The driver's data. An instance is not thread-safe; use `clone` to get one for another thread."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        path: Path,
        home: Path,
        clock: Callable[[], datetime],
        is_persistent: bool = True,
    ) -> None:
        self._connection, self._path, self._clock = connection, path, clock
        self._unpersisted_claims: set[str] = set()
        self.home = home
        self.is_persistent = is_persistent  # false for demo data, a temporary copy and a read-only home
        self.calendar = CalendarQueries(connection, clock)
        self.cities = CityRepository()
        self.forecasts = ForecastRepository(connection, clock)
        self.places = PlaceRepository(connection, home)
        self.place_lists = PlaceLists(connection, self.places)
        self.events = EventRepository(connection, clock)
        self.location_reminders = LocationReminderRepository(connection)
        self.voice = VoicePreferenceRepository(connection)
        self.roads = RoadPreferenceRepository(connection)
        self.removals = RemovalLog(connection, self.events)
        self._undo_log = UndoLog(
            connection, self.events, self.places, self.roads, self.location_reminders, self.voice, self.removals
        )
        reconciler = Reconciler(connection, self.events, self.calendar, self.removals, self._undo_log)
        self.importer = EventImporter(connection, self.events, reconciler, self._undo_log)
        self.server_state = ServerState(connection, self.events, reconciler)

    def clone(self) -> Store:
        """Return a Store on the same database with its own connection. The caller closes it."""
        return Store(connect(self._path), self._path, self.home, self._clock, self.is_persistent)

    def reject_writes(self) -> None:
        """Make every later write through this instance raise CarAssistError."""
        self._connection.execute("PRAGMA query_only = ON")

    def close(self) -> None:
        self.places.close()
        self.cities.close()
        self._connection.close()

    def apply(self, writes: Sequence[WriteOperation]) -> None:
        """Apply `writes` atomically and durably, or raise CarAssistError.

        A batch that contains only IntentTransition writes is best-effort: it is dropped on failure.
        """
        if any(not isinstance(write, IntentTransition) for write in writes):
            with transaction(self._connection):
                self._execute_writes(writes)
        elif writes:
            with suppress(CarAssistError), short_timeout_transaction(self._connection):
                self._execute_writes(writes)

    def get_undo_summary(self) -> str | None:
        """Return the summary of the transaction that Undo would revert, or None."""
        return self._undo_log.get_last_summary()

    def get_transition_weights(self) -> dict[tuple[str, str], tuple[float, float]]:
        """Return the summed (positive, negative) weights for each (source, target) intent pair."""
        rows = self._connection.execute("SELECT source, target, taken, passed FROM transitions")
        return {(source, target): (positive, negative) for source, target, positive, negative in rows}

    def claim_once(self, key: str) -> bool:
        """Return True on the first call with `key` and False afterwards, unless the clock has been set back since.

        The claim persists across restarts. If it cannot be written, it lasts for the lifetime of this instance.
        """
        values = {"key": key, "now": int(self._clock().timestamp()), "tolerance": MIN_JUMP_SECONDS}
        query = "SELECT 1 FROM said WHERE key = :key AND claimed_at <= :now + :tolerance"
        if key in self._unpersisted_claims or self._connection.execute(query, values).fetchone():
            return False
        try:
            with short_timeout_transaction(self._connection):
                self._connection.execute("DELETE FROM said WHERE key = :key AND claimed_at > :now + :tolerance", values)
                return self._connection.execute("INSERT OR IGNORE INTO said VALUES (:key, :now)", values).rowcount == 1
        except CarAssistError:
            self._unpersisted_claims.add(key)
            return True

    def pop_notices(self) -> list[str]:
        """Remove and return the queued notices. They stay queued while the database is full or locked."""
        if self._connection.execute("SELECT 1 FROM notices LIMIT 1").fetchone():
            with suppress(CarAssistError), short_timeout_transaction(self._connection):
                return [text for _, text in sorted(self._connection.execute("DELETE FROM notices RETURNING id, text"))]
        return []

    def _execute_writes(self, writes: Sequence[WriteOperation]) -> None:
        for write in writes:
            match write:
                case UndoableTransaction():
                    self._undo_log.apply_transaction(write)
                case Undo():
                    self._undo_log.undo_last()
                case IntentTransition(source, target, weight):
                    self._connection.execute(
                        "INSERT INTO transitions VALUES (?, ?, ?, ?) ON CONFLICT (source, target) DO UPDATE"
                        " SET taken = taken + excluded.taken, passed = passed + excluded.passed",
                        (source, target, max(weight, 0), max(-weight, 0)),
                    )
