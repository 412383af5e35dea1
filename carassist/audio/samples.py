"""The internal audio format, mono float32 in [-1, 1], and conversions to and from it."""

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

SAMPLE_RATE = 16000  # Hz, of all input audio
FRAME_SIZE = 512  # samples per voice activity detector call
FRAME_SECONDS = FRAME_SIZE / SAMPLE_RATE


def create_silence(seconds: float, rate: int = SAMPLE_RATE) -> Samples:
    return np.zeros(round(seconds * rate), np.float32)


def resample(samples: Samples, rate: int, new_rate: int = SAMPLE_RATE) -> Samples:
    return soxr.resample(samples, rate, new_rate)


def to_pcm(samples: Samples) -> bytes:
    return (np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes()


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, np.int16).astype(np.float32) / np.float32(32768)


class Framer:
    """Splits a stream of variable-length blocks into frames of FRAME_SIZE samples."""

    def __init__(self) -> None:
        self._remainder = create_silence(0)

    def split_frames(self, block: Samples) -> Samples:
        """Buffer `block` and return the complete frames, as [frame, FRAME_SIZE]."""
        buffer = np.concatenate([self._remainder, block])
        complete_length = len(buffer) - len(buffer) % FRAME_SIZE
        self._remainder = buffer[complete_length:]
        return buffer[:complete_length].reshape(-1, FRAME_SIZE)


class Downsampler:
    """Resamples a live stream to SAMPLE_RATE with 1 ms of latency; soxr's own filters add up to 40 ms."""

    def __init__(self, rate: int) -> None:
        half_length = round(0.001 * rate) if rate > SAMPLE_RATE else 0
        taps = np.sinc(np.arange(-half_length, half_length + 1) * 0.9 * SAMPLE_RATE / rate) * np.kaiser(
            2 * half_length + 1, 6
        )
        self._taps = (taps / taps.sum()).astype(np.float32)
        self._history = np.zeros(2 * half_length, np.float32)
        self._interpolator = soxr.ResampleStream(rate, SAMPLE_RATE, 1, quality="QQ")

    def convert(self, block: Samples) -> Samples:
        if not len(block):
            return block
        buffer = np.concatenate([self._history, block])
        self._history = buffer[len(block) :]
        return self._interpolator.resample_chunk(np.convolve(buffer, self._taps, "valid"))
