"""Handlers that start and stop route guidance."""

from datetime import timedelta

from carassist.core.names import matches_any_name
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import Place
from carassist.domain.request import Request
from carassist.domain.route import RoadFeature, TravelCost
from carassist.domain.semantics import ItemType, Operation, Role
from carassist.domain.time_spec import add_elapsed_time
from carassist.navigation.guidance import ARRIVAL_RADIUS_METRES, Trip
from carassist.nlg.message import ResponseMessage, create_message
from carassist.nlg.travel import format_travel_time
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import Awaiting, Question, SkillResult, create_result, exit_with_message
from carassist.skills.api.skill import ProactiveBehavior, Skill
from carassist.skills.resolution.geocoding import build_place_memory
from carassist.skills.resolution.place_labels import format_closed_status, format_place_name, format_travel_distance
from carassist.skills.resolution.places import has_place_reference, resolve_place
from carassist.skills.resolution.trips import create_trip
from carassist.skills.routes.preferences import (
    PreferenceChange,
    apply_preference_change,
    build_unavoidable_message,
    format_road_features,
    get_preference_change,
)

_MAX_ESTIMATED_ROUTE_METRES = 3_000_000  # a longer straight line may cross an ocean


def handle_route_start(request: Request, context: SkillContext) -> SkillResult:
    if request.operation == Operation.REMOVE_STOP:
        return handle_route_stop(request, context)
    change = get_preference_change(request, context)
    if _has_destination(request, context):
        result = _start_trip(request, change.avoided, context)
    elif request.operation == Operation.REROUTE and context.trip:
        result = _replan_trip(context.trip, change.avoided, context)
    elif (
        request.operation in (Operation.SET_PREFERENCE, Operation.ALTERNATIVE)
        or request.has_slot(Slot.ASK_TRAFFIC)
        or (change and (context.trip or not context.memory.place))  # else "let's go, and avoid tolls"
    ):
        result = _keep_destination(request, change, context)
    else:
        result = _start_trip(request, change.avoided, context)
    return apply_preference_change(change, result, context)


def handle_route_stop(request: Request, context: SkillContext) -> SkillResult:
    if not (trip := context.trip):
        raise exit_with_message(create_message("route.none"))
    name = format_place_name(trip.destination, context)
    named_stops = [stop for stop in trip.via if _is_named(stop, request, context)]
    if not (named_stops or request.operation == Operation.REMOVE_STOP or request.has_slot(Slot.PICK_ROUTE)):
        return create_result(create_message("route.stopped", name=name), memory_updates={"trip": None})
    if not trip.via:
        raise exit_with_message(create_message("route.no_stop", name=name))
    dropped = named_stops or (trip.via if request.has_slot(Slot.PICK_ALL) else trip.via[:1])
    trip = create_trip(context, trip.destination, [stop for stop in trip.via if stop not in dropped])
    message = create_message(
        "route.stop_skipped" if trip.via else "route.stop_dropped",
        name=name,
        stop=format_place_name(dropped[0], context),
        time=format_travel_time(trip.route.cost),
    )
    return create_result(message, memory_updates={"trip": trip})


def _has_destination(request: Request, context: SkillContext) -> bool:
    if has_place_reference(request, context) or Role.DESTINATION in request.arguments:
        return True
    return request.operation not in (Operation.REROUTE, Operation.ALTERNATIVE, Operation.SET_PREFERENCE) and (
        request.has_slot(Slot.REF_PLACE, SlotGroup.PICK) or request.attributes.item == ItemType.EVENT
    )


def _is_named(stop: Place, request: Request, context: SkillContext) -> bool:
    items = (request, *(item for items in request.arguments.values() for item in items))
    for name in filter(None, (item[slot] for item in items for slot in (Slot.PLACE, Slot.CITY, Slot.CATEGORY))):
        place_type = context.store.places.resolve_place_type(name)
        if matches_any_name(name, stop.name, stop.label) or (place_type and stop.category in place_type.categories):
            return True
    return False


