"""A request that is suspended on the task stack."""

from dataclasses import dataclass

from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.prediction import FloatArray
from carassist.domain.request import Request, Subject
from carassist.skills.api.context import SlotMemory
from carassist.skills.api.result import Question
from carassist.skills.registry import get_skills

MAX_REPROMPT_COUNT = 2  # after interruptions, and separately after consecutive unrecognized answers
MAX_PENDING_TASKS = 4
NAME_SLOTS = (SlotGroup.WHERE, SlotGroup.WHAT, SlotGroup.WHO)
VALUE_SLOTS = (*NAME_SLOTS, SlotGroup.WHEN, SlotGroup.PICK, Slot.REF_TIME, Slot.REF_PLACE)


@dataclass(frozen=True, eq=False)
class Task:
    """A request that awaits the answer to `question`."""

    request: Request
    question: Question
    intents: FloatArray  # the tracker's I at the question; restored when it is repeated
    memory: SlotMemory  # snapshot at the request, so that an interruption cannot change what "it" means
    unrecognized_count: int = 0
    has_missed_answer: bool = False  # an answer to `question` was not recognized
    interruption_count: int = 0
    reprompt_count: int = 0  # the times that `question` was repeated after an interruption
    is_question_withheld: bool = False  # the last reply had no room for `question`, so a yes does not answer it
    page: range = range(3)  # indexes of the options last spoken
    is_offer: bool = False  # proactive; dropped if the driver ignores it

    @property
    def is_browsing(self) -> bool:
        """Whether the question is a choice among search results, on which no action depends."""
        has_side_effects = get_skills()[self.request.intent].has_side_effects
        return self.question.subject == Subject.PLACE or (
            self.question.subject == Subject.EVENT and not has_side_effects
        )

    @property
    def has_pending_write(self) -> bool:
        return get_skills()[self.request.intent].has_side_effects and not (self.is_offer or self.is_browsing)
