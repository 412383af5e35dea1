"""The events that a session publishes. Front ends render these and hold no other dialogue state."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from carassist.core.geo import Point
from carassist.domain.itinerary import Itinerary
from carassist.domain.ontology import Mode

if TYPE_CHECKING:  # commands that load no model must not import numpy
    from carassist.domain.prediction import Prediction, Span

type Activity = Literal["asleep", "listening", "thinking", "speaking", "muted", "text only"]


@dataclass(frozen=True)
class ActivityChanged:
    activity: Activity


@dataclass(frozen=True)
class InputLevel:
    loudness: float  # the microphone level, from 0 to 1


@dataclass(frozen=True)
class PartialTranscript:
    """Uncommitted input, spoken or typed, with the model's prediction. Empty `text` clears it."""

    text: str
    prediction: Prediction | None = None


@dataclass(frozen=True)
class Turn:
    """A committed turn."""

    heard: str
    reply: str
    intent: str
    intents: dict[str, float]
    mode: Mode
    modes: dict[Mode, float]
    slots: tuple[Span, ...]
    pattern: int | None
    next_intent: str | None
    awaiting: str | None
    ms: dict[str, float]  # milliseconds by processing stage

    def as_json(self) -> dict[str, Any]:
        """Return the object that `--json` prints. Its keys are a public interface."""
        return {
            "heard": self.heard,
            "reply": self.reply,
            **serialize_prediction(self),
            "pattern": self.pattern,
            "next_intent": self.next_intent,
            "awaiting": self.awaiting,
            "ms": {stage: round(milliseconds, 1) for stage, milliseconds in self.ms.items()},
        }


def serialize_prediction(prediction: Turn | Prediction) -> dict[str, Any]:
    """Return the intent, mode and slots as JSON values, with probabilities rounded to four decimals."""
    return {
        "intent": prediction.intent,
        "intents": {name: round(probability, 4) for name, probability in prediction.intents.items()},
        "mode": prediction.mode,
        "modes": {name: round(probability, 4) for name, probability in prediction.modes.items()},
        "slots": [{"name": span.name, "text": span.text} for span in prediction.slots],
    }


@dataclass(frozen=True)
class Announcement:
    """A spoken message that no request triggered."""

    kind: Literal["reminder", "guidance", "leave", "late", "notes", "sync"]
    text: str
    is_muted: bool = False  # by the driver's request, so it is only displayed


@dataclass(frozen=True)
class Notice:
    """A one-line status or error message, such as for a missing microphone. It is displayed and never spoken."""

    text: str


@dataclass(frozen=True)
class Overview:
    """A snapshot of the dialogue state and the driver's data, formatted for the dashboard."""

    now: datetime
    slot_memory: dict[str, str]  # values by slot name
    tasks: tuple[tuple[str, str], ...]  # (intent, awaited input): the active task, then the suspended ones
    next_intents: dict[str, float]  # I_t T
    threshold: float
    transitions: tuple[tuple[float, ...], ...]  # T adapted to this driver, in the ontology's intent order
    agenda: tuple[str, ...]
    forecast: str  # empty if no forecast is stored
    choices: tuple[str, ...]  # the places or events that the driver is asked to choose from
    manoeuvre: str  # empty if no route is active
    credits: tuple[str, ...]  # attributions for the third-party data in use
    itinerary: Itinerary = field(default_factory=Itinerary)  # the remainder of today
    sync_status: str = ""  # empty if calendars are not synced in the background
    position: Point | None = None
    route: tuple[Point, ...] = ()  # the part of the active route that is not yet driven


type Event = ActivityChanged | InputLevel | PartialTranscript | Turn | Announcement | Notice | Overview
