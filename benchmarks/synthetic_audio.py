"""Synthetic speech and synthetic road noise, for the speech benchmarks and tests. Needs the program flite."""

import io
import subprocess
from functools import cache

import numpy as np
import soundfile

from carassist.audio.samples import SAMPLE_RATE, create_silence, resample
from carassist.speech.tts.piper_voice import PiperVoice

VOICES = ("rms", "slt", "awb", "kal16")
PIPER_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
NOISE_TYPES = ("road", "motorway", "wipers", "siren")


def synthesize_speech(text, voice="rms"):
    """Synthesize `text` with flite, and trim the leading and trailing silence."""
    command = ["flite", "-voice", voice, "-t", text, "-o", "/dev/stdout"]
    samples, rate = soundfile.read(io.BytesIO(subprocess.check_output(command)), dtype="float32")
    audible = np.flatnonzero(np.abs(samples) > 0.006)
    return resample(samples[audible[0] : audible[-1]], rate)


def synthesize_varied_speech(text, rng):
    """Synthesize `text` in a random flite or Piper voice, with a random rate, pitch and cabin reverberation."""
    if rng.random() < 0.4:
        samples = synthesize_speech(text, rng.choice(VOICES))
    else:
        voice = _load_piper_voice(str(rng.choice(PIPER_VOICES)))
        voice.scales[:] = 0.8, rng.uniform(0.75, 1.2), 1.0
        samples = resample(np.concatenate(list(voice.synthesize(text))), voice.sample_rate)
        audible = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
        samples = samples[audible[0] : audible[-1]]
    samples = resample(samples, round(SAMPLE_RATE * rng.uniform(0.88, 1.15)))
    impulse_response = rng.uniform(0, 0.08) * rng.standard_normal(800) * np.exp(-np.arange(800) / 160)
    impulse_response[0] = 1
    return np.convolve(samples, impulse_response).astype(np.float32)


_load_piper_voice = cache(PiperVoice)


def limit_to_telephone_band(samples):
    """Return `samples` as through a narrow-band link: 300 to 3400 Hz, with 8-bit mu-law quantization."""
    gains = np.interp(np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE), (150, 300, 3400, 3800), (0, 1, 1, 0))
    narrow = np.fft.irfft(np.fft.rfft(samples) * gains, len(samples))[::2]
    codes = np.round(127 * np.log1p(255 * np.abs(narrow) / np.abs(narrow).max()) / np.log(256))
    return resample((0.5 * np.sign(narrow) * (256 ** (codes / 127) - 1) / 255).astype(np.float32), SAMPLE_RATE // 2)


def build_timeline(*parts, voice="rms"):
    """Concatenate `parts`: texts to synthesize, seconds of silence or samples."""
    clips = (
        synthesize_speech(part, voice)
        if isinstance(part, str)
        else part
        if isinstance(part, np.ndarray)
        else create_silence(part)
        for part in parts
    )
    return np.concatenate(list(clips))


def _generate_colored_noise(sample_count, corner_frequency, slope, rng):
    spectrum = (
        np.fft.rfft(rng.standard_normal(sample_count))
        / (1 + np.fft.rfftfreq(sample_count, 1 / SAMPLE_RATE) / corner_frequency) ** slope
    )
    noise = np.fft.irfft(spectrum, sample_count)
    return noise / noise.std()


def generate_noise(kind, sample_count, rng):
    time = np.arange(sample_count) / SAMPLE_RATE + rng.uniform(0, 10)
    if kind == "road":
        return _generate_colored_noise(sample_count, 60, 1.6, rng)
    if kind == "motorway":
        return _generate_colored_noise(sample_count, 700, 1.5, rng) * (1 + 0.4 * np.sin(time * rng.uniform(0.6, 1.5)))
    if kind == "wipers":
        sweep = time / rng.uniform(0.6, 0.9) % 1
        blade_noise = _generate_colored_noise(sample_count, 1500, 1, rng) * (0.2 + np.sin(np.pi * sweep) ** 2)
        return blade_noise + 6 * _generate_colored_noise(sample_count, 200, 1.5, rng) * np.exp(-25 * sweep)
    pitch = rng.uniform(900, 1100) + 350 * np.sin(2 * np.pi * time / rng.choice([0.4, 2.5, 4.5]))
    siren = sum(np.sin(2 * np.pi * n * np.cumsum(pitch) / SAMPLE_RATE) / n**1.5 for n in range(1, 5))
    impulse_response = rng.standard_normal(4000) * np.exp(-np.arange(4000) / 800)
    siren = np.fft.irfft(np.fft.rfft(siren) * np.fft.rfft(impulse_response, sample_count), sample_count)
    return siren / siren.std() + 0.3 * _generate_colored_noise(sample_count, 400, 1.2, rng)


def _compute_frame_powers(samples):
    """Return the power of each frame above 200 Hz; lower frequencies do not mask speech."""
    frames = samples[: len(samples) // 512 * 512].reshape(-1, 512) * np.hanning(512)
    return np.square(np.abs(np.fft.rfft(frames)[:, 7:])).sum(axis=1)


def mix_with_noise(speech, kind, snr_db, rng):
    powers, noise = _compute_frame_powers(speech), generate_noise(kind, len(speech), rng)
    gain = np.sqrt(
        powers[powers > powers.max() / 1000].mean() / _compute_frame_powers(noise).mean() / 10 ** (snr_db / 10)
    )
    mixed = speech + gain * noise
    return (0.7 * mixed / np.abs(mixed).max()).astype(np.float32)
