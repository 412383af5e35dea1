"""Panels for the dialogue state: the task stack and the slot memory."""

from textual.content import Content

from carassist.dashboard.rendering import pack_lines, render_muted_text, render_text
from carassist.dashboard.themes import get_slot_color
from carassist.dashboard.widgets.panel import Panel

_AWAITED_INPUT_LABELS = {"confirm": "yes or no", "choice": "a choice"}


class TasksPanel(Panel):
    BORDER_TITLE = "Tasks"

    def build_lines(self, width: int) -> list[Content]:
        tasks = self.view_model.overview.tasks if self.view_model.overview else ()
        if not tasks:
            return [render_muted_text("None open.")]
        return [_render_task(intent, awaited, is_suspended=index > 0) for index, (intent, awaited) in enumerate(tasks)]


class SlotMemoryPanel(Panel):
    BORDER_TITLE = "Slot memory"

    def build_lines(self, width: int) -> list[Content]:
        memory = self.view_model.overview.slot_memory if self.view_model.overview else {}
        if not memory:
            return [render_muted_text("Empty.")]
        if len(memory) <= self.size.height:
            label_width = max(map(len, memory))
            return [_render_slot(name, name.ljust(label_width + 1), value) for name, value in memory.items()]
        return pack_lines((_render_slot(name, name.rpartition(".")[2], value) for name, value in memory.items()), width)


def _render_task(intent: str, awaited: str, *, is_suspended: bool) -> Content:
    suffix = f" needs {_AWAITED_INPUT_LABELS.get(awaited, awaited)}" if awaited else ""
    if is_suspended:
        return Content.assemble(render_text("‖ ", "$warning"), render_muted_text(f"{intent} is on hold"))
    return Content.assemble(render_text("▸ ", "$success"), render_text(intent, "bold"), render_muted_text(suffix))


def _render_slot(name: str, label: str, value: str) -> Content:
    return Content.assemble(render_text(f"{label} ", get_slot_color(name)), render_text(value))
