"""Weather questions said to the shipped model, on Monday, June 7 at 8 am in Madison."""

import json

import pytest

from carassist.integrations.importer import import_source
from tests.support.dialogue_harness import open_model_harness
from tests.support.store import MADISON
from tests.support.weather import build_week_forecast


@pytest.fixture
def weather_harness(tmp_path):
    (tmp_path / "forecast.json").write_text(json.dumps(build_week_forecast()))
    with open_model_harness(demo=False, home=tmp_path / "home", position=MADISON) as harness:
        import_source(str(tmp_path / "forecast.json"), harness.store)
        yield harness


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("do I need a coat on Wednesday", "Yes. In Madison on Wednesday"),
        ("can I leave my umbrella at home tomorrow", "No. In Madison tomorrow"),
        ("will it stay dry all week", "No. In Madison"),
        ("is it raining", "No. In Madison now"),
        ("will it be warmer on Friday", "Yes. In Madison on Friday"),
        ("is Friday colder than Thursday", "No. In Madison on Friday"),
        ("will it get above eighty on Friday", "Yes. In Madison on Friday"),
        ("will it be dark at nine pm", "Yes. Sunset"),
        ("will it still be light at nine pm", "No. Sunset"),
        ("how long until sunset", "12 hours 35 minutes"),
        ("what's the high on Friday in celsius", "30 degrees"),
        pytest.param(
            "what's the wind on Wednesday in knots",
            "26 knots",
            marks=pytest.mark.xfail(reason="the shipped model does not tag the unit"),
        ),
        ("which is the best day this week", "looks like Friday"),
        ("which day has the worst weather this week", "looks like Wednesday"),
        ("when will the rain stop tomorrow", "to 5 pm"),
        ("how much rain will we get tomorrow", "0.3 inches"),
        ("are there any weather warnings for Wednesday", "official warnings"),
        ("will the snow delay flights on Thursday", "affect plans"),
        ("what's the weather in Chicago and Madison tomorrow", "for Chicago. In Madison tomorrow"),
    ],
)
def test_weather_question_returns_expected_reply(weather_harness, utterance, expected):
    assert expected in weather_harness(utterance)


def test_forecast_day_question_repeats_forecast(weather_harness):
    forecast = weather_harness("what's the weather on Friday")
    assert weather_harness("which day was that for") == forecast
