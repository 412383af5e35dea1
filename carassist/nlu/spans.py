"""Normalize the tagger's spans, and group them into the items of a request."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from carassist.core.names import is_generic_title
from carassist.core.text import normalize_text
from carassist.domain.ontology import Intent, Slot, SlotGroup, get_group
from carassist.domain.prediction import Span
from carassist.domain.request import Determiner
from carassist.domain.semantics import Operation, Role
from carassist.nlu.resolvers.times import parse_time_spec

_NAME_GROUPS = (SlotGroup.WHAT, SlotGroup.WHERE)
_ROLELESS_GROUPS = (SlotGroup.ANSWER, SlotGroup.ACT, SlotGroup.ASK, SlotGroup.WEATHER)
_SELF_DESCRIBING_SLOTS = (Slot.ORIGIN, Slot.NEAR, Slot.SHIFT, Slot.NEW_NAME, Slot.NOTE)  # the slot implies the role
_SINGLE_TITLE_INTENTS = (Intent.CALENDAR_ADD, Intent.REMINDER_ADD)
_REPAIR_PATTERN = re.compile(r"\b(?:no|sorry|mean|wait|actually|rather|scratch|make that)\b", re.I)
_CONJUNCTION_PATTERN = re.compile(r"\b(?:and|or|plus|as well as)\b|[&;]", re.I)
_QUOTED_PATTERN = re.compile(r'["\u201c]([^"\u201c\u201d]+)["\u201d]')
_ANCHORED_OFFSET_PATTERN = re.compile(r" (?:before|after) \w", re.I)
_OWNER_PATTERN = re.compile(r"\b([^\W\d]+['\u2019]s)(?: got)?(?: an?)? $", re.I)
_CONTRACTION_STEMS = ("it", "that", "there", "here", "let", "he", "she", "what", "who", "when", "where", "how")
_DETERMINERS = {
    **dict.fromkeys(("a", "an", "any", "some", "another"), Determiner.INDEFINITE),
    **dict.fromkeys(("the", "this", "that", "these", "those"), Determiner.DEFINITE),
    **dict.fromkeys(("my", "our", "his", "her", "their"), Determiner.POSSESSIVE),
}


def normalize_spans(text: str, spans: Sequence[Span], intent: str, operation: Operation, now: datetime) -> list[Span]:
    """Return `spans` in order, each with a role that is valid for `intent` and with self-repairs marked REJECTED."""
    parts = _merge_quoted_spans(text, [part for span in spans for part in _split_day_from_city(span, now)])
    parts = [_retag_offset_time(span, now) for span in parts]
    parts = _retag_note_target(parts) if operation == Operation.ADD_NOTE else parts
    if operation == Operation.TIME_UNTIL:  # the target of a countdown is not a bound
        parts = [replace(span, role=Role.VALUE) if span.role in (Role.END, Role.BEFORE) else span for span in parts]
    if intent == Intent.CALENDAR_ADD:
        parts = _mark_owners(text, parts)
    return _reject_repaired_spans(text, [replace(span, role=get_valid_role(span, intent)) for span in parts])


def convert_roles(spans: Sequence[Span], intent: str, is_correction: bool) -> list[Span]:
    """Adapt roles that were predicted for another intent to `intent`. Only calendar.change has CURRENT values."""

    def convert_role(span: Span) -> str:
        group = get_group(span.name)
        if intent != Intent.CALENDAR_CHANGE:
            return Role.REJECTED if span.role == Role.CURRENT and group == SlotGroup.WHEN else span.role
        if span.role not in ("", Role.VALUE, Role.CONTENT):
            return span.role
        if span.name in (Slot.TITLE, Slot.REF_IT) or group == SlotGroup.PICK:
            return Role.CURRENT
        return Role.ADDED if span.name == Slot.PERSON and not is_correction else span.role

    return [
        span if (role := convert_role(span)) == span.role else replace(span, role=role, role_probabilities={})
        for span in spans
    ]


def merge_name_spans(text: str, spans: Sequence[Span], intent: str, operation: Operation) -> list[Span]:
    """Merge the parts of one name, which have the same slot and role. The members of a list stay separate."""
    merged: list[Span] = []
    for span in spans:
        earlier = next(
            (other for other in reversed(merged) if (other.name, other.role) == (span.name, span.role)), None
        )
        if not earlier or get_group(span.name) not in _NAME_GROUPS:
            merged.append(span)
            continue
        gap = text[earlier.end : span.start]
        has_conjunction = bool(_CONJUNCTION_PATTERN.search(gap))
        if span.name == Slot.TITLE:
            is_list = operation == Operation.SWAP or "," in gap or has_conjunction
            is_separate = is_list and intent not in _SINGLE_TITLE_INTENTS
        else:
            is_separate = get_group(span.name) == SlotGroup.WHERE and (
                len(normalize_text(gap).split()) > 1 or has_conjunction
            )
        if is_separate:
            merged.append(span)
        else:
            name = text[earlier.start : span.end]
            if earlier is not merged[-1]:  # "a meeting on Friday called budget" is titled "budget"
                name = span.text if is_generic_title(earlier.text) else f"{earlier.text} {span.text}"
            merged[merged.index(earlier)] = replace(earlier, text=name, end=span.end)
    return merged


def group_items(text: str, spans: Sequence[Span], operation: Operation) -> list[list[Span]]:
    """Split `spans` into one group for each title. The two events of a swap need no titles."""
    anchors = [index for index, span in enumerate(spans) if span.name == Slot.TITLE]
    if operation == Operation.SWAP and len(anchors) < 2 <= len(spans):
        anchors = [0, len(spans) - 1]
    boundaries = [_find_boundary(text, spans, first, second) for first, second in pairwise(anchors)]
    return [list(spans[start:end]) for start, end in pairwise((0, *boundaries, len(spans)))]


def find_determiner(text: str, span: Span, spans: Sequence[Span]) -> Determiner:
    """Return the determiner that starts or precedes `span`. Adjacent spans are modifiers: "my [next] [meeting]"."""
    while True:
        words = [*normalize_text(span.text).split()[:1], *normalize_text(text[: span.start]).split()[-1:]]
        if determiner := next((_DETERMINERS[word] for word in words if word in _DETERMINERS), None):
            return determiner
        modifier = next((other for other in spans if other.end <= span.start <= other.end + 1 and other != span), None)
        if modifier is None:
            return Determiner.NONE
        span = modifier


def is_repair(text: str, earlier: Span, later: Span) -> bool:
    """Return whether an editing term separates the two spans: "Tuesday, no, Wednesday"."""
    return bool(_REPAIR_PATTERN.search(text, earlier.end, later.start))


def get_valid_role(span: Span, intent: str) -> Role:
    """Return the role of `span`, or its equivalent if the slot or `intent` does not distinguish that role."""
    role = Role(span.role or Role.VALUE)
    if get_group(span.name) in _ROLELESS_GROUPS:
        return Role.VALUE
    if span.name in _SELF_DESCRIBING_SLOTS and role != Role.REJECTED:
        return Role.CONTENT if span.name == Slot.NOTE else Role.VALUE
    if role == Role.START or (role == Role.CURRENT and intent != Intent.CALENDAR_CHANGE):
        return Role.VALUE
    if span.name == Slot.OLD_TIME and role == Role.VALUE and intent == Intent.CALENDAR_CHANGE:
        return Role.CURRENT
    return role


def _retag_offset_time(span: Span, now: datetime) -> Span:
    """Make a shift that includes its own anchor a time of day: "one hour before four"."""
    has_anchor = span.name == Slot.SHIFT and _ANCHORED_OFFSET_PATTERN.search(span.text)
    return replace(span, name=Slot.TIME) if has_anchor and parse_time_spec(span.text, now).start_time else span


def _mark_owners(text: str, spans: list[Span]) -> list[Span]:
    """Make a possessive name before a title its OWNER, tagged or not: "Ana's recital", "Ana's got a recital"."""
    for title in [span for span in spans if span.name == Slot.TITLE]:
        if not (match := _OWNER_PATTERN.search(text[: title.start])):
            continue
        start, end = match.span(1)
        overlapping = [span for span in spans if span.start < end and span.end > start]
        if not overlapping and match[1][:-2].lower() not in _CONTRACTION_STEMS:
            spans = sorted([*spans, Span(Slot.PERSON, match[1], start, end, Role.OWNER)], key=lambda span: span.start)
        owners = [span for span in overlapping if span.name == Slot.PERSON]
        spans = [replace(span, role=Role.OWNER) if span in owners else span for span in spans]
    return spans


def _reject_repaired_spans(text: str, spans: list[Span]) -> list[Span]:
    """Mark the first name in "Paris, no, London" as REJECTED. The date grammar resolves repaired times."""
    for index, span in enumerate(spans):
        later = next(
            (other for other in spans[index + 1 :] if (other.name, other.role) == (span.name, span.role)), None
        )
        is_name = get_group(span.name) in (*_NAME_GROUPS, SlotGroup.WHO)
        if later and is_name and is_repair(text, span, later):
            spans[index] = replace(span, role=Role.REJECTED)
    return spans


def _retag_note_target(spans: list[Span]) -> list[Span]:
    """Make a `what.note` span with the role CURRENT the title, if there is no title and another span is the note."""
    has_content = any(span.name == Slot.NOTE and span.role != Role.CURRENT for span in spans)
    if not has_content or any(span.name == Slot.TITLE for span in spans):
        return spans
    return [
        replace(span, name=Slot.TITLE) if (span.name, span.role) == (Slot.NOTE, Role.CURRENT) else span
        for span in spans
    ]


def _find_boundary(text: str, spans: Sequence[Span], first: int, second: int) -> int:
    """Return the index of the span that starts the second item: the last one after a conjunction, else a comma."""
    gaps = {index: text[spans[index - 1].end : spans[index].start] for index in range(first + 1, second + 1)}
    return max(gaps, key=lambda index: (bool(_CONJUNCTION_PATTERN.search(gaps[index])), "," in gaps[index], index))


def _split_day_from_city(span: Span, now: datetime) -> list[Span]:
    """Split a misspelt "today" or "tomorrow" from the end of a `where.city` span."""
    name, _, last = span.text.rpartition(" ")
    if span.name != Slot.CITY or not (name and last.lower().startswith("to") and parse_time_spec(last, now).first_date):
        return [span]
    boundary = span.start + len(name)
    return [replace(span, text=name, end=boundary), Span(Slot.DATE, last, boundary + 1, span.end)]


def _merge_quoted_spans(text: str, spans: Sequence[Span]) -> list[Span]:
    """Make a quoted name one span, whatever was tagged inside it."""
    merged = list(spans)
    for quote in _QUOTED_PATTERN.finditer(text):
        start, end = quote.span(1)
        inside = [span for span in merged if span.start < end and span.end > start]
        names = [span for span in inside if get_group(span.name) in _NAME_GROUPS]
        if names and quote[0] != text.strip():
            merged = [span for span in merged if span not in inside]
            merged.append(replace(names[0], text=quote[1], start=start, end=end))
    return sorted(merged, key=lambda span: span.start)
