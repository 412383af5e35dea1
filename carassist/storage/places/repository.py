"""Place queries across the user's places in the main database and the imported map's separate database."""

import heapq
import math
import re
import sqlite3
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

from carassist.core.errors import CarAssistError
from carassist.core.geo import Point, interpolate_point
from carassist.core.text import NAME_MATCH_THRESHOLD, NAME_TIE_MARGIN, normalize_text, tokenize_name
from carassist.domain.records import Place
from carassist.storage.database import transaction
from carassist.storage.maps.directory import PLACES_FILENAME, get_current_map_directory
from carassist.storage.maps.streets import StreetIndex
from carassist.storage.places import terms as terms
from carassist.storage.places.addresses import parse_street_address
from carassist.storage.places.categories import (
    PlaceType,
    find_place_type,
    get_category_label,
    is_generic_phrase,
    pluralize,
    to_category_name,
)
from carassist.storage.places.index import PlaceIndex
from carassist.storage.places.name_search import LOCAL_RADIUS_METRES, NameSearch, ScoredListing
from carassist.storage.places.qualifiers import Qualifier
from carassist.storage.places.terms import Listing

PARKED_CAR_LABEL = "your car"

_MAX_FILTERED_LISTINGS = 2000  # bounds a search whose qualifier rejects most places
_DUPLICATE_RADIUS_METRES = 100  # results with the same name within this radius are one place
_REVERSE_GEOCODE_RADIUS_METRES = 60
_ROUTE_CORRIDOR_METRES = 800  # maximum distance from a route for a place along it
_PARKING_NAME_PATTERN = re.compile(r"park|garage|\b(lot|ramp|deck)\b", re.IGNORECASE)
_INTERSECTION_PATTERN = re.compile(r"(?:(?:the )?(?:corner|junction|intersection) of )?(.+?) and (.+)")
_RESIDENCE_PATTERN = re.compile(r"(.+['\u2019]s?)(?: (?:house|place|home|flat))?", re.IGNORECASE)  # "Mum's house"
_MAX_SCANNED_WORDS = 30
_MAX_CACHED_LOOKUPS = 2000
_MIN_ADDRESS_SCORE = 0.9  # a similar street that has the house, or the exact street without it
_BUILTIN_LABELS = ("home", "work")
_UNSEARCHABLE_CATEGORIES = {
    *_BUILTIN_LABELS,
    "building",
    terms.ADDRESS,
    terms.POSTCODE,
    terms.STREET,
    *terms.TOWN_CATEGORIES,
}
_LABEL_SYNONYMS = {"house": "home", "place": "home", "office": "work", "workplace": "work", "job": "work"}
_LABEL_SYNONYMS |= dict.fromkeys(("car", "parked car"), PARKED_CAR_LABEL)


