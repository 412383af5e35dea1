"""Intent, mode, slot, role, operation and calibration metrics of predictions against labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from carassist.domain.ontology import INTENTS
from carassist.domain.prediction import FloatArray, IntentModel, Prediction
from carassist.domain.semantics import ATTRIBUTES, OPERATION
from carassist.nlu.iswitch.decoding import ROLE
from carassist.nlu.iswitch.tagger import TAGS
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.labels import label_words
from carassist.training.evaluation.decisions import EvaluatedTurn, iter_decisions
from carassist.training.workers import map_range

_CONFIDENCE_BINS = 15


@dataclass(frozen=True)
class Metrics:
    """All fields except turn_count are percentages; NaN if no turn applies."""

    turn_count: int
    accuracy: float
    precision: float
    recall: float
    f_score: float
    switch_accuracy: float  # intent accuracy on non-initial turns that switch intent
    mode_accuracy: float
    slot_f1: float  # over words
    role_accuracy: float  # over the spans that were found
    operation_accuracy: float  # under the correct intent, if it has several operations
    attribute_accuracy: float
    request_accuracy: float  # single requests whose intent, slots, roles, operation and attributes are all correct
    calibration_error: float
    endpoint_accuracy: float  # classification of the utterance as complete or incomplete
    split_accuracy: float  # number of requests in the turn


def predict_dialogues(model: IntentModel, dialogues: Iterable[Dialogue]) -> Iterator[list[EvaluatedTurn]]:
    """Yield each dialogue's (turn, prediction) pairs. A turn's restored_intent overrides I_prev."""
    for dialogue in dialogues:
        state, last_reply, evaluated = model.create_initial_state(), "", []
        for turn in dialogue.turns:
            if turn.restored_intent:
                state = replace(state, intents=np.array([name == turn.restored_intent for name in INTENTS], np.float32))
            evaluated.append((turn, model.predict(state, turn.text, last_reply)))
            state, last_reply = evaluated[-1][1].state, turn.reply
        yield evaluated


def predict_in_workers(
    model: IntentModel, dialogues: Sequence[Dialogue], worker_count: int
) -> list[list[EvaluatedTurn]]:
    """Return the results of predict_dialogues, in another order."""
    parts = map_range(
        lambda index: list(predict_dialogues(model, dialogues[index::worker_count])), worker_count, worker_count
    )
    return [conversation for part in parts for conversation in part]


def compute_metrics(conversations: Sequence[Sequence[EvaluatedTurn]]) -> Metrics:
    evaluated = [
        (turn, prediction) for conversation in conversations for turn, prediction in conversation if turn.intents
    ]
    all_turns = [pair for conversation in conversations for pair in conversation]
    switches = [pair for conversation in conversations for pair in conversation[1:] if pair[0].mode in ("a", "b")]
    precision, recall = _compute_macro_scores(evaluated)
    decisions = [decision for pair in evaluated for decision in iter_decisions(*pair)]
    return Metrics(
        turn_count=sum(bool(turn.intents) or not turn.complete for turn, _ in all_turns),
        accuracy=compute_percentage(prediction.intent in turn.intents for turn, prediction in evaluated),
        precision=precision,
        recall=recall,
        f_score=2 * precision * recall / max(precision + recall, 1e-9),  # as the paper's table computes it
        switch_accuracy=compute_percentage(prediction.intent in turn.intents for turn, prediction in switches),
        mode_accuracy=compute_percentage(prediction.mode == turn.mode for turn, prediction in evaluated if turn.mode),
        slot_f1=_compute_slot_f1(evaluated),
        role_accuracy=compute_percentage(decision.is_correct for decision in decisions if decision.head == ROLE),
        operation_accuracy=compute_percentage(
            decision.is_correct for decision in decisions if decision.head == OPERATION
        ),
        attribute_accuracy=compute_percentage(
            decision.is_correct for decision in decisions if decision.head in ATTRIBUTES
        ),
        request_accuracy=compute_percentage(is_request_correct(*pair) for pair in evaluated if not pair[0].breaks),
        calibration_error=_compute_calibration_error(evaluated),
        endpoint_accuracy=compute_percentage(
            (prediction.complete > 0.5) == turn.complete for turn, prediction in all_turns
        ),
        split_accuracy=compute_percentage(len(prediction.breaks) == len(turn.breaks) for turn, prediction in all_turns),
    )


def compute_percentage(values: Iterable[float]) -> float:
    samples = list(values)
    return 100 * sum(samples) / len(samples) if samples else float("nan")


def is_request_correct(turn: LabelledTurn, prediction: Prediction) -> bool:
    return all(decision.is_correct for decision in iter_decisions(turn, prediction)) and all(
        tag_weights[tag] > 0 for tag, tag_weights in _iter_word_tags(turn, prediction)
    )


def _iter_word_tags(turn: LabelledTurn, prediction: Prediction) -> Iterator[tuple[int, FloatArray]]:
    """Yield each word's predicted index in TAGS, and its label's weights over TAGS."""
    words = split_words(turn.text)
    for word, tag_weights in zip(words, label_words(turn, words).tag_weights, strict=True):
        yield (
            next((TAGS.index(slot.name) for slot in prediction.slots if slot.start <= word.start < slot.end), 0),
            tag_weights,
        )


def _compute_macro_scores(evaluated: Sequence[EvaluatedTurn]) -> tuple[float, float]:
    """Return macro precision and recall. An error on a turn with several correct intents is split among them."""
    true_positives, predicted_counts = Counter[str](), Counter(prediction.intent for _, prediction in evaluated)
    expected: dict[str, float] = dict.fromkeys(INTENTS, 0.0)
    for turn, prediction in evaluated:
        is_correct = prediction.intent in turn.intents
        true_positives[prediction.intent] += is_correct
        for intent in [prediction.intent] if is_correct else turn.intents:
            expected[intent] += 1 if is_correct else 1 / len(turn.intents)
    supported_intents = [intent for intent in INTENTS if expected[intent] >= 1]
    return (
        compute_percentage(true_positives[intent] / max(predicted_counts[intent], 1) for intent in supported_intents),
        compute_percentage(true_positives[intent] / expected[intent] for intent in supported_intents),
    )


def _compute_slot_f1(evaluated: Sequence[EvaluatedTurn]) -> float:
    """Return word-level slot F1. Words whose label allows both a slot and "none" are ignored."""
    true_positives = denominator = 0
    for turn, prediction in evaluated:
        for tag, tag_weights in _iter_word_tags(turn, prediction):
            expected, is_correct = not tag_weights[0], tag_weights[tag] > 0
            true_positives += expected and is_correct
            denominator += expected + (tag > 0 and (expected or not is_correct))
    return 200 * true_positives / denominator if true_positives else float("nan")


def _compute_calibration_error(evaluated: Sequence[EvaluatedTurn]) -> float:
    """Return the expected calibration error. The intents of a partial label count as one class."""
    gaps = np.zeros(_CONFIDENCE_BINS + 1)
    for turn, prediction in evaluated:
        is_correct = prediction.intent in turn.intents
        confidence = sum(prediction.intents[intent] for intent in (turn.intents if is_correct else [prediction.intent]))
        gaps[int(confidence * _CONFIDENCE_BINS)] += confidence - is_correct
    return 100 * float(np.abs(gaps).sum()) / len(evaluated) if evaluated else float("nan")
