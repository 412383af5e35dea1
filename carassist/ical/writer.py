"""Serialize stored events as an iCalendar file, with the `icalendar` library."""

import os
import tempfile
from collections.abc import Iterable
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

from carassist.core.errors import CarAssistError
from carassist.ical.components import Component, ContentLine, load_components, make_text_line
from carassist.ical.times import get_iana_timezone, to_utc_time

MAX_LINE_OCTETS = 75
PRODUCT_ID = "-//carassist//EN"

_HEADER = [ContentLine("VERSION", "2.0"), ContentLine("PRODID", PRODUCT_ID)]


def serialize_calendar(texts: Iterable[str]) -> bytes:
    """Return the stored `texts` as one VCALENDAR, with a VTIMEZONE for every time zone that they use."""
    zones: dict[str, Component] = {}
    first_years: dict[str, int] = {}
    events = []
    for text in texts:
        components = load_components(text)
        new_tzids = {
            zone.get_text("TZID"): _register_timezone(zone, zones) for zone in components if zone.name == "VTIMEZONE"
        }
        for event in (component for component in components if component.name == "VEVENT"):
            for index, line in enumerate(event.lines):
                if (tzid := line.get_parameter("TZID")) in new_tzids:
                    event.lines[index] = (
                        line.with_parameter("TZID", new_tzids[tzid]) if new_tzids[tzid] != tzid else line
                    )
                elif tzid and get_iana_timezone(tzid) and line.value[:4].isdecimal():
                    first_years[tzid] = min(int(line.value[:4]), first_years.get(tzid, 9999))
            if not event.get_line("DTSTAMP"):  # required, but some clients omit it
                event.set_line(to_utc_time(datetime.now(UTC)).to_line("DTSTAMP"))
            events.append(event)
    generated = [_generate_vtimezone(tzid, min(max(year, 1970), 2036)) for tzid, year in sorted(first_years.items())]
    return _fold_lines(Component("VCALENDAR", _HEADER, [*generated, *zones.values(), *events]).iter_lines())


def write_calendar(path: Path, texts: Iterable[str]) -> None:
    """Write the stored `texts` to `path` atomically, with mode 0600."""
    content = serialize_calendar(texts)
    try:
        target = path.resolve()  # a symbolic link stays a link
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".carassist-") as temporary_directory:
            temporary_path = Path(temporary_directory) / path.name
            temporary_path.touch(0o600)
            with temporary_path.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(target)
    except OSError as error:
        raise CarAssistError(f"Cannot write {path}: {error.strerror}.") from None


def _fold_lines(lines: Iterable[str]) -> bytes:
    """Encode `lines` as UTF-8 with CRLF endings, folding those longer than MAX_LINE_OCTETS."""
    from icalendar.parser import Contentline  # deferred: the import takes over 100 ms

    folded_lines = []
    for line in lines:
        encoded = line.encode()
        # `to_ical` loops over every character, so short lines skip it.
        folded_lines.append(encoded if len(encoded) <= MAX_LINE_OCTETS else Contentline(line).to_ical())
    return b"\r\n".join(folded_lines) + b"\r\n"


def _register_timezone(zone: Component, registered: dict[str, Component]) -> str:
    """Add `zone` to `registered` and return its TZID, which gets a suffix if a different definition has it."""
    name = zone.get_text("TZID")
    while name in registered and registered[name].children != zone.children:
        name += " 2"
        zone.set_line(make_text_line("TZID", name))
    registered[name] = zone
    return name


@cache
def _generate_vtimezone(tzid: str, first_year: int) -> Component:
    from icalendar import Timezone

    timezone = Timezone.from_tzid(tzid, first_date=date(first_year, 1, 1))
    return load_components("\n".join(timezone.content_lines()))[0]
