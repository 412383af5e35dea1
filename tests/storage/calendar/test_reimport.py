"""Importing later versions of a calendar file, and mailed updates."""

import zipfile

import pytest

from carassist.domain.records import Undo
from tests.support.store import (
    add_event,
    cancel_event,
    change_event,
    find_occurrence,
    list_agenda,
    make_ics,
    make_vevent,
    parse_local_time,
)

OLD, NEW, NEWEST = (f"DTSTAMP:2027060{day}T000000Z" for day in (1, 5, 6))
WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=3"
SECOND = "RECURRENCE-ID:20270615T200000Z"
ANA = "ATTENDEE;CN=Ana;PARTSTAT={}:mailto:ana@example.org"


@pytest.fixture
def import_file(tmp_path, command):
    def run_import(*components, name="work.ics"):
        (tmp_path / name).write_bytes(make_ics(*components))
        result = command("import", tmp_path / name)
        assert result.returncode == 0
        return result.stdout + result.stderr

    return run_import


def make_bounds(stamp):
    return make_vevent("First", "20270608T080000", stamp), make_vevent("Last", "20270612T080000", stamp)


def list_titles(store):
    return [line[12:] for line in list_agenda(store)]


def list_starts(store):
    return [line[:11] for line in list_agenda(store)]


def remove_uid(vevent):
    return "\r\n".join(line for line in vevent.split("\r\n") if not line.startswith("UID:"))


@pytest.mark.parametrize("header", [[], ["METHOD:PUBLISH"], ["METHOD:REQUEST"]])
@pytest.mark.parametrize("is_update_first", [False, True])
def test_update_of_one_occurrence_merges_with_series(import_file, store, header, is_update_first):
    files = [
        ("series.ics", [make_vevent("Team", "20270608T150000", WEEKLY, OLD)]),
        ("update.ics", [*header, make_vevent("Team", "20270615T170000", SECOND, NEW)]),
    ]
    for name, components in 2 * files[:: -1 if is_update_first else 1]:
        import_file(*components, name=name)
    assert list_starts(store) == ["06-08 15:00", "06-15 17:00", "06-22 15:00"]


def test_components_merge_across_zip_members(tmp_path, command, store):
    with zipfile.ZipFile(tmp_path / "mail.zip", "w") as archive:
        archive.writestr("a.ics", make_ics("METHOD:REQUEST", make_vevent("Team", "20270615T170000", SECOND)))
        archive.writestr("b.ics", make_ics(make_vevent("Team", "20270608T150000", WEEKLY)))
    command("import", tmp_path / "mail.zip")
    assert list_starts(store) == ["06-08 15:00", "06-15 17:00", "06-22 15:00"]


@pytest.mark.parametrize(
    ("method", "vevent", "expected"),
    [
        ("CANCEL", make_vevent("Team", "20270615T150000", SECOND, NEWEST), ["06-08 15:00", "06-22 18:00"]),
        ("CANCEL", f"BEGIN:VEVENT\r\nUID:Team\r\n{NEWEST}\r\nEND:VEVENT", []),
        ("CANCEL", make_vevent("Team", "20270608T150000", OLD), ["06-08 15:00", "06-15 15:00", "06-22 18:00"]),
        ("COUNTER", make_vevent("Team", "20270609T090000", NEWEST), ["06-08 15:00", "06-15 15:00", "06-22 18:00"]),
        (
            "ADD",
            make_vevent("Team", "20270609T090000", NEWEST),
            ["06-08 15:00", "06-09 09:00", "06-15 15:00", "06-22 18:00"],
        ),
        (
            "REQUEST",
            make_vevent("Team", "20270608T150000", WEEKLY, "LOCATION:B", NEWEST),
            ["06-08 15:00", "06-15 15:00", "06-22 18:00"],
        ),
        (
            "REQUEST",
            make_vevent("Team", "20270609T090000", WEEKLY, NEWEST),
            ["06-09 09:00", "06-16 09:00", "06-23 09:00"],
        ),
        (
            "PUBLISH",
            make_vevent("Team", "20270608T150000", WEEKLY, NEWEST),
            ["06-08 15:00", "06-15 15:00", "06-22 15:00"],
        ),
    ],
    ids=lambda value: value if value in ("CANCEL", "COUNTER", "ADD", "REQUEST", "PUBLISH") else "",
)
def test_import_applies_each_method_to_series(import_file, store, method, vevent, expected):
    moved = make_vevent("Team", "20270622T180000", "RECURRENCE-ID:20270622T200000Z", NEW)
    import_file(make_vevent("Team", "20270608T150000", WEEKLY, NEW), moved)
    import_file(f"METHOD:{method}", vevent)
    assert list_starts(store) == expected


def test_reply_changes_only_attendee_status(import_file, store):
    import_file(make_vevent("Team", "20270608T150000", WEEKLY, "LOCATION:Hall", ANA.format("ACCEPTED"), OLD))
    import_file(
        "METHOD:REPLY", make_vevent("Re: Team", "20270615T150000", SECOND, ANA.format("DECLINED"), NEW, uid="Team")
    )
    entries = [find_occurrence(store, "Team", since).entry for since in ("06-08", "06-15")]
    assert [(entry.people, entry.location) for entry in entries] == [(("Ana",), "Hall"), ((), "Hall")]


