"""Persistence of weather forecasts."""

import json
import sqlite3
from collections.abc import Callable
from datetime import date, datetime, tzinfo
from functools import reduce
from zoneinfo import ZoneInfo

from carassist.core.geo import Point
from carassist.domain.forecast import DailyForecast, Forecast, HourlyForecast, merge_forecasts
from carassist.storage.database import transaction

COVERAGE_RADIUS_METRES = 25_000
SAME_LOCATION_RADIUS_METRES = 1_500
MAX_AGE_DIFFERENCE_SECONDS = 6 * 3600  # a forecast older than the newest in range by more ranks below it
MAX_MERGED_FORECASTS = 8
RETENTION_SECONDS = 30 * 86_400


class ForecastRepository:
    """Stores forecasts as they were issued, and merges those near a point when it is read."""

    def __init__(self, connection: sqlite3.Connection, clock: Callable[[], datetime]) -> None:
        self._connection, self._clock = connection, clock
        self._cache: dict[tuple, Forecast] = {}

    def is_empty(self) -> bool:
        return not self._connection.execute("SELECT 1 FROM forecasts LIMIT 1").fetchone()

    def find_nearest(self, point: Point) -> Forecast | None:
        """Return the forecast for `point`. Each hour comes from the best stored one within 25 km that has it."""
        now = self._clock()
        ranked_ids = _rank_forecasts(self._list_within_radius(point, COVERAGE_RADIUS_METRES), now.timestamp())
        rows = tuple(filter(None, map(self._get_row, ranked_ids)))
        if len(rows) < len(ranked_ids):  # replaced by another process between the queries
            return self.find_nearest(point)
        if rows and (key := (now.tzinfo, rows)) not in self._cache:
            forecast = reduce(merge_forecasts, (_row_to_forecast(row, now.tzinfo) for row in rows))
            self._cache = {**dict(list(self._cache.items())[-8:]), key: forecast}
        return self._cache[key] if rows else None

    def has_newer_forecast(self, forecast: Forecast) -> bool:
        """Return whether a forecast that was issued later is stored for the location of `forecast`."""
        rows = self._list_within_radius(forecast.point, SAME_LOCATION_RADIUS_METRES)
        return any(forecast.fetched.timestamp() < fetched <= self._clock().timestamp() for _, _, fetched, _ in rows)

    def save(self, *forecasts: Forecast) -> None:
        """Store `forecasts` in one transaction, and delete the older ones that they make redundant."""
        with transaction(self._connection):
            for forecast in forecasts:
                self._save_forecast(forecast)

    def _get_row(self, forecast_id: int) -> tuple | None:
        query = "SELECT lat, lon, fetched, zone, hours, days FROM forecasts WHERE id = ?"
        return self._connection.execute(query, (forecast_id,)).fetchone()

    def _is_superseded(self, forecast_id: int, forecast: Forecast) -> bool:
        """Return whether the stored `forecast_id` is no newer than `forecast`, and has no coming hour that it lacks."""
        now = self._clock()
        stored = _row_to_forecast(self._get_row(forecast_id) or (), now.tzinfo)
        if forecast.fetched < stored.fetched <= now:
            return False
        merged, today = merge_forecasts(forecast, stored), now.astimezone(forecast.zone).date()
        return all(hour.start < now for hour in set(merged.hours) - set(forecast.hours)) and all(
            day < today for day, _ in merged.older_issue_times
        )

    def _save_forecast(self, forecast: Forecast) -> None:
        hours = [(int(hour.start.timestamp()), *hour[1:]) for hour in forecast.hours]
        days = [
            (
                str(day.date),
                *day[1:6],
                *(sun_time and int(sun_time.timestamp()) for sun_time in (day.sunrise, day.sunset)),
            )
            for day in forecast.days
        ]
        fetched = int(forecast.fetched.timestamp())
        ends = int(datetime.combine(forecast.last_day, datetime.max.time(), forecast.zone).timestamp())
        replaced_ids = [
            (forecast_id,)
            for _, forecast_id, _, _ in self._list_within_radius(forecast.point, SAME_LOCATION_RADIUS_METRES)
            if self._is_superseded(forecast_id, forecast)
        ]
        self._connection.executemany("DELETE FROM forecasts WHERE id = ?", replaced_ids)
        self._connection.execute("DELETE FROM forecasts WHERE max(ends, fetched) < ?", (fetched - RETENTION_SECONDS,))
        self._connection.execute(
            "INSERT INTO forecasts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (*forecast.point, fetched, ends, forecast.zone.key, json.dumps(hours), json.dumps(days)),
        )

    def _list_within_radius(self, point: Point, radius_metres: float) -> list[tuple[float, int, int, int]]:
        """Return (distance in metres, id, fetch timestamp, end timestamp) for each forecast in range of `point`."""
        rows = self._connection.execute(
            "SELECT lat, lon, id, fetched, ends FROM forecasts WHERE lat BETWEEN ? AND ?",
            (point.lat - 0.25, point.lat + 0.25),
        )
        candidates = [
            (point.distance_to(Point(lat, lon)), forecast_id, fetched, ends)
            for lat, lon, forecast_id, fetched, ends in rows
        ]
        return [row for row in candidates if row[0] <= radius_metres]


def _rank_forecasts(rows: list[tuple[float, int, int, int]], now: float) -> list[int]:
    """Return the ids of the unexpired `rows`, or else of all, best first: recent, then near, then newest."""
    rows = [row for row in rows if row[3] > now] or rows
    # An issue time in the future was recorded under a wrong clock, and ranks last.
    remaining = {
        forecast_id: (distance, fetched if fetched <= now else 0) for distance, forecast_id, fetched, _ in rows
    }
    ranked_ids: list[int] = []
    while remaining and len(ranked_ids) < MAX_MERGED_FORECASTS:
        oldest = max(fetched for _, fetched in remaining.values()) - MAX_AGE_DIFFERENCE_SECONDS
        radius = min(distance for distance, fetched in remaining.values() if fetched >= oldest)
        _, best_id = max(
            (fetched, forecast_id)
            for forecast_id, (distance, fetched) in remaining.items()
            if distance <= radius + SAME_LOCATION_RADIUS_METRES
        )
        ranked_ids.append(best_id)
        del remaining[best_id]
    return ranked_ids


def _row_to_forecast(row: tuple, zone: tzinfo | None) -> Forecast:
    def to_datetime(seconds: int | None) -> datetime | None:
        return None if seconds is None else datetime.fromtimestamp(seconds, zone)

    lat, lon, fetched, zone_key, hours, days = row
    return Forecast(
        datetime.fromtimestamp(fetched, zone),
        tuple(HourlyForecast(datetime.fromtimestamp(start, zone), *values) for start, *values in json.loads(hours)),
        tuple(
            DailyForecast._make((date.fromisoformat(day[0]), *day[1:6], to_datetime(day[6]), to_datetime(day[7])))
            for day in json.loads(days)
        ),
        Point(lat, lon),
        ZoneInfo(zone_key),
    )
