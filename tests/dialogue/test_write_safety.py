"""A write needs a request that is complete, probable and addressed to the assistant."""

import pytest

BOOK = "calendar.add: add a {what.title fitting} on {when.date Thursday} at {when.time three}"
YES = "social: {answer.yes yes}"


@pytest.mark.parametrize(
    "utterance",
    [
        BOOK + " every week",
        BOOK + " for 90",
        BOOK + " with Priya",
        BOOK + " [unk]",
        BOOK + " say {when.time five}",
        BOOK + " on {when.date Saturday}",
        BOOK + " {=discourse.abandon@0.45}",
        BOOK + " {=addressee.other@0.4}",
        BOOK + " {=negation.negated@0.4}",
        "calendar.add: add a {what.title fitting} {when.date Thursday} {when.time:end@0.4 three}",
    ],
)
def test_write_is_not_saved_when_incomplete_or_uncertain(harness, utterance):
    turn = harness.say(utterance)
    assert turn.awaiting and not harness.get_events("fitting")


@pytest.mark.parametrize(
    "utterance",
    [
        BOOK,
        "calendar.add: Hello. I need one {what.title fitting} in my Calendar {when.date Thursday} at {when.time three}",
        "calendar.add: a {what.title fitting} {when.date Thursday} at {when.time two}, sorry, {when.time three}",
        "calendar.add: a {what.title fitting} {when.date Thursday} {when.date June 10} at {when.time three}",
        "calendar.add: a {what.title fitting} {when.date Thursday} from {when.time three} to {when.time four}",
        "reminder.add: remind me {when.date Thursday} at {when.time three} to {what.title move the 4 pm fitting}",
    ],
)
def test_write_is_saved_when_every_value_is_explained(harness, utterance):
    assert harness(utterance).endswith("Saved.")
    assert harness.get_start_times("fitting") == ["06-10 15:00"]


def test_unknown_word_token_is_not_saved_in_title(harness):
    turn = harness.say(
        "calendar.add: add a {what.title kitchen <unk> fitting} {when.date Thursday} at {when.time three}"
    )
    assert turn.awaiting == "confirm"
    harness(YES)
    assert [entry.title for entry in harness.get_events("fitting")] == ["Kitchen fitting"]


@pytest.mark.parametrize(
    ("confidence", "awaiting", "write_count"), [(0.9, None, 1), (0.4, "confirm", 0), (0.01, None, 0)]
)
def test_recognition_confidence_selects_save_confirmation_or_repetition(harness, confidence, awaiting, write_count):
    turn = harness.engine.commit(harness.plan(BOOK, confidence=confidence))
    assert (turn.awaiting, len(harness.get_events("fitting"))) == (awaiting, write_count)


@pytest.mark.parametrize(
    "utterance",
    [
        "calendar.add: she got a {what.title fitting} {when.date Thursday} at {when.time three} {=addressee.other}",
        "calendar.add=0.8 calendar.query=0.2: did I add a {what.title fitting} {when.date Thursday} at {when.time 3}",
        BOOK + " {=negation.negated}",
        BOOK + " oh {answer.drop never mind}",
    ],
)
def test_write_is_ignored_without_request(harness, utterance):
    assert harness.say(utterance).awaiting is None and not harness.get_events("fitting")


def test_plan_is_unaddressed_when_addressee_is_other(harness):
    assert not harness.plan("weather.query: he says it might {weather.condition rain} {=addressee.other}").is_addressed
    assert harness.plan("weather.query: will it {weather.condition rain}").is_addressed


def test_new_write_requires_confirmation_without_wake_phrase(harness):
    assert harness.engine.commit(harness.plan(BOOK, is_activated=False)).awaiting == "confirm"
    harness.engine.commit(harness.plan(YES, is_activated=False))
    assert harness.get_start_times("fitting") == ["06-10 15:00"]


def test_answer_and_correction_are_saved_without_wake_phrase(harness):
    harness("calendar.add: add a {what.title fitting} on {when.date Thursday}")
    for utterance in (
        "calendar.add: {when.time three}",
        "calendar.change: {answer.no no} make {ref.it it} {when.time 4}",
    ):
        assert harness.engine.commit(harness.plan(utterance, is_activated=False)).awaiting is None
    assert harness.get_start_times("fitting") == ["06-10 16:00"]


def test_undo_requires_confirmation_when_it_names_another_item(harness):
    harness(BOOK)
    assert harness.say("undo: put the {what.title dentist} back {=restore}").awaiting == "confirm"
