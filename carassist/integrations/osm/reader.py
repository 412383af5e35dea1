"""Reads the nodes, ways and relations of an extract that may be places, addresses or named streets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import osmium
from osmium.filter import KeyFilter

from carassist.core.geo import Point
from carassist.integrations.osm.tags import FILTER_KEYS, Tags, parse_listing

_PLACEHOLDER_POINT = Point(0, 0)


@dataclass(frozen=True)
class Feature:
    tags: Tags
    points: Sequence[Point]  # a node has exactly one

    @property
    def centre(self) -> Point:
        lats, lons = zip(*self.points, strict=True)
        return Point((min(lats) + max(lats)) / 2, (min(lons) + max(lons)) / 2)

    @property
    def radius(self) -> float:
        """Half the diagonal of the bounding box, in metres."""
        lats, lons = zip(*self.points, strict=True)
        return Point(min(lats), min(lons)).distance_to(Point(max(lats), max(lons))) / 2


def convert_to_pbf(path: Path, temp_directory: Path) -> Path:
    """Return `path` if it is a PBF file, else a PBF copy in `temp_directory`.

    Valhalla reads only PBF, and the other formats are too slow for the three passes over the file.
    """
    if path.suffix == ".pbf":
        return path
    with osmium.SimpleWriter(temp_directory / "converted.osm.pbf") as writer:
        source = osmium.io.File(path, "".join(path.suffixes[-2:]).lower().lstrip("."))
        osmium.apply(osmium.io.Reader(source), writer)
    return temp_directory / "converted.osm.pbf"


def read_features(path: Path, temp_directory: Path) -> Iterator[Feature]:
    """Yield the features in `path`. Node locations are stored in `temp_directory` to bound memory use."""
    relations = _read_area_relations(path)
    member_way_ids = {way for _, way_ids in relations for way in way_ids}
    storage = f"sparse_file_array,{temp_directory / 'nodes'}"
    reader = osmium.FileProcessor(path, osmium.osm.NODE | osmium.osm.WAY).with_locations(storage)
    for item in reader.with_filter(KeyFilter(*FILTER_KEYS)):
        assert isinstance(item, osmium.osm.Node | osmium.osm.Way)
        locations = [item.location] if isinstance(item, osmium.osm.Node) else [node.location for node in item.nodes]
        if points := _to_points(locations):
            yield Feature(dict(item.tags), points)
    points_by_way = _read_way_points(path, member_way_ids, reader.node_location_storage)
    for tags, way_ids in relations:
        # A relation clipped by the extract's boundary is located by its remaining members.
        if points := [point for way in way_ids for point in points_by_way.get(way, ())]:
            yield Feature(tags, points)


def _read_area_relations(path: Path) -> list[tuple[Tags, list[int]]]:
    relations: list[tuple[Tags, list[int]]] = []
    for relation in osmium.FileProcessor(path, osmium.osm.RELATION).with_filter(KeyFilter(*FILTER_KEYS)):
        assert isinstance(relation, osmium.osm.Relation)
        # Ignore the `place` tag: a town's node marks its centre, but its boundary's centre may be offshore.
        tags = {key: value for key, value in relation.tags if key != "place"}
        is_area = tags.get("type") in ("multipolygon", "site", "building", "boundary")
        if is_area and ("addr:housenumber" in tags or parse_listing(tags, _PLACEHOLDER_POINT)):
            relations.append((tags, [member.ref for member in relation.members if member.type == "w"]))
    return relations


def _read_way_points(path: Path, way_ids: set[int], node_locations: Any) -> dict[int, list[Point]]:
    tracker = osmium.IdTracker()
    for way in way_ids:
        tracker.add_way(way)
    locator = osmium.NodeLocationsForWays(node_locations)
    locator.ignore_errors()
    reader = osmium.FileProcessor(path, osmium.osm.WAY).with_filter(tracker.id_filter()).with_filter(locator)
    return {
        way.id: _to_points([node.location for node in way.nodes]) for way in reader if isinstance(way, osmium.osm.Way)
    }


def _to_points(locations: Sequence[osmium.osm.Location]) -> list[Point]:
    return [Point(location.lat, location.lon) for location in locations if location.valid()]
