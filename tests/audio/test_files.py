import numpy as np
import pytest
import soundfile

from carassist.audio.files import read_recording, validate_recording
from carassist.audio.samples import SAMPLE_RATE
from carassist.core.errors import CarAssistError
from tests.support.audio import generate_tone


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "aiff"])
def test_validation_rejects_truncated_file_without_stderr_output(tmp_path, suffix, capfd):
    path = tmp_path / f"cut.{suffix}"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.3, 0.3, 4 * SAMPLE_RATE), SAMPLE_RATE)
    validate_recording(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(CarAssistError, match="damaged"):
        validate_recording(path)
    assert capfd.readouterr().err == ""


def test_reader_detects_format_from_content(tmp_path):
    soundfile.write(tmp_path / "voice.raw.wav", generate_tone(440, 1), SAMPLE_RATE, format="FLAC")
    (tmp_path / "voice.raw.wav").rename(tmp_path / "voice.raw")
    assert len(np.concatenate(list(read_recording(tmp_path / "voice.raw")))) == SAMPLE_RATE


def test_reader_accepts_wav_with_unknown_length(tmp_path):
    path = tmp_path / "piped.wav"
    soundfile.write(path, generate_tone(440, 1), SAMPLE_RATE)
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:])
    assert len(np.concatenate(list(read_recording(path)))) == SAMPLE_RATE


def test_reader_replaces_non_finite_samples(tmp_path):
    soundfile.write(tmp_path / "odd.wav", np.array([np.nan, np.inf, -np.inf, 0] * 4000), SAMPLE_RATE, "FLOAT")
    assert np.isfinite(np.concatenate(list(read_recording(tmp_path / "odd.wav")))).all()
