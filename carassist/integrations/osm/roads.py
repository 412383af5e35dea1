"""Builds Valhalla routing tiles from an extract."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import osmium
from osmium.osm import mutable

from carassist.core.errors import CarAssistError
from carassist.integrations.osm.reader import Feature
from carassist.storage.maps.directory import TILES_DIRECTORY_NAME
from carassist.storage.maps.tiles import build_valhalla_config, set_driving_side, write_valhalla_config


@dataclass
class RoadStatistics:
    """Inputs to the tile build that are collected during the place import pass."""

    road_count: int = 0
    clockwise_margin: int = 0  # clockwise minus anticlockwise roundabouts

    def add_feature(self, feature: Feature) -> None:
        points = feature.points
        if "highway" not in feature.tags or len(points) < 2:
            return
        self.road_count += 1
        if feature.tags.get("junction") == "roundabout" and len(points) > 2:
            a, b, c = points[0], points[len(points) // 3], points[2 * len(points) // 3]
            cross_product = (b.lon - a.lon) * (c.lat - b.lat) - (b.lat - a.lat) * (c.lon - b.lon)
            self.clockwise_margin += -1 if cross_product > 0 else 1

    @property
    def drives_on_right(self) -> bool:
        return self.clockwise_margin <= 0


def build_tiles(extract: Path, map_directory: Path, temp_directory: Path, road_statistics: RoadStatistics) -> None:
    """Build the routing tiles for `extract` in `map_directory`. Raise CarAssistError if Valhalla fails."""
    (map_directory / TILES_DIRECTORY_NAME).mkdir()
    config = build_valhalla_config(map_directory)
    admin_database = temp_directory.resolve() / "admin.sqlite"
    config["mjolnir"].update(include_bicycle=False, include_pedestrian=False, admin=str(admin_database))
    config_file = write_valhalla_config(config, temp_directory)
    # Valhalla numbers roundabout exits by driving side, which it derives from a complete country boundary.
    # A regional extract has none, so supply one synthetic country that covers the Earth.
    _run_valhalla_tool("valhalla_build_admins", config_file, _write_global_boundary(temp_directory))
    set_driving_side(admin_database, road_statistics.drives_on_right)
    _run_valhalla_tool("valhalla_build_tiles", config_file, extract)


def _write_global_boundary(temp_directory: Path) -> Path:
    path = temp_directory / "country.osm.pbf"
    corners = [(-179.999, -89.0), (179.999, -89.0), (179.999, 89.0), (-179.999, 89.0)]
    tags = {"type": "boundary", "boundary": "administrative", "admin_level": "2", "name": "Earth"}
    with osmium.SimpleWriter(path) as writer:
        for node_id, corner in enumerate(corners, 1):
            writer.add_node(mutable.Node(id=node_id, location=corner))
        writer.add_way(mutable.Way(id=1, nodes=[1, 2, 3, 4, 1]))
        writer.add_relation(mutable.Relation(id=1, members=[("w", 1, "outer")], tags=tags))
    return path


def _run_valhalla_tool(program: str, config_file: Path, extract: Path) -> None:
    from valhalla import PYVALHALLA_DIR

    command = [PYVALHALLA_DIR / "bin" / program, "-c", config_file.resolve(), extract.resolve()]
    environment = dict(os.environ)
    if (library_directory := PYVALHALLA_DIR.parent / "pyvalhalla.libs").is_dir():  # Windows finds DLLs through PATH
        environment["PATH"] = os.pathsep.join([str(library_directory.resolve()), *os.get_exec_path()])
    result = subprocess.run(
        command, cwd=config_file.parent, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    if result.returncode:
        last_error_line = result.stderr.decode(errors="replace").strip().rpartition("\n")[2].strip()
        raise CarAssistError(
            f"Cannot build the routing tiles: {last_error_line or f'{program} exited with status {result.returncode}'}."
        )
