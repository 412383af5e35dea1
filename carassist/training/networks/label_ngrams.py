"""A linear classifier of the operation and the attributes over hashed token unigrams, bigrams and skip-bigrams.

It costs so little that it sees every template many times, which a short training of the encoder does not.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from carassist.nlu.iswitch.decoding import LABEL_COLUMN_COUNT
from carassist.training.data.examples import LabelledTurn
from carassist.training.data.labels import label_utterance
from carassist.training.losses import compute_label_loss
from carassist.training.networks.ngrams import NgramClassifier

_BUCKET_COUNT, _HASH_MULTIPLIER = 39_989, 40_503
_EPOCH_COUNT, _BATCH_SIZE, _LEARNING_RATE = 4, 256, 0.3


class LabelNgramClassifier(NgramClassifier):
    @staticmethod
    def get_rows(token_ids: Tensor) -> Tensor:
        bigrams = token_ids[:-1] * _HASH_MULTIPLIER + token_ids[1:]
        skip_bigrams = token_ids[:-2] * (_HASH_MULTIPLIER + 2) + token_ids[2:]
        return torch.cat([token_ids, bigrams, skip_bigrams]) % _BUCKET_COUNT


def fit_label_ngrams(examples: Sequence[tuple[Sequence[int], LabelledTurn]]) -> LabelNgramClassifier:
    """Fit on (token ids, turn) pairs with Adagrad."""
    table = nn.EmbeddingBag.from_pretrained(
        torch.zeros(_BUCKET_COUNT, LABEL_COLUMN_COUNT), freeze=False, mode="sum", sparse=True
    )
    optimizer = torch.optim.Adagrad(table.parameters(), _LEARNING_RATE, initial_accumulator_value=0.1)
    rows = [LabelNgramClassifier.get_rows(torch.tensor(token_ids)) for token_ids, _ in examples]
    masks = torch.from_numpy(np.stack([label_utterance(turn) for _, turn in examples], 1))
    generator = torch.Generator().manual_seed(0)
    for _ in range(_EPOCH_COUNT):
        for indices in torch.randperm(len(rows), generator=generator).split(_BATCH_SIZE):
            batch_rows = [rows[index] for index in indices.tolist()]
            offsets = torch.tensor([0, *map(len, batch_rows[:-1])]).cumsum(0)
            allowed, correct = masks[:, indices]
            optimizer.zero_grad()
            compute_label_loss(table(torch.cat(batch_rows), offsets), allowed, correct).backward()
            with torch.sparse.check_sparse_tensor_invariants(enable=False):
                optimizer.step()
    return LabelNgramClassifier(table.weight.detach())
