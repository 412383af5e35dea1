"""Handlers that find a place and report its details, and the dispatch of the other place operations."""

from collections.abc import Callable
from dataclasses import replace

from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.request import Request
from carassist.domain.route import TravelCost
from carassist.domain.semantics import Addressee, Assertion, Discourse, ItemType, Negation, Operation
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext, SlotMemory
from carassist.skills.api.result import SkillResult, create_result, exit_with_question
from carassist.skills.api.skill import Family, Skill
from carassist.skills.places.opening_hours import report_hours_on_arrival, report_listed_hours, report_opening_hours
from carassist.skills.places.position import handle_position_query, handle_speed_limit
from carassist.skills.places.rest import handle_rest
from carassist.skills.places.saved import (
    handle_find_parking,
    handle_forget_place,
    handle_save_parking,
    handle_save_place,
)
from carassist.skills.resolution.geocoding import build_place_memory
from carassist.skills.resolution.place_labels import format_place_name, format_street_location, format_travel_distance
from carassist.skills.resolution.place_ranking import ResolvedPlace, estimate_visit_time
from carassist.skills.resolution.places import has_place_reference, resolve_place
from carassist.storage.places.categories import find_place_type, is_qualifier_phrase

type Handler = Callable[[Request, SkillContext], SkillResult]

_WRITE_HANDLERS: dict[Operation, Handler] = {
    Operation.SAVE_PLACE: handle_save_place,
    Operation.SAVE_POSITION: handle_save_place,
    Operation.FORGET_PLACE: handle_forget_place,
    Operation.SAVE_PARKING: handle_save_parking,
}
_READ_HANDLERS: dict[Operation, Handler] = {
    Operation.REST: handle_rest,
    Operation.FIND_PARKING: handle_find_parking,
    Operation.SPEED_LIMIT: handle_speed_limit,
}


def handle_place_request(request: Request, context: SkillContext) -> SkillResult:
    is_save = request.operation == Operation.DEFAULT and request.has_slot(Slot.ACT_SAVE)
    if handler := handle_save_place if is_save else _WRITE_HANDLERS.get(request.operation):
        if request.attributes.negation == Negation.NEGATED or request.attributes.addressee == Addressee.OTHER:
            return create_result(create_message("general.left_alone"))
        return handler(request, context)
    if handler := _READ_HANDLERS.get(request.operation):
        return handler(request, context)
    if request.has_slot(Slot.ASK_POSITION):
        return handle_position_query(request, context)
    if request.intent == Intent.PLACE_INFO:
        if _is_hours_question(request) and (result := report_listed_hours(request, context)):
            return result
        return _describe_place(request, resolve_place(request, context), context)
    if not (
        has_place_reference(request, context)
        or request.has_slot(Slot.REF_IT, Slot.REF_PLACE, SlotGroup.PICK, SlotGroup.ASK)
        or request.selections
        or request.attributes.item == ItemType.EVENT
    ):
        raise exit_with_question(Slot.CATEGORY, create_message("place.ask_kind"))
    return _describe_place(request, resolve_place(request, context, "place.ask_kind"), context)


def isolate_from_operation(request: Request, memory: SlotMemory) -> Request:
    """Keep a bare name from repeating the previous operation, such as forgetting a place, as its follow-up."""
    if (
        memory.last_request
        and memory.last_request.operation in _WRITE_HANDLERS | _READ_HANDLERS
        and not request.is_correction
    ):
        return replace(request, is_fragment=False, attributes=replace(request.attributes, discourse=Discourse.NEW))
    return request


