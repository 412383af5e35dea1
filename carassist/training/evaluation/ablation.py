"""Reproduce the paper's Table 3 on this project's data. Rows differ only in their TrackerOptions."""

from collections.abc import Sequence

from carassist.domain.prediction import IntentModel
from carassist.training.data.datasets import TrainingStream
from carassist.training.data.examples import Dialogue
from carassist.training.evaluation.inference import predict_with_network
from carassist.training.evaluation.metrics import Metrics, compute_metrics, predict_dialogues
from carassist.training.evaluation.tables import format_cells, format_table
from carassist.training.networks.network import Network
from carassist.training.networks.tracker import TrackerOptions
from carassist.training.recipe import create_network, fit_with_progress

_FULL_SYSTEM = "ISwitch (Q+R+S)"
# Each system's options, and the paper's accuracy, macro F and switch accuracy for it.
SYSTEMS = {
    "Serban": (TrackerOptions("Q", gated=False), (91.64, 88.00, 90.53)),
    "Wen": (TrackerOptions("QS", gated=False, memory="beliefs"), (92.16, 88.69, 91.85)),
    "Serban (Q+R+S)": (TrackerOptions("QRS", gated=False), (92.34, 90.01, 91.19)),
    "ISwitch (Q)": (TrackerOptions("Q"), (92.60, 91.18, 92.17)),
    "ISwitch (R)": (TrackerOptions("R"), (65.60, 33.29, 69.11)),
    "ISwitch (S)": (TrackerOptions("S"), (91.60, 90.93, 91.27)),
    "ISwitch (Q+R)": (TrackerOptions("QR"), (93.73, 91.91, 93.00)),
    "ISwitch (Q+S)": (TrackerOptions("QS"), (93.77, 92.47, 93.13)),
    "ISwitch (R+S)": (TrackerOptions("RS"), (93.38, 92.19, 93.08)),
    _FULL_SYSTEM: (TrackerOptions("QRS"), (94.27, 92.87, 93.57)),
}
_METRIC_COLUMNS = ("Accuracy", "Macro P", "Macro R", "Macro F", "Switch accuracy", "Slot F1")


def build_ablation_table(
    stream: TrainingStream, held_out: Sequence[Dialogue], bundled_model: IntentModel, seed: int
) -> str:
    """Train each of SYSTEMS on `stream` and tabulate it on `held_out`. As in the paper, all share one tagger."""
    stream = stream.cache_shards()
    tagger = create_network("paper", stream, seed)
    fit_with_progress(tagger, stream, "Tagger")
    rows = []
    for name, (options, published) in SYSTEMS.items():
        network = create_network("paper", stream, seed, options)
        _copy_frozen_tagger(network, tagger)
        fit_with_progress(network, stream, name)
        rows.append(_format_row(name, compute_metrics(list(predict_with_network(network, held_out))), published))
    rows.append(_format_row("The shipped model", compute_metrics(list(predict_dialogues(bundled_model, held_out))), ()))
    return format_table(("System", *_METRIC_COLUMNS, "Paper: accuracy / F / switch"), rows)


def _copy_frozen_tagger(network: Network, trained: Network) -> None:
    for module_name in ("encoder.tagger", "word_head", "crf"):
        network.get_submodule(module_name).load_state_dict(trained.get_submodule(module_name).state_dict())
        network.get_submodule(module_name).requires_grad_(False)


def _format_row(name: str, metrics: Metrics, published: Sequence[float]) -> list[str]:
    return [name, *format_cells(metrics, _METRIC_COLUMNS), " / ".join(f"{value:.1f}" for value in published)]
