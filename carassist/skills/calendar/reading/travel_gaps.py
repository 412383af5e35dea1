"""Narrows free intervals to those that leave time to drive to a place and on to the next stop."""

from datetime import datetime, timedelta

from carassist.domain.ontology import Slot
from carassist.domain.records import CalendarEntry, Place
from carassist.domain.request import Request
from carassist.domain.time_spec import add_elapsed_time
from carassist.nlg.itinerary import format_stop_name
from carassist.skills.api.context import SkillContext
from carassist.skills.resolution.event_matching import get_specific_title
from carassist.skills.resolution.geocoding import find_venue, is_current_town
from carassist.skills.resolution.itinerary import find_connections, plan_leg
from carassist.skills.resolution.place_events import find_named_event

_STEP_MINUTES = 5  # offered times are multiples of it


def locate_visit(request: Request, context: SkillContext) -> tuple[Request, Place] | None:
    """Return the place of the visit that a gap is sought for, and `request` with the location to book it at.

    A name resolves to the location of its other events, and otherwise to a saved place or one on the map.
    """
    location = request[Slot.PLACE] or request[Slot.CITY]
    name = location or request[Slot.PERSON] or get_specific_title(request)
    if name and not request.meal_period and (event := find_named_event(name, context)):
        if not request.has_slot(Slot.TITLE, Slot.PERSON):
            request = request.with_slot(Slot.TITLE, format_stop_name(event.entry))
        location = event.entry.location
        request = request.without_slots(Slot.CITY).with_slot(Slot.PLACE, location)
    place = find_venue(CalendarEntry("", context.now, context.now, location=location), context)
    return (request, place) if place and not is_current_town(place, context) else None


def deduct_travel(
    gaps: list[tuple[datetime, datetime]], place: Place, min_duration: timedelta, context: SkillContext
) -> list[tuple[datetime, datetime]]:
    """Return the parts of `gaps`, at least `min_duration` long, in which the driver can be at `place`."""
    narrowed = (_narrow_gap(start, end, place, context) for start, end in gaps)
    return [(start, end) for start, end in narrowed if end - start >= min_duration]


def _narrow_gap(start: datetime, end: datetime, place: Place, context: SkillContext) -> tuple[datetime, datetime]:
    previous, following = find_connections(place, start, end, context)
    inbound = previous.leg if previous and previous.event.entry.end > context.now else None
    if not inbound and context.position and start.date() == context.today:
        inbound = plan_leg(place, start, context, None)
    if inbound and inbound.slack and inbound.is_tight:
        start = add_elapsed_time(start, -inbound.slack)
        start = add_elapsed_time(
            start.replace(second=0, microsecond=0), timedelta(minutes=-start.minute % _STEP_MINUTES)
        )
    if following and following.leg and following.leg.is_tight:
        end = following.leg.departure_time
        end = add_elapsed_time(end, -timedelta(minutes=end.minute % _STEP_MINUTES))
    return start, end
