"""Advise a tired driver to take a break, and offer the nearest place to stop."""

from contextlib import suppress

from carassist.domain.ontology import Intent, Slot
from carassist.domain.request import Request
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import Awaiting, Question, SkillEarlyExit, SkillResult, create_result
from carassist.skills.resolution.departures import compute_travel
from carassist.skills.resolution.geocoding import build_place_memory
from carassist.skills.resolution.place_labels import format_place_name, format_travel_distance
from carassist.skills.resolution.place_ranking import ResolvedPlace
from carassist.skills.resolution.places import resolve_place

_DEFAULT_CATEGORY = "safe place to stop"  # a kind in assets/categories.toml


def handle_rest(request: Request, context: SkillContext) -> SkillResult:
    advice = create_message("rest.advice")
    if not (resolved := _find_rest_place(request, context)):
        return create_result(advice)
    place = resolved.place
    distance = format_travel_distance(compute_travel(place, context), context)
    return create_result(
        advice,
        resolved.caveat,
        create_message("rest.place", name=format_place_name(place, context), distance=distance),
        question=Question(Awaiting.CONFIRM, create_message("route.offer")),
        offered_intent=Intent.ROUTE_START,
        memory_updates={**build_place_memory(place), "listed_options": resolved.alternatives or ()},
    )


def _find_rest_place(request: Request, context: SkillContext) -> ResolvedPlace | None:
    """Return the nearest place of the requested kind, or else of any kind, preferably on the active route."""
    nearest = Request(Intent.PLACE_FIND, slots={Slot.PICK_NEAREST: ("",)})
    named = [(slot, request[slot]) for slot in (Slot.PLACE, Slot.CATEGORY) if request.has_slot(slot)]
    for slot, text in (*named, (Slot.CATEGORY, _DEFAULT_CATEGORY)) if context.position else ():
        search = nearest.with_slot(slot, text)
        for attempt in (*([search.with_slot(Slot.PICK_ROUTE, "")] if context.trip else []), search):
            with suppress(SkillEarlyExit):
                return resolve_place(attempt, context)
    return None
