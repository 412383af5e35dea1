"""Z-order (Morton) codes: a quadtree over the Earth in which each quadrant is a contiguous integer range."""

from typing import NamedTuple

from carassist.core.geo import Point

_DEPTH = 24  # a leaf cell is about 1 m by 2 m
# Each byte with a zero inserted before each bit.
_INTERLEAVE_TABLE = [int("0".join(f"{byte:b}"), 2) for byte in range(256)]


def compute_cell(point: Point) -> int:
    """Return the Z-order code of the leaf cell that contains `point`."""
    return _interleave_zeros((point.lat + 90) / 180) << 1 | _interleave_zeros((point.lon + 180) / 360)


def _interleave_zeros(fraction: float) -> int:
    quantized = min(int(fraction * (1 << _DEPTH)), (1 << _DEPTH) - 1)
    return (
        _INTERLEAVE_TABLE[quantized >> 16] << 32
        | _INTERLEAVE_TABLE[quantized >> 8 & 255] << 16
        | _INTERLEAVE_TABLE[quantized & 255]
    )


class Quadrant(NamedTuple):
    """A quadtree node. The default values give the root, which covers the Earth."""

    first_cell: int = 0
    size: int = 4**_DEPTH  # in cells
    south: float = -90
    west: float = -180
    height: float = 180  # degrees; the width is twice the height

    @property
    def last_cell(self) -> int:
        return self.first_cell + self.size - 1

    def get_child(self, index: int) -> Quadrant:
        size, height = self.size // 4, self.height / 2
        south, west = self.south + height * (index >> 1), self.west + self.height * (index & 1)
        return Quadrant(self.first_cell + index * size, size, south, west, height)

    def shrink_to_cells(self, min_cell: int, max_cell: int) -> Quadrant:
        """Return the smallest descendant, or this quadrant, that contains both `min_cell` and `max_cell`."""
        quadrant = self
        while quadrant.size > 1 and min_cell // (size := quadrant.size // 4) == max_cell // size:
            quadrant = quadrant.get_child(min_cell // size % 4)
        return quadrant

    def compute_distance_metres(self, point: Point) -> float:
        """Return the distance from `point` to the nearest edge, or 0 if `point` is inside."""
        centre_lon = self.west + self.height
        lon_offset = (point.lon - centre_lon + 180) % 360 - 180
        lon = centre_lon + max(-self.height, min(self.height, lon_offset))
        return point.distance_to(Point(max(self.south, min(self.south + self.height, point.lat)), lon))
