"""Derive the recognizer's expectation from the open question."""

from carassist.dialogue.state import DialogueState
from carassist.domain.expectation import AnswerType, Expectation
from carassist.domain.ontology import Slot
from carassist.skills.api.result import Awaiting

_ANSWER_TYPES: dict[Slot | Awaiting, AnswerType] = {
    Slot.DATE: AnswerType.DAY,
    Slot.TIME: AnswerType.TIME,
    Slot.DURATION: AnswerType.DURATION,
    Slot.SHIFT: AnswerType.DURATION,
    Awaiting.CONFIRM: AnswerType.YES_NO,
    Awaiting.CHOICE: AnswerType.CHOICE,
}


def get_expectation(state: DialogueState) -> Expectation | None:
    """Return the expected answer, or None if no question is open."""
    if not state.tasks:
        return None
    task = state.tasks[-1]
    question = task.question
    choices = tuple(dict.fromkeys(name for option in question.options for name in option.keywords[:1]))
    answer_type = _ANSWER_TYPES.get(question.awaiting, AnswerType.OPEN)
    return Expectation(answer_type, choices, task.is_offer or task.is_browsing)
