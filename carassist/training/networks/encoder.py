"""The interface shared by the two encoders."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from carassist.nlu.iswitch.tokenization import Word

type EncoderInput = tuple[str, list[Word]]  # the previous reply and the utterance's words


class Encoding(NamedTuple):
    words: Tensor  # turns, words, width
    query: Tensor  # turns, width
    reply: Tensor  # turns, width


class Encoder(nn.Module):
    width: int

    def count_tokens(self, encoder_input: EncoderInput) -> int:
        """Return the number of tokens that `encoder_input` adds to a batch."""
        raise NotImplementedError

    def prepare(self, encoder_inputs: Sequence[EncoderInput]) -> Any:
        """Return the argument of `encode`. This uses no weights, so it can run in a worker process."""
        return list(encoder_inputs)

    def encode(self, prepared: Any, /) -> Encoding:
        raise NotImplementedError


def pad_sequences(rows: Sequence[Sequence[int]], padding_value: int = 0) -> Tensor:
    length = max(1, *map(len, rows))
    return torch.tensor([[*row, *[padding_value] * (length - len(row))] for row in rows], dtype=torch.long)