@pytest.mark.parametrize("reversal", ["undo", "restore"])
def test_reimport_removes_and_names_deleted_event_reversibly(import_file, command, store, reversal):
    import_file(*make_bounds(OLD), make_vevent("Dentist", "20270609T150000", OLD))
    add_event(store, "Dentist", "06-09 14:30", reminder=True)
    before = list_agenda(store)
    assert "Removed Dentist on 2027-06-09." in import_file(*make_bounds(NEW))
    assert list_titles(store) == ["First", "Last"]
    number = next(line.split()[0] for line in command("restore").stdout.splitlines() if "Dentist" in line)
    store.apply([Undo()]) if reversal == "undo" else command("restore", number)
    import_file(*make_bounds(NEWEST))
    assert (list_agenda(store), store.removals.list_all()) == (before, [])


def test_mailed_cancellation_can_be_restored(import_file, command, store):
    import_file(make_vevent("Dentist", "20270609T150000", OLD))
    assert "Removed Dentist" in import_file("METHOD:CANCEL", make_vevent("Dentist", "20270609T150000", NEW))
    command("restore", "--all")
    assert list_titles(store) == ["Dentist"]


@pytest.mark.parametrize(
    ("first_header", "header", "name", "bounds", "is_removed"),
    [
        (["X-WR-CALNAME:Work"], ["X-WR-CALNAME:Work"], "work (1).ics", make_bounds(NEWEST), True),
        (["X-WR-CALNAME:Work"], ["X-WR-CALNAME:Home"], "work.ics", make_bounds(NEWEST), False),
        ([], [], "other.ics", make_bounds(NEWEST), False),
        ([], ["METHOD:REQUEST"], "work.ics", make_bounds(NEWEST), False),
        ([], [], "work.ics", make_bounds(OLD), False),
        ([], [], "work.ics", make_bounds(NEWEST)[:1], False),
        ([], [], "work.ics", [make_vevent("Unrelated", "20270609T080000", NEWEST)], False),
    ],
    ids=["same name", "other name", "other path", "invitation", "older", "outside dates", "no shared event"],
)
def test_reimport_removes_only_on_evidence(import_file, store, first_header, header, name, bounds, is_removed):
    import_file(*first_header, *make_bounds(NEW), make_vevent("Dentist", "20270609T150000", NEW))
    import_file(*header, *bounds, name=name)
    assert ("Dentist" not in list_titles(store)) == is_removed


def test_reimport_keeps_deleted_event_that_was_changed_by_voice(import_file, store):
    import_file(*make_bounds(OLD), make_vevent("Dentist", "20270609T150000", OLD))
    change_event(store, find_occurrence(store, "Dentist"), "06-09 16:00")
    assert "I kept your version" in import_file(*make_bounds(NEW))
    assert "06-09 16:00 Dentist" in list_agenda(store)


def test_reimport_moves_event_without_uid_and_its_reminder(import_file, store):
    import_file(make_bounds(OLD)[0], remove_uid(make_vevent("Dentist", "20270610T150000", OLD)))
    add_event(store, "Dentist", "06-10 14:30", reminder=True)
    for _ in range(2):
        import_file(make_bounds(NEW)[0], remove_uid(make_vevent("Dentist", "20270609T100000", NEW)))
    assert list_starts(store) == ["06-08 08:00", "06-09 09:30", "06-09 10:00"]


def test_reimport_merges_new_location_with_spoken_cancellation(import_file, store):
    import_file(make_vevent("Swim", "20270608T150000", WEEKLY, "LOCATION:Old pool", OLD))
    cancel_event(store, find_occurrence(store, "Swim"))
    import_file(make_vevent("Swim", "20270608T150000", WEEKLY, "LOCATION:New pool", NEW))
    assert (list_starts(store), find_occurrence(store, "Swim").entry.location) == (
        ["06-15 15:00", "06-22 15:00"],
        "New pool",
    )


@pytest.mark.parametrize(
    "update",
    [make_vevent("Team", "20270615T170000", SECOND, NEW), make_vevent("Team", "20270608T170000", WEEKLY, NEW)],
    ids=["occurrence", "series"],
)
@pytest.mark.parametrize("link", [{"title": "Team"}, {"title": "Print slides", "linked_uid": "Team"}])
def test_linked_reminder_follows_its_occurrence(import_file, store, update, link):
    import_file(make_vevent("Team", "20270608T150000", WEEKLY, OLD))
    add_event(store, start="06-15 14:00", reminder=True, **link)
    add_event(store, "Unrelated", "06-15 13:00", reminder=True)
    import_file("METHOD:REQUEST", update)
    assert list_agenda(store, "06-15", "06-16") == [
        "06-15 13:00 Unrelated",
        f"06-15 16:00 {link['title']}",
        "06-15 17:00 Team",
    ]


@pytest.mark.parametrize(
    ("header", "flags"), [(["X-WR-CALNAME:Ana@example.org"], []), ([], ["--email", "ana@example.org"])]
)
def test_declined_invitation_is_not_busy_and_has_no_alarm(import_file, command, store, header, flags):
    alarm = ["BEGIN:VALARM", "ACTION:DISPLAY", "TRIGGER:-PT15M", "END:VALARM"]
    bob = "ATTENDEE;CN=Bob;PARTSTAT={}:mailto:bob@example.org"
    import_file(
        *header,
        make_vevent("Pitch", "20270608T150000", ANA.format("DECLINED"), bob.format("ACCEPTED"), *alarm),
        make_vevent("Review", "20270608T150000", ANA.format("ACCEPTED"), bob.format("DECLINED"), *alarm),
    )
    command("agenda", *flags)
    occurrences = [find_occurrence(store, title) for title in ("Pitch", "Review")]
    assert [(item.busy, item.entry.people) for item in occurrences] == [(False, ("Bob",)), (True, ("Ana",))]
    assert store.calendar.find_due(parse_local_time("06-08 14:50")) == occurrences[1:]
