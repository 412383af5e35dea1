"""Weather queries through the engine, on Monday, June 7 at 8 am in Madison."""

import json
from contextlib import ExitStack

import pytest

from carassist.integrations.importer import import_source
from tests.support.dialogue_harness import open_dialogue_harness
from tests.support.servers import build_forecast_response, respond_with_forecasts
from tests.support.store import MADISON
from tests.support.weather import build_week_forecast

SLOT_ABBREVIATIONS = {
    "{is ": "{weather.condition ",
    "{day ": "{when.date ",
    "{time ": "{when.time ",
    "{city ": "{where.city ",
}


@pytest.fixture
def open_weather_dialogue(tmp_path):
    """Yield a factory that opens a dialogue with `forecast` imported and returns a query function."""

    def open_dialogue(forecast=None, **settings):
        harness = stack.enter_context(
            open_dialogue_harness(**{"demo": False, "home": tmp_path / "home", "position": MADISON, **settings})
        )
        if forecast:
            (tmp_path / "forecast.json").write_text(json.dumps(forecast))
            import_source(str(tmp_path / "forecast.json"), harness.store)

        def ask_weather(sentence):
            for short, name in SLOT_ABBREVIATIONS.items():
                sentence = sentence.replace(short, name)
            return harness(f"weather.query: {sentence}")

        return ask_weather

    with ExitStack() as stack:
        yield open_dialogue


@pytest.fixture
def ask_weather(open_weather_dialogue):
    return open_weather_dialogue(build_week_forecast())


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("what's the weather", "In Madison today: clear, high 68, low 30 degrees."),
        (
            "{ask.temperature how warm} is it",
            "In Madison now: clear, 54 degrees. Today: clear, high 68, low 30 degrees.",
        ),
        ("what's the weather {time this afternoon}", "In Madison this afternoon: clear, 68 degrees."),
        ("weather {day tomorrow} at {time three}", "In Madison tomorrow at 3 pm: rain, 59 degrees."),
        (
            "what's the {ask.high high} {day friday} in {weather.unit celsius}",
            "In Madison on Friday: a high of 30 degrees.",
        ),
        (
            "the {ask.low low} {day wednesday} {time night}",
            "In Madison on Wednesday night: a low of 27 degrees. Watch out for ice and storms.",
        ),
        (
            "{ask.wind how windy} is it {day wednesday}",
            "In Madison on Wednesday: wind up to 30 miles an hour. Watch out for storms.",
        ),
        (
            "the {ask.high highest} {day this week}",
            "The warmest in Madison is 86 degrees, on Friday. The forecast ends on Friday.",
        ),
        (
            "{=precipitation} how much {is rain} will we get {day tomorrow}",
            "In Madison tomorrow: rain, about 0.3 inches.",
        ),
        ("{ask.time when} is {ask.sunset sunset}", "Sunset in Madison today is at 8:35 pm."),
        ("{ask.time when} will the {ask.sunrise sun rise}", "Sunrise in Madison tomorrow is at 5:18 am."),
        (
            "{=time_until} how long until {ask.sunset sunset}",
            "Sunset in Madison today is at 8:35 pm. That's in 12 hours 35 minutes.",
        ),
        ("what's the weather {day saturday}", "I have no forecast for Madison on Saturday."),
        ("what's the weather in {city denver}", "I have no forecast for Denver."),
        ("what's the weather in {city springfield}", "I have no forecast for Springfield, Illinois."),
        ("will it {is rain} in {city blorpton}", "Sorry, I don't know a place called Blorpton."),
        ("{ask.humidity how humid} is it {day today}", "The forecast for Madison today doesn't give that."),
    ],
)
def test_weather_query_returns_expected_reply(ask_weather, question, reply):
    assert ask_weather(question) == reply


