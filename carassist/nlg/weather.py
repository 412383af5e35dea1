"""Format weather values in the driver's units."""

from carassist.config.settings import Units
from carassist.domain.weather_summary import WeatherSummary
from carassist.domain.weather_terms import WeatherUnit

# The size of each unit, in kilometres an hour and in millimetres.
SPEED_UNITS = {
    WeatherUnit.KILOMETRES_PER_HOUR: 1.0,
    WeatherUnit.MILES_PER_HOUR: 1.609344,
    WeatherUnit.METRES_PER_SECOND: 3.6,
    WeatherUnit.KNOTS: 1.852,
}
_DEPTH_UNITS = {WeatherUnit.MILLIMETRES: 1.0, WeatherUnit.CENTIMETRES: 10.0, WeatherUnit.INCHES: 25.4}
_MIN_REPORTED_RAIN_PERCENT = 30  # percent chance of rain


def convert_temperature(celsius: float, units: Units) -> int:
    return round(celsius * 1.8 + 32 if units == "imperial" else celsius)


def format_temperature(celsius: float, units: Units) -> str:
    value = convert_temperature(celsius, units)
    return f"minus {-value}" if value < 0 else str(value)


def format_wind_speed(speed_kmh: float, units: Units, unit: WeatherUnit | None = None) -> str:
    """Format the speed in `unit` if that is a unit of speed, otherwise in `units`."""
    if unit is None or unit not in SPEED_UNITS:
        unit = WeatherUnit.MILES_PER_HOUR if units == "imperial" else WeatherUnit.KILOMETRES_PER_HOUR
    return f"{round(speed_kmh / SPEED_UNITS[unit])} {unit}"


def format_precipitation(millimetres: float, units: Units, unit: WeatherUnit | None = None) -> str:
    """Format the depth in `unit` if that is a unit of depth, otherwise in `units`."""
    if unit is None or unit not in _DEPTH_UNITS:
        unit = WeatherUnit.INCHES if units == "imperial" else WeatherUnit.MILLIMETRES
    return f"about {round(millimetres / _DEPTH_UNITS[unit], 1 if unit == WeatherUnit.MILLIMETRES else 2):g} {unit}"


def format_outlook(summary: WeatherSummary, units: Units, include_probability: bool = False) -> str:
    """Return text such as "rain, high 64, low 52 degrees".

    With `include_probability`, even a low rain probability is included.
    """
    parts = [summary.sky]
    if summary.high is not None and summary.low is not None:
        high, low = format_temperature(summary.high, units), format_temperature(summary.low, units)
        temperature_range = high if high == low else f"{low} to {high}"
        parts.append(f"{temperature_range} degrees" if summary.is_hourly else f"high {high}, low {low} degrees")
    elif summary.high is not None:
        parts.append(f"high {format_temperature(summary.high, units)} degrees")
    if summary.rain_probability is not None and (
        include_probability or (summary.rain_probability >= _MIN_REPORTED_RAIN_PERCENT and not summary.is_hourly)
    ):
        parts.append(f"{round(summary.rain_probability)}% chance of {'snow' if 'snow' in summary.sky else 'rain'}")
    return ", ".join(filter(None, parts))
