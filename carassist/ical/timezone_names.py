"""Resolve the TZID values that calendar clients write to IANA time zone names."""

import re
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from carassist.core.text import normalize_text
from carassist.ical.times import get_iana_timezone

_OFFSET_PATTERN = re.compile(r"\(?(?:GMT|UTC) ?(?:([+-])(\d\d?)(?:[:.]?(\d\d))?)?\)?", re.IGNORECASE)
# Locations in Windows display names that occur in no IANA or Windows time zone name.
_EXTRA_LOCATIONS = {
    "beijing": "Asia/Shanghai",
    "new delhi": "Asia/Kolkata",
    "abu dhabi": "Asia/Dubai",
    "brasilia": "America/Sao_Paulo",
    "wellington": "Pacific/Auckland",
    "arizona": "America/Phoenix",
    "hawaii": "Pacific/Honolulu",
    "saskatchewan": "America/Regina",
}


def resolve_timezone_name(tzid: str) -> str | None:
    """Resolve an IANA or Windows name, also in the forms "/mozilla.org/20070129_1/Europe/Paris" and "utc"."""
    if get_iana_timezone(tzid):
        return tzid
    segments = tzid.strip(' ":').split("/")
    suffixes = (normalize_text("/".join(segments[index:])) for index in range(len(segments)))
    return next(
        (
            _load_timezone_names()[suffix]
            for suffix in suffixes
            if suffix in _load_timezone_names() and not re.search(r"[+-] ?\d", tzid)
        ),
        None,
    )


def resolve_display_name(tzid: str) -> str | None:
    """Resolve a name such as "(UTC+01:00) Amsterdam, Berlin" by a location in it, or by an unlabelled offset."""
    match = _OFFSET_PATTERN.match(tzid.strip())
    sign, hours, minutes = match.groups() if match else ("", "", "")
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
    label = tzid.strip()[match.end() :] if match else tzid
    for location in filter(None, map(normalize_text, re.split("[,;:()/]", label))):
        windows_name = f"{location.removesuffix(' time').removesuffix(' daylight')} standard time"
        key = (
            _EXTRA_LOCATIONS.get(location)
            or _load_timezone_names().get(windows_name)
            or _load_timezone_cities().get(location)
        )
        if key and (not match or _get_standard_offset(key) == offset):
            return key
    if match and not int(minutes or 0) and not re.search("[A-Za-z]", label):
        key = f"Etc/GMT{-offset // timedelta(hours=1):+d}"  # Etc/GMT names invert the sign
        return key if get_iana_timezone(key) else None
    return None


def _get_standard_offset(key: str) -> timedelta:
    year = datetime.now().year
    return min(datetime(year, month, 1, tzinfo=ZoneInfo(key)).utcoffset() or timedelta() for month in (1, 7))


@cache
def _load_timezone_names() -> dict[str, str]:
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    windows_names = {normalize_text(name): key for name, key in WINDOWS_TO_OLSON.items() if get_iana_timezone(key)}
    return {**windows_names, **{normalize_text(key): key for key in sorted(available_timezones())}}


@cache
def _load_timezone_cities() -> dict[str, str]:
    return {
        normalize_text(key.rpartition("/")[2]): key for key in sorted(available_timezones(), reverse=True) if "/" in key
    }
