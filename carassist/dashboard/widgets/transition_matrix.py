"""The transition matrix as a heat map."""

from textual.content import Content

from carassist.dashboard.rendering import render_muted_text, render_text
from carassist.dashboard.widgets.panel import Panel
from carassist.domain.ontology import INTENTS

_LABEL_WIDTH = max(map(len, INTENTS)) + 4
_MIN_LABELLED_PROBABILITY = 0.095  # above the values of a uniform row, about 6%


class TransitionMatrixPanel(Panel):
    BORDER_TITLE = "What follows what: % chance of the column's intent after the row's"

    def build_lines(self, width: int) -> list[Content]:
        overview = self.view_model.overview
        if not overview:
            return [render_muted_text("The model is loading.")]
        cell_width = min(max((width - _LABEL_WIDTH) // len(INTENTS), 2), 7)
        current_intent = self.view_model.predictions[-1].intent if self.view_model.predictions else None
        numbers = "".join(f"{number:>2}".center(cell_width) for number in range(1, len(INTENTS) + 1))
        lines = [render_muted_text(" " * _LABEL_WIDTH + numbers)]
        for number, (name, row) in enumerate(zip(INTENTS, overview.transitions, strict=True), 1):
            label = render_text(
                f"{number:>2} {name}".ljust(_LABEL_WIDTH), "bold $primary" if name == current_intent else ""
            )
            cells = [_render_cell(probability, cell_width, overview.threshold) for probability in row]
            lines.append(Content.assemble(label, *cells))
            if self.size.height > 2 * len(INTENTS):
                lines.append(
                    Content.assemble(
                        " " * _LABEL_WIDTH,
                        *(render_text(" " * cell_width, _get_heat_style(probability)) for probability in row),
                    )
                )
        return lines


def _get_heat_style(probability: float) -> str:
    """Return a background whose opacity grows with the square root of `probability`, so small values are visible."""
    return f"on $secondary {4 + round(66 * probability**0.5)}%"


def _render_cell(probability: float, width: int, threshold: float) -> Content:
    label = f"{min(round(probability * 100), 99):>2}" if probability >= _MIN_LABELLED_PROBABILITY else ""
    return render_text(
        label.center(width), f"{'bold ' if probability > threshold else ''}{_get_heat_style(probability)}"
    )
