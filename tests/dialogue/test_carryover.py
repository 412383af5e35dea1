import pytest

QUERY_FRIDAY = "calendar.query: what's on {when.date Friday}"


def test_weather_query_uses_day_of_focused_event(harness):
    harness(QUERY_FRIDAY)
    assert "Milwaukee on Friday" in harness("weather.query: how will the weather be")


@pytest.mark.parametrize("between", [[], ["route.start: take me to {where.place work}"]])
def test_present_tense_question_ignores_remembered_day(harness, between):
    for sentence in (QUERY_FRIDAY, *between):
        harness(sentence)
    assert "Friday" not in harness("weather.query: is it {weather.condition icy}")


def test_named_event_lookup_ignores_remembered_day(harness):
    harness(QUERY_FRIDAY)
    assert harness("calendar.query: {ask.time when} is the {what.title dentist}").startswith("Dentist")


def test_follow_up_time_keeps_day(harness):
    harness("calendar.free: am I free {when.date Friday} at {when.time eleven}")
    assert "free on Friday at 2 pm" in harness("calendar.free: am I free at {when.time two} then")


def test_after_that_returns_following_event(harness):
    harness("calendar.query: what's {pick.next next}")
    assert "Lunch with Nadia" in harness("calendar.query: and after {ref.it:after that}")


def test_new_question_with_day_drops_earlier_period(harness):
    harness("weather.query: will it {weather.condition rain} {when.time this afternoon}")
    assert "on Friday: a high" in harness("weather.query: what's the {ask.high high} on {when.date Friday}")
