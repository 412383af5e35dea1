"""Decide whether an utterance answers, replaces or interrupts the pending task."""

from carassist.core.names import matches_any_name
from carassist.dialogue.tasks.choices import match_options
from carassist.dialogue.tasks.task import VALUE_SLOTS, Task
from carassist.domain.ontology import Slot, SlotGroup, get_group
from carassist.domain.request import Request
from carassist.domain.route import RoadFeature
from carassist.domain.semantics import Discourse, Negation, Operation, QuestionType, Role
from carassist.nlu.utterance import Utterance
from carassist.skills.api.result import Awaiting
from carassist.skills.api.skill import SkillKind
from carassist.skills.registry import get_skills


def is_answer(task: Task, request: Request, utterance: Utterance) -> bool:
    """Return whether `utterance`, parsed as `request`, answers `task`. The gate decides, except for a bare answer."""
    skill, intent = get_skills()[request.intent], task.request.intent
    if request.has_slot(Slot.ACT_EMERGENCY) or request.operation == Operation.REST:
        return False
    if request.intent == intent or request.intent in get_skills()[intent].amended_by:
        is_continuation = (
            utterance.prediction.mode == "n"
            or request.intent != intent
            or request.is_fragment
            or request.has_slot(SlotGroup.ANSWER)
        )
        return (is_continuation or not get_title(request)) and not _is_new_task(task, request, utterance)
    if skill.kind in (SkillKind.CONTROL, SkillKind.REPEAT) or request.has_slot(SlotGroup.ASK, SlotGroup.WEATHER):
        return False
    if task.question.awaiting == Awaiting.CHOICE and not request.has_slot(SlotGroup.ANSWER):
        is_bare = request.is_fragment and not (skill.has_side_effects or request.has_slot(Slot.CATEGORY))
        return (is_bare or skill.kind is SkillKind.FALLBACK) and bool(match_options(task, utterance))
    if skill.kind is SkillKind.SMALL_TALK:
        return (
            request.mentions_slot(SlotGroup.ANSWER, *VALUE_SLOTS) or request.attributes.discourse == Discourse.ABANDON
        )
    return request.is_fragment and request.has_slot(SlotGroup.ANSWER, get_group(task.question.awaiting))


def is_task_superseded(task: Task, request: Request) -> bool:
    """Return whether `request` replaces or abandons the pending `task` rather than interrupting it."""
    is_successor = request.intent in get_skills()[task.request.intent].superseded_by
    is_objection = request.is_correction and request.attributes.negation == Negation.NONE
    replaces = (is_objection and (is_successor or request.intent == task.request.intent)) or (
        is_successor and request.mentions_slot(Slot.REF_IT)
    )
    is_closing = task.is_browsing and request.has_slot(Slot.ACT_THANKS, Slot.ACT_BYE)
    starts_with_drop = request.has_slot(Slot.ANSWER_DROP) and request.attributes.discourse != Discourse.ABANDON
    has_same_roads = not _get_road_features(request).isdisjoint(_get_road_features(task.request))
    return replaces or is_closing or starts_with_drop or has_same_roads


def get_title(request: Request) -> str:
    """Return the title of the item that `request` creates, finds or changes, or ""."""
    return (request.get_argument(Role.CURRENT) or request)[Slot.TITLE] or request[Slot.TITLE]


def _get_road_features(request: Request) -> set[RoadFeature]:
    items = (request, *(item for items in request.arguments.values() for item in items))
    return {feature for item in items for feature in item.road_features}


def _is_new_task(task: Task, request: Request, utterance: Utterance) -> bool:
    """Return whether `request` starts another task of the same kind rather than adding to `task`."""
    if request.mentions_slot(Slot.ROAD_FEATURE) and task.request.mentions_slot(Slot.ROAD_FEATURE):
        return task.question.awaiting == Awaiting.CONFIRM and not request.has_slot(SlotGroup.ANSWER)
    if request.is_fragment or task.question.awaiting in (Slot.TITLE, Slot.PLACE):
        return False
    if task.question.awaiting == Awaiting.CHOICE:
        return _is_new_search(task, request, utterance)
    title, known = get_title(request), get_title(task.request)
    if not (title and known):
        return False
    if matches_any_name(title, known) or matches_any_name(known, title):
        return False
    return request.intent != task.request.intent or not request.is_correction


def _is_new_search(task: Task, request: Request, utterance: Utterance) -> bool:
    """Return whether a full sentence ignores the open list."""
    is_question = request.attributes.question != QuestionType.NONE
    is_other_query = request.has_slot(Slot.CATEGORY) or (is_question and request.time_spec)
    if task.is_browsing and is_other_query and not request.mentions_slot(Slot.PICK_ORDINAL, Slot.PLACE, Slot.REF_IT):
        return True
    is_other_operation = request.operation not in (Operation.DEFAULT, task.request.operation)
    is_complete = request.mentions_slot(Slot.TITLE, SlotGroup.WHERE) or is_other_operation
    return is_complete and not match_options(task, utterance)
