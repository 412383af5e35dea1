"""Apply the driver's writes, and log them so that they can be undone."""

import json
import sqlite3
from dataclasses import asdict, astuple, replace
from datetime import datetime

from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.domain.location_reminder import SaveLocationReminder
from carassist.domain.records import (
    AddEvent,
    CancelEvent,
    ChangeEvent,
    EventAccess,
    Occurrence,
    Place,
    SavePlace,
    SetAvoidedRoads,
    UndoableTransaction,
)
from carassist.domain.voice import VoicePreferences
from carassist.ical import edits
from carassist.ical.details import read_details
from carassist.ical.merge import advance_sequences, is_same_event, merge_versions
from carassist.ical.participants import decline_instance, decline_series
from carassist.ical.recurrence import format_rule, parse_rule
from carassist.ical.series import Instance, Series
from carassist.ical.split import create_successor_series, truncate_series
from carassist.ical.times import InvalidEventError, to_epoch_seconds
from carassist.storage.calendar.location_reminders import LocationReminderRepository
from carassist.storage.calendar.participation import Participation
from carassist.storage.calendar.removals import RemovalLog
from carassist.storage.calendar.repository import (
    SERVER_ORIGIN,
    SPOKEN_ORIGIN,
    EventRepository,
    EventRow,
    create_sibling_row,
)
from carassist.storage.places.repository import PlaceRepository
from carassist.storage.road_preferences import RoadPreferenceRepository
from carassist.storage.voice_preferences import VoicePreferenceRepository

MAX_TRANSACTION_COUNT = 200

type TextsByUid = dict[str, str | None]  # None for a deleted event
type _Change = tuple[str, str, str | None, str | None]  # (kind, name, before, after) in `step_changes`


