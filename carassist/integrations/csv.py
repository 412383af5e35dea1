"""Imports the user's places from CSV, accepting the encodings and delimiters that spreadsheets export."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from carassist.config.coordinates import parse_angle, parse_point
from carassist.core.encoding import decode_text
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.core.text import normalize_text
from carassist.domain.records import Place
from carassist.integrations.files import ImportReport, read_file_with_size_limit
from carassist.storage.places.categories import resolve_category
from carassist.storage.store import Store

_MAX_HEADER_LINE = 20
_COLUMN_ALIASES = {
    "name": ("name", "title", "place", "placename"),
    "category": ("category", "type", "kind"),
    "latitude": ("latitude", "lat", "y"),
    "longitude": ("longitude", "lon", "lng", "long", "x"),
    "position": (
        "wkt",
        "coordinates",
        "coords",
        "latlon",
        "latlng",
        "latlong",
        "latitudelongitude",
        "position",
        "gps",
        "geometry",
        "location",
    ),
    "address": ("address", "streetaddress"),
    "phone": ("phone", "telephone", "phonenumber", "tel"),
    "hours": ("openinghours", "hours"),
    "cuisine": ("cuisine",),
    "brand": ("brand",),
}
_REQUIRED_COLUMN_SETS = ({"name", "latitude", "longitude"}, {"name", "position"})


class InvalidRow(NamedTuple):
    name: str  # empty if it is unknown
    message: str


def import_places(path: Path, store: Store) -> ImportReport:
    """Atomically replace the places that `path` brought before with its valid rows, and name the other rows."""
    places, invalid_rows = read_places(path)
    if not places:
        raise CarAssistError(invalid_rows[0].message if invalid_rows else f"{path.name} has a header but no places.")
    added_count, moved_count, removed = store.place_lists.replace(path, places, [row.name for row in invalid_rows])
    known_count = len(places) - added_count - moved_count
    counts = {"moved": moved_count, "removed": len(removed), "left out": len(invalid_rows)}
    summary = f"{added_count} new place{'s' * (added_count != 1)}" + f" ({known_count} already known)" * (
        known_count > 0
    )
    return ImportReport(
        ", ".join([summary, *(f"{count} {label}" for label, count in counts.items() if count)]),
        (
            *(row.message for row in invalid_rows),
            *(f"Removed {store.places.format_label(place)}, which the list lacks." for place in removed),
        ),
    )


def read_places(path: Path) -> tuple[list[Place], list[InvalidRow]]:
    """Parse the rows of `path`. Raise CarAssistError if it has no header."""
    lines = io.StringIO(decode_text(read_file_with_size_limit(path), path.name), newline=None).readlines()
    header_line_count, delimiter, columns = _find_header(lines, path)
    places, invalid_rows = [], []
    for line_number, cells in _iter_rows(lines, header_line_count, delimiter):
        if cells is not None and (
            not any(cells) or _map_columns(cells) == columns or (cells[0].startswith("#") and not any(cells[1:]))
        ):
            continue
        row = dict(zip(columns, cells or (), strict=False))
        try:
            if cells is None:
                raise ValueError("a quoted value is not closed, or text follows its closing quote")
            if any(cells[len(columns) :]):
                row = {}
                raise ValueError(f"more values than headings; put quotes around a value that contains {delimiter!r}")
            places.append(_parse_place(row))
        except ValueError as error:
            invalid_rows.append(InvalidRow(row.get("name", ""), f"{path.name}, line {line_number}: {error}."))
    return places, invalid_rows


def _iter_rows(lines: list[str], index: int, delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """Yield (first line number, cells) from `lines[index]` on. A malformed row has no cells, and spans one line."""
    while index < len(lines):
        remaining_lines = map(lines.__getitem__, range(index, len(lines)))
        reader = csv.reader(remaining_lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, line_count = [" ".join(cell.split()) for cell in next(reader)], reader.line_num
        except csv.Error:
            cells, line_count = None, 1
        yield index + 1, cells
        index += line_count


def _find_header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """Return the header's 1-based line number, the delimiter and the column names."""
    for line_number, line in enumerate(lines[:_MAX_HEADER_LINE], 1):
        for delimiter in ",;\t|":
            columns = _map_columns(line.split(delimiter))
            if any(required.issubset(columns) for required in _REQUIRED_COLUMN_SETS):
                return line_number, delimiter, _map_columns(next(csv.reader([line], delimiter=delimiter)))
    raise CarAssistError(f"{path.name} has no header row with the columns name, latitude and longitude (or WKT).")


def _map_columns(headings: list[str]) -> list[str]:
    """Map each heading to a column name, or "". If two headings are aliases of one column, the earlier alias wins."""
    normalized = [normalize_text(re.sub(r"\(.*\)", "", heading)).replace(" ", "") for heading in headings]
    columns = {next(filter(normalized.__contains__, names), None): column for column, names in _COLUMN_ALIASES.items()}
    return [columns.get(heading, "") for heading in normalized]


def _parse_place(row: dict[str, str]) -> Place:
    row = {column: value for column, value in row.items() if value.lower() not in ("n/a", "na", "null", "-", "#n/a")}
    name, category = row.get("name", ""), row.get("category", "")
    if not name and not category:
        raise ValueError("a place needs a name or a category")
    if not category and normalize_text(name) in ("home", "work"):
        category = name
    if row.get("position") and not (row.get("latitude") or row.get("longitude")):
        point = parse_point(row["position"])
    else:
        point = Point(
            parse_angle(row.get("latitude", ""), "latitude"), parse_angle(row.get("longitude", ""), "longitude")
        )
    details = {column: row.get(column, "") for column in ("address", "phone", "hours", "cuisine", "brand")}
    return Place(name, resolve_category(category), point, **details)
