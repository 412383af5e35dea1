"""Dispatch a request to its skill, with execution-guided choice, confirmation and anticipation."""

from dataclasses import dataclass, replace

from carassist.dialogue.carryover import update_memory
from carassist.dialogue.dispatch.assertions import select_answer
from carassist.dialogue.dispatch.confidence import compute_fallback_confidence, needs_confirmation
from carassist.dialogue.dispatch.doubtful_values import build_value_confirmation
from carassist.dialogue.proactivity import NextIntentPredictor
from carassist.domain.request import Request
from carassist.domain.semantics import QuestionType
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext, SlotMemory
from carassist.skills.api.result import (
    Awaiting,
    Question,
    SkillEarlyExit,
    SkillResult,
    Status,
)
from carassist.skills.api.skill import SkillKind
from carassist.skills.registry import get_skills


@dataclass(frozen=True)
class DispatchResult:
    """A skill's result, with the slot memory before and after it and any proactive addition."""

    request: Request
    result: SkillResult
    previous_memory: SlotMemory
    memory: SlotMemory
    expected: str | None = None  # the next intent, if its probability exceeds the threshold
    anticipated: str | None = None  # the next intent, if a slot confirmed it and it was handled
    proactive_result: SkillResult | None = None  # the result for `anticipated`

    @property
    def task_intent(self) -> str:
        return self.result.continued_intent or self.request.intent


def dispatch_request(request: Request, context: SkillContext, predictor: NextIntentPredictor | None) -> DispatchResult:
    """Run the skill for `request`, and anticipate the next intent unless `predictor` is None."""
    request, result = _select_parse(request, context)
    if needs_confirmation(request, result):
        prompt = build_value_confirmation(request, context.today) or result.confirmation_prompt
        result = _require_confirmation(replace(result, confirmation_prompt=prompt))
    dispatch = DispatchResult(request, result, context.memory, update_memory(context.memory, request, result))
    if predictor is None or (result.question and result.question.awaiting != Awaiting.CONFIRM):
        return dispatch
    next_intents = predictor.predict_next_intents(dispatch.task_intent)
    for intent in next_intents:
        if extended_dispatch := _add_proactive_result(dispatch, intent, context, predictor):
            return replace(extended_dispatch, expected=next_intents[0], anticipated=intent)
    return replace(dispatch, expected=next(iter(next_intents), None))


def _select_parse(request: Request, context: SkillContext) -> tuple[Request, SkillResult]:
    """Return the likeliest parse that the store can carry out, and its result.

    An alternative that fails, or that has the same effect, adds its probability to the confidence of a write.
    """
    alternatives, request = request.alternatives, replace(request, alternatives=())
    result = _run_skill(request, context)
    outcomes = ((alternative, _run_skill(alternative, context)) for alternative in alternatives)
    if result.status is Status.NOT_FOUND:
        for alternative, other_result in outcomes:
            if _is_usable_fallback(request, alternative, other_result):
                # A parse that only lacks a value is not refuted, so its alternative gains no probability.
                confidence = (
                    alternative.confidence if result.question else compute_fallback_confidence(request, alternative)
                )
                return replace(alternative, confidence=confidence), other_result
    elif needs_confirmation(request, result):
        confidence = request.confidence
        for alternative, other_result in outcomes:
            has_same_effect = other_result.confirmation_prompt == result.confirmation_prompt
            if has_same_effect and other_result.confidence > result.confidence:  # its item is a closer match
                return replace(alternative, confidence=compute_fallback_confidence(request, alternative)), other_result
            # "Not found" refutes a write, but is a valid answer to a question.
            is_refuted = other_result.status is Status.NOT_FOUND and get_skills()[alternative.intent].has_side_effects
            if has_same_effect or (is_refuted and not other_result.question):
                confidence += alternative.confidence
        request = replace(request, confidence=min(confidence, 1.0))
    return request, result


def _is_usable_fallback(request: Request, alternative: Request, result: SkillResult) -> bool:
    """A failed write falls back only on a complete write, and a failed question only on another question."""
    skill, other_skill = get_skills()[request.intent], get_skills()[alternative.intent]
    if result.status is not Status.OK or other_skill.kind is not SkillKind.TASK:
        return False
    if not skill.has_side_effects:
        return not other_skill.has_side_effects
    return bool(result.write or (result.question and isinstance(result.question.awaiting, Awaiting)))


def _run_skill(request: Request, context: SkillContext) -> SkillResult:
    skill = get_skills()[request.intent]
    try:
        result = skill.handler(request, context)
    except SkillEarlyExit as early_exit:
        result = early_exit.result
        if not (result.question or result.memory_updates):  # a failure unrelated to the position
            return result
    if skill.uses_position and context.position_warning and context.position_warning not in result.messages:
        return replace(result, messages=(*result.messages, context.position_warning))
    return result


def _require_confirmation(result: SkillResult) -> SkillResult:
    """Replace the write with a question. Memory keeps its day and place, but not the unsaved event."""
    assert result.confirmation_prompt
    memory_updates = result.memory_updates.copy()
    memory_updates.pop("event", None)
    memory_updates.pop("trip", None)
    memory_updates.pop("event_just_added", None)
    memory_updates.pop("event_just_changed", None)
    return SkillResult(
        question=Question(Awaiting.CONFIRM, result.confirmation_prompt),
        memory_updates=memory_updates,
        continued_intent=result.continued_intent,
    )


def _add_proactive_result(
    dispatch: DispatchResult, intent: str, context: SkillContext, predictor: NextIntentPredictor
) -> DispatchResult | None:
    """Return `dispatch` with the proactive result for `intent`, or None if it does not apply."""
    request, result = dispatch.request, dispatch.result
    behavior = get_skills()[intent].proactive_behavior
    assert behavior
    is_habit = predictor.transition_model.is_habit(dispatch.task_intent, intent)
    new_slots = update_memory(SlotMemory(), request, result).get_filled_slots()  # earlier tasks' slots do not count
    has_cue = not new_slots.keys().isdisjoint(behavior.trigger_slots)
    if not has_cue and not (is_habit and not new_slots.keys().isdisjoint(behavior.habit_trigger_slots)):
        return None
    try:
        proactive_result = behavior.create_offer(replace(context, memory=dispatch.memory))
    except SkillEarlyExit:
        return None
    if proactive_result is None or (proactive_result.question and result.question):
        return None
    defers_write = behavior.defers_write and has_cue and not request.is_confirmed
    if defers_write and result.write and result.confirmation_prompt:
        result = _require_confirmation(result)
    memory = update_memory(context.memory, request, result)
    if proactive_result.fact_key in memory.reported_facts:
        return (
            replace(dispatch, result=result, memory=memory, proactive_result=SkillResult())
            if defers_write and result.question
            else None
        )
    if result.question and not defers_write:
        return None
    return replace(
        dispatch,
        result=result,
        memory=replace(memory, reported_facts=memory.reported_facts | {proactive_result.fact_key}),
        proactive_result=proactive_result,
    )


def build_yes_no_message(dispatch: DispatchResult) -> ResponseMessage | None:
    """Return the leading "Yes." or "No." for a yes/no question, or None."""
    attributes, facts = dispatch.request.attributes, dispatch.result.facts
    answer = select_answer(attributes.assertion, dispatch.request.assertion_probabilities, facts)
    if attributes.question != QuestionType.YES_NO or answer is None:
        return None
    return create_message("general.yes" if answer else "general.no")
