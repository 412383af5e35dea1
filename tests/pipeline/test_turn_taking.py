"""Wake phrase, end of turn and follow-ups, with the real recognizer and intent model on synthetic speech."""

import numpy as np
import pytest

from benchmarks.synthetic_audio import build_timeline, generate_noise, mix_with_noise
from carassist.audio.samples import SAMPLE_RATE
from carassist.core.text import normalize_text
from carassist.domain.events import ActivityChanged, Announcement, PartialTranscript
from tests.support.audio import load_moonshine, synthesize_speech
from tests.support.audio_loop import open_audio_loop
from tests.support.store import add_event

BACKGROUND_SPEECH = "we had pizza yesterday and then everybody walked along the river until it was dark"


@pytest.fixture
def harness(tmp_path):
    with open_audio_loop(tmp_path) as audio_loop:
        yield audio_loop


def list_new_events(harness, initial_agenda):
    return [event for event in harness.agenda if event not in initial_agenda]


def test_loop_answers_inline_wake_phrase_and_follow_up_without_it(harness):
    end_time = harness.feed_audio("computer what is the weather tomorrow")
    harness.wait_until_idle()
    assert harness.spoken_texts[0][0] - end_time < 0.5  # in audio time
    assert any(isinstance(event, PartialTranscript) and "weather" in event.text for event in harness.events[:-1])
    harness.feed_audio(1, "what about Friday", 1.5)
    assert [(normalize_text(turn.heard), turn.intent) for turn in harness.turns] == [
        ("what is the weather tomorrow", "weather.query"),
        ("what about friday", "weather.query"),
    ]


def test_states_follow_documented_transitions_for_one_turn(harness):
    harness.feed_audio("computer what is the weather tomorrow")
    harness.wait_until_idle()
    driver_states, assistant_states = (list(dict.fromkeys(states)) for states in zip(*harness.states, strict=True))
    assert [state.name for state in driver_states] == ["IDLE", "WAKE_CHECK", "SPEAKING", "PAUSED", "COMMITTED"]
    assert [state.name for state in assistant_states] == ["IDLE", "SPECULATIVE", "SPEAKING"]
    assert harness.states[-1] == harness.states[0]


def test_custom_wake_phrase_activates_until_follow_up_expires(tmp_path):
    with open_audio_loop(tmp_path, wake="Hey Marvin", follow_up=2) as harness:
        harness.feed_audio("computer what time is it", 1.5, "hey Marvin", 2.5, "what time is it")
        harness.wait_until_idle()
        harness.feed_audio(2.5, "what time is it", 1.5)
    assert [turn.intent for turn in harness.turns] == ["clock"]
    activities = [event.activity for event in harness.events if isinstance(event, ActivityChanged)]
    assert (activities[0], activities[1], activities[-1]) == ("asleep", "listening", "asleep")


def test_loop_ignores_unaddressed_speech(harness):
    initial_agenda = harness.agenda
    harness.feed_audio(
        "we had pizza yesterday", 0.5, "book a meeting tomorrow at noon", 0.5, "my computer broke down", 1.5
    )
    assert (harness.turns, harness.spoken_texts, harness.notices, harness.agenda) == ([], [], [], initial_agenda)
    assert not any(isinstance(event, PartialTranscript) for event in harness.events)


def test_loop_ignores_background_speech_and_noise_after_question(harness):
    initial_agenda = harness.agenda
    assert harness.voice_loop.answer_text("cancel my dentist appointment").awaiting == "confirm"
    harness.wait_until_idle()
    rng = np.random.default_rng(0)
    harness.feed_audio(
        *(0.1 * generate_noise(kind, SAMPLE_RATE, rng).astype(np.float32) for kind in ("wipers", "siren")), 0.5
    )
    harness.feed_audio("we had pizza yesterday", 2.5)
    assert (len(harness.turns), len(harness.spoken_texts), harness.agenda) == (1, 1, initial_agenda)


def test_short_answer_gets_reply_within_700_ms(harness):
    initial_agenda = harness.agenda
    harness.voice_loop.answer_text("cancel my dentist appointment")
    harness.wait_until_idle()
    end_time = harness.feed_audio("no")
    harness.feed_audio(1.5)
    assert [turn.awaiting for turn in harness.turns] == ["confirm", None]
    assert harness.spoken_texts[1][0] - end_time < 0.7
    assert harness.agenda == initial_agenda


@pytest.mark.parametrize(("pause", "gap"), [(1.2, 1.5), (3, 2.6)])
def test_incomplete_utterance_joins_continuation_within_pause_setting(tmp_path, pause, gap):
    with open_audio_loop(tmp_path, pause=pause) as harness:
        end_time = harness.feed_audio("computer, take me to the", gap, "nearest pharmacy")
        harness.feed_audio(pause + 0.3)
    [turn] = harness.turns
    assert "pharmacy" in turn.heard.lower()
    assert harness.spoken_texts[0][0] > end_time


