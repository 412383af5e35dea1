"""The reconciliation that files, subscriptions and CalDAV share.

An incoming version is merged three ways with the local one, against the version last seen from the source. Every
removal goes to the removal log, and linked reminders follow their events.
"""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from sqlite3 import Connection

from carassist.core.errors import CarAssistError
from carassist.domain.records import CancelEvent, ChangeEvent
from carassist.domain.time_spec import add_elapsed_time
from carassist.ical.merge import (
    MergeConflictError,
    create_conflict_copy,
    format_title_and_date,
    get_short_title,
    is_same_event,
    merge_versions,
)
from carassist.ical.participants import is_invitation
from carassist.ical.series import Series, is_cancelled
from carassist.ical.times import to_epoch_seconds
from carassist.storage.calendar.index import EventIndex, build_current_index
from carassist.storage.calendar.linked_reminders import ReminderLink, find_reminder_links, find_updated_occurrence
from carassist.storage.calendar.participation import Participation
from carassist.storage.calendar.queries import CalendarQueries
from carassist.storage.calendar.removals import RemovalLog
from carassist.storage.calendar.repository import (
    FILE_ORIGIN,
    SERVER_ORIGIN,
    SPOKEN_ORIGIN,
    EventRepository,
    EventRow,
    create_sibling_row,
)
from carassist.storage.database import transaction
from carassist.storage.undo_log import UndoLog

MAX_INSTANCE_COUNT = 1_000_000  # per import, counting the recurrences in the indexed range