class PlaceRepository:
    """Searches the user's places in `connection` together with the active map under `home`."""

    def __init__(self, connection: sqlite3.Connection, home: Path) -> None:
        self._user_index = PlaceIndex(connection)
        self._home = home
        self._map_directory: Path | None = None
        self._cached_map_index: PlaceIndex | None = None
        self._lookup_cache: dict[Hashable, Place | None] = {}
        self._lookup_cache_version: object = None

    def close(self) -> None:
        if self._cached_map_index:
            self._cached_map_index.connection.close()
        self._cached_map_index = self._map_directory = None

    @property
    def has_map(self) -> bool:
        return get_current_map_directory(self._home) is not None

    def get_lookup_cache(self) -> dict[Hashable, Place | None]:
        """Return a cache for search results. It is emptied when it is full, or when the places or the map change."""
        other_writes = self._user_index.connection.execute("PRAGMA data_version").fetchone()[0]
        version = (get_current_map_directory(self._home), other_writes)
        if version != self._lookup_cache_version or len(self._lookup_cache) > _MAX_CACHED_LOOKUPS:
            self._lookup_cache, self._lookup_cache_version = {}, version
        return self._lookup_cache

    def is_empty(self) -> bool:
        """Return whether there are no searchable places. Labelled places such as home are not counted."""
        return all(index.is_empty() for index in self._list_indexes())

    def get_saved_place(self, label: str) -> Place | None:
        """Return the place saved under `label`, with the label as the driver gave it, or None."""
        keys = [_normalize_label(label)]
        if owner := _RESIDENCE_PATTERN.fullmatch(label):
            keys += [_normalize_label(f"{owner[1]} {noun}") for noun in ("", "house", "place")]
        return next(filter(None, map(self._get_place_by_key, keys)), None)

    def _get_place_by_key(self, key: str) -> Place | None:
        if (place_id := self._user_index.find_id_by_label(key)) is None:
            return None
        listing = self._user_index.get_listing(place_id)
        default_label = listing.place.name if _normalize_label(listing.place.name) == listing.label else ""
        spoken_label = next(iter(listing.aliases), default_label or (listing.label or "").capitalize())
        return replace(listing.place, label=spoken_label)

    def list_saved_places(self) -> list[Place]:
        return list(filter(None, map(self._get_place_by_key, self.list_labels())))

    def list_labels(self) -> list[str]:
        return self._user_index.list_labels()

    def set_saved_place(self, label: str, place: Place | None) -> Place | None:
        """Save `place` under `label`, or delete the label if `place` is None. Return the replaced place.

        The caller provides the transaction.
        """
        self._lookup_cache.clear()
        replaced = self._get_place_by_key(key := _normalize_label(label))
        if (place_id := self._user_index.find_id_by_label(key)) is not None:
            self._user_index.remove(place_id)
        if place:
            self._user_index.add(Listing(place, (place.label,) if place.label else (), label=key))
        return replaced

    def add(self, places: Iterable[Place]) -> int:
        """Add user places in one transaction and return the number of new ones. Duplicates are updated."""
        added_count = 0
        self._lookup_cache.clear()
        with transaction(self._user_index.connection):
            for place in places:
                if place.category in _BUILTIN_LABELS:
                    added_count += self.set_saved_place(place.category, place) != place
                    continue
                if (duplicate_id := self._user_index.find_duplicate_id(place)) is None:
                    added_count += 1
                else:
                    self._user_index.remove(duplicate_id)
                self._user_index.add(Listing(place))
        return added_count

    def search_by_name(self, query: str, near: Point | None, limit: int = 10) -> list[tuple[float, Place]]:
        """Return (similarity, place) for a name, brand, town, street or address, ordered by score, then distance."""
        if parse_home_or_work_label(query):  # must not match Home Bargains or Office Depot
            return [(1.0, place) for place in [self.get_saved_place(query)] if place]
        addresses = self.search_by_address(query, near)
        if addresses and addresses[0][0] == 1:
            return addresses[:limit]
        origin, search = near or self._get_default_origin(), self._create_name_search(near, limit)
        matches = [(score, Listing(place)) for score, place in addresses] + search.find_matches(query)
        if all(score < 1 for score, _ in matches):
            matches += self._match_intersection(query, search)
        matches.sort(key=lambda match: (-round(match[0], 2), origin.distance_to(match[1].place.point)))
        scores: dict[Place, float] = {}
        for score, listing in matches:
            scores.setdefault(listing.place, score)
        return [(scores[place], place) for place in islice(_deduplicate(scores), limit)]

    def search_by_address(self, query: str, near: Point | None) -> list[tuple[float, Place]]:
        """Return (similarity, place) for a written or spoken street address, ordered by score, then distance.

        A place is the house, never a business in it, or else the street at the closest mapped number.
        """
        number, street_names = parse_street_address(query) or ("", [])
        origin, search = near or self._get_default_origin(), self._create_name_search(near, 1)
        matches: list[tuple[float, Place]] = []
        for street_name in street_names:
            for score, listing in search.find_addresses(f"{number} {street_name}"):
                place, house = listing.place, listing.house_address
                if house:
                    place = Place(house, terms.ADDRESS, place.point, place.address, place.street)
                matches += [(score, place)] if score >= _MIN_ADDRESS_SCORE else []
            if any(score == 1 for score, _ in matches):
                break
        matches.sort(key=lambda match: (-round(match[0], 2), origin.distance_to(match[1].point)))
        scores = {place: score for score, place in reversed(matches)}
        return [(scores[place], place) for place in _deduplicate(place for _, place in matches)]

    def _create_name_search(self, near: Point | None, limit: int) -> NameSearch:
        radius_metres = LOCAL_RADIUS_METRES if near else math.inf
        return NameSearch(self._iter_nearest, near or self._get_default_origin(), limit, radius_metres)

    def find_best_match(self, query: str, near: Point | None) -> Place | None:
        """Return the place whose name best matches `query`, or None if none reaches the match threshold."""
        return next(
            (place for score, place in self.search_by_name(query, near, 1) if score >= NAME_MATCH_THRESHOLD), None
        )

    def find_names_in_text(self, text: str, near: Point | None) -> list[str]:
        """Return the n-grams of `text` that equal the full name of a local place or a user place, longest first.

        Generic phrases such as "post office" are excluded.
        """
        words = normalize_text(text).split()[:_MAX_SCANNED_WORDS]
        ngrams = [
            " ".join(words[start : start + size]) for size in range(8, 0, -1) for start in range(len(words) - size + 1)
        ]
        term_by_ngram = {
            ngram: terms.make_full_name_term(terms.tokenize_place_name(ngram))
            for ngram in ngrams
            if not is_generic_phrase(ngram)
        }
        indexed_terms = {
            term for index in self._list_indexes() for term in index.filter_indexed_terms(term_by_ngram.values())
        }
        origin, radius_metres = (near, LOCAL_RADIUS_METRES) if near else (self._get_default_origin(), math.inf)
        return [
            ngram
            for ngram, term in term_by_ngram.items()
            if term in indexed_terms
            and (
                self._user_index.filter_indexed_terms([term]) or any(self._iter_nearest([term], origin, radius_metres))
            )
        ]

    def is_place_name(self, text: str, near: Point | None) -> bool:
        """Return whether `text` is the full name of a local place."""
        return normalize_text(text) in self.find_names_in_text(text, near)

    def resolve_place_type(self, query: str, *, allow_partial: bool = False) -> PlaceType | None:
        """Return the place type that `query` requests, or None.

        With `allow_partial`, "Luigi's Pizza" also resolves, to a type whose `is_full_match` is false.
        """
        place_type = find_place_type(query)
        if place_type and place_type.is_full_match:
            return place_type
        # Categories and cuisines that are not in the vocabulary still match their own name.
        category_name = to_category_name(query)
        for category in {category_name, pluralize(category_name)} - _UNSEARCHABLE_CATEGORIES if category_name else ():
            if self._has_term(terms.make_category_term(category)):
                return PlaceType(label := f"{get_category_label(category_name)} place", pluralize(label), (category,))
        if not (place_type and allow_partial):
            return None
        if not place_type.is_generic:
            return place_type
        if terms.FOOD_CATEGORIES.intersection(place_type.categories) and self._has_term(
            terms.make_cuisine_term(place_type.unmatched_text)
        ):
            return PlaceType(
                label := f"{place_type.unmatched_text} {place_type.label}",
                pluralize(label),
                cuisines=(place_type.unmatched_text,),
            )
        return None  # "an antique shop" must not match every shop

    def find_nearest(
        self, place_type: PlaceType, near: Point, limit: int = 20, radius_metres: float = math.inf
    ) -> list[Place]:
        """Return up to `limit` places within `radius_metres` of `near`, ordered by straight-line distance.

        Places whose tags contradict a qualifier of `place_type` are omitted.
        """
        listings = self._iter_nearest(place_type.terms, near, radius_metres)
        places = (
            listing.place
            for listing in islice(listings, max(limit, _MAX_FILTERED_LISTINGS))
            if all(qualifier.evaluate_tags(listing.tags) is not False for qualifier in place_type.qualifiers)
        )
        return list(islice(_deduplicate(places), limit))

    def find_unconfirmed_qualifiers(self, place_type: PlaceType, place: Place) -> list[Qualifier]:
        """Return the qualifiers of `place_type` that the tags of `place`, a search result, do not confirm."""
        listings = self._iter_nearest(place_type.terms, place.point, 1) if place_type.qualifiers else ()
        tags = [tag for listing in listings if listing.place == place for tag in listing.tags]
        return [qualifier for qualifier in place_type.qualifiers if not qualifier.evaluate_tags(tags)]

    def find_along_route(self, place_type: PlaceType, polyline: Sequence[Point], limit: int = 20) -> list[Place]:
        """Return up to `limit` places within 800 m of `polyline`, in route order."""
        closest_approach: dict[Place, tuple[int, float]] = {}
        for sample_index, point in enumerate(_sample_polyline(_ROUTE_CORRIDOR_METRES / 2, polyline)):
            nearby = self.find_nearest(place_type, point, limit, _ROUTE_CORRIDOR_METRES)
            if len(closest_approach) >= limit and not any(place in closest_approach for place in nearby[:1]):
                break
            for place in nearby:
                distance = point.distance_to(place.point)
                if place not in closest_approach or distance < closest_approach[place][1]:
                    closest_approach[place] = sample_index, distance
        return sorted(closest_approach, key=closest_approach.__getitem__)[:limit]

    def reverse_geocode(self, point: Point) -> Place | None:
        """Return the place at `point`: a saved place, else a named place or house, else the street, else None."""
        nearby = [
            listing.place
            for listing in self._iter_nearest(
                [terms.NAMED_PLACE_TERM, terms.make_category_term(terms.ADDRESS)], point, _REVERSE_GEOCODE_RADIUS_METRES
            )
        ]
        saved = [
            place
            for place in self.list_saved_places()
            if point.distance_to(place.point) < _REVERSE_GEOCODE_RADIUS_METRES
        ]
        sites = [place for place in nearby if place.category not in (terms.STREET, *terms.TOWN_CATEGORIES)]
        if candidates := [place for place in saved + sites if place.name != PARKED_CAR_LABEL]:
            return candidates[0]
        street = self.find_street_name(point)
        return Place(street, terms.STREET, point, street=street) if street else None

    def find_street_name(self, point: Point) -> str:
        index = self._get_map_index()
        return StreetIndex(index.connection).find_street_name(point) if index else ""

    def list_nearby_names(self, point: Point | None, limit: int) -> list[str]:
        """Return up to `limit` place names near `point` for ASR biasing, with the user's places first."""
        origin = point or self._get_default_origin()
        results = (
            pair
            for index in self._list_indexes()
            for pair in index.iter_nearest([terms.NAMED_PLACE_TERM], origin, math.inf)
        )
        return list(dict.fromkeys(listing.place.name for _, listing in islice(results, 2 * limit)))[:limit]

    def format_label(self, place: Place) -> str:
        """Return the name of `place`, or a description such as "car park on High Street"."""
        if place.label:
            return place.label
        label = get_category_label(place.category)
        if place.category == "parking" and place.name and not _PARKING_NAME_PATTERN.search(place.name):
            return f"{place.name} {label}"  # car parks are often named after a street or shop
        if place.name or place.brand:
            return place.name or place.brand
        if place.street:
            return f"{label} on {place.street}"
        return f"{label} at {place.address}" if place.address else label

    def _match_intersection(self, query: str, search: NameSearch) -> list[ScoredListing]:
        """Match a street intersection such as "Fleet Street and Broadway"."""
        match, index = _INTERSECTION_PATTERN.fullmatch(normalize_text(query)), self._get_map_index()
        if not match or not index:
            return []
        first_streets, second_streets = (
            [listing.place for _, listing in search.find_matches(side) if listing.place.category == terms.STREET]
            for side in match.groups()
        )
        names = [{street.name for street in streets} for streets in (first_streets, second_streets)]
        for street in first_streets[:3] if second_streets else ():
            if intersection := StreetIndex(index.connection).find_intersection(names[0], names[1], street.point):
                return [
                    (1.0, Listing(Place(f"{intersection[0]} and {intersection[1]}", terms.ADDRESS, intersection[2])))
                ]
        return []

    def _has_term(self, term: str) -> bool:
        return any(index.filter_indexed_terms([term]) for index in self._list_indexes())

    def _get_default_origin(self) -> Point:
        home = self.get_saved_place("home")
        return home.point if home else Point(0, 0)

    def _iter_nearest(
        self, search_terms: Iterable[str], point: Point, radius_metres: float = math.inf
    ) -> Iterator[Listing]:
        searches = [index.iter_nearest(search_terms, point, radius_metres) for index in self._list_indexes()]
        return (listing for _, listing in heapq.merge(*searches, key=lambda result: result[0]))

    def _list_indexes(self) -> list[PlaceIndex]:
        index = self._get_map_index()
        return [self._user_index, index] if index else [self._user_index]

    def _get_map_index(self) -> PlaceIndex | None:
        directory = get_current_map_directory(self._home)
        if directory != self._map_directory:
            # A search in progress keeps the previous connection open.
            self._cached_map_index = _open_map_index(directory) if directory else None
            self._map_directory = directory
        return self._cached_map_index


