from dataclasses import replace

import pytest

torch = pytest.importorskip("torch")

from carassist.domain.ontology import INTENTS  # noqa: E402
from carassist.domain.prediction import Span  # noqa: E402
from carassist.domain.semantics import OPERATIONS, Operation, Role  # noqa: E402
from carassist.training.data.examples import Dialogue, LabelledTurn  # noqa: E402
from carassist.training.losses import compute_loss  # noqa: E402
from carassist.training.networks.batches import build_batch, run_batch  # noqa: E402
from carassist.training.networks.network import Network, NetworkConfig  # noqa: E402

TURN = LabelledTurn("extend yoga", frozenset({"calendar.change"}), (Span("what.title", "yoga", 7, 11),), reply="ok")


@pytest.fixture
def network():
    torch.manual_seed(0)
    return Network(NetworkConfig("paper", "extend\nyoga\nok")).eval()


def test_batched_tracker_equals_sequential_run(network):
    turns = (TURN, replace(TURN, text="ok"), replace(TURN, restored_intent="clock"), TURN, replace(TURN, text="yoga"))
    batch = build_batch([Dialogue("short", turns[:2]), Dialogue("long", turns)], network.encoder)
    output, encoding = run_batch(network, batch), network.encoder.encode(batch.encoder_input)
    previous, hidden = torch.zeros(1, len(INTENTS)), torch.zeros(1, network.tracker.hidden_size)
    for step, turn in enumerate(turns):
        row = [batch.turn_indices.index((1, step))]
        previous = batch.restored_intent[row] if turn.restored_intent else previous
        slots = output.tagger_output.slots[row]
        previous, _, hidden, _ = network.tracker(previous, hidden, encoding.query[row], encoding.reply[row], slots)
        assert torch.allclose(output.tracker_output.intents[row], previous, atol=1e-6)


def compute_gradients(network, turn):
    """Return the loss's gradients for the label logits and for the last word's role logits."""
    batch = build_batch([Dialogue("test", (turn,))], network.encoder)
    output = run_batch(network, batch)
    labels, roles = torch.autograd.grad(
        compute_loss(network, batch, output), (output.labels, output.tagger_output.roles)
    )
    return labels[0].tolist(), roles[0, -1].tolist()


def test_loss_ignores_unknown_roles_and_labels(network):
    labels, roles = compute_gradients(network, TURN)
    assert max(map(abs, labels + roles)) < 1e-6


def test_loss_promotes_correct_values_within_intent_mask(network):
    spans = (replace(TURN.spans[0], role="current"),)
    turn = replace(TURN, spans=spans, labels={"operation": frozenset({"extend", "shorten"})})
    labels, roles = compute_gradients(network, turn)
    operations = dict(zip(Operation, labels, strict=False))
    assert {name for name, gradient in operations.items() if gradient < 0} == {"extend", "shorten"}
    assert {name for name, gradient in operations.items() if gradient} == set(OPERATIONS["calendar.change"])
    assert [role for role, gradient in zip(Role, roles, strict=True) if gradient < 0] == ["current"]
