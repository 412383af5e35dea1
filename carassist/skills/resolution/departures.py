"""Compute the travel from the car, and identify the departure facts that are reported only once."""

from datetime import datetime

from carassist.domain.records import Occurrence, Place
from carassist.domain.route import TravelCost
from carassist.skills.api.context import SkillContext

AT_PLACE_RADIUS_METRES = 150


def compute_travel(place: Place, context: SkillContext, origin: Place | None = None) -> TravelCost:
    """Return the travel to `place` from `origin` or the car, using the active trip if it ends there."""
    if context.trip and context.trip.destination == place and not origin:
        return context.trip.compute_remaining_cost(context.require_position())
    return context.router.compute_costs_from(origin.point if origin else context.require_position(), [place.point])[0]


def build_departure_key(place: Place, due_time: datetime) -> str:
    return f"leave {place.point} {due_time}"


def build_lateness_key(event: Occurrence) -> str:
    return f"late {event.uid} {event.entry.start.timestamp()}"
