"""Apply the driver's answer to the pending task."""

from dataclasses import replace
from enum import Enum, auto

from carassist.dialogue.carryover import resolve_references
from carassist.dialogue.merging import amend_request, merge_requests
from carassist.dialogue.tasks.choices import get_selector, match_options, select_options
from carassist.dialogue.tasks.classification import get_title
from carassist.dialogue.tasks.task import NAME_SLOTS, VALUE_SLOTS, Task
from carassist.domain.ontology import Slot, SlotGroup, get_group
from carassist.domain.request import Request, Subject
from carassist.domain.semantics import Discourse, Negation, Role, Scope
from carassist.domain.time_spec import TimeSpec
from carassist.nlu.utterance import Utterance
from carassist.skills.api.context import SlotMemory
from carassist.skills.api.result import Awaiting
from carassist.skills.registry import get_skills


class AnswerFailure(Enum):
    DECLINED = auto()
    ABANDONED = auto()
    UNRECOGNIZED = auto()


def apply_answer(task: Task, utterance: Utterance, memory: SlotMemory) -> Request | AnswerFailure:
    """Return the task's request merged with `utterance`, or the reason why it cannot proceed."""
    answer, awaiting = utterance.parse_as(task.request.intent), task.question.awaiting
    answer = resolve_references(answer, memory) if answer.time_reference else answer
    is_dropped = answer.has_slot(Slot.ANSWER_DROP) and not answer.mentions_slot(SlotGroup.WHEN, SlotGroup.WHERE)
    if is_dropped or answer.attributes.discourse == Discourse.ABANDON:
        return AnswerFailure.ABANDONED
    if awaiting is Awaiting.CHOICE:
        return _apply_choice_answer(task, answer, utterance)
    is_refusal = answer.has_slot(Slot.ANSWER_NO) or answer.attributes.negation == Negation.NEGATED
    if is_refusal and not _has_new_values(task, answer):
        return AnswerFailure.DECLINED
    is_bare_answer = answer.is_fragment and answer.has_slot(SlotGroup.ANSWER)
    if task.is_offer and utterance.request.intent == task.request.intent and not is_bare_answer:
        return answer  # "take me there" accepts an offer of directions
    if isinstance(awaiting, Slot):
        return _apply_slot_answer(task, awaiting, answer, utterance)
    if (answer.mentions_slot(*VALUE_SLOTS) or _changes_scope(task, answer)) and not task.is_offer:
        # An amendment that comes with a yes is confirmed again, unless it changes nothing.
        amended = amend_request(task.request, answer, utterance.request.operation)
        return amended if _has_new_values(task, answer) else replace(amended, requires_confirmation=True)
    if answer.has_slot(Slot.ANSWER_YES):
        return replace(task.request, requires_confirmation=True)  # the yes applies only to the same question
    return AnswerFailure.UNRECOGNIZED


def is_day_missing(task: Task, request: Request) -> bool:
    """Return whether `request` still lacks the day that the driver tried to give, so it must not default to today."""
    time_spec = request.time_spec
    is_time_only = time_spec.start_time and not (
        time_spec.first_date or time_spec.recurrence or request.arguments.keys() & {Role.BEFORE, Role.AFTER, Role.AT}
    )
    return task.question.awaiting == Slot.DATE and task.has_missed_answer and bool(is_time_only)


def _apply_slot_answer(task: Task, slot: Slot, answer: Request, utterance: Utterance) -> Request | AnswerFailure:
    request, asks_time = task.request, get_group(slot) == SlotGroup.WHEN
    if not answer.mentions_slot(*VALUE_SLOTS) and (
        asks_time or (utterance.content_words and not answer.slots and not answer.arguments)
    ):
        answer = utterance.parse_as_value(request.intent, slot)
    if asks_time and (answer.time_spec or answer.shift or answer.arguments.keys() - {Role.CURRENT, Role.REJECTED}):
        amended = amend_request(request, answer, utterance.request.operation)  # giving a time implies consent
        if answer.doubtful_slots:  # the value that was asked for must not take its default unconfirmed
            amended = replace(amended, doubtful_slots=amended.doubtful_slots | {slot})
        return replace(amended, unexplained=(*request.unexplained, *answer.unexplained))
    is_bare_name = (
        answer.is_fragment and utterance.request.is_fragment and not answer.determiners.keys() & {Slot.PERSON}
    )
    if not answer.mentions_slot(*NAME_SLOTS, SlotGroup.PICK, SlotGroup.REF) and not answer.time_spec:
        return AnswerFailure.UNRECOGNIZED
    if asks_time and is_bare_name:
        return AnswerFailure.UNRECOGNIZED
    if slot == Slot.TITLE and get_skills()[request.intent].target_role == Role.CURRENT:
        answer = _move_time_to_current_item(request, answer)
    amended = amend_request(request, answer, utterance.request.operation)
    return replace(
        amended,
        confidence=min(request.confidence, answer.confidence),
        unexplained=(*request.unexplained, *answer.unexplained),
    )


