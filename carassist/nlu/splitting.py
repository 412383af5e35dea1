"""Split an utterance into its requests."""

import re
from dataclasses import replace
from itertools import pairwise

from carassist.domain.ontology import Intent, Slot
from carassist.domain.prediction import Prediction
from carassist.domain.semantics import Role

_MAX_REQUESTS = 4
_TRAILING_CONJUNCTION_PATTERN = re.compile(r"(?:[\s,;]+(?:and then|and|also|plus))*[\s,;]*$", re.I)
_CONTINUATION_PATTERN = re.compile(r"(?:\W+(?:please|thanks))?\W+(?=(?:and|also|now|then) \w+ \w)", re.I)
_AND_PATTERN = re.compile(r"\band\b", re.I)


def infer_request_breaks(text: str, prediction: Prediction, pending_intent: str | None) -> Prediction:
    """Add the breaks that the slots imply, if the model predicted none.

    `pending_intent` is the intent of the task that awaits an answer, or None.
    """
    if prediction.breaks:
        return prediction
    return replace(
        prediction,
        breaks=_find_break_after_answer(text, prediction, pending_intent)
        or _find_breaks_between_bookings(text, prediction),
    )


def split_requests(text: str, prediction: Prediction) -> list[tuple[int, str]]:
    """Return the start offset and the text of each request."""
    offsets = (0, *prediction.breaks[: _MAX_REQUESTS - 1], len(text))
    return [
        (start, text[start:] if end == len(text) else _TRAILING_CONJUNCTION_PATTERN.sub("", text[start:end]))
        for start, end in pairwise(offsets)
    ]


def _find_break_after_answer(text: str, prediction: Prediction, pending_intent: str | None) -> tuple[int, ...]:
    """Return the break after a leading answer to the pending question, as in "yes, and find fuel"."""
    if pending_intent is None or len(prediction.slots) < 2 or prediction.intent == pending_intent:
        return ()
    answer = prediction.slots[0]
    match = _CONTINUATION_PATTERN.match(text, answer.end) if answer.name.startswith("answer.") else None
    return (match.end(),) if match else ()


def _find_breaks_between_bookings(text: str, prediction: Prediction) -> tuple[int, ...]:
    """Return breaks between titles with their own times ("a haircut at two and a massage at four")."""
    if prediction.intent not in (Intent.CALENDAR_ADD, Intent.REMINDER_ADD):
        return ()
    spans = [span for span in prediction.slots if span.role in ("", Role.VALUE, Role.CONTENT, Role.START)]
    breaks = []
    for index, (previous, title) in enumerate(pairwise(spans), 1):
        earlier_slots, later_slots = {span.name for span in spans[:index]}, {span.name for span in spans[index:]}
        if title.name == Slot.TITLE and {Slot.TITLE, Slot.TIME} <= earlier_slots and Slot.TIME in later_slots:
            breaks += [match.start() for match in _AND_PATTERN.finditer(text, previous.end, title.start)][:1]
    return tuple(breaks)
