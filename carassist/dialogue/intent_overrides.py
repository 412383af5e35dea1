"""Choose an utterance's intent from the prediction and the dialogue state."""

from dataclasses import replace

from carassist.dialogue.dispatch.confidence import is_rejected
from carassist.dialogue.merging import amend_request
from carassist.dialogue.state import DialogueState
from carassist.dialogue.tasks.classification import get_title
from carassist.dialogue.tasks.task import VALUE_SLOTS
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.request import Request
from carassist.domain.semantics import Addressee, Discourse, ItemType, Operation, QuestionType, Role, Tense
from carassist.nlu.utterance import Utterance
from carassist.skills.api.context import SlotMemory
from carassist.skills.api.skill import SkillKind
from carassist.skills.registry import get_intent, get_skills


def select_request(utterance: Utterance, state: DialogueState) -> Request:
    """Return the parse of `utterance` that fits `state`."""
    request = utterance.request
    if request.has_slot(Slot.ACT_EMERGENCY) or request.operation == Operation.REST:
        return request
    request = _exclude_unrequested_write(utterance)
    claims = (skill.claim_request(request, state.memory) for skill in get_skills().values() if skill.claim_request)
    if claimed := next(filter(None, claims), None):
        return claimed
    if state.tasks:
        if intent := get_continued_interruption(utterance, state):
            return utterance.parse_as(intent)
        return _find_successor(request, state.tasks[-1].request) or _confirm_bare_values(request, state.memory)
    if intent := _get_cancelling_intent(request, state.memory):
        return Request(intent, slots={Slot.REF_IT: (request[Slot.REF_IT] or request[Slot.ANSWER_DROP],)})
    has_values = request.mentions_slot(*VALUE_SLOTS)
    is_bare_answer = request.is_fragment and request.has_slot(SlotGroup.ANSWER) and not has_values
    if is_bare_answer and not request.mentions_slot(SlotGroup.ASK, SlotGroup.WEATHER, Slot.ACT_SNOOZE, Slot.REF_IT):
        skill = get_skills()[request.intent]
        is_command = skill.kind is SkillKind.CONTROL or skill.ends_activity
        return request if is_command else utterance.parse_as(get_intent(SkillKind.SMALL_TALK))
    if has_values and not get_title(request):
        request = _resolve_untitled_values(request, utterance, state)
    return _confirm_bare_values(request, state.memory)


def get_continued_interruption(utterance: Utterance, state: DialogueState) -> Intent | None:
    """Return the interrupting intent if `utterance` is a follow-up to it, else None.

    "And what about Sunday?" continues the interruption although the pending question was just repeated.
    """
    last_request, task = state.memory.last_request, state.tasks[-1] if state.tasks else None
    if not (task and task.interruption_count and last_request and last_request.intent != task.request.intent):
        return None
    request, probabilities = utterance.request, utterance.prediction.intents
    is_elliptical_question = request.is_fragment and request.attributes.question == QuestionType.OPEN
    is_follow_up = (
        probabilities.get(last_request.intent, 0.0) > probabilities.get(task.request.intent, 0.0)
        or request.attributes.discourse == Discourse.FOLLOW_UP
        or is_elliptical_question
    )
    is_answer = request.has_slot(SlotGroup.ANSWER, SlotGroup.PICK) or (
        request.time_spec.start_time and not request.time_spec.first_date
    )
    has_new_value = request.is_fragment and request.has_slot(SlotGroup.WHEN, Slot.CITY) and not is_answer
    can_continue = is_follow_up and has_new_value and get_skills()[last_request.intent].carryover_slots
    return last_request.intent if can_continue else None


def is_next_page_request(request: Request, previous_intent: str | None) -> bool:
    is_new_question = request.has_slot(
        SlotGroup.WHEN, SlotGroup.WHERE, SlotGroup.WHAT, SlotGroup.ASK, Slot.REF_TIME, Slot.REF_PLACE, Slot.ANSWER_YES
    )
    is_continuation = request.is_fragment or request.intent == previous_intent
    return request.mentions_slot(Slot.PICK_MORE) and is_continuation and not is_new_question


def _exclude_unrequested_write(utterance: Utterance) -> Request:
    """Return the likeliest parse, unless it is improbable, or writes on narration or a question about the past."""
    request, skills = utterance.request, get_skills()
    attributes, has_side_effects = request.attributes, skills[request.intent].has_side_effects
    if is_rejected(utterance) or (has_side_effects and attributes.addressee == Addressee.OTHER):
        return utterance.parse_as(get_intent(SkillKind.FALLBACK))
    if has_side_effects and attributes.tense == Tense.PAST and attributes.question != QuestionType.NONE:
        candidates = [get_intent(SkillKind.FALLBACK)]
        candidates += [
            skill.intent for skill in skills.values() if skill.kind is SkillKind.TASK and not skill.has_side_effects
        ]
        return utterance.parse_as(max(candidates, key=lambda intent: utterance.prediction.intents.get(intent, 0.0)))
    return request


