"""Align a program's values with the words of its utterance. An unsure alignment gives a partial label."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise

from carassist.domain.prediction import Span
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.corpora.smcalflow.mentions import Mention, find_mentions, mask_text
from carassist.training.data.corpora.smcalflow.values import Value

STRING_KINDS = ("title", "person", "place")
_MIN_SIMILARITY = 0.8  # the programs correct the spelling of some strings
_ANCHOR_ROLES = ("after", "before", "at", "at|value")
_GENERIC_TITLE = re.compile(r"(?:an? |the |my |new )*(?:appointment|event|appt|something)s?", re.IGNORECASE)
_TITLE_TAIL = re.compile(r" (with|at|in|about|to discuss|for) ", re.IGNORECASE)
_TAIL_SLOTS = {"with": "who.person", "for": "who.person", "at": "where", "in": "where"}
_PERSON = re.compile(
    r"(?:[A-Z][\w.]+ ?)+|(?i:(?:my |the )?(?:mom|dad|wife|husband|boss|team|family|friends?|sister|brother))"
)
_OLD_PREFIX = re.compile(r"\b(?:instead of|rather than|not)(?: at| on| for)? $", re.IGNORECASE)
_END_PREFIX = re.compile(
    r"\b(?:(?:end|finish|extend|shorten)\w*\b[^.,\d]*|(?:until|till?|through|(?:lasts?|go|goes|runs?) to) )$"
)
_RANGE_CONNECTOR = re.compile(r"\.? ?(?:-|\u2013|to|and|until|un?till?|'?till?|through|thru) ?", re.IGNORECASE)
_PREFIXES = {
    "when.time": re.compile(r"\b(?:(?:at|until|till?|after|before|around|by|in) )$", re.IGNORECASE),
    "when.date": re.compile(r"\bin $", re.IGNORECASE),
    "when.duration": re.compile(r"\b(?:for|by) $", re.IGNORECASE),
    "when.shift": re.compile(r"\b(?:(?:back|up|forward|ahead|earlier|later) )?(?:by )?$", re.IGNORECASE),
}
_SHIFT_SUFFIX = re.compile(r" (?:earlier|later|sooner|back|forward|ahead|early|late|longer|shorter)\b", re.IGNORECASE)


def align_values(text: str, values: Sequence[Value], is_change: bool) -> tuple[list[Span], bool]:
    """Return the spans of `values` in `text`, and whether every string was found."""
    values = [_resolve_anchor_role(value, text) for value in dict.fromkeys(values)]
    spans: list[Span] = []
    remaining, is_complete = text, True
    strings = [value for value in values if value.kind in STRING_KINDS and value.key]
    for value in sorted(strings, key=lambda value: (value.kind != "person", value.role == "value")):
        if offsets := _find_string(remaining, value.key):
            spans += _build_string_spans(text, *offsets, value, is_change)
            remaining = mask_text(remaining, *offsets)
        elif offsets := _find_string(text, value.key):  # a title that contains a person's name
            spans += _build_gap_spans(remaining, *offsets, value.role)
            remaining = mask_text(remaining, *offsets)
        else:
            is_complete = False
    spans += _merge_ranges(text, list(_align_mentions(text, find_mentions(remaining), values, is_change)))
    spans += _find_generic_references(remaining, values, is_change)
    return sorted(spans, key=lambda span: span.start), is_complete


def build_span(text: str, name: str, start: int, end: int, role: str) -> Span:
    return Span(name, text[start:end], start, end, role)


def _resolve_anchor_role(value: Value, text: str) -> Value:
    """Confirm an anchor's role by the wording, because "when does it end" also reads an event's end."""
    if value.role == "after" and not re.search(r"after|follow|later|when .* (end|over|done|finish)", text, re.I):
        return replace(value, role="")
    if value.role != "before|at":
        return value
    if re.search(r"\b(before|prior)", text, re.IGNORECASE):
        return replace(value, role="before")
    return replace(value, role="at" if re.search(r"same time|during", text, re.IGNORECASE) else "")


def _find_string(text: str, string: str) -> tuple[int, int] | None:
    words, expected = split_words(text), [word.text for word in split_words(string)]
    best: tuple[float, int, int] = (0, 0, 0)
    for start in range(len(words) - len(expected) + 1 if expected else 0):
        window = words[start : start + len(expected)]
        if "#" in text[window[0].start : window[-1].end]:
            continue
        candidate, target = " ".join(word.text for word in window), " ".join(expected)
        if target in (candidate, candidate.removesuffix("'s")):
            return window[0].start, window[-1].end
        matcher = SequenceMatcher(None, candidate, target)
        if candidate[0] == target[0] and matcher.quick_ratio() >= _MIN_SIMILARITY:
            best = max(best, (matcher.ratio(), window[0].start, window[-1].end))
    return best[1:] if best[0] >= _MIN_SIMILARITY else None


def _build_gap_spans(masked: str, start: int, end: int, role: str) -> Iterator[Span]:
    for match in re.compile(r"\w[^#]*\w").finditer(masked, start, end):
        yield Span("what|none", match[0], *match.span(), role)


def _build_string_spans(text: str, start: int, end: int, value: Value, is_change: bool) -> Iterator[Span]:
    role = value.role
    if value.kind == "person":
        if role == "value":
            role = "added" if is_change else role
        yield build_span(text, "who.person", start, end, f"{role}|owner" if role and "'s" in text[start:end] else role)
    elif value.kind == "place":
        yield build_span(text, "where.place|where.city|where.category", start, end, role)
    elif is_change and role == "value":
        yield build_span(text, "what.name", start, end, role)
    elif _GENERIC_TITLE.fullmatch(text, start, end):
        yield build_span(text, "what.title|none", start, end, role)
    else:
        yield from _split_title(text, start, end, role)


def _split_title(text: str, start: int, end: int, role: str) -> Iterator[Span]:
    """Separate the people, place or topic that the corpus leaves inside a subject: "lunch with Omar"."""
    tail = _TITLE_TAIL.search(text, start, end)
    head_end = tail.start() if tail else end
    if owner := re.compile(r"(?:[\w.]+ ){0,2}?\w+'s(?= )").match(text, start, head_end):
        yield build_span(text, "what.title|who.person", *owner.span(), role and f"{role}|owner")
        start = owner.end() + 1
    is_generic = _GENERIC_TITLE.fullmatch(text, start, head_end)
    yield build_span(text, "what.title|none" if is_generic else "what.title", start, head_end, role)
    if tail is None:
        return
    preposition = tail[1].lower()
    if preposition == "with" and _PERSON.fullmatch(text, tail.end(), end):
        yield build_span(text, "who.person", tail.end(), end, role)
    else:
        name = f"what.title|{_TAIL_SLOTS.get(preposition, 'what.topic')}|none"
        yield build_span(text, name, tail.start() + 1, end, (role and preposition == "for" and f"{role}|owner") or role)


def _align_mentions(text: str, mentions: list[Mention], values: Sequence[Value], is_change: bool) -> Iterator[Span]:
    mentioned_keys = {key for mention in mentions for key in mention.keys}
    for mention in mentions:
        if mention.kind == "duration":
            yield _align_duration(text, mention, values)
            continue
        matches = [value for value in values if value.kind in ("date", "time") and value.key in mention.keys]
        kind = mention.kind
        if kind == "number":
            taken_keys = {key for other in mentions if other.kind != "number" for key in other.keys}
            matches = [value for value in matches if value.key not in taken_keys]
            if len({value.kind for value in matches}) != 1:
                continue
            kind = matches[0].kind
        elif not matches:
            matches = [value for value in values if value.kind == kind and value.key not in mentioned_keys - {""}]
            matches = [value for value in matches if value.key not in ("today", "month", "year")]
        yield _build_when_span(text, mention, f"when.{kind}", {value.role for value in matches}, is_change)


def _build_when_span(text: str, mention: Mention, name: str, roles: set[str], is_change: bool) -> Span:
    start, end, prefix = mention.start, mention.end, text[: mention.start].lower()
    if _OLD_PREFIX.search(prefix) and "value" not in roles:
        return build_span(text, "when.old", start, end, "rejected|current")
    if is_change and (roles == {"current"} or (not roles and re.search(r"\bfrom $", prefix))):
        return build_span(text, "when.old", start, end, "current" if roles else "current|rejected")
    if is_change and (not roles or "current" in roles):
        return build_span(text, f"{name}|when.old", start, end, "")
    if not roles:
        return build_span(text, name, start, end, "")
    role = "" if "" in roles else "|".join(sorted(roles))
    if role == "value" and _END_PREFIX.search(prefix) and (name == "when.time" or not is_change):
        role = "value|end"  # the annotators often label an end as a start
    elif role == "value" and (bound := re.search(r"\b(after|before) (?:the )?$", prefix)):
        role = f"value|{bound[1]}"
    if name == "when.time" and (preposition := _PREFIXES[name].search(prefix)):
        start = preposition.start()
    return build_span(text, name, start, end, role)


def _align_duration(text: str, mention: Mention, values: Sequence[Value]) -> Span:
    is_days = re.search(r"day|week|month", text[mention.start : mention.end], re.IGNORECASE)
    slots = {"duration": "when.duration", "shift": "when.shift", "delay": "when.date" if is_days else "when.time"}
    matches = [value for value in values if value.kind in slots]
    names = {slots[value.kind] for value in matches}
    start, end = mention.start, mention.end
    if re.match(r"all|the (whole|entire)", text[start:end], re.IGNORECASE):
        return build_span(text, "when.duration", start, end, "value")
    if len(names) != 1:
        return build_span(text, "when", start, end, "")
    (name,) = names
    if name == "when.shift" and is_days and re.match(r" (from|after|before)", text[end:]):
        return build_span(text, "when.shift|when.date", start, end, "")
    if prefix := _PREFIXES[name].search(text, 0, start):
        start = prefix.start()
    if suffix := _SHIFT_SUFFIX.match(text, end):
        end = suffix.end()
    roles = {value.role for value in matches}
    return build_span(text, name, start, end, "value" if roles <= {"value", "end"} else "")


def _merge_ranges(text: str, spans: list[Span]) -> list[Span]:
    """Join "from 2" and "to 4" into one span. A start that is apart from its end may have the role `start`."""
    merged = list(spans)
    for first, second in pairwise(spans):
        second_start = second.end - len(re.sub(r"(?i)^(until|till?) ", "", second.text))
        is_adjacent = _RANGE_CONNECTOR.fullmatch(text, first.end, second_start) and first in merged
        if is_adjacent and first.name == second.name and (first.role, second.role) == ("value", "end"):
            prefix = re.compile(r"\b(?:from|between) $", re.IGNORECASE).search(text, 0, first.start)
            start = prefix.start() if prefix else first.start
            merged[merged.index(first)] = build_span(text, first.name, start, second.end, "value")
            merged.remove(second)
    if any(span.role == "end" for span in merged):
        return [
            replace(span, role="value|start")
            if span.role == "value" and span.name in ("when.date", "when.time")
            else span
            for span in merged
        ]
    return merged


def _find_generic_references(masked: str, values: Sequence[Value], is_change: bool) -> Iterator[Span]:
    """Label "meeting" and an anchor's pronoun, for which the programs have no string."""
    anchor_roles = {value.role for value in values if value.kind == "event" and value.role in _ANCHOR_ROLES}
    if len(anchor_roles) == 1:
        pattern = r"(?:(?<=after )|(?<=before )|(?<=during ))(?:that|it|this)(?= ?[,.?!]|$| (?:i|can|please|add|at)\b)"
        for match in re.finditer(pattern, masked, re.IGNORECASE):
            yield Span("ref.it", match[0], *match.span(), next(iter(anchor_roles)))
    is_plain = all(value.role not in (*_ANCHOR_ROLES, "") for value in values)
    has_title = any(value.kind == "title" for value in values)
    for match in re.finditer(r"\b(?:meeting|appointment|appt|meet)s?\b", masked, re.IGNORECASE):
        name = "what.title" if match[0].lower() == "meeting" and is_plain and not has_title else "what.title|none"
        yield Span(name, match[0], *match.span(), ("current" if is_change else "value") if is_plain else "")
