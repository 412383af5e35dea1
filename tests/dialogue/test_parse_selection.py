"""The dispatcher prefers a parse that the store can carry out, and answers yes or no from facts."""

import pytest

from carassist.dialogue.dispatch.assertions import evaluate_assertion
from carassist.domain.semantics import Assertion

BOOK = "calendar.add: add a {what.title fitting} with {who.person Noor} on {when.date Thursday} at {when.time three}"
YES = "social: {answer.yes yes}"


def test_day_becomes_new_value_when_no_event_is_on_it(harness):
    harness("calendar.change: change the {what.title car service} to {when.time 3} on {when.date:current@0.6 Saturday}")
    assert harness.get_start_times("car service") == ["06-12 15:00"]


def test_improbable_alternative_requires_confirmation(harness):
    turn = harness.say("calendar.change: move {when.date:current Saturday's} {what.title car service} to {when.time 3}")
    assert turn.awaiting == "confirm" and harness.get_start_times("car service") == ["06-10 08:00"]


def test_uncertain_role_is_not_confirmed_when_effect_is_identical(harness):
    harness("calendar.change: change the {what.title car service} to {when.time 3} on {when.date:current@0.6 Thursday}")
    assert harness.get_start_times("car service") == ["06-10 15:00"]


def test_failed_question_does_not_fall_back_on_write(harness):
    turn = harness.say("calendar.query=0.6 calendar.add=0.4: {what.title opera} {when.date Thursday} at {when.time 3}")
    assert turn.intent == "calendar.query" and not harness.get_events("opera")


def test_person_after_booking_changes_that_booking(harness):
    harness(BOOK)
    assert "Ivo" in harness("calendar.add: add {who.person Ivo}")
    harness(YES)
    assert [entry.people for entry in harness.get_events("fitting")] == [("Noor", "Ivo")]


@pytest.mark.parametrize(
    ("assertion", "facts", "expected"),
    [
        (Assertion.ABSENT, {Assertion.EXISTS: True}, False),
        (Assertion.ON_TIME, {Assertion.LATE: False}, True),
        (Assertion.COLDER, {Assertion.WARMER: True}, False),
        (Assertion.COLDER, {Assertion.WARMER: False}, None),
        (Assertion.ALWAYS_OPEN, {Assertion.CLOSED: True}, False),
        (Assertion.ABSENT, {Assertion.EXISTS: True, Assertion.ABSENT: True}, True),
        (Assertion.DARK, {Assertion.EXISTS: True}, None),
    ],
)
def test_evaluate_assertion_derives_only_implied_values(assertion, facts, expected):
    assert evaluate_assertion(assertion, facts) is expected
