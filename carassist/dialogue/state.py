"""The dialogue state."""

from dataclasses import dataclass

from carassist.dialogue.proactivity import TransitionTrace
from carassist.dialogue.tasks.task import Task
from carassist.domain.ontology import INTENTS
from carassist.domain.prediction import TrackerState
from carassist.domain.request import Request
from carassist.nlg.message import ResponseMessage
from carassist.skills.api.context import SlotMemory


@dataclass(frozen=True)
class DialogueState:
    """The immutable state that is carried from turn to turn."""

    tracker: TrackerState
    memory: SlotMemory = SlotMemory()  # noqa: RUF009 (frozen)
    tasks: tuple[Task, ...] = ()  # a stack; the last task's question is open
    deferred_messages: tuple[ResponseMessage, ...] = ()  # spoken on "more"
    trace: TransitionTrace | None = None
    declined: Request | None = None  # declined in the last turn; "make it four then" resumes it

    @property
    def intent(self) -> str | None:
        return INTENTS[int(self.tracker.intents.argmax())] if self.tracker.intents.any() else None
