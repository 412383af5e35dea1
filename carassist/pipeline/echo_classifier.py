"""Classifies a speech segment as the driver's speech or as residual echo that passed the echo canceller."""

import math
from collections.abc import Callable
from enum import Enum, auto

from carassist.audio.aec.echo_control import EchoController
from carassist.domain.events import Event, Notice
from carassist.pipeline.timings import TurnTimings
from carassist.speech.vad.detector import SpeechSegment

MAX_ECHO_LEAKS = 6  # this many echo segments within `echo_leak_window_seconds` disable cancellation


class SegmentOrigin(Enum):
    DRIVER = auto()
    UNDECIDED = auto()
    ECHO = auto()


class EchoClassifier:
    def __init__(self, echo_controller: EchoController, publish: Callable[[Event], None], timings: TurnTimings) -> None:
        self._echo_controller, self._publish, self._timings = echo_controller, publish, timings
        self._segment: SpeechSegment | None = None
        self._next_check_offset = 0.0  # seconds into that segment
        self._is_suspected = False
        self._leak_times: list[float] = []

    @property
    def is_half_duplex(self) -> bool:
        """Whether the microphone is muted during playback, because echo cancellation is disabled."""
        return not self._echo_controller.is_cancellation_enabled

    def classify_segment(self, segment: SpeechSegment, now: float) -> SegmentOrigin:
        """Classify `segment` at audio time `now`. Call it for every frame.

        When a segment is confirmed as the driver's, its samples are replaced by a copy without canceller distortion.
        """
        duration_seconds = segment.duration_seconds
        segment.is_echo_checked |= not self._echo_controller.may_contain_echo(duration_seconds)
        if segment.is_echo_checked:
            return SegmentOrigin.DRIVER
        if segment is not self._segment:
            self._segment, self._next_check_offset, self._is_suspected = segment, 0.0, False
        is_final = segment.has_ended or duration_seconds >= self._timings.echo_decision_seconds
        has_paused = segment.pause_frame_index is not None
        if is_final or duration_seconds >= self._next_check_offset or (has_paused and not self._is_suspected):
            near_end_speech = self._echo_controller.extract_near_end_speech(duration_seconds)
            self._is_suspected = near_end_speech is None
            recheck_seconds = self._timings.echo_recheck_seconds if self._is_suspected else math.inf
            self._next_check_offset = duration_seconds + recheck_seconds
            if near_end_speech is None and is_final:
                self._record_leak(now)
                return SegmentOrigin.ECHO
            if near_end_speech is not None and (is_final or has_paused):
                segment.replace_samples(near_end_speech)
                segment.is_echo_checked = True
        return SegmentOrigin.UNDECIDED if self._is_suspected else SegmentOrigin.DRIVER

    def _record_leak(self, now: float) -> None:
        window_start = now - self._timings.echo_leak_window_seconds
        self._leak_times = [*(leak_time for leak_time in self._leak_times if leak_time > window_start), now]
        if not self.is_half_duplex and len(self._leak_times) >= MAX_ECHO_LEAKS:
            self._echo_controller.disable_cancellation()
            self._publish(Notice("The speaker's echo cannot be cancelled here, so replies cannot be interrupted."))
