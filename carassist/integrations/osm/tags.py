"""Converts OpenStreetMap tags to listings, addresses and street names."""

import re
from collections.abc import Mapping

from carassist.core.geo import Point
from carassist.domain.records import Place
from carassist.storage.places.qualifiers import select_qualifier_tags
from carassist.storage.places.terms import ADDRESS, TOWN_CATEGORIES, Listing

Tags = Mapping[str, str]

# Accepted values per key, in priority order. None accepts every value except _IGNORED_VALUES.
_CATEGORY_VALUES_BY_KEY: dict[str, frozenset[str] | None] = {
    "amenity": None,
    "shop": None,
    "tourism": None,
    "leisure": None,
    "healthcare": None,
    "aeroway": frozenset({"aerodrome", "terminal"}),
    "railway": frozenset({"station", "halt"}),
    "highway": frozenset({"services", "rest_area"}),
    "historic": None,
    "office": None,
    "craft": None,
    "club": None,
    "natural": frozenset({"beach", "bay", "peak"}),
    "man_made": frozenset({"lighthouse", "pier", "bridge", "works", "tower"}),
    "place": TOWN_CATEGORIES | {"square", "island", "locality"},
    "landuse": frozenset({"cemetery", "retail", "industrial", "commercial", "recreation_ground"}),
}
FILTER_KEYS = (*_CATEGORY_VALUES_BY_KEY, "name", "addr:housenumber")

_IGNORED_VALUES = {
    "no", "vacant", "disused", "bench", "waste_basket", "waste_disposal", "bicycle_parking", "parking_space",
    "parking_entrance", "shelter", "telephone", "grit_bin", "clock", "loading_dock", "vending_machine", "trolley_bay",
}  # fmt: skip
_CATEGORY_SYNONYMS = {
    "halt": "station",
    "doctor": "doctors",
    "centre": "clinic",
    "physician": "doctors",
    "grave_yard": "cemetery",
}
# Categories that are indexed even if the feature has no name.
_NAME_OPTIONAL_CATEGORIES = {
    "fuel", "charging_station", "parking", "toilets", "atm", "car_wash", "compressed_air", "pharmacy", "police",
    "post_office", "post_box", "rest_area", "services", "recycling", "playground", "picnic_site", "viewpoint",
    "beach", "taxi",
}  # fmt: skip
_RESTRICTED_ACCESS_VALUES = frozenset(
    {"private", "no", "permit", "residents", "employees", "staff", "military", "delivery"}
)
_DEFUNCT_NAME_PATTERN = re.compile(
    r"\((historical|closed|disused|obsolete|demolished|out of business)\b", re.IGNORECASE
)
_PRECISE_POSTCODE_PATTERN = re.compile(r"(?=.*[A-Z])(?=.*\d)\w{2,4} \w{2,4}")
_FACILITY_CATEGORIES = {"atm": "atm", "car_wash": "car_wash", "compressed_air": "compressed_air"}
_CATEGORY_BY_RELIGION = {"christian": "church", "muslim": "mosque", "jewish": "synagogue"} | dict.fromkeys(
    ("hindu", "buddhist", "sikh"), "temple"
)
_ALIAS_KEYS = (
    "name:en", "alt_name", "alt_name:en", "short_name", "short_name:en", "official_name", "official_name:en",
    "loc_name", "old_name", "old_name:en", "int_name",
)  # fmt: skip
_STREET_HIGHWAY_VALUES = {
    "motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "residential", "living_street",
    "service", "pedestrian", "road",
}  # fmt: skip


def parse_listing(tags: Tags, point: Point) -> Listing | None:
    """Return the listing that `tags` describe, or None if the feature is not a usable destination."""
    name, *aliases = parse_names(tags) or [""]
    categories = _parse_categories(tags)
    if not categories or not (name or _NAME_OPTIONAL_CATEGORIES.intersection(categories[:1]) or "brand" in tags):
        return None
    if not _is_usable(tags, categories[0], name):
        return None
    brand = _collapse_whitespace(tags.get("brand", ""))
    operator = (
        _collapse_whitespace(tags.get("operator", ""))
        if categories[0] in ("fuel", "charging_station", "pharmacy")
        else ""
    )
    diets = [key[5:] for key, value in tags.items() if key.startswith("diet:") and value in ("yes", "only")]
    place = Place(
        name=name or brand or operator,
        category=categories[0],
        point=point,
        address=_format_address(tags),
        street=_collapse_whitespace(tags.get("addr:street", "")),
        phone=_collapse_whitespace(
            (tags.get("phone") or tags.get("contact:phone") or tags.get("contact:mobile", "")).split(";")[0]
        ),
        hours=tags.get("opening_hours", ""),
        cuisine=";".join(filter(None, [tags.get("cuisine"), *diets])),
        brand=brand,
    )
    return Listing(place, tuple(aliases), tuple(categories[1:]), tags=select_qualifier_tags(tags))


