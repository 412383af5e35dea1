from collections import Counter
from itertools import pairwise

import pytest

from carassist.domain.ontology import INTENTS
from carassist.training.data.phrases import load_phrases
from carassist.training.simulation.oracle import HABITUAL_TRANSITIONS
from carassist.training.simulation.simulator import simulate_dialogues


@pytest.fixture(scope="module")
def phrases():
    return load_phrases()


@pytest.fixture(scope="module")
def dialogues(phrases):
    return simulate_dialogues(phrases, 240, seed=0, variant_count=1)


def iter_turn_pairs(dialogues):
    """Yield (previous turn, turn, active intent) for every turn except the first of each dialogue."""
    for dialogue in dialogues:
        for previous, turn in pairwise(dialogue.turns):
            yield previous, turn, turn.restored_intent or min(previous.intents)


def test_engine_replies_to_every_simulated_utterance(phrases, caplog):
    dialogues = simulate_dialogues(phrases, 80, seed=1, variant_count=1)
    assert caplog.messages == []
    assert len(dialogues) == 80 and all(dialogue.turns[-1].reply for dialogue in dialogues)


def test_simulation_covers_all_intents_and_modes_with_aligned_spans(dialogues):
    turns = [turn for dialogue in dialogues for turn in dialogue.turns]
    assert {intent for turn in turns for intent in turn.intents} == set(INTENTS)
    assert min(Counter(turn.mode for turn in turns)[mode] for mode in "ban") > 50
    assert all(turn.text[span.start : span.end] == span.text for turn in turns for span in turn.spans)


def test_mode_labels_match_their_definition(dialogues):
    assert {dialogue.turns[0].mode for dialogue in dialogues} == {"a"}
    for previous, turn, active_intent in iter_turn_pairs(dialogues):
        assert (turn.mode == "n") == (active_intent in turn.intents)
        assert turn.mode != "b" or "?" in previous.reply


def test_interrupted_task_is_restored_and_answered(dialogues):
    resumed = [
        turn
        for previous, turn, _ in iter_turn_pairs(dialogues)
        if previous.mode == "b" and turn.restored_intent in turn.intents
    ]
    assert len(resumed) > 20


def test_natural_order_follows_habitual_transitions(dialogues):
    natural = [dialogue for dialogue in dialogues if dialogue.natural_order]
    switches = [
        (old, turn.intents)
        for _, turn, old in iter_turn_pairs(natural)
        if old in HABITUAL_TRANSITIONS and turn.mode != "n"
    ]
    assert 0.35 < sum(HABITUAL_TRANSITIONS[old][0] in new for old, new in switches) / len(switches) < 0.8


def test_variants_differ_only_in_wording(phrases):
    first, second = simulate_dialogues(phrases, 2, seed=2, variant_count=2)
    assert [turn.text for turn in first.turns] != [turn.text for turn in second.turns]
    for turn, variant in zip(first.turns, second.turns, strict=True):
        assert (turn.intents, turn.mode, turn.reply) == (variant.intents, variant.mode, variant.reply)


def test_simulation_is_deterministic_for_seed(phrases):
    assert simulate_dialogues(phrases, 40, seed=3) == simulate_dialogues(phrases, 40, seed=3)
