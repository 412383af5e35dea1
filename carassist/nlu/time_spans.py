"""Resolve the time spans of one item to a TimeSpec."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from carassist.domain.ontology import Slot
from carassist.domain.prediction import Span
from carassist.domain.semantics import Role
from carassist.domain.time_spec import TimeSpec
from carassist.nlu.resolvers.times import attach_end, parse_time_spec

TIME_SLOTS = (Slot.DATE, Slot.TIME, Slot.DURATION, Slot.RECURRENCE, Slot.OLD_TIME)

_CONNECTOR_PATTERN = re.compile(
    r"(?:[\s,.\u2013-]|\b(?:at|on|to|in|the|from|of|until|till|through|and|for|by|u[mh]|er)\b)*", re.I
)
_PREPOSITION_PATTERN = re.compile(r"\b(?:from|until|till|after|before|between|every|next|at|in|for)\W+$", re.I)
_SHIFT_PERIOD_PATTERN = re.compile(r"\bthe (night|evening|morning|afternoon)\b", re.I)
_UNTIL_PATTERN = re.compile(r"^ ; (?:until|till?) ", re.I)
_NAMED_DAY_PATTERN = re.compile(
    r"(?<!\bthat)(?<!\bsame)(?<!\bthe)(?<!\bmy)(?<!\bthis) day\b|holiday|birthday|anniversary", re.I
)


def resolve_time_spans(text: str, spans: Sequence[Span], now: datetime, is_point: bool = False) -> TimeSpec:
    """Resolve the time slots in `spans`. An unknown named day is marked invalid, not treated as absent.

    With `is_point`, a leading "until" does not make an interval: "put it off till Friday".
    """
    end_spans = [span for span in spans if span.role == Role.END and span.name in (Slot.DATE, Slot.TIME)]
    time_spec = parse_time_spec(join_time_spans(text, [span for span in spans if span not in end_spans], is_point), now)
    if end_spans:
        time_spec = attach_end(time_spec, parse_time_spec(join_time_spans(text, end_spans, is_point=True), now))
    shift_text = " ".join(span.text for span in spans if span.name == Slot.SHIFT)
    if match := _SHIFT_PERIOD_PATTERN.search(shift_text):  # "the night before" is a day's shift and a day period
        time_spec = replace(time_spec, day_period=time_spec.day_period or parse_time_spec(match[1], now).day_period)
    has_day = time_spec.first_date or time_spec.last_date or time_spec.recurrence or time_spec.day_count
    has_named_day = any(span.name == Slot.DATE and _NAMED_DAY_PATTERN.search(span.text) for span in spans)
    return (
        replace(time_spec, invalid_component="date")
        if has_named_day and not (has_day or time_spec.all_day)
        else time_spec
    )


def join_time_spans(text: str, spans: Sequence[Span], is_point: bool = False) -> str:
    """Join the time spans with their prepositions, which tell "in an hour" from "for an hour"."""
    time_text, end = "", None
    for span in spans:
        if span.name not in TIME_SLOTS:
            continue
        if end is not None and _CONNECTOR_PATTERN.fullmatch(gap := text[end : span.start]):
            time_text += gap + span.text
        else:
            leading = (
                None if span.role in (Role.BEFORE, Role.AFTER) else _PREPOSITION_PATTERN.search(text[: span.start])
            )
            time_text += f" ; {leading[0] if leading else ''}{span.text}"
        end = span.end
    return _UNTIL_PATTERN.sub(" ; at ", time_text) if is_point else time_text
