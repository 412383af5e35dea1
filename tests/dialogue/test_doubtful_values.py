import pytest

from tests.support.dialogue_harness import open_model_harness


@pytest.fixture
def engine(tmp_path):
    with open_model_harness(home=tmp_path, demo=False, now="2027-06-07T05:00", proactive=False) as harness:
        harness.engine.say("book an appointment")
        yield harness.engine


def speak(engine, text, confidence=1.0):
    return engine.commit(engine.plan(text, confidence=confidence))


@pytest.mark.parametrize(
    ("day_confidence", "time_confidence", "expected"),
    [(1, 0.8, "8:45 in the morning?"), (0.8, 1, "Did you say Sunday, June 13?"), (0.5, 0.5, "June 13 at 8:45 am?")],
)
def test_engine_confirms_only_doubtful_values_before_saving(engine, day_confidence, time_confidence, expected):
    assert speak(engine, "Sunday", day_confidence).awaiting == "when.time"
    assert speak(engine, "at 8:45 am", time_confidence).reply.endswith(expected)
    assert speak(engine, "yes").reply.endswith("Sunday, June 13 at 8:45 am. Saved.")


def test_engine_asks_for_value_again_after_no(engine):
    speak(engine, "Sunday", 0.6)
    speak(engine, "at 8:45 am")
    assert speak(engine, "no").reply == "Which day, then?"
    assert speak(engine, "Friday").reply.endswith("Friday, June 11 at 8:45 am. Saved.")


@pytest.mark.parametrize(("text", "expected_awaiting"), [("...", "when.date"), ("at 1:00 pm", "confirm")])
def test_engine_does_not_default_day_after_missed_or_doubtful_answer(engine, text, expected_awaiting):
    speak(engine, text, 0.5)
    assert speak(engine, "at 8:45 am").awaiting == expected_awaiting
