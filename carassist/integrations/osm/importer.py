"""Imports an OpenStreetMap extract as the active map: a place database and Valhalla routing tiles."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from carassist.core.errors import CarAssistError
from carassist.integrations.osm.reader import Feature, convert_to_pbf, read_features
from carassist.integrations.osm.roads import RoadStatistics, build_tiles
from carassist.integrations.osm.tags import (
    parse_address_listing,
    parse_listing,
    parse_names,
    parse_postcode,
    parse_street_name,
)
from carassist.storage.maps.directory import MAP_ATTRIBUTION, stage_map_directory
from carassist.storage.maps.writer import MapWriter
from carassist.storage.places.categories import pluralize
from carassist.storage.places.terms import ADDRESS, POSTCODE, STREET, Listing


def import_map(source: str | Path, home: Path) -> str:
    """Replace the map under `home` with the extract at `source`, a path or an HTTP(S) URL. Return a summary."""
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    try:
        with (
            progress,
            stage_map_directory(home) as map_directory,
            tempfile.TemporaryDirectory(dir=map_directory) as temp_directory,
        ):
            is_url = str(source).lower().startswith(("http://", "https://"))
            path = _download_extract(str(source), Path(temp_directory), progress) if is_url else Path(source)
            counts, roads_summary = _import_extract(path, map_directory, Path(temp_directory), progress)
    except (OSError, sqlite3.Error) as error:
        raise CarAssistError(f"Cannot import {source}: {getattr(error, 'strerror', None) or error}.") from error
    except KeyboardInterrupt:
        raise CarAssistError("The import was interrupted. The map is unchanged.") from None
    street_count, address_count = counts.pop(STREET, 0), counts.pop(ADDRESS, 0)
    counts.pop(POSTCODE, None)
    places_summary = _format_count(sum(counts.values()), "place")
    streets_summary, addresses_summary = _format_count(street_count, "street"), _format_count(address_count, "address")
    return f"{places_summary}, {streets_summary} and {addresses_summary}, {roads_summary}. {MAP_ATTRIBUTION}"


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else pluralize(noun)}"


def _download_extract(url: str, temp_directory: Path, progress: Progress) -> Path:
    try:
        path = temp_directory / (Path(urlsplit(url).path).name or "extract.osm.pbf")
        with httpx.stream("GET", url, follow_redirects=True, timeout=30) as response, path.open("wb") as file:
            if response.is_error:
                raise CarAssistError(f"{url} returned HTTP {response.status_code} {response.reason_phrase}.")
            task = progress.add_task("Downloading", total=int(response.headers.get("content-length", 0)) or None)
            for chunk in response.iter_bytes():
                progress.advance(task, file.write(chunk))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise CarAssistError(f"Cannot download {url}: {error}.") from error
    return path


def _import_extract(
    path: Path, map_directory: Path, temp_directory: Path, progress: Progress
) -> tuple[dict[str, int], str]:
    path.open("rb").close()  # raises OSError with the system's message if the file is unreadable
    road_statistics = RoadStatistics()
    try:
        extract = convert_to_pbf(path, temp_directory)
        counts = _import_places(extract, map_directory, temp_directory, road_statistics, progress)
    except (RuntimeError, ValueError) as error:
        raise CarAssistError(f"{path.name} is truncated or is not an OpenStreetMap extract ({error}).") from error
    if not counts:
        raise CarAssistError(f"{path.name} contains no places or streets. It may be truncated.")
    return counts, _import_roads(extract, map_directory, temp_directory, road_statistics, progress)


def _import_places(
    path: Path, map_directory: Path, temp_directory: Path, road_statistics: RoadStatistics, progress: Progress
) -> dict[str, int]:
    with closing(MapWriter(map_directory)) as writer:
        task = progress.add_task("Reading the extract", total=None)  # osmium reports no progress
        for feature in read_features(path, temp_directory):
            road_statistics.add_feature(feature)
            _stage_feature(feature, writer)
        progress.remove_task(task)
        return writer.write(_track_merge_progress(writer, progress))


def _stage_feature(feature: Feature, writer: MapWriter) -> None:
    if len(feature.points) > 1 and (street := parse_street_name(feature.tags)):
        writer.add_street(street, feature.points, parse_names(feature.tags)[1:])
    if listing := parse_listing(feature.tags, centre := feature.centre):
        writer.add(listing, feature.radius)
    elif house := parse_address_listing(feature.tags, centre):
        writer.add(house)
    if postcode := parse_postcode(feature.tags):
        writer.add_postcode(postcode, centre)


def _track_merge_progress(writer: MapWriter, progress: Progress) -> Iterator[Listing]:
    task = progress.add_task("Indexing places", total=writer.staged_count)
    for merged_count, listing in writer.iter_merged_listings():
        progress.advance(task, merged_count)
        yield listing


def _import_roads(
    path: Path, map_directory: Path, temp_directory: Path, road_statistics: RoadStatistics, progress: Progress
) -> str:
    if not road_statistics.road_count:
        return "without roads (the extract has none)"
    progress.add_task("Building roads", total=None)
    build_tiles(path, map_directory, temp_directory, road_statistics)
    return "with roads"
