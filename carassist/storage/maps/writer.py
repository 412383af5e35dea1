"""Writes a map's place database. Listings are staged in a temporary table so that duplicates can be merged."""

import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import groupby
from pathlib import Path

from carassist.core.geo import METRES_PER_DEGREE, Point
from carassist.core.resources import KB_DIRECTORY
from carassist.domain.records import Place
from carassist.storage.maps.directory import PLACES_FILENAME
from carassist.storage.maps.streets import StreetIndex
from carassist.storage.places.index import PlaceIndex
from carassist.storage.places.terms import ADDRESS, POSTCODE, STREET, TOWN_CATEGORIES, Listing, tokenize_place_name

# Two features with the same name and category are merged if the gap between them is at most this.
_DEFAULT_MERGE_GAP_METRES = 60
_MERGE_GAP_METRES_BY_CATEGORY = {STREET: 500, **dict.fromkeys(TOWN_CATEGORIES, 2000), "station": 300, "hospital": 300}
_UNNAMED_MERGE_GAP_METRES = 15
_MAX_FEATURE_RADIUS_METRES = 5000  # caps the radius that is used for merging

StagedListing = tuple[Listing, float]  # (listing, radius in metres)


class MapWriter:
    """Creates the place database in `directory`. Stage listings with the `add` methods, then call `write`."""

    def __init__(self, directory: Path) -> None:
        self._connection = sqlite3.connect(directory / PLACES_FILENAME)
        # The file has no readers until it is complete, so it needs no journal.
        self._connection.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            + (KB_DIRECTORY / "migrations" / "0001" / "places.sql").read_text("utf-8")
            + "CREATE TEMP TABLE staged (name, lat, payload); CREATE TEMP TABLE postcodes (code PRIMARY KEY);"
        )
        self._streets = StreetIndex(self._connection)
        self._streets.create_table()
        self.staged_count = 0

    def close(self) -> None:
        self._connection.close()

    def add(self, listing: Listing, radius: float = 0.0) -> None:
        place = listing.place
        name = "".join(tokenize_place_name(place.name)) or f"#{place.category}"
        row = (name, place.point.lat, pickle.dumps((listing, min(radius, _MAX_FEATURE_RADIUS_METRES))))
        self._connection.execute("INSERT INTO staged VALUES (?, ?, ?)", row)
        self.staged_count += 1

    def add_street(self, name: str, polyline: Sequence[Point], aliases: Sequence[str] = ()) -> None:
        self._streets.add(name, polyline)
        place = Place(name, STREET, polyline[len(polyline) // 2], street=name)
        self.add(Listing(place, tuple(aliases)), polyline[0].distance_to(polyline[-1]) / 2)

    def add_postcode(self, code: str, point: Point) -> None:
        if self._connection.execute("INSERT OR IGNORE INTO postcodes VALUES (?)", (code,)).rowcount:
            self.add(Listing(Place(code, POSTCODE, point)))

    def iter_merged_listings(self) -> Iterator[tuple[int, Listing]]:
        """Yield (number of staged listings merged, merged listing) for each distinct place."""
        rows = self._connection.execute("SELECT name, payload FROM staged ORDER BY name, lat")
        for _, same_name_rows in groupby(rows, key=lambda row: row[0]):
            for cluster in _cluster_listings([pickle.loads(payload) for _, payload in same_name_rows]):
                yield len(cluster), self._fill_street(_merge_cluster(cluster))

    def write(self, listings: Iterator[Listing]) -> dict[str, int]:
        """Index `listings`, commit, and return the number of places per category."""
        PlaceIndex(self._connection).add_all(listings)
        self._connection.commit()
        return dict(self._connection.execute("SELECT category, count(*) FROM places GROUP BY category"))

    def _fill_street(self, listing: Listing) -> Listing:
        place = listing.place
        if place.street or place.category in TOWN_CATEGORIES:
            return listing
        return replace(listing, place=replace(place, street=self._streets.find_street_name(place.point)))


def _cluster_listings(staged_listings: list[StagedListing]) -> list[list[StagedListing]]:
    """Group same-name listings into the connected components of `_is_same_place`, using union-find."""
    parents = list(range(len(staged_listings)))

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    # Sweep line from south to north: compare each listing only with those whose extent overlaps its own.
    active_indices: list[int] = []
    for index in sorted(
        range(len(staged_listings)), key=lambda index: _compute_north_south_extent(staged_listings[index])
    ):
        south = _compute_north_south_extent(staged_listings[index])[0]
        active_indices = [
            other for other in active_indices if _compute_north_south_extent(staged_listings[other])[1] >= south
        ]
        for other in active_indices:
            if find_root(other) != find_root(index) and _is_same_place(staged_listings[index], staged_listings[other]):
                parents[find_root(other)] = find_root(index)
        active_indices.append(index)
    clusters: dict[int, list[StagedListing]] = {}
    for index, staged in enumerate(staged_listings):
        clusters.setdefault(find_root(index), []).append(staged)
    return list(clusters.values())


def _compute_merge_radius(staged: StagedListing) -> float:
    place, radius = staged[0].place, staged[1]
    if not place.name:
        return radius + _UNNAMED_MERGE_GAP_METRES / 2
    return radius + _MERGE_GAP_METRES_BY_CATEGORY.get(place.category, _DEFAULT_MERGE_GAP_METRES) / 2


def _compute_north_south_extent(staged: StagedListing) -> tuple[float, float]:
    north = staged[0].place.point.lat * METRES_PER_DEGREE
    return north - _compute_merge_radius(staged), north + _compute_merge_radius(staged)


def _is_same_place(first: StagedListing, second: StagedListing) -> bool:
    a, b = first[0], second[0]
    is_compatible = {a.place.category, *a.extra_categories} & {b.place.category, *b.extra_categories} or (
        "building" in (a.place.category, b.place.category)
        and not {a.place.category, b.place.category} & {STREET, *TOWN_CATEGORIES}
    )
    max_distance = _compute_merge_radius(first) + _compute_merge_radius(second)
    tags = {*a.tags, *b.tags}
    has_conflict = not a.place.name and len({tag.partition("=")[0] for tag in tags}) < len(
        tags
    )  # a free and a paid lot
    return bool(is_compatible) and not has_conflict and a.place.point.distance_to(b.place.point) <= max_distance


def _merge_cluster(cluster: list[StagedListing]) -> Listing:
    """Return the most detailed listing, with empty fields filled from the others.

    Ties go to the listing nearest the centroid, so a street is located at its middle segment.
    """
    listings = [listing for listing, _ in cluster]
    if len(listings) == 1 or listings[0].place.category == ADDRESS:
        return listings[0]
    points = [listing.place.point for listing in listings]
    centroid = Point(*(sum(axis) / len(points) for axis in zip(*points, strict=True)))
    listings.sort(
        key=lambda listing: (
            listing.place.category == "building",
            -_count_details(listing.place),
            centroid.distance_to(listing.place.point),
        )
    )
    details = {
        field.name: next((value for listing in listings if (value := getattr(listing.place, field.name))), "")
        for field in fields(Place)
    }
    place = Place(**details)  # type: ignore[arg-type]
    aliases = dict.fromkeys(alias for listing in listings for alias in listing.aliases)
    categories = dict.fromkeys(
        category for listing in listings for category in (listing.place.category, *listing.extra_categories)
    )
    tags_by_key = {tag.partition("=")[0]: tag for listing in reversed(listings) for tag in listing.tags}
    extra_categories = tuple(category for category in categories if category != place.category)
    return Listing(place, tuple(aliases), extra_categories, tags=tuple(tags_by_key.values()))


def _count_details(place: Place) -> int:
    return sum(map(bool, (place.address, place.phone, place.hours, place.cuisine, place.brand)))
