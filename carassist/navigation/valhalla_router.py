"""Routes and travel costs from the embedded Valhalla engine. It is imported on first use, to keep start-up fast."""

import re
import tempfile
from collections.abc import Sequence
from itertools import chain, product
from pathlib import Path
from typing import Any

from carassist.core.geo import Point
from carassist.domain.route import Manoeuvre, RoadFeature, Route, TravelCost
from carassist.storage.maps.directory import TILES_DIRECTORY_NAME
from carassist.storage.maps.tiles import build_valhalla_config, write_valhalla_config

UNLIMITED_SPEED = 255  # Valhalla's speed limit for maxspeed=none

_AVOIDANCE_OPTIONS = {
    RoadFeature.TOLLS: {"use_tolls": 0, "toll_booth_penalty": 3600},
    RoadFeature.MOTORWAYS: {"use_highways": 0},
    RoadFeature.FERRIES: {"use_ferry": 0},
}
_SUMMARY_FLAGS = {RoadFeature.TOLLS: "has_toll", RoadFeature.MOTORWAYS: "has_highway", RoadFeature.FERRIES: "has_ferry"}
_ON_ROAD_METRES = 40  # maximum distance to the road whose speed limit is reported
_SEARCH_CUTOFF_METRES = 750  # to the nearest road; Valhalla's default snaps points from 35 km away
_ROUTE_NUMBER_PATTERN = re.compile(r"(?:(?<= onto )|(?<= on )|(?<= take ))\d+(?=\.$)")  # "Turn left onto 1."
# Valhalla's manoeuvre types.
_ARRIVAL_TYPES = {4, 5, 6}
_SILENT_TYPES = {7, 8, 27}  # road name change, continue, roundabout exit (announced on entry)


def open_valhalla_router(map_directory: Path) -> ValhallaRouter | None:
    return ValhallaRouter(map_directory) if (map_directory / TILES_DIRECTORY_NAME).is_dir() else None


class ValhallaRouter:
    def __init__(self, map_directory: Path) -> None:
        from valhalla import Actor

        with tempfile.TemporaryDirectory() as temporary_directory:  # with a dict config, Valhalla leaks a file
            self._actor = Actor(write_valhalla_config(build_valhalla_config(map_directory), Path(temporary_directory)))

    def compute_matrix(
        self, origins: Sequence[Point], destinations: Sequence[Point], avoided: frozenset[RoadFeature]
    ) -> dict[tuple[Point, Point], TravelCost | None]:
        """Return the cost of each (origin, destination) pair, or None where there is no route.

        A matrix request is several times faster than a route per pair but misses some pairs, which are then routed
        singly.
        """
        costs = {}
        if len(origins) * len(destinations) > 1:
            response = self._send_request(
                "matrix",
                avoided,
                sources=list(map(_build_location, origins)),
                targets=list(map(_build_destination, destinations)),
            )
            for cell in chain.from_iterable(response["sources_to_targets"]) if response else ():
                if cell["time"] is not None:
                    pair = origins[cell["from_index"]], destinations[cell["to_index"]]
                    costs[pair] = TravelCost(cell["distance"] * 1000, cell["time"], True)
        return {pair: costs.get(pair) or self._compute_cost(*pair, avoided) for pair in product(origins, destinations)}

    def _compute_cost(self, origin: Point, destination: Point, avoided: frozenset[RoadFeature]) -> TravelCost | None:
        response = self._send_request(
            "route",
            avoided,
            locations=[_build_location(origin), _build_destination(destination)],
            directions_type="none",
        )
        return _parse_cost(response) if response else None

    def compute_route(
        self, points: Sequence[Point], avoided: frozenset[RoadFeature], heading: float | None = None
    ) -> Route | None:
        locations = [_build_location(points[0]), *map(_build_destination, points[1:])]
        if heading is not None:
            locations[0]["heading"] = round(heading) % 360
        response = self._send_request("route", avoided, locations=locations)
        if response is None:
            return None
        shape: list[Point] = []
        manoeuvres: list[Manoeuvre] = []
        for leg in response["trip"]["legs"]:
            manoeuvres += [_parse_manoeuvre(step, len(shape)) for step in leg["maneuvers"]]
            shape += _decode_shape(leg["shape"])
        features = frozenset(
            feature for feature, flag in _SUMMARY_FLAGS.items() if response["trip"]["summary"].get(flag)
        )
        return Route(_parse_cost(response), tuple(shape), tuple(manoeuvres), features)

    def find_speed_limit(self, point: Point, heading: float | None) -> int | None:
        """Return the limit in km/h, or UNLIMITED_SPEED, of the road at `point` that runs along `heading`.

        Return None if no road is that near, if it has no mapped limit, or at a junction of roads with different limits.
        """
        location = {**_build_location(point), "search_cutoff": _ON_ROAD_METRES, "minimum_reachability": 0}
        if heading is not None:
            location["heading"] = round(heading) % 360
        response = self._send_request("locate", frozenset(), locations=[location], verbose=True)
        edges = (response[0]["edges"] or ()) if response else ()
        limits = {edge["edge_info"].get("speed_limit") or None for edge in edges}
        limit = limits.pop() if len(limits) == 1 else None
        return UNLIMITED_SPEED if limit == "unlimited" else limit

    def _send_request(self, action: str, avoided: frozenset[RoadFeature], **request: Any) -> Any:
        from valhalla import ValhallaError

        options = {name: value for feature in avoided for name, value in _AVOIDANCE_OPTIONS[feature].items()}
        try:
            return getattr(self._actor, action)({"costing": "auto", "costing_options": {"auto": options}, **request})
        except ValhallaError:  # outside the map, or unreachable
            return None


def _build_location(point: Point) -> dict[str, Any]:
    return {"lat": point.lat, "lon": point.lon, "search_cutoff": _SEARCH_CUTOFF_METRES}


def _build_destination(point: Point) -> dict[str, Any]:
    """Return a location that does not snap to a motorway, tunnel or ferry, where a car cannot stop."""
    search_filter = {"max_road_class": "trunk", "exclude_tunnel": True, "exclude_ferry": True}
    return {**_build_location(point), "search_filter": search_filter}


def _parse_cost(response: dict[str, Any]) -> TravelCost:
    summary = response["trip"]["summary"]
    return TravelCost(summary["length"] * 1000, summary["time"], True)


def _parse_manoeuvre(step: dict[str, Any], offset: int) -> Manoeuvre:
    instruction = step.get("verbal_transition_alert_instruction") or step["instruction"]
    if names := step.get("street_names"):
        instruction = instruction.replace("/".join(names), names[0])  # "Kingsway/A4042"
    spoken_name = next((name for name in names or () if not name.isdigit()), None)
    instruction = _ROUTE_NUMBER_PATTERN.sub(lambda number: spoken_name or f"route {number[0]}", instruction)
    manoeuvre_type = step["type"]
    return Manoeuvre(
        offset + step["begin_shape_index"],
        instruction,
        step["time"],
        manoeuvre_type in _ARRIVAL_TYPES,
        manoeuvre_type in _SILENT_TYPES,
    )


def _decode_shape(polyline: str) -> list[Point]:
    from valhalla.midgard.utils import decode_polyline

    return [Point(round(lat, 6), round(lon, 6)) for lon, lat in decode_polyline(polyline)]