@pytest.mark.parametrize(
    ("question", "first_word"),
    [
        ("will it {is rain} {day tomorrow}", "Yes."),
        ("will it {is rain} {day tomorrow} {time morning}", "No."),
        ("will it {is rain} {day tomorrow} at {time two}", "Yes."),
        ("will it {is rain} {day tomorrow} at {time five}", "No."),
        ("do I need an {is umbrella} {day tomorrow} {time night}", "No."),
        ("will it {is rain} {day thursday}", "No."),
        ("will it {is snow} {day this week}", "Yes."),
        ("will it be {is icy} {day today}", "No."),
        ("will it be {is foggy} {day today}", "No."),
        ("is it {is warm} outside {=tense.present}", "No."),
        ("is it gonna get {is warm} outside", "Yes."),
        ("{=question.yes_no} {=assertion.no_condition} can I leave my {is umbrella} at home {day tomorrow}", "No."),
        ("will the {is rain} hold off {day today} {=assertion.no_condition}", "Yes."),
        ("{=question.yes_no} will it {is rain} when I leave {day tomorrow}", "Yes."),
        ("will it {is rain} as I leave the office {day tomorrow}", "Yes."),
        ("will it stay {is dry} {=assertion.condition_throughout} {day this week}", "No."),
        ("will it be {is colder} {=assertion.colder} {day tomorrow}", "Yes."),
        ("will it be {is warmer} {=assertion.warmer} {day wednesday}", "No."),
        ("will it be {weather.limit above eighty} {day friday}", "Yes."),
        ("will it be {weather.limit below 20 degrees} {day thursday}", "No."),
        ("will it be {is sunny} or {is cloudy} {day tomorrow}", "In"),
        ("will the {is rain} stop {=condition_end} {day tomorrow}", "In"),
        ("will it be {ask.sunset dark} {=assertion.dark} at {time nine pm}", "Yes."),
        ("do I need a {is coat} {day wednesday}", "Yes."),
        ("do I need a {is coat} {day friday}", "No."),
        ("will it {is rain} all day {day tomorrow} {=assertion.condition_throughout}", "No."),
        ("will it stay {weather.limit above 60} {day today} {=assertion.condition_throughout}", "No."),
        ("will it {weather.limit reach thirty} {weather.unit celsius} {day friday}", "Yes."),
        ("will it be {weather.limit over thirty} {weather.unit celsius} {day friday}", "No."),
        ("will it {weather.limit drop below freezing} {day thursday}", "Yes."),
        ("will it {is rain} {day tomorrow} after {when.time:after five}", "No."),
        ("will it {is rain} {day tomorrow} before {when.time:before three}", "Yes."),
        ("is {day friday} {is warmer} than {day today} {=assertion.warmer}", "Yes."),
        ("will it {is warm up} {time this afternoon} {=assertion.warmer}", "Yes."),
        ("is {day tomorrow} {is warmer} than {day thursday} {=assertion.warmer}", "Yes."),
        ("is it ever going to {is warm up} {=assertion.warmer}", "Yes."),
        ("has it stopped {is raining} {=condition_end} {=tense.present} {=assertion.no_condition}", "Yes."),
        ("will it be {ask.sunset light} at {time seven pm} {=assertion.daylight}", "Yes."),
        ("has the {ask.sunset sun set} yet {=assertion.dark}", "No."),
    ],
)
def test_weather_reply_starts_with_verdict(ask_weather, question, first_word):
    assert ask_weather(question).split()[0] == first_word


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("{ask.time when} will it {is rain}", "Expect rain tomorrow from 2 pm to 5 pm."),
        ("{ask.date which days} will it {is rain} {day this week}", "expect rain tomorrow and Wednesday."),
        ("{ask.date what's the best day} {=best_day} {day this week}", "looks like Friday"),
        ("{ask.wind wind} {day wednesday} in {weather.unit knots}", "wind up to 26 knots"),
        ("how many {weather.unit mm} of {is rain} {day tomorrow} {=precipitation}", "about 7.6 millimetres"),
        ("{ask.date which days} will it be {weather.limit above eighty}", "expect temperatures above 80 Friday."),
        ("{ask.time how long} until it {is rains} {=time_until}", "Expect rain tomorrow from 2 pm to 5 pm."),
        ("{ask.date which day} is {is windiest} {=worst_day}", "looks like Wednesday"),
        ("what's the weather {day this week}", "Watch out for storms and ice."),
        ("{=alerts} any weather warnings {day wednesday}", "Watch out for storms. I don't get official warnings."),
    ],
)
def test_weather_query_reports_ranges_and_hazards(ask_weather, question, expected):
    assert expected in ask_weather(question)


def test_day_carries_over_until_request_says_now(ask_weather):
    ask_weather("what's the weather {day thursday}")
    assert ask_weather("now is it going to be {is icy}").startswith("Yes. In Madison on Thursday")
    assert ask_weather("will I need to {is scrape} the car {time now}").startswith("No. In Madison now")


def test_stale_forecast_warning_survives_truncation(open_weather_dialogue):
    open_weather_dialogue(build_week_forecast(), now="2027-06-04T07:00")
    ask_weather = open_weather_dialogue(units="metric")
    assert ask_weather("the {ask.low low} {day thursday}") == (
        "In Madison on Thursday: a low of minus 3 degrees. Watch out for ice. That forecast is 3 days old."
    )
    assert "3 days old" in ask_weather("{ask.date which days} and {ask.time when} will it {is rain} {day this week}")


def test_today_uses_date_in_city_time_zone(open_weather_dialogue):
    tokyo = build_forecast_response(35.69, 139.69) | {"utc_offset_seconds": 32400, "timezone": "Asia/Tokyo"}
    ask_weather = open_weather_dialogue(tokyo, now="2027-06-06T20:00")
    assert ask_weather("what's the weather in {city tokyo}") == "In Tokyo today: overcast, high 68, low 68 degrees."


