"""Batched inference with a torch network, for evaluating checkpoints."""

from collections.abc import Iterator, Sequence

import torch

from carassist.nlu.iswitch.decoding import UNIT_TEMPERATURES, TurnOutputs, decode_prediction
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.examples import Dialogue
from carassist.training.evaluation.decisions import EvaluatedTurn
from carassist.training.networks.batches import build_batch, collect_outputs, group_dialogues, run_batch
from carassist.training.networks.network import Network


@torch.no_grad()
def predict_with_network(network: Network, dialogues: Sequence[Dialogue]) -> Iterator[list[EvaluatedTurn]]:
    """Equivalent of metrics.predict_dialogues for a torch `network` that has not been exported."""
    network.eval()
    for group in group_dialogues(dialogues, network.encoder, target_token_count=3000):
        batch = build_batch(group, network.encoder)
        outputs = [output.numpy() for output in collect_outputs(run_batch(network, batch))]
        conversations: list[list[EvaluatedTurn]] = [[] for _ in group]
        for row, (index, step) in enumerate(batch.turn_indices):
            turn, turn_outputs = group[index].turns[step], TurnOutputs(*(output[row] for output in outputs))
            prediction = decode_prediction(turn.text, split_words(turn.text), turn_outputs, UNIT_TEMPERATURES)
            conversations[index].append((turn, prediction))
        yield from conversations
