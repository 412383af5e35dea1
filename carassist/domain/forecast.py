"""Weather forecast records, in metric units.

The store serializes HourlyForecast and DailyForecast by position, so reordering their fields needs a migration.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from carassist.core.geo import Point

# For each DailyForecast field, its aggregate function and its HourlyForecast field.
DAILY_AGGREGATIONS = {"high": (max, "temperature"), "low": (min, "temperature")} | {
    field: (max, field) for field in ("code", "rain_chance", "wind")
}


class HourlyForecast(NamedTuple):
    """The forecast for the hour that begins at `start`."""

    start: datetime
    temperature: float | None = None  # Celsius
    code: int | None = None  # WMO weather code
    rain_chance: float | None = None  # percent
    precipitation: float | None = None  # mm
    wind: float | None = None  # km/h
    humidity: float | None = None  # percent


class DailyForecast(NamedTuple):
    date: date  # local to the forecast's location
    high: float | None = None
    low: float | None = None
    code: int | None = None
    rain_chance: float | None = None
    wind: float | None = None
    sunrise: datetime | None = None
    sunset: datetime | None = None


@dataclass(frozen=True)
class Forecast:
    fetched: datetime  # when the data was issued; in a merged forecast, that of the preferred one
    hours: tuple[HourlyForecast, ...]
    days: tuple[DailyForecast, ...]
    point: Point
    zone: ZoneInfo  # the location's time zone; the datetime fields are in the driver's
    older_issue_times: tuple[tuple[date, datetime], ...] = ()  # for the days that were merged in from other forecasts

    def get_issue_time(self, days: Iterable[date]) -> datetime:
        """Return when the oldest data for `days` was issued."""
        issue_times = dict(self.older_issue_times)
        return min((issue_times.get(day, self.fetched) for day in days), default=self.fetched)

    @property
    def first_day(self) -> date:
        return self.days[0].date if self.days else self.hours[0].start.astimezone(self.zone).date()

    @property
    def last_day(self) -> date:
        return self.days[-1].date if self.days else self.hours[-1].start.astimezone(self.zone).date()


def merge_forecasts(preferred: Forecast, fallback: Forecast) -> Forecast:
    """Return `preferred`, with the hours and days that it lacks taken from `fallback`."""

    def get_day(hour: HourlyForecast) -> date:
        return hour.start.astimezone(preferred.zone).date()

    days, hourly_days = {day.date: day for day in preferred.days}, set(map(get_day, preferred.hours))
    starts = {hour.start.timestamp() for hour in preferred.hours}
    added_hours = [
        hour
        for hour in fallback.hours
        if hour.start.timestamp() not in starts and (get_day(hour) in hourly_days or get_day(hour) not in days)
    ]
    hours = sorted([*preferred.hours, *added_hours], key=lambda hour: hour.start.timestamp())
    issue_times = dict(preferred.older_issue_times)
    for day in fallback.days:
        if own_day := days.get(day.date):
            days[day.date] = own_day._replace(
                sunrise=own_day.sunrise or day.sunrise, sunset=own_day.sunset or day.sunset
            )
            continue
        days[day.date], issue_times[day.date] = day, fallback.fetched
        if day.date in hourly_days:  # `preferred` has too few of its hours for a summary
            day_hours = [hour for hour in hours if get_day(hour) == day.date]
            for field, (aggregate, hourly_field) in DAILY_AGGREGATIONS.items():
                if values := [value for hour in day_hours if (value := getattr(hour, hourly_field)) is not None]:
                    days[day.date] = days[day.date]._replace(**{field: aggregate(values)})
    for added_day in set(map(get_day, added_hours)) - hourly_days:
        issue_times.setdefault(added_day, fallback.fetched)
    return replace(
        preferred, hours=tuple(hours), days=tuple(sorted(days.values())), older_issue_times=tuple(issue_times.items())
    )
