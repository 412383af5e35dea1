"""The weather aggregated over a period."""

from dataclasses import dataclass
from datetime import date

from carassist.domain.weather_terms import Condition

# WMO codes, as Open-Meteo documents them. A higher code is more severe.
WMO_DESCRIPTIONS = {
    0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog",
    51: "light drizzle", 53: "drizzle", 55: "heavy drizzle", 56: "freezing drizzle", 57: "freezing drizzle",
    61: "light rain", 63: "rain", 65: "heavy rain", 66: "freezing rain", 67: "freezing rain",
    71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
    80: "light rain showers", 81: "rain showers", 82: "heavy rain showers", 85: "snow showers",
    86: "heavy snow showers", 95: "thunderstorms", 96: "thunderstorms with hail", 99: "thunderstorms with hail",
}  # fmt: skip
_HAZARD_CODES = {Condition.ICE: {48, 56, 57, 66, 67}, Condition.FOG: {45, 48}, Condition.STORMS: {95, 96, 99}}
_MAX_FREEZING_CELSIUS = 0.5


@dataclass(frozen=True)
class WeatherSummary:
    """The weather over a day or part of one, in metric units. A value that the forecast lacks is None."""

    day: date
    code: int | None  # the representative WMO code
    codes: frozenset[int]
    high: float | None
    low: float | None
    rain_probability: float | None
    wind: float | None
    humidity: float | None
    remaining_low: float | None  # minimum over the remaining hours, unlike the daily `low`
    precipitation: float | None  # millimetres
    is_hourly: bool = False

    @property
    def hazards(self) -> list[Condition]:
        """The conditions among ice, fog and storms that occur."""
        is_freezing = self.remaining_low is not None and self.remaining_low <= _MAX_FREEZING_CELSIUS
        return [
            hazard
            for hazard, codes in _HAZARD_CODES.items()
            if self.codes & codes or (hazard == Condition.ICE and is_freezing)
        ]

    @property
    def sky(self) -> str:
        return "" if self.code is None else WMO_DESCRIPTIONS.get(self.code, "")
