import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carassist.audio.samples import SAMPLE_RATE, Downsampler, Framer
from tests.support.audio import generate_tone


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 1500), min_size=1, max_size=8))
def test_framer_preserves_samples_for_any_block_sizes(sizes):
    stream, framer = np.arange(sum(sizes), dtype=np.float32), Framer()
    frames = np.concatenate([framer.split_frames(block) for block in np.split(stream, np.cumsum(sizes))])
    assert np.array_equal(frames.ravel(), stream[: len(stream) // 512 * 512])


def downsample(samples, rate):
    downsampler = Downsampler(rate)
    return np.concatenate([downsampler.convert(block) for block in np.array_split(samples, 100)])


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000, 96000])
def test_downsampler_preserves_frequency_with_low_latency(rate):
    output = downsample(generate_tone(1000, 1, rate), rate)
    assert SAMPLE_RATE - 16 <= len(output) <= SAMPLE_RATE
    assert np.abs(np.fft.rfft(output, SAMPLE_RATE)).argmax() == 1000
    assert output.std() == pytest.approx(generate_tone(1000, 1).std(), rel=0.05)


def test_downsampler_filters_frequencies_above_nyquist():
    assert downsample(generate_tone(13000, 1, 48000), 48000)[100:].std() < 0.002
