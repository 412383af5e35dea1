"""The timeout for speech synthesis. Call every voice through it: pyttsx3 is known to hang."""

from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial

from carassist.audio.samples import Samples
from carassist.core.errors import CarAssistError
from carassist.core.threads import InferenceThread
from carassist.speech.tts.voice import Voice

SYNTHESIS_TIMEOUT_SECONDS = 10.0


class SynthesisTimeoutError(CarAssistError):
    pass


def synthesize_with_timeout(
    voice: Voice, text: str, timeout_seconds: float = SYNTHESIS_TIMEOUT_SECONDS, speed: float = 1.0
) -> Iterator[Samples]:
    """Yield the chunks of `voice.synthesize(text, speed)`, each computed on demand.

    If a chunk takes over `timeout_seconds`, call `voice.abort` and raise SynthesisTimeoutError. A thread cannot be
    killed, so one that `abort` does not release is abandoned.
    """
    chunks = voice.synthesize(text, speed)
    while True:
        result: Future[Samples | None] = Future()
        thread = InferenceThread(partial(_compute_next_chunk, chunks, result), "synthesis")
        thread.start()
        thread.join(timeout_seconds)
        if not result.done():
            voice.abort()
            raise SynthesisTimeoutError(f"speech synthesis timed out after {timeout_seconds:g} seconds")
        if (chunk := result.result()) is None:
            return
        yield chunk


def _compute_next_chunk(chunks: Iterator[Samples], result: Future[Samples | None]) -> None:
    try:
        result.set_result(next(chunks, None))
    except Exception as error:
        result.set_exception(error)
