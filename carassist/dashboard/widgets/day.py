"""The panel with today's timeline: a bar of the day, then each stop with its leg and slack."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from textual.content import Content

from carassist.dashboard.rendering import pack_lines, render_muted_text, render_text, wrap_text
from carassist.dashboard.widgets.panel import Panel
from carassist.domain.itinerary import Itinerary, Leg, Stop
from carassist.nlg.events import format_agenda_item, format_title

_MINUTE = timedelta(minutes=1)


class DayPanel(Panel):
    BORDER_TITLE = "Today"

    def redraw(self) -> None:
        overview = self.view_model.overview
        self.border_title = "Today · drive, slack" if overview and overview.itinerary.drives else "Today"
        super().redraw()

    def build_lines(self, width: int) -> list[Content]:
        if not (overview := self.view_model.overview) or not (overview.agenda or overview.itinerary.stops):
            return [render_muted_text("Nothing on the calendar.")]
        stops, prefix = overview.itinerary.stops, render_text("• ", "$warning")
        lines = [_render_day_bar(overview.itinerary, overview.now, width)] if stops else []
        has_leg_rows = self.is_tall_screen and self.size.height > 2 * len(stops)
        for number, stop in enumerate(stops, 1):
            lines += _render_stop(number, stop, width, has_leg_rows)
        if stops and len(lines) >= self.size.height:
            return lines[: self.size.height]  # an ellipsis would overwrite the last slack, and the bar shows every stop
        stop_items = {format_agenda_item(stop.event.entry) for stop in stops}
        items = [item for item in overview.agenda if item not in stop_items]
        if self.is_tall_screen:
            return lines + [line for item in items for line in wrap_text(item, width, prefix)]
        return lines + pack_lines((Content.assemble(prefix, render_text(item)) for item in items), width)


def get_stop_color(stop: Stop) -> str:
    leg = stop.leg
    return "$error" if leg and leg.delay else "$warning" if leg and leg.is_tight else "$primary"


def _render_day_bar(itinerary: Itinerary, now: datetime, width: int) -> Content:
    """Render the time from `now` to the end of the last stop: stops are blocks, drives are lines, slack is dots."""
    end = max(stop.event.entry.end for stop in itinerary.stops)
    cells = [("·", "$muted")] * width

    def fill_cells(start: datetime, stop: datetime, cell: tuple[str, str]) -> None:
        first, last = (int(width * max((moment - now) / max(end - now, _MINUTE), 0)) for moment in (start, stop))
        for index in range(min(first, width - 1), min(max(last, first + 1), width)):
            cells[index] = cell

    for _, leg in itinerary.drives:
        fill_cells(leg.departure_time, leg.due_time, ("━", "$success"))
    for stop in itinerary.stops:
        fill_cells(stop.event.entry.start, stop.event.entry.end, ("▆", get_stop_color(stop)))
    return Content.assemble(*cells)


def _render_stop(number: int, stop: Stop, width: int, has_leg_row: bool) -> Iterator[Content]:
    """Yield the row of `stop`. Its leg is a row above it if `has_leg_row`, and otherwise a suffix."""
    entry, color = stop.event.entry, get_stop_color(stop)
    leg = stop.leg if stop.leg and stop.leg.is_drive else None
    row = Content.assemble(
        (f"{number} ", f"bold {color}"), render_muted_text(f"{entry.start:%H:%M} "), render_text(format_title(entry))
    )
    slack_color = color if leg and leg.is_tight else "$success"
    if leg and has_leg_row:
        drive = f"│ {leg.departure_time:%H:%M} drive {leg.duration // _MINUTE} min"
        hazards = "".join(f", {hazard.name.lower()}" for hazard in leg.hazards)
        yield Content.assemble(render_muted_text(drive), (hazards, "$warning"), "  ", (_format_slack(leg), slack_color))
    elif leg:
        slack = "" if leg.slack is None else f"{leg.slack // _MINUTE:+}"
        suffix = Content.assemble(render_muted_text(f" {leg.duration // _MINUTE:>2}m"), (f" {slack:>4}", slack_color))
        row = row.truncate(max(width - suffix.cell_length, 1), ellipsis=True, pad=True) + suffix
    yield row


def _format_slack(leg: Leg) -> str:
    if leg.delay:
        return f"{leg.delay // _MINUTE} min late"
    return "" if leg.slack is None else "tight" if leg.is_tight else f"{leg.slack // _MINUTE} min spare"
