"""Barge-in, with a delayed echo of the reply that is as loud as the driver."""

import numpy as np
import pytest

from carassist.audio.aec.echo_control import BLOCK_SIZE
from carassist.audio.samples import SAMPLE_RATE
from carassist.domain.events import PartialTranscript
from tests.support.audio import synthesize_speech
from tests.support.audio_loop import create_delayed_echo, open_audio_loop
from tests.support.store import add_event

LONG_REPLY_REQUEST = "what is on my calendar today"


def create_reverberant_echo(delay_seconds):
    """Return an echo with mild speaker distortion and cabin reverberation, delayed by `delay_seconds`."""
    impulse_response = np.random.default_rng(0).standard_normal(800) * np.exp(-np.arange(800) / 150)
    impulse_response[0], lag = 8, round(delay_seconds * SAMPLE_RATE)
    impulse_response *= 0.7 / np.linalg.norm(impulse_response)

    def echo(played):
        samples = played[-lag - BLOCK_SIZE - len(impulse_response) + 1 : -lag]
        return (
            np.convolve(np.tanh(2 * samples) / 2, impulse_response, "valid")
            if len(samples) == BLOCK_SIZE + len(impulse_response) - 1
            else 0
        )

    return echo


@pytest.mark.parametrize(
    "echo",
    [create_delayed_echo(0.06), create_reverberant_echo(0.25)],
    ids=["short delay", "long delay with reverberation"],
)
def test_barge_in_pauses_reply_within_300_ms(tmp_path, echo):
    with open_audio_loop(tmp_path, use_tts=True, echo=echo) as harness:
        harness.voice_loop.answer_text(LONG_REPLY_REQUEST)
        start_time = harness.feed_audio(2.5)
        assert harness.player.is_busy
        end_time = harness.feed_audio("find parking near me")
        harness.feed_audio(1.5)
    assert not harness.has_played_between(start_time + 0.3, end_time)
    assert [turn.intent for turn in harness.turns] == ["calendar.query", "place.find"]
    assert harness.notices == []


def test_stop_request_ends_playback(tmp_path):
    with open_audio_loop(tmp_path, use_tts=True, echo=create_delayed_echo(0.12)) as harness:
        harness.voice_loop.answer_text(LONG_REPLY_REQUEST)
        end_time = harness.feed_audio(2.5, synthesize_speech("stop", "slt"))
        harness.feed_audio(3)
    assert not harness.has_played_between(end_time, harness.now)
    assert len(harness.turns) == 2


def test_loop_ignores_own_echo_with_wake_phrase_and_question(tmp_path):
    with open_audio_loop(tmp_path, use_tts=True, echo=create_reverberant_echo(0.12)) as harness:
        add_event(harness.engine.store, "Computer class")
        assert "Computer" in harness.voice_loop.answer_text("when is my computer class").reply
        harness.wait_until_idle()
        assert harness.voice_loop.answer_text("add a haircut").awaiting
        harness.wait_until_idle()
        harness.feed_audio(0.3)
        harness.player.speak("Computer, what time is it?")
        harness.wait_until_idle()
        harness.feed_audio(1.5)
    assert (len(harness.turns), harness.notices) == (2, [])


def test_loop_ignores_echo_when_delay_changes(tmp_path):
    def echo(played):
        return create_delayed_echo(0.12 + 0.013 * (len(played) // (2 * SAMPLE_RATE)))(played)

    with open_audio_loop(tmp_path, use_tts=True, echo=echo, wake="off") as harness:
        harness.voice_loop.answer_text(LONG_REPLY_REQUEST)
        harness.wait_until_idle()
        harness.feed_audio(1.5)
    assert len(harness.turns) == 1
    assert not any(isinstance(event, PartialTranscript) and event.text for event in harness.events)


def test_reply_resumes_after_background_speech(tmp_path):
    with open_audio_loop(tmp_path, use_tts=True, echo=create_delayed_echo(0.12)) as harness:
        harness.voice_loop.answer_text(LONG_REPLY_REQUEST)
        end_time = harness.feed_audio(2, "we had pizza yesterday")
        harness.feed_audio(2)
    assert harness.has_played_between(end_time, harness.now)
    assert len(harness.turns) == 1


def test_loop_switches_to_half_duplex_when_cancellation_fails(tmp_path):
    with open_audio_loop(tmp_path, use_tts=True, echo=create_delayed_echo(0.9), wake="off") as harness:
        for _ in range(2):
            harness.voice_loop.answer_text(LONG_REPLY_REQUEST)
            harness.wait_until_idle()
        harness.feed_audio(1.2, "what is the weather tomorrow", 1.5)
    assert harness.notices == ["The speaker's echo cannot be cancelled here, so replies cannot be interrupted."]
    assert [turn.intent for turn in harness.turns] == ["calendar.query", "calendar.query", "weather.query"]


def test_reply_is_not_interrupted_when_barge_in_is_disabled(tmp_path):
    with open_audio_loop(tmp_path, use_tts=True, echo=create_delayed_echo(0.1), barge_in=False) as harness:
        harness.voice_loop.answer_text(LONG_REPLY_REQUEST)
        start_time = harness.feed_audio(1)
        end_time = harness.feed_audio("find parking near me")
        harness.feed_audio(1.5)
    assert harness.has_played_between(start_time + 0.5, end_time)
    assert len(harness.turns) == 1
