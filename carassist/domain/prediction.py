"""The model's output for one utterance, and the IntentModel protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from carassist.domain.ontology import Intent, Mode
from carassist.domain.semantics import ATTRIBUTES, OPERATIONS, Attributes, Operation, Role

FloatArray = NDArray[np.float32]


@dataclass(frozen=True)
class Span:
    """A slot value. `text` is the utterance slice from offset `start` to `end`."""

    name: str
    text: str
    start: int
    end: int
    role: str = ""  # the likeliest Role; in training data empty when unknown, or alternatives ("value|current")
    probability: float = field(default=1.0, compare=False)  # of the slot
    role_probabilities: Mapping[Role, float] = field(default_factory=dict, compare=False)  # empty when `role` is given


@dataclass(frozen=True)
class TrackerState:
    """The tracker's fixed-size recurrent state, which keeps the cost per turn constant."""

    intents: FloatArray  # I_prev, in the ontology's order; all zero before the first turn
    hidden: FloatArray  # hidden state of the utterance-level RNN


@dataclass(frozen=True)
class Prediction:
    intents: dict[str, float]
    modes: dict[Mode, float]
    slots: tuple[Span, ...]
    breaks: tuple[int, ...]  # character offsets at which a second or later request begins
    complete: float  # the probability that the driver has finished the sentence
    state: TrackerState
    operations: Mapping[Operation, float] = field(default_factory=dict)  # before masking by intent
    attribute_probabilities: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by attribute, then value

    def get_operations(self, intent: str) -> dict[Operation, float]:
        """Return the distribution over the operations that `intent` allows."""
        masked = {operation: self.operations.get(operation, 0.0) for operation in OPERATIONS[Intent(intent)]}
        total = sum(masked.values())
        return {operation: value / total for operation, value in masked.items()} if total else {Operation.DEFAULT: 1.0}

    @property
    def attributes(self) -> Attributes:
        """The likeliest value of each attribute."""
        values = {
            name: ATTRIBUTES[name](max(probabilities, key=probabilities.__getitem__))
            for name, probabilities in self.attribute_probabilities.items()
        }
        return Attributes(**values)  # type: ignore[arg-type]

    @property
    def intent(self) -> str:
        return max(self.intents, key=self.intents.__getitem__)

    @property
    def mode(self) -> Mode:
        return max(self.modes, key=self.modes.__getitem__)


class IntentModel(Protocol):
    """Implemented by the trained model, and by the simulator's oracle during data generation."""

    @property
    def transitions(self) -> FloatArray:
        """The transition matrix T, of shape (intents, intents): rows sum to 1 and the diagonal is zero."""

    def create_initial_state(self) -> TrackerState: ...

    def predict(self, state: TrackerState, text: str, last_reply: str) -> Prediction: ...
