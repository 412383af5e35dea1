"""Slot carry-over: fill a request from slot memory, and update the memory from its result."""

from dataclasses import replace

from carassist.dialogue.merging import merge_requests
from carassist.domain.ontology import Slot, SlotGroup, get_group
from carassist.domain.records import Occurrence, Place
from carassist.domain.request import Request, TimeReference
from carassist.domain.semantics import Operation, QuestionType, Role, Tense
from carassist.domain.time_spec import TimeSpec
from carassist.nlg.templates import MAX_LIST_ITEM_COUNT
from carassist.skills.api.context import SlotMemory
from carassist.skills.api.result import SkillResult
from carassist.skills.api.skill import SkillKind
from carassist.skills.registry import get_skills

IDLE_TIMEOUT_SECONDS = 300  # the dialogue state expires after this


def apply_slot_carryover(request: Request, memory: SlotMemory) -> Request:
    """Resolve references such as "that day", and fill a follow-up such as "what about Friday"."""
    alternatives = tuple(apply_slot_carryover(alternative, memory) for alternative in request.alternatives)
    if carry_over := get_skills()[request.intent].carry_over:
        request = carry_over(request, memory)
    request, last_request = resolve_references(request, memory), memory.last_request
    if last_request and last_request.intent == request.intent and get_skills()[request.intent].carryover_slots:
        request = _carry_over_day(request, memory.time_spec)
        request = _merge_follow_up(request, last_request) if request.is_follow_up else request
    return replace(request, alternatives=alternatives)


def resolve_references(request: Request, memory: SlotMemory) -> Request:
    """Resolve "then", "the day after" and "the second one" in `request` and its arguments."""
    remembered, time_spec = memory.time_spec, request.time_spec
    days = TimeSpec(remembered.first_date, remembered.last_date)
    is_relative_to_item = get_skills()[request.intent].target_role == Role.CURRENT  # which keeps its own time
    if request.time_reference is TimeReference.DAY or (request.time_reference and time_spec.day_period):
        time_spec = days.merge(time_spec)
    elif request.time_reference and not (is_relative_to_item and request.time_reference is TimeReference.TIME):
        time_spec = replace(days, start_time=remembered.start_time, day_period=remembered.day_period).merge(time_spec)
    if time_spec.day_offset and not is_relative_to_item:
        time_spec = days.merge(time_spec)
    has_ordinal = request.ordinal is not None and memory.listed_options and not request.time_spec
    return replace(
        request,
        time_spec=time_spec,
        referent=_resolve_ordinal_option(request, memory) if has_ordinal else request.referent,
        arguments={
            role: tuple(resolve_references(item, memory) for item in items) for role, items in request.arguments.items()
        },
    )


def update_memory(memory: SlotMemory, request: Request, result: SkillResult) -> SlotMemory:
    """Return `memory` updated with `request` and its `result`."""
    if get_skills()[request.intent].kind is SkillKind.TASK:
        memory = replace(
            memory, last_request=request, event_just_added=False, event_just_changed=False, event_just_announced=False
        )
    updates = result.memory_updates.copy()
    if request.time_spec.first_date and not request.time_spec.invalid_component:
        updates.setdefault("time_spec", request.time_spec)
    if result.question and result.question.options:
        updates["listed_options"] = result.question.options
    if result.fact_key:
        updates["reported_facts"] = memory.reported_facts | {result.fact_key}
    return replace(memory, **updates)


def restore_task_memory(current: SlotMemory, saved: SlotMemory, answer: Request, awaiting: str) -> SlotMemory:
    """Restore the memory `saved` with a task, so that "it" and "there" keep their referents.

    Keep `current` if the answer supplies a new referent.
    """
    if answer.has_slot(Slot.REF_PLACE) or awaiting in (Slot.TITLE, Slot.PLACE):
        return current
    return replace(saved, trip=current.trip, last_reply=current.last_reply, reported_facts=current.reported_facts)


def expire_memory(memory: SlotMemory) -> SlotMemory:
    """Return an empty memory that keeps only the active trip."""
    return SlotMemory(trip=memory.trip)


def _carry_over_day(request: Request, remembered: TimeSpec) -> Request:
    """Give "anything in the evening?" and "at two, then?" the day that the previous question was about."""
    time_spec = request.time_spec
    is_time_only = (time_spec.day_period or time_spec.start_time) and not time_spec.first_date
    if not is_time_only or remembered.last_date or request.mentions_slot(Slot.TITLE):
        return request
    return replace(request, time_spec=TimeSpec(remembered.first_date).merge(time_spec))


def _merge_follow_up(request: Request, last_request: Request) -> Request:
    """Return `request` with the carry-over slots of `last_request`, and its question unless `request` asks another."""
    carried_slots = get_skills()[request.intent].carryover_slots
    asks_another = (
        request.has_slot(SlotGroup.ASK, SlotGroup.WEATHER, SlotGroup.ACT)
        or request.attributes.question == QuestionType.YES_NO
        or request.operation not in (Operation.DEFAULT, last_request.operation)
    )
    carried = last_request.without_slots(
        *(slot for slot in last_request.slots if {slot, get_group(slot)}.isdisjoint(carried_slots)),
        *((SlotGroup.ASK, SlotGroup.WEATHER) if asks_another else ()),
    )
    keeps_time = (
        SlotGroup.WHEN in carried_slots
        and not request.has_slot(Slot.TITLE)
        and not (asks_another and request.time_spec.first_date)
    )
    carried = replace(
        carried,
        time_spec=last_request.time_spec if keeps_time else TimeSpec(),
        arguments={} if request.time_spec or request.has_slot(Slot.TITLE) else last_request.arguments,
        selections={},
        ordinal=None,
        referent=None,
    )
    follow_up = replace(merge_requests(carried, request), requires_confirmation=request.requires_confirmation)
    is_same_question = not asks_another and request.mentions_slot(
        SlotGroup.WHEN, SlotGroup.WHERE, SlotGroup.WHAT, SlotGroup.WHO, Slot.PICK_ORDINAL, Slot.PICK_NEAREST
    )
    if not is_same_question:
        return replace(
            follow_up,
            operation=request.operation,
            attributes=request.attributes,
            assertion_probabilities=request.assertion_probabilities,
        )
    tense = Tense.UNSPECIFIED if request.time_spec else follow_up.attributes.tense
    return replace(follow_up, attributes=replace(follow_up.attributes, tense=tense))


def _resolve_ordinal_option(request: Request, memory: SlotMemory) -> Occurrence | Place | None:
    values = [option.value for option in memory.listed_options if isinstance(option.value, Occurrence | Place)]
    if request.selects_other:
        return next((value for value in values if value not in (memory.place, memory.event)), None)
    assert request.ordinal is not None
    spoken_values = values[:MAX_LIST_ITEM_COUNT] if request.ordinal < 0 else values
    return spoken_values[request.ordinal] if spoken_values and request.ordinal < len(spoken_values) else None
