"""Calendar queries, edits, imports and undo."""

from dataclasses import replace
from datetime import timedelta

import pytest

from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.domain.records import IntentTransition, Place, SavePlace, Undo, UndoableTransaction
from carassist.storage.factory import open_store
from tests.support.store import (
    add_event,
    cancel_event,
    change_event,
    find_occurrence,
    import_events,
    list_agenda,
    make_settings,
    make_vevent,
    parse_local_time,
)

YOGA = make_vevent("Yoga", "20270602T180000", "RRULE:FREQ=WEEKLY;BYDAY=WE;COUNT=4", "LOCATION:Studio")


def get_titles(occurrences):
    return [occurrence.entry.title for occurrence in occurrences]


def test_find_between_returns_overlapping_events(store):
    import_events(
        store,
        make_vevent("Ends at the start", "20270607T230000"),
        make_vevent("Overnight", "20270607T233000"),
        make_vevent("Trip", ";VALUE=DATE:20270501", "DTEND;VALUE=DATE:20270701"),
        make_vevent("Moment", "20270608T000000", "DURATION:PT0S"),
        make_vevent("Floating", ":20270608T233000"),
        make_vevent("Starts at the end", "20270609T000000"),
    )
    assert get_titles(store.calendar.find_between(parse_local_time("06-08"), parse_local_time("06-09"))) == [
        "Trip",
        "Overnight",
        "Moment",
        "Floating",
    ]


def test_series_keeps_local_time_across_dst_and_beyond_index(store):
    add_event(store, "Run", "06-08 07:00", rule="FREQ=DAILY")
    for day in ("2027-11-07", "2029-07-05", "2041-01-15"):
        assert list_agenda(store, day, f"{day} 23:00") == [f"{day[5:]} 07:00 Run"]


def test_only_floating_and_all_day_events_keep_local_time_after_timezone_change(store):
    import_events(
        store,
        make_vevent("Zoned"),
        make_vevent("Floating", ":20270608T150000"),
        make_vevent("Day", ";VALUE=DATE:20270608"),
    )
    with open_store(make_settings(store.home, timezone="Asia/Tokyo")) as tokyo_store:
        assert list_agenda(tokyo_store) == ["06-08 00:00 Day", "06-08 15:00 Floating", "06-09 05:00 Zoned"]


def test_series_is_searchable_and_due_after_index_expires(store):
    add_event(store, "Pills", "06-08 07:00", rule="FREQ=DAILY", reminder=True)
    with open_store(make_settings(store.home, now="2033-03-01T07:00")) as later:
        assert later.calendar.search("pill", parse_local_time("2033-03-02"), parse_local_time("2034-01-01"))[
            0
        ].entry.start == parse_local_time("2033-03-02 07:00")
        assert [
            occurrence.entry.start for occurrence in later.calendar.find_due(parse_local_time("2033-03-01 07:00"))
        ] == [parse_local_time("2033-03-01 07:00")]
        assert list_agenda(later, "06-08", "06-09") == ["06-08 07:00 Pills"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("dentists", ["Dentist"]),
        ("hair cut", ["Haircut"]),
        ("cafe", ["Café with Zoë"]),
        ("catherine", ["Review"]),
        ("maple", ["Dentist"]),
        ("\" OR * '); DROP TABLE events; --", []),
        ("", []),
    ],
)
def test_search_matches_similar_words(store, words, expected):
    import_events(
        store,
        make_vevent("Dentist", "20270608T150000", "LOCATION:Maple Dental"),
        make_vevent("Haircut"),
        make_vevent("Café with Zoë"),
        make_vevent("Review", "20270608T150000", "ATTENDEE;CN=Katherine Lee:mailto:kl@example.org"),
    )
    assert get_titles(store.calendar.search(words, parse_local_time("06-07"), parse_local_time("07-07"))) == expected


