"""Tests of the bundled ONNX model."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from carassist.core.errors import CarAssistError
from carassist.domain.ontology import INTENTS
from carassist.nlu.iswitch.model import BUNDLED_MODEL_PATH, ISwitch


@pytest.fixture(scope="module")
def model():
    return ISwitch.load()


def predict_last_turn(model, *lines):
    """Run alternating utterances and replies in `lines`, and return the prediction for the last utterance."""
    state = model.create_initial_state()
    for reply, text in zip(["", *lines[1::2]], lines[::2], strict=True):
        prediction = model.predict(state, text, reply)
        state = prediction.state
    return prediction


def get_slot_values(prediction):
    return {slot.name: slot.text for slot in prediction.slots}


def test_model_tags_slots_of_paper_example(model):
    prediction = predict_last_turn(model, "Please book a meeting at 10 am on Tuesday in Chicago for me.")
    assert (prediction.intent, prediction.mode) == ("calendar.add", "a")
    assert get_slot_values(prediction) == {
        "what.title": "meeting",
        "when.time": "10 am",
        "when.date": "Tuesday",
        "where.city": "Chicago",
    }


def test_model_tags_requestable_slots(model):
    prediction = predict_last_turn(model, "what time is my football practice and who is coming")
    assert {"ask.time", "ask.party"} <= get_slot_values(prediction).keys()


@pytest.mark.parametrize(
    ("first_request", "intent"),
    [("book a haircut on Friday", "calendar.add"), ("remind me to buy stamps on Friday", "reminder.add")],
)
def test_answer_takes_intent_of_pending_task(model, first_request, intent):
    prediction = predict_last_turn(model, first_request, "What time on Friday?", "half past four")
    assert (prediction.intent, prediction.mode) == (intent, "n")


@pytest.mark.parametrize(
    ("reply", "mode"), [("What time on Friday?", "b"), ("Haircut, Friday, June 11 at 4 pm. Saved.", "a")]
)
def test_mode_depends_on_last_reply(model, reply, mode):
    prediction = predict_last_turn(model, "book a haircut on Friday", reply, "will it rain tomorrow")
    assert (prediction.intent, prediction.mode) == ("weather.query", mode)


def test_answer_takes_restored_state(model):
    booking = predict_last_turn(model, "book a haircut on Friday")
    weather = model.predict(booking.state, "will it rain tomorrow", "What time on Friday?")
    restored_state = replace(weather.state, intents=booking.state.intents)
    prediction = model.predict(restored_state, "four thirty", "No, tomorrow is dry. What time on Friday?")
    assert (prediction.intent, prediction.mode) == ("calendar.add", "n")


def test_tracker_stays_accurate_after_long_dialogue(model):
    exchange = ["will it snow tomorrow", "No, tomorrow is dry.", "what's on my calendar", "Nothing today."]
    assert predict_last_turn(model, *exchange * 40, "find a pharmacy").intent == "place.find"


@pytest.mark.parametrize(
    ("text", "slot", "name"),
    [
        ("what's the weather in Zarnovia tomorrow", "where.city", "Zarnovia"),
        ("book lunch with Oyelaran on Monday at noon", "who.person", "Oyelaran"),
        ("add glassblowing to my calendar on Monday at six", "what.title", "glassblowing"),
        ("take me to Quillfeather Books", "where.place", "Quillfeather Books"),
    ],
)
def test_model_tags_unseen_names_from_context(model, text, slot, name):
    assert get_slot_values(predict_last_turn(model, text))[slot] == name


def test_prediction_ignores_case_and_punctuation(model):
    typed, spoken = predict_last_turn(model, "Find, a CHARGER."), predict_last_turn(model, "find a charger")
    assert (typed.intents, typed.complete) == (spoken.intents, spoken.complete)


@pytest.mark.parametrize("text", ["Find a.", "What's the weather in.", "Remind me to.", "Move my meeting to."])
def test_fragment_is_incomplete_despite_full_stop(model, text):
    assert predict_last_turn(model, text).complete < 0.5


@pytest.mark.parametrize("text", ["find a pharmacy", "what's the weather", "take me home", "thanks", "stop", "undo"])
def test_full_request_is_complete(model, text):
    assert predict_last_turn(model, text).complete > 0.5


def test_model_finds_break_between_requests_but_not_names(model):
    text = "check the weather and find fuel"
    assert [text[offset:] for offset in predict_last_turn(model, text).breaks] == ["and find fuel"]
    assert predict_last_turn(model, "book lunch with Ana and Omar on Friday at one").breaks == ()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text(st.characters(), max_size=80), st.text(st.characters(), max_size=40))
@example("", "")
@example("a " * 1000, "b" * 5000)
@example("İ 🚗 \ud800 [SEP] on Friday", "\ud800")
def test_prediction_is_valid_for_arbitrary_text(model, text, reply):
    prediction = model.predict(model.create_initial_state(), text, reply)
    assert sum(prediction.intents.values()) == pytest.approx(1, abs=1e-4)
    assert sum(prediction.modes.values()) == pytest.approx(1, abs=1e-4)
    assert all(slot.text and slot.text == text[slot.start : slot.end] for slot in prediction.slots)


def test_transition_rows_sum_to_one_with_zero_diagonal(model):
    assert model.transitions.sum(axis=1) == pytest.approx(np.ones(len(INTENTS)), abs=1e-4)
    assert not model.transitions.diagonal().any()


def test_transitions_exceed_threshold_for_three_pairs_only(model):
    def find_transitions_above(probability):
        return {(INTENTS[row], INTENTS[column]) for row, column in np.argwhere(model.transitions >= probability)}

    likely = {("calendar.add", "weather.query"), ("calendar.query", "route.eta"), ("place.find", "route.eta")}
    assert find_transitions_above(0.45) == find_transitions_above(0.35) == likely


def test_model_is_small_and_imports_no_training_library():
    assert BUNDLED_MODEL_PATH.stat().st_size <= 40e6
    program = (
        "import sys; from carassist.nlu.iswitch.model import ISwitch; model = ISwitch.load();"
        "model.predict(model.create_initial_state(), 'hello', '');"
        "sys.exit(bool({'torch', 'nltk', 'onnx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 1}, "model format 1"), ({"ontology": {"intents": ["fly"]}}, "other intents")]
)
def test_load_rejects_other_format_or_ontology(tmp_path, change, message):
    model_proto = onnx.load(BUNDLED_MODEL_PATH)
    metadata = next(entry for entry in model_proto.metadata_props if entry.key == "carassist")
    metadata.value = json.dumps(json.loads(metadata.value) | change)
    onnx.save(model_proto, tmp_path / "other.onnx")
    with pytest.raises(CarAssistError, match=message):
        ISwitch.load(tmp_path / "other.onnx")


@pytest.mark.parametrize("size", [0, 100_000])
def test_load_rejects_truncated_file(tmp_path, size):
    (tmp_path / "part.onnx").write_bytes(BUNDLED_MODEL_PATH.read_bytes()[:size])
    with pytest.raises(CarAssistError, match="damaged"):
        ISwitch.load(tmp_path / "part.onnx")


def test_load_reports_path_of_missing_file(tmp_path):
    with pytest.raises(CarAssistError, match=r"no model file at .*none\.onnx"):
        ISwitch.load(tmp_path / "none.onnx")
