"""Moonshine's decoder for one utterance, with a key-value cache over a tree of token prefixes."""

from collections.abc import Sequence

import numpy as np
from onnxruntime import InferenceSession

from carassist.speech.asr.beam_search import Scores
from carassist.speech.asr.language_model import Tokens

LAYER_COUNT, HEAD_COUNT, HEAD_SIZE = 8, 8, 52
_CACHE_NAMES = [f"{kind}{layer}" for layer in range(LAYER_COUNT) for kind in "kv"]
_TIME_AXIS = {"k": 2, "v": 1}


def _create_zero_cache(length: int) -> list[np.ndarray]:
    shapes = {"k": (HEAD_COUNT, HEAD_SIZE, length), "v": (HEAD_COUNT, length, HEAD_SIZE)}
    return [np.zeros(shapes[name[0]], np.float32) for name in _CACHE_NAMES]


class TokenTree:
    def __init__(self, decoder: InferenceSession, encoder_output: list[np.ndarray] | None = None) -> None:
        """Without `encoder_output`, the decoder attends to zeros and gives its internal language model's scores."""
        self._decoder, self._encoder_output, self._kv_cache = (
            decoder,
            encoder_output or _create_zero_cache(1),
            _create_zero_cache(0),
        )
        self._columns: dict[Tokens, list[int]] = {(): []}  # cache indices of each prefix's tokens
        self._scores: dict[Tokens, Scores] = {}  # in cache order

    def decode_prefixes(self, prefixes: Sequence[Tokens]) -> None:
        """Score all uncached `prefixes` and their ancestors in one decoder call."""
        new_prefixes, cached_count = (
            [prefix for prefix in _expand_prefixes(prefixes) if prefix not in self._scores],
            len(self._scores),
        )
        if not new_prefixes:
            return
        mask = np.full((len(new_prefixes), cached_count + len(new_prefixes)), -1e9, np.float32)
        for row, prefix in enumerate(new_prefixes):
            self._columns[prefix] = [*self._columns[prefix[:-1]], cached_count + row]
            mask[row, self._columns[prefix]] = 0
        tokens, positions = (
            np.array([[(prefix[-1], len(prefix) - 1) for prefix in new_prefixes]]).transpose(2, 0, 1).copy()
        )
        inputs = {"tokens": tokens, "positions": positions, "mask": mask}
        for name, encoder_output, cache in zip(_CACHE_NAMES, self._encoder_output, self._kv_cache, strict=True):
            inputs |= {f"heard_{name}": encoder_output, f"old_{name}": cache}
        scores, *self._kv_cache = self._decoder.run(None, inputs)
        self._scores |= zip(new_prefixes, scores, strict=True)

    def get_next_token_scores(self, prefixes: Sequence[Tokens]) -> list[Scores]:
        self.decode_prefixes(prefixes)
        return [self._scores[prefix] for prefix in prefixes]

    def score_sequence(self, tokens: Tokens, start: int = 1) -> float:
        """Return the log-probability of `tokens` from index `start` on, given those before it."""
        rows = self.get_next_token_scores([tokens[:length] for length in range(start, len(tokens))])
        return float(sum(row[token] for row, token in zip(rows, tokens[start:], strict=True)))

    def prune(self, prefixes: Sequence[Tokens]) -> None:
        """Evict all cache entries except `prefixes` and their ancestors."""
        retained = [prefix for prefix in _expand_prefixes(prefixes) if prefix in self._scores]
        columns = np.array([self._columns[prefix][-1] for prefix in retained], np.int64)
        self._kv_cache = [
            cache.take(columns, _TIME_AXIS[name[0]]) for name, cache in zip(_CACHE_NAMES, self._kv_cache, strict=True)
        ]
        self._columns, self._scores = {(): []}, {prefix: self._scores[prefix] for prefix in retained}
        for column, prefix in enumerate(retained):
            self._columns[prefix] = [*self._columns[prefix[:-1]], column]


def _expand_prefixes(prefixes: Sequence[Tokens]) -> dict[Tokens, None]:
    return dict.fromkeys(prefix[:size] for prefix in prefixes for size in range(1, len(prefix) + 1))
