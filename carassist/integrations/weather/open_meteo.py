"""Query construction and response parsing for the Open-Meteo forecast API."""

import json
import math
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.domain.forecast import DAILY_AGGREGATIONS, DailyForecast, Forecast, HourlyForecast
from carassist.ical.times import get_iana_timezone
from carassist.storage.places.cities import CityRepository

HOURLY_VARIABLES = {
    "temperature": "temperature_2m",
    "code": "weather_code",
    "rain_chance": "precipitation_probability",
    "precipitation": "precipitation",
    "wind": "wind_speed_10m",
    "humidity": "relative_humidity_2m",
}
DAILY_VARIABLES = {
    "high": "temperature_2m_max",
    "low": "temperature_2m_min",
    "code": "weather_code",
    "rain_chance": "precipitation_probability_max",
    "wind": "wind_speed_10m_max",
}
FORECAST_DAYS = 14
MIN_HOURS_PER_DAILY_SUMMARY = 18  # fewer hours give an unreliable high or low

_HOUR = timedelta(hours=1)
_PRECEDING_HOUR_FIELDS = ("rain_chance", "precipitation")
_METRIC_CONVERTERS: dict[str, Callable[[float], float]] = {
    **dict.fromkeys(("", "c", "%", "mm", "km/h", "kmh", "wmo code"), float),
    "f": lambda degrees: (degrees - 32) / 1.8,
    "inch": lambda inches: inches * 25.4,
    **dict.fromkeys(("mp/h", "mph"), lambda speed: speed * 1.609344),
    **dict.fromkeys(("m/s", "ms"), lambda speed: speed * 3.6),
    "kn": lambda speed: speed * 1.852,
}


def build_query(points: Sequence[Point]) -> dict[str, str]:
    """Return the query parameters for `points`, rounded to about 1 km so that they do not reveal an address."""
    return {
        "latitude": ",".join(f"{point.lat:.2f}" for point in points),
        "longitude": ",".join(f"{point.lon:.2f}" for point in points),
        "hourly": ",".join(HOURLY_VARIABLES.values()),
        "daily": ",".join([*DAILY_VARIABLES.values(), "sunrise", "sunset"]),
        "timezone": "auto",
        "forecast_days": str(FORECAST_DAYS),
    }


def parse_forecasts(
    data: bytes | str, name: str, now: datetime, cities: CityRepository, modified_time: datetime | None = None
) -> list[Forecast]:
    """Return one Forecast per location in the JSON response `data`. `name` identifies it in error messages.

    `modified_time` is that of the file that held `data`.
    """
    try:
        response = json.loads(data)
    except (ValueError, RecursionError) as error:
        position = f" (line {error.lineno}, column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
        raise CarAssistError(f"{name} is {f'not valid JSON{position}' if data.strip() else 'empty'}.") from None
    try:
        return [
            _parse_forecast(item, now, cities, modified_time)
            for item in (response if isinstance(response, list) and response else [response])
        ]
    except (ValueError, OverflowError, OSError) as error:
        raise CarAssistError(f"{name} is not a usable Open-Meteo forecast: {error}.") from None


def _parse_forecast(response: Any, now: datetime, cities: CityRepository, modified_time: datetime | None) -> Forecast:
    if isinstance(response, dict) and response.get("error"):
        raise ValueError(f"it contains the error '{str(response.get('reason'))[:120]}'")
    if not isinstance(response, dict) or not (response.get("hourly") or response.get("daily")):
        raise ValueError("it has no 'hourly' or 'daily' block")
    point = Point(_get_required_number(response, "latitude", 90), _get_required_number(response, "longitude", 180))
    # One UTC offset applies to the whole response, even across a DST transition.
    offset = timezone(timedelta(seconds=_get_required_number(response, "utc_offset_seconds", 86_399)))
    zone = get_iana_timezone(str(response.get("timezone")))
    if not zone or "/" not in zone.key:  # "GMT" means that the request specified no time zone
        zone = city.zone if (city := cities.find_nearest(point)) else ZoneInfo("UTC")
    hourly, daily = (_TimeSeriesBlock(response, name, offset) for name in ("hourly", "daily"))
    hours = _parse_hours(hourly)
    days = _parse_days(daily, hours, zone)
    if not hours and not days:
        raise ValueError("it has no temperatures, weather codes, rain or wind")
    current = response.get("current") or response.get("current_weather")
    if isinstance(current, dict) and current.get("time"):
        issue_time = hourly.parse_time(current["time"])
    else:
        issue_time = _estimate_issue_time(min(hourly.times or daily.times), now, modified_time)
    return Forecast(min(now, issue_time), tuple(hours), tuple(days), point, zone)


def _estimate_issue_time(data_start: datetime, now: datetime, modified_time: datetime | None) -> datetime:
    """A response starts on the day of its request. Return the first known time on that day, or else `data_start`."""
    known_times = sorted(filter(None, (modified_time, now)))
    return next(
        (time for time in known_times if data_start <= time < data_start + 25 * _HOUR),  # a day may have 25 hours
        data_start,
    )


