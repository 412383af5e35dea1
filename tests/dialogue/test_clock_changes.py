"""Reminders, questions and times under clock jumps, suspends, DST transitions and changes of time zone."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from carassist.config.settings import Settings
from carassist.core.geo import Point
from carassist.domain.records import Place
from carassist.integrations.gps import GpsReading
from carassist.navigation.position import PositionProvider
from carassist.storage.factory import open_store
from carassist.storage.places.locality import find_locality
from tests.support.dialogue_harness import open_dialogue_harness
from tests.support.store import MADISON, add_event, import_events, list_agenda, make_vevent, parse_local_time

DETROIT = Point(42.33, -83.05)
ALARM = ("BEGIN:VALARM", "ACTION:DISPLAY", "TRIGGER:-PT10M", "END:VALARM")


@pytest.fixture
def announce_at(store, driver_settings):
    def announce(local_time):
        driver_settings.now = now = parse_local_time(local_time)
        store.calendar.mark_announced(due := store.calendar.find_due(now), now)
        return [occurrence.entry.title for occurrence in due]

    return announce


def test_alarms_sound_after_clock_was_ahead(store, announce_at):
    add_event(store, "Pill", "06-07 20:00", reminder=True, rule="FREQ=DAILY")
    add_event(store, "Tyres", "06-10 09:00", reminder=True)
    import_events(store, make_vevent("Dentist", "20270610T150000", *ALARM))
    announce_at("2028-01-07 08:00")
    times = ["06-09 20:00", "06-09 20:01", "06-10 09:00", "06-10 14:50", "06-10 20:00"]
    assert list(map(announce_at, times)) == [["Pill"], [], ["Tyres"], ["Dentist"], ["Pill"]]


@pytest.mark.parametrize("wrong_time", ["2000-01-01 00:00", "05-01 08:00", "06-07 08:58"])
def test_reminder_is_not_repeated_after_clock_was_behind(store, announce_at, wrong_time):
    add_event(store, "Tyres", "06-07 09:00", reminder=True)
    assert list(map(announce_at, ["06-07 09:00", wrong_time, "06-08 08:00"])) == [["Tyres"], [], []]


def test_leave_alert_sounds_again_after_clock_was_ahead():
    with open_dialogue_harness(now="2027-06-07T15:52") as harness:
        assert "time to leave" in harness.advance_time(seconds=1)[0]
        harness.engine.settings.now -= timedelta(hours=3)
        assert "time to leave" in harness.advance_time(hours=2, minutes=53)[0]


def test_relative_reminder_counts_elapsed_time_when_dst_ends():
    with open_dialogue_harness(now="2027-11-07T01:50-05:00") as harness:
        assert "1:10 am" in harness("reminder.add: remind me to {what.title stretch} {when.time in twenty minutes}")
        assert [harness.advance_time(minutes=19), harness.advance_time(minutes=1)] == [[], ["Reminder: Stretch."]]


@pytest.mark.parametrize("days", [1, -1])
def test_question_lapses_when_only_wall_clock_changes(harness, days):
    harness("calendar.cancel: cancel the {what.title dentist}")
    assert harness.engine.awaiting
    harness.engine.settings.now += timedelta(days)
    harness("social: {answer.yes okay}")
    assert harness.get_events("dentist")


def test_fix_is_stale_after_suspend(driver_settings):
    provider = PositionProvider(driver_settings, lambda: 0.0)
    provider.update_position(GpsReading(MADISON))
    driver_settings.now += timedelta(hours=1)
    assert provider.get_fix().age_seconds == 3600


@pytest.mark.parametrize(("overrides", "expected"), [({}, "16:00"), ({"timezone": "America/Chicago"}, "15:00")])
def test_timezone_follows_position_unless_set(overrides, expected):
    settings = Settings(now=datetime.fromisoformat("2027-06-07T13:00Z"), position=MADISON, **overrides)
    with open_store(settings) as store:
        add_event(store, "Dentist", "06-08 15:00")
        assert list_agenda(store) == ["06-08 15:00 Dentist"]
        PositionProvider(settings).update_position(GpsReading(DETROIT))
        assert list_agenda(store) == [f"06-08 {expected} Dentist"]


@pytest.mark.parametrize(("system_zone", "expected"), [("UTC", "America/Chicago"), ("Asia/Tokyo", "Asia/Tokyo")])
def test_timezone_is_that_of_home_only_on_utc_system(store, system_zone, expected):
    store.places.add([Place("Home", "home", MADISON)])
    (settings := Settings()).set_default_timezone(ZoneInfo(system_zone))
    with open_store(settings):
        assert settings.timezone.key == expected


def test_locality_uses_zone_boundary_between_neighbouring_cities():
    bullhead_city, laughlin = Point(35.15, -114.55), Point(35.16, -114.60)
    assert [find_locality(point).zone.key for point in (bullhead_city, laughlin)] == [
        "America/Phoenix",
        "America/Los_Angeles",
    ]
