"""Resolve the spans that refer to a listed option, a remembered time or the last request."""

import re

from carassist.domain.request import TimeReference
from carassist.nlu.resolvers.numbers import normalize_numbers


def parse_ordinal(text: str) -> int:
    """Return the zero-based index in a `pick.ordinal` span, or -1 for the last option."""
    text = normalize_numbers(re.sub(r"(?<!number)(?<!option) one\b", "", text.lower()))
    if number := re.search(r"[1-9]\d?", text):
        return int(number[0]) - 1
    if re.search(r"last|latter|late|final|f[ua]rthe", text):
        return -1
    return 1 if re.search(r"other|middle", text) else 0


def is_other_option(text: str) -> bool:
    """Return whether a `pick.ordinal` span selects by exclusion: "the other one"."""
    return "other" in text.lower()


def is_cancellation(text: str) -> bool:
    """Return whether an `answer.drop` span can also be a command to cancel an item."""
    return "cancel" in text.lower()


def parse_time_reference(text: str) -> TimeReference:
    """Resolve a `ref.time` span."""
    if re.search(r"day|date|week", text, re.I):
        return TimeReference.DAY
    return TimeReference.TIME if "time" in text.lower() else TimeReference.UNSPECIFIED
