"""Loads the fictional demo data in kb/demo into a store."""

import csv
import math
import tomllib
from datetime import date, datetime, time, timedelta
from typing import Any

from carassist.core.geo import Point
from carassist.core.resources import KB_DIRECTORY
from carassist.domain.forecast import DailyForecast, Forecast, HourlyForecast
from carassist.domain.records import CalendarEntry, Place
from carassist.ical.edits import create_event
from carassist.storage.places.cities import City
from carassist.storage.store import Store

FORECAST_DAYS = 14
_VISIT_CLEARANCE = timedelta(minutes=20)  # between a visit and any other event

_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
# WMO code, rain probability (%), precipitation (mm/h), wind speed (km/h), temperature offset (Celsius)
_WEATHER_PRESETS = {
    "sun": (0, 0, 0.0, 8, 3),
    "fair": (2, 5, 0.0, 11, 1),
    "cloud": (3, 15, 0.0, 14, 0),
    "wind": (2, 5, 0.0, 46, -2),
    "fog": (45, 10, 0.0, 4, -1),
    "drizzle": (51, 60, 0.2, 12, -1),
    "rain": (63, 90, 2.8, 21, -2),
    "storm": (95, 85, 5.5, 38, 0),
    "snow": (73, 80, 1.0, 17, -4),
}


def populate_demo_store(store: Store, now: datetime) -> None:
    """Add the demo events, places and forecasts to `store`, with dates relative to `now`."""
    demo_data = _load_demo_data()
    entries = {f"demo-{index}": _build_entry(event, now) for index, event in enumerate(demo_data["events"])}
    store.importer.import_file_events({uid: create_event(uid, entry, now) for uid, entry in entries.items()})
    with (KB_DIRECTORY / "demo" / "places.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    store.places.add(Place(point=Point(float(row.pop("lat")), float(row.pop("lon"))), **row) for row in rows)
    for name, weekly_presets in demo_data["weather"].items():
        store.forecasts.save(_build_forecast(store.cities.find(name)[0], weekly_presets.split(), now))


def add_demo_visits(store: Store, now: datetime) -> None:
    """Add the demo's visits to the free time between `now` and midnight."""
    end, texts = now.replace(minute=now.minute // 15 * 15, second=0, microsecond=0), {}
    for index, fields in enumerate(_load_demo_data()["visits"]):
        start, length = end + timedelta(minutes=fields.pop("gap")), timedelta(minutes=fields.pop("minutes"))
        for event in store.calendar.find_between(now, now + timedelta(days=1)):
            entry = event.entry
            if event.busy and entry.start - _VISIT_CLEARANCE < start + length and start < entry.end + _VISIT_CLEARANCE:
                start = entry.end + _VISIT_CLEARANCE
        end, uid = start + length, f"demo-visit-{index}"
        if start.date() == now.date():
            texts[uid] = create_event(uid, CalendarEntry(start=start, end=end, **fields), now)
    store.importer.import_file_events(texts)


def _load_demo_data() -> dict[str, Any]:
    return tomllib.loads((KB_DIRECTORY / "demo" / "world.toml").read_text("utf-8"))


def _build_entry(event: dict[str, Any], now: datetime) -> CalendarEntry:
    fields = dict(event)
    day, start_time, minutes = fields.pop("day"), fields.pop("at", None), fields.pop("minutes", 60)
    day_offset = day if isinstance(day, int) else (_WEEKDAYS.index(day) - now.weekday()) % 7
    start = datetime.combine(now.date() + timedelta(day_offset), start_time or time(), now.tzinfo)
    end = start + (timedelta(minutes=minutes) if start_time else timedelta(days=1))
    return CalendarEntry(start=start, end=end, all_day=not start_time, people=tuple(fields.pop("people", ())), **fields)


def _build_forecast(city: City, weekly_presets: list[str], now: datetime) -> Forecast:
    hours, days = [], []
    for day_offset in range(-1, FORECAST_DAYS):  # the city's local date may still be yesterday
        day = now.date() + timedelta(day_offset)
        code, rain_probability, precipitation, wind, temperature_offset = _WEATHER_PRESETS[
            weekly_presets[day.weekday()]
        ]
        mean_temperature = (
            42 - 0.74 * abs(city.point.lat) + _compute_season_factor(day) * city.point.lat / 3.6 + temperature_offset
        )
        if code == _WEATHER_PRESETS["snow"][0] and mean_temperature > 0:
            code = _WEATHER_PRESETS["drizzle"][0]
        elif precipitation and code != _WEATHER_PRESETS["snow"][0]:
            mean_temperature = max(mean_temperature, 7)  # keeps the daily low above freezing
        start = datetime.combine(day, time(), city.zone)
        for hour in range(24):
            temperature = round(mean_temperature + 4 * math.cos((hour - 15) * math.pi / 12), 1)
            humidity = 55 + rain_probability * 0.4
            hours.append(
                HourlyForecast(
                    start.replace(hour=hour), temperature, code, rain_probability, precipitation, wind, humidity
                )
            )
        days.append(
            DailyForecast(
                day,
                round(mean_temperature + 4, 1),
                round(mean_temperature - 4, 1),
                code,
                rain_probability,
                wind,
                *_estimate_sun_times(city, start),
            )
        )
    return Forecast(now, tuple(hours), tuple(days), city.point, city.zone)


def _compute_season_factor(day: date) -> float:
    """Return a value from -1 (northern winter solstice) to 1 (northern summer solstice)."""
    return math.cos((day.timetuple().tm_yday - 172) * 2 * math.pi / 365)


def _estimate_sun_times(city: City, start: datetime) -> tuple[datetime, datetime]:
    """Return the approximate sunrise and sunset in `city` on the day that begins at `start`."""
    tilt = math.radians(23.44 * _compute_season_factor(start.date()))
    half_day = timedelta(hours=math.acos(-math.tan(math.radians(city.point.lat)) * math.tan(tilt)) * 12 / math.pi)
    noon = start.replace(hour=12)
    noon += (noon.utcoffset() or timedelta()) - timedelta(hours=city.point.lon / 15)
    return noon - half_day, noon + half_day
