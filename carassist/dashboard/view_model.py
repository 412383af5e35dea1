"""The state that the panels render, accumulated from the session's events."""

from collections import deque
from dataclasses import dataclass, field

from carassist.domain.events import (
    Activity,
    ActivityChanged,
    Announcement,
    Event,
    InputLevel,
    Notice,
    Overview,
    PartialTranscript,
    Turn,
)
from carassist.domain.prediction import Prediction, Span

MAX_RECENT_TURNS = 12  # kept for the probability sparklines
MAX_HISTORY_LENGTH = 500


@dataclass
class ViewModel:
    activity: Activity | None = None  # None while the session starts
    loudness: float = 0.0
    partial: PartialTranscript | None = None
    turns: deque[Turn] = field(default_factory=lambda: deque(maxlen=MAX_RECENT_TURNS))
    history: deque[Turn | Announcement | Notice] = field(default_factory=lambda: deque(maxlen=MAX_HISTORY_LENGTH))
    overview: Overview | None = None

    def apply_event(self, event: Event) -> None:
        match event:
            case ActivityChanged():
                self.activity = event.activity
                if event.activity in ("asleep", "muted"):  # clear a transcript that produced no turn
                    self.partial = None
            case InputLevel():
                self.loudness = event.loudness
            case PartialTranscript():
                self.partial = event if event.text.strip() else None
            case Turn():
                self.turns.append(event)
                self.history.append(event)
                self.partial = None
            case Announcement() | Notice():
                self.history.append(event)
            case Overview():
                self.overview = event

    @property
    def predictions(self) -> list[Turn | Prediction]:
        """The prediction of each recent turn, followed by that of the partial transcript, if any."""
        current = self.partial.prediction if self.partial else None
        return [*self.turns, current] if current else list(self.turns)

    @property
    def utterance(self) -> tuple[str, tuple[Span, ...]]:
        """The text and slots of the partial transcript, or else of the last turn."""
        if self.partial:
            return self.partial.text, self.partial.prediction.slots if self.partial.prediction else ()
        return (self.turns[-1].heard, self.turns[-1].slots) if self.turns else ("", ())
