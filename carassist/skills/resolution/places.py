"""Resolve a request to a place: by name, by category, by an event's location, or from slot memory."""

from dataclasses import replace

from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import Place
from carassist.domain.request import Determiner, PlaceReference, Request, Subject
from carassist.domain.semantics import Assertion, ItemType, Role
from carassist.domain.time_spec import DAY, YEAR
from carassist.nlg.formatting import format_proper_name, truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import choose_option
from carassist.skills.api.result import exit_with_message, exit_with_question
from carassist.skills.resolution.event_matching import get_specific_title
from carassist.skills.resolution.events import find_candidate_events, get_event_arguments
from carassist.skills.resolution.geocoding import EXACT_NAME_THRESHOLD, TOWN_RADIUS_METRES, find_town, is_town
from carassist.skills.resolution.place_events import (
    find_named_venue,
    find_titled_venue,
    resolve_event_place,
    resolve_venue,
)
from carassist.skills.resolution.place_labels import format_place_name
from carassist.skills.resolution.place_ranking import (
    MAX_SEARCH_RESULTS,
    ResolvedPlace,
    SearchArea,
    build_merit_caveat,
    exit_without_results,
    select_by_category,
    select_namesake,
)
from carassist.storage.places.categories import is_shop_phrase
from carassist.storage.places.name_search import LOCAL_RADIUS_METRES, extract_house_number
from carassist.storage.places.repository import parse_home_or_work_label, select_tied_matches
from carassist.storage.places.terms import STREET

_VENUE_HORIZONS = {Determiner.POSSESSIVE: YEAR, Determiner.DEFINITE: DAY * 2}  # "my dentist", "the dentist"
_ROUTE_INTENTS = (Intent.ROUTE_START, Intent.ROUTE_ETA, Intent.ROUTE_TRAFFIC)


def has_place_reference(request: Request, context: SkillContext) -> bool:
    """Return whether the request identifies a place, directly or through an event."""
    return bool(request.referent) or request.has_slot(Slot.PLACE, Slot.CATEGORY, Slot.CITY, Slot.TITLE, SlotGroup.WHO)


def resolve_place(request: Request, context: SkillContext, question_template: str = "place.which") -> ResolvedPlace:
    """Return the single place that the request refers to.

    Exit the skill with a question or a not-found message otherwise; `question_template` asks for a missing place.
    """
    request = _normalize_destination(request, context)
    if isinstance(request.referent, Place) and not request.has_slot(Slot.PLACE):
        return ResolvedPlace(request.referent, caveat=build_merit_caveat(request))
    if text := request[Slot.PLACE] or request[Slot.CATEGORY]:
        area = _resolve_search_area(request, context)
        return replace(_resolve_by_text(text, area, request, context), toward=area.destination)
    if name := request[Slot.CITY]:
        return _find_own_place(name, request, context) or ResolvedPlace(resolve_anchor(name, context, town_first=True))
    if (
        request.referent
        or request.has_slot(Slot.TITLE, SlotGroup.WHO, Slot.PICK_NEXT)
        or request.attributes.item == ItemType.EVENT
        or request.determiners.get(Slot.TIME) == Determiner.POSSESSIVE
    ):
        return _resolve_by_event_or_name(request, context)
    if request.has_slot(Slot.NEAR) and request.intent in _ROUTE_INTENTS:  # do not fall back on memory
        if request.near_event:
            return resolve_event_place(replace(request.near_event, selections=request.selections), context)
        return _resolve_by_text(request[Slot.NEAR], SearchArea(), request.without_slots(Slot.NEAR), context)
    if resolved := _resolve_from_memory(request, context):
        return resolved
    raise exit_with_question(Slot.PLACE, create_message(question_template))


def find_best_name_match(text: str, context: SkillContext) -> Place | None:
    """Return the place whose name best matches `text`, or None if none reaches the match threshold."""
    return context.store.places.find_best_match(text, context.position)


def resolve_anchor(text: str, context: SkillContext, town_first: bool = False) -> Place:
    """Resolve `text` to one reference point without asking, as in "from the airport".

    With `town_first`, towns take precedence and events are not searched.
    """
    places = context.store.places
    if anchor := places.get_saved_place(text) or (_find_local_town(text, context) if town_first else None):
        return anchor
    if not town_first:
        lookup = Request(Intent.PLACE_INFO)
        if venue := find_titled_venue(text, lookup, context, YEAR) or find_named_venue(text, None, context):
            return venue.place
    is_name = places.is_place_name(text, context.position)
    category = None if is_name else places.resolve_place_type(text)
    if category and context.position and (nearest := places.find_nearest(category, context.position, 1)):
        return nearest[0]
    town = None if category or is_name else find_town(text, context, exact=True)
    if anchor := town or find_best_name_match(text, context):
        return anchor
    raise exit_with_message(_build_not_found_message(text, context, "place.none" if category else "place.unknown"))


