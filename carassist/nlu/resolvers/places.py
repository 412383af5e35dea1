"""Resolve the spans that refer to a place, a kind of road or a condition on a place."""

import re
from datetime import datetime

from carassist.core.names import is_generic_title
from carassist.core.text import normalize_text
from carassist.domain.ontology import Intent, Slot
from carassist.domain.request import PlaceReference, Request
from carassist.domain.route import RoadFeature
from carassist.domain.time_spec import TimeSpec
from carassist.nlu.resolvers.references import parse_ordinal
from carassist.nlu.resolvers.times import parse_time_spec

_PLACE_REFERENCE_PATTERNS = {
    PlaceReference.DESTINATION: re.compile(r"destination|other end|\b(?:going|headed|heading|arrive|park|get in)\b"),
    PlaceReference.HERE: re.compile(r"\b(?:here|me|us|i|im|we|were|my|our|current|outside|this (?:spot|location))\b"),
}
_ROAD_FEATURE_PATTERNS = {
    RoadFeature.TOLLS: re.compile(r"\btoll|turnpike|\bpa(?:id|y)\b"),
    RoadFeature.MOTORWAYS: re.compile(r"(?:motor|high|free|express) ?way|interstate|autobahn"),
    RoadFeature.FERRIES: re.compile(r"ferr(?:y|ies)|\bboat"),
    RoadFeature.MINOR_ROADS: re.compile(r"\b(?:back|country|side|local|surface) ?(?:road|street|lane)"),
}
_ALWAYS_OPEN_PATTERN = re.compile(r"\b(?:24|twenty four|a?round the clock|always|all night)")
_MERIT_PATTERN = re.compile(r"cheap|expensive|price|rated|\bbetter\b")
_VIA_PATTERN = re.compile(r"\b(?:via|by way of|through)$")
_EVENT_PATTERN = re.compile(
    r"(?:my |the |our )?(?:(?P<rank>next|first|second|third|fourth|fifth|last)\b ?)?"
    r"(?P<time>.+? ?(?:o ?clock|[ap] ?m)\b|\d\d?(?: \d\d)?(?= ))? ?(?P<noun>.*)"
)
_VISIT_NOUNS = ("visit", "stop", "job", "patient", "client", "customer", "call")


def parse_place_reference(text: str) -> PlaceReference:
    """Resolve a `ref.place` span."""
    words = normalize_text(text)
    references = (reference for reference, pattern in _PLACE_REFERENCE_PATTERNS.items() if pattern.search(words))
    return next(references, PlaceReference.THERE)


def parse_road_features(text: str) -> list[RoadFeature]:
    """Return the features in a `road.feature` span, or OTHER if the router has no option for it."""
    words = normalize_text(text)
    features = [feature for feature, pattern in _ROAD_FEATURE_PATTERNS.items() if pattern.search(words)]
    return features or [RoadFeature.OTHER]


def is_always_open_condition(text: str) -> bool:
    """Return whether a `pick.open` span requires a place that never closes."""
    return bool(_ALWAYS_OPEN_PATTERN.search(normalize_text(text)))


def is_merit_ranking(text: str) -> bool:
    """Return whether a `pick.ordinal` or `pick.nearest` span ranks by price or rating."""
    return bool(_MERIT_PATTERN.search(text.lower()))


def introduces_waypoint(text: str) -> bool:
    """Return whether the place after a `pick.route` span is a stop ("via") instead of the destination."""
    return bool(_VIA_PATTERN.search(normalize_text(text)))


def parse_event_reference(text: str, intent: Intent, now: datetime) -> Request | None:
    """Return the event lookup for a place span that has no name, such as "my two o'clock"; else None."""
    match = _EVENT_PATTERN.fullmatch(normalize_text(text))
    if not match or not any(match.groups()):
        return None
    rank, time_text, noun = match.groups("")
    time_spec = parse_time_spec(f"at {time_text}", now) if time_text else TimeSpec()
    is_generic = is_generic_title(noun) or (noun in _VISIT_NOUNS and bool(rank or time_text))
    if not is_generic or (time_text and not time_spec.start_time):
        return None
    slots: dict[str, tuple[str, ...]] = {Slot.PICK_NEXT: (rank,)} if rank == "next" else {}
    return Request(
        intent, slots=slots, time_spec=time_spec, ordinal=parse_ordinal(rank) if rank and not slots else None
    )
