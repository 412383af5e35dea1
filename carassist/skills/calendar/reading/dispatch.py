"""The handler of calendar.query and calendar.free, which selects the answer by the request's operation."""

from collections.abc import Callable
from dataclasses import replace

from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion, Operation
from carassist.domain.time_spec import TimeSpec
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import require_valid_time_spec
from carassist.skills.api.result import SkillResult
from carassist.skills.api.skill import Family, Skill
from carassist.skills.calendar.reading.agenda import answer_agenda_query, answer_count_query
from carassist.skills.calendar.reading.anchors import resolve_anchors
from carassist.skills.calendar.reading.availability import answer_availability_query
from carassist.skills.calendar.reading.briefing import answer_briefing_query
from carassist.skills.calendar.reading.carryover import carry_over_question, claim_event_location_question
from carassist.skills.calendar.reading.event_query import (
    answer_countdown_query,
    answer_event_query,
    answer_history_query,
    names_single_event,
)
from carassist.skills.calendar.reading.gaps import answer_gap_query
from carassist.skills.calendar.reading.notes import answer_notes_query
from carassist.skills.calendar.reading.workload import answer_conflict_query, answer_extreme_day_query
from carassist.skills.calendar.reminders.locations import answer_location_reminder_query
from carassist.skills.calendar.reminders.timers import answer_timer_query
from carassist.skills.resolution.event_matching import has_event_description


def handle_calendar_question(request: Request, context: SkillContext) -> SkillResult:
    require_valid_time_spec(request.time_spec)
    if result := answer_timer_query(request, context) or answer_location_reminder_query(request, context):
        return result
    request = resolve_anchors(replace(request, operation=_infer_operation(request)), context)
    return HANDLERS.get(request.operation, answer_agenda_query)(request, context)


def _infer_operation(request: Request) -> Operation:
    """Return the predicted operation, unless it is DEFAULT or contradicts the slots and the assertion."""
    operation, assertion = request.operation, request.attributes.assertion
    if operation == Operation.DEFAULT and request.intent == Intent.CALENDAR_FREE:
        operation = Operation.AVAILABILITY
    if operation == Operation.AVAILABILITY and assertion == Assertion.EXISTS and has_event_description(request):
        return Operation.DETAILS  # "am I on call" asks for that event, not for any event
    if operation == Operation.CONFLICTS and request.time_spec.start_time and not has_event_description(request):
        return Operation.AVAILABILITY  # "would three o'clock clash"
    if operation == Operation.COUNT and request.has_slot(Slot.ASK_PARTY, Slot.ASK_DURATION):
        return Operation.DEFAULT  # counts the attendees or the minutes
    return operation


def _answer_default_query(request: Request, context: SkillContext) -> SkillResult:
    handler = answer_event_query if names_single_event(request, context) else answer_agenda_query
    return handler(request, context)


def _answer_day_boundary_query(request: Request, context: SkillContext) -> SkillResult:
    """Report the start of the day's first event, or the end of its last."""
    is_start = request.operation == Operation.DAY_START
    request = replace(
        request.without_slots(SlotGroup.ASK, SlotGroup.PICK),
        operation=Operation.DETAILS if is_start else Operation.END_TIME,
        ordinal=0 if is_start else -1,
        time_spec=request.time_spec or TimeSpec(context.today),
    )
    return answer_event_query(request, context)


# An operation without an entry lists the agenda. Each handler receives a request with resolved anchors.
HANDLERS: dict[Operation, Callable[[Request, SkillContext], SkillResult]] = {
    Operation.DEFAULT: _answer_default_query,
    Operation.COUNT: answer_count_query,
    Operation.DETAILS: answer_event_query,
    Operation.END_TIME: answer_event_query,
    Operation.RECURRENCE: answer_event_query,
    Operation.TIME_UNTIL: answer_countdown_query,
    Operation.HISTORY: answer_history_query,
    Operation.NOTES: answer_notes_query,
    Operation.AVAILABILITY: answer_availability_query,
    Operation.GAPS: answer_gap_query,
    Operation.CONFLICTS: answer_conflict_query,
    Operation.BUSIEST_DAY: answer_extreme_day_query,
    Operation.QUIETEST_DAY: answer_extreme_day_query,
    Operation.BRIEFING: answer_briefing_query,
    Operation.DAY_START: _answer_day_boundary_query,
    Operation.DAY_END: _answer_day_boundary_query,
}

SKILLS = [
    Skill(
        Intent.CALENDAR_QUERY,
        handle_calendar_question,
        cancelled_by=Intent.CALENDAR_CANCEL,
        carry_over=carry_over_question,
        claim_request=claim_event_location_question,
        family=Family.CALENDAR,
        carryover_slots=("ask", "when"),
    ),
    Skill(
        Intent.CALENDAR_FREE,
        handle_calendar_question,
        carry_over=carry_over_question,
        family=Family.CALENDAR,
        carryover_slots=("when",),
    ),
]
