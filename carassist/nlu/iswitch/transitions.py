"""Next-intent prediction: the trained transition matrix T, adapted to one driver's history."""

from collections.abc import Mapping

import numpy as np

from carassist.domain.ontology import INTENTS
from carassist.domain.prediction import FloatArray

PRIOR_WEIGHT = 8.0  # pseudo-count of each trained row, in observed transitions
HABIT_MARGIN = 0.2
_INDEX: dict[str, int] = {intent: index for index, intent in enumerate(INTENTS)}

type TransitionHistory = Mapping[
    tuple[str, str], tuple[float, float]
]  # (source, target): (positive, negative) evidence


class TransitionModel:
    def __init__(self, prior: FloatArray, history: TransitionHistory) -> None:
        self._prior = prior
        positive, negative = np.zeros_like(prior), np.zeros_like(prior)
        for (source, target), evidence in history.items():
            if source != target and source in _INDEX and target in _INDEX:
                positive[_INDEX[source], _INDEX[target]], negative[_INDEX[source], _INDEX[target]] = evidence
        counts = PRIOR_WEIGHT * prior + positive
        totals = counts.sum(axis=1, keepdims=True)
        probabilities = counts / (totals + negative)
        # Spread the mass removed by refusals uniformly, so that a refusal does not promote another offer.
        off_diagonal = 1 - np.eye(len(prior), dtype=prior.dtype)
        self.matrix: FloatArray = probabilities + off_diagonal * (1 - probabilities.sum(axis=1, keepdims=True)) / (
            len(prior) - 1
        )

    def predict_next_intents(self, intents: Mapping[str, float]) -> dict[str, float]:
        """Return I_t T for the distribution `intents`, in descending order of probability."""
        probabilities = np.array([intents.get(intent, 0.0) for intent in INTENTS]) @ self.matrix
        return {INTENTS[index]: float(probabilities[index]) for index in np.argsort(-probabilities)}

    def is_habit(self, source: str, target: str) -> bool:
        """Return whether the adapted probability of `source` to `target` exceeds the prior by over HABIT_MARGIN."""
        cell = _INDEX[source], _INDEX[target]
        return bool(self.matrix[cell] > self._prior[cell] + HABIT_MARGIN)
