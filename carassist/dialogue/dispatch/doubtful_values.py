"""Confirmation of only the day or only the time of a new item, when the recognizer was unsure of that value."""

from datetime import date

from carassist.domain.ontology import Slot
from carassist.domain.request import Request
from carassist.nlg.formatting import format_day, format_time
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.result import Question
from carassist.skills.registry import get_skills


def build_value_confirmation(request: Request, today: date) -> ResponseMessage | None:
    """Return the question about the only doubtful value, or None if the whole write must be confirmed."""
    time_spec = request.time_spec
    is_simple = not (time_spec.recurrence or time_spec.last_date or time_spec.end_time or time_spec.zone)
    if get_skills()[request.intent].target_role or request.unexplained or not is_simple:
        return None
    if request.doubtful_slots == {Slot.DATE} and time_spec.first_date:
        return create_message("general.confirm_day", day=format_day(time_spec.first_date, today, full_date=True))
    if request.doubtful_slots == {Slot.TIME} and time_spec.start_time and time_spec.start_time.is_meridiem_known:
        [start] = time_spec.start_time.get_candidate_times()
        clock_time, _, meridiem = format_time(start).partition(" ")
        period = "morning" if start.hour < 12 else "afternoon" if start.hour < 18 else "evening"
        return create_message(f"general.confirm_{period}", time=clock_time) if meridiem else None
    return None


def build_value_question(request: Request, declined: Question, today: date) -> Question | None:
    """Return the question that asks for the value again, if `declined` was the confirmation of that value alone."""
    if declined.message != build_value_confirmation(request, today):
        return None
    [slot] = request.doubtful_slots
    return Question(slot, create_message("general.day_again" if slot == Slot.DATE else "general.time_again"))
