"""On-demand and periodic forecast refresh. No request is made unless the `online` setting is true."""

import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.domain.forecast import Forecast
from carassist.integrations.weather.fetcher import (
    SHARED_FORECAST_RADIUS_METRES,
    download_forecasts,
    is_fresh,
    select_forecast_points,
)
from carassist.storage.store import Store

INITIAL_REFRESH_DELAY_SECONDS = 2.0  # avoids competing with start-up
REFRESH_INTERVAL_SECONDS = 300.0  # between checks for missing or stale forecasts
RETRY_DELAY_SECONDS = 30.0  # before a failed fetch for a location is retried
FETCH_TIMEOUT_SECONDS = 0.8  # the longest that a turn waits for its forecasts


class WeatherService:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._closed = threading.Event()
        self._fetches: dict[Point, tuple[float, threading.Thread]] = {}

    @property
    def online(self) -> bool:
        return self._settings.online

    def find_stored_forecast(self, point: Point) -> Forecast | None:
        return self._store.forecasts.find_nearest(point)

    def needs_fetch(self, point: Point) -> bool:
        """Return whether the forecast for `point` is missing or stale, and no fetch for it has just failed."""
        if not self.online or is_fresh(self.find_stored_forecast(point), self._settings.get_current_time()):
            return False
        thread = self._find_recent_fetch(point)
        return thread is None or thread.is_alive()

    def fetch(self, points: Sequence[Point], timeout_seconds: float = FETCH_TIMEOUT_SECONDS) -> None:
        """Fetch and store the forecasts that `points` need. After `timeout_seconds`, continue in the background."""
        start_time, points = time.monotonic(), list(filter(self.needs_fetch, points))
        if new_points := [point for point in points if not self._find_recent_fetch(point)]:
            thread = self._start_thread(lambda store: download_forecasts(self._settings.weather_url, new_points, store))
            self._fetches |= dict.fromkeys(new_points, (start_time, thread))
        for pending_thread in filter(None, map(self._find_recent_fetch, points)):
            pending_thread.join(max(0.0, start_time + timeout_seconds - time.monotonic()))

    def start(self, get_position: Callable[[], Point | None] | None = None) -> None:
        """Refresh forecasts in a background thread until `close`.

        `get_position` returns the vehicle's position; the default is the `position` setting.
        """

        def refresh_periodically(store: Store) -> None:
            delay_seconds = INITIAL_REFRESH_DELAY_SECONDS
            while not self._closed.wait(delay_seconds):
                delay_seconds, now = REFRESH_INTERVAL_SECONDS, self._settings.get_current_time()
                with suppress(CarAssistError):
                    points = select_forecast_points(store, get_position() if get_position else self._settings.position)
                    if stale := [point for point in points if not is_fresh(store.forecasts.find_nearest(point), now)]:
                        download_forecasts(self._settings.weather_url, stale, store)

        if self.online:
            self._start_thread(refresh_periodically)

    def close(self) -> None:
        self._closed.set()

    def _find_recent_fetch(self, point: Point) -> threading.Thread | None:
        """Return the fetch thread that covers `point`, if it is running or started within RETRY_DELAY_SECONDS."""
        now = time.monotonic()
        self._fetches = {
            location: (start_time, thread)
            for location, (start_time, thread) in self._fetches.items()
            if thread.is_alive() or now - start_time < RETRY_DELAY_SECONDS
        }
        return next(
            (
                thread
                for location, (_, thread) in self._fetches.items()
                if location.distance_to(point) < SHARED_FORECAST_RADIUS_METRES
            ),
            None,
        )

    def _start_thread(self, job: Callable[[Store], object]) -> threading.Thread:
        def run() -> None:
            # Network errors are routine in a car. Replies state a forecast's age, and `sync` reports the error.
            with suppress(CarAssistError, sqlite3.Error), closing(self._store.clone()) as store:
                job(store)

        thread = threading.Thread(target=run, name="weather", daemon=True)
        thread.start()
        return thread


class ForecastLookup:
    """Reads stored forecasts for one planned turn, and records the points that its commit must fetch."""

    def __init__(self, service: WeatherService) -> None:
        self._service = service
        self.online = service.online
        self.missing_points: list[Point] = []

    def find_forecast(self, point: Point) -> Forecast | None:
        if point not in self.missing_points and self._service.needs_fetch(point):
            self.missing_points.append(point)
        return self._service.find_stored_forecast(point)

    def is_fetching(self, point: Point) -> bool:
        return point in self.missing_points
