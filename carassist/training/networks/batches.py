"""Batching of dialogues into tensors, and the forward pass over a batch."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from carassist.domain.ontology import INTENTS, MODES
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.examples import Dialogue
from carassist.training.data.labels import UNKNOWN, get_intent_mask, label_utterance, label_words
from carassist.training.networks.encoder import Encoder, EncoderInput
from carassist.training.networks.network import Network, TaggerOutput
from carassist.training.networks.tracker import TrackerOutput

_TEACHER_FORCING_RATE = 0.85  # fraction of turns whose I_prev is corrected to the label
_RANDOM_INTENT_RATE = 0.03  # fraction whose I_prev is random, which trains recovery from misclassification


class Batch(NamedTuple):
    """Turns sorted by turn index, then by descending dialogue length, so that each time step is one slice."""

    turn_indices: list[tuple[int, int]]  # each row's dialogue and step
    step_sizes: list[int]
    encoder_input: Any  # from Encoder.prepare
    previous_rows: Tensor  # the row of the dialogue's previous turn; UNKNOWN for a first turn
    intents: Tensor
    restored_intent: Tensor
    modes: Tensor
    complete: Tensor
    allowed_labels: Tensor  # turns, label columns
    correct_labels: Tensor
    word_mask: Tensor  # turns, words
    word_indices: Tensor  # the flat indices at which word_mask is True; the remaining fields have one row for each
    tag_weights: Tensor
    roles: Tensor
    begins: Tensor
    breaks: Tensor

    def to(self, device: torch.device) -> Self:
        return _move_tensors(self, device)


class BatchOutput(NamedTuple):
    tagger_output: TaggerOutput
    tracker_output: TrackerOutput  # all turns, in the batch's order
    previous: Tensor  # the I_prev input of each turn
    labels: Tensor  # logits of the operation and the attributes


def build_batch(dialogues: Sequence[Dialogue], encoder: Encoder) -> Batch:
    longest_first = sorted(range(len(dialogues)), key=lambda index: -len(dialogues[index].turns))
    steps = range(len(dialogues[longest_first[0]].turns))
    turn_indices = [(index, step) for step in steps for index in longest_first if step < len(dialogues[index].turns)]
    rows = {key: row for row, key in enumerate(turn_indices)}
    inputs_by_dialogue = [_build_encoder_inputs(dialogue) for dialogue in dialogues]
    encoder_inputs = [inputs_by_dialogue[index][step] for index, step in turn_indices]
    turns = [dialogues[index].turns[step] for index, step in turn_indices]
    labels = [label_words(turn, words) for turn, (_, words) in zip(turns, encoder_inputs, strict=True)]
    word_counts = torch.tensor([len(words) for _, words in encoder_inputs])
    word_mask = torch.arange(max(1, int(word_counts.max()))) < word_counts[:, None]
    allowed_labels, correct_labels = torch.from_numpy(np.stack([label_utterance(turn) for turn in turns], 1))
    return Batch(
        turn_indices=turn_indices,
        step_sizes=[sum(step < len(dialogue.turns) for dialogue in dialogues) for step in steps],
        encoder_input=encoder.prepare(encoder_inputs),
        previous_rows=torch.tensor([rows.get((index, step - 1), UNKNOWN) for index, step in turn_indices]),
        intents=torch.from_numpy(np.stack([get_intent_mask(turn.intents) for turn in turns])),
        restored_intent=torch.from_numpy(np.stack([get_intent_mask((turn.restored_intent,)) for turn in turns])),
        modes=torch.tensor([MODES.index(turn.mode) if turn.mode else UNKNOWN for turn in turns]),
        complete=torch.tensor([float(turn.complete) for turn in turns]),
        allowed_labels=allowed_labels.clone(),
        correct_labels=correct_labels.clone(),
        word_mask=word_mask,
        word_indices=word_mask.flatten().nonzero()[:, 0],
        tag_weights=torch.from_numpy(np.concatenate([label.tag_weights for label in labels])).half(),
        roles=torch.from_numpy(np.concatenate([label.roles for label in labels])),
        begins=torch.from_numpy(np.concatenate([label.begins for label in labels])),
        breaks=torch.from_numpy(np.concatenate([label.breaks for label in labels])),
    )


def _move_tensors(value: Any, device: torch.device) -> Any:
    """Copy a tensor, or the tensors of nested named tuples, to `device`."""
    if isinstance(value, tuple):
        return type(value)(*(_move_tensors(item, device) for item in value))
    return value.to(device, non_blocking=True) if isinstance(value, Tensor) else value


def _build_encoder_inputs(dialogue: Dialogue) -> list[EncoderInput]:
    replies = ["", *(turn.reply for turn in dialogue.turns)]
    return [(replies[index], split_words(turn.text)) for index, turn in enumerate(dialogue.turns)]


def group_dialogues(
    dialogues: Iterable[Dialogue], encoder: Encoder, target_token_count: int
) -> Iterator[list[Dialogue]]:
    """Yield consecutive groups of `dialogues` with about `target_token_count` tokens each."""
    group: list[Dialogue] = []
    token_count = 0
    for dialogue in dialogues:
        group.append(dialogue)
        token_count += sum(map(encoder.count_tokens, _build_encoder_inputs(dialogue)))
        if token_count >= target_token_count:
            yield group
            group, token_count = [], 0
    if group:
        yield group


def run_batch(network: Network, batch: Batch) -> BatchOutput:
    """Run all turns at once. Each tracker pass takes I_prev from the preceding pass's I_t of the previous turn.

    After as many passes as steps, the result equals that of a sequential run. Training makes two passes, because
    teacher forcing replaces most values of I_prev.
    """
    encoding = network.encoder.encode(batch.encoder_input)
    tagger_output = network.tag_words(encoding, batch.word_mask)
    hidden = encoding.query.new_zeros(batch.step_sizes[0], network.tracker.hidden_size)
    inputs = (hidden, encoding.query, encoding.reply, tagger_output.slots)
    with torch.no_grad():
        intents = (batch.intents + 1e-6) / (batch.intents + 1e-6).sum(-1, keepdim=True)
        for _ in range(1 if network.training else len(batch.step_sizes) - 1):
            intents = network.tracker(_get_previous(batch, intents), *inputs, step_sizes=batch.step_sizes).intents
        previous = _get_previous(batch, _apply_teacher_forcing(intents, batch.intents) if network.training else intents)
    tracker_output = network.tracker(previous, *inputs, step_sizes=batch.step_sizes)
    return BatchOutput(tagger_output, tracker_output, previous, network.classify_utterance(encoding, previous))


def collect_outputs(output: BatchOutput) -> tuple[Tensor, ...]:
    """Return the fields of TurnOutputs in order, each with one row for each turn."""
    tagger, tracker = output.tagger_output, output.tracker_output
    probabilities = (logits.sigmoid() for logits in (tagger.begins, tagger.breaks, tagger.complete))
    return (tracker.intents, tracker.modes, tracker.hidden, tagger.tags, tagger.roles, *probabilities, output.labels)


def _get_previous(batch: Batch, intents: Tensor) -> Tensor:
    """Return each turn's I_prev: its restored intent, else the previous turn's row of `intents`, else zeros."""
    previous = intents[batch.previous_rows] * (batch.previous_rows != UNKNOWN)[:, None]
    return torch.where(batch.restored_intent.any(-1, keepdim=True), batch.restored_intent, previous)


def _apply_teacher_forcing(intents: Tensor, targets: Tensor) -> Tensor:
    """Return the next turn's I_prev during training: corrected to `targets`, random, or unchanged."""
    draw, corrected = torch.rand_like(intents[:, :1]), intents * targets
    forced = targets.any(-1, keepdim=True) & (draw < _TEACHER_FORCING_RATE)
    intents = torch.where(forced, corrected / corrected.sum(-1, keepdim=True), intents)
    random_intents = nn.functional.one_hot(torch.rand_like(intents).argmax(-1), len(INTENTS)).float()
    return torch.where(draw > 1 - _RANDOM_INTENT_RATE, random_intents, intents)