@pytest.mark.parametrize("position", [MADISON, None])
def test_weather_query_suggests_sync_when_store_is_empty(open_weather_dialogue, position):
    assert "carassist sync" in open_weather_dialogue(position=position)("what's the weather")


def test_missing_forecast_is_fetched_without_blocking_turn(open_weather_dialogue, http_server):
    http_server.response = respond_with_forecasts
    http_server.release_event.clear()
    ask_weather = open_weather_dialogue(online=True, weather_url=http_server.url)
    assert "still fetching the forecast for Denver" in ask_weather("what's the weather in {city denver}")
    http_server.release_event.set()
    while "still fetching" in (reply := ask_weather("what's the weather in {city denver}")):
        pass
    assert reply.startswith("In Denver today: overcast")


@pytest.mark.parametrize(
    ("name", "now", "zone", "question", "expected"),
    [
        ("toronto-imperial-dst", "2026-03-04T15:00", "America/Toronto", "{ask.sunset sunset} {day monday}", "7:16 pm"),
        ("toronto-imperial-dst", "2026-03-09T09:00", "America/Toronto", "weather {day thursday}", "no forecast"),
        ("metric-gmt", "2025-05-10T09:00", "Australia/Melbourne", "will it {is rain} {day wednesday}", "5% chance"),
        ("metric-gmt", "2025-05-10T09:00", "Australia/Melbourne", "{ask.sunrise sunrise} {day tomorrow}", "7:10 am"),
        ("unixtime-legacy-names", "2026-02-07T10:00", "Europe/Berlin", "will it be {is icy} {day tuesday}", "Yes."),
        ("unixtime-legacy-names", "2026-02-07T10:00", "Europe/Berlin", "will it {is rain}", "doesn't give that"),
        ("nulls", "2026-10-17T09:00", "Europe/Amsterdam", "weather {time this evening}", "today: clear, high 65"),
    ],
)
def test_weather_query_handles_recorded_forecasts_with_missing_values(
    shared, open_weather_dialogue, name, now, zone, question, expected
):
    saved = json.loads((shared / f"weather/forecast-{name}.json").read_text("utf-8"))
    assert expected in open_weather_dialogue(
        saved, now=now, timezone=zone, position=(saved["latitude"], saved["longitude"])
    )(question)


def test_weather_query_answers_for_each_listed_town(ask_weather):
    assert ask_weather("weather in {city Madison} and in {city Blorpton} {day tomorrow}").startswith(
        "In Madison tomorrow"
    )
    reply = ask_weather("will it {is rain} in {city Chicago} or {city Madison} {day tomorrow}")
    assert reply.startswith("I have no forecast for Chicago. In Madison tomorrow")
    assert ask_weather("weather in {city Madison, Wisconsin}").count("Madison") == 1


def test_day_clarification_repeats_last_forecast(harness):
    forecast = harness("weather.query: weather on {when.date Friday}")
    assert harness("weather.query: {ask.date which day} was that forecast for {=forecast_day}") == forecast


@pytest.mark.parametrize(
    ("question", "ending"),
    [
        ("is the {what.title regatta} going to be cancelled because of {is rain}", "I found no regatta coming up."),
        ("should I cancel the {what.title picnic} because of the weather", "I found no picnic coming up."),
        ("should I call off the {what.title hike} {day tomorrow} due to {is rain}", "how that will affect plans."),
        ("will flights be grounded by {is snow} on {day Thursday}", "how that will affect plans."),
        ("will the game be {is rained off} {day tomorrow}", "how that will affect plans."),
    ],
)
def test_disruption_question_returns_forecast_without_verdict(harness, question, ending):
    reply = harness(
        "weather.query: {=plan_impact} "
        + question.replace("{is ", SLOT_ABBREVIATIONS["{is "]).replace("{day ", SLOT_ABBREVIATIONS["{day "])
    )
    assert reply.startswith("In Rockford") and reply.endswith(ending)


@pytest.mark.parametrize(
    ("follow_up", "period"),
    [
        ("and {time overnight}", "on Friday night"),
        ("and {time tonight}", "tonight"),
        ("{=forecast_day} is that {day today} or {day tomorrow}", "on Friday"),
        ("{=forecast_day} is that for {day tomorrow}", "on Friday"),
    ],
)
def test_follow_up_keeps_day_unless_another_is_named(ask_weather, follow_up, period):
    ask_weather("weather on {day Friday}")
    assert ask_weather(follow_up).startswith(f"In Madison {period}:")


def test_good_day_question_selects_best_day(ask_weather):
    assert ask_weather("{ask.date which day} is good for a picnic {=best_day}").startswith(
        "The best day in Madison looks like Friday"
    )


def test_best_day_searches_whole_week_after_single_day_query(harness):
    question = "weather.query: {ask.date which day} is best for a hike {=best_day}"
    best = harness(question)
    assert harness("weather.query: weather on {when.date Friday}") != best
    assert harness(question) == best
