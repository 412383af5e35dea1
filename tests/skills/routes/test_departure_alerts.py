"""The leave alert and the late warning, on jittered NMEA drives along Valhalla's routes."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from carassist.domain.records import AddEvent, CalendarEntry, UndoableTransaction
from carassist.integrations.gps import read_nmea
from carassist.navigation.router import Router
from tests.support.maps import make_grid_point
from tests.support.workday import write_nmea_drive

START_TIME = datetime(2027, 6, 7, 8, 44)  # the first visit is at 9, and the drive takes 6 minutes


def drive_to_first_visit(open_workday, tmp_path, parked_seconds, pace, seed, restart_interval_seconds):
    """Return (time, text) for each announcement. `pace` is the speed relative to Valhalla's."""
    harness = open_workday(proactive=True, now=START_TIME)
    route = Router(harness.store.home).compute_route(make_grid_point(0, 0), make_grid_point(4, 4))
    speed = pace * route.cost.metres / route.cost.seconds
    announcements = []
    for second, reading in read_nmea(write_nmea_drive(tmp_path / "drive.nmea", route, parked_seconds, speed, seed)):
        now = START_TIME + timedelta(seconds=second)
        if second and second % restart_interval_seconds == 0:
            harness = open_workday(proactive=True, now=now)
        harness.engine.locator.update_position(reading)
        announcements += [(f"{now:%H:%M}", text) for text in harness.advance_time(seconds=1)]
    return announcements


@pytest.mark.parametrize(("seed", "restart_interval_seconds"), [(0, 10_000), (1, 250)])
def test_leave_alert_sounds_once_on_punctual_drive(open_workday, tmp_path, seed, restart_interval_seconds):
    [(clock, text)] = drive_to_first_visit(open_workday, tmp_path, 300, 1, seed, restart_interval_seconds)
    assert clock == "08:47" and text == "It's time to leave for Mr Abbott at 9 am. The drive takes 6 minutes."


@pytest.mark.parametrize(("seed", "restart_interval_seconds"), [(2, 10_000), (3, 290)])
def test_late_warning_sounds_once_on_slow_drive(open_workday, tmp_path, seed, restart_interval_seconds):
    announcements = drive_to_first_visit(open_workday, tmp_path, 540, 0.4, seed, restart_interval_seconds)
    [(_, leave_text), (clock, late_text)] = announcements
    assert leave_text.startswith("It's time to leave") and "08:56" <= clock <= "08:58"
    assert late_text.startswith("You'll be about 2 minutes late for Mr Abbott at 9 am.")


def test_late_warning_replaces_leave_alert_and_names_affected_stop(open_workday):
    harness = open_workday(proactive=True, now="2027-06-07T08:59")
    assert harness.advance_time(seconds=1) == [
        "You'll be about 5 minutes late for Mr Abbott at 9 am. That also delays Ms Boyle."
    ]
    assert not harness.advance_time(seconds=40)


def test_late_warning_is_omitted_after_same_answer(open_workday):
    harness = open_workday(proactive=True, now="2027-06-07T08:58")
    assert "late" in harness("route.eta: am I on schedule")
    assert not harness.advance_time(seconds=1)


@pytest.mark.parametrize(("now_fold", "start_fold", "expected_count"), [(0, 1, 1), (1, 0, 0)])
def test_leave_alert_follows_elapsed_time_in_repeated_hour(open_workday, now_fold, start_fold, expected_count):
    """2:55 before the clocks go back is 10 minutes before the second 2:05. The second 2:05 is after the first 2:15."""
    zone = ZoneInfo("Europe/Berlin")
    now = datetime(2027, 10, 31, 2, 5 if now_fold else 55, tzinfo=zone, fold=now_fold)
    start = datetime(2027, 10, 31, 2, 5 if start_fold else 15, tzinfo=zone, fold=start_fold).astimezone(UTC)
    harness = open_workday(proactive=True, now=now)
    entry = CalendarEntry("Night visit", start, start + timedelta(hours=2), location="Forge")
    harness.store.apply([UndoableTransaction("adding it", (AddEvent("night", entry),))])
    assert sum("Night visit" in announcement.text for announcement in harness.engine.announcements()) == expected_count
