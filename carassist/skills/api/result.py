"""The output of a skill: messages, an optional question, an uncommitted write and memory updates."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import Any, TypedDict, Unpack

from carassist.domain.location_reminder import LocationReminder
from carassist.domain.ontology import Intent, Slot
from carassist.domain.records import Occurrence, Place, Undo, UndoableTransaction
from carassist.domain.request import Request, Subject
from carassist.domain.semantics import Assertion
from carassist.domain.time_spec import TimeSpec
from carassist.navigation.guidance import Trip
from carassist.nlg.message import ResponseMessage


class Status(Enum):
    OK = auto()
    NOT_FOUND = auto()  # the store has no such item, so the dispatcher may try another parse


class Awaiting(StrEnum):
    """The answers that are not the value of a slot."""

    CONFIRM = auto()
    CHOICE = auto()


@dataclass(frozen=True)
class ChoiceOption:
    """One option of a choice question or a list."""

    value: Occurrence | Place | LocationReminder | str
    label: str
    short_label: str  # used when the question is repeated after an interruption
    keywords: tuple[str, ...] = ()  # an answer that matches one of these selects the option
    time_range: tuple[datetime, datetime] | None = None


@dataclass(frozen=True)
class Question:
    """A question that suspends the task until the user answers."""

    awaiting: Awaiting | Slot
    message: ResponseMessage
    options: tuple[ChoiceOption, ...] = ()
    subject: Subject | None = None  # the key of the answer in `Request.selections`


class MemoryUpdates(TypedDict, total=False):
    """New values for the `SlotMemory` fields of the same names."""

    time_spec: TimeSpec
    city: Place | None
    place: Place | None
    event: Occurrence | None
    location_reminder: LocationReminder | None
    focus: Subject | None
    listed_options: tuple[ChoiceOption, ...]
    last_request: Request | None
    event_just_added: bool
    event_just_changed: bool
    series_just_changed: bool
    event_just_announced: bool
    trip: Trip | None
    reported_facts: frozenset[str]


@dataclass(frozen=True)
class SkillResult:
    """The return value of a handler. The engine renders the messages and commits `write`."""

    messages: tuple[ResponseMessage, ...] = ()
    question: Question | None = None
    write: UndoableTransaction | Undo | None = None
    confirmation_prompt: ResponseMessage | None = None  # asked if the engine requires confirmation of `write`
    memory_updates: MemoryUpdates = field(default_factory=MemoryUpdates)
    fact_key: str = ""  # identifies the reported fact, so that it is not offered proactively again
    deferred_messages: tuple[ResponseMessage, ...] = ()  # rendered only on a "more" request
    continued_intent: Intent | None = (
        None  # the intent of the task that this result continues, if not the request's own
    )
    offered_intent: Intent | None = None  # `question` is an offer, and a yes runs this intent on the remembered place
    status: Status = Status.OK
    # What the messages establish. The dispatcher derives the opposite assertions, and answers a yes/no question only
    # if its predicted assertion is among them.
    facts: Mapping[Assertion, bool] = field(default_factory=dict)
    confidence: float = 1.0  # of the event or place match; the dispatcher multiplies it by the request's


def create_result(*messages: ResponseMessage | None, **result_fields: Any) -> SkillResult:
    """Create a `SkillResult` from the `messages` that are not None and the other `result_fields`."""
    return SkillResult(tuple(message for message in messages if message), **result_fields)


class SkillEarlyExit(Exception):
    """Ends a handler early with a question or a final message.

    After an answer, the handler runs again from the start.
    """

    def __init__(self, result: SkillResult) -> None:
        self.result = result


def exit_with_question(
    slot: Slot, question: ResponseMessage, *messages: ResponseMessage, **memory_updates: Unpack[MemoryUpdates]
) -> SkillEarlyExit:
    """Return an exception to raise that reports `messages` and asks `question` to fill `slot`."""
    return SkillEarlyExit(SkillResult(messages, Question(slot, question), memory_updates=memory_updates))


def exit_with_message(
    *messages: ResponseMessage,
    facts: Mapping[Assertion, bool] | None = None,
    status: Status = Status.OK,
    **memory_updates: Unpack[MemoryUpdates],
) -> SkillEarlyExit:
    """Return an exception to raise that ends the task with `messages`."""
    return SkillEarlyExit(SkillResult(messages, memory_updates=memory_updates, facts=facts or {}, status=status))


@contextmanager
def update_memory_on_exit(**memory_updates: Unpack[MemoryUpdates]) -> Iterator[None]:
    """Add `memory_updates` to any `SkillEarlyExit` raised in the block. The exception's own updates take precedence."""
    try:
        yield
    except SkillEarlyExit as early_exit:
        result = early_exit.result
        raise SkillEarlyExit(replace(result, memory_updates={**memory_updates, **result.memory_updates})) from None
