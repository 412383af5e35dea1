"""The carry-over rules of calendar questions, which the dialogue calls through the `Skill` hooks."""

from dataclasses import replace

from carassist.domain.ontology import Intent, Slot, SlotGroup, get_group
from carassist.domain.request import Determiner, Request, TimeReference
from carassist.domain.semantics import Discourse, Operation, QuestionType, Role
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.skills.api.context import SlotMemory
from carassist.skills.resolution.event_matching import CONFIDENT_MATCH_THRESHOLD, score_title_match

_QUESTION_INTENTS = (Intent.CALENDAR_QUERY, Intent.CALENDAR_FREE)


def carry_over_question(request: Request, memory: SlotMemory) -> Request:
    return _carry_over_day(_carry_over_subject(_convert_day_offset(request), memory.last_request), memory)


def _convert_day_offset(request: Request) -> Request:
    """Make "the day after" an offset from the named event, so that it is not applied to the remembered day."""
    day_offset, arguments = request.time_spec.day_offset, request.arguments
    has_anchor = Role.AFTER in arguments or Role.BEFORE in arguments
    if not (day_offset and (has_anchor or request.has_slot(Slot.TITLE))):
        return request
    if not has_anchor:
        item = Request(request.intent).with_slot(Slot.TITLE, request[Slot.TITLE])
        request = replace(
            request.without_slots(Slot.TITLE), arguments={Role.AFTER if day_offset > 0 else Role.BEFORE: (item,)}
        )
    day_count = 7 if request.time_spec.last_date else request.time_spec.day_count  # "the week after" is a whole week
    time_spec = replace(request.time_spec, first_date=None, last_date=None, day_offset=0, day_count=day_count)
    return replace(request, time_spec=time_spec, shift=DAY * day_offset)


def _carry_over_subject(request: Request, last_request: Request | None) -> Request:
    """Give "and on Friday?" the intent of the last calendar question, and what it counted or sought a gap for."""
    is_time_only = request.time_spec and all(get_group(slot) == SlotGroup.WHEN for slot in request.slots)
    is_elliptical = request.attributes.discourse == Discourse.FOLLOW_UP and request.operation == Operation.DEFAULT
    if not (last_request and last_request.intent in _QUESTION_INTENTS and is_time_only and is_elliptical):
        return request
    if request.is_fragment:
        request = replace(request, intent=last_request.intent)
    if last_request.operation not in (Operation.GAPS, Operation.COUNT):
        return request
    subject = {
        slot: values
        for slot, values in last_request.slots.items()
        if get_group(slot) in (SlotGroup.WHAT, SlotGroup.WHO)
    }
    time_spec = TimeSpec(duration=last_request.time_spec.duration).merge(request.time_spec)
    return replace(
        request, slots={**subject, **request.slots}, time_spec=time_spec, meal_period=last_request.meal_period
    )


def _carry_over_day(request: Request, memory: SlotMemory) -> Request:
    """Give a calendar question without a day the day that is under discussion."""
    last_request = memory.last_request
    if request.intent == Intent.CALENDAR_QUERY and request.time_reference is TimeReference.UNSPECIFIED:
        time_spec = TimeSpec(day_period=memory.time_spec.day_period).merge(request.time_spec)
        request = replace(request, time_spec=time_spec, time_reference=TimeReference.DAY)
    names_event_or_day = request.has_slot(SlotGroup.WHAT, SlotGroup.WHO) or request.time_spec.first_date
    if names_event_or_day or request.arguments or not (last_request and memory.time_spec.first_date):
        return request
    if request.shift and request.is_follow_up:  # "and an hour later?"
        return replace(request, time_spec=memory.time_spec.shift_by(request.shift), shift=None)
    unsaved = last_request.time_spec
    is_booking_unsaved = (
        last_request.intent in (Intent.CALENDAR_ADD, Intent.CALENDAR_CHANGE)
        and unsaved.first_date
        and not memory.has_recent_write
    )
    is_time_disputed = is_booking_unsaved or last_request.intent == Intent.CALENDAR_FREE
    if is_time_disputed and request.operation == Operation.CONFLICTS and not request.time_spec:  # "what's in the way?"
        return replace(
            request.without_slots(SlotGroup.REF),
            time_spec=memory.time_spec,
            operation=Operation.DEFAULT,
            intent=Intent.CALENDAR_QUERY,
        )
    if is_booking_unsaved and request.intent == Intent.CALENDAR_FREE and not request.has_slot(SlotGroup.REF):
        days = TimeSpec(unsaved.first_date, unsaved.last_date, day_period=unsaved.day_period)
        return replace(request, time_spec=days.merge(request.time_spec))
    return request


def claim_event_location_question(request: Request, memory: SlotMemory) -> Request | None:
    """Turn "where's the warehouse tour?" into a calendar question, if it names the focused event."""
    slot = next((slot for slot in (Slot.PLACE, Slot.CATEGORY, Slot.TITLE) if request.has_slot(slot)), None)
    if not (slot and memory.event and memory.event.entry.location):
        return None
    is_location_question = (
        request.intent in (Intent.PLACE_FIND, Intent.PLACE_INFO)
        and request.attributes.question == QuestionType.OPEN
        and request.determiners.get(slot) in (Determiner.DEFINITE, Determiner.POSSESSIVE)
        and request.slots.keys() <= {slot, Slot.ASK_PLACE}
    )
    if not is_location_question or score_title_match(request[slot], memory.event.entry) < CONFIDENT_MATCH_THRESHOLD:
        return None
    slots: dict[str, tuple[str, ...]] = {Slot.TITLE: (request[slot],), Slot.ASK_PLACE: ("",)}
    return replace(request, intent=Intent.CALENDAR_QUERY, operation=Operation.DETAILS, slots=slots)
