"""Find the words of an utterance that no span or resolver accounts for."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from carassist.core.text import normalize_text
from carassist.domain.ontology import Slot
from carassist.domain.prediction import Span
from carassist.domain.semantics import Role
from carassist.nlu.resolvers.times import find_temporal_tokens, find_unparsed_tokens
from carassist.nlu.spans import is_repair
from carassist.nlu.time_spans import join_time_spans, resolve_time_spans

_FUNCTION_WORDS = frozenset(
    """um uh er erm ah oh hmm hey so and but well ok okay right now then actually sorry wait please also just a
    an the what whats how hows about for on in at to of with by from around one ones i im ill id its it
    that thats this is be lets let us me my say make try do go mean meant instead rather maybe think
    guess fine good no not yes yeah thanks thank you very much would works work like want take use put
    as again too same""".split()  # noqa: SIM905
)
_UNKNOWN_WORD_PATTERN = re.compile(r"[\[<]unk[\]>]", re.I)
_PAST_VERB_PATTERN = re.compile(r" (?:(?:has|have|had|just|already) )*\w{2,}[^e\W]ed\b", re.I)
_NAME_PATTERN = re.compile(r"\b(?:with|at|in|to|for|and|invite|add) ([A-Z][a-z]+)")


def find_unexplained_words(text: str, spans: Sequence[Span], now: datetime) -> tuple[str, ...]:
    """Return the untagged temporal tokens and names, and the tagged times that the resolved value omits."""
    untagged, own_spans = _mask_spans(text, spans), [span for span in spans if span.role == Role.VALUE]
    time_text = join_time_spans(text, own_spans)
    words = (
        *(token for token in find_temporal_tokens(untagged) if token not in time_text),
        *(name for name in _NAME_PATTERN.findall(untagged) if name.lower() not in _FUNCTION_WORDS),
        *find_unparsed_tokens(time_text, now),
        *_iter_contradicted_values(text, own_spans, now),
        *(span.text for span in spans if _is_narrated_subject(untagged, span)),
    )
    return tuple(dict.fromkeys(word.lower() for word in words))


def mask_unknown_words(text: str) -> str:
    """Replace a recognizer's unknown-word tokens by spaces, which keeps the offsets."""
    return _UNKNOWN_WORD_PATTERN.sub(lambda match: " " * len(match[0]), text)


def find_unknown_words(text: str) -> list[str]:
    return _UNKNOWN_WORD_PATTERN.findall(text)


def get_untagged_content_words(text: str, spans: Sequence[Span]) -> list[str]:
    """Return the words of `text` that are neither in `spans` nor function words."""
    return [word for word in normalize_text(_mask_spans(text, spans)).split() if word not in _FUNCTION_WORDS]


def _is_narrated_subject(untagged: str, span: Span) -> bool:
    """Return whether `span` is a person who did something in the past. No role of a request accounts for that."""
    is_subject = span.name == Slot.PERSON and not get_untagged_content_words(untagged[: span.start], ())
    return is_subject and bool(_PAST_VERB_PATTERN.match(untagged, span.end))


def _iter_contradicted_values(text: str, spans: Sequence[Span], now: datetime) -> Iterator[str]:
    """Yield each day or time that a later, different one overwrites, unless the driver corrected it."""
    for slot in (Slot.DATE, Slot.TIME):
        for earlier, later in pairwise(span for span in spans if span.name == slot):
            first, second = resolve_time_spans(text, [earlier], now), resolve_time_spans(text, [later], now)
            both = resolve_time_spans(text, [earlier, later], now)
            if slot == Slot.TIME:
                values = [time and (time.hour % 12, time.minute) for time in (first.start_time, second.start_time)]
                is_overwritten = both.end_time == second.end_time and not both.extra_times
            else:
                days = [time_spec.first_date for time_spec in (first, second) if not time_spec.last_date]
                values, is_overwritten = [(day.weekday(), 0) if day else None for day in days], both == second
            if all(values) and len(set(values)) > 1 and is_overwritten and not is_repair(text, earlier, later):
                yield earlier.text


def _mask_spans(text: str, spans: Sequence[Span]) -> str:
    for span in spans:
        text = text[: span.start] + ";" * (span.end - span.start) + text[span.end :]
    return text
