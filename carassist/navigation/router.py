"""Routes and travel costs: by road where the imported map covers them, else straight-line estimates."""

from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from itertools import pairwise, product, starmap
from operator import add
from pathlib import Path

from carassist.core.geo import Point
from carassist.domain.route import RoadFeature, Route, TravelCost, estimate_travel_cost
from carassist.navigation.valhalla_router import ValhallaRouter, open_valhalla_router
from carassist.storage.maps.directory import get_current_map_directory

_MAX_CACHED_LEG_COUNT = 1000
_POSITION_TOLERANCE_METRES = 50


class Router:
    """`get_avoided_roads` returns the driver's current preferences, which apply to every route and travel cost."""

    def __init__(self, home: Path, get_avoided_roads: Callable[[], frozenset[RoadFeature]] = frozenset) -> None:
        self._home, self.get_avoided_roads = home, get_avoided_roads
        self._map_directory: Path | None = None
        self._valhalla: ValhallaRouter | None = None
        self._leg_costs: dict[Hashable, tuple[Point, TravelCost]] = {}

    @property
    def has_road_network(self) -> bool:
        return self._get_valhalla() is not None

    def compute_costs_from(self, origin: Point, destinations: Sequence[Point]) -> list[TravelCost]:
        return self._compute_matrix([origin], destinations)

    def compute_costs_to(self, origins: Sequence[Point], destination: Point) -> list[TravelCost]:
        return self._compute_matrix(origins, [destination])

    def compute_leg_cost(self, origin: Point, destination: Point, is_from_car: bool = False) -> TravelCost:
        """Return the cost between two stops, which is cached until the map or the preferences change.

        With `is_from_car`, only the latest origin is kept, and its cost is reused until the car has moved 50 m.
        """
        self._get_valhalla()
        key = (self._map_directory, self.get_avoided_roads(), None if is_from_car else origin, destination)
        cached = self._leg_costs.get(key)
        if not cached or cached[0].distance_to(origin) > _POSITION_TOLERANCE_METRES:
            if len(self._leg_costs) >= _MAX_CACHED_LEG_COUNT:
                self._leg_costs.clear()
            cached = self._leg_costs[key] = origin, self._compute_matrix([origin], [destination])[0]
        return cached[1]

    def compute_route(
        self,
        origin: Point,
        destination: Point,
        via: Sequence[Point] = (),
        heading: float | None = None,
        avoided: frozenset[RoadFeature] | None = None,
    ) -> Route:
        """Return the route through `via`. Passing `heading`, in degrees, avoids a U-turn at the start.

        `avoided` replaces the stored preferences.
        """
        avoided = self.get_avoided_roads() if avoided is None else avoided
        points = (origin, *via, destination)
        valhalla = self._get_valhalla()
        road_route = valhalla.compute_route(points, avoided, heading) if valhalla else None
        return road_route or Route(reduce(add, starmap(estimate_travel_cost, pairwise(points))), points)

    def find_speed_limit(self, point: Point, heading: float | None) -> int | None:
        """Return the mapped limit in km/h of the road at `point`, or None. See `ValhallaRouter.find_speed_limit`."""
        valhalla = self._get_valhalla()
        return valhalla.find_speed_limit(point, heading) if valhalla else None

    def _compute_matrix(self, origins: Sequence[Point], destinations: Sequence[Point]) -> list[TravelCost]:
        valhalla = self._get_valhalla()
        road_costs = valhalla.compute_matrix(origins, destinations, self.get_avoided_roads()) if valhalla else {}
        return [road_costs.get(pair) or estimate_travel_cost(*pair) for pair in product(origins, destinations)]

    def _get_valhalla(self) -> ValhallaRouter | None:
        """Return the router for the current map, reopening it after a new import. None without routing tiles."""
        map_directory = get_current_map_directory(self._home)
        if map_directory != self._map_directory:
            self._map_directory, self._valhalla = (
                map_directory,
                open_valhalla_router(map_directory) if map_directory else None,
            )
        return self._valhalla
