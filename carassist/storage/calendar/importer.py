"""Import events from files and subscriptions without losing local changes."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from carassist.ical.merge import format_title_and_date, get_modified_time, get_short_title, is_same_event, replace_uid
from carassist.ical.messages import PROPOSAL_METHODS, apply_message
from carassist.ical.reader import GENERATED_UID_SUFFIX, ParsedCalendar
from carassist.storage.calendar.file_sources import FileSource
from carassist.storage.calendar.participation import save_own_addresses
from carassist.storage.calendar.reconciler import ImportResult, Reconciler, has_local_change
from carassist.storage.calendar.repository import FILE_ORIGIN, SPOKEN_ORIGIN, EventRepository, EventRow
from carassist.storage.undo_log import UndoLog


class _FileVersion(NamedTuple):
    text: str
    calendar: ParsedCalendar
    source: FileSource | None  # None for a scheduling message


class EventImporter:
    def __init__(
        self, connection: sqlite3.Connection, events: EventRepository, reconciler: Reconciler, undo_log: UndoLog
    ) -> None:
        self._connection, self._events, self._reconciler, self._undo_log = connection, events, reconciler, undo_log

    def set_own_addresses(self, addresses: Iterable[str]) -> None:
        """Record the addresses of the `email` setting."""
        save_own_addresses(self._connection, "setting", addresses)

    def import_file_events(self, texts: Mapping[str, str]) -> ImportResult:
        """Add or update events from `texts`, keyed by UID. They belong to no source, so nothing is removed."""
        return self.import_calendars([ParsedCalendar(dict(texts))])

    def import_calendars(self, calendars: Sequence[ParsedCalendar], paths: Sequence[str] = ()) -> ImportResult:
        """Import the `calendars` of one file or archive atomically. `paths` identify them for later imports."""
        result = ImportResult()
        with self._reconciler.begin_batch((item for calendar in calendars for item in calendar.events.items()), result):
            save_own_addresses(self._connection, "calendar name", [calendar.name for calendar in calendars])
            versions: dict[str, list[_FileVersion]] = defaultdict(list)
            sources = []
            for index, calendar in sorted(enumerate(calendars), key=lambda pair: pair[1].method != "PUBLISH"):
                source = None
                if paths and calendar.method == "PUBLISH" and calendar.events:
                    source = FileSource(self._connection, calendar, paths[index], self._events.clock())
                    calendar = self._identify_moved_events(calendar, source)
                    sources.append(source)
                for uid, text in calendar.events.items():
                    versions[uid].append(_FileVersion(text, calendar, source))
            listed_uids = {*versions, *(uid for calendar in calendars for uid in calendar.errors)}
            for source in sources:
                for row in self._events.find_by_source(source.id, excluded_uids=listed_uids):
                    self._apply_absence(row, source, result)
            for uid, event_versions in versions.items():
                self._apply_file_versions(uid, event_versions, result)
            if removed_rows := self._reconciler.removed_rows:
                description = get_short_title(removed_rows[0].ics or "") if len(removed_rows) == 1 else ""
                summary = f"the removal of {description or f'{len(removed_rows)} events'}"
                self._undo_log.log_removals(summary, [row.uid for row in removed_rows])
        return result

    def mirror_feed(self, origin: str, calendar: ParsedCalendar, replaces: Iterable[str] = ()) -> ImportResult:
        """Make the events of the subscription `origin` match `calendar`.

        The subscription takes ownership of matching events from files and from the origins in `replaces`. An event
        that is invalid in `calendar` keeps its last valid version.
        """
        result, adopted_origins = ImportResult(), (origin, FILE_ORIGIN, *replaces)
        with self._reconciler.begin_batch(calendar.events.items(), result):
            save_own_addresses(self._connection, "calendar name", [calendar.name])
            for row in self._events.find_by_origin(origin, excluded_uids={*calendar.events, *calendar.errors}):
                self._reconciler.apply_deletion(row)
            for uid, text in calendar.events.items():
                if (stored := self._events.get(uid)) and stored.origin not in adopted_origins:
                    result.unchanged += 1  # the server, or another subscription, has it too
                else:
                    self._reconciler.apply_version(stored, EventRow(uid, text, origin, text))
        return result

    def _identify_moved_events(self, calendar: ParsedCalendar, source: FileSource) -> ParsedCalendar:
        """Return `calendar` with the stored UID on each event that has no UID of its own and has changed."""
        generated_uids = [uid for uid in calendar.events if uid.endswith(GENERATED_UID_SUFFIX)]
        new_uids = [uid for uid in generated_uids if not self._events.get(uid)]
        if (
            source.is_older
            or not new_uids
            or not (missing_rows := self._events.find_by_source(source.id, calendar.events))
        ):
            return calendar
        old_uids = source.match_moved_events(missing_rows, new_uids)
        events = {
            old_uids.get(uid, uid): replace_uid(text, old_uids[uid]) if uid in old_uids else text
            for uid, text in calendar.events.items()
        }
        return replace(calendar, events=events)

    def _apply_absence(self, row: EventRow, source: FileSource, result: ImportResult) -> None:
        """Remove `row`, which `source` brought and no longer lists, if that is evidence of its deletion."""
        if not (row.ics and row.base):
            return
        if not source.is_older and source.covers(row.base):
            self._reconciler.apply_deletion(row)
        elif source.is_upcoming(row.ics):
            reason = "the file is older than the last one" if source.is_older else "it is outside the file's dates"
            result.warnings.append(f"Kept {format_title_and_date(row.ics)}, which the file lacks: {reason}.")

    def _apply_file_versions(self, uid: str, versions: list[_FileVersion], result: ImportResult) -> None:
        row, last_text = self._events.get(uid), versions[-1].text
        source_ids = [version.source.id for version in versions if version.source]
        source_id = (row and row.source) or next(iter(source_ids), None)
        if row and row.origin == FILE_ORIGIN and row.source != source_id:
            self._events.put(row := row._replace(source=source_id))
        if row and len(versions) == 1 and is_same_event(last_text, row.ics):
            result.unchanged += 1
            if row.ics != last_text and row.spoken_at is None and row.origin == FILE_ORIGIN:
                self._update_timestamps(row, last_text)
            return
        base = (row.base or row.ics) if row else None
        text = base or versions[0].text
        for version in versions if base else versions[1:]:
            source = version.source
            is_complete = source and source.is_newer and source.id == source_id and len(versions) == 1
            text = apply_message(
                text, version.text, version.calendar.method, source.version if source and is_complete else ""
            )
        if row and (reason := _get_reason_to_keep(row, text, versions[-1])):
            result.unchanged += 1
            result.warnings.append(f"Kept {get_short_title(row.ics or text)} as it is here: {reason}.")
        else:
            origin, href = (row.origin, row.href) if row else (FILE_ORIGIN, None)
            source_id = source_id if origin == FILE_ORIGIN else None
            self._reconciler.apply_version(row, EventRow(uid, text, origin, text, href, source=source_id))

    def _update_timestamps(self, row: EventRow, text: str) -> None:
        """Adopt the newer timestamps of `text`, which equals `row` otherwise, so that older files stay older."""
        if row.ics and get_modified_time(text) > get_modified_time(row.ics):
            self._events.put(row._replace(ics=text, base=text))


def _get_reason_to_keep(row: EventRow, text: str, version: _FileVersion) -> str | None:
    """Return why `row` stays as it is, or None. `text` is the result of applying the file's `version` to its base."""
    if row.origin not in (FILE_ORIGIN, SPOKEN_ORIGIN):
        return "it comes from a synced calendar"
    if version.calendar.method in PROPOSAL_METHODS:
        return "the file only proposes a change"
    if has_local_change(row):
        # An export holds earlier spoken changes, which a three-way merge would take for changes at the source.
        has_no_merge_base = row.base is None or version.calendar.is_own_export
        if is_same_event(text, row.base) or (
            has_no_merge_base and get_modified_time(version.text) <= (row.spoken_at or 0)
        ):
            return f"you {'changed' if row.ics else 'cancelled'} it since"
    elif is_same_event(text, row.ics) and get_modified_time(version.text) < get_modified_time(text):
        return "the file has an older version"
    return None
