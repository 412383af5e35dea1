"""The panel with a north-up map of the car, the active route, and today's stops and legs."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from textual.content import Content
from textual_hires_canvas import Canvas

from carassist.core.geo import Point
from carassist.dashboard.rendering import render_muted_text
from carassist.dashboard.widgets.day import get_stop_color
from carassist.dashboard.widgets.panel import Panel
from carassist.domain.events import Overview

_CELL_ASPECT_RATIO = 2  # a terminal cell's height over its width
_MIN_EXTENT_DEGREES = 0.002
_MAX_SEGMENT_COUNT = 200


class MapPanel(Panel):
    BORDER_TITLE = "Map"

    def build_lines(self, width: int) -> list[Content]:
        overview, height = self.view_model.overview, self.size.height
        if not (overview and width and height and (points := _list_points(overview))):
            return [render_muted_text("No stops.")]
        canvas, project = Canvas(width, height), _create_projection(points, width, height)

        def draw_segments(segments: Sequence[tuple[Point, Point]], style: str) -> None:
            canvas.draw_hires_lines([(*project(start), *project(end)) for start, end in segments], style=style)

        def draw_marker(point: Point, character: str, style: str) -> None:
            x, y = project(point)
            canvas.set_pixel(int(x), int(y), character, f"bold {style}")

        route = overview.route
        draw_segments(
            [(leg.origin, stop.place.point) for stop, leg in overview.itinerary.drives if stop.place], "$muted"
        )
        draw_segments([*pairwise((*route[:: len(route) // _MAX_SEGMENT_COUNT + 1], *route[-1:]))], "$success")
        if route:
            draw_marker(route[-1], "◆", "$success")
        for number, stop in reversed([*enumerate(overview.itinerary.stops, 1)]):
            if stop.place:
                draw_marker(stop.place.point, str(number) if number < 10 else "•", get_stop_color(stop))
        if overview.position:
            draw_marker(overview.position, "▲", "$accent")
        return [Content.assemble(*(canvas.get_pixel(x, y) for x in range(width))) for y in range(height)]


def _list_points(overview: Overview) -> list[Point]:
    """Return the points that the map must show, or none if there is only the car."""
    itinerary = overview.itinerary
    points = [*overview.route, *(stop.place.point for stop in itinerary.stops if stop.place)]
    points += [leg.origin for _, leg in itinerary.drives]
    return [*points, overview.position] if points and overview.position else points


def _create_projection(points: Sequence[Point], width: int, height: int) -> Callable[[Point], tuple[float, float]]:
    """Return an equirectangular projection to cell coordinates that centres `points` and keeps their proportions."""
    latitudes, longitudes = zip(*points, strict=True)
    centre = Point((min(latitudes) + max(latitudes)) / 2, (min(longitudes) + max(longitudes)) / 2)
    x_factor = _CELL_ASPECT_RATIO * math.cos(math.radians(centre.lat))
    scale = min(
        (width - 1) / max((max(longitudes) - min(longitudes)) * x_factor, _MIN_EXTENT_DEGREES),
        (height - 1) / max(max(latitudes) - min(latitudes), _MIN_EXTENT_DEGREES),
    )
    return lambda point: (
        width / 2 + (point.lon - centre.lon) * x_factor * scale,
        height / 2 - (point.lat - centre.lat) * scale,
    )