def test_search_keeps_rare_word_match_when_over_limit(store):
    import_events(
        store,
        *(make_vevent(f"Meeting {number}") for number in range(80)),
        make_vevent("Budget meeting", "20270701T100000"),
    )
    assert "Budget meeting" in get_titles(
        store.calendar.search("budget meeting", parse_local_time("06-07"), parse_local_time("12-31"), limit=10)
    )


def test_instance_change_preserves_other_properties(store):
    import_events(store, YOGA)
    change_event(store, find_occurrence(store, "Yoga", "06-07"), "06-10 19:00")
    cancel_event(store, find_occurrence(store, "Yoga", "06-14"))
    assert list_agenda(store) == ["06-02 18:00 Yoga", "06-10 19:00 Yoga", "06-23 18:00 Yoga"]
    moved = find_occurrence(store, "Yoga", "06-07")
    assert (moved.entry.location, moved.entry.end, moved.instance) == (
        "Studio",
        parse_local_time("06-10 20:00"),
        parse_local_time("06-09 18:00"),
    )
    assert store.calendar.find_by_uid("Yoga", parse_local_time("06-07"), parse_local_time("06-14")) == [moved]


def test_series_change_shifts_exceptions(store):
    import_events(store, YOGA)
    cancel_event(store, find_occurrence(store, "Yoga", "06-14"))
    change_event(store, find_occurrence(store, "Yoga", "06-07"), "06-10 07:00", whole_series=True)
    assert list_agenda(store) == ["06-03 07:00 Yoga", "06-10 07:00 Yoga", "06-24 07:00 Yoga"]
    cancel_event(store, find_occurrence(store, "Yoga"), whole_series=True)
    assert store.calendar.is_empty()


def test_undo_reverts_transactions_across_restarts_but_not_imports(store, driver_settings):
    add_event(store, "Haircut")
    change_event(store, find_occurrence(store, "Haircut"), "06-08 16:00")
    import_events(store, make_vevent("Imported", "20270609T100000"))
    with open_store(driver_settings) as reopened:
        reopened.apply([Undo()])
    assert (list_agenda(store)[0], store.get_undo_summary()) == ("06-08 15:00 Haircut", "adding Haircut")
    store.apply([Undo()])
    with pytest.raises(CarAssistError, match="nothing to undo"):
        store.apply([Undo()])
    assert list_agenda(store) == ["06-09 10:00 Imported"]


def test_undo_preserves_later_imported_changes(store):
    import_events(store, make_vevent("Dentist"))
    change_event(store, find_occurrence(store, "Dentist"), "06-08 16:00")
    import_events(
        store, make_vevent("Dentist", "20270608T150000", "LOCATION:Elm Street", "LAST-MODIFIED:20270607T200000Z")
    )
    store.apply([Undo()])
    assert (list_agenda(store), find_occurrence(store, "Dentist").entry.location) == (
        ["06-08 15:00 Dentist"],
        "Elm Street",
    )


def test_undo_restores_saved_place(store):
    first = Place("Flat", "home", Point(43, -89), address="1 Elm Street")
    for place in (first, replace(first, point=Point(44, -89))):
        store.apply([UndoableTransaction("saving home", (SavePlace("home", place),))])
    store.apply([Undo()])
    assert store.places.get_saved_place("home") == first
    store.apply([Undo()])
    assert store.places.get_saved_place("home") is None


@pytest.mark.parametrize(
    ("edit", "verb"),
    [
        (cancel_event, "cancelled"),
        (lambda store, occurrence: change_event(store, occurrence, "06-08 16:00"), "changed"),
    ],
)
@pytest.mark.parametrize(
    "old_file", [make_vevent("Dentist"), make_vevent("Dentist", "20270601T090000", "DTSTAMP:20270501T000000Z")]
)
def test_import_keeps_local_change_when_file_is_older(store, edit, verb, old_file):
    import_events(store, make_vevent("Dentist", "20270608T150000", "DTSTAMP:20270502T000000Z"))
    edit(store, find_occurrence(store, "Dentist"))
    before = list_agenda(store)
    assert import_events(store, old_file).warnings == [f"Kept Dentist as it is here: you {verb} it since."]
    assert list_agenda(store) == before


