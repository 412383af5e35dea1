"""Turn-by-turn guidance: the announcements as the vehicle moves along a route."""

from collections.abc import Callable, Sequence
from enum import IntEnum

from carassist.core.geo import Point
from carassist.domain.records import Place
from carassist.domain.route import Manoeuvre, RoadFeature, Route, TravelCost
from carassist.navigation.position import Fix
from carassist.navigation.route_geometry import RouteGeometry
from carassist.navigation.router import Router

_OFF_ROUTE_METRES = 45
_REROUTE_FIX_COUNT = 3  # consecutive off-route fixes, so that one outlier does not cause a reroute
ARRIVAL_RADIUS_METRES = 30
_OFF_ROAD_ARRIVAL_RADIUS_METRES = 75
_ROUTING_RETRY_METRES = 300  # outside the road network, distance driven between routing attempts
_DEFAULT_SPEED = 11.0  # metres per second, if the fix has no speed
_REJOIN_METRES = 3000  # distance beyond a stop at which the route is assumed to be rejoined
# A turn is announced this many seconds or metres ahead, whichever is further.
_IMMEDIATE_SECONDS, _IMMEDIATE_METRES = 6, 45
_ADVANCE_SECONDS, _ADVANCE_METRES = 30, 250


class AnnouncementStage(IntEnum):
    NONE = 0
    ADVANCE = 1
    IMMEDIATE = 2