def _start_trip(request: Request, avoided: frozenset[RoadFeature], context: SkillContext) -> SkillResult:
    resolved, active_trip = resolve_place(request, context, "route.ask_place"), context.trip
    place, name = resolved.place, format_place_name(resolved.place, context)
    destination = resolved.toward or (
        active_trip.destination if active_trip and _is_stop(place, active_trip, request, context) else place
    )
    if place != destination:
        planned_stops = active_trip.via if active_trip and destination == active_trip.destination else ()
        trip = create_trip(context, destination, (place, *(stop for stop in planned_stops if stop != place)), avoided)
        travel = context.router.compute_route(context.require_position(), place.point, avoided=avoided).cost
        message = create_message(
            "route.stop_added",
            name=name,
            time=format_travel_time(travel),
            destination=format_place_name(destination, context),
        )
    else:
        trip = create_trip(context, place, avoided=avoided)
        travel = trip.route.cost
        message = _build_start_message(place, travel, context)
    closed = format_closed_status(place, add_elapsed_time(context.now, timedelta(seconds=travel.seconds)), context)
    return create_result(
        resolved.caveat,
        message,
        build_unavoidable_message(trip, context),
        create_message("place.closed", closed=closed) if closed else None,
        _build_first_turn_message(trip),
        memory_updates={
            **build_place_memory(place),
            "trip": trip,
            **({"event": resolved.event} if resolved.event else {}),
        },
        fact_key=f"drive {place.point}",
    )


def _is_stop(place: Place, trip: Trip, request: Request, context: SkillContext) -> bool:
    """Return whether `place` is a stop on `trip` instead of its replacement."""
    if request.operation == Operation.ADD_STOP or request.has_slot(Slot.PICK_ROUTE):
        return True
    search = context.memory.last_request
    is_search_result = (
        search is not None
        and search.intent == Intent.PLACE_FIND
        and (search.has_slot(Slot.PICK_ROUTE) or search.operation == Operation.REST)
        and place in (context.memory.place, *(option.value for option in context.memory.listed_options))
    )
    return (is_search_result or place in trip.via) and not request.is_correction


def _build_start_message(place: Place, travel: TravelCost, context: SkillContext) -> ResponseMessage:
    """Return the read-back of a new trip. Raise `SkillEarlyExit` if `place` is too near or too far to drive to."""
    name = format_place_name(place, context)
    if travel.metres < ARRIVAL_RADIUS_METRES:
        raise exit_with_message(create_message("route.there", name=name), **build_place_memory(place))
    distance = format_travel_distance(travel, context) + ("" if travel.is_by_road else " in a straight line")
    if not travel.is_by_road and travel.metres > _MAX_ESTIMATED_ROUTE_METRES:
        message = create_message("route.too_far", name=name, distance=distance)
        raise exit_with_message(message, **build_place_memory(place))
    return create_message("route.started", name=name, distance=distance, time=format_travel_time(travel))


def _keep_destination(request: Request, change: PreferenceChange, context: SkillContext) -> SkillResult:
    """Handle a request for other roads, which must not start a route to the remembered place."""
    trip = context.trip
    if trip and change.avoided != change.previous:
        return _replan_trip(trip, change.avoided, context)
    if request.has_slot(Slot.ASK_TRAFFIC):
        limitation = create_message("route.no_traffic")
    elif change:
        limitation = None
    elif request.operation == Operation.SET_PREFERENCE and change.avoided:
        limitation = create_message("route.avoiding", features=format_road_features(change.avoided, context))
    else:
        limitation = create_message("route.cannot_avoid")
    return create_result(
        limitation, create_message("route.kept", name=format_place_name(trip.destination, context)) if trip else None
    )


def _replan_trip(previous_trip: Trip, avoided: frozenset[RoadFeature], context: SkillContext) -> SkillResult:
    trip = create_trip(context, previous_trip.destination, previous_trip.via, avoided)
    message = create_message(
        "route.replanned", name=format_place_name(trip.destination, context), time=format_travel_time(trip.route.cost)
    )
    return create_result(
        message,
        build_unavoidable_message(trip, context),
        _build_first_turn_message(trip),
        memory_updates={"trip": trip},
    )


def _build_first_turn_message(trip: Trip) -> ResponseMessage:
    return (
        create_message("route.turn", words=trip.first_instruction)
        if trip.first_instruction
        else create_message("route.no_turns")
    )


def offer_directions(context: SkillContext) -> SkillResult | None:
    place = context.memory.place
    if not place or not context.position or (context.trip and context.trip.destination == place):
        return None
    return SkillResult(
        question=Question(Awaiting.CONFIRM, create_message("route.offer")), fact_key=f"directions {place.point}"
    )


SKILLS = [
    Skill(
        Intent.ROUTE_START,
        handle_route_start,
        cancelled_by=Intent.ROUTE_STOP,
        has_side_effects=True,
        uses_position=True,
        proactive_behavior=ProactiveBehavior(offer_directions, (Slot.PLACE,)),
    ),
    Skill(Intent.ROUTE_STOP, handle_route_stop, has_side_effects=True, ends_activity=True),
]
