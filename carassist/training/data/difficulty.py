"""Difficulty scores for oversampling corpus requests whose words suggest another intent.

Most of a large corpus is easy ("what's the weather"). Without oversampling, the few requests near an intent boundary
("is there a way around the traffic") would be sampled at most once in a training run.
"""

import zlib
from collections.abc import Sequence
from random import Random

import torch

from carassist.domain.ontology import INTENTS
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.examples import LabelledTurn
from carassist.training.networks.minilm import VOCABULARY_SIZE
from carassist.training.networks.ngrams import NgramExample, fit_ngrams


def estimate_difficulties(turns: Sequence[LabelledTurn], seed: int) -> list[float]:
    """Return each turn's intent error probability under a two-fold cross-validated n-gram classifier."""
    examples = [NgramExample(_hash_words(turn), turn.intents) for turn in turns]
    order = Random(seed).sample(range(len(turns)), len(turns))
    difficulties = [0.0] * len(turns)
    for train_indices, test_indices in ((order[::2], order[1::2]), (order[1::2], order[::2])):
        classifier = fit_ngrams((examples[index], 1) for index in train_indices)
        for index in test_indices:
            probabilities = classifier(torch.tensor(examples[index].token_ids)).softmax(-1).tolist()
            difficulties[index] = 1 - sum(probabilities[INTENTS.index(intent)] for intent in turns[index].intents)
    return difficulties


def _hash_words(turn: LabelledTurn) -> tuple[int, ...]:
    """Hash words to token ids, because the paper encoder has no WordPiece tokenizer."""
    return (0, *(zlib.crc32(word.text.encode()) % VOCABULARY_SIZE for word in split_words(turn.text)))
