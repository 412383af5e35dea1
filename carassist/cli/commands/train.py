"""`carassist train`: rebuild the ISwitch model."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

from carassist.cli.output import print_line, print_warning
from carassist.config.settings import Settings, format_flag
from carassist.core.errors import CarAssistError

DEFAULT_TURN_COUNTS = {"cpu": 700_000, "cuda": 3_000_000}  # by device type
FINE_TUNING_TURN_COUNT = 40_000
_FINE_TUNING_LEARNING_RATE_SCALE = 0.2

CorporaOption = Annotated[
    Path, typer.Option("--corpora", help="The directory of the public corpora.", show_default=False)
]
SeedOption = Annotated[int, typer.Option("--seed", help="Seed for data sampling and weight initialization.")]
ThreadsOption = Annotated[int, typer.Option("--threads", min=1, help="Processor cores to use.")]


def run_train(
    settings: Settings,
    corpora_directory: CorporaOption,
    output_path: Annotated[
        Path | None, typer.Option("--out", help="The model file to write; else iswitch.onnx in home.")
    ] = None,
    phrase_paths: Annotated[
        list[Path] | None, typer.Option("--phrases", help="A file of your own phrases; may be repeated.")
    ] = None,
    encoder: Annotated[
        Literal["minilm", "paper"], typer.Option("--encoder", help="The paper's is only for `evaluate`.")
    ] = "minilm",
    initial_checkpoint: Annotated[
        Path | None, typer.Option("--from", help="Resume from this checkpoint of an earlier run.")
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option("--checkpoint", help="The checkpoint to write; else ENCODER.pt in home.")
    ] = None,
    turn_count: Annotated[
        int | None,
        typer.Option(
            "--turns", min=100, help="Training turns; else {cpu:,}, or {cuda:,} on a GPU.".format(**DEFAULT_TURN_COUNTS)
        ),
    ] = None,
    device: Annotated[
        Literal["auto", "cpu", "cuda"], typer.Option("--device", help="auto is cuda if a GPU is present, else cpu.")
    ] = "auto",
    seed: SeedOption = 0,
    thread_count: ThreadsOption = 2,
) -> None:
    """Train the ISwitch model on the corpora and phrases."""
    initialize_torch(thread_count, seed)
    from carassist.training.data.datasets import build_held_out_sets, build_training_data
    from carassist.training.devices import select_device_type
    from carassist.training.export import export_model, fit_auxiliary_models
    from carassist.training.networks.network import Network
    from carassist.training.recipe import create_network, fit_with_progress

    network = Network.load(initial_checkpoint) if initial_checkpoint else None
    encoder = network.config.encoder if network else encoder
    device_type = select_device_type(device, encoder)
    output_path = _require_writable(output_path or settings.home / "iswitch.onnx")
    checkpoint = _require_writable(checkpoint or settings.home / f"{encoder}.pt")
    print_warning("Reading the corpora and simulating drivers...")
    training_data = build_training_data(
        corpora_directory,
        turn_count or (FINE_TUNING_TURN_COUNT if initial_checkpoint else DEFAULT_TURN_COUNTS[device_type]),
        seed,
        phrase_paths or (),
        thread_count,
    )
    held_out = [
        dialogue
        for dialogues in build_held_out_sets(corpora_directory, "validation").values()
        for dialogue in dialogues
    ]
    stream = training_data.stream.cache_shards() if encoder == "paper" else training_data.stream
    network = network or create_network(encoder, stream, seed)
    fit_with_progress(
        network, stream, "Training", device_type, _FINE_TUNING_LEARNING_RATE_SCALE if initial_checkpoint else 1.0
    )
    network.save(checkpoint)
    print_line(f"Saved the checkpoint {checkpoint}.")
    if encoder == "minilm":
        print_warning("Calibrating and exporting...")
        auxiliary = fit_auxiliary_models(training_data.unaugmented, network.config.vocabulary)
        export_model(network, auxiliary, held_out, output_path, thread_count)
        print_line(f"Saved the model. Use it with {format_flag('model')} {output_path}")


def initialize_torch(thread_count: int, seed: int) -> None:
    if not all(map(find_spec, ("torch", "nltk", "num2words", "safetensors"))):
        raise CarAssistError("This needs the training libraries: pip install 'carassist[train]'.")
    from carassist.training.devices import configure_torch

    configure_torch(thread_count, seed)


def _require_writable(path: Path) -> Path:
    """Return `path`, or raise CarAssistError if it is not writable, before half an hour is spent on training."""
    if path.is_dir():
        raise CarAssistError(f"{path} is a directory; expected a file path.")
    probe_path = path.with_suffix(".draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        probe_path.touch()
        probe_path.unlink()
    except OSError as error:
        raise CarAssistError(f"Cannot write {path}: {error.strerror}.") from error
    return path
