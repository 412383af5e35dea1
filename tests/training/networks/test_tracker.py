"""Compare the tracker with an independent NumPy implementation of its equations."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from carassist.domain.ontology import INTENTS, MODES, SLOTS  # noqa: E402
from carassist.training.networks import tracker as tracker_module  # noqa: E402
from carassist.training.networks.tracker import Tracker, TrackerOptions  # noqa: E402

WIDTH, TURN_COUNT = 8, 5


@pytest.fixture(autouse=True)
def seeded_and_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def sample_inputs(tracker):
    return {
        "previous": (3 * torch.randn(TURN_COUNT, len(INTENTS))).softmax(-1),
        "hidden": torch.rand(TURN_COUNT, tracker.hidden_size),
        "query": torch.randn(TURN_COUNT, WIDTH),
        "reply": torch.randn(TURN_COUNT, WIDTH),
        "slots": torch.rand(TURN_COUNT, len(SLOTS)),
    }


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(-1, keepdims=True)


def test_intents_equal_gated_sum_of_three_modes():
    tracker = Tracker(WIDTH, TrackerOptions())
    turn = sample_inputs(tracker)
    step = tracker(**turn)
    previous, query, reply, slots = (turn[name].numpy() for name in ("previous", "query", "reply", "slots"))
    w_q, w_r, w_s, w_state = np.split(tracker.gate.weight.numpy().T, np.cumsum([WIDTH, WIDTH, len(SLOTS)]))
    state = step.hidden.numpy()

    def apply_feed_forward(layers, intents):
        correction = layers(torch.from_numpy(np.hstack([intents, query, reply, slots, state])))
        return softmax((step.turn_logits + correction).numpy())

    gate = softmax((reply @ w_r + query @ w_q + state @ w_state + slots @ w_s) / tracker_module.GATE_TEMPERATURE)
    damped = (1 - softmax(previous / tracker_module.DAMPING_TEMPERATURE)) * previous
    before, after = (
        apply_feed_forward(tracker.before_finish, previous),
        apply_feed_forward(tracker.after_finish, damped),
    )
    assert step.modes.numpy() == pytest.approx(gate, abs=1e-5)
    expected = gate[:, [0]] * before + gate[:, [1]] * after + gate[:, [2]] * previous
    assert step.intents.numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("mode", MODES)
def test_intents_are_unchanged_only_in_no_switch_mode(mode):
    tracker = Tracker(WIDTH, TrackerOptions())
    tracker.gate.weight.zero_()
    tracker.gate.weight[MODES.index(mode), 2 * WIDTH : 2 * WIDTH + len(SLOTS)] = 1
    turn = sample_inputs(tracker)
    assert torch.allclose(tracker(**turn).intents, turn["previous"], atol=1e-5) == (mode == "n")


def test_ensemble_logits_are_mixed_by_ensemble_weight():
    tracker = Tracker(WIDTH, TrackerOptions())
    turn, ensemble_logits = sample_inputs(tracker), 10 * torch.randn(TURN_COUNT, len(INTENTS))
    baseline, ensembled = tracker(**turn), tracker(**turn, ensemble_logits=ensemble_logits)
    assert torch.allclose(
        ensembled.turn_logits,
        torch.lerp(baseline.turn_logits, ensemble_logits, tracker_module.ENSEMBLE_WEIGHT),
        atol=1e-5,
    )
    assert not torch.allclose(ensembled.intents, baseline.intents, atol=0.01)


def test_damping_suppresses_only_completed_intent():
    assert tracker_module.apply_damping(torch.tensor([0.9, 0.07, 0.03])).tolist() == pytest.approx(
        [0, 0.07, 0.03], abs=1e-3
    )


@pytest.mark.parametrize("inputs", ["Q", "R", "S", "QR", "QS", "RS", "QRS"])
@pytest.mark.parametrize("gated", [True, False])
def test_ablation_uses_only_enabled_inputs(inputs, gated):
    tracker = Tracker(WIDTH, TrackerOptions(inputs, gated))
    turn, other = sample_inputs(tracker), sample_inputs(tracker)
    for letter, name in zip("QRS", ("query", "reply", "slots"), strict=True):
        changed = tracker(**turn | {name: other[name]})
        assert torch.equal(changed.intents, tracker(**turn).intents) == (letter not in inputs)
