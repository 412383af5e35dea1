"""Imported lists of places. A new version of a list replaces what the previous one brought."""

import sqlite3
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from carassist.core.text import normalize_text
from carassist.domain.records import Place
from carassist.storage.database import transaction
from carassist.storage.places.index import PlaceIndex
from carassist.storage.places.repository import PlaceRepository
from carassist.storage.places.terms import Listing


class ListChanges(NamedTuple):
    added_count: int
    moved_count: int
    removed: list[Place]


class PlaceLists:
    def __init__(self, connection: sqlite3.Connection, repository: PlaceRepository) -> None:
        self._connection, self._repository, self._index = connection, repository, PlaceIndex(connection)

    def replace(self, path: Path, places: Sequence[Place], unreadable_names: Collection[str] = ()) -> ListChanges:
        """Atomically make `places` the contents of the list at `path`.

        A stored place is kept if its name is in `unreadable_names`, or if another list holds it. If `unreadable_names`
        contains "", which stands for a row whose name is unknown, so is every place whose name `places` lacks.
        """
        source, names = ascii(str(path.resolve())), {normalize_text(place.name) for place in places}
        kept_names = set(map(normalize_text, unreadable_names))
        with transaction(self._connection):
            previous_ids = self._adopt_previous_version(source, path.name, names)
            stored_count = self._count_places()
            current_ids = {self._store_place(place, source) for place in places}
            added_count = self._count_places() - stored_count
            removed = []
            for place_id in sorted(previous_ids - current_ids):
                place = self._index.get_listing(place_id).place
                name = normalize_text(place.name)
                if name not in kept_names and ("" not in kept_names or name in names):
                    removed += [place] * self._release_place(place_id, source)
            removed_count, removed = len(removed), [old for old in removed if normalize_text(old.name) not in names]
        moved_count = min(added_count, removed_count - len(removed))
        return ListChanges(added_count - moved_count, moved_count, removed)

    def _adopt_previous_version(self, source: str, file_name: str, names: set[str]) -> set[int]:
        """Return the ids of the unlabelled places that an earlier version of the list brought.

        That version has the same path. If the path is new, it has the same file name and mostly the same `names`,
        or it was imported before sources were recorded, in which case only the places in `names` are adopted.
        """
        rows = self._connection.execute(
            "SELECT id, name, source FROM places LEFT JOIN place_sources ON place = id WHERE label IS NULL"
        ).fetchall()
        if place_ids := {place_id for place_id, _, other in rows if other == source}:
            return place_ids
        suffixes = tuple(ascii(separator + file_name)[1:-1] for separator in "/\\")
        for candidate in sorted({other for _, _, other in rows if other and other[:-1].endswith(suffixes)}):
            members = {place_id: normalize_text(name) for place_id, name, other in rows if other == candidate}
            if 2 * sum(name in names for name in members.values()) > len(members):
                self._connection.execute("UPDATE place_sources SET source = ? WHERE source = ?", (source, candidate))
                return set(members)
        return {place_id for place_id, name, other in rows if other is None and name and normalize_text(name) in names}

    def _store_place(self, place: Place, source: str) -> int | None:
        """Add or update `place` and return its id, or None for home and work, which outlive their list."""
        if place.category in ("home", "work"):
            self._repository.set_saved_place(place.category, place)
            return None
        if (place_id := self._index.find_duplicate_id(place)) is None:
            place_id = self._index.add(Listing(place))
        else:
            self._index.update(place_id, Listing(place))
        self._connection.execute("INSERT OR IGNORE INTO place_sources VALUES (?, ?)", (place_id, source))
        return place_id

    def _release_place(self, place_id: int, source: str) -> bool:
        """Take the place out of the list `source`. Delete it and return True if no other list holds it."""
        self._connection.execute("DELETE FROM place_sources WHERE place = ? AND source = ?", (place_id, source))
        if self._connection.execute("SELECT 1 FROM place_sources WHERE place = ?", (place_id,)).fetchone():
            return False
        self._index.remove(place_id)
        return True

    def _count_places(self) -> int:
        return int(self._connection.execute("SELECT count(*) FROM places").fetchone()[0])
