"""Resolve the destination and the deadline of a question about travel times."""

from datetime import datetime, timedelta

from carassist.core.names import is_stop_title
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import Occurrence, Place
from carassist.domain.request import Determiner, Request, Subject
from carassist.domain.semantics import ItemType, Operation
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.skills.api.context import SkillContext
from carassist.skills.resolution.departures import AT_PLACE_RADIUS_METRES
from carassist.skills.resolution.geocoding import find_venue
from carassist.skills.resolution.itinerary import build_day_itinerary, list_timed_events
from carassist.skills.resolution.place_events import resolve_event_place, resolve_venue
from carassist.skills.resolution.place_ranking import ResolvedPlace
from carassist.skills.resolution.places import has_place_reference, resolve_anchor, resolve_place

_SEARCH_DAY_COUNT = 8


def resolve_destination(request: Request, context: SkillContext) -> ResolvedPlace:
    """Return the place that `request` names, or else the one that the trip, the dialogue or the calendar implies."""
    trip, memory, operation = context.trip, context.memory, request.operation
    is_about_schedule = operation in (Operation.DEPARTURE, Operation.PUNCTUALITY, Operation.DETOUR)
    if ranked := _find_ranked_stop(request, context):
        return ranked
    if has_place_reference(request, context) or request.has_slot(Slot.PICK_NEXT):
        return resolve_place(request, context, "route.ask_place")
    if operation == Operation.COMMUTE and not trip:
        return resolve_place(request.with_slot(Slot.PLACE, _get_commute_label(context)), context)
    is_event_time = request.determiners.get(Slot.TIME) == Determiner.POSSESSIVE or (
        operation == Operation.DEPARTURE
        and request.time_spec.start_time
        and not (request.has_slot(Slot.REF_PLACE) and memory.focus == Subject.PLACE)
    )
    if is_event_time:
        return resolve_event_place(request, context)
    if is_origin_slot_destination(request, context):
        return ResolvedPlace(resolve_anchor(request[Slot.ORIGIN], context))
    is_browsing = memory.last_request and memory.last_request.intent == Intent.PLACE_FIND
    has_reference, names_day = request.has_slot(SlotGroup.REF), bool(request.time_spec.first_date)
    is_about_trip = not is_browsing and (request.has_slot(Slot.ASK_ARRIVAL, Slot.PICK_ROUTE) or not has_reference)
    has_focused_event = memory.event and memory.focus == Subject.EVENT and memory.event.entry.end > context.now
    if operation == Operation.DEPARTURE and not has_reference and (names_day or has_focused_event):
        is_about_trip = False
    if trip and (is_about_trip or operation == Operation.TRIP_REMAINING):
        return ResolvedPlace(trip.destination, find_event_at(trip.destination, request, context))
    names_event = request.attributes.item == ItemType.EVENT
    has_context = has_focused_event or (memory.place and (has_reference or operation == Operation.DEPARTURE))
    uses_calendar = (is_about_schedule or names_event) and (not has_context or (names_day and not has_reference))
    if uses_calendar and (next_drive := find_next_drive(request.time_spec, context)):
        return next_drive
    return resolve_place(request, context, "route.ask_place")


def is_origin_slot_destination(request: Request, context: SkillContext) -> bool:
    """Return whether `where.origin` is the only place available, so that the request measures the car's distance."""
    return request.has_slot(Slot.ORIGIN) and not (
        request.has_slot(Slot.REF_PLACE)
        or request.operation == Operation.DEPARTURE
        or has_place_reference(request, context)
        or context.memory.place
    )


def find_next_drive(time_spec: TimeSpec, context: SkillContext) -> ResolvedPlace | None:
    """Return the next stop that needs a drive: within the dates of `time_spec`, or else within a week."""
    period = TimeSpec(time_spec.first_date, time_spec.last_date, day_period=time_spec.day_period)
    days = (period if period.first_date else TimeSpec(day_count=_SEARCH_DAY_COUNT)).get_dates(context.today)
    for day in days[:_SEARCH_DAY_COUNT]:
        for stop, _ in build_day_itinerary(day, context).drives:
            entry = stop.event.entry
            if stop.place and (not period.day_period or period.day_period.contains(entry.start.time())):
                return ResolvedPlace(stop.place, stop.event)
    return None


def find_event_at(place: Place, request: Request, context: SkillContext) -> Occurrence | None:
    """Return the next event at `place` on the date of `request`, or else today or tomorrow."""
    first_date = request.time_spec.first_date
    start, end = TimeSpec().get_interval(first_date or context.today, context.now.tzinfo)
    events = list_timed_events(max(start, context.now), end if first_date else end + DAY, context)
    return next((event for event in events if find_venue(event.entry, context) == place), None)


def find_deadline(
    request: Request, resolved: ResolvedPlace, context: SkillContext
) -> tuple[datetime | None, Occurrence | None]:
    """Return the time at which the driver is due at `resolved`, and the event that sets it."""
    event = resolved.event if resolved.event and not resolved.event.entry.all_day else None
    if event:
        return event.entry.start, event
    if due_time := request.time_spec.resolve_start(context.now):
        return due_time, None
    event = find_event_at(resolved.place, request, context)
    return (event.entry.start if event else None), event


def _find_ranked_stop(request: Request, context: SkillContext) -> ResolvedPlace | None:
    """Resolve "the third visit" or "my next stop" among the events that have a place, omitting online meetings."""
    names_place = request.referent or request.has_slot(SlotGroup.WHO, Slot.TOPIC, Slot.PLACE, Slot.CATEGORY, Slot.CITY)
    if names_place or not is_stop_title(request[Slot.TITLE]):
        return None
    if request.ordinal is None:
        return find_next_drive(request.time_spec, context) if request.has_slot(Slot.PICK_NEXT) else None
    start, end = TimeSpec().get_interval(request.time_spec.first_date or context.today, context.now.tzinfo)
    for offset in (timedelta(),) if request.time_spec.first_date else (timedelta(), DAY):
        events = list_timed_events(start + offset, end + offset, context)
        events = [event for event in events if find_venue(event.entry, context)]
        for candidates in (events, [event for event in events if event.entry.end > context.now]):
            for event in candidates[request.ordinal :][:1]:
                if event.entry.end > context.now:
                    return resolve_venue(event, context)
    return None


def _get_commute_label(context: SkillContext) -> str:
    """Return "home" if the car is at work, and otherwise "work"."""
    work, position = context.store.places.get_saved_place("work"), context.position
    return "home" if work and position and position.distance_to(work.point) < AT_PLACE_RADIUS_METRES else "work"
