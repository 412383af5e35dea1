"""The audio device and speech model checks of `doctor`. They download nothing."""

import asyncio
import contextlib

from carassist.audio.device.audio_device import AudioDevice
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.speech.asr import moonshine, vosk
from carassist.speech.model_cache import get_cache_directory
from carassist.speech.tts import piper_voice
from carassist.speech.tts.factory import should_use_piper
from carassist.speech.tts.system_voice import SystemVoice
from carassist.speech.tts.watchdog import synthesize_with_timeout

type CheckResult = tuple[str, bool, str]  # the component, whether it passed, and a detail or the fix

_DOWNLOAD_HINT = "Not downloaded yet. Run `carassist listen` once with the network on."


def run_audio_checks(settings: Settings) -> list[CheckResult]:
    """Check the devices, recognizers and voice that `settings` selects."""
    results = asyncio.run(_check_devices(settings))
    if settings.asr != "moonshine":
        results.append(_check_vosk(settings))
    if settings.asr != "vosk":
        results.append(_check_moonshine(settings))
    if settings.voice != "off":
        results.append(_check_piper(settings) if should_use_piper(settings) else _check_system_voice())
    return results


async def _check_devices(settings: Settings) -> list[CheckResult]:
    with contextlib.closing(AudioDevice.from_settings(settings)) as device:
        await device.open()
        results = [(name.title(), True, f"Opens at {rate} Hz.") for name, rate in device.sample_rates.items()]
    for name, error in device.errors.items():
        fix = "Install PortAudio (apt install libportaudio2)" if "PortAudio library" in error else "Plug one in"
        results.append((name.title(), False, f"{error.capitalize()}. {fix}, or name one with --{name}."))
    return results


def _check_vosk(settings: Settings) -> CheckResult:
    directory = settings.vosk_model or get_cache_directory() / vosk.MODEL_NAME
    if vosk.contains_model(directory):
        return "Vosk", True, str(directory)
    if settings.vosk_model:
        return "Vosk", False, f"There is no Vosk model in {directory}. Correct --vosk-model."
    return "Vosk", False, _DOWNLOAD_HINT


def _check_moonshine(settings: Settings) -> CheckResult:
    if directory := settings.moonshine_model:
        missing = [name for name in moonshine.MODEL_FILES if not (directory / name).is_file()]
        return "Moonshine", not missing, f"{directory} lacks {missing[0]}." if missing else str(directory)
    is_cached = all(moonshine.REPOSITORY.find_cached_file(name) for name in moonshine.MODEL_FILES)
    return "Moonshine", is_cached, moonshine.REPOSITORY.name if is_cached else _DOWNLOAD_HINT


def _check_piper(settings: Settings) -> CheckResult:
    name = settings.piper_voice
    cached_paths = (piper_voice.REPOSITORY.find_cached_file(file) for file in piper_voice.get_voice_files(name))
    if not name.endswith(".onnx") and not all(cached_paths):
        return "Voice", False, f"Piper, {name}. {_DOWNLOAD_HINT}"
    try:
        piper_voice.PiperVoice(name)
    except CarAssistError as error:
        return "Voice", False, f"{error}."
    return "Voice", True, f"Piper, {name}."


def _check_system_voice() -> CheckResult:
    with contextlib.closing(SystemVoice()) as voice:
        try:
            next(synthesize_with_timeout(voice, "Ready."))
        except CarAssistError as error:
            return "Voice", False, f"{str(error).capitalize()}."
    return "Voice", True, "The system's. For a more natural one: pip install 'carassist[piper]'."
