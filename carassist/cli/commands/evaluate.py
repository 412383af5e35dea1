"""`carassist evaluate`: compute a model's metrics on held-out data."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from carassist.cli.commands.train import CorporaOption, SeedOption, ThreadsOption, initialize_torch
from carassist.config.settings import Settings

_ABLATION_TURN_COUNT = 60_000


def run_evaluate(
    settings: Settings,
    corpora_directory: CorporaOption,
    split: Annotated[
        Literal["validation", "dev"],
        typer.Option("--split", help="A slice held out of the train splits, or the dev splits."),
    ] = "validation",
    checkpoint: Annotated[
        Path | None, typer.Option("--checkpoint", help="Evaluate this checkpoint instead of the model.")
    ] = None,
    paper_table: Annotated[bool, typer.Option("--paper-table", help="Train and evaluate the paper's systems.")] = False,
    turn_count: Annotated[
        int, typer.Option("--turns", min=100, help="Training turns for each of those systems.")
    ] = _ABLATION_TURN_COUNT,
    seed: SeedOption = 0,
    thread_count: ThreadsOption = 1,
) -> None:
    """Print a model's accuracy, F-scores and calibration."""
    initialize_torch(thread_count, seed)
    from carassist.nlu.iswitch.model import ISwitch
    from carassist.training.data.datasets import build_held_out_sets, build_training_data
    from carassist.training.evaluation import ablation
    from carassist.training.evaluation.inference import predict_with_network
    from carassist.training.evaluation.metrics import compute_metrics, predict_in_workers
    from carassist.training.evaluation.tables import COLUMNS, format_cells, format_table
    from carassist.training.networks.network import Network

    model = ISwitch.load(settings.model)
    network = Network.load(checkpoint) if checkpoint else None
    datasets = build_held_out_sets(corpora_directory, split)
    if paper_table:
        stream = build_training_data(corpora_directory, turn_count, seed, worker_count=thread_count).stream
        print(ablation.build_ablation_table(stream, datasets["Spliced dialogues"], model, seed))
        return
    rows = []
    for name, dialogues in datasets.items():
        metrics = compute_metrics(
            list(
                predict_with_network(network, dialogues)
                if network
                else predict_in_workers(model, dialogues, thread_count)
            )
        )
        rows.append([name, str(metrics.turn_count), *format_cells(metrics)])
    print(format_table(("Set", "Turns", *COLUMNS), rows))
