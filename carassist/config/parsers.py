"""Parsers for setting values. Each raises ValueError with the expected format."""

import re
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from carassist.config.coordinates import parse_point
from carassist.core.geo import Point

_SCHEMELESS_URL_PATTERN = re.compile(
    r"(?i)(?:[^/@\s]+@)?"
    r"(?:localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\]|[a-z][\w-]+(?=:\d)"
    r"|(?:[\w-]+\.)+(?!(?:ics|ical|icalendar|zip|csv|tsv|json|txt|osm|pbf|vcs)$)[a-z]{2,})(?::\d+)?(?:[/\\?]|$)"
)


def is_url(text: str) -> bool:
    """Return True for a URL, even without a scheme ("caldav.icloud.com"), and False for a path such as "work.ics"."""
    return bool(re.search(r"(?i)[a-z]{2}:/", text) or _SCHEMELESS_URL_PATTERN.match(text))


def parse_datetime(value: Any) -> datetime:
    """Parse an ISO 8601 timestamp whose year is from 1901 to 8999."""
    try:
        timestamp = value if isinstance(value, datetime) else datetime.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError("expected an ISO 8601 time, such as 2027-06-07T08:00") from None
    if not 1900 < timestamp.year < 9000:
        raise ValueError("the year must be from 1901 to 8999")
    return timestamp


def parse_timezone(value: Any) -> ZoneInfo:
    """Parse an IANA time zone name, ignoring case and accepting spaces for underscores."""
    if isinstance(value, ZoneInfo):
        return value
    name = str(value).strip().replace(" ", "_")
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        matches = [key for key in available_timezones() if key.lower() == name.lower()]
    if not matches:
        raise ValueError("expected an IANA time zone, such as America/Chicago or Europe/London")
    return ZoneInfo(matches[0])


def parse_position(value: Any) -> Point:
    """Parse a latitude and longitude, given as text or as a pair."""
    return parse_point(", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value))
