"""The base class of all panels."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from carassist.dashboard.rendering import render_muted_text
from carassist.dashboard.view_model import ViewModel


class Panel(Widget):
    """Renders part of `view_model`, truncated to the size that the stylesheet assigns."""

    def __init__(self, view_model: ViewModel) -> None:
        super().__init__()
        self.view_model = view_model
        self._rendered_content = Content()
        self._content_height = 0  # in rows; used only if the panel's height is `auto`

    def build_lines(self, width: int) -> Sequence[Content]:
        raise NotImplementedError

    def render(self) -> Content:
        self._rendered_content = self._build_content()
        return self._rendered_content

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        self._content_height = len(self.build_lines(width))
        return self._content_height

    def redraw(self) -> None:
        """Refresh the panel only if its content changed, because rendering competes with the session for the GIL."""
        height = len(self.build_lines(self.size.width)) if self.styles.is_auto_height else 0
        is_resized, self._content_height = height != self._content_height, height
        if is_resized or not (self.size and self._build_content().is_same(self._rendered_content)):
            self.refresh(layout=is_resized)

    @property
    def is_tall_screen(self) -> bool:
        return self.screen.has_class("-tall")

    def _build_content(self) -> Content:
        width, height = self.size
        lines = list(self.build_lines(width))
        if 0 < height < len(lines):
            lines[height - 1 :] = [Content.assemble(lines[height - 1], render_muted_text(" …"))]
        return Content("\n").join(line.truncate(width, ellipsis=True) for line in lines)
