"""Failures that users report in other voice assistants, tested with the shipped model."""

import pytest

from carassist.nlu.iswitch.model import ISwitch
from tests.support.dialogue_harness import open_dialogue_harness


@pytest.fixture(scope="module")
def model():
    return ISwitch.load()


@pytest.fixture
def harness(model):
    with open_dialogue_harness(model=model) as harness:
        yield harness


def test_background_speech_is_not_addressed(harness):
    assert not harness.engine.plan("we had pizza yesterday").is_addressed


def test_stop_abandons_pending_task(harness):
    assert harness.say("add a fitting on Friday").awaiting == "when.time"
    assert harness.say("Stop").awaiting is None


def test_cancel_with_event_name_is_calendar_cancel(harness):
    harness("add a fitting on Friday")
    turn = harness.say("Cancel my dentist appointment")
    assert (turn.intent, turn.awaiting) == ("calendar.cancel", "confirm")


def test_withdrawn_request_saves_nothing(harness):
    before = harness.get_events()
    assert harness.say("Add lunch at, oh, never mind").awaiting is None
    assert harness.get_events() == before


def test_task_is_dropped_after_three_unrecognized_answers(harness):
    harness("add a fitting")
    turns = [harness.say("Banana") for _ in range(3)]
    assert [turn.awaiting for turn in turns] == ["when.date", "when.date", None] and "dropped" in turns[-1].reply


def test_task_resumes_after_interruption(harness):
    harness("add a fitting on Friday")
    turn = harness.say("Will it rain?")
    assert turn.reply.startswith("Yes.") and turn.reply.endswith("what time on Friday?")


def test_second_booking_does_not_reuse_slots(harness):
    harness("add a meeting on Thursday at two")
    assert harness.say("add a meeting").awaiting == "when.date"


def test_reminder_asks_for_missing_time(harness):
    assert harness.say("Remind me about the tyres").awaiting == "when.date"


def test_eight_tonight_resolves_to_evening(harness):
    harness("remind me to lock the shed at eight tonight")
    assert harness.get_start_times("shed") == ["06-07 20:00"]


def test_reply_includes_date_for_next_monday_on_saturday(model):
    with open_dialogue_harness(model=model, now="2027-06-12T08:00") as harness:
        assert "Monday, June 14" in harness("add a fitting next Monday at two")


def test_recurring_event_keeps_local_time_across_dst(model):
    with open_dialogue_harness(model=model, now="2027-10-25T08:00", timezone="Europe/London") as harness:
        harness("add a jog on weekdays at seven")
        assert {entry.start.hour for entry in harness.get_events("jog")} == {7}


def test_weather_reply_names_resolved_city(harness):
    assert "Springfield, Illinois" in harness("Weather in Springfield")


def test_weather_reply_reports_unknown_city(harness):
    assert "don't know a place called Blorpton" in harness("Weather in Blorpton")


def test_punctuation_does_not_change_reply(model):
    replies = set()
    for text in ("Find, a charger.", "find a charger"):
        with open_dialogue_harness(model=model) as harness:
            replies.add(harness(text))
    assert len(replies) == 1 and "Spark Station" in replies.pop()


def test_two_requests_are_handled_in_order(harness):
    reply = harness("Check the weather and find fuel")
    assert reply.index("degrees") < reply.index("Riverside Gas")


@pytest.mark.parametrize("answer", ["uh huh", "Mm-hmm."])
def test_nonlexical_yes_confirms(harness, answer):
    harness("cancel the dentist")
    harness(answer)
    assert not harness.get_start_times("dentist")


def test_time_question_is_clock_intent_after_event_query(harness):
    harness("when is the dentist")
    assert harness("what time is it") == "It's 8 am."


def test_two_short_requests_are_both_handled(harness):
    reply = harness("check my calendar and find a pharmacy")
    assert "Team meeting" in reply and "Pharmacy" in reply
