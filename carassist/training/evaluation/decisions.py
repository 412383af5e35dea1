"""Pair each label of a turn with the predicted distribution that it judges."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from carassist.domain.prediction import Prediction
from carassist.domain.semantics import OPERATION
from carassist.nlu.iswitch.decoding import INTENT, ROLE
from carassist.training.data.examples import LabelledTurn

type EvaluatedTurn = tuple[LabelledTurn, Prediction]


class Decision(NamedTuple):
    head: str  # a key of UNIT_TEMPERATURES
    probabilities: Mapping[Any, float]
    expected: Collection[str]  # any of these is correct

    @property
    def is_correct(self) -> bool:
        return max(self.probabilities, key=self.probabilities.__getitem__) in self.expected


def iter_decisions(turn: LabelledTurn, prediction: Prediction) -> Iterator[Decision]:
    """Yield the known labels. The operation is masked by the correct intent; a span that was not found has no role."""
    if not turn.intents:
        return
    yield Decision(INTENT, prediction.intents, turn.intents)
    for name, expected in turn.labels.items():
        if name != OPERATION:
            yield Decision(name, prediction.attribute_probabilities[name], expected)
        elif len(operations := prediction.get_operations(max(turn.intents, key=prediction.intents.__getitem__))) > 1:
            yield Decision(name, operations, expected)
    for span in turn.spans:
        for found in prediction.slots if span.role else ():
            if found.start < span.end and found.end > span.start:
                yield Decision(ROLE, found.role_probabilities, span.role.split("|"))
