"""Temperature scaling: one temperature for the intent, the roles, the operation and each attribute."""

from collections.abc import Sequence

import numpy as np

from carassist.nlu.iswitch.decoding import UNIT_TEMPERATURES, apply_temperature
from carassist.training.evaluation.decisions import Decision, EvaluatedTurn, iter_decisions

# At least 1: some heads are validated only on the training templates, where any confidence is justified.
_CANDIDATES = np.arange(1, 3, 0.02).round(2).tolist()


def fit_temperatures(evaluated: Sequence[EvaluatedTurn]) -> dict[str, float]:
    """Return the temperature of each head that maximises the label likelihood of uncalibrated predictions."""
    decisions: dict[str, list[Decision]] = {head: [] for head in UNIT_TEMPERATURES}
    for turn, prediction in evaluated:
        for decision in iter_decisions(turn, prediction):
            decisions[decision.head].append(decision)
    return {head: _fit_temperature(head_decisions) for head, head_decisions in decisions.items()}


def _fit_temperature(decisions: Sequence[Decision]) -> float:
    width = max((len(decision.probabilities) for decision in decisions), default=1)
    probabilities, is_correct = np.zeros((2, len(decisions), width), np.float32)
    for row, decision in enumerate(decisions):
        probabilities[row, : len(decision.probabilities)] = list(decision.probabilities.values())
        is_correct[row, : len(decision.probabilities)] = [
            value in decision.expected for value in decision.probabilities
        ]
    return max(
        _CANDIDATES,
        key=lambda value: np.log((apply_temperature(probabilities, value) * is_correct).sum(-1) + 1e-9).sum(),
    )
