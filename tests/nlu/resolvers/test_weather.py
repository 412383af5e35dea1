import pytest

from carassist.domain.weather_terms import Condition, TemperatureLimit, WeatherUnit
from carassist.nlu.resolvers.weather import parse_conditions, parse_temperature_limit, parse_weather_unit


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("raincoat", (Condition.RAIN,)),
        ("coat", (Condition.COOL, Condition.RAIN, Condition.SNOW)),
        ("warm coat", (Condition.COLD,)),
        ("nice", (Condition.FINE,)),
        ("black ice", (Condition.ICE,)),
        ("changeable", ()),
    ],
)
def test_parse_conditions_returns_alternatives(text, expected):
    assert parse_conditions(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("above a hundred", TemperatureLimit(100, is_above=True)),
        ("drop to minus five", TemperatureLimit(-5, is_above=False, is_inclusive=True)),
        ("under 10°C", TemperatureLimit(10, is_above=False, unit=WeatherUnit.CELSIUS)),
        ("above freezing", TemperatureLimit(0, is_above=True, unit=WeatherUnit.CELSIUS)),
        ("over 50 percent", None),
    ],
)
def test_parse_temperature_limit_returns_threshold(text, expected):
    assert parse_temperature_limit(text) == expected


@pytest.mark.parametrize("unit", WeatherUnit)
def test_parse_weather_unit_inverts_spoken_name(unit):
    assert parse_weather_unit(unit.value) is unit
