"""Handlers for travel time, arrival time, the day's driving and traffic."""

from dataclasses import replace

from carassist.domain.itinerary import Itinerary, round_travel_time
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import Place
from carassist.domain.request import Determiner, Request, Subject
from carassist.domain.semantics import Assertion, Discourse, Operation, QuestionType, Role
from carassist.domain.time_spec import TimeSpec, add_elapsed_time
from carassist.navigation.guidance import ARRIVAL_RADIUS_METRES
from carassist.nlg.formatting import format_period, format_time
from carassist.nlg.itinerary import format_departure_time
from carassist.nlg.message import create_message
from carassist.nlg.travel import format_travel_time, mark_approximate
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import require_valid_time_spec
from carassist.skills.api.result import SkillEarlyExit, SkillResult, create_result, exit_with_message
from carassist.skills.api.skill import Family, ProactiveBehavior, Skill
from carassist.skills.resolution.departures import AT_PLACE_RADIUS_METRES, build_departure_key, compute_travel
from carassist.skills.resolution.event_matching import has_event_description
from carassist.skills.resolution.geocoding import build_event_memory, build_place_memory, is_current_town
from carassist.skills.resolution.itinerary import (
    build_day_itinerary,
    create_unlocated_message,
    list_timed_events,
    plan_leg,
)
from carassist.skills.resolution.place_labels import format_place_name, format_travel_distance
from carassist.skills.resolution.place_ranking import ResolvedPlace
from carassist.skills.resolution.places import has_place_reference, resolve_anchor
from carassist.skills.routes.destinations import is_origin_slot_destination, resolve_destination
from carassist.skills.routes.punctuality import answer_detour_query, answer_schedule_query, report_lateness

_MAX_TOTALLED_DAY_COUNT = 7


def handle_route_eta(request: Request, context: SkillContext) -> SkillResult:
    if request.has_slot(Slot.ASK_TURN):
        if not context.trip:
            raise exit_with_message(create_message("route.none"))
        text = context.trip.next_instruction
        return create_result(create_message("route.turn", words=text) if text else create_message("route.no_turns"))
    require_valid_time_spec(request.time_spec)
    request = replace(request, operation=_infer_operation(request))
    if request.operation == Operation.DAY_DRIVING:
        return _answer_day_driving_query(request, context)
    if request.operation == Operation.DETOUR:
        return answer_detour_query(request, context)
    is_about_schedule = request.operation in (Operation.DEPARTURE, Operation.PUNCTUALITY)
    if request.has_slot(Slot.ASK_TRAFFIC) and not (is_about_schedule or _has_destination(request, context)):
        return handle_route_traffic(request, context)  # "how long will this jam last?"
    resolved, origin = resolve_destination(request, context), _resolve_origin(request, context)
    result = answer_schedule_query(request, resolved, origin, context) if is_about_schedule else None
    if not result and request.has_slot(Slot.ASK_ARRIVAL) and not (origin or request.time_spec):
        result = report_lateness(resolved, context)
    return result or _answer_travel_time_query(request, resolved, origin, context)


def handle_route_traffic(request: Request, context: SkillContext) -> SkillResult:
    """Report that there is no live traffic data, with the free-flow time if a destination is known."""
    no_traffic = create_message("route.no_traffic")
    if not _has_destination(request, context):
        return create_result(no_traffic)
    try:
        place = resolve_destination(request.with_slot(Slot.PICK_NEAREST, ""), context).place
        free_flow_message = create_message(
            "route.usual_time",
            name=format_place_name(place, context),
            time=format_travel_time(compute_travel(place, context)),
        )
    except SkillEarlyExit:
        return create_result(no_traffic)
    return create_result(
        no_traffic, free_flow_message, memory_updates=build_place_memory(place), fact_key=f"drive {place.point}"
    )


def offer_travel_time(context: SkillContext) -> SkillResult | None:
    """Offer the departure time for the focused event, or else the travel time to the remembered place."""
    place, event = context.memory.place, context.memory.event if context.memory.focus == Subject.EVENT else None
    if not place or not context.position or context.position_warning or is_current_town(place, context):
        return None
    if not event:
        if context.position.distance_to(place.point) < AT_PLACE_RADIUS_METRES:
            return None
        message = create_message("route.ahead", time=format_travel_time(compute_travel(place, context)))
        return create_result(message, fact_key=f"drive {place.point}")
    if event.entry.all_day or event.entry.start <= context.now:
        return None
    leg = plan_leg(place, event.entry.start, context, event)
    if not leg.is_drive:
        return None
    message = (
        create_message("route.ahead_now", time=format_travel_time(leg.travel))
        if leg.departure_time <= context.now
        else create_message("route.ahead_leave", departure=format_departure_time(leg, context.today))
    )
    return create_result(message, fact_key=build_departure_key(place, event.entry.start))


