"""A trigram language model of driver requests, over Moonshine tokens normalized for case and punctuation."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from carassist.core.resources import ASSETS_DIRECTORY

Tokens = tuple[int, ...]
TokenArray = NDArray[np.int64]

DEFAULT_LANGUAGE_MODEL_PATH = ASSETS_DIRECTORY / "speech" / "requests.npz"
START_TOKEN, END_TOKEN, PUNCTUATION_TOKEN = 1, 2, 0  # all punctuation normalizes to PUNCTUATION_TOKEN
TOKEN_BITS = 15
OUT_OF_DOMAIN_THRESHOLD = -3.8  # mean token log-probability below which a sentence is out of domain
MIN_DOMAIN_CHECK_TOKENS = 6


def pack_ngram_key(tokens: Tokens) -> int:
    key = 0
    for token in tokens:
        key = key << TOKEN_BITS | token
    return key


class LanguageModel:
    """Interpolated: P(t | context) = weight[context, t] + backoff[context] * P(t | shorter context)."""

    def __init__(self, path: Path = DEFAULT_LANGUAGE_MODEL_PATH) -> None:
        with np.load(path) as arrays:
            self.normalized_tokens: TokenArray = arrays["folded"].astype(np.int64)
            self.unigrams = arrays["unigrams"].astype(np.float32)
            self._keys = np.cumsum(arrays["steps"])  # sorted bigram and trigram keys
            self._weights = arrays["shares"].astype(np.float32)

    def is_out_of_domain(self, sentence: Tokens) -> bool:
        is_long_enough = len(sentence) >= MIN_DOMAIN_CHECK_TOKENS
        return is_long_enough and bool(self.score_tokens(sentence).mean() < OUT_OF_DOMAIN_THRESHOLD)

    def score_tokens(self, sentence: Tokens) -> NDArray[np.float32]:
        """Return the log-probability of each token of the normalized `sentence`."""
        tokens = (START_TOKEN, *sentence)
        probabilities = [
            self.compute_probabilities(tokens[: index + 1][-2:], np.array([token]))[0]
            for index, token in enumerate(sentence)
        ]
        return np.log(np.maximum(probabilities, 6e-6))

    def compute_probabilities(self, context: Tokens, tokens: TokenArray) -> NDArray[np.float32]:
        """Return the probability of each of `tokens` after `context` (at most two tokens). Both are normalized."""
        probabilities = self.unigrams[tokens]
        for context_length in range(1, len(context) + 1):
            base = pack_ngram_key(context[-context_length:]) << TOKEN_BITS
            first, last = np.searchsorted(self._keys, [base, base + (1 << TOKEN_BITS)])
            if first == last:
                break
            known_tokens, weights = self._keys[first:last] - base, self._weights[first:last]
            index = np.minimum(np.searchsorted(known_tokens, tokens), len(known_tokens) - 1)
            probabilities = (
                weights[index] * (known_tokens[index] == tokens) + max(1 - weights.sum(), 0.01) * probabilities
            )
        return probabilities
