"""The gated tracker of the paper's section 2.1, and its baselines as options.

g    = softmax((Wr R + Wq Q + Ws S) / temperature)
P(I) = (1 - softmax(I / temperature)) * I
I_t  = g_b f_b(I_prev, Q, R, S) + g_a f_a(P(I_prev), Q, R, S) + g_n I_prev
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from carassist.domain.ontology import INTENTS, MODES, SLOTS

GATE_TEMPERATURE = 0.5
DAMPING_TEMPERATURE = 0.1
ENSEMBLE_WEIGHT = 0.4
_HIDDEN_SIZE = 64
_FEED_FORWARD_WIDTH = 96


@dataclass(frozen=True)
class TrackerOptions:
    inputs: str = "QRS"  # enabled inputs: query (Q), previous reply (R), slots (S)
    gated: bool = True  # if False, one linear layer predicts the intent
    memory: Literal["rnn", "beliefs"] = "rnn"  # an utterance-level RNN, or the accumulated slots


class TrackerOutput(NamedTuple):
    intents: Tensor  # I_t
    modes: Tensor  # g
    hidden: Tensor
    turn_logits: Tensor  # intent logits from this turn alone


def apply_damping(intents: Tensor) -> Tensor:
    """Apply P, which suppresses the completed intent: a driver is unlikely to repeat it."""
    return (1 - (intents / DAMPING_TEMPERATURE).softmax(-1)) * intents


class Tracker(nn.Module):
    def __init__(self, width: int, options: TrackerOptions) -> None:
        super().__init__()
        self.options = options
        self.hidden_size = _HIDDEN_SIZE if options.memory == "rnn" else len(SLOTS)
        intents, turn_width = len(INTENTS), 2 * width + len(SLOTS)
        context_width = turn_width + self.hidden_size
        self.guess = nn.Linear(turn_width, intents)
        self.summary = nn.Sequential(nn.Linear(turn_width, _HIDDEN_SIZE), nn.Tanh())
        self.conversation = nn.GRUCell(_HIDDEN_SIZE + intents + 2, _HIDDEN_SIZE)
        self.gate = nn.Linear(context_width, len(MODES), bias=False)  # Wq, Wr and Ws side by side
        self.before_finish = _build_feed_forward(intents + context_width)
        self.after_finish = _build_feed_forward(intents + context_width)
        self.ungated = nn.Linear(context_width, intents)

    def forward(
        self,
        previous: Tensor,
        hidden: Tensor,
        query: Tensor,
        reply: Tensor,
        slots: Tensor,
        ensemble_logits: Tensor | None = None,
        step_sizes: Sequence[int] | None = None,
    ) -> TrackerOutput:
        """Advance each dialogue by one turn. Q is `query` together with the updated hidden state.

        `ensemble_logits` are another classifier's intent logits, mixed in with ENSEMBLE_WEIGHT. With `step_sizes`, the
        rows are consecutive time steps of those sizes, as in a Batch, and `hidden` is the state before the first.
        """
        parts = zip("QRS", (query, reply, slots), strict=True)
        turn = torch.cat([part if name in self.options.inputs else torch.zeros_like(part) for name, part in parts], -1)
        turn_logits = self.guess(turn)
        if ensemble_logits is not None:
            turn_logits = turn_logits + ENSEMBLE_WEIGHT * (ensemble_logits - turn_logits)
        if self.options.memory == "rnn":
            features = self._compute_memory_input(turn, previous * float(self.options.gated), turn_logits)
            hidden = _scan(self.conversation, features, hidden, step_sizes)
        else:
            hidden = _scan(torch.maximum, slots, hidden, step_sizes)
        context = torch.cat([turn, hidden], -1)
        modes = (self.gate(context) / GATE_TEMPERATURE).softmax(-1)
        if not self.options.gated:
            return TrackerOutput(self.ungated(context).softmax(-1), modes, hidden, turn_logits)
        # f_b and f_a add residuals to the same logits, so the rarer mode b learns from every turn.
        if_before = (turn_logits + self.before_finish(torch.cat([previous, context], -1))).softmax(-1)
        if_after = (turn_logits + self.after_finish(torch.cat([apply_damping(previous), context], -1))).softmax(-1)
        intents = modes[:, 0:1] * if_before + modes[:, 1:2] * if_after + modes[:, 2:3] * previous + 1e-9
        return TrackerOutput(
            intents / intents.sum(-1, keepdim=True), modes, hidden, turn_logits
        )  # I_prev is all zero at first

    def _compute_memory_input(self, turn: Tensor, previous: Tensor, turn_logits: Tensor) -> Tensor:
        # Agreement with the previous intent is a product of inputs, which the linear gate cannot compute.
        agreement = (turn_logits.detach().softmax(-1) * previous).sum(-1, keepdim=True)
        evidence = [4 * agreement, (agreement + 1e-3).log() / 2]
        return torch.cat([self.summary(turn), previous, *evidence], -1)


def _scan(
    update: Callable[[Tensor, Tensor], Tensor], inputs: Tensor, hidden: Tensor, step_sizes: Sequence[int] | None
) -> Tensor:
    """Return the hidden state after each row of `inputs`."""
    if step_sizes is None:
        return update(inputs, hidden)
    states = []
    for step_inputs in inputs.split(list(step_sizes)):
        hidden = update(step_inputs, hidden[: len(step_inputs)])
        states.append(hidden)
    return torch.cat(states)


def _build_feed_forward(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, _FEED_FORWARD_WIDTH), nn.ReLU(), nn.Linear(_FEED_FORWARD_WIDTH, len(INTENTS)))
