"""Rank candidate places by road distance, and select one or ask the driver to choose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from carassist.core.geo import Point
from carassist.core.names import matches_any_name
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import Occurrence, Place
from carassist.domain.request import Determiner, Request, Subject
from carassist.domain.route import TravelCost, estimate_travel_cost
from carassist.domain.semantics import Assertion, Operation, Role
from carassist.domain.time_spec import add_elapsed_time
from carassist.navigation.guidance import Trip
from carassist.navigation.opening_hours import get_opening_status
from carassist.nlg.distances import format_distance
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import choose_option
from carassist.skills.api.result import ChoiceOption, SkillEarlyExit, exit_with_message
from carassist.skills.resolution.place_labels import (
    format_closed_status,
    format_open_status,
    format_place_name,
    format_travel_distance,
    localize_category_label,
)
from carassist.skills.resolution.trips import create_trip
from carassist.storage.places.categories import PlaceType
from carassist.storage.places.qualifiers import Qualifier

MAX_SEARCH_RESULTS = 40
_MAX_ROUTED_CANDIDATES = 8  # the nearest by road is among the nearest few in a straight line
_MAX_OPTIONS = 6
_SEARCH_RADIUS_METRES = 100_000
_MAX_EXTRA_DETOUR_SECONDS = 120  # relative to the smallest detour
_MAX_WALK_METRES = 200
_DISTANCE_TIE_RATIO = 1.1
_DRIVE_IN_CATEGORIES = {"fuel", "charging_station", "parking", "car_wash", "car_repair", "tyres", "compressed_air"}
_CONFIRMED_EXTRA_METRES = 2000  # how much further a place whose tags confirm the qualifiers may be than the nearest

RankedPlaces = list[tuple[Place, TravelCost | None]]


@dataclass(frozen=True)
class ResolvedPlace:
    """A resolved place, and how it was found."""

    place: Place
    event: Occurrence | None = None  # the event at this place
    near: Place | None = None  # the search centre, if not the car
    toward: Place | None = None  # the named destination, for a search along a route
    alternatives: tuple[ChoiceOption, ...] | None = None  # the result list; None keeps the previous list
    caveat: ResponseMessage | None = None  # how the result differs from the request
    note: ResponseMessage | None = None
    is_unconfirmed: bool = False  # the map does not tell whether the place has a requested qualifier


@dataclass(frozen=True)
class SearchArea:
    """Where to search: around `centre`, on the way to `destination`, or else around the car or along its route."""

    centre: Place | None = None
    destination: Place | None = None


def exit_without_results(message: ResponseMessage, *refuted: Assertion) -> SkillEarlyExit:
    """Return an exception to raise that reports an empty search, which refutes the `refuted` assertions."""
    return exit_with_message(message, facts=dict.fromkeys(refuted, False), place=None, listed_options=())


def select_by_category(category: PlaceType, area: SearchArea, request: Request, context: SkillContext) -> ResolvedPlace:
    """Select a place in `category` within `area`. Skip places that are closed on arrival or tagged against it."""
    trip, near = _get_search_trip(area, request, context), area.centre
    places, origin = context.store.places, near.point if near else context.require_position()
    candidates = (
        places.find_along_route(category, trip.remaining_shape, MAX_SEARCH_RESULTS)
        if trip
        else places.find_nearest(category, origin, MAX_SEARCH_RESULTS, _SEARCH_RADIUS_METRES)
    )
    candidates, kind = _remove_excluded(candidates, request), localize_category_label(category.label, context)
    if not candidates:
        where = f"near {format_place_name(near, context)}" if near else "along the route" if trip else "nearby"
        condition = f" that {_format_qualifiers(category.qualifiers)}" if category.qualifiers else ""
        message = create_message("place.none", kind=kind, where=where + condition)
        raise exit_without_results(create_message("place.empty") if places.is_empty() else message, Assertion.EXISTS)
    is_definite = Determiner.DEFINITE in (request.determiners.get(Slot.CATEGORY), request.determiners.get(Slot.PLACE))
    has_reference = request.intent != Intent.PLACE_FIND and is_definite and not request.has_slot(SlotGroup.PICK)
    if has_reference and (remembered_place := context.memory.place) and remembered_place in candidates:
        return ResolvedPlace(remembered_place)

    def is_open(place: Place, travel: TravelCost | None) -> bool | None:
        return get_opening_status(place, estimate_visit_time(request, travel, context)).is_open

    # An estimate is enough to choose which places to route to; the time by road then decides.
    probably_open = [
        place for place in candidates if is_open(place, estimate_travel_cost(origin, place.point)) is not False
    ]
    if request.requires_always_open:
        probably_open = [place for place in probably_open if _is_always_open(place, context)] or probably_open
    probably_open, unconfirmed = _prefer_confirmed(probably_open, category, origin, context)
    usable = [pair for pair in _rank_places(probably_open, near, trip, context) if is_open(*pair) is not False]
    if not usable and request.intent == Intent.PLACE_INFO:
        usable = _rank_places(candidates, near, trip, context)
    if not usable:
        arrival = estimate_visit_time(request, estimate_travel_cost(origin, candidates[0].point), context)
        closed = format_closed_status(candidates[0], arrival, context) or "closing"
        message = create_message("place.none_open", kind=kind, closed=closed)
        raise exit_without_results(message, Assertion.EXISTS, Assertion.OPEN)
    caveat = create_message("place.unconfirmed", condition=_format_qualifiers(unconfirmed)) if unconfirmed else None
    return replace(_select_place(usable, near, request, context, caveat), is_unconfirmed=bool(unconfirmed))


def select_namesake(
    namesakes: Sequence[Place], area: SearchArea, request: Request, context: SkillContext
) -> ResolvedPlace:
    """Select one of several places that match a name equally well."""
    near = area.centre
    if len(namesakes) == 1:
        return ResolvedPlace(namesakes[0], near=near, alternatives=() if request.intent == Intent.PLACE_FIND else None)
    ranked = _rank_places(namesakes, near, _get_search_trip(area, request, context), context)
    if request.has_slot(Slot.PICK_OPEN) and request.intent != Intent.PLACE_INFO:
        ranked = [
            pair
            for pair in ranked
            if not format_closed_status(pair[0], estimate_visit_time(request, pair[1], context), context)
        ] or ranked
    remembered_place = context.memory.place
    if (
        remembered_place
        and remembered_place in namesakes
        and request.intent != Intent.PLACE_FIND
        and not request.has_slot(SlotGroup.PICK)
        and not request.selections
    ):
        return ResolvedPlace(remembered_place, near=near)
    return _select_place(ranked, near, request, context)


def build_merit_caveat(request: Request) -> ResponseMessage | None:
    """Return a caveat if the request asks for prices or ratings, since ranking uses only distance."""
    return create_message("place.no_prices") if request.has_slot(Slot.PICK_MERIT) else None


def _get_search_trip(area: SearchArea, request: Request, context: SkillContext) -> Trip | None:
    """Return the trip to search along, or None to search around a point."""
    if not area.destination:
        is_on_route = request.has_slot(Slot.PICK_ROUTE) or request.operation == Operation.ADD_STOP
        return context.trip if is_on_route else None
    if context.trip and context.trip.destination == area.destination:
        return context.trip
    return create_trip(context, area.destination)


def _remove_excluded(places: Sequence[Place], request: Request) -> list[Place]:
    items = (item for role in (Role.EXCLUDED, Role.REJECTED) for item in request.arguments.get(role, ()))
    # The tagger takes an unknown name that is also a common noun for a category.
    names = [name for item in items for slot in (Slot.PLACE, Slot.CATEGORY) for name in item.slots.get(slot, ())]
    return [place for place in places if not any(matches_any_name(name, place.name, place.brand) for name in names)]


def _is_always_open(place: Place, context: SkillContext) -> bool:
    hours = get_opening_status(place, context.now)
    return bool(hours.is_open and hours.until is None)


def _prefer_confirmed(
    places: list[Place], category: PlaceType, origin: Point, context: SkillContext
) -> tuple[list[Place], list[Qualifier]]:
    """Return the `places` to offer, and the qualifiers of `category` that the map does not confirm for them."""
    if not (places and category.qualifiers):
        return places, []
    unconfirmed = {place: context.store.places.find_unconfirmed_qualifiers(category, place) for place in places}
    confirmed = [place for place in places if not unconfirmed[place]]
    max_metres = origin.distance_to(places[0].point) + _CONFIRMED_EXTRA_METRES
    if confirmed and origin.distance_to(confirmed[0].point) <= max_metres:
        return confirmed, []
    others = [place for place in places if unconfirmed[place]]
    return others, [item for item in category.qualifiers if any(item in unconfirmed[place] for place in others)]


def _format_qualifiers(qualifiers: Sequence[Qualifier]) -> str:
    return " and ".join(qualifier.predicate for qualifier in qualifiers)


def estimate_visit_time(request: Request, travel: TravelCost | None, context: SkillContext) -> datetime:
    """Return the requested time of the visit, or else the arrival time after `travel`."""
    time_spec = request.time_spec
    if start := time_spec.resolve_start(context.now) if not time_spec.instant else None:
        return start
    if time_spec.day_period or (time_spec.first_date and time_spec.first_date != context.today):
        period_start, period_end = time_spec.get_interval(time_spec.first_date or context.today, context.now.tzinfo)
        return max(context.now, period_start + (period_end - period_start) / 2)
    return add_elapsed_time(time_spec.instant or context.now, timedelta(seconds=travel.seconds if travel else 0))


def _rank_places(places: Sequence[Place], near: Place | None, trip: Trip | None, context: SkillContext) -> RankedPlaces:
    places, origin = places[:_MAX_ROUTED_CANDIDATES], near.point if near else context.position
    if not origin or not places:
        return [(place, None) for place in places]
    points = [place.point for place in places]
    pairs = list(zip(places, context.router.compute_costs_from(origin, points), strict=True))
    if trip:
        totals = [
            travel.seconds + onward_seconds
            for (_, travel), onward_seconds in zip(pairs, trip.compute_rejoin_seconds(points), strict=True)
        ]
        pairs = [
            pair for pair, total in zip(pairs, totals, strict=True) if total <= min(totals) + _MAX_EXTRA_DETOUR_SECONDS
        ]
    return [*sorted(pairs, key=lambda pair: pair[1].metres)]


def _select_place(
    ranked: RankedPlaces,
    near: Place | None,
    request: Request,
    context: SkillContext,
    caveat: ResponseMessage | None = None,
) -> ResolvedPlace:
    options, caveat = _build_options(ranked, request, context), caveat or build_merit_caveat(request)
    if request.ordinal is not None and not request.selections and not request.referent:
        options = options[request.ordinal :][:1] or options
    elif request.has_slot(Slot.PICK_NEAREST) or (
        request.has_slot(Slot.PICK_NEXT) and not near
    ):  # not "near my next meeting"
        place = _select_nearest(ranked, near.point if near else context.position)
        note = None if near else _build_walkable_note(place, ranked, context)
        return ResolvedPlace(place, near=near, alternatives=tuple(options), caveat=caveat, note=note)
    question = (
        create_message("place.choose_near", near=format_place_name(near, context))
        if near
        else create_message("place.choose")
    )
    try:
        place = choose_option(request, Subject.PLACE, options, question, *filter(None, [caveat]))
    except SkillEarlyExit as early_exit:  # "there" now refers to an option, not to the previous place
        raise SkillEarlyExit(
            replace(early_exit.result, memory_updates={"place": None, "focus": Subject.PLACE})
        ) from None
    return ResolvedPlace(
        place, near=near, alternatives=() if len(options) == 1 and not request.selections else None, caveat=caveat
    )


def _select_nearest(ranked: RankedPlaces, origin: Point | None) -> Place:
    """Return the nearest place by road, breaking near ties by straight-line distance.

    A route ends at the closest road, not at the entrance, so small differences by road mean little.
    """
    first, shortest = ranked[0]
    if not (origin and shortest):
        return first
    tied_places = [
        place for place, travel in ranked if travel and travel.metres <= shortest.metres * _DISTANCE_TIE_RATIO
    ]
    return min(tied_places, key=lambda place: origin.distance_to(place.point))


def _build_walkable_note(chosen: Place, ranked: RankedPlaces, context: SkillContext) -> ResponseMessage | None:
    """Return a note on a place within walking distance that one-way streets make far by road."""
    if not (position := context.position):
        return None
    place, travel = min(ranked, key=lambda pair: position.distance_to(pair[0].point))
    metres = position.distance_to(place.point)
    if (
        not travel
        or place.category in _DRIVE_IN_CATEGORIES
        or metres > min(_MAX_WALK_METRES, position.distance_to(chosen.point) / 2)
    ):
        return None
    straight, by_road = format_distance(metres, context.units), format_travel_distance(travel, context)
    return create_message("place.next_door", name=format_place_name(place, context), straight=straight, by_road=by_road)


def _build_options(ranked: RankedPlaces, request: Request, context: SkillContext) -> list[ChoiceOption]:
    """Build the choice options, keeping only the nearer of two places with the same label."""
    names = [format_place_name(place, context) for place, _ in ranked]
    options: dict[str, ChoiceOption] = {}
    for name, (place, travel) in zip(names, ranked, strict=True):
        needs_street = names.count(name) > 1 and place.street and place.street not in name
        short = f"{name} on {place.street}" if needs_street else name
        hours = (
            format_open_status(place, estimate_visit_time(request, travel, context), context)
            if request.has_slot(Slot.PICK_OPEN)
            else ""
        )
        distance = format_travel_distance(travel, context) if travel else ""
        label = ", ".join(filter(None, [short, distance, hours]))
        options.setdefault(short, ChoiceOption(place, label, short, (name, place.address, place.street, place.brand)))
    return list(options.values())[:_MAX_OPTIONS]
