"""Location reminders and notes on arrival, on NMEA drives along Valhalla's routes through the synthetic town."""

import sqlite3
from dataclasses import replace
from datetime import timedelta

import pytest

from carassist.domain.records import AddEvent, CalendarEntry, Place, SavePlace, UndoableTransaction
from carassist.integrations.gps import GpsReading, read_nmea
from carassist.navigation.router import Router
from tests.support.maps import make_grid_point
from tests.support.workday import write_nmea_drive

WORK, HOME = make_grid_point(0, 0), make_grid_point(3, 2)
AT_HOME = "reminder.add: remind me to {what.title feed the cat} once I am {where.place:destination home}"
LEAVING_WORK = "reminder.add: as I leave {where.place:origin work} remind me to {what.title ring Ann}"


@pytest.fixture
def harness(open_town):
    harness = open_town(proactive=True)
    places = (SavePlace(label, Place("", label, point)) for label, point in (("work", WORK), ("home", HOME)))
    harness.store.apply([UndoableTransaction("saving them", tuple(places))])
    return harness


@pytest.fixture
def record_drive(harness, tmp_path):
    """Return a function that gives the readings of a drive, with a minute parked at each end."""

    def record(origin, destination, seed=0):
        route = Router(harness.store.home).compute_route(origin, destination)
        logs = (
            write_nmea_drive(tmp_path / f"{index}.nmea", part, 60, 12, seed + index, jitter_metres=20)
            for index, part in enumerate((route, replace(route, shape=route.shape[-1:])))
        )
        return [reading for log in logs for _, reading in read_nmea(log)]

    return record


def replay(harness, readings, kinds=("reminder", "notes")):
    """Return (announcement, position) for each announcement of `kinds`, at one reading a second."""
    results = []
    for reading in readings:
        harness.engine.locator.update_position(reading)
        results += [(item, reading.point) for item in harness.collect_announcements(seconds=1) if item.kind in kinds]
    return results


def get_texts(results):
    return [announcement.text for announcement, _ in results]


def add_visit_with_notes(harness, notes):
    start = harness.engine.settings.get_current_time() + timedelta(minutes=40)
    entry = CalendarEntry("Boiler check", start, start + timedelta(hours=1), location="home", topic=notes)
    harness.store.apply([UndoableTransaction("adding it", (AddEvent("visit", entry),))])


@pytest.mark.parametrize("seed", range(3))
def test_reminders_sound_once_at_geofence_with_jitter(harness, record_drive, seed):
    harness(AT_HOME)
    harness(LEAVING_WORK)
    outbound = record_drive(WORK, HOME, seed)
    (leaving, exit_point), (arrival, entry_point) = replay(harness, outbound)
    assert (leaving.text, arrival.text) == ("Reminder: Ring Ann.", "Reminder: Feed the cat.")
    assert 250 < WORK.distance_to(exit_point) < 400
    assert HOME.distance_to(entry_point) < 120
    assert not replay(harness, record_drive(HOME, WORK, seed) + outbound)


@pytest.mark.parametrize("fraction", [0.1, 0.25, 0.5, 0.76, 0.9])
def test_announcements_sound_once_across_restart(harness, open_town, record_drive, fraction):
    harness(AT_HOME)
    harness(LEAVING_WORK)
    add_visit_with_notes(harness, "Gate code 4471.")
    readings = record_drive(WORK, HOME)
    index = int(fraction * len(readings))
    results = replay(harness, readings[:index]) + replay(open_town(proactive=True), readings[index:])
    assert sorted(get_texts(results)) == [
        "Notes for Boiler check: Gate code 4471.",
        "Reminder: Feed the cat.",
        "Reminder: Ring Ann.",
    ]


def test_outliers_do_not_trigger_reminders(harness):
    harness(AT_HOME)
    harness(LEAVING_WORK)
    assert not replay(harness, map(GpsReading, [WORK, WORK, WORK, HOME, HOME] * 5))


def test_category_reminder_names_place_that_is_passed(harness, record_drive):
    harness("reminder.add: at a {where.category:destination chemist} remind me to {what.title buy plasters}")
    [text] = get_texts(replay(harness, record_drive(make_grid_point(0, 1), make_grid_point(3, 1))))
    assert text.startswith("You're near Pestle")
    assert text.endswith("Reminder: Buy plasters.")


def test_reminder_for_later_day_ignores_earlier_arrival(harness, record_drive):
    harness(AT_HOME + " {when.date tomorrow}")
    assert not replay(harness, record_drive(WORK, HOME))
    harness.advance_time(days=1)
    assert not replay(harness, record_drive(HOME, WORK))
    assert get_texts(replay(harness, record_drive(WORK, HOME))) == ["Reminder: Feed the cat."]


def test_reminder_sounds_once_while_store_is_locked(harness):
    harness(AT_HOME)
    connection = sqlite3.connect(harness.store.home / "store.sqlite")
    connection.execute("BEGIN IMMEDIATE")
    assert len(replay(harness, [GpsReading(HOME)] * 6)) == 1
    connection.rollback()
    replay(harness, [GpsReading(HOME)])
    assert not connection.execute("SELECT * FROM location_reminders").fetchall()
    connection.close()


def test_snooze_turns_announced_reminder_into_timed_one(harness):
    harness(AT_HOME)
    replay(harness, [GpsReading(HOME)] * 3)
    harness("calendar.change: {act.snooze snooze} {=snooze}")
    assert harness.advance_time(minutes=10) == ["Reminder: Feed the cat."]


def test_notes_wait_until_car_stops_and_focus_their_event(harness):
    add_visit_with_notes(harness, "Use the side door. " + "The dog is loud but harmless. " * 4 + "Code 19.")
    assert not replay(harness, [GpsReading(WORK)] * 3 + [GpsReading(HOME, speed=14)] * 5)
    [text] = get_texts(replay(harness, [GpsReading(HOME, speed=0)] * 5))
    assert text.startswith("Notes for Boiler check: Use the side door.")
    assert len(text.split()) <= 35
    assert "19" in harness("calendar.query: what is the {what.topic code} {=notes}")


def test_quiet_mutes_directions_and_notes_but_not_reminders(harness, record_drive):
    harness(AT_HOME)
    add_visit_with_notes(harness, "Gate code 4471.")
    harness("route.start: go {where.place home}")
    harness("voice: hush")
    results = replay(harness, record_drive(WORK, HOME), ("guidance", "notes", "reminder"))
    states = {(announcement.kind, announcement.is_muted) for announcement, _ in results}
    assert states == {("guidance", True), ("notes", True), ("reminder", False)}