def parse_address_listing(tags: Tags, point: Point) -> Listing | None:
    if "addr:housenumber" not in tags or not (
        street := _collapse_whitespace(tags.get("addr:street") or tags.get("addr:place", ""))
    ):
        return None
    address = _format_address(tags)
    return Listing(Place(address, ADDRESS, point, address, street))


def parse_postcode(tags: Tags) -> str:
    """Return the postcode if it is alphanumeric, else "".

    An alphanumeric postcode identifies a few houses, whereas a numeric one covers a district.
    """
    code = _collapse_whitespace(tags.get("addr:postcode", "")).upper()
    return code if _PRECISE_POSTCODE_PATTERN.fullmatch(code) else ""


def parse_street_name(tags: Tags) -> str:
    if tags.get("highway") not in _STREET_HIGHWAY_VALUES:
        return ""
    # The `ref` of a service road may be a bus bay number.
    road_ref = "" if tags["highway"] == "service" else tags.get("ref", "").split(";")[0]
    return _collapse_whitespace(tags.get("name") or road_ref)


def parse_names(tags: Tags) -> list[str]:
    """Return the primary name, then the aliases. A bilingual "Casnewydd / Newport" also yields each part."""
    names = [part for key in ("name", *_ALIAS_KEYS) for part in tags.get(key, "").split(";")]
    name_parts = re.split(r" / |(?<=\w{4})/(?=\w{4})", names[0])
    return list(dict.fromkeys(filter(None, map(_collapse_whitespace, names + name_parts))))


def _parse_categories(tags: Tags) -> list[str]:
    categories = [
        _CATEGORY_SYNONYMS.get(value, value) if value != "yes" else key
        for key, accepted_values in _CATEGORY_VALUES_BY_KEY.items()
        for value in map(str.strip, tags.get(key, "").split(";"))
        if value and (value in accepted_values if accepted_values else value not in _IGNORED_VALUES)
    ]
    if categories[:1] == ["place_of_worship"] and tags.get("religion") in _CATEGORY_BY_RELIGION:
        categories.insert(0, _CATEGORY_BY_RELIGION[tags["religion"]])
    if categories[:1] == ["aerodrome"] and "iata" not in tags and "airport" not in tags.get("name", "").lower():
        categories[0] = "airfield"
    if "information" in categories and tags.get("information") not in ("office", "visitor_centre"):
        categories.remove("information")  # a signpost
    if tags.get("shop", "no") not in _IGNORED_VALUES:
        categories.append("shop")
    if categories:
        categories += [category for key, category in _FACILITY_CATEGORIES.items() if tags.get(key) == "yes"]
        if tags.get("toilets") == "yes" and categories[0] in ("fuel", "services", "rest_area", "supermarket", "mall"):
            categories.append("toilets")
    elif "building" in tags:
        categories.append("building")
    return list(dict.fromkeys(categories))


def _is_usable(tags: Tags, category: str, name: str) -> bool:
    if "yes" in (tags.get("disused"), tags.get("abandoned")) or _DEFUNCT_NAME_PATTERN.search(name):
        return False
    if category == "building":  # exclude short labels such as "C" and "12"
        return len(name) > 3
    if category not in _NAME_OPTIONAL_CATEGORIES:
        return True
    access = tags.get("motorcar") or tags.get("motor_vehicle") or tags.get("access", "")
    reserved = category == "parking" and (tags.get("parking") in ("garage_boxes", "carports", "sheds"))
    for_boats = category == "fuel" and "seamark:type" in tags
    takes_bicycles = tags.get("bicycle", "no") != "no" or "bike" in name.lower()
    for_bicycles = category == "charging_station" and takes_bicycles and "motorcar" not in tags
    return access not in _RESTRICTED_ACCESS_VALUES and not (reserved or for_boats or for_bicycles)


def _format_address(tags: Tags) -> str:
    street = tags.get("addr:street") or tags.get("addr:place")
    if not street:
        return _collapse_whitespace(tags.get("addr:full", ""))
    number = tags.get("addr:housenumber", "").replace(";", "-")
    return _collapse_whitespace(f"{number} {street}")


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())
