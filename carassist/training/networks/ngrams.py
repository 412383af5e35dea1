"""A linear intent classifier over token unigrams and bigrams.

Its error rate is twice the encoder's, but the errors differ, so the ensemble is better than either. This holds only if
it is fitted separately from the encoder.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from carassist.domain.ontology import INTENTS
from carassist.training.networks.minilm import VOCABULARY_SIZE

_BIGRAM_BUCKETS, _HASH_MULTIPLIER = 131_071, 40_503  # for hashing bigrams to table rows
_L2_WEIGHT = 0.3
_MAX_ITERATIONS = 60
_CURVATURE = 0.02  # approximate second derivative of one sentence's loss


class NgramExample(NamedTuple):
    token_ids: tuple[int, ...]
    intents: frozenset[str]  # any of these is correct


class NgramClassifier(nn.Module):
    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.scale = float(table.abs().max().clamp(min=1e-6)) / 127
        self.table = nn.Buffer((table / self.scale).round().to(torch.int8))

    def forward(self, token_ids: Tensor) -> Tensor:
        """Return the logits of one sentence."""
        return self.table[self.get_rows(token_ids)].float().sum(0) * self.scale

    @staticmethod
    def get_rows(token_ids: Tensor) -> Tensor:
        return torch.cat([token_ids, _hash_bigrams(token_ids[:-1], token_ids[1:])])


def fit_ngrams(weighted: Iterable[tuple[NgramExample, float]]) -> NgramClassifier:
    """Fit on (example, weight) pairs. Duplicates are weighted by the square root of their count."""
    squared_weights: dict[NgramExample, float] = defaultdict(float)
    for sentence, weight in weighted:
        squared_weights[sentence] += weight**2
    table = torch.zeros(VOCABULARY_SIZE + _BIGRAM_BUCKETS, len(INTENTS))
    if squared_weights:
        rows, counts = _build_count_matrix([sentence.token_ids for sentence in squared_weights])
        targets = torch.tensor([[intent in sentence.intents for intent in INTENTS] for sentence in squared_weights])
        table[rows] = _fit_logistic_regression(counts, targets, torch.tensor([*squared_weights.values()]).sqrt())
    return NgramClassifier(table)


def _hash_bigrams(first_ids: Tensor, second_ids: Tensor) -> Tensor:
    return VOCABULARY_SIZE + (first_ids * _HASH_MULTIPLIER + second_ids) % _BIGRAM_BUCKETS


def _build_count_matrix(sentences: Sequence[tuple[int, ...]]) -> tuple[Tensor, Tensor]:
    """Return the indices of the used table rows, and the sparse (sentences, rows) count matrix."""
    token_ids = torch.tensor([token_id for sentence in sentences for token_id in sentence])
    sentence_ids = torch.arange(len(sentences)).repeat_interleave(torch.tensor([*map(len, sentences)]))
    is_same_sentence = sentence_ids[:-1] == sentence_ids[1:]
    rows, columns = torch.cat([token_ids, _hash_bigrams(token_ids[:-1], token_ids[1:])[is_same_sentence]]).unique(
        return_inverse=True
    )
    indices = torch.stack([torch.cat([sentence_ids, sentence_ids[1:][is_same_sentence]]), columns])
    return rows, torch.sparse_coo_tensor(indices, torch.ones(len(columns)), check_invariants=True)


def _fit_logistic_regression(counts: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    with warnings.catch_warnings(action="ignore"):  # torch warns that sparse CSR is in beta
        by_sentence, by_row = counts.to_sparse_csr(), counts.t().to_sparse_csr()
    scale = (_CURVATURE * (by_row @ weights[:, None]) + _L2_WEIGHT).rsqrt()  # preconditioner for rare rows
    scaled = torch.zeros(len(scale), len(INTENTS), requires_grad=True)

    @torch.no_grad()
    def compute_loss() -> Tensor:
        table = scaled * scale
        logits = by_sentence @ table
        allowed = logits.masked_fill(~targets, -torch.inf)
        errors = weights[:, None] * (logits.softmax(-1) - allowed.softmax(-1))
        scaled.grad = (by_row @ errors + _L2_WEIGHT * table) * scale
        return weights @ (logits.logsumexp(-1) - allowed.logsumexp(-1)) + _L2_WEIGHT / 2 * table.square().sum()

    torch.optim.LBFGS([scaled], max_iter=_MAX_ITERATIONS, history_size=5, line_search_fn="strong_wolfe").step(
        compute_loss
    )
    return scaled.detach() * scale
