"""Summarise stored forecasts, for the weather skill and the dashboard."""

from collections.abc import Iterable
from datetime import date, datetime

from carassist.domain.forecast import Forecast
from carassist.domain.records import Place
from carassist.domain.time_spec import HOUR, TimeSpec
from carassist.domain.weather_summary import WeatherSummary
from carassist.nlg.weather import format_outlook
from carassist.skills.api.context import SkillContext
from carassist.skills.resolution.geocoding import is_town

_MIN_HOURS_PER_DAY = 12


def summarize_forecast(forecast: Forecast, day: date, time_spec: TimeSpec, now: datetime) -> WeatherSummary | None:
    """Summarise `day`, or the hours of it in `time_spec`, ignoring hours before `now`. None if no data."""
    start, end = (
        (time_spec.instant, time_spec.instant) if time_spec.instant else time_spec.get_interval(day, forecast.zone)
    )
    if time_spec.start_time and not time_spec.end_time:
        end = start
    start = now if start < now < end else start
    hours = [hour for hour in forecast.hours if hour.start + HOUR > start and (hour.start < end or hour.start <= start)]
    codes = frozenset(hour.code for hour in hours if hour.code is not None)
    temperatures = [hour.temperature for hour in hours if hour.temperature is not None]
    humidities = [hour.humidity for hour in hours if hour.humidity is not None]
    humidity = sum(humidities) / len(humidities) if humidities else None
    amounts = [hour.precipitation for hour in hours if hour.precipitation is not None]
    precipitation = sum(amounts) if amounts else None
    probability, wind = _max_or_none(hour.rain_chance for hour in hours), _max_or_none(hour.wind for hour in hours)
    high, low = _max_or_none(temperatures), min(temperatures, default=None)
    hourly_summary = WeatherSummary(
        day, max(codes, default=None), codes, high, low, probability, wind, humidity, low, precipitation, is_hourly=True
    )
    daily = next((candidate for candidate in forecast.days if candidate.date == day), None)
    # A few hours at the end of a forecast do not represent their day.
    hours_cover_day = not daily and (start == now or len(hours) >= _MIN_HOURS_PER_DAY)
    if (codes or temperatures) and (
        time_spec.start_time or time_spec.day_period or time_spec.instant or hours_cover_day
    ):
        return hourly_summary
    if not daily or (daily.code is None and daily.high is None):
        return None
    has_worst_passed = start == now and codes and daily.code is not None and daily.code > max(3, *codes)
    code = hourly_summary.code if has_worst_passed or daily.code is None else daily.code
    probability = (
        probability if (start == now and probability is not None) or daily.rain_chance is None else daily.rain_chance
    )
    codes |= {code} if code is not None else set()
    coldest = _coalesce(low, daily.low) if start == now else _coalesce(daily.low, low)
    high, low, wind = _coalesce(daily.high, high), _coalesce(daily.low, low), _coalesce(daily.wind, wind)
    return WeatherSummary(day, code, codes, high, low, probability, wind, humidity, coldest, precipitation)


def _max_or_none(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)


def _coalesce(value: float | None, default: float | None) -> float | None:
    return default if value is None else value


def format_local_weather(context: SkillContext) -> str:
    """Return today's stored forecast at the car's position for display, or "" if there is none."""
    forecast = context.position and context.store.forecasts.find_nearest(context.position)
    summary = forecast and summarize_forecast(forecast, context.today, TimeSpec(), context.now)
    return f"{get_city_name(None, context)}: {format_outlook(summary, context.units)}" if summary else ""


def get_city_name(place: Place | None, context: SkillContext) -> str:
    if place and is_town(place):
        return place.name
    point = place.point if place else context.position
    city = point and context.store.cities.find_nearest(point)
    return city.name if city else "this area"