def _normalize_destination(request: Request, context: SkillContext) -> Request:
    """Make a lone DESTINATION argument the request's own place, and "on the way [home]" its anchor."""
    is_stop = request.has_slot(Slot.PICK_ROUTE)
    if is_stop and request.has_slot(Slot.CATEGORY) and context.store.places.get_saved_place(request[Slot.PLACE]):
        return request.without_slots(Slot.PLACE).with_slot(Slot.NEAR, request[Slot.PLACE])
    destination = request.get_argument(Role.DESTINATION)
    if not destination or has_place_reference(request, context) or (is_stop and request.has_slot(SlotGroup.REF)):
        return request
    return replace(
        request,
        slots={**request.slots, **destination.slots},
        determiners={**request.determiners, **destination.determiners},
        arguments={role: items for role, items in request.arguments.items() if role != Role.DESTINATION},
    )


def _find_own_place(name: str, request: Request, context: SkillContext) -> ResolvedPlace | None:
    """Return the saved place or the venue on the coming calendar that `name` denotes."""
    saved = context.store.places.get_saved_place(name)
    return ResolvedPlace(saved) if saved else find_named_venue(name, request, context)


def _resolve_by_event_or_name(request: Request, context: SkillContext) -> ResolvedPlace:
    """Resolve a title or a person, which may also be a saved place or a mistagged name on the map."""
    name = get_specific_title(request) or request[Slot.PERSON]
    if name and not (request.time_spec or request.referent):
        events = find_candidate_events(request, context, request.time_spec)
        if (not events or not get_specific_title(request)) and (own_place := _find_own_place(name, request, context)):
            return own_place
        if not events and context.store.places.is_place_name(name, context.position):
            return _resolve_by_text(name, SearchArea(), request.without_slots(SlotGroup.WHAT, SlotGroup.WHO), context)
    return resolve_event_place(request, context)


def _resolve_from_memory(request: Request, context: SkillContext) -> ResolvedPlace | None:
    memory, trip = context.memory, context.trip
    if trip and request.place_reference is PlaceReference.DESTINATION:
        return ResolvedPlace(trip.destination)
    if memory.event and memory.focus == Subject.EVENT:
        return resolve_venue(memory.event, context)
    offers = [option for option in memory.listed_options if isinstance(option.value, Place)]
    if offers and not memory.place:
        options = offers[:1] if request.has_slot(Slot.PICK_NEAREST, Slot.PICK_MERIT) else offers
        place = choose_option(request, Subject.PLACE, options, create_message("place.choose"))
        return ResolvedPlace(place, caveat=build_merit_caveat(request))
    remembered_place = memory.place or (trip.destination if trip else None)
    return ResolvedPlace(remembered_place, caveat=build_merit_caveat(request)) if remembered_place else None


def _find_local_town(text: str, context: SkillContext) -> Place | None:
    """Prefer a nearby district to a distant city of the same name, such as Canton in Baltimore."""
    places, position = context.store.places, context.position
    city = find_town(text, context, exact=places.is_place_name(text, position))
    if position and not (city and position.distance_to(city.point) < LOCAL_RADIUS_METRES):
        for score, place in places.search_by_name(text, position, 1):
            is_local = position.distance_to(place.point) < LOCAL_RADIUS_METRES
            if score >= EXACT_NAME_THRESHOLD and is_town(place) and is_local:
                return place
    return city


def _resolve_by_text(text: str, area: SearchArea, request: Request, context: SkillContext) -> ResolvedPlace:
    places, slot = context.store.places, Slot.PLACE if request.has_slot(Slot.PLACE) else Slot.CATEGORY
    determiner = request.determiners.get(slot, Determiner.NONE)
    is_search = request.intent == Intent.PLACE_FIND or request.has_slot(Slot.PICK_NEAREST, Slot.PICK_OPEN)
    is_any_place = determiner == Determiner.INDEFINITE or request.has_slot(Slot.PICK_NEAREST)
    if (saved := places.get_saved_place(text)) and not (is_any_place and slot == Slot.CATEGORY):
        return ResolvedPlace(saved)
    is_name = slot == Slot.PLACE and places.is_place_name(text, context.position)  # such as "Castle Close"
    if not is_name and (category := places.resolve_place_type(text)):
        horizon = None if is_search or request.has_slot(SlotGroup.PICK) else _VENUE_HORIZONS.get(determiner)
        venue = find_titled_venue(text, request, context, horizon) if horizon else None
        return venue or select_by_category(category, area, request, context)
    matches = places.search_by_name(text, area.centre.point if area.centre else context.position, MAX_SEARCH_RESULTS)
    is_exact = bool(matches) and matches[0][0] >= EXACT_NAME_THRESHOLD
    is_business = is_exact and not (is_town(matches[0][1]) or matches[0][1].category == STREET)
    if not (is_business or is_any_place or area.centre) and (venue := find_named_venue(text, request, context)):
        return venue
    if not is_exact:
        if request.has_slot(Slot.CATEGORY):
            if category := places.resolve_place_type(text, allow_partial=True):
                return select_by_category(category, area, request, context)
        elif town := find_town(text, context, exact=True):
            return ResolvedPlace(town)
    if matches:
        return _select_name_match(text, matches, area, request, context)
    if venue := find_titled_venue(text, request, context, YEAR):
        return venue
    if not request.has_slot(Slot.CATEGORY):
        raise exit_with_message(_build_not_found_message(text, context, "place.unknown"), place=None, listed_options=())
    if is_shop_phrase(text):
        raise exit_without_results(_build_not_found_message(text, context, "place.none"), Assertion.EXISTS)
    raise exit_without_results(_build_not_found_message(text, context, "place.no_kind"))  # `text` may not be a noun


