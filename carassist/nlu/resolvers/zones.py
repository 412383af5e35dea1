"""Find a named time zone in a time expression: "Pacific", "GMT", "London time"."""

import re
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from carassist.core.text import normalize_text
from carassist.storage.places.cities import CityRepository


class NamedZone(NamedTuple):
    zone: ZoneInfo
    name: str


# The name used in replies, the IANA key, and the spellings. "EST" in summer means Eastern time, as people use it.
_ZONES = [
    ("Eastern", "America/New_York", "eastern|east coast|e ?[sd] ?t|e ?t"),
    ("Central European", "Europe/Berlin", "central european|c ?e ?s? ?t"),
    ("Central", "America/Chicago", "central|c ?[sd] ?t|c ?t"),
    ("Mountain", "America/Denver", "mountain|m ?[sd] ?t"),
    ("Pacific", "America/Los_Angeles", "pacific|west coast|california|l ?a(?= time)|p ?[sd] ?t|p ?t"),
    ("UTC", "UTC", "u ?t ?c|zulu"),
    ("GMT", "UTC", "g ?m ?t|greenwich mean"),
    ("UK", "Europe/London", "u ?k|british|england|b ?s ?t"),
    ("Alaska", "America/Anchorage", "alaskan?"),
    ("Hawaii", "Pacific/Honolulu", "hawaii(?:an)?"),
    ("Arizona", "America/Phoenix", "arizona"),
    ("India", "Asia/Kolkata", "indian?|i ?s ?t"),
    ("Japan", "Asia/Tokyo", "japan(?:ese)?|j ?s ?t"),
    ("China", "Asia/Shanghai", "china"),
    ("German", "Europe/Berlin", "germany?"),
    ("French", "Europe/Paris", "french|france"),
]
_ZONE_PATTERNS = [
    (re.compile(rf"\b(?:{regex})(?: (?:standard|daylight|summer))?(?: time(?: ?zone)?)?\b"), key, name)
    for name, key, regex in _ZONES
]
_CITY_TIME_PATTERN = re.compile(r"(?:\d|\b[ap]m|oclock|noon|midnight) (?:in )?([a-z]{3,}(?: [a-z]+){0,2}?) time\b")


def extract_zone(text: str) -> tuple[str, NamedZone | None]:
    """Return normalized `text` without its time zone, and that zone if there is one."""
    for pattern, key, name in _ZONE_PATTERNS:
        if match := pattern.search(text):
            return _remove(text, *match.span()), NamedZone(ZoneInfo(key), name)
    if (match := _CITY_TIME_PATTERN.search(text)) and (zone := _find_city_zone(match[1])):
        return _remove(text, match.start(1), match.end()), zone
    return text, None


def _remove(text: str, start: int, end: int) -> str:
    return f"{text[:start].rstrip()} {text[end:].lstrip()}".strip()


@lru_cache(maxsize=64)
def _find_city_zone(name: str) -> NamedZone | None:
    with closing(CityRepository()) as cities:
        city = next(iter(cities.find(name)), None)
    is_exact = city and normalize_text(city.name).removesuffix(" city") == name
    return NamedZone(city.zone, name.title()) if city and is_exact else None