def _confirm_bare_values(request: Request, memory: SlotMemory) -> Request:
    """Require confirmation of a write that consists only of a day, a time or a name."""
    is_explicit = request.operation != Operation.DEFAULT or request.mentions_slot(
        SlotGroup.REF, SlotGroup.WHAT, SlotGroup.ANSWER, SlotGroup.ACT
    )
    is_bare = request.is_fragment and not (is_explicit or memory.has_recent_write)
    return replace(request, requires_confirmation=True) if is_bare else request


def _find_successor(request: Request, pending: Request) -> Request | None:
    """Prefer an alternative that replaces the `pending` task, since the gate favours the pending intent."""
    if request.intent != pending.intent or not (request.time_spec and request.mentions_slot(Slot.REF_IT)):
        return None
    successors = get_skills()[pending.intent].superseded_by
    return next((alternative for alternative in request.alternatives if alternative.intent in successors), None)


def _get_cancelling_intent(request: Request, memory: SlotMemory) -> Intent | None:
    """With no pending task, "cancel it" refers to the new route or the focused event."""
    skills = get_skills()
    intent = skills[memory.last_request.intent].cancelled_by if memory.last_request else None
    if not (intent and (memory.event or memory.trip or memory.location_reminder)) or request.mentions_slot(
        *VALUE_SLOTS
    ):
        return None
    is_item_cancellation = skills[request.intent].target_role == Role.VALUE and request.slots.keys() == {Slot.REF_IT}
    is_about_activity = is_item_cancellation and skills[intent].ends_activity and memory.trip
    return intent if is_about_activity or (request.names_cancellation and request.is_fragment) else None


def _resolve_untitled_values(request: Request, utterance: Utterance, state: DialogueState) -> Request:
    """Treat values without a title as a retry of the declined request or an amendment of the last write."""
    skills, declined, memory = get_skills(), state.declined, state.memory
    skill, is_elliptical = skills[request.intent], request.is_fragment or request.is_correction
    if declined and is_elliptical and request.intent in (declined.intent, *skills[declined.intent].amended_by):
        return replace(
            amend_request(declined, utterance.parse_as(declined.intent), request.operation), is_fragment=False
        )
    if memory.event_just_added and state.trace and _is_repeated_booking(request):
        return utterance.parse_as(Intent(state.trace.task_intent))
    if memory.has_recent_write and memory.last_request and not skill.target_role:
        last_skill = skills[memory.last_request.intent]
        amending_intent = next(iter(last_skill.amended_by), last_skill.intent)
        is_time_correction = request.is_correction and request.is_fragment and request.has_slot(SlotGroup.WHEN)
        if is_time_correction and not request.has_slot(SlotGroup.ASK, SlotGroup.WEATHER):
            return utterance.parse_as(amending_intent)
        if skill.amended_by and (amendment := _parse_amendment(request, utterance, amending_intent)):
            return amendment
    is_stray = (
        skill.amended_by
        and request.is_fragment
        and request.operation == Operation.DEFAULT
        and not (memory.has_recent_write or request.mentions_slot(SlotGroup.WHO, SlotGroup.WHERE, SlotGroup.REF))
        and not (request.time_spec.first_date and request.time_spec.start_time)
    )
    return utterance.parse_as(get_intent(SkillKind.SMALL_TALK)) if is_stray else request


def _is_repeated_booking(request: Request) -> bool:
    """Return whether a predicted change only adds another day: "and on Saturday too"."""
    is_change = get_skills()[request.intent].target_role == Role.CURRENT and request.operation == Operation.DEFAULT
    is_new_day = request.time_spec.first_date and not request.arguments and not request.is_correction
    return bool(is_change and is_new_day and request.attributes.discourse == Discourse.ADDITION)


def _parse_amendment(request: Request, utterance: Utterance, intent: Intent) -> Request | None:
    """Return `utterance` as a change of the item just saved, or None if `request` creates another item."""
    has_time = request.mentions_slot(SlotGroup.WHEN)
    if request.operation != Operation.DEFAULT or (has_time and request.attributes.discourse == Discourse.ADDITION):
        return None
    if request.is_fragment or request.is_correction or Role.ADDED in request.arguments:
        return utterance.parse_as(intent)
    if request.has_slot(SlotGroup.WHO) and not has_time and request.attributes.item == ItemType.UNSPECIFIED:
        return replace(utterance.parse_as(intent), requires_confirmation=True)  # "add Sylvia"
    return None
