"""Fills a booking from the gap that was just offered, or from the previous booking."""

from dataclasses import replace

from carassist.domain.ontology import Intent, Slot, SlotGroup, get_group
from carassist.domain.records import Occurrence
from carassist.domain.request import Request, TimeReference
from carassist.domain.semantics import Discourse, Operation
from carassist.domain.time_spec import TimeSpec
from carassist.nlg.templates import MAX_LIST_ITEM_COUNT
from carassist.skills.api.context import SlotMemory

_DESCRIPTION_GROUPS = (SlotGroup.WHAT, SlotGroup.WHO, SlotGroup.WHERE)


def carry_over_booking(request: Request, memory: SlotMemory) -> Request:
    """Fill "book the first one" from the offered gaps, and "on Friday too" from the last booking."""
    last_request = memory.last_request
    takes_offer = request.operation == Operation.BOOK_OFFERED or request.has_slot(Slot.REF_IT, Slot.PICK_ORDINAL)
    if takes_offer and last_request and last_request.intent in (Intent.CALENDAR_FREE, Intent.CALENDAR_QUERY):
        return _apply_offer(request, last_request, memory)
    is_addition = request.attributes.discourse == Discourse.ADDITION
    if not (is_addition and memory.event_just_added and memory.event):
        return request
    entry = memory.event.entry
    if entry.reminder and request.has_slot(Slot.TITLE) and not (request.time_spec or request.arguments):
        return replace(request, time_spec=TimeSpec.from_datetime(entry.start))  # "and eggs as well"
    if not request.time_spec or request.has_slot(SlotGroup.WHAT, SlotGroup.WHO):
        return request
    hours = replace(TimeSpec.from_datetime(entry.start), duration=entry.end - entry.start)
    values = {Slot.TITLE: (entry.title,), Slot.PLACE: (entry.location,), Slot.PERSON: entry.people}
    slots: dict[str, tuple[str, ...]] = {slot: texts for slot, texts in values.items() if any(texts)}
    return replace(
        request,
        intent=Intent.REMINDER_ADD if entry.reminder else request.intent,
        slots=slots | dict(request.slots),
        time_spec=(TimeSpec(all_day=True) if entry.all_day else hours).apply_correction(request.time_spec),
    )


def _apply_offer(request: Request, search: Request, memory: SlotMemory) -> Request:
    """Give `request` the description and length from the gap `search`, and the start of the gap that it selects."""
    if search.intent == Intent.CALENDAR_FREE or search.operation in (Operation.GAPS, Operation.AVAILABILITY):
        slots = {slot: values for slot, values in search.slots.items() if get_group(slot) in _DESCRIPTION_GROUPS}
        time_spec = TimeSpec(duration=search.time_spec.get_duration()).merge(request.time_spec)
        request = replace(request, slots={**slots, **request.slots}, time_spec=time_spec)
    elif request.operation != Operation.BOOK_OFFERED:
        return request
    gaps = [
        option.time_range
        for option in memory.listed_options
        if option.time_range and not isinstance(option.value, Occurrence)
    ]
    if request.ordinal is not None:
        gaps = (gaps[:MAX_LIST_ITEM_COUNT] if request.ordinal < 0 else gaps)[request.ordinal :][:1]
    else:
        gaps = [gap for gap in gaps if request.time_spec.matches_interval(*gap)]
    if not gaps:
        return replace(request, time_reference=request.time_reference or TimeReference.UNSPECIFIED)
    return replace(
        request,
        time_spec=TimeSpec.from_datetime(gaps[0][0]).merge(request.time_spec),
        ordinal=None,
        requires_confirmation=request.requires_confirmation or (len(gaps) > 1 and not request.time_spec.start_time),
    )
