"""Loads the voice that `settings.voice` selects."""

from collections.abc import Callable
from importlib.util import find_spec

from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.speech.downloads import ProgressCallback, ignore_progress
from carassist.speech.tts.piper_voice import PiperVoice
from carassist.speech.tts.system_voice import SystemVoice
from carassist.speech.tts.voice import Voice


def should_use_piper(settings: Settings) -> bool:
    """Under "auto", an old Piper with only the `piper` module also counts, so that its failure is reported."""
    return settings.voice == "piper" or (settings.voice == "auto" and any(map(find_spec, ("piper_tts", "piper"))))


def load_voice(
    settings: Settings, notify: Callable[[str], None], progress: ProgressCallback = ignore_progress
) -> Voice:
    """Load the selected voice. If Piper fails to load, call `notify` and return the system voice."""
    if should_use_piper(settings):
        try:
            return PiperVoice(settings.piper_voice, progress)
        except CarAssistError as error:
            notify(f"Speaking with the system's voice: {error}.")
    return SystemVoice()
