"""City lookup in the GeoNames database that kb/build_cities.py generates."""

import math
import re
import sqlite3
from dataclasses import dataclass, replace
from functools import cached_property
from zoneinfo import ZoneInfo

from rapidfuzz import fuzz, process

from carassist.core.geo import Point
from carassist.core.resources import KB_DIRECTORY
from carassist.core.text import compute_name_similarity, compute_phonetic_key, normalize_text

CITY_DATABASE_PATH = KB_DIRECTORY / "cities.sqlite"
COORDINATE_SCALE = 1000  # stored coordinates are thousandths of a degree
MAJOR_CITY_POPULATION = 50_000  # fuzzy matching returns a smaller city only within NEARBY_RADIUS_METRES
NEARBY_RADIUS_METRES = 80_000
MIN_FUZZY_SIMILARITY = 0.87

_ABBREVIATIONS = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}
_SELECT_CITIES_SQL = """
    SELECT name, region, country, lat, lon, population, zone, region_names || country_names
    FROM cities JOIN areas ON areas.id = area"""


@dataclass(frozen=True)
class City:
    name: str
    region: str  # the state, province or UK nation; empty in other countries
    country: str
    point: Point
    population: int
    zone: ZoneInfo
    is_ambiguous: bool = False  # another city may be meant, so the reply should name the region or country

    def __str__(self) -> str:
        return f"{self.name}, {self.region or self.country}"


def make_name_key(name: str) -> str:
    """Return the lookup key of `name`, independent of spacing, accents and abbreviations ("Saint", "St.")."""
    return "".join(_ABBREVIATIONS.get(word, word) for word in normalize_text(name).split() if word != "the")


