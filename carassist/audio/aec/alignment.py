"""Sample alignment of the captured and played streams, which arrive in uneven batches.

Echo cancellation needs a constant delay, so the alignment is rarely changed.
"""

import numpy as np

from carassist.audio.aec.echo_control import BLOCK_SIZE
from carassist.audio.samples import SAMPLE_RATE, Samples, create_silence

MAX_SKEW_SAMPLES = SAMPLE_RATE // 10  # tolerated offset between the streams during playback
REALIGN_WINDOW_SAMPLES = SAMPLE_RATE  # a backlog that lasts this long is not jitter


class StreamAligner:
    def __init__(self) -> None:
        self._captured = self._played = create_silence(0)
        self._samples_since_playback = REALIGN_WINDOW_SAMPLES
        self._aligned_sample_count, self._backlogs = 0, list[int]()

    def align_blocks(self, captured: Samples, played: Samples) -> list[tuple[Samples, Samples]]:
        """Buffer both inputs, and return the complete (captured, played) pairs of BLOCK_SIZE samples each."""
        self._captured, self._played = (
            np.concatenate([self._captured, captured]),
            np.concatenate([self._played, played]),
        )
        self._samples_since_playback = 0 if self._played.any() else self._samples_since_playback + len(captured)
        playback_lag = len(self._captured) - len(self._played)
        if playback_lag > MAX_SKEW_SAMPLES:
            self._played = np.pad(self._played, (0, playback_lag))
        size = min(len(self._captured), len(self._played)) // BLOCK_SIZE * BLOCK_SIZE
        pairs = zip(
            self._captured[:size].reshape(-1, BLOCK_SIZE), self._played[:size].reshape(-1, BLOCK_SIZE), strict=True
        )
        self._captured, self._played = self._captured[size:], self._played[size:]
        self._correct_drift(size)
        return list(pairs)

    def _correct_drift(self, sample_count: int) -> None:
        """Trim or pad the played stream after dropped samples or clock drift."""
        self._aligned_sample_count += sample_count
        self._backlogs.append(len(self._played) - len(self._captured))
        if self._aligned_sample_count >= REALIGN_WINDOW_SAMPLES:
            tolerance = MAX_SKEW_SAMPLES if self._samples_since_playback < REALIGN_WINDOW_SAMPLES else 2 * BLOCK_SIZE
            if (ahead := min(self._backlogs)) > tolerance:
                self._played = self._played[ahead:]
            elif (behind := -round(np.median(self._backlogs))) > tolerance - 2 * BLOCK_SIZE:
                self._played = np.pad(self._played, (0, behind + BLOCK_SIZE))
            self._aligned_sample_count, self._backlogs = 0, []
