"""The import, export and agenda commands."""

import json
import random
import zipfile
from datetime import date, timedelta

import pytest

from carassist.core.errors import CarAssistError
from carassist.ical.reader import parse_calendar
from carassist.ical.writer import serialize_calendar
from tests.support.store import change_event, find_occurrence, list_agenda, make_ics, make_vevent

DENTIST = make_vevent("Dentist", "20270608T150000", "LOCATION:Café Str. 1\\, Madison")
ALARM = "BEGIN:VALARM\r\nACTION:EMAIL\r\nTRIGGER:-P1D\r\nEND:VALARM"


@pytest.fixture
def import_file(tmp_path, command):
    def run_import(data, name="calendar.ics"):
        (tmp_path / name).write_bytes(data)
        return command("import", tmp_path / name)

    return run_import


def test_third_party_calendars_import_idempotently_and_round_trip(shared, tmp_path, command):
    def list_occurrences(home, case):
        last = date.fromisoformat(case["window_end"][:10]) - timedelta(1)
        window = ["--from", case["window_start"][:10], "--to", last]
        lines = command("agenda", "--json", "--timezone", "UTC", "--home", home, *window).stdout.splitlines()
        return sorted((event["start"][:19], event["title"]) for event in map(json.loads, lines))

    for name, case in json.loads((shared / "ics/expected.json").read_text("utf-8"))["files"].items():
        first, second, export = (tmp_path / f"{name}{suffix}" for suffix in (".1", ".2", ""))
        assert command("import", shared / "ics" / name, "--home", first).returncode == 0
        command("export", export, "--home", first)
        reimport_output = command("import", shared / "ics" / name, export, "--home", first).stdout
        assert "added" not in reimport_output and "updated" not in reimport_output, name
        command("import", export, "--home", second)
        assert list_occurrences(first, case) == list_occurrences(second, case), name
        if case["occurrences"] is not None:
            start_keys = ("corrected_start_utc", "start_utc", "date", "start_floating")
            expected = [occurrence for occurrence in case["occurrences"] if not occurrence.get("cancelled")]
            expected = [
                (next(filter(None, map(occurrence.get, start_keys)))[:19], occurrence["summary"].strip())
                for occurrence in expected
            ]
            assert list_occurrences(first, case) == sorted(expected), name


FILE_VARIANTS = {
    "clean": lambda data: data,
    "unix": lambda data: data.replace(b"\r\n", b"\n"),
    "old mac": lambda data: data.replace(b"\r\n", b"\r"),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "windows-1252": lambda data: data.decode().encode("cp1252"),
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "blank lines": lambda data: data.replace(b"\r\n", b"\r\n\r\n"),
    "trailing spaces": lambda data: data.replace(b"\r\n", b"  \r\n"),
    "lower case": lambda data: data.replace(b"DTSTART;TZID", b"dtstart;tzid").replace(b"VEVENT", b"vevent"),
    "folded inside a character": lambda data: data.replace("é".encode(), b"\xc3\r\n \xa9"),
    "title above": lambda data: b"My calendar\r\n" + data,
    "twice over": lambda data: data * 2,
    "windows zone": lambda data: data.replace(b"America/Chicago", b"Central Standard Time"),
    "display zone": lambda data: data.replace(b"America/Chicago", b'"(UTC-06:00) Central Time (US & Canada)"'),
    "mozilla zone": lambda data: data.replace(b"America/Chicago", b"/mozilla.org/20070129_1/America/Chicago"),
    "dashed time": lambda data: data.replace(b"20270608T150000", b"2027-06-08T15:00:00"),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_import_gives_same_event_for_each_file_variant(import_file, command, variant):
    result = import_file(FILE_VARIANTS[variant](make_ics(DENTIST)))
    assert (result.stdout, result.stderr) == ("calendar.ics: 1 added\n", "")
    assert json.loads(command("agenda", "--json", "--timezone", "Europe/London").stdout) == {
        "title": "Dentist",
        "start": "2027-06-08T21:00:00+01:00",
        "end": "2027-06-08T22:00:00+01:00",
        "location": "Café Str. 1, Madison",
    }


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"", "a.ics", "is empty"),
        (b"<html>Sign in</html>", "a.ics", "not an iCalendar file"),
        (b"BEGIN:VCARD\r\nEND:VCARD\r\n", "a.ics", "not an iCalendar file"),
        (make_ics(DENTIST, make_vevent("Second"))[:-60], "a.ics", "truncated"),
        (make_ics(make_vevent("Tick", "20270608T150000", "RRULE:FREQ=SECONDLY")), "a.ics", "repeats too often"),
        (make_ics(DENTIST), "a.json", "not valid JSON"),
        (b'{"results": []}', "a.json", "not a usable Open-Meteo forecast"),
        (b"PK", "a.zip", "not a readable zip"),
        (b"\x89PNG", "a.png", "Cannot tell what a.png holds"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_import_prints_one_error_and_changes_nothing_for_invalid_file(import_file, store, data, name, cause):
    result = import_file(data, name)
    assert (result.returncode, result.stderr.count("\n"), store.calendar.is_empty()) == (1, 1, True)
    assert cause in result.stderr


def test_import_rejects_whole_file_over_occurrence_limit(import_file, store, monkeypatch):
    monkeypatch.setattr("carassist.storage.calendar.reconciler.MAX_INSTANCE_COUNT", 500)
    result = import_file(make_ics(DENTIST, make_vevent("Daily", "20270608T150000", "RRULE:FREQ=DAILY")))
    assert "over the limit of 500 occurrences" in result.stderr
    assert store.calendar.is_empty()


def test_import_continues_after_missing_or_oversized_file(tmp_path, command, store):
    with (tmp_path / "huge.ics").open("wb") as huge:
        huge.truncate(100_000_001)
    (tmp_path / "good.ics").write_bytes(make_ics(DENTIST))
    result = command("import", *(tmp_path / name for name in ("huge.ics", "missing.ics", "good.ics")))
    assert all(cause in result.stderr for cause in ("over the limit of 100 MB", "No such file"))
    assert (result.returncode, list_agenda(store)) == (1, ["06-08 15:00 Dentist"])


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["20270231T100000"], "'20270231T100000' is not a date"),
        (["20270608T100000", "RRULE:FREQ=SECONDLY"], "repeats too often"),
        (["20270608T100000", "RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"], "a day that never comes"),
        (["20270608T100000", "RRULE:FREQ=SOMETIMES"], "malformed"),
        (["20270608T100000", "RRULE:FREQ=DAILY;INTERVAL=0"], "impossible interval"),
        (["20270608T100000", "DURATION:an hour"], "not a duration"),
    ],
)
def test_import_reports_invalid_event_and_keeps_others(import_file, store, lines, cause):
    result = import_file(make_ics(make_vevent("Broken", *lines), DENTIST))
    assert (result.returncode, result.stdout) == (0, "calendar.ics: 1 added, 1 left out\n")
    assert "'Broken'" in result.stderr and cause in result.stderr
    assert list_agenda(store) == ["06-08 15:00 Dentist"]


