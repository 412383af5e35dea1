"""A linear-chain CRF that learns from partial labels."""

import torch
from torch import Tensor, nn


class CRF(nn.Module):
    def __init__(self, tag_count: int) -> None:
        super().__init__()
        self.moves = nn.Parameter(
            torch.zeros(tag_count, tag_count)
        )  # transition scores (source, target); the name is a checkpoint key

    def compute_loss(self, scores: Tensor, tag_weights: Tensor, word_mask: Tensor) -> Tensor:
        """Return the negative log probability of the paths that `tag_weights` allows, summed over turns."""
        allowed = scores + (tag_weights + 1e-12).log()
        log_partition, log_allowed = self._compute_log_partition(
            torch.cat([scores, allowed]), word_mask.repeat(2, 1)
        ).chunk(2)
        return ((log_partition - log_allowed) * word_mask[:, 0]).sum()

    def decode(self, scores: Tensor, word_mask: Tensor) -> Tensor:
        """Return the Viterbi path of tag indices for each turn."""
        best, pointers = scores[:, 0], []
        for index in range(1, scores.shape[1]):
            best_previous, pointer = (best[:, :, None] + self.moves).max(1)
            is_word = word_mask[:, index, None]
            best = torch.where(is_word, best_previous + scores[:, index], best)
            pointers.append(torch.where(is_word, pointer, torch.arange(scores.shape[2])))
        path = [best.argmax(-1, keepdim=True)]
        for pointer in reversed(pointers):
            path.append(pointer.gather(1, path[-1]))
        return torch.cat(path[::-1], 1)

    def _compute_log_partition(self, scores: Tensor, word_mask: Tensor) -> Tensor:
        total, transitions = scores[:, 0], self.moves.exp()
        for index in range(1, scores.shape[1]):
            peak = total.max(-1, keepdim=True).values
            extended = ((total - peak).exp() @ transitions).log() + peak + scores[:, index]
            total = torch.where(word_mask[:, index, None], extended, total)
        return total.logsumexp(-1)
