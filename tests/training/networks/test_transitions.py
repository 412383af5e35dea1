from random import Random

import pytest

pytest.importorskip("torch")

from carassist.domain.ontology import INTENTS
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.networks.transitions import fit_transitions


def build_dialogue(*intents, natural=True, restored_intent=None):
    turns = [LabelledTurn("", frozenset({intent})) for intent in intents[:-1]]
    return Dialogue(
        "made", (*turns, LabelledTurn("", frozenset(intents[-1:]), restored_intent=restored_intent)), natural
    )


def get_probability(matrix, source, target):
    return matrix[INTENTS.index(source), INTENTS.index(target)]


def test_fit_transitions_recovers_known_frequencies():
    expected = {"weather.query": 0.6, "route.eta": 0.3, "social": 0.1}
    following = Random(0).choices(list(expected), list(expected.values()), k=4000)
    matrix = fit_transitions([build_dialogue("calendar.add", "calendar.add", intent) for intent in following])
    assert {intent: get_probability(matrix, "calendar.add", intent) for intent in expected} == pytest.approx(
        expected, abs=0.02
    )
    assert matrix.sum(axis=1) == pytest.approx([1] * len(INTENTS))
    assert not matrix.diagonal().any()


def test_fit_transitions_ignores_spliced_and_resumed_turns():
    spliced = build_dialogue("clock", "help", natural=False)
    resumed = build_dialogue("clock", "calendar.add", restored_intent="calendar.add")
    assert fit_transitions([spliced, resumed] * 100).max() == pytest.approx(1 / (len(INTENTS) - 1), abs=0.01)


def test_fit_transitions_smooths_single_observation():
    assert get_probability(fit_transitions([build_dialogue("clock", "help")]), "clock", "help") < 0.3
