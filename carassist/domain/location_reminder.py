"""A reminder that the car's position triggers."""

from dataclasses import dataclass, field
from datetime import datetime

from carassist.core.geo import Point

PLACE_RADIUS_METRES = 120
TOWN_CENTRE_RADIUS_METRES = 3000
_MIN_HYSTERESIS_METRES = 130


@dataclass(frozen=True)
class Geofence:
    """A circle around `point`, or around every place of `category`."""

    point: Point | None = None
    category: str = ""
    radius_metres: float = PLACE_RADIUS_METRES

    @property
    def exit_radius_metres(self) -> float:
        """The distance beyond which the car has left. The margin over `radius_metres` absorbs GPS jitter."""
        return self.radius_metres + max(_MIN_HYSTERESIS_METRES, self.radius_metres / 3)


@dataclass(frozen=True)
class LocationReminder:
    uid: str
    title: str
    place_name: str  # "home", "Willow Dental", "a supermarket"
    is_on_arrival: bool  # False for a reminder on leaving
    geofence: Geofence
    not_before: datetime | None = None
    # The car has been outside the geofence, or inside it for a reminder on leaving, so the next crossing triggers.
    is_armed: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class SaveLocationReminder:
    uid: str
    reminder: LocationReminder | None  # None deletes it
