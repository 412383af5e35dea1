"""Visits for the synthetic town, and NMEA logs of drives between them."""

from datetime import datetime, time, timedelta
from random import Random

import pynmea2

from carassist.domain.records import AddEvent, CalendarEntry, UndoableTransaction
from tests.support.maps import simulate_drive

METRES_PER_DEGREE = 111_000


def add_visit(harness, title, clock, minutes, location, day_offset=0):
    now = harness.engine.settings.get_current_time()
    start = datetime.combine(now.date() + timedelta(day_offset), time.fromisoformat(clock), now.tzinfo)
    entry = CalendarEntry(title, start, start + timedelta(minutes=minutes), location=location)
    harness.store.apply([UndoableTransaction("adding it", (AddEvent(f"{title} {start}", entry),))])


def write_nmea_drive(path, route, parked_seconds, speed, seed, jitter_metres=15):
    """Write one RMC sentence a second: `parked_seconds` at the start of `route`, then along it at `speed` m/s."""
    rng, lines = Random(seed), []
    points = [route.shape[0]] * parked_seconds + [fix.point for fix in simulate_drive(route.shape, speed)]
    for second, point in enumerate(points):
        lat, lon = (value + rng.gauss(0, jitter_metres / METRES_PER_DEGREE) for value in (point.lat, point.lon))
        clock = f"{datetime.min + timedelta(seconds=second):%H%M%S}"
        position = (f"{int(lat):02}{lat % 1 * 60:08.5f}", "N", f"{int(lon):03}{lon % 1 * 60:08.5f}", "E")
        lines.append(str(pynmea2.RMC("GP", "RMC", (clock, "A", *position, "", "", "070627", "", ""))))
    path.write_text("\n".join(lines))
    return path
