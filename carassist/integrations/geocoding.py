"""Geocodes a typed home or work location."""

from contextlib import suppress
from dataclasses import replace

from carassist.config.parsers import parse_position
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.core.text import normalize_text
from carassist.domain.records import Place
from carassist.storage.places.cities import City
from carassist.storage.store import Store

MIN_MATCH_SCORE = 0.9  # typed input has no ASR errors, so a lower score is a different place
SAME_CITY_RADIUS_METRES = 30_000


def geocode_place(query: str, label: str, store: Store, near: Point | None) -> tuple[Place, City | None, str]:
    """Resolve `query` (coordinates, an address or a city) to (place, city, description for confirmation)."""
    with suppress(ValueError):
        point = parse_position(query)
        city = store.cities.find_nearest(point)
        return Place(label.title(), label, point), city, f"{point.lat},{point.lon}" + (f", in {city}" if city else "")
    near = near or ((home := store.places.get_saved_place("home")) and home.point) or None
    name = query.partition(",")[0]
    city = store.cities.find_in_address(query, near)
    if not city or normalize_text(city.name) != normalize_text(name):
        for score, candidate in store.places.search_by_name(name, city.point if city else near, 1):
            if score >= MIN_MATCH_SCORE and (
                not city or city.point.distance_to(candidate.point) < SAME_CITY_RADIUS_METRES
            ):
                description = ", ".join(dict.fromkeys(filter(None, (candidate.name, candidate.address))))
                place = replace(candidate, name=label.title(), category=label, address=description, hours="")
                return place, store.cities.find_nearest(candidate.point), description
    if not (city := city or next(iter(store.cities.find(query, near)), None)):
        raise CarAssistError(f"Cannot find '{query[:80]}'. Give a town with its state or country, or lat,lon.")
    note = f"the middle of {city}. For routes, give lat,lon, or an address once a map is imported"
    return Place(label.title(), label, city.point), city, note
