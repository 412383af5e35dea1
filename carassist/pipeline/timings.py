"""The voice loop's clock, timeouts and delays. All values are seconds of audio time."""

from dataclasses import dataclass
from typing import Self

from carassist.audio.samples import FRAME_SECONDS
from carassist.config.settings import Settings


class AudioClock:
    """Time measured by the frames processed, so that turn taking does not depend on the machine's speed."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def get_time(self) -> float:
        return self._seconds

    def advance_frame(self) -> None:
        self._seconds += FRAME_SECONDS


@dataclass(frozen=True, kw_only=True)
class TurnTimings:
    """The timeouts and delays of turn taking. `speech.vad.endpointing` scales `join_window_seconds` per utterance."""

    # End of turn
    join_window_seconds: float  # speech that resumes within this silence continues the utterance
    half_duplex_reply_delay_seconds: float = 0.8  # without echo cancellation, a reply masks the driver's continuation
    tail_decode_seconds: float = 0.6  # the silence at which weak speech is decoded; earlier would delay the reply
    max_utterance_seconds: float = 20.0
    max_partial_seconds: float = 10.0  # a longer utterance gets no partial transcripts
    background_speech_seconds: float = 2.0  # out-of-scope speech that lasts longer no longer holds a reply paused

    # Addressing
    follow_up_seconds: float  # after a reply, during which no wake phrase is needed
    answer_extension_seconds: float = 3.0  # added to `follow_up_seconds` after a question
    activation_seconds: float = 6.0  # to start a request after the wake phrase or push-to-talk
    chime_delay_seconds: float = 0.3  # a request that starts sooner after activation cancels the chime
    wake_check_offsets_seconds: tuple[float, ...] = (0.9, 2.0)  # into a segment, for a one-word wake phrase
    wake_word_seconds: float = 0.35  # added to those offsets for each further word
    wake_pause_seconds: float = 0.85  # plus `wake_word_seconds` per word: the latest start of a pause after the phrase

    # Announcements
    announcement_silence_seconds: float = 1.0  # required before an announcement
    max_announcement_delay_seconds: float = 8.0  # during unaddressed speech, such as a radio's

    # Residual echo
    echo_recheck_seconds: float = 0.09  # between checks of a segment that is suspected to be echo
    echo_decision_seconds: float = 0.9  # the segment duration at which its classification is final
    echo_leak_window_seconds: float = 12.0  # over which echo segments are counted

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(join_window_seconds=settings.pause, follow_up_seconds=settings.follow_up)
