"""Export of synthesized replies to an audio file."""

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import soundfile

from carassist.audio.samples import create_silence
from carassist.core.errors import CarAssistError
from carassist.speech.tts.normalization import normalize_for_tts
from carassist.speech.tts.voice import Voice
from carassist.speech.tts.watchdog import synthesize_with_timeout

SUPPORTED_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")
REPLY_GAP_SECONDS = 0.6


def validate_output_path(path: Path, recordings: Sequence[Path]) -> None:
    """Raise CarAssistError if `path` has an unsupported suffix, no parent directory, or is one of `recordings`."""
    if path.suffix.lower() not in SUPPORTED_SUFFIXES:
        raise CarAssistError(f"The name of {path} must end in one of {', '.join(SUPPORTED_SUFFIXES)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise CarAssistError(f"Cannot write {path}: it must be a file in an existing directory.")
    if path.exists() and any(map(path.samefile, recordings)):
        raise CarAssistError(f"{path} is one of the recordings, and would be overwritten.")


def export_speech(path: Path, texts: Iterable[str], voice: Voice) -> None:
    """Write `texts` to `path`, each followed by REPLY_GAP_SECONDS of silence, then close `voice`."""
    try:
        with contextlib.closing(voice), soundfile.SoundFile(path, "w", voice.sample_rate, 1) as output_file:
            for text in filter(None, texts):
                for chunk in [
                    *synthesize_with_timeout(voice, normalize_for_tts(text)),
                    create_silence(REPLY_GAP_SECONDS, voice.sample_rate),
                ]:
                    output_file.write(chunk)
    except soundfile.SoundFileError as error:
        raise CarAssistError(f"Cannot write {path}: {error}") from error
