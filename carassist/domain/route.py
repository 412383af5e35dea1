"""Route records, and the travel estimate used without a road network."""

from dataclasses import dataclass
from enum import StrEnum, auto

from carassist.core.geo import Point

_CIRCUITY_FACTOR = 1.3  # typical ratio of road distance to straight-line distance
# (road metres, metres per second): a trip starts on urban roads, and longer trips use faster roads.
_SPEED_BANDS = ((3_000, 8.0), (12_000, 13.0), (35_000, 20.0), (float("inf"), 27.0))


class RoadFeature(StrEnum):
    """A kind of road. The values of AVOIDABLE_FEATURES are stored, so renaming one needs a migration."""

    TOLLS = auto()
    MOTORWAYS = auto()
    FERRIES = auto()
    MINOR_ROADS = auto()
    OTHER = auto()


AVOIDABLE_FEATURES = frozenset({RoadFeature.TOLLS, RoadFeature.MOTORWAYS, RoadFeature.FERRIES})


@dataclass(frozen=True)
class TravelCost:
    metres: float
    seconds: float
    is_by_road: bool  # if false, `metres` is the straight-line distance and `seconds` is an estimate

    def __add__(self, other: TravelCost) -> TravelCost:
        return TravelCost(
            self.metres + other.metres, self.seconds + other.seconds, self.is_by_road and other.is_by_road
        )


@dataclass(frozen=True)
class Manoeuvre:
    shape_index: int  # index into Route.shape
    instruction: str  # "Turn left onto High Street."
    seconds: float  # to the next manoeuvre
    is_arrival: bool = False  # at a stop or at the destination
    is_silent: bool = False  # needs no driver action, such as a change of road name


@dataclass(frozen=True)
class Route:
    cost: TravelCost
    shape: tuple[Point, ...]
    manoeuvres: tuple[Manoeuvre, ...] = ()  # empty without a road network
    features: frozenset[RoadFeature] = frozenset()  # those of AVOIDABLE_FEATURES that the route uses


def estimate_travel_cost(origin: Point, destination: Point) -> TravelCost:
    """Return the straight-line distance, and a duration estimated from _SPEED_BANDS."""
    metres = origin.distance_to(destination)
    remaining_metres, seconds = metres * _CIRCUITY_FACTOR, 0.0
    for band_metres, speed in _SPEED_BANDS:
        seconds += min(remaining_metres, band_metres) / speed
        remaining_metres -= min(remaining_metres, band_metres)
    return TravelCost(metres, seconds, is_by_road=False)
