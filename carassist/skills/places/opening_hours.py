"""Answer questions about opening hours."""

from datetime import datetime, time

from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.records import Place
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion, Operation, QuestionType, Scope
from carassist.domain.time_spec import DAY
from carassist.navigation.opening_hours import get_opening_status, get_place_timezone
from carassist.nlg.formatting import format_datetime, format_day_adverbial, format_time
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, create_result
from carassist.skills.resolution.place_labels import format_closed_status, format_until
from carassist.skills.resolution.place_ranking import estimate_visit_time

_ALL_DAY = "all day"

type Facts = dict[Assertion, bool]


def report_listed_hours(request: Request, context: SkillContext) -> SkillResult | None:
    """Report the hours of all listed places ("are they both open?"), or return None.

    Once a place is selected, "they" refers to that place only.
    """
    places = [
        (option.value, option.short_label)
        for option in context.memory.listed_options
        if isinstance(option.value, Place)
    ]
    scope, assertion = request.attributes.scope, request.attributes.assertion
    is_plural = scope in (Scope.ALL_MATCHES, Scope.ANY_MATCH) or request.has_slot(Slot.PICK_ALL)
    is_selected = request.referent or request.selections or request.has_slot(SlotGroup.WHERE, Slot.PICK_NEAREST)
    if len(places) < 2 or is_selected or (context.memory.place and not is_plural):
        return None
    messages, facts = zip(*(report_opening_hours(request, place, name, context) for place, name in places), strict=True)
    values = [place_facts.get(assertion) for place_facts in facts]
    deciding_value = scope == Scope.ANY_MATCH  # one open place decides "any"; one closed place decides "both"
    if deciding_value in values:
        return create_result(*messages, facts={assertion: deciding_value})
    return create_result(*messages, facts={} if None in values else {assertion: not deciding_value})


def report_hours_on_arrival(
    request: Request, place: Place, arrival: datetime, context: SkillContext
) -> tuple[ResponseMessage | None, Facts]:
    """Return a message on the hours at `arrival`, and whether a place that meets the request exists.

    A closed place is always reported.
    """
    requires_open = request.has_slot(Slot.PICK_OPEN)
    if closed := format_closed_status(place, arrival, context):
        return create_message("place.closed", closed=closed), {
            Assertion.EXISTS: not requires_open,
            Assertion.OPEN: False,
        }
    if not requires_open:
        return None, {Assertion.EXISTS: True}
    hours = get_opening_status(place, arrival)
    if hours.is_open is None:
        return create_message("place.hours_unknown"), {}
    message = create_message("place.open", until=format_until(hours.until, arrival, context) or " 24 hours a day")
    if hours.until and request.requires_always_open:
        return message, {}  # a place with unknown hours may never close
    return message, {Assertion.EXISTS: True, Assertion.OPEN: True, Assertion.ALWAYS_OPEN: hours.until is None}


def report_opening_hours(
    request: Request, place: Place, name: str, context: SkillContext
) -> tuple[ResponseMessage, Facts]:
    """Return the message on the hours of `place`, and the facts that it states."""
    time_spec = request.time_spec
    moment = time_spec.resolve_start(context.now)
    if not moment and time_spec.day_period:
        moment = estimate_visit_time(request, None, context)
    hours = get_opening_status(place, moment or context.now)
    if hours.is_open is None:
        return create_message("place.no_hours", name=name), {}
    if hours.is_open and hours.until is None:
        return create_message("place.always_open", name=name), {**_build_facts(True), Assertion.ALWAYS_OPEN: True}
    day = time_spec.first_date or context.today
    intervals = _format_open_intervals(
        place, datetime.combine(day, time(), get_place_timezone(place, context.now.tzinfo))
    )
    day_message = create_message(
        "place.open_hours" if intervals else "place.closed_all_day",
        *intervals,
        name=name,
        day=format_day_adverbial(day, context.today),
    )
    if request.requires_always_open or request.attributes.assertion == Assertion.ALWAYS_OPEN:
        return day_message, {} if intervals == [_ALL_DAY] else {
            Assertion.ALWAYS_OPEN: False
        }  # it closes on another day
    is_yes_no = request.attributes.question == QuestionType.YES_NO
    asks_closing = request.operation == Operation.CLOSING_TIME
    if not moment and day != context.today:
        return day_message, _build_facts(bool(intervals))
    if not (moment or is_yes_no) and intervals:
        opens_later_today = not hours.is_open and hours.until is not None and hours.until.date() == day
        if opens_later_today if asks_closing else hours.is_open:
            return day_message, {}
    time_text = format_datetime(moment, context.today) if moment and moment != context.now else "now"
    state, until = "open" if hours.is_open else "closed", format_until(hours.until, moment or context.now, context)
    message = create_message("place.hours", name=name, state=state, then=time_text, until=until and f",{until}")
    return message, _build_facts(hours.is_open)


def _build_facts(is_open: bool) -> Facts:
    return {Assertion.OPEN: is_open, Assertion.CLOSED: not is_open, Assertion.ALWAYS_OPEN: False}


def _format_open_intervals(place: Place, midnight: datetime) -> list[str]:
    intervals, moment = [], midnight
    while moment < midnight + DAY:
        hours = get_opening_status(place, moment)
        until = hours.until or midnight + DAY
        if hours.is_open and until >= moment + DAY:
            intervals.append(_ALL_DAY if moment == midnight else f"from {format_time(moment)}")
        elif hours.is_open:
            intervals.append(f"from {format_time(moment)} to {format_time(until)}")
        moment = until
    return intervals
