import contextlib
import threading
import time

import numpy as np
import pytest

from benchmarks.sound_card import wait_until
from carassist.audio.samples import SAMPLE_RATE
from carassist.core.errors import CarAssistError
from carassist.domain.voice import VoicePreferences
from carassist.speech.tts.player import TtsPlayer
from tests.support.audio import generate_tone
from tests.support.audio_loop import FakeAudioDevice


class FaultyVoice:
    sample_rate = SAMPLE_RATE

    def __init__(self):
        self.release_event = threading.Event()

    def synthesize(self, text, speed):
        if text == "Hang.":
            self.release_event.wait()
        if text == "Fail.":
            raise CarAssistError("it broke")
        yield generate_tone(440, 0.1)

    def abort(self):
        pass

    def close(self):
        pass


class FallbackVoice(FaultyVoice):
    def synthesize(self, text, speed):
        yield generate_tone(440, 0.1)


def test_player_falls_back_to_system_tts_on_timeout(monkeypatch):
    monkeypatch.setattr("carassist.speech.tts.player.SystemVoice", FallbackVoice)
    voice, device, notices = FaultyVoice(), FakeAudioDevice(), []
    with contextlib.closing(TtsPlayer(voice, device, notices.append, timeout_seconds=0.5)) as player:
        player.speak("Hang.")
        wait_until(lambda: device.is_playing)
        voice.release_event.set()
    assert notices == ["Speech synthesis timed out; falling back to the system voice."]


def test_player_drops_text_and_continues_when_system_tts_times_out(monkeypatch):
    monkeypatch.setattr("carassist.speech.tts.player.SystemVoice", FaultyVoice)
    voice, device, notices = FaultyVoice(), FakeAudioDevice(), []
    with contextlib.closing(TtsPlayer(voice, device, notices.append, timeout_seconds=0.5)) as player:
        player.speak("Hang.")
        player.speak("Hello.")
        wait_until(lambda: device.is_playing)
        voice.release_event.set()
    assert notices == ["A reply was not spoken: speech synthesis timed out after 0.5 seconds."]


def test_player_reports_repeated_error_once_and_continues():
    device, notices = FakeAudioDevice(), []
    with contextlib.closing(TtsPlayer(FaultyVoice(), device, notices.append)) as player:
        for text in ("Fail.", "Fail.", "Hello."):
            player.speak(text)
        wait_until(lambda: device.is_playing)
    assert notices == ["A reply was not spoken: it broke."]


def test_player_skips_prepared_and_cancelled_text():
    voice, device = FaultyVoice(), FakeAudioDevice()
    with contextlib.closing(TtsPlayer(voice, device, print)) as player:
        player.prepare("Perhaps.")
        player.speak("Hang.")
        player.stop()
        voice.release_event.set()
        player.speak("Hello.")
        wait_until(lambda: len(device.queued_samples) >= len(generate_tone(440, 0.1)))
        assert len(device.queued_samples) == len(generate_tone(440, 0.1))


@pytest.mark.parametrize("step", [-3, 3])
def test_player_applies_volume_and_speed_to_prepared_text(step):
    class ToneVoice(FaultyVoice):
        def synthesize(self, text, speed):
            yield generate_tone(440, 1 / speed)

    def play_with_preferences(preferences):
        device, chunks, current = FakeAudioDevice(), [], [VoicePreferences()]
        device.play = chunks.append
        with contextlib.closing(TtsPlayer(ToneVoice(), device, print, get_preferences=lambda: current[-1])) as player:
            player.prepare("Okay.")
            current.append(preferences)
            player.speak("Okay.")
            while player.is_synthesizing:
                time.sleep(0.01)
        return np.concatenate(chunks)

    preferences = VoicePreferences(volume_step=step, speed_step=step)
    normal, changed = play_with_preferences(VoicePreferences()), play_with_preferences(preferences)
    assert len(normal) / len(changed) == pytest.approx(preferences.speed, rel=0.02)
    assert np.sign(step) * np.log2(changed.std() / normal.std()) > 1
    assert np.abs(changed).max() < 1.01
