"""Formatting of distances for spoken replies."""

import math
from collections.abc import Callable
from functools import partial

from carassist.config.settings import Units
from carassist.core.geo import Point

METRES_PER_MILE = 1609.344
_METRES_PER_FOOT = 0.3048
_DIRECTIONS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def format_distance(metres: float, units: Units) -> str:
    """Return `metres` in `units`, rounded for speech, such as "1.9 miles" or "300 metres"."""
    if units == "imperial":
        feet = metres / _METRES_PER_FOOT
        return (
            f"{_round_short_distance(feet)} feet"
            if feet < 950
            else _format_long_distance(metres / METRES_PER_MILE, "mile")
        )
    return (
        f"{_round_short_distance(metres)} metres" if metres < 950 else _format_long_distance(metres / 1000, "kilometre")
    )


def format_direction(origin: Point, target: Point) -> str:
    """Return the compass direction from `origin` to a nearby `target`."""
    east, north = (target.lon - origin.lon) * math.cos(math.radians(origin.lat)), target.lat - origin.lat
    return _DIRECTIONS[round(math.atan2(east, north) / math.tau * len(_DIRECTIONS))]


def format_speed_limit(kilometres_per_hour: int, units: Units) -> str:
    """Return a limit in `units`. One that is not a multiple of 5 km/h is signed in miles, and is given as signed."""
    if units == "imperial" or kilometres_per_hour % 5:
        miles = kilometres_per_hour * 1000 / METRES_PER_MILE
        signed_miles = 5 * round(miles / 5)  # the map truncates the converted value
        return f"{signed_miles if abs(miles - signed_miles) < 0.63 else int(miles)} miles an hour"
    return f"{kilometres_per_hour} kilometres an hour"


def create_distance_formatter(units: Units) -> Callable[[float], str]:
    """Return `format_distance` bound to `units`."""
    return partial(format_distance, units=units)


def _round_short_distance(distance: float) -> int:
    step = 10 if distance < 100 else 50
    return max(10, round(distance / step) * step)


def _format_long_distance(amount: float, unit: str) -> str:
    digits = f"{round(amount, 1):g}" if amount < 10 else f"{amount:,.0f}"
    return f"{digits} {unit}{'' if digits == '1' else 's'}"