class _TimeSeriesBlock:
    """The parallel arrays of an "hourly" or "daily" block.

    Variable names are compared without underscores, to accept legacy names such as "windspeed_10m".
    """

    def __init__(self, response: dict[str, Any], name: str, offset: timezone) -> None:
        self._name, self._offset = name, offset
        self._arrays, self._units = (_normalize_block_keys(response, key) for key in (name, f"{name}_units"))
        times = self._arrays.get("time", None if self._arrays else [])
        if not isinstance(times, list) or None in times:
            raise ValueError(f"its '{name}' block has no valid 'time' array")
        self.times = list(map(self.parse_time, times))

    def get_numbers(self, variable: str) -> list[Any]:
        """Return the values of `variable` in metric units, with None for missing values."""
        unit = str(self._units.get(variable.replace("_", ""), ""))
        if not (convert := _METRIC_CONVERTERS.get(unit.lower().replace("°", "").strip())):
            raise ValueError(f"the unit '{unit[:20]}' of {variable} is unknown")
        quantize = int if variable == "weather_code" else lambda value: round(value, 3)
        return [
            None if value is None else quantize(convert(_parse_number(value, variable)))
            for value in self._get_array(variable)
        ]

    def get_times(self, variable: str) -> list[datetime | None]:
        return [self.parse_time(value) if value else None for value in self._get_array(variable)]

    def _get_array(self, variable: str) -> list[Any]:
        values = self._arrays.get(variable.replace("_", ""), [None] * len(self.times))
        if not isinstance(values, list) or len(values) != len(self.times):
            raise ValueError(f"its {self._name} {variable} does not have one value for each time")
        return values

    def parse_time(self, value: Any) -> datetime:
        if not isinstance(value, str) or (value.isdecimal() and len(value) > 8):
            return datetime.fromtimestamp(_parse_number(value, "time"), self._offset)
        try:
            timestamp = datetime.fromisoformat(value.strip())
        except ValueError:
            raise ValueError(f"'{value[:40]}' is not a time such as 2027-06-07T15:00") from None
        return timestamp.astimezone(self._offset) if timestamp.tzinfo else timestamp.replace(tzinfo=self._offset)


def _parse_hours(block: _TimeSeriesBlock) -> list[HourlyForecast]:
    columns = {}
    for field, variable in HOURLY_VARIABLES.items():
        columns[field] = values_by_time = dict(zip(block.times, block.get_numbers(variable), strict=True))
        if field in _PRECEDING_HOUR_FIELDS:
            # Open-Meteo's daily aggregates assign the midnight value to the new day, so 23:00 must not take it.
            columns[field] = {
                time: values_by_time.get(time + _HOUR, value) if time.hour < 23 else value
                for time, value in values_by_time.items()
            }
    hours = [
        HourlyForecast(time, **{field: columns[field].get(time) for field in HOURLY_VARIABLES})
        for time in sorted(set(block.times))
    ]
    return [hour for hour in hours if any(value is not None for value in hour[1:])]


def _parse_days(block: _TimeSeriesBlock, hours: list[HourlyForecast], zone: ZoneInfo) -> list[DailyForecast]:
    """Return daily forecasts for the local dates in `zone`, filling missing values from `hours`."""
    days: dict[date, dict[str, Any]] = {}
    for day, group in groupby(hours, lambda hour: hour.start.astimezone(zone).date()):
        days[day] = _aggregate_hours(list(group))
    columns = {field: block.get_numbers(variable) for field, variable in DAILY_VARIABLES.items()}
    for index, time in enumerate(block.times):
        # A GMT response has the wrong day boundaries for a distant zone; prefer the hourly aggregates then.
        is_aligned = abs(time.replace(tzinfo=zone).astimezone(UTC) - time) <= 3 * _HOUR
        reported = {field: values[index] for field, values in columns.items() if values[index] is not None}
        derived = days.get(time.date(), {})
        days[time.date()] = {**derived, **reported} if is_aligned else {**reported, **derived}
    for field in ("sunrise", "sunset"):
        for time, timestamp in zip(block.times, block.get_times(field), strict=True):
            if timestamp and abs(timestamp - time) < 48 * _HOUR:  # polar day and night have placeholder values
                days[time.date()][field] = timestamp
    return [DailyForecast(day, **values) for day, values in sorted(days.items()) if values]


def _aggregate_hours(hours: list[HourlyForecast]) -> dict[str, Any]:
    """Aggregate `hours` into daily fields as Open-Meteo does: the daily code is the maximum hourly code."""
    summary = {}
    for field, (aggregate, hourly_field) in DAILY_AGGREGATIONS.items():
        values = [value for hour in hours if (value := getattr(hour, hourly_field)) is not None]
        if len(values) >= MIN_HOURS_PER_DAILY_SUMMARY:
            summary[field] = aggregate(values)
    return summary


def _normalize_block_keys(response: dict[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(block := response.get(key) or {}, dict):
        raise ValueError(f"its '{key}' is not a JSON object")
    return {name.replace("_", "").lower(): values for name, values in block.items()}


def _get_required_number(response: dict[str, Any], key: str, max_magnitude: float) -> float:
    if response.get(key) is None:
        raise ValueError(f"it has no '{key}'")
    if abs(value := _parse_number(response[key], key)) > max_magnitude:
        raise ValueError(f"its {key} {value:g} is out of range")
    return value


def _parse_number(value: Any, name: str) -> float:
    try:
        if isinstance(value, bool) or not math.isfinite(number := float(value)):
            raise ValueError
    except TypeError, ValueError:
        raise ValueError(f"its {name} has {str(value)[:40]!r} where a number is expected") from None
    return number