def _move_time_to_current_item(request: Request, answer: Request) -> Request:
    """In an answer to "which event?", a day is the event's current day if `request` already has the new one."""
    current = answer.get_argument(Role.CURRENT) or Request(answer.intent)
    if current.time_spec or not (answer.time_spec and (request.time_spec or request.shift)):
        return answer
    arguments = {**answer.arguments, Role.CURRENT: (replace(current, time_spec=answer.time_spec),)}
    return replace(answer.without_slots(SlotGroup.WHEN), time_spec=TimeSpec(), arguments=arguments)


def _changes_scope(task: Task, answer: Request) -> bool:
    return answer.attributes.scope not in (Scope.UNSPECIFIED, task.request.attributes.scope)


def _has_new_values(task: Task, answer: Request) -> bool:
    """Return whether `answer` has replacement values. Rejected values are not replacements."""
    if task.is_offer:
        return False
    items = [answer, *(item for role, items in answer.arguments.items() if role != Role.REJECTED for item in items)]
    has_values = any(
        item.time_spec
        or item.shift
        or item.has_slot(SlotGroup.WHERE, SlotGroup.WHO, Slot.NEW_NAME, Slot.TOPIC, SlotGroup.PICK)
        for item in items
    )
    names_another = get_title(answer).lower() not in get_title(task.request).lower()
    is_negated = answer.attributes.negation == Negation.NEGATED
    return not is_negated and (
        has_values or names_another or Role.EXCLUDED in answer.arguments or _changes_scope(task, answer)
    )


def _apply_choice_answer(task: Task, answer: Request, utterance: Utterance) -> Request | AnswerFailure:
    request, options, selector = task.request, task.question.options, get_selector(utterance.request)
    selects_all = selector.has_slot(Slot.PICK_ALL) or answer.attributes.scope == Scope.ALL_MATCHES
    if selects_all and task.question.subject == Subject.EVENT:
        scope = Scope.ALL_MATCHES if answer.attributes.scope == Scope.UNSPECIFIED else answer.attributes.scope
        return replace(select_options(task, options), attributes=replace(request.attributes, scope=scope))
    if choice := match_options(task, utterance):
        selected = select_options(task, choice)
        if answer.time_spec and selector.time_spec != answer.time_spec:  # "the Sunday one, and make it five"
            selected = replace(selected, time_spec=request.time_spec.apply_correction(answer.time_spec))
        qualifiers = [slot for slot in answer.slots if get_group(slot) != SlotGroup.ASK and slot != Slot.PICK_MERIT]
        return _merge_qualifiers(selected, answer.without_slots(*qualifiers))
    if answer.has_slot(Slot.ANSWER_NO) and not selector.has_slot(SlotGroup.WHERE, SlotGroup.WHAT):
        return AnswerFailure.DECLINED
    is_bare_yes = answer.has_slot(Slot.ANSWER_YES) and not answer.mentions_slot(*VALUE_SLOTS)
    if is_bare_yes and task.question.subject == Subject.PLACE:
        return select_options(task, options[:1])
    if selector.has_slot(SlotGroup.WHERE, Slot.TITLE, Slot.PICK_OPEN, Slot.PICK_MERIT) or (
        answer.time_spec and not task.has_pending_write
    ):
        return replace(amend_request(request, answer, answer.operation), requires_confirmation=True)
    return AnswerFailure.UNRECOGNIZED


def _merge_qualifiers(request: Request, answer: Request) -> Request:
    """Add the details that a choice asks for ("how far is the second one") without changing the selection."""
    qualifiers = replace(answer, time_spec=TimeSpec(), shift=None, ordinal=None, arguments={}, unexplained=())
    merged = merge_requests(request, replace(qualifiers, operation=request.operation))
    return replace(merged, confidence=request.confidence, unexplained=request.unexplained)
