"""Convert a turn's labels to partial-label masks, per word and per utterance."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from carassist.domain.ontology import INTENTS, SLOTS, Intent, get_group
from carassist.domain.prediction import FloatArray
from carassist.domain.semantics import LABEL_TYPES, OPERATION, OPERATIONS, Operation, Role
from carassist.nlu.iswitch.decoding import LABEL_COLUMN_COUNT, LABEL_SLICES
from carassist.nlu.iswitch.tagger import NO_SLOT, TAGS
from carassist.nlu.iswitch.tokenization import Word
from carassist.training.data.examples import LabelledTurn

UNKNOWN = -1
CONNECTIVES = frozenset({"and", "then", "also", "plus", "oh"})
# Sources disagree on whether these words belong to the slot that follows them.
FUNCTION_WORDS = frozenset(
    {"a", "an", "the", "my", "our", "to", "on", "at", "in", "for", "of", "from", "by", "about", "around", "near"}
)
# A word outside all spans may have a slot that its source does not label, but "none" is more probable.
_UNLABELLED_TAG_WEIGHT = 0.8


@dataclass(frozen=True)
class WordLabels:
    tag_weights: FloatArray  # shape (words, TAGS): 1 for a correct tag, 0 for an incorrect one
    roles: NDArray[np.bool_]  # shape (words, Role): True for a correct role; all True when unknown
    begins: NDArray[np.int64]  # 1 on a slot's first word, 0 on its other words, else UNKNOWN
    breaks: NDArray[np.int64]


@cache
def get_tag_mask(name: str) -> FloatArray:
    choices = name.split("|")
    return np.array([tag in choices or get_group(tag) in choices for tag in TAGS], dtype=np.float32)


@cache
def _get_default_tag_weights(labelled_slots: frozenset[str]) -> FloatArray:
    return np.array([1, *(_UNLABELLED_TAG_WEIGHT * (slot not in labelled_slots) for slot in SLOTS)], dtype=np.float32)


@cache
def _get_role_mask(role: str) -> NDArray[np.bool_]:
    return np.array([not role or value in role.split("|") for value in Role])


@cache
def get_intent_mask(intents: frozenset[str] | tuple[str | None]) -> FloatArray:
    return np.array([intent in intents for intent in INTENTS], dtype=np.float32)


def label_utterance(turn: LabelledTurn) -> NDArray[np.bool_]:
    """Return two masks over the label columns: the allowed values, and the correct ones (all allowed, if unknown)."""
    return _build_label_masks(turn.intents, tuple(turn.labels.items()))


@cache
def _build_label_masks(intents: frozenset[str], labels: tuple[tuple[str, frozenset[str]], ...]) -> NDArray[np.bool_]:
    masks = np.ones((2, LABEL_COLUMN_COUNT), dtype=np.bool_)
    operations = {operation for intent in intents or INTENTS for operation in OPERATIONS[Intent(intent)]}
    masks[:, LABEL_SLICES[OPERATION]] = [operation in operations for operation in Operation]
    for name, values in labels:
        correct = masks[0, LABEL_SLICES[name]] & [value in values for value in LABEL_TYPES[name]]
        if correct.any():
            masks[1, LABEL_SLICES[name]] = correct
    return masks


def label_words(turn: LabelledTurn, words: list[Word]) -> WordLabels:
    tag_weights = np.tile(_get_default_tag_weights(turn.labelled_slots), (len(words), 1))
    roles = np.ones((len(words), len(Role)), dtype=np.bool_)
    begins = np.full(len(words), UNKNOWN)
    is_fully_labelled = len(turn.labelled_slots) == len(SLOTS)
    for span in turn.spans:
        word_indices = [index for index, word in enumerate(words) if word.start < span.end and word.end > span.start]
        tag_weights[word_indices] = get_tag_mask(span.name)
        roles[word_indices] = _get_role_mask(span.role)
        if is_fully_labelled:
            begins[word_indices] = 0
            begins[word_indices[:1]] = 1
            continue
        may_hold_several_slots = (
            "when" in span.name or NO_SLOT in span.name
        )  # a corpus has "Friday at nine" as one span
        is_leading = True
        for index in word_indices:
            is_function_word = words[index].text in FUNCTION_WORDS
            if is_function_word and (is_leading or may_hold_several_slots):
                tag_weights[index, 0] = 1
            elif not is_leading and not may_hold_several_slots:
                begins[index] = 0
            is_leading = is_leading and is_function_word
        if span.name == "who.person" and word_indices and words[word_indices[0]].text not in FUNCTION_WORDS:
            begins[word_indices[0]] = 1  # nothing else separates the names in "Jim, Jon and Ann"
    return WordLabels(tag_weights, roles, begins, _label_breaks(turn, words))


def _label_breaks(turn: LabelledTurn, words: list[Word]) -> NDArray[np.int64]:
    """Label the first word of each additional request. Leading connectives ("and") belong to that request."""
    labels = np.zeros(len(words), dtype=np.int64)
    for offset in turn.breaks:
        index = sum(word.start < offset for word in words)
        while index > 1 and words[index - 1].text in CONNECTIVES:
            if any(span.start <= words[index - 1].start < span.end for span in turn.spans):
                break  # "will it rain then"
            index -= 1
        labels[index : index + 1] = 1
    return labels