def test_import_replaces_event_only_when_file_is_newer(store):
    older, newer = (
        make_vevent("Dentist", f"2027060{number}T150000", f"LAST-MODIFIED:2027050{number}T000000Z") for number in (8, 9)
    )
    assert [import_events(store, event).updated for event in (older, newer, older)] == [0, 1, 0]
    assert list_agenda(store) == ["06-09 15:00 Dentist"]


def test_import_keeps_both_versions_on_conflict(store):
    import_events(store, make_vevent("Dentist"))
    change_event(store, find_occurrence(store, "Dentist"), "06-08 16:00")
    for _ in range(2):
        import_events(store, make_vevent("Dentist", "20270609T100000", "LAST-MODIFIED:20270607T200000Z"))
    assert list_agenda(store) == ["06-08 16:00 Dentist (my version)", "06-09 10:00 Dentist"]
    assert len(store.pop_notices()) == 1


def test_find_due_returns_alarms_once_and_only_reminders_late(store):
    alarm = ["BEGIN:VALARM", "ACTION:DISPLAY", "TRIGGER:-PT15M", "END:VALARM"]
    import_events(
        store, make_vevent("Dentist", "20270608T150000", *alarm), make_vevent("Long ago", "20270501T150000", *alarm)
    )
    add_event(store, "Tyres", "06-08 14:50", reminder=True)
    assert store.calendar.find_due(parse_local_time("06-08 14:44")) == []
    assert get_titles(store.calendar.find_due(parse_local_time("06-09"))) == ["Tyres"]
    due = store.calendar.find_due(parse_local_time("06-08 14:45"))
    assert get_titles(due) == ["Dentist"]
    store.calendar.mark_announced(due, parse_local_time("06-08 14:45"))
    assert get_titles(store.calendar.find_due(parse_local_time("06-08 14:55"))) == ["Tyres"]


def test_announced_reminder_is_due_again_after_reschedule(store):
    add_event(store, "Tyres", "06-07 09:00", reminder=True)
    store.calendar.mark_announced(
        store.calendar.find_due(parse_local_time("06-07 09:00")), parse_local_time("06-07 09:00")
    )
    change_event(store, find_occurrence(store, "Tyres"), "06-07 09:10")
    assert [
        get_titles(store.calendar.find_due(parse_local_time("06-07 09:05") + timedelta(minutes=minutes)))
        for minutes in (0, 5)
    ] == [
        [],
        ["Tyres"],
    ]


def test_transition_weights_and_claimed_keys_persist_across_restarts(store, driver_settings):
    store.apply([IntentTransition("a", "b"), IntentTransition("a", "b", -0.5), IntentTransition("a", "b")])
    assert store.claim_once("hint")
    with open_store(driver_settings) as reopened:
        assert (reopened.get_transition_weights(), reopened.claim_once("hint")) == ({("a", "b"): (2, 0.5)}, False)


@pytest.mark.parametrize(("now", "zone"), [("2027-01-03T23:30", "Pacific/Auckland"), ("2028-02-29T00:00", "UTC")])
def test_demo_data_is_relative_to_current_date(tmp_path, now, zone):
    settings = make_settings(tmp_path / "home", demo=True, now=now, timezone=zone)
    today = settings.get_current_time().replace(hour=0, minute=0)
    with open_store(settings) as demo:
        assert "Dentist appointment" in get_titles(demo.calendar.find_between(today, today + timedelta(1)))
        assert demo.forecasts.find_nearest(
            demo.places.get_saved_place("home").point
        ).last_day == today.date() + timedelta(13)
    assert not settings.home.exists()
