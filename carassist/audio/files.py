"""Decoding of audio files of any common format, sample rate and channel count to mono at SAMPLE_RATE."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from carassist.audio.samples import SAMPLE_RATE, Samples
from carassist.core.errors import CarAssistError

MIN_SAMPLE_RATE = 4000
_TRUNCATED_CHUNK_PATTERN = re.compile(r"^\s*(?:data|SSND)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_LENGTH = 0x7F000000  # header lengths from here up are placeholders, used when writing to a pipe


def read_recording(path: Path) -> Iterator[Samples]:
    """Yield blocks of about one second, so memory use is constant. Raise CarAssistError for an invalid file."""
    with _open_recording(path) as file:
        resampler = soxr.ResampleStream(file.samplerate, SAMPLE_RATE, 1)
        frame_count = 0
        while len(block := _read_block(file, path)):
            frame_count += len(block)
            yield resampler.resample_chunk(np.nan_to_num(block).clip(-4, 4).mean(axis=1))
        if _is_truncated(file, frame_count):
            raise _create_damaged_error(path)
        if not frame_count:
            raise CarAssistError(f"{path} holds no sound.")
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def validate_recording(path: Path) -> None:
    """Decode all of `path`, to raise any CarAssistError before its audio is used."""
    with _suppress_stderr():
        for _ in read_recording(path):
            pass


def _open_recording(path: Path) -> soundfile.SoundFile:
    try:
        if not path.is_file():
            raise CarAssistError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
        if not path.stat().st_size:
            raise CarAssistError(f"{path} is empty.")
        # Passing a descriptor makes soundfile detect the format from the content, not the suffix.
        file = soundfile.SoundFile(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)))
    except OSError as error:
        raise CarAssistError(f"Cannot read {path}: {error.strerror}.") from error
    except soundfile.SoundFileError as error:
        raise CarAssistError(f"{path} is not a WAV, FLAC, Ogg or MP3 recording, or is damaged.") from error
    if file.samplerate < MIN_SAMPLE_RATE:
        file.close()
        raise CarAssistError(f"{path} has a sample rate of {file.samplerate} Hz; the minimum is {MIN_SAMPLE_RATE} Hz.")
    return file


def _read_block(file: soundfile.SoundFile, path: Path) -> np.ndarray:
    try:
        return file.read(min(file.samplerate, 192_000), dtype="float32", always_2d=True)
    except soundfile.SoundFileError as error:
        raise _create_damaged_error(path) from error


def _is_truncated(file: soundfile.SoundFile, frame_count: int) -> bool:
    """Return whether `file` is truncated. libsndfile reads it without error, and reports it only in its log."""
    if match := _TRUNCATED_CHUNK_PATTERN.search(file.extra_info):
        return int(match[2]) + 8 < int(match[1]) < _UNKNOWN_LENGTH
    if file.format == "OGG":
        return bool(re.search("lacks an end-of-stream|ended unexpectedly", file.extra_info, re.IGNORECASE))
    return frame_count < 0.9 * file.frames  # an MP3's declared length can be an estimate


def _create_damaged_error(path: Path) -> CarAssistError:
    return CarAssistError(f"{path} is cut short or damaged.")


@contextlib.contextmanager
def _suppress_stderr() -> Iterator[None]:
    """Redirect file descriptor 2 to the null device, because the MP3 decoder writes warnings to it."""
    saved_descriptor = os.dup(2)
    with Path(os.devnull).open("wb") as null_device:
        os.dup2(null_device.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved_descriptor, 2)
        os.close(saved_descriptor)
