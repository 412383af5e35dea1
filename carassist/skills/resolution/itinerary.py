"""Build the itinerary from the calendar, the car's position, the router and the stored forecasts."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from carassist.core.geo import Point
from carassist.domain.itinerary import NO_TRAVEL, Itinerary, Leg, Stop
from carassist.domain.records import Occurrence, Place
from carassist.domain.route import TravelCost
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.domain.weather_terms import Condition
from carassist.nlg.itinerary import format_stop_name
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.resolution.departures import AT_PLACE_RADIUS_METRES, compute_travel
from carassist.skills.resolution.forecasts import summarize_forecast
from carassist.skills.resolution.geocoding import TOWN_RADIUS_METRES, find_venue, has_street_address, is_town

_MAX_STOP_COUNT = 40
_LATE_START_WINDOW = timedelta(minutes=15)  # after it, a car that is elsewhere has left the event or skips it
_NEIGHBOUR_HORIZON = DAY / 2


def build_day_itinerary(day: date, context: SkillContext) -> Itinerary:
    """Return the stops of `day`. Those of today are the remaining ones; other days start at home, if it is saved."""
    start, end = TimeSpec().get_interval(day, context.now.tzinfo)
    if day == context.today:
        return build_itinerary(list_timed_events(context.now, end, context), context, context.position, context.now)
    home = context.store.places.get_saved_place("home")
    events = [event for event in list_timed_events(start, end, context) if event.entry.start >= start]
    return build_itinerary(events, context, home.point if home else context.position, None)


def build_itinerary(
    events: list[Occurrence], context: SkillContext, origin: Point | None, ready_time: datetime | None
) -> Itinerary:
    """Return the route through `events` for a car that can leave `origin` at `ready_time`."""
    stops: list[Stop] = []
    previous, now = None, context.now.astimezone(UTC)  # comparison within one zone ignores DST transitions
    for event in events[:_MAX_STOP_COUNT]:
        place, leg = find_venue(event.entry, context), None
        if not place or (origin and _is_within_town(origin, place)):
            stops.append(Stop(event))
            continue
        if origin and ready_time and event.entry.start < now and not _is_awaited(event, place, context):
            if context.position and not _is_at_place(context.position, place):
                continue
        elif origin:
            travel = _compute_leg_travel(origin, place, context, is_from_car=origin == context.position)
            leg = Leg(origin, travel, event.entry.start, ready_time, context.arrival_margin, previous)
            leg = replace(leg, hazards=_find_hazards(leg, place, context))
        stops.append(Stop(event, place, leg))
        origin, previous = place.point, event
        ready_time = max(stops[-1].end_time, ready_time or event.entry.end)
    return Itinerary(tuple(stops))


def list_timed_events(start: datetime, end: datetime, context: SkillContext) -> list[Occurrence]:
    """Return the busy events that overlap `start` to `end` and last less than a day."""
    return [
        event
        for event in context.get_events(start, end)
        if event.busy and not event.entry.all_day and event.entry.end - event.entry.start < DAY
        if event.entry.end.timestamp() > start.timestamp() or event.entry.start.timestamp() >= start.timestamp()
    ]


def plan_leg(
    place: Place, due_time: datetime, context: SkillContext, event: Occurrence | None, origin: Place | None = None
) -> Leg:
    """Return the leg to `place`: from `origin`, else from the stop before `event`, else from the car."""
    is_under_way = context.trip and context.trip.destination == place and due_time.date() == context.today
    if event and not (origin or is_under_way):
        leg = build_day_itinerary(due_time.date(), context).find_leg(event)
        # A departure before midnight counts from the car.
        if leg and (leg.ready_time or leg.departure_time.date() > context.today):
            return replace(leg, due_time=due_time)
    point = origin.point if origin else context.require_position()
    travel = NO_TRAVEL if _is_at_place(point, place) else compute_travel(place, context, origin)
    return Leg(point, travel, due_time, context.now, context.arrival_margin)


def find_connections(
    place: Place, start: datetime, end: datetime, context: SkillContext, excluded_uid: str = ""
) -> tuple[Stop | None, Stop | None]:
    """Return the stops before and after a visit to `place` from `start` to `end`.

    The first has the leg from it to `place`, and the second the leg from `place` to it.
    """
    stops = [
        (event, venue)
        for event in list_timed_events(start - _NEIGHBOUR_HORIZON, end + _NEIGHBOUR_HORIZON, context)
        if event.uid != excluded_uid and (venue := find_venue(event.entry, context))
    ]

    def connect(origin: Place, destination: Place, ready_time: datetime, due_time: datetime) -> Leg:
        is_undefined = _is_within_town(origin.point, destination) or _is_within_town(destination.point, origin)
        travel = NO_TRAVEL if is_undefined else _compute_leg_travel(origin.point, destination, context)
        return Leg(origin.point, travel, due_time, ready_time, context.arrival_margin)

    earlier = sorted((stop for stop in stops if stop[0].entry.end <= start), key=lambda stop: stop[0].entry.end)
    inbound = (Stop(event, venue, connect(venue, place, event.entry.end, start)) for event, venue in earlier[-1:])
    later = (stop for stop in stops if stop[0].entry.start >= end)
    onward = (Stop(event, venue, connect(place, venue, end, event.entry.start)) for event, venue in later)
    return next(inbound, None), next(onward, None)


def create_unlocated_message(itinerary: Itinerary) -> ResponseMessage | None:
    """Name the stops whose street address is not on the map, since the legs omit them."""
    entries = (stop.event.entry for stop in itinerary.stops if not stop.place)
    names = [format_stop_name(entry) for entry in entries if has_street_address(entry)]
    return create_message("day.unlocated", *names) if names else None


def _is_awaited(event: Occurrence, place: Place, context: SkillContext) -> bool:
    """Return whether the driver is probably still on the way to `event`, which has started."""
    if context.position and _is_at_place(context.position, place):
        return False
    if context.trip:
        return context.trip.destination == place
    return context.now.astimezone(UTC) - event.entry.start < min(
        _LATE_START_WINDOW, (event.entry.end - event.entry.start) / 2
    )


def _is_at_place(point: Point, place: Place) -> bool:
    return point.distance_to(place.point) < AT_PLACE_RADIUS_METRES


def _is_within_town(point: Point, place: Place) -> bool:
    return is_town(place) and point.distance_to(place.point) < TOWN_RADIUS_METRES


def _compute_leg_travel(origin: Point, place: Place, context: SkillContext, is_from_car: bool = False) -> TravelCost:
    if _is_at_place(origin, place):
        return NO_TRAVEL
    if is_from_car and context.trip and context.trip.destination == place:
        return compute_travel(place, context)
    return context.router.compute_leg_cost(origin, place.point, is_from_car)


def _find_hazards(leg: Leg, place: Place, context: SkillContext) -> tuple[Condition, ...]:
    """Return the hazards in the stored forecasts for the departure at the origin and for the arrival at `place`."""
    hazards: list[Condition] = []
    for point, moment in ((leg.origin, leg.departure_time), (place.point, leg.due_time)) if leg.is_drive else ():
        forecast, time_spec = context.store.forecasts.find_nearest(point), TimeSpec(instant=max(moment, context.now))
        if forecast and (summary := summarize_forecast(forecast, moment.date(), time_spec, context.now)):
            hazards += summary.hazards
    return tuple(dict.fromkeys(hazards))
