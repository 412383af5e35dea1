"""Linear referencing on a route. `progress` is the distance in metres from its start."""

from bisect import bisect_right
from itertools import accumulate, pairwise

from carassist.core.geo import Point, interpolate_point, project_onto_segment
from carassist.domain.route import Route, TravelCost

_BACKTRACK_TOLERANCE_METRES = 30  # allows for GPS noise
_SKIP_PENALTY = 0.05  # per metre; prefers the earlier pass where a route visits a point twice


class RouteGeometry:
    def __init__(self, route: Route) -> None:
        self.route = route
        self.cumulative_metres = [0.0, *accumulate(a.distance_to(b) for a, b in pairwise(route.shape))]

    def project_point(self, point: Point, start_metres: float, lookahead_metres: float) -> tuple[float, float]:
        """Return (progress, offset from the route) in metres, searching `lookahead_metres` from `start_metres`."""
        shape, cumulative_metres = self.route.shape, self.cumulative_metres
        best = (float("inf"), start_metres, point.distance_to(shape[-1]))
        for index in range(
            self._find_segment_index(start_metres - _BACKTRACK_TOLERANCE_METRES),
            self._find_segment_index(start_metres + lookahead_metres) + 1,
        ):
            offset, fraction = project_onto_segment(point, shape[index], shape[index + 1])
            progress = cumulative_metres[index] + fraction * (cumulative_metres[index + 1] - cumulative_metres[index])
            if progress < start_metres - _BACKTRACK_TOLERANCE_METRES:  # driving backwards counts as off route
                progress, offset = start_metres, point.distance_to(self.get_point_at(start_metres))
            best = min(best, (offset + _SKIP_PENALTY * min(abs(progress - start_metres), 400), progress, offset))
        return best[1], best[2]

    def get_point_at(self, progress: float) -> Point:
        index = self._find_segment_index(progress)
        length = self.cumulative_metres[index + 1] - self.cumulative_metres[index]
        fraction = min(1.0, (progress - self.cumulative_metres[index]) / length) if length else 0.0
        return interpolate_point(self.route.shape[index], self.route.shape[index + 1], fraction)

    def get_shape_from(self, progress: float) -> tuple[Point, ...]:
        return (self.get_point_at(progress), *self.route.shape[self._find_segment_index(progress) + 1 :])

    def compute_remaining_cost(self, progress: float) -> TravelCost:
        seconds = 0.0
        for manoeuvre, following in pairwise(self.route.manoeuvres):
            start, end = self.cumulative_metres[manoeuvre.shape_index], self.cumulative_metres[following.shape_index]
            if end > progress:
                seconds += manoeuvre.seconds * ((end - progress) / (end - start) if progress > start else 1)
        return TravelCost(self.cumulative_metres[-1] - progress, seconds, is_by_road=True)

    def _find_segment_index(self, progress: float) -> int:
        return max(0, min(bisect_right(self.cumulative_metres, progress), len(self.cumulative_metres) - 1) - 1)
