"""Export a trained network as a single int8 ONNX file."""

import json
import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from carassist.domain.ontology import INTENTS
from carassist.domain.prediction import FloatArray
from carassist.nlu.iswitch.decoding import UNIT_TEMPERATURES, TurnOutputs
from carassist.nlu.iswitch.model import FORMAT_VERSION, INPUT_NAMES, ONTOLOGY, ISwitch
from carassist.nlu.iswitch.tokenization import TurnTokenizer, split_words
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.mixture import SYNTHETIC_SOURCES
from carassist.training.evaluation.calibration import fit_temperatures
from carassist.training.evaluation.metrics import predict_in_workers
from carassist.training.networks.batches import BatchOutput, collect_outputs
from carassist.training.networks.label_ngrams import fit_label_ngrams
from carassist.training.networks.minilm import MiniLM
from carassist.training.networks.network import Network
from carassist.training.networks.ngrams import NgramClassifier, NgramExample, fit_ngrams
from carassist.training.networks.tracker import ENSEMBLE_WEIGHT
from carassist.training.networks.transitions import fit_transitions

# Subtracted from the out_of_scope logit: it is the most varied class, so it attracts unfamiliar wording.
_OUT_OF_SCOPE_PENALTY = 1.0
_LABEL_NGRAM_WEIGHT = 0.45  # the n-gram classifier's share of the operation and attribute logits
_SYNTHETIC_WEIGHT = 0.3  # n-gram training weight of a synthetic sentence; a corpus sentence has 1


class AuxiliaryModels(NamedTuple):
    """The parts of a model file that are fitted separately from the network."""

    transitions: FloatArray
    ngrams: NgramClassifier
    label_ngrams: NgramClassifier


class SingleTurnModel(nn.Module):
    def __init__(self, network: Network, encoder: MiniLM, auxiliary: AuxiliaryModels) -> None:
        super().__init__()
        self.network = network
        self.encoder = encoder
        self.ngrams, self.label_ngrams = auxiliary.ngrams, auxiliary.label_ngrams
        self.penalty = (
            _OUT_OF_SCOPE_PENALTY / ENSEMBLE_WEIGHT * torch.tensor([name == "out_of_scope" for name in INTENTS])
        )

    def forward(
        self, token_ids: Tensor, segments: Tensor, word_starts: Tensor, previous: Tensor, hidden: Tensor
    ) -> tuple[Tensor, ...]:
        encoding = self.encoder.encode_one(token_ids, segments, word_starts)
        tagger_output = self.network.tag_words(encoding, word_starts[None] > 0)
        ensemble_logits = self.ngrams(token_ids[segments == 0]) - self.penalty
        step = self.network.tracker(
            previous[None], hidden[None], encoding.query, encoding.reply, tagger_output.slots, ensemble_logits
        )
        labels = self.network.classify_utterance(encoding, previous[None])
        labels = labels + _LABEL_NGRAM_WEIGHT * (self.label_ngrams(token_ids[segments == 0]) - labels)
        return tuple(output[0] for output in collect_outputs(BatchOutput(tagger_output, step, previous, labels)))


def fit_auxiliary_models(dialogues: Sequence[Dialogue], tokenizer_json: str) -> AuxiliaryModels:
    examples = list(_iter_ngram_examples(dialogues, TurnTokenizer(tokenizer_json)))
    ngrams = fit_ngrams((NgramExample(token_ids, turn.intents), weight) for token_ids, turn, weight in examples)
    label_ngrams = fit_label_ngrams([(token_ids, turn) for token_ids, turn, _ in examples if turn.labels])
    return AuxiliaryModels(fit_transitions(dialogues), ngrams, label_ngrams)


def export_model(
    network: Network, auxiliary: AuxiliaryModels, held_out: Sequence[Dialogue], path: Path, worker_count: int = 1
) -> None:
    """Write the model to `path` atomically, so that a running assistant never reads a partial file."""
    if not isinstance(network.encoder, MiniLM):
        raise ValueError(f"only the minilm encoder can be exported, not {network.config.encoder!r}")
    transitions = auxiliary.transitions
    with tempfile.TemporaryDirectory(dir=path.parent) as directory:
        float_path, int8_path = Path(directory, "float.onnx"), Path(directory, "int8.onnx")
        _trace(SingleTurnModel(network, network.encoder, auxiliary).eval(), float_path)
        _quantize(float_path, int8_path)
        _write_metadata(int8_path, network, transitions, UNIT_TEMPERATURES)
        # Fit the temperatures on the int8 model, which is the one used for inference.
        conversations = predict_in_workers(ISwitch.load(int8_path), held_out, worker_count)
        temperatures = fit_temperatures([pair for conversation in conversations for pair in conversation])
        _write_metadata(int8_path, network, transitions, temperatures)
        int8_path.replace(path)


def _iter_ngram_examples(
    dialogues: Sequence[Dialogue], tokenizer: TurnTokenizer
) -> Iterator[tuple[tuple[int, ...], LabelledTurn, float]]:
    for dialogue in dialogues:
        for turn in dialogue.turns:
            if turn.intents and not turn.breaks:
                token_ids = tokenizer.encode(split_words(turn.text), "").ids
                yield (
                    tuple(token_ids),
                    turn,
                    _SYNTHETIC_WEIGHT if dialogue.source in SYNTHETIC_SOURCES else 1,
                )


def _write_metadata(path: Path, network: Network, transitions: FloatArray, temperatures: Mapping[str, float]) -> None:
    metadata = {
        "format": FORMAT_VERSION,
        "ontology": ONTOLOGY,
        "hidden_size": network.tracker.hidden_size,
        "temperatures": temperatures,
        "transitions": transitions.tolist(),
    }
    tokenizer = json.dumps(json.loads(network.config.vocabulary), separators=(",", ":"))
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"carassist": json.dumps(metadata), "tokenizer": tokenizer})
    onnx.save(model, path)


def _trace(turn: SingleTurnModel, path: Path) -> None:
    example = (
        torch.tensor([101, 2003, 2009, 102, 1029]),
        torch.tensor([0, 0, 0, 0, 1]),
        torch.tensor([1, 2]),
        torch.zeros(len(INTENTS)),
        torch.zeros(turn.network.tracker.hidden_size),
    )
    dynamic_axes = {name: {0: "pieces"} for name in ("pieces", "segments")}
    dynamic_axes |= {name: {0: "words"} for name in ("word_starts", "tags", "roles", "begins", "breaks")}
    with warnings.catch_warnings(action="ignore"):  # the tracer warns about every dynamic shape
        torch.onnx.export(
            turn,
            example,
            path,
            input_names=INPUT_NAMES,
            output_names=TurnOutputs._fields,
            dynamic_axes=dynamic_axes,
            dynamo=False,
        )


def _quantize(float_path: Path, int8_path: Path) -> None:
    """Quantize only the encoder's weights: the tracker is small, and its probabilities must stay exact."""
    graph = onnx.load(float_path).graph
    large_weights = {
        weight.name for weight in graph.initializer if len(weight.dims) == 2 and min(weight.dims) >= MiniLM.width
    }
    nodes = [
        node.name for node in graph.node if large_weights.intersection(node.input) and "positions" not in node.name
    ]
    logging.disable(logging.WARNING)  # the quantizer's pre-processing warning would corrupt the progress bar
    try:
        # Seven-bit weights, because x86 processors without VNNI overflow on eight.
        quantize_dynamic(float_path, int8_path, nodes_to_quantize=nodes, per_channel=True, reduce_range=True)
    finally:
        logging.disable(logging.NOTSET)