def test_continuation_stops_speculative_reply_and_discards_its_plan(tmp_path):
    with open_audio_loop(tmp_path, use_tts=True, proactive=False) as harness:
        initial_agenda = harness.agenda
        pause_time = harness.feed_audio("computer, book a haircut on Friday at three")
        resume_time = harness.feed_audio(0.95)
        assert harness.has_played_between(pause_time, resume_time)
        assert (harness.turns, harness.agenda) == ([], initial_agenda)
        assert "saved" not in " ".join(text for _, text in harness.spoken_texts).lower()
        end_time = harness.feed_audio("thirty in the afternoon")
        assert not harness.has_played_between(resume_time + 0.3, end_time)
        harness.feed_audio(1.5)
        [event] = list_new_events(harness, initial_agenda)
    assert event.lower() == "06-11 15:30 haircut"
    assert len(harness.turns) == 1
    assert harness.spoken_texts[-1][1].endswith("Saved.")


def test_push_to_talk_activates_while_muted(harness):
    harness.voice_loop.toggle_mute()
    harness.feed_audio("computer what time is it", 1.5)
    assert harness.turns == []
    harness.voice_loop.push_to_talk()
    harness.feed_audio(0.5, "what time is it", 1.5)
    assert [turn.intent for turn in harness.turns] == ["clock"]


def test_wake_phrase_is_detected_over_continuous_radio(harness):
    harness.set_background_audio(0.06 * np.tile(synthesize_speech(BACKGROUND_SPEECH, "slt"), 4))
    harness.feed_audio(3.3, "computer what is the weather tomorrow", 2)
    assert [turn.intent for turn in harness.turns] == ["weather.query"]
    harness.feed_audio(6)
    assert len(harness.turns) == 1


def test_overlong_utterance_publishes_one_notice_and_loop_recovers(tmp_path):
    with open_audio_loop(tmp_path, timing_overrides={"max_partial_seconds": 1}) as harness:  # to run faster
        harness.feed_audio("computer", np.resize(synthesize_speech(BACKGROUND_SPEECH), 30 * SAMPLE_RATE), 1.5)
        assert harness.turns == []
        assert harness.notices == ["That was over 20 seconds of talk; say one short request at a time."]
        harness.feed_audio("computer what time is it", 1.5)
    assert [turn.intent for turn in harness.turns] == ["clock"]


def test_request_is_recognized_in_road_noise(harness):
    request = build_timeline(1, "computer, find a gas station near me", 2)
    harness.feed_audio(mix_with_noise(request, "road", 6, np.random.default_rng(0)))
    assert [turn.intent for turn in harness.turns] == ["place.find"]


def test_recognizer_uses_names_from_calendar(harness):
    request = "computer, when is my meeting with Shivawn Keen"
    harness.feed_audio(request, 1.5)
    add_event(harness.engine.store, "Meeting with Siobhan Keane")
    harness.voice_loop.stop_speaking()
    harness.feed_audio(0.2, request, 1.5)
    assert ["Siobhan Keane" in turn.heard for turn in harness.turns] == [False, True]


def test_reminder_is_deferred_until_reply_ends(harness):
    harness.feed_audio(synthesize_speech("computer what is the weather going to be like tomorrow")[: SAMPLE_RATE // 2])
    add_event(harness.engine.store, "Call the garage", "06-07 06:00", reminder=True)
    harness.feed_audio(synthesize_speech("computer what is the weather going to be like tomorrow")[SAMPLE_RATE // 2 :])
    harness.wait_until_idle()
    harness.feed_audio(2)
    [reminder] = [event for event in harness.events if isinstance(event, Announcement)]
    assert [text for _, text in harness.spoken_texts] == [harness.turns[0].reply, reminder.text]


def test_reminder_is_repeated_after_push_to_talk_preempts_it(harness):
    add_event(harness.engine.store, "Call the garage", "06-07 06:00", reminder=True)
    harness.feed_audio(1.2)
    harness.voice_loop.push_to_talk()
    harness.feed_audio("what time is it")
    harness.wait_until_idle()
    harness.feed_audio(1.5)
    assert ["garage" in text for _, text in harness.spoken_texts] == [True, False, True]


def test_loop_answers_next_request_after_recognizer_error(tmp_path, monkeypatch):
    with open_audio_loop(tmp_path, wake="off") as harness:
        with monkeypatch.context() as patch:
            patch.setattr(load_moonshine(), "encode", lambda samples: {}["partial"])
            harness.feed_audio("what is the weather like today")
            harness.wait_until_idle()
        assert "Speech recognition failed (KeyError" in harness.notices[0]
        harness.feed_audio("what time is it")
        harness.wait_until_idle()
        assert [turn.intent for turn in harness.turns] == ["clock"]