class Trip:
    """Guidance state for one route. The constructor only plans the route.

    `via` holds the remaining stops. `format_distance` converts metres to the text used in instructions.
    `avoided_roads` defaults to the router's preferences; `advance` replans whenever those differ from it.
    """

    def __init__(
        self,
        router: Router,
        origin: Point,
        destination: Place,
        format_distance: Callable[[float], str],
        via: Sequence[Place] = (),
        heading: float | None = None,
        avoided_roads: frozenset[RoadFeature] | None = None,
    ) -> None:
        self._router, self._format_distance = router, format_distance
        self.destination, self.via = destination, tuple(via)
        self.avoided_roads = router.get_avoided_roads() if avoided_roads is None else avoided_roads
        self.has_arrived = False
        self._last_point = origin
        self._is_signal_lost = False
        self._plan_route(origin, heading)
        self.first_instruction = self._announce_departure()

    @property
    def route(self) -> Route:
        return self._geometry.route

    @property
    def remaining_shape(self) -> tuple[Point, ...]:
        """The points of the route that are not yet driven."""
        return (
            self._geometry.get_shape_from(self._progress)
            if self.route.manoeuvres
            else (self._last_point, *self._get_waypoints())
        )

    @property
    def next_instruction(self) -> str:
        return "" if self.has_arrived or not self._turns else self._format_instruction(self._turns[0])

    def compute_remaining_cost(self, point: Point) -> TravelCost:
        if self.route.manoeuvres:
            progress, offset = self._project_point(point)
            if offset <= _OFF_ROUTE_METRES:
                return self._geometry.compute_remaining_cost(progress)
        return self._compute_route_from(point, None).cost

    def compute_rejoin_seconds(self, stops: Sequence[Point]) -> list[float]:
        """Return the duration from each of `stops` to one route point beyond them all, for comparing detours."""
        min_distance = max(map(self._last_point.distance_to, stops)) + _REJOIN_METRES
        rejoin_point = next(
            (point for point in self.remaining_shape if self._last_point.distance_to(point) > min_distance),
            self.destination.point,
        )
        return [cost.seconds for cost in self._router.compute_costs_to(stops, rejoin_point)]

    def advance(self, fix: Fix) -> list[str]:
        """Update the state with `fix`, and return the announcements that are due."""
        if self.has_arrived:
            return []
        was_lost, self._is_signal_lost = self._is_signal_lost, fix.is_stale
        if fix.is_stale:
            return [] if was_lost else ["I've lost the GPS signal, so directions are paused."]
        announcements = ["The GPS signal is back."] if was_lost else []
        if (avoided_roads := self._router.get_avoided_roads()) != self.avoided_roads:
            self.avoided_roads, self._last_point = avoided_roads, fix.point
            self._plan_route(fix.point, fix.reliable_heading)
            announcements += [f"New route. {self._announce_departure()}"] if self._turns else []
        if fix.point != self._last_point:
            announcements += self._follow_roads(fix) if self.route.manoeuvres else self._follow_straight_line(fix)
            self._last_point = fix.point
        return announcements

    def _get_waypoints(self) -> list[Point]:
        return [place.point for place in (*self.via, self.destination)]

    def _compute_route_from(self, point: Point, heading: float | None) -> Route:
        *stops, end = self._get_waypoints()
        return self._router.compute_route(point, end, stops, heading, self.avoided_roads)

    def _plan_route(self, point: Point, heading: float | None) -> None:
        self._geometry = RouteGeometry(self._compute_route_from(point, heading))
        self._route_origin, self._progress, self._off_route_count, self._stage = point, 0.0, 0, AnnouncementStage.NONE
        self._origin_offset = point.distance_to(self.route.shape[0])  # a car park or driveway can be far from the road
        steps = self.route.manoeuvres
        departures = {0} | {index + 1 for index, step in enumerate(steps) if step.is_arrival}
        self._turns = [step for index, step in enumerate(steps) if index not in departures and not step.is_silent]

    def _announce_departure(self) -> str:
        if not self._turns:
            return ""
        if self._turns[0].is_arrival:
            return self.route.manoeuvres[0].instruction
        if self._get_distance_to(self._turns[0]) <= 2 * _ADVANCE_METRES:  # an advance warning would follow too closely
            self._stage = AnnouncementStage.ADVANCE
        return self.next_instruction

    def _project_point(self, point: Point) -> tuple[float, float]:
        return self._geometry.project_point(
            point, self._progress, lookahead_metres=200 + 3 * self._last_point.distance_to(point)
        )

    def _follow_straight_line(self, fix: Fix) -> list[str]:
        if fix.point.distance_to(self._get_waypoints()[0]) <= _OFF_ROAD_ARRIVAL_RADIUS_METRES:
            return [self._handle_arrival()]
        if fix.point.distance_to(self._route_origin) > _ROUTING_RETRY_METRES:
            self._plan_route(fix.point, fix.reliable_heading)
            return [self._announce_departure()] if self._turns else []
        return []

    def _follow_roads(self, fix: Fix) -> list[str]:
        progress, offset = self._project_point(fix.point)
        if offset > _OFF_ROUTE_METRES + (self._origin_offset if self._progress == 0 else 0):
            return self._handle_off_route(fix)
        self._progress, self._off_route_count = max(self._progress, progress), 0
        while not self._turns[0].is_arrival and self._get_distance_to(self._turns[0]) < 0:
            self._pass_turn()
        turn = self._turns[0]
        if turn.is_arrival and self._get_distance_to(turn) <= ARRIVAL_RADIUS_METRES:
            self._pass_turn()
            return [self._handle_arrival()]
        return self._announce_turn(turn, _DEFAULT_SPEED if fix.speed is None else fix.speed)

    def _handle_off_route(self, fix: Fix) -> list[str]:
        self._off_route_count += 1
        is_at_waypoint = fix.point.distance_to(self._get_waypoints()[0]) <= _OFF_ROAD_ARRIVAL_RADIUS_METRES
        if self._off_route_count < _REROUTE_FIX_COUNT:
            return []
        announcements = [self._handle_arrival()] if is_at_waypoint else []
        if self.has_arrived:
            return announcements
        self._plan_route(fix.point, fix.reliable_heading)
        if not self._turns:
            return [*announcements, "We've left the map's roads, so I can't give turns here."]
        return [*announcements, f"New route. {self._announce_departure()}"]

    def _announce_turn(self, turn: Manoeuvre, speed: float) -> list[str]:
        metres, immediate_metres = self._get_distance_to(turn), max(_IMMEDIATE_METRES, speed * _IMMEDIATE_SECONDS)
        if metres <= immediate_metres and self._stage < AnnouncementStage.IMMEDIATE and not turn.is_arrival:
            self._stage = AnnouncementStage.IMMEDIATE
            next_turn = self._turns[1]
            is_next_close = (
                self._get_distance_to(next_turn) - metres <= 2 * immediate_metres and not next_turn.is_arrival
            )
            return [
                f"{turn.instruction} Then {_lowercase_first(next_turn.instruction)}"
                if is_next_close
                else turn.instruction
            ]
        # Skip an advance warning that would overlap the immediate announcement.
        if (
            2 * immediate_metres < metres <= max(_ADVANCE_METRES, speed * _ADVANCE_SECONDS)
            and self._stage < AnnouncementStage.ADVANCE
        ):
            self._stage = AnnouncementStage.ADVANCE
            return [self._format_instruction(turn)]
        return []

    def _pass_turn(self) -> None:
        del self._turns[0]
        self._stage = AnnouncementStage.NONE

    def _handle_arrival(self) -> str:
        if not self.via:
            self.has_arrived = True
            return f"You have arrived at {_get_place_name(self.destination, 'your destination')}."
        stop, self.via = self.via[0], self.via[1:]
        next_name = _get_place_name((*self.via, self.destination)[0], "your destination")
        return f"You have reached {_get_place_name(stop, 'your stop')}. Next is {next_name}."

    def _get_distance_to(self, turn: Manoeuvre) -> float:
        return self._geometry.cumulative_metres[turn.shape_index] - self._progress

    def _format_instruction(self, turn: Manoeuvre) -> str:
        metres = self._get_distance_to(turn)
        instruction = (
            f"You reach {_get_place_name((*self.via, self.destination)[0], 'your stop')}."
            if turn.is_arrival
            else turn.instruction
        )
        return (
            f"In {self._format_distance(metres)}, {_lowercase_first(instruction)}"
            if metres > ARRIVAL_RADIUS_METRES
            else instruction
        )


def _get_place_name(place: Place, default: str) -> str:
    return place.label or place.name or place.address or default


def _lowercase_first(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