def carry_over_category(request: Request, memory: SlotMemory) -> Request:
    """Give "anything near work" and "one with wifi" the category of the previous search."""
    request = isolate_from_operation(request, memory)
    category = memory.last_request[Slot.CATEGORY] if memory.last_request else ""
    if not category or request.referent or request.has_slot(Slot.PLACE):
        return request
    if request.is_follow_up and not request.is_correction and is_qualifier_phrase(request[Slot.CATEGORY]):
        qualified = f"{request[Slot.CATEGORY]} {category}"
        place_type = find_place_type(qualified)
        is_compatible = place_type and place_type.is_full_match and place_type.qualifiers
        return request.with_slot(Slot.CATEGORY, qualified) if is_compatible else request
    has_only_anchor = request.has_slot(Slot.NEAR) and not request.has_slot(Slot.CATEGORY, Slot.CITY, Slot.TITLE)
    return request.with_slot(Slot.CATEGORY, category) if has_only_anchor else request


def _is_hours_question(request: Request) -> bool:
    return (
        request.has_slot(Slot.ASK_HOURS)
        or request.operation in (Operation.OPENING_TIME, Operation.CLOSING_TIME)
        or (request.intent == Intent.PLACE_INFO and request.has_slot(Slot.PICK_OPEN, Slot.ASK_TIME))
    )


def _describe_place(request: Request, resolved: ResolvedPlace, context: SkillContext) -> SkillResult:
    place, name = resolved.place, format_place_name(resolved.place, context)
    messages, facts = list[ResponseMessage](), dict[Assertion, bool]()
    if request.has_slot(Slot.ASK_ADDRESS):
        address = format_street_location(place)
        messages.append(create_message("place.address" if address else "place.no_address", name=name, address=address))
        facts[Assertion.EXISTS] = bool(address)
    if request.has_slot(Slot.ASK_PHONE):
        messages.append(
            create_message("place.phone" if place.phone else "place.no_phone", name=name, phone=place.phone)
        )
        facts[Assertion.EXISTS] = bool(place.phone)
    if asks_hours := _is_hours_question(request):
        message, facts = report_opening_hours(request, place, name, context)
        messages.append(message)
    if not messages or request.has_slot(Slot.ASK_DISTANCE):
        messages.append(_build_location_message(resolved, name, travel := _compute_travel(resolved, context), context))
        if not asks_hours:
            arrival = estimate_visit_time(request, travel, context)
            remark, facts = report_hours_on_arrival(request, place, arrival, context)
            messages += filter(None, (remark, resolved.note))
    alternatives = [option.label for option in resolved.alternatives or () if option.value != place]
    return create_result(
        resolved.caveat,
        *messages,
        facts={} if resolved.is_unconfirmed else facts,
        memory_updates={
            **build_place_memory(place),
            **({"listed_options": resolved.alternatives} if resolved.alternatives is not None else {}),
        },
        deferred_messages=(create_message("place.others", *alternatives),) if alternatives else (),
    )


def _compute_travel(resolved: ResolvedPlace, context: SkillContext) -> TravelCost | None:
    origin = resolved.near.point if resolved.near else context.position
    return context.router.compute_costs_from(origin, [resolved.place.point])[0] if origin else None


def _build_location_message(
    resolved: ResolvedPlace, name: str, travel: TravelCost | None, context: SkillContext
) -> ResponseMessage:
    place = resolved.place
    location = "" if (place.address or place.street) in name else format_street_location(place)
    if travel is None:
        return create_message("place.address" if location else "place.no_address", name=name, address=location)
    origin_text = f"from {format_place_name(resolved.near, context)}" if resolved.near else "away"
    return create_message(
        "place.one",
        name=name,
        distance=f"{format_travel_distance(travel, context)} {origin_text}",
        spot=location and f", {location}",
    )


SKILLS = [
    Skill(
        Intent.PLACE_FIND,
        handle_place_request,
        family=Family.PLACE,
        uses_position=True,
        carryover_slots=("where", Slot.PICK_NEAREST, Slot.PICK_ROUTE),
        carry_over=carry_over_category,
    ),
    Skill(
        Intent.PLACE_INFO,
        handle_place_request,
        family=Family.PLACE,
        uses_position=True,
        carryover_slots=("ask",),
        carry_over=isolate_from_operation,
    ),
]
