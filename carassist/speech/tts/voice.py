"""The interface of a text-to-speech voice."""

from collections.abc import Iterator
from typing import Protocol

from carassist.audio.samples import Samples


class Voice(Protocol):
    sample_rate: int

    def synthesize(self, text: str, speed: float = 1.0) -> Iterator[Samples]:
        """Yield the audio of `text` in chunks, at `sample_rate`. `speed` multiplies the speaking rate."""

    def abort(self) -> None:
        """Interrupt a `synthesize` call that hangs on another thread, if the voice can."""

    def close(self) -> None: ...
