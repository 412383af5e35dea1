"""Importing the CSV file that Outlook exports from a calendar."""

import pytest

from tests.support.store import find_occurrence, list_agenda, parse_local_time

HEADER = (
    "Subject,Start Date,Start Time,End Date,End Time,All day event,Reminder on/off,Reminder Date,Reminder Time,"
    "Required Attendees,Description,Location,Show time as"
)


@pytest.fixture
def import_rows(tmp_path, command):
    def run_import(*rows, flags=()):
        (path := tmp_path / "calendar.csv").write_bytes("\r\n".join([HEADER, *rows]).encode("cp1252"))
        return command("import", path, *flags)

    return run_import


def test_import_reads_fields_alarm_and_all_day_event(import_rows, store):
    result = import_rows(
        '"Café, with Zoë",6/8/2027,3:00:00 PM,6/8/2027,4:30:00 PM,False,True,6/8/2027,2:45:00 PM,'
        'Ana;Raj,"a\r\nb",Elm St,2',
        "Fair,6/14/2027,12:00:00 AM,6/16/2027,12:00:00 AM,True,False,,,,,,3",
    )
    assert (result.stdout, result.stderr) == ("calendar.csv: 2 added\n", "")
    cafe, fair = (find_occurrence(store, title) for title in ("Café, with Zoë", "Fair"))
    assert (cafe.entry.end, cafe.entry.people, cafe.entry.topic) == (
        parse_local_time("06-08 16:30"),
        ("Ana", "Raj"),
        "a b",
    )
    assert store.calendar.find_due(parse_local_time("06-08 14:45")) == [cafe]
    assert (fair.entry.all_day, fair.entry.end) == (True, parse_local_time("06-16"))


@pytest.mark.parametrize(
    ("day", "flags", "expected", "is_named"),
    [
        ("6/8/2027", [], "06-08", True),
        ("6/8/2027", ["--date-order", "dmy"], "08-06", False),
        ("18/06/2027", [], "06-18", False),
        ("08.06.2027", [], "06-08", False),
        ("2027-06-08", ["--date-order", "dmy"], "06-08", False),
    ],
)
def test_import_infers_date_order_or_names_assumption(import_rows, store, day, flags, expected, is_named):
    assert ("--date-order" in import_rows(f"Dentist,{day},15:00,{day},16:00", flags=flags).stderr) == is_named
    assert list_agenda(store, last="12-31") == [f"{expected} 15:00 Dentist"]


def test_invalid_row_is_named_and_removes_nothing(import_rows, store):
    rows = [f"{title},6/18/2027,{hour}:00" for hour, title in enumerate(["First", "Second"], 9)]
    import_rows(*rows)
    assert "line 3, 'Second'" in import_rows(rows[0], "Second,soon,10:00").stderr
    assert list_agenda(store) == ["06-18 09:00 First", "06-18 10:00 Second"]
