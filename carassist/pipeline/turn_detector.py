"""The driver's state machine: groups voice activity into speech segments, and segments into an utterance.

IDLE, COMMITTED -> WAKE_CHECK   unaddressed speech starts
IDLE, COMMITTED -> SPEAKING     addressed or follow-up speech starts
WAKE_CHECK -> SPEAKING, PAUSED  confirm_wake_phrase
SPEAKING <-> PAUSED             the speech pauses or resumes
PAUSED     -> COMMITTED         end_utterance, after its plan was committed
COMMITTED  -> IDLE              the next frame
any state  -> IDLE              end_utterance, without a commit
"""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from carassist.pipeline.addressing import AddressingState, AddressingTracker
from carassist.pipeline.interpreter import Interpretation, UtteranceAudio
from carassist.pipeline.timings import AudioClock, TurnTimings
from carassist.speech.vad.detector import OnsetDetector, SpeechSegment, VadFrame
from carassist.speech.vad.foreground_gate import ForegroundGate
from carassist.speech.wake_word import WakePhrase


class DriverState(Enum):
    IDLE = auto()  # no utterance is open
    WAKE_CHECK = auto()  # the utterance is unaddressed, and is discarded unless it starts with the wake phrase
    SPEAKING = auto()  # the utterance is addressed or a follow-up, and is still growing
    PAUSED = auto()  # it has paused: it is interpreted, and a reply may start speculatively
    COMMITTED = auto()  # it has become a turn; further speech starts a new utterance


@dataclass
class Utterance:
    """The state of one open utterance. Ending the utterance discards all of it."""

    audio: UtteranceAudio
    active_segment: SpeechSegment | None = None  # the last segment; None after one was removed as echo
    wake_check_offsets: list[float] = field(default_factory=list)  # the pending ones, in seconds into that segment
    interpretation: Interpretation | None = None  # of the audio up to the current pause
    is_provisional: bool = False  # `interpretation` does not cover the weak speech after that pause
    last_decode_time: float = -math.inf
    # The values from before the last segment, which `remove_last_segment` restores.
    previous_interpretation: Interpretation | None = None
    previous_speech_time: float = -math.inf

    @property
    def last_segment(self) -> SpeechSegment:
        return self.audio.segments[-1]

    @property
    def duration_seconds(self) -> float:
        return sum(segment.duration_seconds for segment in self.audio.segments)

    @property
    def is_wake_check_due(self) -> bool:
        offsets, segment = self.wake_check_offsets, self.last_segment
        return bool(offsets) and (segment.has_ended or segment.duration_seconds >= offsets[0])

    def consume_wake_check(self, *, is_final: bool) -> None:
        """Remove the wake check that was due, and with `is_final` all later ones."""
        self.wake_check_offsets = [] if is_final else self.wake_check_offsets[1:]

    def record_decode(self, time: float, interpretation: Interpretation | None = None) -> None:
        """Record a decode at `time`: a partial one, or a final one with its `interpretation`."""
        self.last_decode_time, self.interpretation, self.is_provisional = time, interpretation, False

    def invalidate_interpretations(self) -> None:
        self.interpretation = self.previous_interpretation = None


