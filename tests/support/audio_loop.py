"""Runs the real voice loop, models and voice on audio time. Only the audio device is simulated."""

import contextlib
import time
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.synthetic_audio import generate_noise
from carassist.audio.aec.echo_control import BLOCK_SIZE, EchoController
from carassist.audio.device.audio_device import AudioReport
from carassist.audio.samples import SAMPLE_RATE, create_silence, to_pcm
from carassist.dialogue.engine import open_engine
from carassist.domain.events import Notice, Turn
from carassist.nlu.iswitch.model import ISwitch
from carassist.pipeline.echo_classifier import EchoClassifier
from carassist.pipeline.engine_adapter import EngineAdapter
from carassist.pipeline.sources.microphone import CaptureProcessor
from carassist.pipeline.timings import AudioClock, TurnTimings
from carassist.pipeline.voice_loop import VoiceLoop
from carassist.speech.tts.player import SilentPlayer, TtsPlayer
from carassist.speech.wake_word import WakePhrase
from tests.support.audio import load_moonshine, load_piper, synthesize_speech
from tests.support.store import list_agenda, make_settings

load_intent_model = cache(ISwitch.load)


class FakeAudioDevice:
    """The part of `AudioDevice` that `TtsPlayer` uses."""

    def __init__(self):
        self.sample_rates = {"microphone": SAMPLE_RATE, "speaker": SAMPLE_RATE}
        self.queued_samples, self.is_paused = create_silence(0), False

    @property
    def is_playing(self):
        return len(self.queued_samples) > 0

    def play(self, samples):
        self.queued_samples = np.concatenate([self.queued_samples, samples])

    def pause(self):
        self.is_paused = True

    def resume(self):
        self.is_paused = False

    def clear(self):
        self.queued_samples, self.is_paused = create_silence(0), False

    def pop_block(self):
        block, self.queued_samples = np.split(self.queued_samples, [0 if self.is_paused else BLOCK_SIZE])
        return np.pad(block, (0, BLOCK_SIZE - len(block)))


class AudioLoopHarness:
    def __init__(self, settings, engine, clock, timings, voice, echo):
        """`echo` maps all played samples to the echo in the next captured block. A `voice` of None plays no audio."""
        self.engine, self.events, self.played = engine, [], create_silence(0)
        self.spoken_texts = []  # (audio time, text) for each call of `player.speak`
        self.device, self._echo, self._background = FakeAudioDevice(), echo, create_silence(0)
        self._road_noise = 0.002 * generate_noise("road", 4 * SAMPLE_RATE, np.random.default_rng(0))
        self._playback_buffer = create_silence(120)
        self.player = TtsPlayer(voice, self.device, self.events.append) if voice else SilentPlayer(clock.get_time)
        speak = self.player.speak
        self.player.speak = lambda text: (self.spoken_texts.append((self.now, text)), speak(text))
        adapter = EngineAdapter(engine, self.events.append, publish_overviews=False)
        self.voice_loop = VoiceLoop(adapter, lambda: self.player, WakePhrase(settings.wake), clock, timings)
        echo_controller = EchoController(settings.barge_in)
        self._processor = CaptureProcessor(self.voice_loop, echo_controller, self.device.sample_rates)
        self.voice_loop.start_listening(load_moonshine(), EchoClassifier(echo_controller, self.events.append, timings))
        self.states = []  # each distinct consecutive (DriverState, AssistantState)

    @property
    def now(self):
        return len(self.played) / SAMPLE_RATE

    @property
    def turns(self):
        return [event for event in self.events if isinstance(event, Turn)]

    @property
    def notices(self):
        return [event.text for event in self.events if isinstance(event, Notice)]

    @property
    def agenda(self):
        return list_agenda(self.engine.store)

    def set_background_audio(self, samples):
        self._background = samples

    def feed_audio(self, *parts, voice="rms"):
        """Capture `parts` in order: texts to synthesize, seconds of silence or samples. Return the end time."""
        for part in parts:
            if isinstance(part, str):
                samples = synthesize_speech(part, voice)
            else:
                samples = part if np.ndim(part) else create_silence(part)
            for block in np.pad(samples, (0, -len(samples) % BLOCK_SIZE)).reshape(-1, BLOCK_SIZE):
                self._process_block(block)
        return self.now

    def wait_until_idle(self):
        """Feed silence until the utterance has ended and its reply has been played."""
        self.feed_audio(0.3)
        for _ in range(400):
            if self.voice_loop.is_idle and not self.player.is_busy:
                return
            self.feed_audio(0.1)
        raise AssertionError("the voice loop is not idle after 40 seconds of silence")

    def has_played_between(self, start_time, end_time):
        samples = self.played[round(start_time * SAMPLE_RATE) : round(end_time * SAMPLE_RATE)]
        return bool(np.abs(samples).max() > 0.01)

    def _process_block(self, block):
        if isinstance(self.player, TtsPlayer):
            while self.player.is_synthesizing and len(self.device.queued_samples) < BLOCK_SIZE:
                time.sleep(0.002)  # synthesis takes no audio time
        background, self._background = np.split(self._background, [BLOCK_SIZE])
        road_noise = self._road_noise[len(self.played) % len(self._road_noise) :][:BLOCK_SIZE]
        self.played = self._playback_buffer[: len(self.played) + BLOCK_SIZE]
        self.played[-BLOCK_SIZE:] = self.device.pop_block()
        background = np.pad(background, (0, BLOCK_SIZE - len(background)))
        captured = 0.5 * block + road_noise + background + self._echo(self.played)
        self._processor.process_reports([AudioReport(to_pcm(captured), to_pcm(self.played[-BLOCK_SIZE:]))])
        if [state := (self.voice_loop.driver_state, self.voice_loop.assistant_state)] != self.states[-1:]:
            self.states.append(state)


def create_delayed_echo(delay_seconds, gain=0.7):
    lag = round(delay_seconds * SAMPLE_RATE)
    return lambda played: gain * played[-lag - BLOCK_SIZE : -lag] if len(played) >= lag + BLOCK_SIZE else 0


@contextlib.contextmanager
def open_audio_loop(home, *, use_tts=False, echo=lambda played: 0, timing_overrides=None, **setting_overrides):
    settings = make_settings(home, **{"demo": True, "now": "2027-06-07T06:00", **setting_overrides})
    clock, timings = AudioClock(), replace(TurnTimings.from_settings(settings), **timing_overrides or {})
    with open_engine(settings, model=load_intent_model(), timer=clock.get_time) as engine:
        harness = AudioLoopHarness(settings, engine, clock, timings, load_piper() if use_tts else None, echo)
        harness.feed_audio(0.5)
        try:
            yield harness
        finally:
            if use_tts:
                harness.player.close()