def _select_name_match(
    text: str, matches: list[tuple[float, Place]], area: SearchArea, request: Request, context: SkillContext
) -> ResolvedPlace:
    if area.centre and area.centre.point.distance_to(matches[0][1].point) > LOCAL_RADIUS_METRES:
        name, where = truncate_words(format_proper_name(text)), f"near {format_place_name(area.centre, context)}"
        raise exit_without_results(create_message("place.none", kind=name, where=where), Assertion.EXISTS)
    resolved = select_namesake(select_tied_matches(matches), area, request, context)
    number = extract_house_number(text) if resolved.place.category == STREET else ""
    is_missing = number and not extract_house_number(resolved.place.name)
    return replace(resolved, caveat=create_message("place.no_number", number=number)) if is_missing else resolved


def _resolve_search_area(request: Request, context: SkillContext) -> SearchArea:
    is_on_route = request.has_slot(Slot.PICK_ROUTE)
    if destination := _resolve_argument(request, context, Role.DESTINATION, Role.BEFORE):
        return SearchArea(destination=destination)
    if anchor := _resolve_argument(request, context, Role.NEAR) or _resolve_named_anchor(request, context):
        return SearchArea(destination=anchor) if is_on_route else SearchArea(centre=anchor)
    if request.has_slot(Slot.CITY):
        town = resolve_anchor(request[Slot.CITY], context, town_first=True)
        if _is_nearest_town(town, context):
            return SearchArea()
        return SearchArea(destination=town) if is_on_route else SearchArea(centre=town)
    if request.place_reference is PlaceReference.DESTINATION and context.trip and not is_on_route:
        return SearchArea(centre=context.trip.destination)
    has_reference = request.has_slot(Slot.REF_IT) or request.place_reference not in (None, PlaceReference.HERE)
    if not (has_reference and request.intent == Intent.PLACE_FIND) or (is_on_route and context.trip):
        return SearchArea()
    anchor = context.memory.place or (context.trip.destination if context.trip else None)
    return SearchArea(destination=anchor) if is_on_route else SearchArea(centre=anchor)


def _resolve_named_anchor(request: Request, context: SkillContext) -> Place | None:
    if request.near_event:
        event = replace(request.near_event, selections=request.selections)
        if not (context.memory.event or event.time_spec or event.ordinal is not None):
            event = event.with_slot(Slot.PICK_NEXT, request[Slot.NEAR])
        return resolve_event_place(event, context).place
    if request.has_slot(Slot.NEAR):
        return resolve_anchor(request[Slot.NEAR], context)
    if request.has_slot(Slot.TITLE):
        return resolve_event_place(request.without_slots(SlotGroup.WHERE), context).place
    return None


def _resolve_argument(request: Request, context: SkillContext, *roles: Role) -> Place | None:
    """Return the place of the first argument with one of `roles` that names a place or an event."""
    for item in (item for role in roles for item in get_event_arguments(request, role)):
        if name := item[Slot.PLACE] or item[Slot.CATEGORY]:
            return resolve_anchor(name, context)
        if item.has_slot(Slot.CITY, Slot.TITLE, Slot.PERSON, SlotGroup.REF, Slot.PICK_NEXT):
            return None if item.place_reference is PlaceReference.HERE else resolve_place(item, context).place
    return None


def _is_nearest_town(town: Place, context: SkillContext) -> bool:
    position = context.position
    if not position or position.distance_to(town.point) >= TOWN_RADIUS_METRES:
        return False
    nearest_city = context.store.cities.find_nearest(position)
    return nearest_city is not None and nearest_city.point == town.point


def _build_not_found_message(text: str, context: SkillContext, template_name: str) -> ResponseMessage:
    if label := parse_home_or_work_label(text):
        return create_message("place.unsaved", label=label)
    if context.store.places.is_empty():
        return create_message("place.empty")
    return create_message(
        template_name, kind=truncate_words(text), name=truncate_words(format_proper_name(text)), where="nearby"
    )
