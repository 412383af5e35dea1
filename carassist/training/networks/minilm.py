"""MiniLM encoder for the utterance and the end of the previous reply, in one pass.

The layers are implemented here to pack several turns into one batch row. With almost no padding, and with attention in
float32 instead of bfloat16, CPU training is about twice as fast. Submodule names are checkpoint keys.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from carassist.nlu.iswitch.tokenization import TokenizedTurn, TurnTokenizer
from carassist.training.networks.encoder import Encoder, EncoderInput, Encoding, pad_sequences

PRETRAINED_REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
LAYER_COUNT = 6  # the lowest layers of the pretrained model
_WIDTH, _HEAD_COUNT, VOCABULARY_SIZE, _MAX_POSITIONS = 384, 12, 30522, 512
_DROPOUT = 0.1  # in every layer on a GPU; on a CPU, where sampling the masks is slow, in the embeddings only
_MIN_ROW_LENGTH, _ROW_ALIGNMENT = 64, 16  # in tokens
_PRETRAINED_NAMES = {
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "output_norm": "output.LayerNorm",
}


class PackedTurns(NamedTuple):
    layout: Tensor  # token ids, positions, segments and turn numbers (0 for padding): 4, rows, tokens
    word_starts: Tensor  # turns, words: indices into the flattened rows


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_input = nn.Linear(_WIDTH, 3 * _WIDTH)
        self.attention_output = nn.Linear(_WIDTH, _WIDTH)
        self.attention_norm = nn.LayerNorm(_WIDTH, eps=1e-12)
        self.widen = nn.Linear(_WIDTH, 4 * _WIDTH)
        self.narrow = nn.Linear(4 * _WIDTH, _WIDTH)
        self.output_norm = nn.LayerNorm(_WIDTH, eps=1e-12)

    def forward(self, states: Tensor, attention_mask: Tensor | None) -> Tensor:
        dropout = _DROPOUT if self.training and states.is_cuda else 0.0
        projected = self.attention_input(states).unflatten(-1, (3, _HEAD_COUNT, _WIDTH // _HEAD_COUNT))
        attended = _attend(projected.permute(2, 0, 3, 1, 4), attention_mask, dropout).transpose(1, 2).flatten(2)
        states = self.attention_norm(
            states + nn.functional.dropout(self.attention_output(attended), dropout, dropout > 0)
        )
        widened = nn.functional.gelu(self.widen(states))
        return self.output_norm(states + nn.functional.dropout(self.narrow(widened), dropout, dropout > 0))


def _attend(projected: Tensor, attention_mask: Tensor | None, dropout: float) -> Tensor:
    """`projected` stacks the queries, keys and values, each of shape (rows, heads, tokens, 32)."""
    if projected.is_cuda:
        queries, keys, values = projected.unbind()
        # The cuDNN backend would compile a plan for each batch shape.
        with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            return nn.functional.scaled_dot_product_attention(queries, keys, values, attention_mask, dropout)
    with torch.autocast("cpu", enabled=False):
        queries, keys, values = projected.float().unbind()
        scores = (queries * (_WIDTH // _HEAD_COUNT) ** -0.5) @ keys.transpose(-1, -2)
        return (scores if attention_mask is None else scores + attention_mask).softmax(-1) @ values


class MiniLM(Encoder):
    width = _WIDTH

    def __init__(self, tokenizer_json: str, layer_count: int) -> None:
        super().__init__()
        self.tokenizer = TurnTokenizer(tokenizer_json)
        # Frozen, so that embeddings of words absent from the training data stay comparable with the others.
        self.pieces = nn.Embedding(VOCABULARY_SIZE, _WIDTH).requires_grad_(False)
        self.positions = nn.Embedding(_MAX_POSITIONS, _WIDTH).requires_grad_(False)
        self.segments = nn.Embedding(2, _WIDTH)
        self.norm = nn.LayerNorm(_WIDTH, eps=1e-12)
        self.layers = nn.ModuleList(Layer() for _ in range(layer_count))

    def forward(
        self, token_ids: Tensor, positions: Tensor, segments: Tensor, attention_mask: Tensor | None = None
    ) -> Tensor:
        states = self.norm(self.pieces(token_ids) + self.positions(positions) + self.segments(segments))
        states = nn.functional.dropout(states, _DROPOUT, self.training)
        for layer in self.layers:
            states = layer(states, attention_mask)
        return states.flatten(0, 1)  # rows * tokens, width

    def count_tokens(self, encoder_input: EncoderInput) -> int:
        return len(self.tokenizer.encode(encoder_input[1], encoder_input[0]).ids)

    def prepare(self, encoder_inputs: Sequence[EncoderInput]) -> PackedTurns:
        turns = [self.tokenizer.encode(words, reply) for reply, words in encoder_inputs]
        longest = max(len(turn.ids) for turn in turns)
        length = max(_MIN_ROW_LENGTH, longest + -longest % _ROW_ALIGNMENT)
        starts, rows = _pack_turns(turns, length)
        layout = np.zeros((4, rows * length), np.int32)
        for turn_id, (start, turn) in enumerate(zip(starts, turns, strict=True), 1):
            size = len(turn.ids)
            layout[:, start : start + size] = turn.ids, range(size), turn.segments, [turn_id] * size
        word_starts = pad_sequences([turn.word_starts for turn in turns]) + torch.tensor(starts)[:, None]
        return PackedTurns(torch.from_numpy(layout).view(4, rows, length), word_starts)

    def encode(self, packed: PackedTurns) -> Encoding:
        token_ids, positions, segments, turn_ids = packed.layout.long()
        attention_mask = (turn_ids[:, None, :, None] != turn_ids[:, None, None, :]) * -1e4  # block-diagonal by turn
        has_bfloat16 = token_ids.is_cuda or torch.cpu._is_avx512_bf16_supported()
        with torch.autocast(token_ids.device.type, torch.bfloat16, enabled=self.training and has_bfloat16):
            states = self(token_ids, positions, segments, attention_mask).float()
        turn_numbers = torch.arange(1, len(packed.word_starts) + 1, device=turn_ids.device)
        turn_mask = (turn_ids.flatten() == turn_numbers[:, None]).float()  # turns, rows * tokens
        return pool_states(states, packed.word_starts, turn_mask, segments.flatten().float())

    def encode_one(self, token_ids: Tensor, segments: Tensor, word_starts: Tensor) -> Encoding:
        """Encode a single turn, using only operations that the ONNX exporter can trace."""
        states = self(token_ids[None], torch.arange(token_ids.shape[0])[None], segments[None])
        return pool_states(states, word_starts[None], torch.ones_like(states[None, :, 0]), segments.float())

    def load_pretrained(self) -> None:
        pretrained = load_file(hf_hub_download(PRETRAINED_REPOSITORY, "model.safetensors"))
        weights = {
            "pieces.weight": pretrained["embeddings.word_embeddings.weight"],
            "positions.weight": pretrained["embeddings.position_embeddings.weight"],
            "segments.weight": pretrained["embeddings.token_type_embeddings.weight"],
        }
        for kind in ("weight", "bias"):
            weights[f"norm.{kind}"] = pretrained[f"embeddings.LayerNorm.{kind}"]
            for index in range(len(self.layers)):
                target, source = f"layers.{index}", f"encoder.layer.{index}"
                parts = [pretrained[f"{source}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
                weights[f"{target}.attention_input.{kind}"] = torch.cat(parts)
                for name, pretrained_name in _PRETRAINED_NAMES.items():
                    weights[f"{target}.{name}.{kind}"] = pretrained[f"{source}.{pretrained_name}.{kind}"]
        self.load_state_dict(weights)


def load_pretrained_tokenizer() -> str:
    return Path(hf_hub_download(PRETRAINED_REPOSITORY, "tokenizer.json")).read_text(encoding="utf-8")


def pool_states(states: Tensor, word_starts: Tensor, turn_mask: Tensor, reply_mask: Tensor) -> Encoding:
    def compute_mean(weights: Tensor) -> Tensor:
        return weights @ states / weights.sum(-1, keepdim=True).clamp(min=1)

    return Encoding(
        nn.functional.embedding(word_starts, states),
        compute_mean(turn_mask * (1 - reply_mask)),
        compute_mean(turn_mask * reply_mask),
    )


def _pack_turns(turns: Sequence[TokenizedTurn], length: int) -> tuple[list[int], int]:
    """Pack `turns` into rows of `length` by first-fit decreasing. Return the turn offsets and the row count."""
    starts, row_lengths = [0] * len(turns), [0]
    for index in sorted(range(len(turns)), key=lambda index: -len(turns[index].ids)):
        size = len(turns[index].ids)
        row = next((row for row, row_length in enumerate(row_lengths) if row_length + size <= length), len(row_lengths))
        if row == len(row_lengths):
            row_lengths.append(0)
        starts[index] = row * length + row_lengths[row]
        row_lengths[row] += size
    return starts, len(row_lengths)
