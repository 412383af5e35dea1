"""Minimum accuracy of the bundled model on wording that is not in its training data."""

from pathlib import Path
from random import Random

import pytest

from carassist.domain.ontology import INTENTS
from carassist.nlu.iswitch.model import ISwitch
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.phrase_syntax import parse_phrase_file
from carassist.training.data.phrases import PhraseGenerator
from carassist.training.evaluation.metrics import compute_metrics, predict_dialogues


@pytest.fixture(scope="module")
def evaluated():
    lines = parse_phrase_file(Path(__file__).with_name("unseen_requests.txt"))
    sentences = [PhraseGenerator([line]).sample_request(line.section.name, Random(0), plain=True) for line in lines]
    turns = [LabelledTurn(item.text, frozenset({item.intent}), item.spans, mode="a") for item in sentences]
    return list(predict_dialogues(ISwitch.load(), [Dialogue("unseen", (turn,)) for turn in turns]))


@pytest.mark.parametrize("intent", INTENTS)
def test_accuracy_meets_minimum_for_each_intent(evaluated, intent):
    assert compute_metrics([item for item in evaluated if intent in item[0][0].intents]).accuracy >= 70


def test_overall_accuracy_and_slot_f1_meet_minimum(evaluated):
    metrics = compute_metrics(evaluated)
    assert metrics.accuracy >= 95
    assert metrics.slot_f1 >= 90


def test_model_predicts_no_false_write_with_high_confidence(evaluated):
    writes = {"calendar.add", "calendar.change", "calendar.cancel", "reminder.add", "undo"}
    false_writes = [
        (turn, prediction) for [(turn, prediction)] in evaluated if prediction.intent in writes - turn.intents
    ]
    assert [turn.text for turn, prediction in false_writes if prediction.intents[prediction.intent] > 0.9] == []
