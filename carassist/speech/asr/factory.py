"""Loads the recognizer that `settings.asr` selects."""

from collections.abc import Callable
from dataclasses import dataclass

from carassist.audio.samples import Samples
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.domain.expectation import Expectation
from carassist.speech.asr.moonshine import MoonshineRecognizer
from carassist.speech.asr.recognizer import Hypothesis, RecognitionHints, Recognizer
from carassist.speech.asr.vosk import VoskRecognizer
from carassist.speech.downloads import ProgressCallback, ignore_progress


@dataclass(frozen=True)
class HybridRecognizer:
    """Takes partial results from `streaming` and final hypotheses from `final`."""

    streaming: Recognizer
    final: Recognizer

    def start_transcription(self, hints: RecognitionHints) -> HybridTranscription:
        return HybridTranscription(self, hints)


class HybridTranscription:
    partial_interval_seconds = 0.15

    def __init__(self, recognizer: HybridRecognizer, hints: RecognitionHints) -> None:
        self._streaming, self._final = (
            recognizer.streaming.start_transcription(hints),
            recognizer.final.start_transcription(hints),
        )

    def decode_partial(self, samples: Samples) -> str:
        return self._streaming.decode_partial(samples)

    def decode_final(self, samples: Samples) -> list[Hypothesis]:
        return self._final.decode_final(samples)

    def rank_expected(self, expectation: Expectation) -> list[Hypothesis]:
        return self._final.rank_expected(expectation)

    def score_wake_phrase(self) -> float:
        return self._final.score_wake_phrase()


def load_recognizer(
    settings: Settings, notify: Callable[[str], None], progress: ProgressCallback = ignore_progress
) -> Recognizer:
    """Load the selected models. Call `notify` if one of two fails; raise CarAssistError if none loads."""
    loaders: dict[str, Callable[[], Recognizer]] = {
        "vosk": lambda: VoskRecognizer(settings.vosk_model, progress),
        "moonshine": lambda: MoonshineRecognizer(settings.moonshine_model, progress),
    }
    loaded, errors = {}, []
    for name, load in loaders.items():
        if settings.asr in (name, "both"):
            try:
                loaded[name] = load()
            except CarAssistError as error:
                errors.append(str(error))
            except Exception as error:  # ONNX Runtime and tokenizers raise their own types for a damaged file
                errors.append(f"{name.title()} failed to load ({error})")
    if not loaded:
        raise CarAssistError(f"No speech model: {'; '.join(errors)}.")
    if len(loaded) == len(loaders):
        return HybridRecognizer(loaded["vosk"], loaded["moonshine"])
    [(name, recognizer)] = loaded.items()
    if errors:
        notify(f"Listening with {name.title()} alone: {errors[0]}.")
    return recognizer
