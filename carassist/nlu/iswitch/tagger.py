"""Decode the network's per-word outputs into slot spans and request boundaries."""

import numpy as np

from carassist.domain.ontology import SLOTS, get_group
from carassist.domain.prediction import FloatArray, Span
from carassist.domain.semantics import Role
from carassist.nlu.iswitch.tokenization import Word

NO_SLOT = "none"
TAGS = (NO_SLOT, *SLOTS)
_GROUPS = tuple(dict.fromkeys(map(get_group, TAGS)))
_GROUP_MASKS = np.array([[get_group(tag) == group for tag in TAGS] for group in _GROUPS], dtype=np.float32)

# A word extends the previous span if its begin probability is below the threshold for the same slot or group.
_SAME_SLOT_THRESHOLD, _SAME_GROUP_THRESHOLD = 0.8, 0.2
_BREAK_THRESHOLD = 0.4  # below 0.5: breaks are rare in training, and a false negative drops a request


def compute_softmax(logits: FloatArray) -> list[float]:
    """Return the softmax in float64, so that the values that remain after masking do not underflow."""
    exponentials = np.exp(logits - logits.max(), dtype=np.float64)
    return (exponentials / exponentials.sum()).tolist()


def decode_slots(
    text: str, words: list[Word], tags: FloatArray, begins: FloatArray, roles: FloatArray
) -> tuple[Span, ...]:
    """Return the spans, given each word's distribution over TAGS, begin probability and role logits."""
    # Select the group first: probability split between where.city and where.place still implies "where".
    groups = (tags @ _GROUP_MASKS.T).argmax(axis=1)
    within_group = tags * _GROUP_MASKS[groups]
    best_tags = within_group.argmax(axis=1)
    runs: list[list[int]] = []
    for index in np.flatnonzero(best_tags).tolist():
        is_adjacent = bool(runs) and runs[-1][-1] == index - 1 and groups[index] == groups[index - 1]
        if is_adjacent and begins[index] < (
            _SAME_SLOT_THRESHOLD if best_tags[index] == best_tags[index - 1] else _SAME_GROUP_THRESHOLD
        ):
            runs[-1].append(index)
        else:
            runs.append([index])
    spans = []
    for run in runs:
        start, end = words[run[0]].start, words[run[-1]].end
        tag_probabilities = within_group[run].mean(axis=0)
        role_probabilities = dict(zip(Role, compute_softmax(roles[run].mean(axis=0)), strict=True))
        spans.append(
            Span(
                TAGS[tag_probabilities.argmax()],
                text[start:end],
                start,
                end,
                role=max(role_probabilities, key=role_probabilities.__getitem__),
                probability=float(tag_probabilities.max()),
                role_probabilities=role_probabilities,
            )
        )
    return tuple(spans)


def decode_breaks(words: list[Word], breaks: FloatArray) -> tuple[int, ...]:
    """Return the character offsets of additional requests. Adjacent candidates ("and then") yield only the first."""
    is_break = breaks > _BREAK_THRESHOLD
    return tuple(words[index].start for index in range(1, len(is_break)) if is_break[index] and not is_break[index - 1])