def _infer_operation(request: Request) -> Operation:
    """Return the predicted operation, unless the slots and the assertion imply a more specific one."""
    operation, assertion, time_spec = request.operation, request.attributes.assertion, request.time_spec
    is_follow_up = request.attributes.discourse == Discourse.FOLLOW_UP
    names_place = request.has_slot(Slot.PLACE, Slot.CATEGORY, Slot.CITY) or has_event_description(request)
    if operation == Operation.DAY_DRIVING and names_place:
        operation = Operation.DEFAULT
    if operation == Operation.DEFAULT:
        if request.has_slot(Slot.ASK_LEAVE) or assertion == Assertion.LEAVE_NOW:
            return Operation.DEPARTURE
        if request.attributes.question == QuestionType.YES_NO and assertion in (Assertion.ON_TIME, Assertion.LATE):
            operation = Operation.PUNCTUALITY
        elif time_spec.first_date and not (names_place or time_spec.start_time or is_follow_up):
            has_subject = request.has_slot(
                SlotGroup.REF, SlotGroup.PICK, Slot.TITLE, Slot.ASK_ARRIVAL, Slot.ASK_TRAFFIC
            )
            return operation if has_subject else Operation.DAY_DRIVING
    is_any_place = request.has_slot(Slot.CATEGORY) and not time_spec.start_time
    is_any_place &= request.determiners.get(Slot.CATEGORY) not in (Determiner.DEFINITE, Determiner.POSSESSIVE)
    precedes_event = Role.BEFORE in request.arguments and request.has_slot(Slot.PLACE, Slot.CATEGORY)
    if operation == Operation.PUNCTUALITY and (is_any_place or time_spec.duration or precedes_event):
        return Operation.DETOUR
    return operation


def _answer_travel_time_query(
    request: Request, resolved: ResolvedPlace, origin: Place | None, context: SkillContext
) -> SkillResult:
    place, event = resolved.place, resolved.event
    travel, name = compute_travel(place, context, origin), format_place_name(place, context)
    measures = {"name": name, "time": format_travel_time(travel), "distance": format_travel_distance(travel, context)}
    if not origin and travel.metres < ARRIVAL_RADIUS_METRES:
        message = create_message("route.there", name=name)
    elif request.has_slot(Slot.ASK_ARRIVAL) and not origin:
        departure_time = (None if event else request.time_spec.resolve_start(context.now)) or context.now
        arrival_time = add_elapsed_time(departure_time, round_travel_time(travel))
        message = create_message("route.arrival", clock=mark_approximate(format_time(arrival_time), travel), **measures)
    else:
        origin_text = f"from {format_place_name(origin, context)}" if origin else "away"
        template_name = "route.by_road" if travel.is_by_road else "route.estimate"
        message = create_message(template_name, away=origin_text, **measures)
    return create_result(
        resolved.caveat,
        create_message("route.no_traffic") if request.has_slot(Slot.ASK_TRAFFIC) else None,
        message,
        memory_updates=build_event_memory(event, context) if event else build_place_memory(place),
        fact_key=f"drive {place.point}",
    )


def _answer_day_driving_query(request: Request, context: SkillContext) -> SkillResult:
    """Report the distance and the time of the remaining legs in the requested period, or else today."""
    days = request.time_spec.get_dates(context.today)[:_MAX_TOTALLED_DAY_COUNT]
    hours = request.time_spec.day_period
    period = TimeSpec(days[0], days[-1] if days[1:] else None, day_period=hours)
    stops = [stop for day in days for stop in build_day_itinerary(day, context).stops]
    itinerary = Itinerary(tuple(stop for stop in stops if not hours or hours.contains(stop.event.entry.start.time())))
    day_start = TimeSpec().get_interval(context.today, context.now.tzinfo)[0]
    is_remainder = days[0] == context.today and bool(list_timed_events(day_start, context.now, context))
    day_text, unlocated = format_period(period, context.today), create_unlocated_message(itinerary)
    if not itinerary.drives:
        message = create_message("day.no_driving", day=day_text, more="more " * is_remainder)
        return create_result(message, unlocated, memory_updates={"time_spec": period})
    travel, last_place = itinerary.total_travel, itinerary.drives[-1][0].place
    measures = {"distance": format_travel_distance(travel, context), "time": format_travel_time(travel)}
    home, home_message = None if hours or days[1:] else context.store.places.get_saved_place("home"), None
    if home and last_place and last_place.point.distance_to(home.point) >= AT_PLACE_RADIUS_METRES:
        home_travel = context.router.compute_leg_cost(last_place.point, home.point)
        home_message = create_message("day.drive_home", time=format_travel_time(home_travel))
    message = create_message("day.driving", day=day_text, left="left " * is_remainder, **measures)
    return create_result(message, unlocated, home_message, memory_updates={"time_spec": period})


def _resolve_origin(request: Request, context: SkillContext) -> Place | None:
    if request.has_slot(Slot.ORIGIN):
        is_destination = is_origin_slot_destination(request, context)
        return None if is_destination else resolve_anchor(request[Slot.ORIGIN], context)
    item = request.get_argument(Role.ORIGIN)
    return resolve_destination(item, context).place if item and has_place_reference(item, context) else None


def _has_destination(request: Request, context: SkillContext) -> bool:
    return bool(
        has_place_reference(request, context)
        or context.trip
        or request.operation == Operation.COMMUTE
        or (request.has_slot(SlotGroup.REF) and context.memory.place)
    )


SKILLS = [
    Skill(
        Intent.ROUTE_ETA,
        handle_route_eta,
        family=Family.PLACE,
        uses_position=True,
        carryover_slots=("ask", Slot.PLACE, Slot.CATEGORY, Slot.CITY),
        proactive_behavior=ProactiveBehavior(offer_travel_time, (Slot.PLACE,)),
    ),
    Skill(Intent.ROUTE_TRAFFIC, handle_route_traffic),
]
