"""Store fixtures and calendar helpers for a driver in Madison on Monday 2027-06-07 at 08:00."""

import io
import sys
import uuid
from dataclasses import replace
from datetime import datetime, timedelta
from subprocess import CompletedProcess
from zoneinfo import ZoneInfo

import pytest

from carassist.cli.app import main
from carassist.config.settings import Settings
from carassist.core.geo import Point
from carassist.domain.records import AddEvent, CalendarEntry, CancelEvent, ChangeEvent, UndoableTransaction
from carassist.ical.reader import parse_calendar
from carassist.storage.factory import open_store

ZONE = ZoneInfo("America/Chicago")
NOW = "2027-06-07T08:00"
MADISON = Point(43.0731, -89.4012)


def make_settings(home, **overrides):
    return Settings(**{"home": home, "now": NOW, "timezone": ZONE, "position": MADISON, **overrides})


@pytest.fixture
def driver_settings(tmp_path):
    return make_settings(tmp_path / "home")


@pytest.fixture
def store(driver_settings):
    with open_store(driver_settings) as opened_store:
        yield opened_store


@pytest.fixture
def command(monkeypatch, capsys):
    """Return a function that runs the CLI in-process, with the same home directory as the `store` fixture."""

    def run(*arguments, stdin_text=""):
        monkeypatch.setattr(sys, "argv", ["carassist", "--now", NOW, *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin_text))
        with pytest.raises(SystemExit) as exit_info:
            main()
        return CompletedProcess(arguments, exit_info.value.code, *capsys.readouterr())

    monkeypatch.setenv("CARASSIST_TIMEZONE", ZONE.key)
    return run


def parse_local_time(text):
    """Parse a time in ZONE such as "06-08 15:00". The year defaults to 2027."""
    return datetime.fromisoformat(text if text[:4].isdecimal() else f"2027-{text}").replace(tzinfo=ZONE)


def make_vevent(title, start="20270608T150000", *lines, uid=None):
    dtstart = f"DTSTART;TZID={ZONE.key}:{start}" if start[0].isdecimal() else f"DTSTART{start}"
    duration = [] if any(line.startswith(("DTEND", "DURATION")) for line in lines) else ["DURATION:PT1H"]
    return "\r\n".join(
        ["BEGIN:VEVENT", f"UID:{uid or title}", f"SUMMARY:{title}", dtstart, *duration, *lines, "END:VEVENT"]
    )


def make_ics(*components):
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:test", *components, "END:VCALENDAR", ""]).encode()


def import_events(store, *components):
    file = parse_calendar(make_ics(*components), "test.ics")
    assert not file.errors
    return store.importer.import_file_events(file.events)


def list_agenda(store, first="06-01", last="07-01"):
    return [
        f"{occurrence.entry.start:%m-%d %H:%M} {occurrence.entry.title}"
        for occurrence in store.calendar.find_between(parse_local_time(first), parse_local_time(last))
    ]


def find_occurrence(store, title, since="06-01"):
    return next(
        occurrence
        for occurrence in store.calendar.find_between(parse_local_time(since), parse_local_time("12-31"))
        if occurrence.entry.title == title
    )


def add_event(store, title, start="06-08 15:00", **fields):
    entry = CalendarEntry(
        title,
        parse_local_time(start),
        parse_local_time(start) + timedelta(hours=0 if fields.get("reminder") else 1),
        **fields,
    )
    store.apply([UndoableTransaction(f"adding {title}", (AddEvent(str(uuid.uuid4()), entry),))])


def change_event(store, occurrence, start=None, whole_series=False, **fields):
    if start:
        fields |= {
            "start": parse_local_time(start),
            "end": parse_local_time(start) + (occurrence.entry.end - occurrence.entry.start),
        }
    store.apply(
        [UndoableTransaction("changing", (ChangeEvent(occurrence, replace(occurrence.entry, **fields), whole_series),))]
    )


def cancel_event(store, occurrence, whole_series=False):
    store.apply([UndoableTransaction("cancelling", (CancelEvent(occurrence, whole_series),))])
