"""An R*Tree of the segments of named streets, for reverse geocoding and intersection lookup."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from itertools import pairwise

from carassist.core.geo import Point, compute_bounding_box, project_onto_segment

_SEARCH_RADIUS_METRES = 200
_INTERSECTION_SEARCH_RADIUS_METRES = 5000
_COORDINATE_TOLERANCE_DEGREES = 5e-5  # an R*Tree rounds its bounding boxes outwards
_SELECT_SEGMENTS_SQL = """SELECT south, north, iif(rising, west, east), iif(rising, east, west), name FROM streets
             WHERE north >= ? AND south <= ? AND east >= ? AND west <= ?"""


class StreetIndex:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def create_table(self) -> None:
        self._connection.execute(
            "CREATE VIRTUAL TABLE streets USING rtree(id, south, north, west, east, +rising, +name)"
        )

    def add(self, name: str, polyline: Sequence[Point]) -> None:
        # A segment is one of the two diagonals of its bounding box; the `rising` column selects which.
        rows = [
            (*sorted((a.lat, b.lat)), *sorted((a.lon, b.lon)), (a.lat < b.lat) == (a.lon < b.lon), name)
            for a, b in pairwise(polyline)
        ]
        self._connection.executemany("INSERT INTO streets VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def find_intersection(
        self, names: Collection[str], other_names: Collection[str], near: Point
    ) -> tuple[str, str, Point] | None:
        """Return (name, other name, point) for the intersection of `names` and `other_names` nearest to `near`."""
        sql = f"{_SELECT_SEGMENTS_SQL} AND name IN (SELECT value FROM json_each(?))"
        rows = self._connection.execute(
            sql, (*compute_bounding_box(near, _INTERSECTION_SEARCH_RADIUS_METRES), json.dumps([*names, *other_names]))
        )
        endpoints = {
            (Point(*endpoint), name) for south, north, a, b, name in rows for endpoint in ((south, a), (north, b))
        }
        first_endpoints, second_endpoints = (
            [endpoint for endpoint in endpoints if endpoint[1] in group] for group in (names, other_names)
        )
        intersections = [
            (name, other_name, point)
            for point, name in first_endpoints
            for other_point, other_name in second_endpoints
            if abs(point.lat - other_point.lat) + abs(point.lon - other_point.lon) < _COORDINATE_TOLERANCE_DEGREES
            and name != other_name
        ]
        return min(intersections, key=lambda intersection: near.distance_to(intersection[2]), default=None)

    def find_street_name(self, point: Point) -> str:
        """Return the name of the street nearest to `point`, or "" if none is within 200 m."""
        for radius in (_SEARCH_RADIUS_METRES / 5, _SEARCH_RADIUS_METRES):
            segments = [
                (project_onto_segment(point, Point(south, south_lon), Point(north, north_lon))[0], name)
                for south, north, south_lon, north_lon, name in self._connection.execute(
                    _SELECT_SEGMENTS_SQL, compute_bounding_box(point, radius)
                )
            ]
            distance, name = min(segments, default=(radius, ""))
            if distance < radius:
                return name
        return ""
