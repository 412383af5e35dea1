"""Network initialisation, and training with a progress bar."""

import torch
from rich.console import Console
from rich.progress import Progress

from carassist.training.data.datasets import TrainingStream
from carassist.training.networks.minilm import MiniLM, load_pretrained_tokenizer
from carassist.training.networks.network import EncoderName, Network, NetworkConfig
from carassist.training.networks.paper import build_vocabulary
from carassist.training.networks.tracker import TrackerOptions
from carassist.training.trainer import BATCH_TOKEN_COUNTS, fit_network, iter_training_batches


def create_network(
    encoder: EncoderName, stream: TrainingStream, seed: int, tracker: TrackerOptions | None = None
) -> Network:
    torch.manual_seed(seed)
    vocabulary = load_pretrained_tokenizer() if encoder == "minilm" else build_vocabulary(stream)
    network = Network(NetworkConfig(encoder, vocabulary, tracker or TrackerOptions()))
    if isinstance(network.encoder, MiniLM):
        network.encoder.load_pretrained()
    return network


def fit_with_progress(
    network: Network, stream: TrainingStream, title: str, device_type: str = "cpu", learning_rate_scale: float = 1.0
) -> None:
    """Train on one pass over `stream`. Beside a GPU, worker processes build the batches."""
    worker_count = torch.get_num_threads() - 1 if device_type == "cuda" else 1
    batches = iter_training_batches(stream, network.encoder, BATCH_TOKEN_COUNTS[device_type], worker_count)
    reported_tenths = 0
    with Progress(console=Console(stderr=True), refresh_per_second=1) as progress:
        task = progress.add_task(title, total=1)

        def on_progress(fraction: float, loss: float) -> None:
            nonlocal reported_tenths
            description = f"{title}, loss {loss:.2f}"
            if not progress.console.is_terminal and int(10 * fraction) > reported_tenths:  # a log shows no bar
                reported_tenths = int(10 * fraction)
                progress.console.print(f"{description}: {fraction:.0%}")
            progress.update(task, completed=fraction, description=description)

        fit_network(network, batches, torch.device(device_type), on_progress, learning_rate_scale)
        progress.update(task, completed=1)
