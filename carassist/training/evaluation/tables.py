"""Format metrics as Markdown tables."""

import math
from collections.abc import Iterable, Sequence

from carassist.training.evaluation.metrics import Metrics

COLUMNS = {
    "Accuracy": "accuracy",
    "Macro P": "precision",
    "Macro R": "recall",
    "Macro F": "f_score",
    "Switch accuracy": "switch_accuracy",
    "Mode accuracy": "mode_accuracy",
    "Slot F1": "slot_f1",
    "Roles": "role_accuracy",
    "Operations": "operation_accuracy",
    "Attributes": "attribute_accuracy",
    "Whole request": "request_accuracy",
    "Calibration error": "calibration_error",
    "End of turn": "endpoint_accuracy",
    "Splitting": "split_accuracy",
}


def format_cells(metrics: Metrics, columns: Iterable[str] = COLUMNS) -> list[str]:
    values = (getattr(metrics, COLUMNS[column]) for column in columns)
    return ["" if math.isnan(value) else f"{value:.1f}" for value in values]


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
