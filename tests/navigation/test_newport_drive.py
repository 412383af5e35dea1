"""A simulated drive through Newport, checked through the engine's announcements."""

import shutil

import pytest

from carassist.core.geo import Point
from carassist.integrations.gps import GpsReading
from carassist.navigation.router import Router
from tests.support.dialogue_harness import open_dialogue_harness
from tests.support.maps import simulate_drive

KINGSWAY = Point(51.58711, -2.99282)


@pytest.fixture
def harness(newport_home, tmp_path):
    home = shutil.copytree(newport_home, tmp_path / "newport")
    with open_dialogue_harness(demo=False, home=home, timezone="Europe/London", now="2027-06-09T14:00") as harness:
        harness.engine.locator.update_position(GpsReading(KINGSWAY))
        yield harness


def get_trip(harness):
    return harness.engine.state.memory.trip


def iter_announcements(harness, shape):
    for fix in simulate_drive(shape):
        harness.engine.locator.update_position(GpsReading(fix.point, fix.heading, fix.speed))
        yield from harness.advance_time(seconds=1)


def test_engine_announces_turns_in_order_and_arrival_once(harness):
    reply = harness("route.start: take me to {where.place rogerstone library}")
    assert reply.startswith("Heading to Rogerstone Library: 3.9 miles, 8 minutes. In 250 feet, ")
    route = get_trip(harness).route
    announcements = list(iter_announcements(harness, route.shape))
    turns, remaining = [step.instruction for step in route.manoeuvres[1:-1] if not step.is_silent], iter(announcements)
    assert len(turns) > 5 and all(any(announcement.startswith(turn) for announcement in remaining) for turn in turns)
    assert announcements[-1] == "You have arrived at Rogerstone Library."
    assert not any("New route" in announcement for announcement in announcements)
    assert harness.advance_time(minutes=1) == []
    assert harness("route.eta: what's the {ask.turn next turn}").startswith("There's no route under way.")


def test_engine_handles_reroute_signal_loss_and_added_stop(harness):
    harness("route.start: take me to {where.place rogerstone library}")
    detour = Router(harness.store.home).compute_route(KINGSWAY, Point(51.5735, -3.0005)).shape
    assert any(announcement.startswith("New route.") for announcement in iter_announcements(harness, detour))

    assert harness.advance_time(seconds=20) == ["I've lost the GPS signal, so directions are paused."]
    assert "My last GPS fix is" in harness("route.eta: when will i {ask.arrival get there}")
    assert next(iter_announcements(harness, get_trip(harness).remaining_shape)) == "The GPS signal is back."

    reply = harness(
        "route.start: stop at the {pick.nearest nearest} {where.category petrol station} {pick.route en route}"
    )
    assert reply.startswith("Stopping at") and "then on to Rogerstone Library" in reply
    announcements = list(iter_announcements(harness, get_trip(harness).remaining_shape))
    assert [announcement.split()[2] for announcement in announcements if announcement.startswith("You have")] == [
        "reached",
        "arrived",
    ]
    assert not any("New route" in announcement for announcement in announcements)


def test_departure_reminder_uses_road_duration_and_fires_once(harness):
    harness("calendar.add: add {what.title story time} at {when.time 3 pm} at {where.place rogerstone library}")
    announcements = []
    for second in range(0, 3500, 10):
        harness.engine.locator.update_position(GpsReading(KINGSWAY))
        announcements += [(second // 60, announcement) for announcement in harness.advance_time(seconds=10)]
    [(minute, announcement), (late_minute, late_warning)] = announcements
    assert 44 <= minute <= 47 and "8 minutes" in announcement and "about" not in announcement
    assert 53 <= late_minute <= 55 and "2 minutes late" in late_warning


def test_add_event_asks_confirmation_when_travel_time_is_insufficient(harness):
    harness("calendar.add: add {what.title story time} at {when.time 3 pm} at {where.place rogerstone library}")
    turn = harness.say("calendar.add: add {what.title scan} at {when.time 4 pm} at {where.place royal gwent hospital}")
    assert turn.awaiting == "confirm" and "minutes" in turn.reply
