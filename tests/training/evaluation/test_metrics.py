from dataclasses import replace

import pytest

from carassist.domain.ontology import INTENTS
from carassist.domain.prediction import Prediction, Span, TrackerState
from carassist.training.data.examples import LabelledTurn
from carassist.training.evaluation.calibration import fit_temperatures
from carassist.training.evaluation.metrics import compute_metrics

TEXT = "rain in New York"
CITY = Span("where.city", "New York", 8, 16)


def build_evaluated_turn(expected, predicted, confidence=1.0, mode="a", slots=()):
    intents = dict.fromkeys(INTENTS, (1 - confidence) / (len(INTENTS) - 1)) | {predicted: confidence}
    prediction = Prediction(intents, {"a": 1.0}, slots, (), 1.0, TrackerState(list(intents.values()), []))
    return LabelledTurn(TEXT, frozenset(expected.split()), (CITY,), mode=mode), prediction


def test_metrics_match_known_values():
    dialogue = [
        build_evaluated_turn("clock", "clock"),
        build_evaluated_turn("clock", "clock", mode="n"),
        build_evaluated_turn("help", "clock"),
        build_evaluated_turn("help", "help"),
    ]
    metrics = compute_metrics([dialogue])
    assert (metrics.turn_count, metrics.accuracy, metrics.switch_accuracy, metrics.mode_accuracy) == (4, 75, 50, 75)
    assert (metrics.precision, metrics.recall) == pytest.approx((100 * (2 / 3 + 1) / 2, 75))
    assert metrics.calibration_error == pytest.approx(25)


def test_metrics_accept_partial_labels_and_skip_unlabelled_turns():
    metrics = compute_metrics(
        [[build_evaluated_turn("clock help", "help"), build_evaluated_turn("", "undo", mode=None)]]
    )
    assert (metrics.turn_count, metrics.accuracy) == (1, 100)


def test_slot_f1_counts_words():
    slots = (Span("where.city", "York", 12, 16),)
    assert compute_metrics([[build_evaluated_turn("clock", "clock", slots=slots)]]).slot_f1 == pytest.approx(200 / 3)


@pytest.mark.parametrize(
    ("role", "operation", "expected"),
    [("near", "time_until", (100, 100, 100)), ("origin", "time_until", (0, 100, 0)), ("near", "default", (100, 0, 0))],
)
def test_whole_request_needs_correct_role_and_masked_operation(role, operation, expected):
    turn, prediction = build_evaluated_turn("clock", "clock", slots=(replace(CITY, role_probabilities={role: 1.0}),))
    turn = replace(turn, spans=(replace(CITY, role="value|near"),), labels={"operation": frozenset({"time_until"})})
    metrics = compute_metrics([[(turn, replace(prediction, operations={"swap": 0.9, operation: 0.1}))]])
    assert (metrics.role_accuracy, metrics.operation_accuracy, metrics.request_accuracy) == expected


@pytest.mark.parametrize(("confidence", "is_overconfident"), [(0.999, True), (0.5, False)])
def test_temperature_exceeds_one_only_for_overconfident_head(confidence, is_overconfident):
    pairs = [build_evaluated_turn("clock", "clock", confidence)] * 9 + [
        build_evaluated_turn("help", "clock", confidence)
    ]
    assert (fit_temperatures(pairs)["intent"] > 1) == is_overconfident
