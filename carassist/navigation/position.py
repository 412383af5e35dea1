"""The vehicle position, from gpsd, an NMEA log or the `position` setting."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from carassist.config.settings import Settings
from carassist.core.geo import Point
from carassist.integrations.gps import GpsReading, replay_nmea_log, stream_gpsd_readings
from carassist.storage.places.locality import update_timezone

MAX_FIX_AGE_SECONDS = 10.0  # a receiver reports every second or two
_MIN_HEADING_SPEED = 2.0  # metres per second; below this, the receiver's heading is noise


@dataclass(frozen=True)
class Fix:
    point: Point
    age_seconds: float = 0.0  # always 0 for the `position` setting
    heading: float | None = None  # degrees from true north
    speed: float | None = None  # metres per second

    @property
    def is_stale(self) -> bool:
        return self.age_seconds > MAX_FIX_AGE_SECONDS

    @property
    def reliable_heading(self) -> float | None:
        """`heading`, or None if the fix is stale or `speed` is below _MIN_HEADING_SPEED."""
        return None if self.is_stale or (self.speed is not None and self.speed < _MIN_HEADING_SPEED) else self.heading


class PositionProvider:
    def __init__(self, settings: Settings, timer: Callable[[], float] = time.monotonic) -> None:
        self._settings, self._timer = settings, timer
        self._stop_event = threading.Event()
        self._thread: threading.Thread | None = None
        self._latest_reading: tuple[float, float, GpsReading] | None = None  # timer, Unix time, reading
        self._start_time = timer()
        self._first_fix_event = threading.Event()

    @property
    def has_receiver(self) -> bool:
        """Whether gpsd or an NMEA log is configured."""
        return bool(self._settings.gpsd or self._settings.nmea)

    @property
    def has_reading(self) -> bool:
        return self._latest_reading is not None

    @property
    def is_signal_lost(self) -> bool:
        """Whether no reading arrived in MAX_FIX_AGE_SECONDS. `get_fix` still returns the last one, with its age."""
        return (
            self.has_receiver
            and self._timer() - (self._latest_reading[0] if self._latest_reading else self._start_time)
            > MAX_FIX_AGE_SECONDS
        )

    def start(self, timeout_seconds: float = 0.5) -> None:
        """Start the reader thread. Wait up to `timeout_seconds` for a fix, so that the first request can use it."""
        if self._settings.gpsd:
            readings = stream_gpsd_readings(self._settings.gpsd, self._stop_event)
        elif self._settings.nmea:
            readings = replay_nmea_log(self._settings.nmea, self._stop_event)
        else:
            return
        self._start_time = self._timer()
        self._thread = threading.Thread(target=self._consume_readings, args=(readings,), name="position", daemon=True)
        self._thread.start()
        self._first_fix_event.wait(timeout_seconds)

    def close(self) -> None:
        self._stop_event.set()
        if self._thread:
            self._thread.join(timeout=2)

    def update_position(self, reading: GpsReading) -> None:
        """Store `reading`, from the receiver or from an application with its own position source."""
        update_timezone(self._settings, reading.point)
        self._latest_reading = self._timer(), self._settings.get_current_time().timestamp(), reading
        self._first_fix_event.set()

    def get_fix(self) -> Fix | None:
        if self._latest_reading is None:
            return Fix(self._settings.position) if self._settings.position else None
        received_time, received_timestamp, reading = self._latest_reading
        age_seconds = self._timer() - received_time
        wall_age_seconds = self._settings.get_current_time().timestamp() - received_timestamp
        if wall_age_seconds > age_seconds + MAX_FIX_AGE_SECONDS:  # the timer stops during a suspend
            age_seconds = wall_age_seconds
        return Fix(reading.point, age_seconds, reading.heading, reading.speed)

    def _consume_readings(self, readings: Iterator[GpsReading]) -> None:
        for reading in readings:
            self.update_position(reading)
