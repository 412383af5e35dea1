"""The assistant's state machine: the playback of replies and announcements.

IDLE         -> SPECULATIVE   start_speculative_reply
IDLE         -> SPEAKING      commit_reply, play_next_announcement, the chime
SPECULATIVE  -> SPEAKING      commit_reply
SPECULATIVE, SPEAKING -> INTERRUPTED   pause_playback; resume_playback goes back
SPEAKING     -> IDLE          the player has no audio left
any state    -> IDLE          stop_playback, preempt_playback
"""

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from carassist.domain.events import Announcement
from carassist.pipeline.timings import AudioClock, TurnTimings
from carassist.speech.tts.player import SilentPlayer, SpeechPlayer

_KINDS_WITH_FOLLOW_UP = ("reminder", "notes", "leave", "late")  # the driver may answer "snooze" or "take me there"


class AssistantState(Enum):
    IDLE = auto()
    SPECULATIVE = auto()  # a reply has started, and its turn is not committed yet
    SPEAKING = auto()  # a committed reply, an announcement or the chime is playing
    INTERRUPTED = auto()  # playback is paused because speech was detected


@dataclass
class ReplyHandle:
    """The playback state of one reply or announcement. Stopping playback discards the handle."""

    speculative_text: str | None = None  # the prefix started before the commit; None if the reply is not speculative
    reminder: Announcement | None = None  # the announcement to repeat if a new request preempts it
    is_paused: bool = False
    is_interruptible: bool = True  # False after a pause for background speech, so a radio pauses a reply only once


class PlaybackController:
    def __init__(self, get_player: Callable[[], SpeechPlayer], clock: AudioClock, timings: TurnTimings) -> None:
        """`get_player` returns the current player: a source has only a silent one until its voice has loaded."""
        self._get_player, self._clock, self._timings = get_player, clock, timings
        self._reply = ReplyHandle()
        self._announcements: deque[Announcement] = deque()
        self._chime_time = math.inf

    @property
    def state(self) -> AssistantState:
        if self._reply.is_paused:
            return AssistantState.INTERRUPTED
        if self.has_speculative_reply:
            return AssistantState.SPECULATIVE
        return AssistantState.SPEAKING if self.is_busy else AssistantState.IDLE

    @property
    def has_speculative_reply(self) -> bool:
        """Whether the current reply, paused or not, belongs to an uncommitted turn."""
        return self._reply.speculative_text is not None

    @property
    def is_busy(self) -> bool:
        """Whether the player has audio left, paused or not."""
        return self._get_player().is_busy

    @property
    def is_audible(self) -> bool:
        is_silent = isinstance(self._get_player(), SilentPlayer)
        return self.is_busy and self.state is not AssistantState.INTERRUPTED and not is_silent

    def prepare_reply(self, text: str) -> None:
        """Synthesize the first chunk of `text` ahead of playback, unless a speculative reply has already started."""
        if not self.has_speculative_reply:
            self._get_player().prepare(text)

    def start_speculative_reply(self, text: str) -> None:
        """Play `text`, a prefix of a planned reply. If the same prefix has already started, resume it."""
        if self._reply.speculative_text == text:
            self.resume_playback()
            return
        self._replace_reply(ReplyHandle(speculative_text=text))
        if text:
            self._get_player().speak(text)

    def commit_reply(self, text: str) -> None:
        """Play the committed reply `text`, continuing after the speculative prefix if `text` starts with it."""
        prefix = self._reply.speculative_text
        if prefix is None or not text.startswith(prefix):
            self.stop_playback()
            prefix = ""
        self.resume_playback()
        if remainder := text.removeprefix(prefix).strip():
            self._get_player().speak(remainder)
        self._reply.speculative_text = None

    def pause_playback(self) -> None:
        """Handle detected speech: cancel a scheduled chime, and pause an interruptible reply."""
        self._chime_time = math.inf
        if self.is_busy and self._reply.is_interruptible:
            self._reply.is_paused = True
            self._get_player().pause()

    def resume_playback(self, *, after_background_speech: bool = False) -> None:
        """Resume a paused reply. With `after_background_speech`, that reply is not paused again."""
        if self.state is AssistantState.INTERRUPTED:
            self._reply.is_paused, self._reply.is_interruptible = False, not after_background_speech
            self._get_player().resume()

    def stop_playback(self) -> None:
        self._replace_reply(ReplyHandle())

    def preempt_playback(self) -> None:
        """Stop playback for a new request. An unfinished reminder returns to the front of the queue."""
        if self._reply.reminder and self.is_busy:
            self._announcements.appendleft(self._reply.reminder)
        self.stop_playback()

    def schedule_chime(self) -> None:
        self._chime_time = self._clock.get_time() + self._timings.chime_delay_seconds

    def play_chime_if_due(self) -> None:
        if self._clock.get_time() >= self._chime_time:
            self._chime_time = math.inf
            self._get_player().play_chime()

    def enqueue_announcements(self, announcements: Iterable[Announcement]) -> None:
        self._announcements.extend(announcement for announcement in announcements if not announcement.is_muted)

    def play_next_announcement(self) -> bool:
        """Play the oldest queued announcement, if any. Return whether one was started that invites a follow-up."""
        if not self._announcements:
            return False
        announcement = self._announcements.popleft()
        invites_follow_up = announcement.kind in _KINDS_WITH_FOLLOW_UP
        self._replace_reply(ReplyHandle(reminder=announcement if invites_follow_up else None))
        self._get_player().speak(announcement.text)
        return invites_follow_up

    def _replace_reply(self, reply: ReplyHandle) -> None:
        self._get_player().stop()
        self._reply = reply