def test_parser_raises_only_carassist_error_for_fuzzed_files(store):
    rules = ["RRULE:FREQ=WEEKLY;BYDAY=TU,1WE;INTERVAL=2;UNTIL=20270901T000000Z", "EXDATE:20270622T200000Z", ALARM]
    moved = make_vevent("Yoga", "20270707T090000", "RECURRENCE-ID;RANGE=THISANDFUTURE:20270706T200000Z")
    valid_data, rng, event_count = make_ics(make_vevent("Yoga", "20270608T150000", *rules), moved), random.Random(3), 0
    for _ in range(300):
        data = bytearray(valid_data)
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(data))
            data[index : index + rng.randint(0, 3)] = rng.choice(
                [b"", b"0", b"9", b"99999", b"-", b";", b":", b"\n", b"\xff"]
            )
        try:
            calendar = parse_calendar(bytes(data), "garbled")
        except CarAssistError:
            continue
        event_count += len(events := calendar.events)
        store.importer.mirror_feed("feed:garbled", calendar)
        list_agenda(store)
        assert parse_calendar(serialize_calendar(events.values()), "export").events.keys() == events.keys()
    assert event_count > 100


def test_import_reads_zip_of_calendars(tmp_path, command, store):
    with zipfile.ZipFile(tmp_path / "takeout.zip", "w") as archive:
        archive.writestr("me.ics", make_ics(DENTIST))
        archive.writestr("club.ics", make_ics(make_vevent("Match")))
    assert command("import", tmp_path / "takeout.zip").stdout == "takeout.zip: 2 added\n"


def test_export_preserves_unused_properties_after_edit(import_file, command, store, tmp_path):
    unused_properties = ['X-APPLE-TRAVEL;X-TITLE="a;b":PT15M', "CATEGORIES:health,family", "CLASS:PRIVATE", ALARM]
    import_file(make_ics(make_vevent("Dentist", "20270608T150000", *unused_properties)))
    change_event(store, find_occurrence(store, "Dentist"), "06-08 16:00")
    command("export", tmp_path / "out.ics")
    text = (tmp_path / "out.ics").read_bytes().decode()
    assert all(f"{line}\r\n" in text for line in [*unused_properties, "BEGIN:VTIMEZONE"])
    assert "20270608T160000" in text


def test_agenda_includes_both_end_dates_and_prints_titles_literally(import_file, command):
    day = make_vevent("Fair", ";VALUE=DATE:20270609", "DTEND;VALUE=DATE:20270610")
    import_file(make_ics(make_vevent("[/b] \x1b[2J Tea"), day, make_vevent("Later", "20270610T000000")))
    assert command("agenda", "--from", "tomorrow", "--to", "2027-06-09").stdout.splitlines() == [
        "Tuesday, June 8, 2027",
        "  15:00-16:00  [/b]  [2J Tea",
        "Wednesday, June 9, 2027",
        "  all day      Fair",
    ]
    fair = json.loads(command("agenda", "--json", "--from", "2027-06-09", "--to", "2027-06-09").stdout)
    assert (fair["start"], fair["end"]) == ("2027-06-09", "2027-06-10")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("agenda --from 06/07/2027", "needs a date such as 2027-06-07"),
        ("agenda --from 2027-06-09 --to 2027-06-08", "is before --from"),
        ("export notes.txt", "must end in .ics"),
        ("export missing/directory/a.ics", "No such file"),
        ("import --demo a.ics", "discarded on exit"),
    ],
)
def test_invalid_arguments_error_names_cause(command, arguments, cause):
    result = command(*arguments.split())
    assert result.returncode == 1 and cause in result.stderr
