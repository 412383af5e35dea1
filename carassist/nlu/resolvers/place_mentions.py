"""Correct a request's place slots against the map, whose names and categories the tagger has mostly never seen."""

import re
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import product

from carassist.core.geo import Point
from carassist.core.text import NAME_MATCH_THRESHOLD, normalize_text, tokenize_name
from carassist.domain.ontology import Slot, SlotGroup, get_group
from carassist.domain.request import PlaceReference, Request
from carassist.domain.semantics import Operation, Role
from carassist.domain.time_spec import TimeSpec
from carassist.nlu.resolvers.places import (
    introduces_waypoint,
    is_merit_ranking,
    parse_event_reference,
    parse_place_reference,
)
from carassist.storage.places.categories import find_place_type, find_place_type_for_need, is_filler
from carassist.storage.places.repository import PlaceRepository

_INTENT_GROUPS = ("place", "route")
_NAMELESS_OPERATIONS = (
    *(Operation.SAVE_PLACE, Operation.SAVE_POSITION, Operation.FORGET_PLACE, Operation.SAVE_PARKING),
    *(Operation.FIND_PARKING, Operation.SPEED_LIMIT, Operation.SET_PREFERENCE, Operation.DAY_DRIVING),
)
_MAX_QUALIFIER_WORDS = 4  # on each side of a category
_NAME_SLOTS = (Slot.PLACE, Slot.CATEGORY, Slot.CITY, Slot.PERSON, Slot.TITLE)
_CONFUSABLE_SLOTS = (Slot.CONDITION, Slot.TIME, Slot.NEAR)  # Sun Lounge, Motel 6, Church on the Square
# These words never count as a name, although a street may be called The Drive.
_TRIP_WORDS = frozenset(tokenize_name("drive trip journey route ride destination rest distance time traffic road"))
_AREA_PATTERN = re.compile(r"\b(?:in|near|around|by) (?:the )?(.+)")
_NAME_PREFIX_PATTERN = re.compile(r"\b(?:to|of|for|find|nearest|closest|is|does) (?=(.+))")
_LOW_LEVEL_PATTERN = r"is (?:almost dead|almost flat|about to die|running out|thirsty|in the red|on e|at \w+ percent)"
# Spans whose category depends on their subject: (span pattern, utterance pattern, category).
_AMBIGUOUS_CATEGORIES = (
    ("park", r"\b(?:i|we|you|to|can|people|folks|locals|everyone|does one) park\b", "car park"),
    (_LOW_LEVEL_PATTERN, r"\bbattery is\b", "charging station"),
    (_LOW_LEVEL_PATTERN, r"\btank is\b|\b(?:car|thing) is thirsty\b", "gas station"),
)


