"""Geographic coordinates and distances."""

import math
from typing import NamedTuple

EARTH_RADIUS_METRES = 6_371_000
METRES_PER_DEGREE = math.radians(EARTH_RADIUS_METRES)


class Point(NamedTuple):
    lat: float
    lon: float

    def distance_to(self, other: Point) -> float:
        """Return the great-circle distance to `other` in metres."""
        lat1, lon1, lat2, lon2 = map(math.radians, (*self, *other))
        haversine = (
            math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
        )
        return 2 * EARTH_RADIUS_METRES * math.asin(min(1.0, math.sqrt(haversine)))


def compute_bounding_box(point: Point, radius_metres: float) -> tuple[float, float, float, float]:
    """Return (south, north, west, east) in degrees for the circle of `radius_metres` around `point`."""
    lat_delta = radius_metres / METRES_PER_DEGREE
    lon_delta = lat_delta / max(0.01, math.cos(math.radians(point.lat)))
    return point.lat - lat_delta, point.lat + lat_delta, point.lon - lon_delta, point.lon + lon_delta


def project_onto_segment(point: Point, start: Point, end: Point) -> tuple[float, float]:
    """Return the distance in metres from `point` to a segment, and the fraction (0 to 1) along it of the projection.

    The approximation is planar, so the segment must be short.
    """
    lon_scale = math.cos(math.radians(point.lat))
    x, y = (point.lon - start.lon) * lon_scale, point.lat - start.lat
    dx, dy = (end.lon - start.lon) * lon_scale, end.lat - start.lat
    fraction = max(0.0, min(1.0, (x * dx + y * dy) / (dx * dx + dy * dy))) if dx or dy else 0.0
    return math.hypot(x - fraction * dx, y - fraction * dy) * METRES_PER_DEGREE, fraction


def interpolate_point(start: Point, end: Point, fraction: float) -> Point:
    """Interpolate linearly from `start` (`fraction` 0) to `end` (`fraction` 1)."""
    return Point(start.lat + (end.lat - start.lat) * fraction, start.lon + (end.lon - start.lon) * fraction)
