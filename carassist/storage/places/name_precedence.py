"""Precedence among places that share a name: a hospital outranks its car park, and a town its station."""

from carassist.domain.records import Place
from carassist.storage.places.terms import STREET, TOWN_CATEGORIES

SITE_RADIUS_METRES = 800
_DISTRICT_RADIUS_METRES = 3000
_TOWN_RADIUS_METRES = 15_000

_SETTLEMENT_CATEGORIES = {"city", "town", "village", "island"}
# Earlier categories are more likely to be the source of a shared name. "" is the rank of unlisted categories.
_CATEGORY_PRECEDENCE = [
    "city", "town", "village", "island", "suburb", "aerodrome", "hospital", "university", "stadium", "mall", "zoo",
    "theme_park", "attraction", "castle", "fort", "museum", "archaeological_site", "beach", "park", "quarter",
    "neighbourhood", "hamlet", "supermarket", "department_store", "hotel", "school", "sports_centre", "church", "bank",
    "fuel", "", "station", "locality", STREET, "building", "parking", "car_wash", "charging_station", "atm", "toilets",
]  # fmt: skip
_RANK_BY_CATEGORY = {category: rank for rank, category in enumerate(_CATEGORY_PRECEDENCE)}


def is_named_after(place: Place, source: Place) -> bool:
    """Return whether `place` probably takes its name from `source`, judging by category and distance."""
    if _get_precedence_key(source) >= _get_precedence_key(place):
        return False
    if source.category in TOWN_CATEGORIES | _SETTLEMENT_CATEGORIES and not place.brand:
        radius = _TOWN_RADIUS_METRES if source.category in _SETTLEMENT_CATEGORIES else _DISTRICT_RADIUS_METRES
    elif place.category == source.category:  # two branches of one chain
        return False
    else:
        radius = SITE_RADIUS_METRES
    return place.street == source.name or place.point.distance_to(source.point) <= radius


def _get_precedence_key(place: Place) -> tuple[int, str, str]:
    """Return a sort key: the category's rank, then category and name as tie-breakers."""
    return _RANK_BY_CATEGORY.get(place.category, _RANK_BY_CATEGORY[""]), place.category, place.name
