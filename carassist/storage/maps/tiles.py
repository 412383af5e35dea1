"""Valhalla configuration for the routing tiles in a map directory."""

import json
import sqlite3
from contextlib import closing
from copy import deepcopy
from pathlib import Path
from typing import Any

from carassist.storage.maps.directory import TILES_DIRECTORY_NAME


def build_valhalla_config(map_directory: Path) -> dict[str, Any]:
    """Return the Valhalla config for `map_directory`.

    It is never persisted, because it contains absolute paths and the home directory can be moved.
    """
    from valhalla import get_config

    config = deepcopy(get_config(tile_extract="", tile_dir=map_directory / TILES_DIRECTORY_NAME, verbose=False))
    for key in ("admin", "timezone", "landmarks", "traffic_extract", "transit_dir", "transit_feeds_dir"):
        config["mjolnir"].pop(key, None)  # their defaults point outside the home directory
    config["additional_data"].pop("elevation", None)
    config["mjolnir"]["max_cache_size"] = 200_000_000
    return config


def write_valhalla_config(config: dict[str, Any], temp_directory: Path) -> Path:
    """Write `config` as JSON in `temp_directory` and return the file's path."""
    path = temp_directory / "valhalla.json"
    path.write_text(json.dumps(config), "utf-8")
    return path


def set_driving_side(admin_database: Path, drives_on_right: bool) -> None:
    """Set the driving side of every area in `admin_database`, the output of valhalla_build_admins."""
    with closing(sqlite3.connect(admin_database)) as connection, connection:
        connection.execute("UPDATE admins SET drive_on_right = ?", (drives_on_right,))
