"""Label constants and constructors shared by the corpus readers."""

import re
from collections.abc import Iterable

from carassist.domain.ontology import SLOTS, get_group
from carassist.domain.prediction import Span
from carassist.training.data.examples import Dialogue, LabelledTurn, Labels

OUT_OF_SCOPE = "out_of_scope"
DATE_OR_TIME = "when.date|when.time|when.duration"
CITY_OR_PLACE = "where.city|where.place|where.near"
CATEGORY_OR_PLACE = "where.category|where.place|where.near"

# No corpus labels these slots and almost no corpus sentence has one, so they are treated as absent.
ABSENT_SLOTS = frozenset({"act.emergency", "act.save", "act.snooze"})
# An initial request contains no refusal: "don't let me forget" is not answer.no.
ABSENT_REQUEST_SLOTS = ABSENT_SLOTS | {"answer.no", "answer.drop"}

# A corpus may label these as trivia or public events, but from a driver they can be in scope.
_IN_SCOPE_PATTERNS = {
    re.compile(r"^(when('s| is)|what (time|day) is) (the|my) ", re.IGNORECASE): "calendar.query",
    re.compile(r"^where('s| is) (?!my)|\b(nearest|closest)\b", re.IGNORECASE): "place.find place.info",
    re.compile(r"\b(need|want|like|fancy|get me)\b.* (coffee|espresso|latte|food)\b", re.IGNORECASE): "place.find",
    re.compile(r"^how (far|many miles) ", re.IGNORECASE): "route.eta place.info",
    re.compile(r"^(please )?(remind me|remember to) ", re.IGNORECASE): "reminder.add calendar.query",
}
_VOICE_OPERATIONS = {
    "louder": r"\b(loud(er|ly)|speak up)\b",
    "softer": r"\b(soft(er|ly)|quiet(er|ly))\b",
    "faster": r"\b(faster|quick(er|ly)|speed up)\b",
    "slower": r"\b(slow(er|ly)|slow down)\b",
}


def get_group_slots(*groups: str) -> frozenset[str]:
    return frozenset(slot for slot in SLOTS if get_group(slot) in groups)


def parse_intents(intents: str) -> frozenset[str]:
    return frozenset(intents.split())


def build_labels(**labels: str) -> Labels:
    """Build labels from values whose alternatives are joined by "|". An empty value is unknown."""
    return {name: frozenset(values.split("|")) for name, values in labels.items() if values}


def build_request(
    source: str,
    text: str,
    intents: str,
    spans: Iterable[Span] = (),
    labelled_slots: frozenset[str] = frozenset(),
    **labels: str,
) -> Dialogue:
    """Return a single-turn dialogue. `intents` is a space-separated list of the correct intents."""
    if intents == OUT_OF_SCOPE:
        intents = " ".join(
            [intents, *(in_scope for pattern, in_scope in _IN_SCOPE_PATTERNS.items() if pattern.search(text))]
        )
    # A span overrides ABSENT_REQUEST_SLOTS for its own words.
    slots = labelled_slots | ABSENT_REQUEST_SLOTS
    turn = LabelledTurn(text, parse_intents(intents), tuple(spans), slots, "a", labels=build_labels(**labels))
    return Dialogue(source, (turn,))


def build_voice_request(source: str, text: str) -> Dialogue:
    """Return a request about volume or speed, which is in scope only for the assistant's own voice."""
    if re.search(r"\b(music|radio|song|track|player|stereo|tv|podcast)\b", text, re.IGNORECASE):
        return build_request(source, text, OUT_OF_SCOPE)
    operations = [operation for operation, pattern in _VOICE_OPERATIONS.items() if re.search(pattern, text)]
    is_speech = re.search(r"\b(speak|talk|your voice|speech)", text) and not re.search(
        r"\btoo\b|n't|\b(not|so|less|stop)\b", text
    )
    if is_speech and len(operations) == 1:
        return build_request(source, text, "voice", operation=operations[0])
    return build_request(source, text, f"voice {OUT_OF_SCOPE}")
