"""Content-line parsing and serialization, including input that `icalendar` alone rejects or rewrites."""

import subprocess
import sys

import pytest

from carassist.ical.components import load_components
from carassist.ical.reader import parse_calendar
from carassist.ical.writer import MAX_LINE_OCTETS, serialize_calendar


def make_calendar(*lines, newline=b"\r\n"):
    header = [b"BEGIN:VCALENDAR", b"BEGIN:VEVENT", b"DTSTART:20270608T150000Z"]
    return newline.join([*header, *lines, b"END:VEVENT", b"END:VCALENDAR"])


def parse_vevent(data):
    (text,) = parse_calendar(data, "test.ics").events.values()
    return load_components(text)[0]


@pytest.mark.parametrize("newline", [b"\r\n", b"\n", b"\r"])
def test_reader_unfolds_split_multibyte_character(newline):
    data = make_calendar(b"SUMMARY:Caf\xc3", b" \xa9", newline=newline)
    assert parse_vevent(data).get_text("SUMMARY") == "Café"


@pytest.mark.parametrize("continuation", ["Note to self: call", "Überblick: call", "no separator"])
def test_reader_joins_unescaped_line_break(continuation):
    data = make_calendar(b"DESCRIPTION:First", continuation.encode())
    assert parse_vevent(data).get_text("DESCRIPTION") == f"First\n{continuation}"


@pytest.mark.parametrize(
    "line",
    [
        b'ATTENDEE;CN=Ana "AJ" Lee;RSVP:mailto:ana@example.org',
        b'X-LINK;x-b="a:b";X-A=c:C:\\Notes,1',
        b"DESCRIPTION:" + "é\\, ☕".encode() * 40,
    ],
)
def test_unedited_line_is_exported_verbatim(line):
    exported = serialize_calendar(parse_calendar(make_calendar(line), "test.ics").events.values())
    assert line in exported.replace(b"\r\n ", b"").split(b"\r\n")
    assert max(map(len, exported.split(b"\r\n"))) <= MAX_LINE_OCTETS


def test_generated_uid_matches_previously_stored_uid():
    assert (
        parse_vevent(make_calendar(b"SUMMARY:Dentist")).get_text("UID") == "ad1b8c5a67be27858b766987fa32558f@carassist"
    )


def test_editing_stored_event_does_not_import_icalendar():
    script = """
import sys
from datetime import UTC, datetime
from carassist.domain.records import CalendarEntry
from carassist.ical import edits, reader, series, writer
now = datetime.now(UTC)
series.Series.from_text(edits.create_event("uid", CalendarEntry("Dentist", now, now), now)).validate()
assert "icalendar" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
