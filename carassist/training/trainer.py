"""The training loop."""

from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Tensor, nn

from carassist.training.data.datasets import TrainingStream
from carassist.training.losses import compute_loss
from carassist.training.networks.batches import Batch, build_batch, group_dialogues, run_batch
from carassist.training.networks.encoder import Encoder
from carassist.training.networks.network import Network
from carassist.training.workers import map_range

BATCH_TOKEN_COUNTS = {"cpu": 1000, "cuda": 8000}  # by device type
_PRETRAINED_LEARNING_RATE, _HEAD_LEARNING_RATE, _PAPER_LEARNING_RATE = 2e-4, 1.5e-3, 6e-3
# The embeddings' learning rate relative to the top layer's. Lower layers change less, which preserves words that are
# absent from the training data.
_BOTTOM_LEARNING_RATE_SCALE = 0.26
_WARMUP_FRACTION = 0.04
_REPORT_INTERVAL_STEPS = 20  # reading the loss synchronises a GPU with the host

type ProgressCallback = Callable[[float, float], None]  # arguments: the completed fraction and the recent mean loss


def build_shard_batches(stream: TrainingStream, index: int, encoder: Encoder, token_count: int) -> list[Batch]:
    return [build_batch(group, encoder) for group in group_dialogues(stream.sample_shard(index), encoder, token_count)]


def iter_training_batches(
    stream: TrainingStream, encoder: Encoder, token_count: int, worker_count: int
) -> Iterator[tuple[float, Batch]]:
    """Yield batches of about `token_count` tokens, each with the fraction of `stream` that precedes its middle."""
    shards = map_range(
        lambda index: build_shard_batches(stream, index, encoder, token_count), stream.shard_count, worker_count
    )
    for shard_index, batches in enumerate(shards):
        for index, batch in enumerate(batches):
            yield (shard_index + (index + 0.5) / len(batches)) / stream.shard_count, batch


def _get_peak_learning_rate(network: Network, weight_name: str) -> float:
    if network.config.encoder == "paper":
        return _PAPER_LEARNING_RATE
    match weight_name.split("."):
        case ["encoder", "layers", depth, *_]:
            return _PRETRAINED_LEARNING_RATE * _BOTTOM_LEARNING_RATE_SCALE ** (
                1 - (int(depth) + 1) / network.config.layer_count
            )
        case ["encoder", *_]:
            return _PRETRAINED_LEARNING_RATE * _BOTTOM_LEARNING_RATE_SCALE
    return _HEAD_LEARNING_RATE


def fit_network(
    network: Network,
    batches: Iterable[tuple[float, Batch]],
    device: torch.device,
    on_progress: ProgressCallback,
    learning_rate_scale: float = 1.0,
) -> None:
    """Train on `device`, then move `network` back to the CPU. Use a `learning_rate_scale` below 1 for fine-tuning."""
    network.to(device).train()
    trainable = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    by_rate: dict[float, list[Tensor]] = {}
    for name, weight in trainable.items():
        by_rate.setdefault(_get_peak_learning_rate(network, name), []).append(weight)
    groups = [{"params": weights, "peak": learning_rate_scale * rate} for rate, weights in by_rate.items()]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    recent_losses = []
    for progress, host_batch in batches:
        schedule = min(progress / _WARMUP_FRACTION, (1 - progress) / (1 - _WARMUP_FRACTION))
        for parameter_group in optimizer.param_groups:
            parameter_group["lr"] = parameter_group["peak"] * schedule
        batch = host_batch.to(device)
        loss = compute_loss(network, batch, run_batch(network, batch))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(trainable.values(), 1.0, foreach=True)
        optimizer.step()
        recent_losses.append(loss.detach())
        if len(recent_losses) == _REPORT_INTERVAL_STEPS:
            on_progress(progress, torch.stack(recent_losses).mean().item())
            recent_losses.clear()
    network.cpu().eval()
