"""Panels for the route, the forecast, the last turn's stage times and the data attributions."""

from textual.content import Content

from carassist.dashboard.rendering import pack_lines, render_bar, render_muted_text, render_text, wrap_text
from carassist.dashboard.widgets.panel import Panel


class RoutePanel(Panel):
    BORDER_TITLE = "Road"

    def redraw(self) -> None:
        overview = self.view_model.overview
        self.set_class(bool(overview and (overview.choices or overview.manoeuvre)), "-live")
        self.border_title = "On offer" if overview and overview.choices else "Road"
        super().redraw()

    def build_lines(self, width: int) -> list[Content]:
        overview = self.view_model.overview
        if not overview or not (overview.choices or overview.manoeuvre):
            return [render_muted_text("No route under way.")]
        lines = wrap_text(overview.manoeuvre, width, render_text("➜ ", "bold $success"), "bold")
        for number, choice in enumerate(overview.choices, 1):
            prefix = render_text(f"{number} ", "bold $success")
            lines += (
                wrap_text(choice, width, prefix)
                if self.is_tall_screen
                else [Content.assemble(prefix, render_text(choice))]
            )
        return lines


class ForecastPanel(Panel):
    BORDER_TITLE = "Forecast"

    def build_lines(self, width: int) -> list[Content]:
        forecast = self.view_model.overview.forecast if self.view_model.overview else ""
        return wrap_text(forecast, width, style="$primary") or [render_muted_text("No forecast stored.")]


class TimingPanel(Panel):
    BORDER_TITLE = "Last turn"

    def build_lines(self, width: int) -> list[Content]:
        stages = self.view_model.turns[-1].ms if self.view_model.turns else {}
        if not stages:
            return [render_muted_text("No turn yet.")]
        if not self.screen.has_class("-wide"):
            slowest_first = sorted(stages, key=lambda stage: -stages[stage])
            return pack_lines(
                (render_muted_text(f"{stage} {_format_milliseconds(stages[stage])} ms") for stage in slowest_first),
                width,
                " · ",
            )[:1]
        label_width, max_milliseconds = max(map(len, stages)), max(*stages.values(), 1)
        return [
            Content.assemble(
                render_muted_text(f"{stage:<{label_width}} "),
                render_bar(milliseconds / max_milliseconds, width - label_width - 9, "$muted"),
                f" {_format_milliseconds(milliseconds):>4} ms",
            )
            for stage, milliseconds in stages.items()
        ]


class CreditsPanel(Panel):
    def build_lines(self, width: int) -> list[Content]:
        return pack_lines(
            map(render_muted_text, self.view_model.overview.credits if self.view_model.overview else ()), width, " · "
        )


def _format_milliseconds(milliseconds: float) -> str:
    return f"{milliseconds:.1f}" if milliseconds < 10 else f"{milliseconds:.0f}"
