"""Measures the car's distance to a geofence."""

import math

from carassist.core.geo import Point
from carassist.domain.location_reminder import Geofence
from carassist.domain.records import Place
from carassist.skills.api.context import SkillContext


def compute_geofence_distance(geofence: Geofence, position: Point, context: SkillContext) -> float:
    """Return the metres from `position` to the centre of `geofence`. It may be infinite beyond the exit radius.

    The end of a route to that centre also counts, because a large site's centre can be far from any road.
    """
    if not geofence.point:
        place = find_category_place(geofence, position, context)
        return position.distance_to(place.point) if place else math.inf
    trip = context.memory.trip
    route_end = trip.route.shape[-1:] if trip and trip.destination.point == geofence.point else ()
    return min(map(position.distance_to, (geofence.point, *route_end)))


def find_category_place(geofence: Geofence, position: Point, context: SkillContext) -> Place | None:
    """Return the nearest place of the geofence's category within its exit radius of `position`, or None."""
    places = context.store.places
    place_type = places.resolve_place_type(geofence.category) if geofence.category else None
    nearest = places.find_nearest(place_type, position, 1, geofence.exit_radius_metres) if place_type else []
    return next(iter(nearest), None)
