"""The time zone and the region at a position."""

from contextlib import closing
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from carassist.config.settings import Settings
from carassist.core.geo import Point
from carassist.storage.places.cities import CityRepository

_NEIGHBOUR_COUNT = 6  # if this many nearest cities have the same UTC offsets, no zone boundary is near


class Locality(NamedTuple):
    zone: ZoneInfo
    region: str  # as in City.region


def find_locality(point: Point) -> Locality | None:
    """Return the locality of `point`, to about 1 km, or None if no city is within about 100 km."""
    return _find_locality(Point(round(point.lat, 2), round(point.lon, 2)))


def update_timezone(settings: Settings, position: Point | None, home: Point | None = None) -> None:
    """Unless `timezone` is set, use the zone of `position`, or else that of `home` if the system's zone is UTC."""
    if "timezone" in settings.model_fields_set:
        return
    point = position or (home if settings.timezone.key in ("UTC", "Etc/UTC") else None)
    if point and (locality := find_locality(point)):
        settings.set_default_timezone(locality.zone)


@lru_cache(maxsize=1024)
def _find_locality(point: Point) -> Locality | None:
    with closing(CityRepository()) as repository:
        cities = repository.list_nearest(point, _NEIGHBOUR_COUNT)
    if not cities:
        return None
    if len({_get_utc_offsets(city.zone) for city in cities}) == 1:
        return Locality(cities[0].zone, cities[0].region)
    zone = _find_zone_by_boundary(point) or cities[0].zone
    return Locality(zone, next((city.region for city in cities if city.zone.key == zone.key), ""))


def _get_utc_offsets(zone: ZoneInfo) -> tuple[timedelta | None, ...]:
    return tuple(zone.utcoffset(datetime(datetime.now(zone).year, month, 1)) for month in (1, 7))


def _find_zone_by_boundary(point: Point) -> ZoneInfo | None:
    """Look `point` up in the zone polygons of opening-hours-py, which take about a second to load."""
    from opening_hours import OpeningHours

    start, *_ = next(OpeningHours("24/7", coords=point, auto_country=False).intervals())
    return start.tzinfo if isinstance(start.tzinfo, ZoneInfo) else None
