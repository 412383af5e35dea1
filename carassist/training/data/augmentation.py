"""Label-preserving augmentations: name substitution, disfluencies, typos, concatenation and truncation."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise
from random import Random

from carassist.domain.ontology import SLOTS, get_group
from carassist.domain.prediction import Span
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.examples import LabelledTurn
from carassist.training.data.labels import CONNECTIVES, FUNCTION_WORDS

type Edit = tuple[int, int, str]  # start offset, end offset, replacement
type ListSampler = Callable[[str, Random], str]

# Corpus span name to the slots whose values can replace it.
_SUBSTITUTE_SLOTS = {
    "where.city": ("where.city",),
    "where.city|where.place": ("where.city", "where.place"),
    "where.city|where.place|where.near": ("where.city",),
    "where.origin": ("where.city", "where.place"),
    "who.person": ("who.person",),
}
# Only the verb ("cancel", "move", "add") distinguishes these intents.
WRITE_INTENTS = frozenset({"calendar.add", "calendar.change", "calendar.cancel", "reminder.add", "route.stop", "undo"})
_HESITATIONS = ("um", "uh", "er", "erm", "hmm", "uh um")
_SEPARATORS = (" and ", " and ", " and ", " and then ", " and also ", ". Also ", ", then ", ". ", " ")
_CONTINUATION_WORDS = (
    (FUNCTION_WORDS - {"a", "an", "the", "my", "our"})
    | CONNECTIVES
    | {"with", "please", "if", "like", "today", "tomorrow", "tonight", "this", "next", "now", "right", "thanks", "so"}
)
_SHORT_INTENTS = frozenset({"social", "help", "repeat", "undo", "voice", "route.stop"})  # complete in one or two words
_NON_FINAL_WORDS = FUNCTION_WORDS | {
    "and",
    "with",
    "if",
    "or",
    "what's",
    "nearest",
    "closest",
    "every",
    "until",
    "between",
}


def apply_edits(turn: LabelledTurn, edits: Iterable[Edit]) -> LabelledTurn:
    """Apply non-overlapping `edits` to the text, and shift the span and break offsets to match."""
    ordered = sorted(edits)
    if not ordered:
        return turn
    text = turn.text
    for start, end, replacement in reversed(ordered):
        text = text[:start] + replacement + text[end:]

    def map_start(offset: int) -> int:
        offset = next((start for start, end, _ in ordered if start < offset < end), offset)
        return offset + sum(len(replacement) - (end - start) for start, end, replacement in ordered if end <= offset)

    def map_end(offset: int) -> int:
        return offset + sum(
            len(replacement) - (min(end, offset) - start) for start, end, replacement in ordered if start < offset
        )

    shifted_spans = ((span, map_start(span.start), map_end(span.end)) for span in turn.spans)
    spans = tuple(
        Span(span.name, text[start:end], start, end, span.role)
        for span, start, end in shifted_spans
        if text[start:end].strip()
    )
    return replace(turn, text=text, spans=spans, breaks=tuple(map(map_start, turn.breaks)))


def swap_names(turn: LabelledTurn, sample_list: ListSampler, rng: Random) -> LabelledTurn:
    """Replace names in a corpus turn with values from `sample_list`, so that the tagger learns the context."""
    if len(turn.labelled_slots) == len(SLOTS):
        return turn  # synthetic turns already have random names
    edits = []
    for span in turn.spans:
        slots = _SUBSTITUTE_SLOTS.get(span.name)
        if span.name == "what.title" and turn.intents == {"calendar.add"}:
            slots = ("what.title",)
        if slots and not span.text.lower().startswith(tuple(f"{word} " for word in FUNCTION_WORDS)):
            edits.append((span.start, span.end, sample_list(rng.choice(slots), rng)))
    return apply_edits(turn, edits)


def insert_disfluency(turn: LabelledTurn, rng: Random) -> LabelledTurn:
    """Insert a hesitation ("um") or a repeated word outside the slots."""
    candidates = [
        word for word in split_words(turn.text) if not any(span.start < word.start < span.end for span in turn.spans)
    ]
    if not candidates:
        return turn
    word = rng.choice([candidates[0], rng.choice(candidates)])
    is_repetition = rng.random() < 0.25 and all(span.start != word.start for span in turn.spans)
    return apply_edits(turn, [(word.start, word.start, f"{word.text if is_repetition else rng.choice(_HESITATIONS)} ")])


def insert_typo(turn: LabelledTurn, rng: Random) -> LabelledTurn:
    """Delete, duplicate or transpose one interior letter of a word of at least 5 letters."""
    words = [word for word in split_words(turn.text) if len(word.text) >= 5 and word.text.isalpha()]
    if not words:
        return turn
    word = rng.choice(words)
    index = rng.randrange(word.start + 1, word.end - 1)
    letter, following = turn.text[index], turn.text[index + 1]
    return apply_edits(turn, [(index, index + 2, rng.choice((following, letter * 2 + following, following + letter)))])


def drop_first_word(turn: LabelledTurn) -> LabelledTurn:
    """Drop the first word, the most common ASR deletion, unless the intent or a slot depends on it."""
    words = split_words(turn.text)
    if len(words) < 5 or turn.intents & WRITE_INTENTS or any(span.start < words[1].start for span in turn.spans):
        return turn
    labels = {name: values for name, values in turn.labels.items() if name not in ("question", "tense", "discourse")}
    return apply_edits(replace(turn, labels=labels), [(0, words[1].start, "")])


def concatenate_requests(first: LabelledTurn, second: LabelledTurn, rng: Random) -> LabelledTurn:
    """Join `first` and `second` into one turn with a break between them."""
    head = first.text.rstrip(" .?!")
    text = head + rng.choice(_SEPARATORS)
    shift = len(text)
    clipped_spans = [replace(span, end=min(span.end, len(head))) for span in first.spans]
    shifted_spans = [replace(span, start=span.start + shift, end=span.end + shift) for span in second.spans]
    return LabelledTurn(
        text=text + second.text,
        intents=first.intents | second.intents,
        spans=(*clipped_spans, *shifted_spans),
        labelled_slots=first.labelled_slots & second.labelled_slots,
        mode="a",
        breaks=(*first.breaks, shift, *(offset + shift for offset in second.breaks)),
    )


def truncate_turn(turn: LabelledTurn, rng: Random) -> LabelledTurn | None:
    """Return a clearly incomplete prefix of `turn`, or None if it has none."""
    words = split_words(turn.text)
    cut_offsets = []
    for last, following in pairwise(words):
        if last.text in _NON_FINAL_WORDS:
            cut_offsets += [last.end, last.end]
        elif following.text not in _CONTINUATION_WORDS and last.text != "cancel" and len(cut_offsets) < 6:
            in_slot = any(span.start <= last.start < span.end and get_group(span.name) != "ask" for span in turn.spans)
            before_time = any(span.start == following.start and "when" in span.name for span in turn.spans)
            if not in_slot and not before_time and turn.mode != "n" and turn.intents.isdisjoint(_SHORT_INTENTS):
                cut_offsets.append(last.end)
    if not cut_offsets:
        return None
    cut_offset = rng.choice(cut_offsets)
    return LabelledTurn(
        text=turn.text[:cut_offset],
        intents=frozenset(),
        spans=tuple(replace(span, role="") for span in turn.spans if span.end <= cut_offset),
        labelled_slots=frozenset(),
        restored_intent=turn.restored_intent,
        breaks=tuple(offset for offset in turn.breaks if offset < cut_offset),
        complete=False,
    )
