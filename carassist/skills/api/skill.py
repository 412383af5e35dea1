"""The declaration of a skill. See `carassist.skills.registry` for how one is registered."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from carassist.domain.ontology import Intent
from carassist.domain.request import Request
from carassist.domain.semantics import Role
from carassist.skills.api.context import SkillContext, SlotMemory
from carassist.skills.api.result import SkillResult


class SkillKind(Enum):
    TASK = auto()  # counts as an intent switch, and its request is remembered
    CONTROL = auto()  # concerns the assistant itself, and never answers a question: help, undo, voice
    REPEAT = auto()
    SMALL_TALK = auto()  # also receives answers for which no question is open
    FALLBACK = auto()  # receives what no other skill handles


class Family(Enum):
    """A group of intents that handle each other's requests, so their probabilities add up."""

    BOOKING = auto()
    CALENDAR = auto()
    PLACE = auto()


@dataclass(frozen=True)
class ProactiveBehavior:
    """An unrequested result that a skill offers when the transition matrix predicts its intent."""

    create_offer: Callable[[SkillContext], SkillResult | None]
    trigger_slots: tuple[str, ...]  # at least one must be filled in memory
    habit_trigger_slots: tuple[str, ...] = ()  # sufficient only once this user's history supports the transition
    defers_write: bool = False  # the offer can affect the user's decision, so a write requires confirmation


@dataclass(frozen=True)
class Skill:
    """The handler for one intent, and the properties that the dialogue policy needs."""

    intent: Intent
    handler: Callable[[Request, SkillContext], SkillResult]
    kind: SkillKind = SkillKind.TASK
    family: Family | None = None
    has_side_effects: bool = False  # a negated request ("don't ...") does not run the handler
    uses_position: bool = False  # the result depends on the car's position
    carryover_slots: tuple[str, ...] = ()  # slots and slot groups that a follow-up ("and Friday?") inherits
    amended_by: tuple[Intent, ...] = ()  # intents that correct the task: any while pending, the first once complete
    superseded_by: tuple[Intent, ...] = ()  # intents that replace the pending task if they concern the same item
    cancelled_by: Intent | None = None  # the intent of "cancel that" after the task
    ends_activity: bool = False  # "stop" or "cancel that" is the whole request, not its withdrawal
    target_role: Role | None = None  # of the values that identify the existing item that the handler writes
    carry_over: Callable[[Request, SlotMemory], Request] | None = None  # runs before the general carry-over
    claim_request: Callable[[Request, SlotMemory], Request | None] | None = None  # takes over another intent's request
    proactive_behavior: ProactiveBehavior | None = None
