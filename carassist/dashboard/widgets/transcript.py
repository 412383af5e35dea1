"""The current transcript, with each slot's name below its span."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from carassist.dashboard.rendering import render_muted_text, render_text
from carassist.dashboard.themes import get_slot_color
from carassist.dashboard.widgets.panel import Panel
from carassist.domain.prediction import Span


class TranscriptPanel(Panel):
    BORDER_TITLE = "Heard"

    def redraw(self) -> None:
        self.set_class(self.view_model.partial is not None, "-live")
        self.border_title = "Hearing" if self.view_model.partial else "Heard"
        super().redraw()

    def build_lines(self, width: int) -> list[Content]:
        text, slots = self.view_model.utterance
        if not text:
            return [render_muted_text("Your words appear here as you say or type them.")]
        columns: list[tuple[Content, Content]] = []
        remaining_width = width - 2
        for content, label in reversed(list(_iter_labelled_spans(text, slots))):  # truncate the oldest words first
            remaining_width -= content.cell_length + 1
            if remaining_width < 0 and columns:
                columns.append((render_muted_text("…"), Content(" ")))
                break
            columns.append((content, label))
        return [Content(" ").join(row) for row in zip(*reversed(columns), strict=True)]


def _iter_labelled_spans(text: str, slots: Sequence[Span]) -> Iterator[tuple[Content, Content]]:
    """Yield (content, label) pairs of equal width for each slot, and for each word outside the slots."""
    offset = 0
    for slot in sorted(slots, key=lambda slot: slot.start):
        if slot.start < offset:
            continue
        yield from _iter_unlabelled_words(text[offset : slot.start])
        content, color = render_text(text[slot.start : slot.end]), get_slot_color(slot.name)
        width = max(content.cell_length, len(slot.name))
        padding = width - content.cell_length
        content = Content.assemble(" " * (padding // 2), content, " " * (padding - padding // 2))
        yield content.stylize(f"bold {color} on {color} 15%"), render_text(slot.name.center(width), color)
        offset = slot.end
    yield from _iter_unlabelled_words(text[offset:])


def _iter_unlabelled_words(text: str) -> Iterator[tuple[Content, Content]]:
    for word in map(render_text, text.split()):
        yield word, Content(" " * word.cell_length)
