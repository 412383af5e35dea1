"""Answers when to leave, whether the driver will arrive in time, and whether there is time for a stop."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from carassist.domain.itinerary import Leg, round_travel_time
from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.records import Occurrence, Place
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion, Operation, Role
from carassist.domain.time_spec import TimeSpec, add_elapsed_time
from carassist.nlg.formatting import format_day, format_duration, format_time
from carassist.nlg.itinerary import create_knock_on_message, create_punctuality_message, format_stop_name
from carassist.nlg.message import ResponseMessage, create_message
from carassist.nlg.travel import format_travel_time, mark_approximate
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import (
    SkillEarlyExit,
    SkillResult,
    create_result,
    exit_with_message,
    exit_with_question,
)
from carassist.skills.resolution.departures import build_departure_key, build_lateness_key
from carassist.skills.resolution.events import get_event_arguments
from carassist.skills.resolution.geocoding import build_event_memory, build_place_memory
from carassist.skills.resolution.itinerary import build_day_itinerary, plan_leg
from carassist.skills.resolution.place_labels import format_place_name
from carassist.skills.resolution.place_ranking import ResolvedPlace, SearchArea, select_by_category
from carassist.skills.resolution.places import resolve_anchor, resolve_place
from carassist.skills.routes.destinations import find_deadline, find_next_drive, resolve_destination

_LEAVE_NOW_WINDOW = timedelta(minutes=5)
_DEFAULT_STOP_DURATION = timedelta(minutes=10)
# A yes/no question about a stop asks whether there is time, unless it asserts LATE.
_HAS_TIME_ASSERTIONS = (Assertion.ON_TIME, Assertion.ABSENT, Assertion.EXISTS, Assertion.NONE)


def answer_schedule_query(
    request: Request, resolved: ResolvedPlace, origin: Place | None, context: SkillContext
) -> SkillResult | None:
    """Answer a DEPARTURE or PUNCTUALITY request. Return None if the latter has no deadline."""
    place, (due_time, event) = resolved.place, find_deadline(request, resolved, context)
    name = format_stop_name(event.entry) if event else format_place_name(place, context)
    if not due_time:
        if request.operation == Operation.PUNCTUALITY:
            return None
        raise exit_with_question(Slot.TIME, create_message("route.ask_arrival", name=name))
    leg = plan_leg(place, due_time, context, event, origin)
    leg = replace(leg, margin=abs(request.shift)) if request.shift else leg  # "to be ten minutes early"
    memory_updates = build_event_memory(event, context) if event else build_place_memory(place)
    is_over = event and event.entry.end <= context.now
    if due_time < context.now and (is_over or not leg.is_drive):
        raise exit_with_message(create_message("route.begun", name=name))
    if not leg.is_drive:
        template_name = "route.same_place" if leg.previous else "route.there"
        messages: list[ResponseMessage | None] = [create_message(template_name, name=name)]
    elif request.operation == Operation.PUNCTUALITY and leg.slack is not None and due_time.date() == context.today:
        messages = [create_punctuality_message(name, leg)]
    else:
        messages = [_create_departure_message(name, leg, context)]
    if event and leg.delay:
        messages.append(create_knock_on_message(build_day_itinerary(due_time.date(), context), event, leg.delay))
    if leg.previous and leg.is_drive:
        messages.append(create_message("day.counted_from", name=format_stop_name(leg.previous.entry)))
    is_departure_due = leg.is_drive and leg.departure_time - context.now <= _LEAVE_NOW_WINDOW
    return create_result(
        resolved.caveat,
        *messages,
        facts={Assertion.ON_TIME: not leg.delay, Assertion.LEAVE_NOW: is_departure_due},
        memory_updates=memory_updates,
        fact_key=build_lateness_key(event) if event and leg.delay else build_departure_key(place, due_time),
    )


def report_lateness(resolved: ResolvedPlace, context: SkillContext) -> SkillResult | None:
    """Report the arrival time, the delay and its knock-on if leaving now reaches `resolved.event` late, else None."""
    event = resolved.event
    if not event or event.entry.all_day or event.entry.end <= context.now:
        return None
    leg = plan_leg(resolved.place, event.entry.start, context, None)
    if not (leg.is_drive and leg.delay):
        return None
    clock = mark_approximate(format_time(add_elapsed_time(context.now, leg.duration)), leg.travel)
    name = format_stop_name(event.entry)
    return create_result(
        resolved.caveat,
        create_message("day.late_arrival", name=name, clock=clock, late=format_duration(leg.delay)),
        create_knock_on_message(build_day_itinerary(context.today, context), event, leg.delay),
        memory_updates=build_event_memory(event, context),
        fact_key=build_lateness_key(event),
    )


def answer_detour_query(request: Request, context: SkillContext) -> SkillResult:
    """Report the slack that is left after a stop on the way to the named or the next event."""
    target, event = _resolve_detour_target(request, context)
    due_time = event.entry.start if event else request.time_spec.resolve_start(context.now)
    direct = plan_leg(target, due_time or context.now, context, event)
    resolved = _resolve_stop(request, direct, target, context)
    stay, travel, where = request.time_spec.duration or _DEFAULT_STOP_DURATION, direct.travel, ""
    if resolved:
        travel = context.router.compute_route(direct.origin, target.point, [resolved.place.point]).cost
        where = f" at {format_place_name(resolved.place, context)}"
    leg = replace(direct, travel=travel, ready_time=add_elapsed_time(direct.ready_time or context.now, stay))
    name = format_stop_name(event.entry) if event else format_place_name(target, context)
    values = {"stay": format_duration(stay) + ("" if where else " stopped"), "where": where, "name": name}
    if not due_time:
        extra = stay + max(timedelta(), round_travel_time(travel) - direct.duration)
        message = create_message("day.stop_adds", extra=format_duration(extra), **values)
    elif leg.delay:
        message = create_message(
            "day.stop_too_long", late=format_duration(leg.delay), due=format_time(due_time), **values
        )
    elif leg.slack and leg.slack > timedelta():
        message = create_message("day.stop_fits", spare=format_duration(leg.slack), due=format_time(due_time), **values)
    else:
        message = create_message("day.stop_just_fits", due=format_time(due_time), **values)
    return create_result(
        message,
        resolved.caveat if resolved else None,
        facts=dict.fromkeys(_HAS_TIME_ASSERTIONS, not leg.delay) if due_time else {},
        memory_updates=build_place_memory(resolved.place) if resolved else {},
        fact_key=f"drive {resolved.place.point}" if resolved else "",
    )


def _create_departure_message(name: str, leg: Leg, context: SkillContext) -> ResponseMessage:
    values = {"name": name, "due": format_time(leg.due_time), "time": format_travel_time(leg.travel)}
    if not leg.previous and leg.is_tight:
        template_name = "route.late" if leg.delay else "route.leave_now"
        return create_message(template_name, late=format_duration(leg.delay), **values)
    departure_time = max(leg.departure_time, context.now)
    clock = mark_approximate(format_time(departure_time), leg.travel)
    template_name = "route.leave_early" if leg.is_tight else "route.leave"
    return create_message(template_name, day=format_day(departure_time.date(), context.today), clock=clock, **values)


def _resolve_detour_target(request: Request, context: SkillContext) -> tuple[Place, Occurrence | None]:
    """Return the place after the stop, and the event there, if any."""
    items = [item for role in (Role.BEFORE, Role.DESTINATION) for item in get_event_arguments(request, role)]
    items = [item for item in items if item.has_slot(SlotGroup.WHAT, SlotGroup.WHO, SlotGroup.WHERE, SlotGroup.PICK)]
    if not items and request.has_slot(Slot.PLACE, Slot.CATEGORY) and request.has_slot(Slot.TITLE, Slot.PERSON):
        items = [replace(request.without_slots(SlotGroup.WHERE), time_spec=TimeSpec())]
    lookup = replace(items[0] if items else Request(request.intent), operation=Operation.DETOUR)
    event = context.memory.event
    if items or context.trip or (event and event.entry.start > context.now and Role.BEFORE in request.arguments):
        resolved = resolve_destination(lookup, context)
    elif next_drive := find_next_drive(TimeSpec(request.time_spec.first_date or context.today), context):
        resolved = next_drive
    else:
        raise exit_with_message(create_message("day.no_deadline"))
    return resolved.place, find_deadline(replace(lookup, time_spec=TimeSpec(context.today)), resolved, context)[1]


def _resolve_stop(request: Request, leg: Leg, target: Place, context: SkillContext) -> ResolvedPlace | None:
    """Return the place to stop at, preferably along `leg`. Return None if `request` names none."""
    places, name = context.store.places, request[Slot.PLACE] or request[Slot.CATEGORY]
    if not name:
        place = context.memory.place if request.has_slot(Slot.REF_PLACE) else None
        return ResolvedPlace(place) if place else None
    slot = Slot.PLACE if request.has_slot(Slot.PLACE) else Slot.CATEGORY
    search = Request(request.intent, slots={slot: (name,), Slot.PICK_NEAREST: ("",)})
    if places.get_saved_place(name):
        return ResolvedPlace(resolve_anchor(name, context))
    if not (category := places.resolve_place_type(name)):
        return resolve_place(search, context)
    if leg.origin != context.position:
        area = SearchArea(centre=Place("", "", leg.origin, label="your previous stop"))
        return select_by_category(category, area, search, context)
    with suppress(SkillEarlyExit):  # none is along the route
        return select_by_category(category, SearchArea(destination=target), search, context)
    return select_by_category(category, SearchArea(), search, context)