class UndoLog:
    """The methods that write must be called inside a database transaction."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        events: EventRepository,
        places: PlaceRepository,
        roads: RoadPreferenceRepository,
        location_reminders: LocationReminderRepository,
        voice: VoicePreferenceRepository,
        removals: RemovalLog,
    ) -> None:
        self._connection, self._events, self._places = connection, events, places
        self._roads, self._location_reminders, self._voice = roads, location_reminders, voice
        self._removals = removals

    def get_last_summary(self) -> str | None:
        row = self._connection.execute("SELECT summary FROM steps ORDER BY id DESC LIMIT 1").fetchone()
        return row[0] if row else None

    def apply_transaction(self, transaction: UndoableTransaction) -> None:
        changes: list[_Change] = []
        for write in transaction.writes:
            if isinstance(write, SavePlace):
                replaced = self._places.set_saved_place(write.label, write.place)
                changes.append(("place", write.label, json.dumps(asdict(replaced)) if replaced else None, None))
            elif isinstance(write, SetAvoidedRoads):
                changes.append(("roads", "", json.dumps(sorted(self._roads.set_avoided_roads(write.features))), None))
            elif isinstance(write, SaveLocationReminder):
                replaced_row = self._location_reminders.save_reminder(write.uid, write.reminder)
                changes.append(("location_reminder", write.uid, json.dumps(replaced_row), None))
            elif isinstance(write, VoicePreferences):
                changes.append(("voice", "", json.dumps(astuple(self._voice.set_preferences(write))), None))
            else:
                changes += [("event", *change) for change in self._write_event(write)]
        self._log_changes(transaction.summary, changes)

    def apply_unlogged(self, write: ChangeEvent | CancelEvent) -> None:
        """Apply a `write` that follows from an import or a sync, and that undo therefore skips."""
        self._write_event(write)

    def log_removals(self, summary: str, uids: list[str]) -> None:
        """Add a step whose undo restores the events `uids` from the removal log."""
        self._log_changes(summary, [("removal", uid, None, None) for uid in uids])

    def undo_last(self) -> None:
        (transaction_id,) = self._connection.execute("SELECT max(id) FROM steps").fetchone()
        if transaction_id is None:
            raise CarAssistError("There is nothing to undo.")
        changes = "SELECT kind, name, before, after FROM step_changes WHERE step = ? ORDER BY id DESC"
        for kind, name, before, after in self._connection.execute(changes, (transaction_id,)).fetchall():
            if kind == "place":
                fields = json.loads(before) if before else None
                self._places.set_saved_place(name, fields and Place(**{**fields, "point": Point(*fields["point"])}))
            elif kind == "location_reminder":
                self._location_reminders.restore_row(name, json.loads(before))
            elif kind == "voice":
                self._voice.set_preferences(VoicePreferences(*json.loads(before)))
            elif kind == "roads":
                self._roads.set_avoided_roads(json.loads(before))
            elif kind == "removal":
                self._removals.restore(name)
            else:
                self._restore(name, before, after)
        self._connection.execute("DELETE FROM steps WHERE id = ?", (transaction_id,))

    def invalidate_event_history(self, uid: str) -> None:
        """Delete the log up to the last change of `uid`, which an external change has made irreversible."""
        self._connection.execute(
            "DELETE FROM steps WHERE id <= (SELECT max(step) FROM step_changes WHERE kind = 'event' AND name = ?)",
            (uid,),
        )

    def _log_changes(self, summary: str, changes: list[_Change]) -> None:
        transaction_id = self._connection.execute("INSERT INTO steps (summary) VALUES (?)", (summary,)).lastrowid or 0
        self._connection.execute("DELETE FROM steps WHERE id <= ?", (transaction_id - MAX_TRANSACTION_COUNT,))
        self._connection.executemany(
            "INSERT INTO step_changes VALUES (NULL, ?, ?, ?, ?, ?)", [(transaction_id, *change) for change in changes]
        )

    def _write_event(self, write: AddEvent | ChangeEvent | CancelEvent) -> list[tuple[str, str | None, str | None]]:
        """Apply `write`, and return (UID, old text, new text) for each affected event."""
        now = self._events.clock()
        try:
            if isinstance(write, AddEvent):
                texts: TextsByUid = {write.uid: edits.create_event(write.uid, write.entry, now)}
            else:
                own_addresses = Participation(self._connection).own_addresses
                texts = _compute_edited_texts(self._get_row(write.occurrence.uid), write, now, own_addresses)
            for text in filter(None, texts.values()):
                Series.from_text(text).validate()
        except InvalidEventError as error:
            raise CarAssistError(f"The event was not saved: {error}.") from None
        rows = list(map(self._get_row, texts))
        if isinstance(write, ChangeEvent) and len(rows) > 1:  # a split series continues in its own calendar
            is_writable = rows[0].origin == SERVER_ORIGIN and write.occurrence.access is EventAccess.FULL
            rows[1] = create_sibling_row(
                rows[0], rows[1].uid, can_upload=is_writable or rows[0].origin == SPOKEN_ORIGIN
            )
        for row in rows:
            self._save_text(row, texts[row.uid])
        return [(row.uid, row.ics, texts[row.uid]) for row in rows]

    def _get_row(self, uid: str) -> EventRow:
        return self._events.get(uid) or EventRow(uid, None, SPOKEN_ORIGIN)

    def _restore(self, uid: str, before: str | None, after: str | None) -> None:
        row = self._get_row(uid)
        if before and row.ics and not is_same_event(row.ics, after):
            # Preserve the changes that an import or a sync made after this transaction.
            before = merge_versions(after, before, row.ics, ours_wins=True) if after else row.ics
        self._save_text(row, advance_sequences(before, row.base) if before and row.base else before)

    def _save_text(self, row: EventRow, text: str | None) -> None:
        is_in_sync = text is not None and is_same_event(text, row.base)
        self._events.put(
            row._replace(ics=text, spoken_at=None if is_in_sync else to_epoch_seconds(self._events.clock()))
        )


def _compute_edited_texts(
    row: EventRow, write: ChangeEvent | CancelEvent, now: datetime, own_addresses: set[str]
) -> TextsByUid:
    series = Series.from_text(row.ics) if row.ics else None
    if not series or not (instance := _find_instance(series, write.occurrence)):
        raise CarAssistError("That event has just been changed from elsewhere, so nothing was saved.")
    recurrence_id = instance.recurrence_id
    whole_series = recurrence_id is not None and (write.whole_series or write.occurrence.instance is None)
    if isinstance(write, CancelEvent) and write.occurrence.access is EventAccess.INVITED:
        if whole_series or write.keeps_earlier:
            return {row.uid: decline_series(series, own_addresses, now, instance if write.keeps_earlier else None)}
        return {row.uid: decline_instance(series, instance, own_addresses, now)}
    if isinstance(write, CancelEvent):
        if recurrence_id and write.keeps_earlier:
            return {row.uid: truncate_series(str(series), recurrence_id, now)}
        return {row.uid: None if whole_series else edits.cancel_instance(series, instance, now)}
    old, new = write.occurrence.entry, write.entry
    if recurrence_id and write.successor_uid:
        successor = EventRow(
            write.successor_uid,
            create_successor_series(str(series), recurrence_id, write.successor_uid, now),
            SPOKEN_ORIGIN,
        )
        return {
            row.uid: truncate_series(str(series), recurrence_id, now),
            **_compute_edited_texts(successor, _adapt_to_successor(write, successor), now, own_addresses),
        }
    whole_series = whole_series or (recurrence_id is not None and new.rule not in ("", old.rule))
    return {row.uid: (edits.change_series if whole_series else edits.change_instance)(series, instance, old, new, now)}


def _adapt_to_successor(write: ChangeEvent, successor: EventRow) -> ChangeEvent:
    """Return `write` as a whole-series change of `successor`, whose COUNT excludes the earlier instances."""
    series, old, new = Series.from_text(successor.ics or ""), write.occurrence.entry, write.entry
    rule = read_details(series, series.vevents[0]).rule
    parts, count = parse_rule(new.rule), parse_rule(old.rule).get("COUNT")
    if count and parts.get("COUNT") == count:
        new = replace(new, rule=format_rule(parts | {"COUNT": parse_rule(rule)["COUNT"]}))
    return ChangeEvent(replace(write.occurrence, entry=replace(old, rule=rule)), new, whole_series=True)


def _find_instance(series: Series, occurrence: Occurrence) -> Instance | None:
    def is_same_time(stored: datetime, local: datetime) -> bool:
        return to_epoch_seconds(stored) == to_epoch_seconds(local if stored.tzinfo else local.replace(tzinfo=None))

    local_time = occurrence.entry.start.replace(tzinfo=None)
    for instance in series.expand(local_time, local_time)[0]:
        recurrence_id, expected = instance.recurrence_id, occurrence.instance
        if is_same_time(instance.start, occurrence.entry.start) and (
            not recurrence_id or not expected or is_same_time(recurrence_id.instant, expected)
        ):
            return instance
    return None
