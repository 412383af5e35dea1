def test_question_attribute_selects_yes_no_reply_despite_wh_word(harness):
    text = "I forget what day it is but is it going to {weather.condition rain} on {when.date Friday}"
    assert harness("weather.query: {=question.yes_no} " + text).startswith("Yes.")


def test_misspelt_day_is_split_from_city(harness):
    assert "Chicago tomorrow" in harness("weather.query: weather in {where.city Chicago tommorow}")


def test_low_confidence_write_is_rejected_when_possibly_out_of_scope(harness):
    turn = harness.say(
        "reminder.add=0.45 out_of_scope=0.4 calendar.add=0.15: {what.title order socks} {when.time tonight}"
    )
    assert (turn.intent, turn.awaiting) == ("out_of_scope", None)


def test_park_as_verb_resolves_to_parking(harness):
    assert "Courthouse Garage" in harness("place.find: where can I {where.category park}")
    assert "Heron Park" in harness("place.find: find a {where.category park}")
