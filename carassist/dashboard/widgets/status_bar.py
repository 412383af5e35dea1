"""The status bar: the current activity, the microphone level, the sync state and the time."""

from textual.content import Content

from carassist.config.settings import Settings
from carassist.dashboard.rendering import render_muted_text, render_text
from carassist.dashboard.view_model import ViewModel
from carassist.dashboard.widgets.panel import Panel

METER_CHARACTERS = "▁▂▂▃▄▄▅▆▇█"

_ACTIVITY_COLORS = {"listening": "$success", "thinking": "$warning", "speaking": "$primary", "muted": "$error"}


def compute_meter_level(loudness: float) -> int:
    return round(min(max(loudness, 0), 1) * len(METER_CHARACTERS))


class StatusBar(Panel):
    def __init__(self, view_model: ViewModel, settings: Settings) -> None:
        super().__init__(view_model)
        self._settings = settings

    def build_lines(self, width: int) -> list[Content]:
        activity = self.view_model.activity or "starting"
        badge = render_text(
            f" {activity.upper():^9} ", f"bold $background on {_ACTIVITY_COLORS.get(activity, '$muted')}"
        )
        left = Content.assemble(
            render_text("carassist  ", "bold"), badge, "  ", self._render_meter(), self._render_wake_hint()
        )
        demo = render_text(" DEMO DATA ", "bold $background on $warning") if self._settings.demo else Content()
        now = self.view_model.overview.now if self.view_model.overview else None
        sync_status = render_muted_text(self.view_model.overview.sync_status if self.view_model.overview else "")
        right = Content.assemble(demo, sync_status, f"  {now:%a} {now.day} {now:%b %H:%M}" if now else "")
        left_width = max(width - right.cell_length - 1, 1)
        return [Content.assemble(left.truncate(left_width, ellipsis=True, pad=True), " ", right)]

    def _render_meter(self) -> Content:
        if self.view_model.activity in (None, "text only"):
            return Content()
        level = 0 if self.view_model.activity == "muted" else compute_meter_level(self.view_model.loudness)
        return Content.assemble((METER_CHARACTERS[:level], "$success"), (METER_CHARACTERS[level:], "$muted 35%"), "  ")

    def _render_wake_hint(self) -> Content:
        return render_muted_text(f"say “{self._settings.wake}”" if self.view_model.activity == "asleep" else "")
