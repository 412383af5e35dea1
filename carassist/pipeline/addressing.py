"""Whether speech is addressed to the assistant: the activation window and the follow-up window."""

import math
from enum import Enum, auto

from carassist.pipeline.playback_controller import PlaybackController
from carassist.pipeline.timings import AudioClock, TurnTimings


class AddressingState(Enum):
    ADDRESSED = auto()  # after the wake phrase or push-to-talk: always answered
    FOLLOW_UP = auto()  # answered only if the engine classifies it as a request or an answer
    UNADDRESSED = auto()  # only checked for the wake phrase


class AddressingTracker:
    def __init__(
        self, playback: PlaybackController, clock: AudioClock, timings: TurnTimings, default_state: AddressingState
    ) -> None:
        """`default_state` is the lowest state that is reported: `UNADDRESSED` when a wake phrase is required."""
        self._playback, self._clock, self._timings, self._default_state = playback, clock, timings, default_state
        self._activation_deadline = self._follow_up_deadline = -math.inf
        self._pending_follow_up_seconds = 0.0  # the length of the window that opens when playback ends
        self._has_open_question = False

    @property
    def state(self) -> AddressingState:
        """The state of speech that starts now."""
        if self._default_state is AddressingState.ADDRESSED or self.is_activated:
            return AddressingState.ADDRESSED
        is_window_open = self._clock.get_time() < self._follow_up_deadline
        if is_window_open or (self._pending_follow_up_seconds and self._playback.is_busy):
            return AddressingState.FOLLOW_UP
        return self._default_state

    @property
    def is_activated(self) -> bool:
        """Whether the window opened by `activate` is still open."""
        return self._clock.get_time() < self._activation_deadline

    @property
    def is_answer_expected(self) -> bool:
        """Whether the last reply asked a question, and an answer needs no wake phrase at this time."""
        is_awake = self._default_state is AddressingState.ADDRESSED or self._clock.get_time() < self._follow_up_deadline
        return self._has_open_question and is_awake

    def activate(self) -> None:
        self._activation_deadline = self._clock.get_time() + self._timings.activation_seconds

    def close_windows(self) -> None:
        self._activation_deadline = self._follow_up_deadline = -math.inf
        self._pending_follow_up_seconds = 0.0

    def schedule_follow_up(self, *, expects_answer: bool = False) -> None:
        """Accept follow-ups during playback and for a window after it, which `expects_answer` extends."""
        self._has_open_question = expects_answer
        extension_seconds = self._timings.answer_extension_seconds if expects_answer else 0.0
        self._pending_follow_up_seconds = self._timings.follow_up_seconds + extension_seconds

    def open_follow_up_if_due(self) -> None:
        """Open the scheduled follow-up window once playback has ended. Call it for every frame."""
        if self._pending_follow_up_seconds and not self._playback.is_busy:
            self._follow_up_deadline = self._clock.get_time() + self._pending_follow_up_seconds
            self._pending_follow_up_seconds = 0.0
