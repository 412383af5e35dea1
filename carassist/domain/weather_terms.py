"""The typed values of the weather slots."""

from dataclasses import dataclass
from enum import StrEnum


class Condition(StrEnum):
    """A kind of weather. The value is its name in replies."""

    SNOW = "snow"
    HAIL = "hail"
    STORMS = "storms"
    RAIN = "rain"
    ICE = "ice"
    FOG = "fog"
    DRY = "dry weather"
    SUNSHINE = "sunshine"
    CLOUD = "cloud"
    WIND = "strong wind"
    HUMID = "humid weather"
    HOT = "hot weather"
    WARM = "warm weather"
    COOL = "cool weather"
    COLD = "cold weather"
    FINE = "fine weather"
    BAD = "bad weather"


class WeatherUnit(StrEnum):
    """A unit of temperature, speed or precipitation. The value is its name in replies."""

    CELSIUS = "Celsius"
    FAHRENHEIT = "Fahrenheit"
    KILOMETRES_PER_HOUR = "kilometres an hour"
    MILES_PER_HOUR = "miles an hour"
    METRES_PER_SECOND = "metres a second"
    KNOTS = "knots"
    MILLIMETRES = "millimetres"
    CENTIMETRES = "centimetres"
    INCHES = "inches"


@dataclass(frozen=True)
class TemperatureLimit:
    """A temperature threshold, and the side of it that a question asks about."""

    degrees: int
    is_above: bool
    is_inclusive: bool = False  # "reach eighty", unlike "above eighty"
    unit: WeatherUnit | None = None  # None for the unit of the reply

    def is_passed_by(self, degrees: int) -> bool:
        return self.is_inclusive if degrees == self.degrees else (degrees > self.degrees) == self.is_above