class TurnDetector:
    def __init__(
        self, addressing: AddressingTracker, wake_phrase: WakePhrase, clock: AudioClock, timings: TurnTimings
    ) -> None:
        self._addressing, self._wake_phrase, self._clock, self._timings = addressing, wake_phrase, clock, timings
        self._state = DriverState.IDLE
        self._utterance: Utterance | None = None
        self._is_overlong = False  # speech that continues an overlong utterance is treated as unaddressed
        self.reset_stream()

    @property
    def state(self) -> DriverState:
        return self._state

    @property
    def utterance(self) -> Utterance | None:
        """The open utterance; None in `IDLE` and `COMMITTED`."""
        return self._utterance

    @property
    def silence_seconds(self) -> float:
        """The time since the last frame of speech."""
        return self._clock.get_time() - self._last_speech_time

    @property
    def has_join_window_elapsed(self) -> bool:
        """Whether clear speech ended `join_window_seconds` ago, and no weak speech continues."""
        segment = self._utterance.active_segment if self._utterance else None
        return self.silence_seconds >= self._timings.join_window_seconds and (segment is None or segment.has_ended)

    @property
    def has_addressed_utterance(self) -> bool:
        return self._state in (DriverState.SPEAKING, DriverState.PAUSED)

    @property
    def has_pending_wake_check(self) -> bool:
        return bool(self._utterance and self._utterance.wake_check_offsets)

    @property
    def is_awaiting_wake_phrase(self) -> bool:
        return self._addressing.state is AddressingState.UNADDRESSED and not self.has_addressed_utterance

    def reset_stream(self) -> None:
        """Discard the audio history before a new input stream."""
        self._onset_detector, self._foreground_gate = OnsetDetector(), ForegroundGate()
        self._last_speech_time = -math.inf

    def detect_foreground_onset(self, frame: VadFrame) -> list[VadFrame]:
        """While awaiting the wake phrase, return the first frames of a voice that rises above background speech."""
        if not self.is_awaiting_wake_phrase:
            return []
        if not self.has_pending_wake_check:
            self._foreground_gate.release()
        return self._foreground_gate.detect_onset(frame)

    def add_frame(self, frame: VadFrame) -> None:
        """Extend the active segment with `frame`, or start a segment if `frame` completes an onset."""
        frame, utterance = self._foreground_gate.filter_frame(frame), self._utterance
        if utterance and (segment := utterance.active_segment) and not segment.has_ended:
            segment.add_frame(frame)
            if not segment.silent_frame_count:
                self._last_speech_time, utterance.interpretation = self._clock.get_time(), None
            utterance.is_provisional = segment.has_weak_tail
        elif frames := self._onset_detector.add_frame(frame, is_sensitive=self._addressing.is_answer_expected):
            self.start_segment(frames)
        self._update_state()

    def start_segment(self, frames: list[VadFrame]) -> None:
        """Append a segment that starts with `frames` to the utterance, opening one if necessary."""
        self._is_overlong &= self.silence_seconds < self._timings.join_window_seconds
        if self._utterance is None:
            addressing = AddressingState.UNADDRESSED if self._is_overlong else self._addressing.state
            audio = UtteranceAudio(addressing, follows_question=self._addressing.is_answer_expected)
            self._utterance = Utterance(audio)
        utterance, now = self._utterance, self._clock.get_time()
        utterance.active_segment = SpeechSegment(frames, is_sensitive=self._addressing.is_answer_expected)
        utterance.audio.segments.append(utterance.active_segment)
        utterance.wake_check_offsets = self._compute_wake_check_offsets(utterance.audio)
        utterance.previous_interpretation = utterance.interpretation
        utterance.previous_speech_time, self._last_speech_time = self._last_speech_time, now
        utterance.record_decode(now)
        self._update_state()

    def remove_last_segment(self) -> None:
        """Restore the utterance to its state before the last segment. End it if no segment is left."""
        utterance = self._utterance
        assert utterance
        utterance.audio.segments.pop()
        utterance.audio.transcription, utterance.active_segment, utterance.wake_check_offsets = None, None, []
        utterance.interpretation = utterance.previous_interpretation
        self._last_speech_time = utterance.previous_speech_time
        if not utterance.audio.segments:
            self._utterance = None
        self._update_state()

    def confirm_wake_phrase(self) -> None:
        """Restart the utterance at its last segment, which starts with the wake phrase. The interpreter verifies it."""
        assert self._utterance
        audio = UtteranceAudio(AddressingState.FOLLOW_UP, [self._utterance.last_segment], has_wake_phrase=True)
        self._utterance = replace(self._utterance, audio=audio, interpretation=None)
        self._update_state()

    def mark_overlong(self) -> None:
        """Treat further speech as unaddressed until a silence of `join_window_seconds`."""
        self._is_overlong = True

    def end_utterance(self, *, is_committed: bool = False) -> None:
        self._utterance = None
        self._state = DriverState.COMMITTED if is_committed else DriverState.IDLE

    def _update_state(self) -> None:
        if self._utterance is None:
            self._state = DriverState.IDLE
        elif self._utterance.audio.addressing is AddressingState.UNADDRESSED:
            self._state = DriverState.WAKE_CHECK
        else:
            has_paused = self._utterance.last_segment.pause_frame_index is not None
            self._state = DriverState.PAUSED if has_paused else DriverState.SPEAKING

    def _compute_wake_check_offsets(self, audio: UtteranceAudio) -> list[float]:
        """Schedule checks for an unaddressed segment, and for a follow-up's segments after its first."""
        is_follow_up = audio.addressing is AddressingState.FOLLOW_UP and not audio.has_wake_phrase
        is_later_follow_up = is_follow_up and len(audio.segments) > 1
        if not self._wake_phrase or not (audio.addressing is AddressingState.UNADDRESSED or is_later_follow_up):
            return []
        extension_seconds = self._timings.wake_word_seconds * (self._wake_phrase.word_count - 1)
        return [offset + extension_seconds for offset in self._timings.wake_check_offsets_seconds]