class CityRepository:
    """Read-only queries on the bundled city database."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect(
            f"{CITY_DATABASE_PATH.as_uri()}?immutable=1", uri=True, check_same_thread=False
        )

    def close(self) -> None:
        self._connection.close()

    def find(self, name: str, near: Point | None = None) -> list[City]:
        """Return the cities matching `name`, most likely first. `name` may end with a state or country."""
        words = re.sub(r"^(?:the )?(?:city of|town of|downtown) ", "", normalize_text(name)).split()[:8]
        parses = [(words, "")] + [
            (words[: split_index - (words[split_index - 1] == "in")], area)
            for split_index in range(len(words) - 1, 0, -1)
            if (area := make_name_key(" ".join(words[split_index:]))) in self._area_names
        ]
        if make_name_key(name) in self._area_names:  # "Texas" must not match a distant village of that name
            return self._rank(
                [city for city in self._find_exact(make_name_key(name), "") if _is_likely(city, near)], near, False
            )
        for is_fuzzy in (False, True):
            for city_words, area in parses:
                key = make_name_key(" ".join(city_words))
                candidates = self._find_fuzzy(key, area, near) if is_fuzzy else self._find_exact(key, area)
                if candidates := [city for city in candidates if area or not _is_obscure(city, near)]:
                    return self._rank(candidates, near, is_fuzzy, has_area=bool(area))
        return []

    def find_in_address(self, address: str, near: Point | None = None) -> City | None:
        """Return the city in `address`, such as "12 Oak St, Madison, WI 53703, USA", by exact match only."""
        parts = [
            " ".join(word for word in normalize_text(part).split() if word.isalpha())
            for part in address.split(",")[-8:]
        ]
        parts = list(filter(None, parts))
        areas: list[str] = []
        for index in reversed(range(len(parts))):
            key = make_name_key(parts[index])
            candidates = [city for city in self._find_exact(key, *areas) if areas or _is_likely(city, near)]
            # In "Buffalo, New York, USA" the middle is a state; in "5th Avenue, New York, USA" it is the city.
            if (
                key in self._area_names
                and index
                and (not candidates or self._find_exact(make_name_key(parts[index - 1]), key, *areas))
            ):
                areas.append(key)
            elif candidates:
                return self._rank(candidates, near, False)[0]
        words = parts[0].split() if len(parts) == 1 else []
        splits = (
            (make_name_key(" ".join(words[:split_index])), make_name_key(" ".join(words[split_index:])))
            for split_index in range(1, min(len(words), 6))
        )
        # An address without commas, such as "Madison Wisconsin".
        candidates = [city for key, area in splits if area for city in self._find_exact(key, area)]
        return self._rank(candidates, near, False)[0] if candidates else None

    def find_nearest(self, point: Point) -> City | None:
        """Return the largest city whose built-up area contains `point`, else the nearest relative to its radius."""
        if not (rows := self._select_nearby_rows(point, 1)):
            return None
        # The built-up radius grows with the square root of the population: 7 km for one million.
        radii = [point.distance_to(_row_to_point(row)) / (7 * math.sqrt(row[5] + 1000)) for row in rows]
        return _row_to_city(min(zip(radii, rows, strict=True), key=lambda pair: (max(pair[0], 1), -pair[1][5]))[1])

    def list_nearest(self, point: Point, limit: int) -> list[City]:
        """Return up to `limit` cities within about 100 km of `point`, nearest first."""
        rows = sorted(self._select_nearby_rows(point, limit), key=lambda row: point.distance_to(_row_to_point(row)))
        return list(map(_row_to_city, rows[:limit]))

    def _select_nearby_rows(self, point: Point, min_count: int) -> list[tuple]:
        for degrees in (0.25, 0.9):
            lon_degrees = degrees / max(0.05, math.cos(math.radians(point.lat)))
            box = (point.lat - degrees, point.lat + degrees, point.lon - lon_degrees, point.lon + lon_degrees)
            rows = self._connection.execute(
                f"{_SELECT_CITIES_SQL} WHERE lat BETWEEN ? AND ? AND lon BETWEEN ? AND ?",
                [edge * COORDINATE_SCALE for edge in box],
            ).fetchall()
            if len(rows) >= min_count:
                break
        return rows

    def _find_exact(self, key: str, *areas: str) -> list[City]:
        rows = self._connection.execute(
            f"{_SELECT_CITIES_SQL} WHERE (lat, lon) IN (SELECT lat, lon FROM names WHERE key = ?)", (key,)
        )
        return [_row_to_city(row) for row in rows if all(area in row[7].split() for area in areas if area)]

    def _find_fuzzy(self, key: str, area: str, near: Point | None) -> list[City]:
        if len(key) < 5:
            return []
        initials = {key[0], *next((group for group in ("ckq", "scz", "fp", "gj", "aeiouy") if key[0] in group), "")}
        keys = [candidate_key for initial in sorted(initials) for candidate_key in self._list_keys(initial)]
        shortlist = process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=65, limit=25)
        scored = [
            (
                1.0 if compute_phonetic_key(candidate_key) == compute_phonetic_key(key) and score >= 75 else 0.0,
                candidate_key,
            )
            for candidate_key, score, _ in shortlist
        ]
        for score, candidate_key in sorted(
            (
                (max(phonetic_score, compute_name_similarity(key, candidate_key)), candidate_key)
                for phonetic_score, candidate_key in scored
            ),
            key=lambda pair: -pair[0],
        ):
            if score >= MIN_FUZZY_SIMILARITY and (
                candidates := [city for city in self._find_exact(candidate_key, area) if area or _is_likely(city, near)]
            ):
                return candidates
        return []

    def _list_keys(self, initial: str) -> list[str]:
        query = "SELECT group_concat(key, ' ') FROM (SELECT DISTINCT key FROM names WHERE key >= ? AND key < ?)"
        (keys,) = self._connection.execute(query, (initial, chr(ord(initial) + 1))).fetchone()
        return keys.split() if keys else []

    def _rank(self, candidates: list[City], near: Point | None, is_fuzzy: bool, has_area: bool = False) -> list[City]:
        ranked = sorted(candidates, key=lambda city: -_compute_prior(city, near))
        if not ranked:
            return []
        has_close_runner_up = len(ranked) > 1 and _compute_prior(ranked[1], near) > _compute_prior(ranked[0], near) / 8
        is_ambiguous = (
            is_fuzzy
            or has_close_runner_up
            or (has_area and len(self._find_exact(make_name_key(ranked[0].name), "")) > 1)
        )
        best = replace(ranked[0], is_ambiguous=is_ambiguous or not _is_likely(ranked[0], near))
        return [best, *(replace(city, is_ambiguous=True) for city in ranked[1:])]

    @cached_property
    def _area_names(self) -> frozenset[str]:
        rows = self._connection.execute("SELECT DISTINCT region_names || country_names FROM areas")
        return frozenset(name for (names,) in rows for name in names.split())


def _compute_prior(city: City, near: Point | None) -> float:
    """Return an unnormalized prior for `city` that increases with population and with proximity to `near`."""
    if near is None:
        return city.population + 1
    metres = near.distance_to(city.point)
    return float((city.population + 1000) / (metres / 1000 + 30) ** 1.2 * (10 if metres < NEARBY_RADIUS_METRES else 1))


def _is_likely(city: City, near: Point | None) -> bool:
    return city.population >= MAJOR_CITY_POPULATION or (
        near is not None and near.distance_to(city.point) < NEARBY_RADIUS_METRES
    )


def _is_obscure(city: City, near: Point | None) -> bool:
    """Return whether `city` is so small and distant that a match requires its state or country.

    Nearly every word is the name of a village somewhere ("Home", "Gotham").
    """
    return city.population < 5000 and near is not None and near.distance_to(city.point) > 5 * NEARBY_RADIUS_METRES


def _row_to_point(row: tuple) -> Point:
    return Point(row[3] / COORDINATE_SCALE, row[4] / COORDINATE_SCALE)


def _row_to_city(row: tuple) -> City:
    return City(row[0], row[1], row[2], _row_to_point(row), row[5], ZoneInfo(row[6]))
