"""The conversation history. Only the visible rows are laid out, so rendering time is independent of its length."""

from collections.abc import Iterator, Sequence
from itertools import islice

from textual.content import Content

from carassist.dashboard.rendering import render_muted_text, render_text
from carassist.dashboard.themes import get_slot_color
from carassist.dashboard.widgets.panel import Panel
from carassist.domain.events import Announcement, Notice, Turn
from carassist.domain.prediction import Span

_EXAMPLES = (
    "What's on today?",
    "Book a meeting at ten tomorrow",
    "Will it rain then?",
    "Find the nearest gas station",
    "What can you do?",
)
_ANNOUNCEMENT_LABELS = {
    "reminder": "Reminder",
    "guidance": "Route",
    "leave": "Time to leave",
    "late": "Running late",
    "notes": "Arrival",
    "sync": "Calendar sync",
}


class ConversationPanel(Panel):
    BORDER_TITLE = "Conversation"

    _scroll_offset = 0  # rows scrolled back from the newest

    def scroll_history(self, row_count: int) -> None:
        width, height = self.size
        available = len(self._get_newest_rows(width, height + max(self._scroll_offset + row_count, 0)))
        self._set_scroll_offset(max(available - height, 0))

    def redraw(self) -> None:
        self._set_scroll_offset(0)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_history(2)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_history(-2)

    def build_lines(self, width: int) -> list[Content]:
        height = self.size.height
        return self._get_newest_rows(width, height + self._scroll_offset)[::-1][:height]

    def _set_scroll_offset(self, offset: int) -> None:
        self._scroll_offset = offset
        self.border_title = "Conversation · Page Down for the latest" if offset else "Conversation"
        super().redraw()

    def _get_newest_rows(self, width: int, count: int) -> list[Content]:
        return list(islice(self._iter_rows_newest_first(width), count))

    def _iter_rows_newest_first(self, width: int) -> Iterator[Content]:
        for event in reversed(self.view_model.history):
            yield from reversed(_render_event(event, width))
            if self.is_tall_screen:
                yield Content()
        if not self.view_model.turns:
            yield from (render_text(f"  {example}", "$primary") for example in reversed(_EXAMPLES))
            yield render_muted_text("Try saying or typing")


def _render_event(event: Turn | Announcement | Notice, width: int) -> list[Content]:
    if isinstance(event, Notice):
        return _render_block(render_muted_text(event.text), "$error", width)
    if isinstance(event, Announcement):
        label = render_text(f"{_ANNOUNCEMENT_LABELS[event.kind]}  ", "bold $warning")
        return _render_block(label + render_text(event.text), "$warning", width, "on $surface")
    is_proactive = event.pattern == 5
    reason = render_text(f"anticipated {event.next_intent}" * is_proactive, "italic $secondary")
    rows = _render_block(_highlight_slots(event.heard, event.slots), "$muted", width)
    for content in filter(None, (render_text(event.reply), reason)):
        rows += _render_block(content, "$secondary" if is_proactive else "$primary", width, "on $surface")
    return rows


def _render_block(content: Content, border_color: str, width: int, background_style: str = "") -> list[Content]:
    rows = (Content.assemble(("▌ ", border_color), row.rstrip()) for row in content.wrap(max(width - 2, 2)))
    return [row.truncate(width, pad=True).stylize_before(background_style) for row in rows]


def _highlight_slots(text: str, slots: Sequence[Span]) -> Content:
    content = render_text(text, "bold")
    for slot in slots:
        content = content.stylize(get_slot_color(slot.name), slot.start, slot.end)
    return content
