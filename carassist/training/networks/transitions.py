"""Fit the intent transition matrix T (section 2.2 of the paper)."""

from collections.abc import Iterable
from itertools import pairwise

import torch

from carassist.domain.ontology import INTENTS
from carassist.domain.prediction import FloatArray
from carassist.training.data.examples import Dialogue

# Corpus participants were assigned one task, so their intent switches are weak evidence for a driver's.
_CORPUS_WEIGHT = 0.05
_PRIOR_COUNT = 5.0  # pseudo-count per row, spread uniformly, so that a rare intent predicts nothing


def fit_transitions(dialogues: Iterable[Dialogue]) -> FloatArray:
    """Maximise log(I_prev T I_t) over the switches of dialogues in natural order.

    The paper's term has no logarithm, and its optimum is then a single 1 in each row.
    """
    switches: dict[tuple[frozenset[str], frozenset[str]], float] = {}
    for dialogue in dialogues:
        weight = _CORPUS_WEIGHT if dialogue.source.startswith(("kvret", "sgd")) else 1.0
        for before, after in pairwise(dialogue.turns if dialogue.natural_order else ()):
            source = frozenset([after.restored_intent]) if after.restored_intent else before.intents
            if source and after.intents and source.isdisjoint(after.intents):
                switches[source, after.intents] = switches.get((source, after.intents), 0) + weight
    previous, current = (
        torch.tensor([[float(intent in pair[side]) for intent in INTENTS] for pair in switches]).view(-1, len(INTENTS))
        for side in (0, 1)
    )
    weights = torch.tensor(list(switches.values()))
    diagonal = torch.eye(len(INTENTS), dtype=torch.bool)
    scores = torch.zeros(diagonal.shape, requires_grad=True)
    optimizer = torch.optim.Adam([scores], lr=0.1)
    for _ in range(400):
        matrix = scores.masked_fill(diagonal, -torch.inf).softmax(-1)
        likelihood = weights @ ((previous @ matrix) * current).sum(-1).log()
        optimizer.zero_grad()
        (-likelihood - _PRIOR_COUNT / (len(INTENTS) - 1) * matrix[~diagonal].log().sum()).backward()
        optimizer.step()
    return matrix.detach().numpy()
