"""Convert the network's outputs for one turn to a calibrated Prediction."""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from carassist.domain.ontology import INTENTS, MODES
from carassist.domain.prediction import FloatArray, Prediction, TrackerState
from carassist.domain.semantics import LABEL_TYPES, OPERATION, Operation
from carassist.nlu.iswitch.tagger import compute_softmax, decode_breaks, decode_slots
from carassist.nlu.iswitch.title_recovery import recover_title_words
from carassist.nlu.iswitch.tokenization import Word

INTENT, ROLE = "intent", "role"
UNIT_TEMPERATURES = dict.fromkeys((INTENT, ROLE, *LABEL_TYPES), 1.0)
# The columns of the `labels` output that belong to the operation and to each attribute.
LABEL_SLICES = {
    name: slice(end - len(values), end)
    for (name, values), end in zip(LABEL_TYPES.items(), accumulate(map(len, LABEL_TYPES.values())), strict=True)
}
LABEL_COLUMN_COUNT = sum(map(len, LABEL_TYPES.values()))


class TurnOutputs(NamedTuple):
    """The field names are the ONNX output names. `roles` and `labels` are logits; the others are probabilities."""

    intents: FloatArray
    modes: FloatArray
    hidden: FloatArray
    tags: FloatArray  # words, TAGS
    roles: FloatArray  # words, Role
    begins: FloatArray
    breaks: FloatArray
    complete: FloatArray
    labels: FloatArray


def apply_temperature(probabilities: FloatArray, temperature: float) -> FloatArray:
    """Rescale `probabilities` as if their logits were divided by `temperature`."""
    scaled = np.maximum(probabilities, 1e-12) ** (1 / temperature)
    return scaled / scaled.sum(axis=-1, keepdims=True)


def decode_prediction(
    text: str, words: list[Word], outputs: TurnOutputs, temperatures: Mapping[str, float]
) -> Prediction:
    """Decode `outputs`, whose per-word arrays may have padding rows after those of `words`."""
    tags, roles, begins, breaks = (
        part[: len(words)] for part in (outputs.tags, outputs.roles, outputs.begins, outputs.breaks)
    )
    tags = recover_title_words([text[word.start : word.end] for word in words], tags, INTENTS[outputs.intents.argmax()])
    labels: dict[str, dict[str, float]] = {
        name: dict(zip(values, compute_softmax(outputs.labels[LABEL_SLICES[name]] / temperatures[name]), strict=True))
        for name, values in LABEL_TYPES.items()
    }
    return Prediction(
        intents=dict(zip(INTENTS, apply_temperature(outputs.intents, temperatures[INTENT]).tolist(), strict=True)),
        modes=dict(zip(MODES, outputs.modes.tolist(), strict=True)),
        slots=decode_slots(text, words, tags, begins, roles / temperatures[ROLE]),
        breaks=decode_breaks(words, breaks),
        complete=float(outputs.complete) if words else 0.0,
        state=TrackerState(outputs.intents, outputs.hidden),
        operations=dict(zip(Operation, labels.pop(OPERATION).values(), strict=True)),
        attribute_probabilities=labels,
    )
