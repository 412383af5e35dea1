"""Speech models cached across tests, and helpers that generate and transcribe audio."""

from functools import cache

import numpy as np
import pytest

from benchmarks import synthetic_audio
from carassist.audio.samples import SAMPLE_RATE, resample
from carassist.core.text import normalize_text
from carassist.speech.asr.moonshine import MoonshineRecognizer
from carassist.speech.asr.recognizer import transcribe
from carassist.speech.tts.piper_voice import PiperVoice

load_moonshine = cache(MoonshineRecognizer)
synthesize_speech = cache(synthetic_audio.synthesize_speech)


@cache
def load_piper():
    pytest.importorskip("piper_tts")
    voice = PiperVoice()
    voice.scales *= (0, 1, 0)  # zero the noise scales, so that synthesis is deterministic
    return voice


def transcribe_samples(samples, rate=SAMPLE_RATE):
    return normalize_text(transcribe(load_moonshine(), resample(np.asarray(samples, np.float32), rate)))


def generate_tone(frequency, seconds, rate=SAMPLE_RATE):
    return (0.5 * np.sin(2 * np.pi * frequency * np.arange(round(seconds * rate)) / rate)).astype(np.float32)
