"""Save, find and forget the driver's own places and the parked car."""

from dataclasses import replace

from carassist.core.names import is_favourites_label, matches_any_name
from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.records import Place, SavePlace, UndoableTransaction
from carassist.domain.request import PlaceReference, Request, Subject
from carassist.domain.semantics import Assertion, Operation
from carassist.nlg.distances import format_direction, format_distance
from carassist.nlg.formatting import capitalize_first, truncate_words
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import choose_option
from carassist.skills.api.result import ChoiceOption, SkillResult, create_result, exit_with_message, exit_with_question
from carassist.skills.resolution.event_matching import UNCERTAIN_MATCH_CONFIDENCE
from carassist.skills.resolution.geocoding import build_place_memory
from carassist.skills.resolution.place_labels import format_place_name, format_street_location
from carassist.skills.resolution.places import has_place_reference, resolve_place
from carassist.storage.places.repository import PARKED_CAR_LABEL, parse_home_or_work_label

_MAX_LABEL_WORD_COUNT = 5
_AT_CAR_RADIUS_METRES = 30


def handle_save_place(request: Request, context: SkillContext) -> SkillResult:
    label, target = request[Slot.NEW_NAME], request.without_slots(SlotGroup.WHAT)
    if not label and len(request.slots.get(Slot.PLACE, ())) > 1:
        label = request.slots[Slot.PLACE][0]
    is_here = request.operation == Operation.SAVE_POSITION or request.place_reference is PlaceReference.HERE
    if is_here and not label:  # in "save this as [Mum's]" the only name is the label, whatever its slot
        label, target = request[Slot.PLACE] or request[Slot.PERSON], Request(request.intent)
    if has_place_reference(target, context) or (
        not is_here and (context.memory.place or request.place_reference is PlaceReference.DESTINATION)
    ):
        place = resolve_place(target, context).place
    else:
        place = _get_current_place(context)
    if not label or is_favourites_label(label):
        label = "" if parse_home_or_work_label(place.name) else place.name  # The Office must not replace work
    if not label:
        raise exit_with_question(Slot.NEW_NAME, create_message("place.ask_name"))
    name = format_place_name(replace(place, label=""), context) if place.name or place.address else "this spot"
    details = {"name": name, "label": truncate_words(label, _MAX_LABEL_WORD_COUNT)}
    saved = replace(place, name=place.name or capitalize_first(label), label=capitalize_first(label))
    return create_result(
        create_message("place.saved", **details),
        write=UndoableTransaction(f"the saved place, {details['label']}", (SavePlace(label, saved),)),
        confirmation_prompt=create_message("place.propose", **details),
        memory_updates=build_place_memory(saved),
    )


def handle_forget_place(request: Request, context: SkillContext) -> SkillResult:
    places = context.store.places
    name = next(filter(None, (request[slot] for slot in (Slot.NEW_NAME, Slot.PLACE, Slot.PERSON, Slot.TITLE))), "")
    name = name or request[Slot.CATEGORY] or request[Slot.CITY]
    exact_match, saved_places = places.get_saved_place(name), places.list_saved_places()
    if name:
        candidates = [place for place in saved_places if matches_any_name(name, place.label, place.name)]
    else:
        candidates = [place for place in saved_places if place == context.memory.place]
    if not (exact_match or candidates):
        if not name:
            raise exit_with_question(Slot.NEW_NAME, create_message("place.ask_forget"))
        raise exit_with_message(create_message("place.not_saved", label=truncate_words(name, _MAX_LABEL_WORD_COUNT)))
    options = [ChoiceOption(place.label, place.label, place.label, (place.label, place.name)) for place in candidates]
    label = (
        exact_match.label
        if exact_match
        else choose_option(request, Subject.PLACE, options, create_message("place.choose"))
    )
    spoken_label = truncate_words(label, _MAX_LABEL_WORD_COUNT)
    return create_result(
        create_message("place.forgotten", label=spoken_label),
        write=UndoableTransaction(f"the removal of the saved place, {spoken_label}", (SavePlace(label, None),)),
        confirmation_prompt=create_message("place.propose_forget", label=spoken_label),
        memory_updates={"place": None, "listed_options": ()},
        confidence=1.0 if exact_match else UNCERTAIN_MATCH_CONFIDENCE,
    )


def handle_save_parking(request: Request, context: SkillContext) -> SkillResult:
    spot = _get_current_place(context)
    street = context.store.places.find_street_name(spot.point) or spot.street
    car = Place(PARKED_CAR_LABEL, "", spot.point, street=street, label=PARKED_CAR_LABEL)
    location = format_street_location(car) or "here"
    return create_result(
        create_message("parking.saved", location=location),
        write=UndoableTransaction("the saved parking spot", (SavePlace(PARKED_CAR_LABEL, car),)),
        confirmation_prompt=create_message("parking.propose", location=location),
        memory_updates=build_place_memory(None),
    )


def handle_find_parking(request: Request, context: SkillContext) -> SkillResult:
    if not (car := context.store.places.get_saved_place(PARKED_CAR_LABEL)):
        raise exit_with_message(create_message("parking.unknown"), facts={Assertion.EXISTS: False})
    parts = [format_street_location(car)]
    if context.position:
        metres = context.position.distance_to(car.point)
        direction = format_direction(context.position, car.point)
        distance = f"about {format_distance(metres, context.units)} {direction} of here"
        parts.append("right here" if metres < _AT_CAR_RADIUS_METRES else distance)
    location = ", ".join(filter(None, parts)) or f"at latitude {car.point.lat:.4f}, longitude {car.point.lon:.4f}"
    return create_result(
        create_message("parking.found", location=location),
        facts={Assertion.EXISTS: True},
        memory_updates=build_place_memory(car),
        fact_key=f"drive {car.point}",  # the driver walks there, so no driving time is offered
    )


def _get_current_place(context: SkillContext) -> Place:
    if context.position_warning:
        raise exit_with_message(create_message("position.unsure"))
    position = context.require_position()
    return replace(context.store.places.reverse_geocode(position) or Place("", "", position), point=position)
