"""Acoustic echo cancellation (AEC): removes the assistant's playback from the microphone signal."""

from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pywebrtc_audio import EchoCanceller

from carassist.audio.aec.echo_path import HOP_SIZE, EchoPath, compute_stft, estimate_noise_floor, subtract_noise_floor
from carassist.audio.samples import SAMPLE_RATE, Samples

BLOCK_SIZE = 160  # samples; WebRTC's canceller processes 10 ms at a time
BLOCKS_PER_SECOND = SAMPLE_RATE // BLOCK_SIZE
MAX_DELAY_BLOCKS = 120  # from playback to capture
HISTORY_BLOCKS = 400
REVERB_BLOCKS = 12  # reverberation time of a car cabin
WARMUP_BLOCKS = 2  # a restarted canceller first outputs stale audio
MIN_FIRST_FIT_SECONDS = 0.55  # of playback; until then the echo path is unknown
REFIT_INTERVAL_BLOCKS = 30
MIN_VOICED_HOPS = 3
HANGOVER_FRAMES = 6
ONSET_LOOKBACK_SECONDS = 0.13  # the canceller suppresses the start of speech that overlaps the echo
ECHO_SIMILARITY_THRESHOLD = 0.72  # spectral cosine with the playback at which a segment counts as echo


class EchoController:
    """Cancels echo. If `is_cancellation_enabled` is false, mutes the microphone while echo is expected instead."""

    def __init__(self, is_cancellation_enabled: bool = True) -> None:
        self.is_cancellation_enabled = is_cancellation_enabled
        self._canceller = EchoCanceller(SAMPLE_RATE)
        self._history: deque[tuple[Samples, Samples]] = deque(maxlen=HISTORY_BLOCKS)
        self._blocks_since_playback = HISTORY_BLOCKS
        self._delay_blocks = 20  # initial estimate, until an echo is measured
        self._active_block_count = 0  # since the canceller started; it is idle between replies
        self._path: EchoPath | None = None
        # Played samples used for the last fit, or required for the first.
        self._fit_sample_count = round(MIN_FIRST_FIT_SECONDS * SAMPLE_RATE)
        self._blocks_until_refit, self._frames_since_speech = 0, HANGOVER_FRAMES

    def disable_cancellation(self) -> None:
        """Switch to half duplex: mute the microphone while echo is expected."""
        self.is_cancellation_enabled = False

    def process_block(self, captured: Samples, played: Samples) -> Samples:
        """Return `captured` with the echo of `played` suppressed. Each has BLOCK_SIZE samples."""
        self._blocks_since_playback = 0 if played.any() else self._blocks_since_playback + 1
        if not self.is_cancellation_enabled:
            captured = captured * np.float32(self._blocks_since_playback > self._delay_blocks + REVERB_BLOCKS)
        self._history.append((played, captured))
        self._blocks_until_refit -= 1
        self._active_block_count = (
            self._active_block_count + 1
            if self.is_cancellation_enabled and self._blocks_since_playback < MAX_DELAY_BLOCKS // 2
            else 0
        )
        cancelled = self._canceller.process(captured, played) if self._active_block_count else captured
        return cancelled if self._active_block_count > WARMUP_BLOCKS else captured

    def may_contain_echo(self, seconds: float) -> bool:
        """Return whether the last `seconds` of captured audio can contain echo."""
        return self._blocks_since_playback <= seconds * BLOCKS_PER_SECOND + MAX_DELAY_BLOCKS

    def restore_near_end_speech(self, frame: Samples) -> Samples:
        """Return `frame`, the latest processed frame, or during double talk the residual that preserves the speech."""
        if not self._active_block_count:
            return frame
        played, captured = self._get_history()
        if self._blocks_until_refit <= 0:
            self._refit_path(played, captured)
        if not self._path:
            return frame
        residual = self._path.subtract_echo(captured[-len(frame) - 2 * HOP_SIZE :], played)
        self._frames_since_speech = 0 if residual.voiced[2:-1].all() else self._frames_since_speech + 1
        return residual.samples[-len(frame) :] if self._frames_since_speech < HANGOVER_FRAMES else frame

    def extract_near_end_speech(self, seconds: float) -> Samples | None:
        """Return the captured history with echo subtracted, or None if the last `seconds` contain only echo."""
        played, captured = self._get_history()
        if not self._refit_path(played, captured) and self._blocks_since_playback < REVERB_BLOCKS:
            return None
        path = self._path or EchoPath(captured, played, MAX_DELAY_BLOCKS * BLOCK_SIZE)
        residual, hops = (
            path.subtract_echo(captured, played),
            slice(-2 - round((seconds + ONSET_LOOKBACK_SECONDS) * SAMPLE_RATE / HOP_SIZE), -1),
        )
        reference = compute_stft(played)
        reference_magnitudes = subtract_noise_floor(reference, estimate_noise_floor(reference))[
            hops.start - MAX_DELAY_BLOCKS * BLOCK_SIZE // HOP_SIZE : hops.stop
        ]
        similarity, lag = _find_best_match(residual.magnitudes[hops], reference_magnitudes)
        if residual.voiced[hops].sum() < MIN_VOICED_HOPS:
            self._delay_blocks = path.delay // BLOCK_SIZE
        elif similarity >= ECHO_SIMILARITY_THRESHOLD:
            self._delay_blocks = lag * HOP_SIZE // BLOCK_SIZE
        elif not _has_path_changed(captured[-round(seconds * SAMPLE_RATE) - 1 :], played):
            return residual.samples
        return None

    def _refit_path(self, played: Samples, captured: Samples) -> EchoPath | None:
        """Refit the echo path, unless the history has less playback than both the last fit and one second."""
        sample_count = int(np.count_nonzero(played))
        if sample_count >= min(self._fit_sample_count, SAMPLE_RATE):
            self._path, self._fit_sample_count = EchoPath(captured, played, MAX_DELAY_BLOCKS * BLOCK_SIZE), sample_count
            self._blocks_until_refit = REFIT_INTERVAL_BLOCKS
        return self._path

    def _get_history(self) -> tuple[Samples, Samples]:
        played, captured = map(np.concatenate, zip(*self._history, strict=True))
        return played, captured


def _has_path_changed(segment: Samples, played: Samples) -> bool:
    """Return whether a newly fitted path explains `segment`, as happens just after a device drops samples."""
    if len(segment) < SAMPLE_RATE // 4:
        return False  # any path overfits a segment this short
    played = played[-len(segment) - MAX_DELAY_BLOCKS * BLOCK_SIZE :]
    residual = EchoPath(segment, played, MAX_DELAY_BLOCKS * BLOCK_SIZE).subtract_echo(segment, played).samples
    return bool(residual.var() < 0.06 * segment.var())


def _find_best_match(segment: np.ndarray, played: np.ndarray) -> tuple[float, int]:
    """Return the maximum cosine similarity of `segment` with a window of `played`, and its lag in hops."""
    windows = sliding_window_view(played, len(segment), axis=0)[::-1]  # [delay, frequency, time]
    norms = np.sqrt(np.einsum("dft,dft->d", windows, windows)) * np.linalg.norm(segment)
    cosines = np.einsum("dft,tf->d", windows, segment) / (norms + 1e-9)
    return float(cosines.max()), int(cosines.argmax())
