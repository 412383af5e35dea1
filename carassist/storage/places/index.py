"""An inverted index of places. Each term's postings are in Z-order, for sublinear nearest-neighbour search."""

import heapq
import json
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from carassist.core.geo import Point
from carassist.domain.records import Place
from carassist.storage.places.terms import Listing, compute_index_terms, make_category_term
from carassist.storage.places.z_order import Quadrant, compute_cell

_COLUMNS = "name, category, lat, lon, address, street, phone, hours, cuisine, brand, aliases, also, label"
_IN_QUADRANT_SQL = "term = ? AND cell BETWEEN ? AND ?"
_MAX_LEAF_SIZE = 24  # a quadrant with at most this many places is read without subdividing


class PlaceIndex:
    """The `places` and `place_terms` tables of one database."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def add(self, listing: Listing, terms_table: str = "place_terms", place_id: int | None = None) -> int:
        """Insert `listing`, or overwrite the row `place_id`, and return its id."""
        place = listing.place
        details = (place.address, place.street, place.phone, place.hours, place.cuisine, place.brand)
        multiline_fields = ("\n".join(listing.aliases), "\n".join((*listing.extra_categories, *listing.tags)))
        row = (place.name, place.category, *place.point, *details, *multiline_fields, listing.label)
        if place_id is None:
            place_id = self.connection.execute(f"INSERT INTO places ({_COLUMNS}) VALUES (?{', ?' * 12})", row).lastrowid
        else:
            self.connection.execute(f"UPDATE places SET ({_COLUMNS}) = (?{', ?' * 12}) WHERE id = ?", (*row, place_id))
        assert place_id is not None
        cell = compute_cell(place.point)
        rows = [(term, cell, place_id) for term in compute_index_terms(listing)]
        self.connection.executemany(f"INSERT INTO {terms_table} VALUES (?, ?, ?)", rows)
        return place_id

    def update(self, place_id: int, listing: Listing) -> None:
        self._remove_terms(place_id)
        self.add(listing, place_id=place_id)

    def add_all(self, listings: Iterable[Listing]) -> None:
        """Bulk-insert `listings`. Terms are sorted before insertion, which is many times faster for a whole map."""
        self.connection.execute("CREATE TEMP TABLE unsorted_terms (term, cell, place)")
        for listing in listings:
            self.add(listing, "unsorted_terms")
        self.connection.execute("INSERT INTO place_terms SELECT * FROM unsorted_terms ORDER BY 1, 2, 3")
        self.connection.execute("DROP TABLE unsorted_terms")

    def remove(self, place_id: int) -> Listing:
        listing = self._remove_terms(place_id)
        self.connection.execute("DELETE FROM places WHERE id = ?", (place_id,))
        return listing

    def _remove_terms(self, place_id: int) -> Listing:
        listing = self.get_listing(place_id)
        rows = [(term, compute_cell(listing.place.point), place_id) for term in compute_index_terms(listing)]
        self.connection.executemany("DELETE FROM place_terms WHERE term = ? AND cell = ? AND place = ?", rows)
        return listing

    def get_listing(self, place_id: int) -> Listing:
        row = self._fetch_one(f"SELECT {_COLUMNS} FROM places WHERE id = ?", place_id)
        name, category, lat, lon, *details, aliases, categories_and_tags, label = row
        place = Place(name, category, Point(lat, lon), *details)
        lines = categories_and_tags.splitlines()
        extra_categories, tags = (tuple(line for line in lines if ("=" in line) == is_tag) for is_tag in (False, True))
        return Listing(place, tuple(aliases.splitlines()), extra_categories, label, tags)

    def find_id_by_label(self, label: str) -> int | None:
        return self._fetch_one("SELECT max(id) FROM places WHERE label = ?", label)[0]

    def list_labels(self) -> list[str]:
        return [row[0] for row in self.connection.execute("SELECT label FROM places WHERE label IS NOT NULL")]

    def find_duplicate_id(self, place: Place) -> int | None:
        """Return the id of the unlabelled place with the name, category and position of `place`, or None."""
        # CROSS JOIN fixes the join order; otherwise SQLite scans every unlabelled place.
        sql = "SELECT max(id) FROM place_terms CROSS JOIN places ON id = place WHERE term = ? AND cell = ? AND name = ?"
        parameters = (make_category_term(place.category), compute_cell(place.point), place.name)
        return self._fetch_one(sql + " AND label IS NULL", *parameters)[0]

    def is_empty(self) -> bool:
        return self._fetch_one("SELECT 1 FROM places WHERE label IS NULL LIMIT 1") is None

    def filter_indexed_terms(self, terms: Iterable[str]) -> list[str]:
        """Return those of `terms` that have at least one posting, sorted."""
        sql = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM place_terms WHERE term = value)"
        return [row[0] for row in self.connection.execute(sql, (json.dumps(sorted(terms)),))]

    def iter_nearest(self, terms: Iterable[str], point: Point, radius_metres: float) -> Iterator[tuple[float, Listing]]:
        """Yield (distance in metres, listing) for places indexed under any of `terms`, nearest to `point` first.

        This is a best-first search of the quadtree that stops at `radius_metres`.
        """
        sequence = count()
        heap: list[tuple[float, int, str, Quadrant | int]] = [
            (0.0, next(sequence), term, Quadrant()) for term in self.filter_indexed_terms(terms)
        ]
        seen_ids = set()
        while heap and heap[0][0] <= radius_metres:
            distance, _, term, item = heapq.heappop(heap)
            if isinstance(item, Quadrant):
                for distance, child in self._expand_quadrant(term, item, point):
                    heapq.heappush(heap, (distance, next(sequence), term, child))
            elif item not in seen_ids:
                seen_ids.add(item)
                yield distance, self.get_listing(item)

    def _expand_quadrant(self, term: str, quadrant: Quadrant, point: Point) -> Iterator[tuple[float, Quadrant | int]]:
        """Yield (distance in metres, child): place ids if `quadrant` is small enough, else its four subquadrants."""
        parameters = (term, quadrant.first_cell, quadrant.last_cell)
        if self._fetch_one(
            f"SELECT 1 FROM place_terms WHERE {_IN_QUADRANT_SQL} LIMIT 1 OFFSET {_MAX_LEAF_SIZE}", *parameters
        ):
            bounds_sql = ", ".join(
                f"(SELECT {aggregate}(cell) FROM place_terms WHERE {_IN_QUADRANT_SQL})" for aggregate in ("min", "max")
            )
            quadrant = quadrant.shrink_to_cells(*self._fetch_one(f"SELECT {bounds_sql}", *parameters, *parameters))
            if quadrant.size > 1:
                yield from (
                    (child.compute_distance_metres(point), child) for child in map(quadrant.get_child, range(4))
                )
                return
        sql = f"SELECT id, lat, lon FROM place_terms CROSS JOIN places ON id = place WHERE {_IN_QUADRANT_SQL}"
        for place_id, lat, lon in self.connection.execute(sql, parameters).fetchall():
            yield point.distance_to(Point(lat, lon)), place_id

    def _fetch_one(self, sql: str, *values: object) -> Any:
        return self.connection.execute(sql, values).fetchone()
