"""The training loss. With several correct labels their summed probability is maximised, so unknown labels cost nothing.

Rows are masked by multiplication, because boolean indexing would synchronise a GPU with the host.
"""

from functools import cache

import torch
from torch import Tensor, nn

from carassist.domain.ontology import MODES
from carassist.domain.semantics import OPERATION
from carassist.nlu.iswitch.decoding import LABEL_COLUMN_COUNT, LABEL_SLICES
from carassist.training.data.labels import UNKNOWN
from carassist.training.networks.batches import Batch, BatchOutput
from carassist.training.networks.network import Network, TaggerOutput

_LABEL_SMOOTHING = 0.02  # the corpora have label noise
# Weights relative to one turn's intent loss.
_WORD_WEIGHT, _COMPLETION_WEIGHT, _OPERATION_WEIGHT, _ATTRIBUTE_WEIGHT = 0.45, 0.4, 1.0, 0.4
# Weights relative to one word's tag loss.
_ROLE_WEIGHT, _BEGIN_WEIGHT, _BREAK_WEIGHT = 1.0, 0.5, 4.0
_MASKED_LOGIT = -1e4


def compute_loss(network: Network, batch: Batch, output: BatchOutput) -> Tensor:
    """Return the mean loss per turn."""
    total = (
        _compute_tracker_loss(network, batch, output)
        + _WORD_WEIGHT * _compute_word_loss(network, batch, output.tagger_output)
        + _COMPLETION_WEIGHT * _compute_binary_loss(output.tagger_output.complete, batch.complete)
        + compute_label_loss(output.labels, batch.allowed_labels, batch.correct_labels)
    )
    return total / len(batch.turn_indices)


def _compute_tracker_loss(network: Network, batch: Batch, output: BatchOutput) -> Tensor:
    has_label = batch.intents.any(-1)
    correct = torch.where(has_label[:, None], batch.intents, 1)
    intent_loss = _compute_partial_loss(output.tracker_output.intents, correct)
    if not network.config.tracker.gated:
        return intent_loss
    turn_logits = output.tracker_output.turn_logits
    smoothing_loss = -(turn_logits.log_softmax(-1).mean(-1) * has_label).sum()
    turn_loss = _compute_partial_loss(turn_logits.softmax(-1), correct) + _LABEL_SMOOTHING * smoothing_loss
    # The "no switch" label is valid only if I_prev was correct.
    is_previous_wrong = (batch.modes == MODES.index("n")) & ((output.previous * batch.intents).sum(-1) < 0.5)
    modes = batch.modes.masked_fill(has_label & is_previous_wrong, UNKNOWN)
    log_modes = (output.tracker_output.modes + 1e-9).log()
    mode_loss = nn.functional.nll_loss(log_modes, modes, ignore_index=UNKNOWN, reduction="sum")
    return intent_loss + 0.5 * (turn_loss + mode_loss)


def _compute_word_loss(network: Network, batch: Batch, output: TaggerOutput) -> Tensor:
    scores, roles, begins, breaks = (
        part.flatten(0, 1).index_select(0, batch.word_indices)
        for part in (output.scores, output.roles, output.begins, output.breaks)
    )
    loss = (
        _ROLE_WEIGHT * _compute_partial_loss(roles.softmax(-1), batch.roles)
        + _BEGIN_WEIGHT * _compute_binary_loss(begins, batch.begins)
        + _BREAK_WEIGHT * _compute_binary_loss(breaks, batch.breaks)
    )
    if network.crf is None:
        return loss + _compute_partial_loss(scores.softmax(-1), batch.tag_weights)
    if not output.scores.requires_grad:  # a frozen, shared tagger
        return loss
    padded_weights = torch.ones_like(output.scores).masked_scatter(
        batch.word_mask[..., None], batch.tag_weights.float()
    )
    return loss + network.crf.compute_loss(output.scores, padded_weights, batch.word_mask)


def compute_label_loss(logits: Tensor, allowed: Tensor, correct: Tensor) -> Tensor:
    """Return the loss of the operation and the attributes, each normalised over its allowed values."""
    head_masks, head_weights = _get_head_constants(logits.device)
    log_allowed, log_correct = (
        torch.where(head_masks & mask[:, None], logits[:, None], _MASKED_LOGIT).logsumexp(-1)
        for mask in (allowed, correct)
    )
    return ((log_allowed - log_correct) * head_weights).sum()


@cache
def _get_head_constants(device: torch.device) -> tuple[Tensor, Tensor]:
    """Return each head's mask over the label columns, and its loss weight."""
    masks = torch.zeros(len(LABEL_SLICES), LABEL_COLUMN_COUNT, dtype=torch.bool)
    for mask, columns in zip(masks, LABEL_SLICES.values(), strict=True):
        mask[columns] = True
    weights = [_OPERATION_WEIGHT if name == OPERATION else _ATTRIBUTE_WEIGHT for name in LABEL_SLICES]
    return masks.to(device), torch.tensor(weights, device=device)


def _compute_partial_loss(probabilities: Tensor, label_weights: Tensor) -> Tensor:
    return -((probabilities * label_weights).sum(-1) + 1e-9).log().sum()


def _compute_binary_loss(logits: Tensor, labels: Tensor) -> Tensor:
    weights = (labels != UNKNOWN).float()
    return nn.functional.binary_cross_entropy_with_logits(logits, labels * weights, weights, reduction="sum")
