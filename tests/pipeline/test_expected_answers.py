import numpy as np
import pytest

from benchmarks.synthetic_audio import build_timeline, generate_noise, limit_to_telephone_band
from carassist.audio.samples import SAMPLE_RATE
from tests.support.audio_loop import open_audio_loop


@pytest.fixture
def harness(tmp_path):
    with open_audio_loop(tmp_path, demo=False) as audio_loop:
        assert audio_loop.voice_loop.answer_text("book an appointment").awaiting == "when.date"
        audio_loop.wait_until_idle()
        yield audio_loop


def test_loop_books_from_short_narrow_band_answers_in_noise(harness):
    harness.set_background_audio(0.012 * generate_noise("motorway", 20 * SAMPLE_RATE, np.random.default_rng(0)))
    for text in ("Sunday", "eight forty five in the morning"):
        harness.feed_audio(0.3, limit_to_telephone_band(build_timeline(text)))
        harness.wait_until_idle()
    assert harness.agenda == ["06-13 08:45 Appointment"]


def test_loop_answers_other_request_while_day_is_expected(harness):
    harness.feed_audio("what time is it", 1.6)
    assert (harness.turns[-1].intent, harness.turns[-1].awaiting) == ("clock", "when.date")


def test_loop_asks_again_after_unintelligible_answer(harness):
    harness.feed_audio(build_timeline("marshmallow")[::-1], 2.5)
    assert [turn.awaiting for turn in harness.turns] == ["when.date", "when.date"]


@pytest.mark.parametrize("text", ["computers are getting cheaper", "commuters were held up this morning"])
def test_loop_ignores_sentence_that_resembles_wake_phrase(tmp_path, text):
    with open_audio_loop(tmp_path) as harness:
        harness.feed_audio(text, 2.5)
        assert (harness.turns, harness.spoken_texts) == ([], [])