@dataclass
class ImportResult:
    """Event counts of an import or a sync. The field names are printed by `format_summary`."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    sent: int = 0
    waiting: int = 0
    warnings: list[str] = field(default_factory=list)  # one per event that needs the user's attention

    def format_summary(self, empty_summary: str) -> str:
        counts = [f"{count} {name}" for name, count in vars(self).items() if name != "warnings" and count]
        return ", ".join(counts) or empty_summary


class Reconciler:
    def __init__(
        self,
        connection: Connection,
        events: EventRepository,
        calendar: CalendarQueries,
        removals: RemovalLog,
        undo_log: UndoLog,
    ) -> None:
        self._connection, self._events, self._calendar = connection, events, calendar
        self._removals, self._undo_log = removals, undo_log
        # The state of the current batch.
        self._result = ImportResult()
        self._indexes: dict[str, EventIndex] = {}  # by text
        self._logged_uids: set[str] = set()
        self._returned_uids: list[str] = []
        self.removed_rows: list[EventRow] = []

    @contextmanager
    def begin_batch(self, texts: Iterable[tuple[str, str]], result: ImportResult) -> Iterator[None]:
        """Run calls of `apply_version` and `apply_deletion` in one transaction, counting them in `result`.

        `texts` are the expected (UID, text) pairs. Indexing them is slow, so it precedes the write lock.
        """
        self._result, self._indexes = result, self._build_indexes(texts)
        self._returned_uids, self.removed_rows = [], []
        try:
            with transaction(self._connection):
                self._logged_uids = self._removals.list_uids()
                links = find_reminder_links(self._calendar, self._events.clock())
                old_texts = {item.uid: self._get_text(item.uid) for link in links for item in link}
                yield
                for link in links:
                    old_text = old_texts[link.event.uid]
                    # A reminder that changed in the same batch was already moved by another device.
                    is_reminder_unchanged = is_same_event(
                        self._get_text(link.reminder.uid), old_texts[link.reminder.uid]
                    )
                    if old_text and self._get_text(link.event.uid) != old_text and is_reminder_unchanged:
                        self._update_reminder(link, old_text)
                for uid in self._returned_uids:
                    self._removals.mark_returned(uid)
        finally:
            self._indexes = {}
        if self.removed_rows:
            result.warnings.append("To bring a removed event back: carassist restore")
            result.warnings += [f"Removed {format_title_and_date(row.ics or '')}." for row in self.removed_rows]

    def apply_version(self, row: EventRow | None, incoming: EventRow) -> None:
        """Reconcile the stored `row` with the version `incoming` from its source."""
        if row is None:
            self._result.added += 1
            self._store_version(row, incoming)
        elif is_same_event(row.ics, incoming.ics):
            self._result.unchanged += 1
            if row != incoming:
                self._events.put(incoming, self._indexes.get(incoming.ics or ""))
        elif not has_local_change(row):
            self._result.updated += 1
            self._store_version(row, incoming)
        elif is_same_event(row.base, incoming.ics):
            self._result.unchanged += 1
            self._events.put(incoming._replace(ics=row.ics, spoken_at=row.spoken_at))
        else:
            self._result.updated += 1
            self._merge_versions(row, incoming)

    def apply_deletion(self, row: EventRow, *, can_upload: bool = False) -> None:
        """Remove an event that its source deleted. With `can_upload`, a changed one is created there again.

        A local change or cancellation is kept with its base, so that it still applies if the event returns.
        """
        if row.ics and not has_local_change(row):
            self._result.removed += 1
            self._log_removal(row)
            self._events.remove(row.uid)
            self._undo_log.invalidate_event_history(row.uid)
            return
        origin, href = (SPOKEN_ORIGIN, row.href) if can_upload else (FILE_ORIGIN, None)
        self._events.put(EventRow(row.uid, row.ics, origin, row.base, href, spoken_at=row.spoken_at))
        if row.ics:
            self._add_notice(
                f"You changed {get_short_title(row.ics)}, but it was deleted elsewhere. I kept your version."
            )

    def can_upload(self, row: EventRow) -> bool:
        """Return whether the driver may write the server event `row`, or a copy of it, to its calendar."""
        participation = Participation(self._connection)
        return (
            row.origin == SERVER_ORIGIN
            and not participation.is_read_only(row.href)
            and not is_invitation(row.base or "", participation.own_addresses)
        )

    def _build_indexes(self, texts: Iterable[tuple[str, str]]) -> dict[str, EventIndex]:
        now, indexes, instance_count = self._events.clock(), {}, 0
        for uid, text in texts:
            if not self._events.has_base(uid, text):
                indexes[text] = index = build_current_index(Series.from_text(text), now)
                instance_count += sum(len(component.spans) for component in index.components)
                if instance_count > MAX_INSTANCE_COUNT:
                    raise CarAssistError(f"That calendar is over the limit of {MAX_INSTANCE_COUNT:,} occurrences.")
        return indexes

    def _get_text(self, uid: str) -> str | None:
        return row.ics if (row := self._events.get(uid)) else None

    def _store_version(self, row: EventRow | None, new_row: EventRow) -> None:
        """Store `new_row`. A version that cancels the whole event is logged as a removal."""
        text = new_row.ics or ""
        self._events.put(new_row, self._indexes.get(text), is_new=row is None)
        if row and row.ics and _is_wholly_cancelled(text) and not _is_wholly_cancelled(row.ics):
            self._log_removal(row)
        elif new_row.uid in self._logged_uids and not _is_wholly_cancelled(text):
            self._returned_uids.append(new_row.uid)

    def _log_removal(self, row: EventRow) -> None:
        if not _is_wholly_cancelled(row.ics or "") or row.uid not in self._logged_uids:
            self._removals.add(row)
            self.removed_rows.append(row)

    def _merge_versions(self, row: EventRow, incoming: EventRow) -> None:
        """Merge a local and a remote change. On a conflict, keep both versions as separate events."""
        theirs = incoming.ics or ""
        title = get_short_title(theirs)
        if row.ics is None and _is_wholly_cancelled(theirs):
            self._events.put(incoming)
            return
        if row.ics is None:
            message = f"You cancelled {title}, but it was changed elsewhere, so I kept it."
        else:
            try:
                if row.base is None:
                    raise MergeConflictError
                merged_text = merge_versions(row.base, row.ics, theirs)
            except MergeConflictError:
                copy = create_sibling_row(incoming, str(uuid.uuid4()), can_upload=self.can_upload(incoming))
                now = to_epoch_seconds(self._events.clock())
                self._events.put(copy._replace(ics=create_conflict_copy(row.ics, copy.uid), spoken_at=now))
                message = f"You changed {title}, and it was also changed elsewhere. I kept both versions."
            else:
                self._store_version(row, incoming._replace(ics=merged_text, spoken_at=row.spoken_at))
                title = get_short_title(merged_text)
                self._add_notice(
                    f"You changed {title}, but it was cancelled elsewhere."
                    if _is_wholly_cancelled(merged_text)
                    else f"You changed {title}, and it was also changed elsewhere. It has both changes."
                )
                return
        self._events.put(incoming)
        self._undo_log.invalidate_event_history(row.uid)
        self._add_notice(message)

    def _update_reminder(self, link: ReminderLink, old_text: str) -> None:
        """Move, rename or remove the reminder of `link`, whose event had the text `old_text` before this batch."""
        reminder, event, new_text = link.reminder, link.event, self._get_text(link.event.uid)
        old_start, new_start = (Series.from_text(text).start.local_time for text in (old_text, new_text or old_text))
        if not (updated := find_updated_occurrence(self._calendar, event, new_start - old_start)):
            if row := self._events.get(reminder.uid):
                is_event_removed = not new_text or _is_wholly_cancelled(new_text)
                self._removals.add(row, event.uid if is_event_removed else None)
                self._undo_log.apply_unlogged(CancelEvent(reminder))
                self._undo_log.invalidate_event_history(reminder.uid)
                self._result.warnings.append(f"Removed the reminder for {get_short_title(old_text)} with its event.")
            return
        entry, now = reminder.entry, self._events.clock().replace(microsecond=0)
        lead = timedelta(seconds=event.entry.start.timestamp() - entry.start.timestamp())
        start = add_elapsed_time(updated.entry.start, -lead)
        start = max(start, now) if updated.entry.start > now else start
        title = updated.entry.title if entry.title == event.entry.title else entry.title
        if (start, title) != (entry.start, entry.title):
            new_entry = replace(entry, title=title, start=start, end=start, linked_uid=event.uid)
            self._undo_log.apply_unlogged(ChangeEvent(reminder, new_entry))

    def _add_notice(self, message: str) -> None:
        self._result.warnings.append(message)
        self._connection.execute("INSERT INTO notices (text) VALUES (?)", (message,))


def has_local_change(row: EventRow) -> bool:
    """Return whether `row` was created, changed or cancelled here since its source's last version."""
    return row.spoken_at is not None and not (row.ics and is_same_event(row.ics, row.base))


def _is_wholly_cancelled(text: str) -> bool:
    return "CANCELLED" in text.upper() and all(map(is_cancelled, Series.from_text(text).vevents))