class PlaceMentionResolver:
    """Looks names up around `position`. An instance serves one turn, since it caches the lookups."""

    def __init__(self, places: PlaceRepository, position: Point | None, now: datetime) -> None:
        self._places, self._position, self._now = places, position, now
        self._find_names = cache(lambda text: places.find_names_in_text(text, position))

    def resolve_mentions(self, text: str, request: Request) -> Request:
        """Return `request`, the parse of `text`, with corrected place slots if it concerns a place or a route."""
        if get_group(request.intent) not in _INTENT_GROUPS or request.operation in _NAMELESS_OPERATIONS:
            return request
        words = normalize_text(text)
        request = self._resolve_category(words, self._retag_destination(words, request))
        for slot in (Slot.PICK_ORDINAL, Slot.PICK_NEAREST):
            request = request.with_slot(Slot.PICK_MERIT, request[slot]) if is_merit_ranking(request[slot]) else request
        if request.ordinal is None and not request.has_slot(Slot.ACT_SAVE):
            request = self._retag_names(words, request)
        return self._resolve_anchor(request)

    def _retag_destination(self, words: str, request: Request) -> Request:
        """Make a `road.feature` span the place, if it follows "to" and is the name of one."""
        name = request[Slot.ROAD_FEATURE]
        if not name or request.has_slot(SlotGroup.WHERE) or f" to {normalize_text(name)} " not in f" {words} ":
            return request
        is_name = self._places.is_place_name(name, self._position)
        return request.without_slots(Slot.ROAD_FEATURE).with_slot(Slot.PLACE, name) if is_name else request

    def _resolve_anchor(self, request: Request) -> Request:
        """Replace a `where.near` span that is not the name of a search centre or of the destination."""
        if not (anchor := request[Slot.NEAR]):
            return request
        if parse_place_reference(anchor) is PlaceReference.DESTINATION:
            request = request.without_slots(Slot.NEAR).with_slot(Slot.REF_PLACE, anchor)
            return replace(request, place_reference=PlaceReference.DESTINATION)
        if introduces_waypoint(request[Slot.PICK_ROUTE]) and request.has_slot(Slot.PLACE, Slot.CITY):
            slot = Slot.PLACE if request.has_slot(Slot.PLACE) else Slot.CITY
            destination = Request(request.intent).with_slot(slot, request[slot])
            request = request.without_slots(SlotGroup.WHERE).with_slot(Slot.PLACE, anchor)
            return replace(request, arguments={**request.arguments, Role.DESTINATION: (destination,)})
        event = parse_event_reference(anchor, request.intent, self._now)
        if event and request.has_slot(Slot.PICK_NEXT):
            request, event = request.without_slots(Slot.PICK_NEXT), event.with_slot(Slot.PICK_NEXT, anchor)
        return replace(request, near_event=event)

    def _resolve_category(self, words: str, request: Request) -> Request:
        """Keep the last `where.category` value that gives a category, or all of them if they add a qualifier."""
        values = request.slots.get(Slot.CATEGORY, ())
        if len(values) > 1 and (place_type := find_place_type(" ".join(values))) and place_type.qualifiers:
            return request.with_slot(Slot.CATEGORY, " ".join(values))
        categories = (_infer_category(value, words) for value in reversed(values))
        category = next((text for text in categories if self._places.resolve_place_type(text, allow_partial=True)), "")
        return request.with_slot(Slot.CATEGORY, _include_qualifiers(category, words)) if category else request

    def _retag_names(self, words: str, request: Request) -> Request:
        """Retag a place name that was split across slots or not tagged, such as "Martha Bell Florists"."""
        name_slots = {slot for slot in _NAME_SLOTS if not is_filler(request[slot])}
        if not name_slots:
            return self._tag_untagged_place(words, request)
        names = self._find_names(words)
        for name in names:
            contained = [slot for slot in request.slots if f" {normalize_text(request[slot])} " in f" {name} "]
            # "When does the park close" is not about Park Close.
            boundary_slots = {slot for slot in contained if f" {normalize_text(request[slot])} " not in name}
            if name_slots.isdisjoint(contained) or not boundary_slots <= {*_NAME_SLOTS, *_CONFUSABLE_SLOTS}:
                continue
            is_longer = all(len(tokenize_name(name)) > len(tokenize_name(request[slot])) for slot in contained)
            # "A cheap hotel" is a category even if a place has that name.
            is_name = len(contained) > 1 or Slot.PLACE in contained or not self._places.resolve_place_type(name)
            if is_longer and is_name:
                request = replace(request, time_spec=TimeSpec()) if Slot.TIME in contained else request
                return request.without_slots(*contained, Slot.CATEGORY).with_slot(Slot.PLACE, name)
        if name := self._find_misrecognized_name(words, request):
            return request.without_slots(Slot.CATEGORY).with_slot(Slot.PLACE, name)
        area = _AREA_PATTERN.search(words)
        if area and area[1] in names and not any(area[1] in value for value in _list_tagged_values(request)):
            return request if request.has_slot(Slot.NEAR, Slot.CITY) else request.with_slot(Slot.NEAR, area[1])
        return request

    def _find_misrecognized_name(self, words: str, request: Request) -> str:
        """Return the text from the tagged name through the following category or name, if it matches one place."""
        parts = (*request.slots.get(Slot.PLACE, ()), *request.slots.get(Slot.CATEGORY, ())[-1:])
        name, category = map(normalize_text, parts[-2:]) if len(parts) > 1 else ("", "")
        span = name and category and re.search(rf"{re.escape(name)}(?: \w+)? {re.escape(category)}", words)
        if not span:
            return ""
        span_score, name_score = (
            max((score for score, _ in self._places.search_by_name(text, self._position, 1)), default=0.0)
            for text in (span[0], name)
        )
        return span[0] if span_score >= max(NAME_MATCH_THRESHOLD, name_score) else ""

    def _tag_untagged_place(self, words: str, request: Request) -> Request:
        if request.arguments or request.has_slot(SlotGroup.REF, SlotGroup.WHEN, Slot.ORIGIN, Slot.NEAR):
            return request
        tagged = tuple(_list_tagged_values(request.without_slots(*_NAME_SLOTS)))
        for suffix in _NAME_PREFIX_PATTERN.findall(words):
            if _TRIP_WORDS.issuperset(tokenize_name(suffix)) or suffix.endswith(tagged):
                continue
            if self._places.resolve_place_type(suffix):
                return request.without_slots(SlotGroup.WHERE).with_slot(Slot.CATEGORY, suffix)
            if suffix in self._find_names(words):
                return request.without_slots(SlotGroup.WHERE).with_slot(Slot.PLACE, suffix)
        return request.without_slots(Slot.CATEGORY)


def _list_tagged_values(request: Request) -> list[str]:
    items = (request, *(item for items in request.arguments.values() for item in items))
    return [normalize_text(value) for item in items for values in item.slots.values() for value in values]


def _include_qualifiers(category: str, words: str) -> str:
    """Extend `category` over the adjacent `words` that qualify the same place type: "free [parking]"."""
    before, span, after = f" {words} ".partition(f" {normalize_text(category)} ")
    if not (span and (best_type := find_place_type(category))):
        return category
    for before_count, after_count in product(range(_MAX_QUALIFIER_WORDS + 1), repeat=2):
        prefix = before.split()[-before_count:] if before_count else []
        phrase = " ".join((*prefix, span.strip(), *after.split()[:after_count]))
        place_type = find_place_type(phrase)
        is_same_type = place_type and place_type.is_full_match and place_type.terms == best_type.terms
        if place_type and is_same_type and len(place_type.qualifiers) > len(best_type.qualifiers):
            category, best_type = phrase, place_type
    return category


def _infer_category(span: str, words: str) -> str:
    for span_pattern, utterance_pattern, label in _AMBIGUOUS_CATEGORIES:
        if re.fullmatch(span_pattern, normalize_text(span)) and re.search(utterance_pattern, words):
            return label
    category = find_place_type_for_need(span)
    return category.label if category else span
