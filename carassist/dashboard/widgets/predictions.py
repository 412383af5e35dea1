"""Panels for the model's predictions: the intent, the switch mode and the next intent."""

from collections.abc import Sequence

from textual.content import Content

from carassist.dashboard.rendering import render_bar, render_muted_text, render_sparkline, render_text
from carassist.dashboard.view_model import MAX_RECENT_TURNS
from carassist.dashboard.widgets.panel import Panel
from carassist.domain.ontology import INTENTS, MODES

_NAME_WIDTH = max(map(len, INTENTS))
_MODE_NAMES = {"b": "b interrupts", "a": "a new subject", "n": "n same subject"}


class IntentsPanel(Panel):
    BORDER_TITLE = "Intent"
    BORDER_SUBTITLE = "now, and over the last turns"

    def build_lines(self, width: int) -> list[Content]:
        predictions = self.view_model.predictions
        if not predictions:
            return [render_muted_text("Nothing heard yet.")]
        latest = predictions[-1].intents
        # The intents of recent turns stay visible, so that their sparklines show an intent switch.
        likely_intents = [name for name in _rank_by_probability(latest) if latest[name] >= 0.05]
        recent_intents = [prediction.intent for prediction in reversed(predictions)]
        visible_intents = list(dict.fromkeys([*likely_intents, *recent_intents, *_rank_by_probability(latest)]))
        return [
            _render_history_row(
                name,
                [prediction.intents.get(name, 0) for prediction in predictions],
                width,
                "$primary",
                name == visible_intents[0],
            )
            for name in visible_intents[: self.size.height]
        ]


class ModesPanel(Panel):
    BORDER_TITLE = "Switch mode"

    def build_lines(self, width: int) -> list[Content]:
        predictions = self.view_model.predictions
        predicted_mode = predictions[-1].mode if predictions else None
        return [
            _render_history_row(
                _MODE_NAMES[mode],
                [prediction.modes[mode] for prediction in predictions],
                width,
                "$success",
                mode == predicted_mode,
            )
            for mode in MODES
        ]


class NextIntentsPanel(Panel):
    BORDER_TITLE = "Expected next"

    def redraw(self) -> None:
        if self.view_model.overview:
            self.border_title = f"Expected next · threshold {self.view_model.overview.threshold:.0%}"
        super().redraw()

    def build_lines(self, width: int) -> list[Content]:
        overview = self.view_model.overview
        if not overview or not any(overview.next_intents.values()):
            return [render_muted_text("No guess yet.")]
        lines = []
        for name in _rank_by_probability(overview.next_intents)[: self.size.height]:
            probability = overview.next_intents[name]
            exceeds_threshold = probability > overview.threshold
            bar = render_bar(
                probability,
                width - _NAME_WIDTH - 6,
                "$secondary" if exceeds_threshold else "$muted",
                overview.threshold,
            )
            lines.append(_render_labelled_bar(name, bar, probability, exceeds_threshold))
        return lines


def _rank_by_probability(probabilities: dict[str, float]) -> list[str]:
    return sorted(probabilities, key=lambda name: -probabilities[name])


def _render_labelled_bar(name: str, bar: Content, probability: float, is_highlighted: bool) -> Content:
    style = "bold" if is_highlighted else "$muted"
    return Content.assemble(
        render_text(f"{name:<{_NAME_WIDTH}} ", style), bar, render_text(f" {probability:>4.0%}", style)
    )


def _render_history_row(
    name: str, probabilities: Sequence[float], width: int, color: str, is_highlighted: bool
) -> Content:
    available_width = width - _NAME_WIDTH - 7
    sparkline_width = min(max(available_width // 3, 1), MAX_RECENT_TURNS)
    probability = probabilities[-1] if probabilities else 0
    bar = render_bar(probability, available_width - sparkline_width, color if is_highlighted else "$muted")
    return Content.assemble(
        _render_labelled_bar(name, bar, probability, is_highlighted),
        " ",
        render_sparkline(probabilities, sparkline_width, f"{color} 70%"),
    )
