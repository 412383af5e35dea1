"""Parsers for coordinates in decimal degrees, degrees and minutes, WKT and geo: URIs. Each raises ValueError."""

import re
from typing import Literal

from carassist.core.geo import Point

_AXES = {"latitude": (90, "NS"), "longitude": (180, "EW")}
_NUMBER = r"\d+(?:[.,]\d*)?"
_ANGLE_PATTERN = re.compile(
    rf"(?P<prefix>[NSEW]?) ?(?P<sign>[-+]?)(?P<degrees>(?:{_NUMBER}|\.\d+)(?:E[-+]?\d+)?)"
    rf"(?:(?: ?[°:] ?| )(?P<minutes>{_NUMBER})(?:(?: ?[':] ?| )(?P<seconds>{_NUMBER}) ?\"?| ?'?)| ?°?)"
    r" ?(?P<suffix>[NSEW]?)"
)
_WKT_POINT_PATTERN = re.compile(r"POINT ?Z?M? ?\( ?(\S+) (\S+?)(?: \S+?){0,2} ?\)")
_GEO_URI_PATTERN = re.compile(r"GEO:([^,]+),([^,;?]+).*")
_SYMBOLS = str.maketrans("\u2212\u2013\u00ba\u02da\u2032\u2019\u2033\u201d", "--°°''\"\"")
_MAX_TEXT_LENGTH = 200


def parse_angle(text: str, axis: Literal["latitude", "longitude"]) -> float:
    """Parse `text`, such as "-89.4", "89,4° W" or "W 89°24'", as signed degrees on `axis`."""
    max_degrees, hemispheres = _AXES[axis]
    error = ValueError(f"the {axis} must be degrees from -{max_degrees} to {max_degrees}, not {text[:40]!r}")
    if not (match := _ANGLE_PATTERN.fullmatch(_normalize_symbols(text))):
        raise error
    parts = [match[name].replace(",", ".") for name in ("degrees", "minutes", "seconds") if match[name]]
    degrees = sum(float(part) / 60**index for index, part in enumerate(parts))
    hemisphere = match["prefix"] + match["suffix"]
    if (
        degrees > max_degrees
        or hemisphere not in ("", *hemispheres)
        or (match["sign"] == "-" and hemisphere == hemispheres[0])
        or any("." in part for part in parts[:-1])
        or any(float(part) >= 60 for part in parts[1:])
    ):
        raise error
    return -degrees if match["sign"] == "-" or hemisphere == hemispheres[1] else degrees


def parse_point(text: str) -> Point:
    """Parse a latitude followed by a longitude, or a WKT point, which has the longitude first."""
    normalized = _normalize_symbols(text)
    if match := _WKT_POINT_PATTERN.fullmatch(normalized):
        return Point(parse_angle(match[2], "latitude"), parse_angle(match[1], "longitude"))
    if match := _GEO_URI_PATTERN.fullmatch(normalized):
        return Point(parse_angle(match[1], "latitude"), parse_angle(match[2], "longitude"))
    normalized, points = normalized.strip("()[] "), set()
    # A comma may also be a decimal mark, and a space may precede minutes.
    for separator in (" ?; ?", " ?, ", " ?," if normalized.count(",") == 1 else ";", " "):
        for match in re.finditer(separator, normalized):
            try:
                latitude, longitude = normalized[: match.start()], normalized[match.end() :]
                points.add(Point(parse_angle(latitude, "latitude"), parse_angle(longitude, "longitude")))
            except ValueError:
                continue
        if points:
            break
    if len(points) != 1:
        raise ValueError(
            "expected latitude (first, from -90 to 90) and longitude (from -180 to 180) in degrees,"
            " such as 43.0731,-89.4012"
        )
    return points.pop()


def _normalize_symbols(text: str) -> str:
    return " ".join(text[:_MAX_TEXT_LENGTH].upper().translate(_SYMBOLS).replace("''", '"').split())
