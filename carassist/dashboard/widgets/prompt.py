"""The text input, with a history on the up and down arrow keys."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input


class Prompt(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "recall_history(-1)", show=False),
        Binding("down", "recall_history(1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(placeholder="Type a request, or ↑ for an earlier one", select_on_focus=False)
        self.cursor_blink = False  # blinking would redraw an idle screen continuously
        self._history = [""]  # the last entry is the line being edited
        self._history_index = 0

    def take_line(self) -> str:
        """Clear the input and return its stripped value, which is also appended to the history."""
        line = self.value.strip()
        previous_lines = [entry for entry in self._history[:-1] if entry != line]
        self._history = [*previous_lines, line, ""] if line else [*previous_lines, ""]
        self._history_index = len(self._history) - 1
        self.clear()
        return line

    def action_recall_history(self, step: int) -> None:
        if self._history_index == len(self._history) - 1:
            self._history[-1] = self.value
        self._history_index = min(max(self._history_index + step, 0), len(self._history) - 1)
        self.value = self._history[self._history_index]
        self.cursor_position = len(self.value)
