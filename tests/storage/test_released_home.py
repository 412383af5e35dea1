"""A home directory written by the format 1 release (commit 83bcaab) opens whole. Never regenerate versions/home-1.

It holds an imported calendar, places list and map, a config file, and four spoken writes: an added haircut, a moved
dentist appointment, a cancelled yoga occurrence and a saved place.
"""

import shutil
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from carassist import load_settings, open_engine

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def engine(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "versions" / "home-1", tmp_path / "home")
    monkeypatch.setenv("CARASSIST_NOW", "2027-06-07T08:00")
    with open_engine(load_settings()) as opened:
        yield opened


def get_agenda(engine):
    events = engine.store.calendar.find_between(*(datetime(2027, month, 1, tzinfo=BERLIN) for month in (6, 7)))
    return [f"{event.entry.start:%d %H:%M} {event.entry.title}" for event in events]


def test_config_file_is_read(engine):
    settings = engine.settings
    assert (settings.timezone, settings.units, settings.follow_up, settings.proactive) == (BERLIN, "metric", 8, False)


def test_events_keep_their_spoken_changes(engine):
    assert get_agenda(engine) == ["10 11:00 Haircut", "11 14:00 Dentist", "15 18:00 Yoga", "22 18:00 Yoga"]
    assert "21 Mill Street" in engine.say("where is my dentist appointment").reply


def test_places_and_road_tiles_are_usable(engine):
    assert "1 kilometre away, 2 minutes by car" in engine.say("how far is the chemist").reply
    assert "Crumbs" in engine.say("find the nearest bakery").reply
    assert engine.store.places.get_saved_place("home").point == (50.0, 8.0)


def test_undo_reverses_every_stored_step(engine):
    for _ in range(4):
        engine.say("undo")
    assert get_agenda(engine) == ["08 18:00 Yoga", "09 15:00 Dentist", "15 18:00 Yoga", "22 18:00 Yoga"]
    assert engine.store.places.get_saved_place("the chemist") is None
