"""The interface of a speech recognizer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from carassist.audio.samples import Samples
from carassist.core.errors import CarAssistError
from carassist.domain.expectation import Expectation


@dataclass(frozen=True)
class Hypothesis:
    text: str  # empty for unintelligible speech, which only `rank_expected` returns
    score: float = 0.0  # log-probability, comparable only between hypotheses for the same audio
    is_expected: bool = False  # `text` is an answer of the expectation's grammar


@dataclass(frozen=True)
class RecognitionHints:
    """Contextual biasing for one utterance."""

    names: tuple[str, ...] = ()
    wake_phrase: str = ""  # empty unless the utterance may start with it
    is_wake_phrase_confirmed: bool = False  # the utterance is known to start with `wake_phrase`
    is_prefix_only: bool = False  # decode only the first few words


class Transcription(Protocol):
    """Decoding state of one utterance. Each call takes all samples so far, and reuses the work of earlier calls."""

    partial_interval_seconds: float

    def decode_partial(self, samples: Samples) -> str:
        """Return a provisional transcript while speech continues."""

    def decode_final(self, samples: Samples) -> list[Hypothesis]:
        """Return the hypotheses at a pause, best first, or an empty list if there is no speech."""

    def rank_expected(self, expectation: Expectation) -> list[Hypothesis]:
        """Return the hypotheses of the last final decode together with the expected ones, best first."""

    def score_wake_phrase(self) -> float:
        """Return the unbiased log-probability that the audio of the last decode starts with the wake phrase."""


class Recognizer(Protocol):
    def start_transcription(self, hints: RecognitionHints) -> Transcription: ...


@contextmanager
def convert_recognizer_errors() -> Iterator[None]:
    """Raise any exception of a recognizer as CarAssistError, which discards one utterance and not the session."""
    try:
        yield
    except Exception as error:  # the native libraries raise plain Exception, among others
        raise CarAssistError(f"Speech recognition failed ({type(error).__name__}: {error}).") from error


def transcribe(recognizer: Recognizer, samples: Samples, hints: RecognitionHints | None = None) -> str:
    """Return the best transcript of `samples`, or "" if there is no speech."""
    with convert_recognizer_errors():
        hypotheses = recognizer.start_transcription(hints or RecognitionHints()).decode_final(samples)
    return hypotheses[0].text if hypotheses else ""