def select_tied_matches(matches: Sequence[tuple[float, Place]]) -> list[Place]:
    """Return the places of the non-empty, sorted `matches` that tie with the best. An exact match ties only exactly."""
    best_score = matches[0][0]
    min_score = best_score if best_score == 1 else best_score - NAME_TIE_MARGIN
    return [place for score, place in matches if score >= min_score]


def parse_home_or_work_label(query: str) -> str:
    """Return "home" or "work" if `query` is a synonym such as "my house" or "the office", else ""."""
    return label if (label := _normalize_label(query)) in _BUILTIN_LABELS else ""


def _open_map_index(directory: Path) -> PlaceIndex:
    uri = (directory / PLACES_FILENAME).resolve().as_uri() + "?immutable=1&mode=ro"
    try:
        index = PlaceIndex(sqlite3.connect(uri, uri=True, check_same_thread=False))
        index.is_empty()
    except sqlite3.Error as error:
        raise CarAssistError(f"The map in {directory} is damaged ({error}). Import the extract again.") from error
    return index


def _normalize_label(query: str) -> str:
    label = " ".join(tokenize_name(query))
    return _LABEL_SYNONYMS.get(label, label)


def _deduplicate(places: Iterable[Place]) -> Iterator[Place]:
    seen: dict[tuple[str, ...], list[Point]] = {}
    for place in places:
        points = seen.setdefault(tokenize_name(place.name) or (place.category, place.street), [])
        if all(place.point.distance_to(point) > _DUPLICATE_RADIUS_METRES for point in points):
            points.append(place.point)
            yield place


def _sample_polyline(interval_metres: float, polyline: Sequence[Point]) -> Iterator[Point]:
    """Yield a point every `interval_metres` along `polyline`, then its last point."""
    offset = 0.0
    for start, end in pairwise(polyline):
        length = start.distance_to(end)
        while offset < length:
            yield interpolate_point(start, end, offset / length)
            offset += interval_metres
        offset -= length
    yield from polyline[-1:]
