"""What the dialogue expects the driver to say next, as a hint for speech recognition."""

from dataclasses import dataclass
from enum import Enum, auto


class AnswerType(Enum):
    DAY = auto()
    TIME = auto()
    DURATION = auto()
    YES_NO = auto()
    CHOICE = auto()
    REQUEST = auto()  # no question is open: the frequent requests that have no free text
    OPEN = auto()  # a title, a name or a place, whose values cannot be enumerated


@dataclass(frozen=True)
class Expectation:
    """The answer to the open question. The driver may say any other request instead."""

    answer_type: AnswerType
    choices: tuple[str, ...] = ()  # the names of the listed options
    is_optional: bool = False  # the question is an offer or a list of search results, which may go unanswered
