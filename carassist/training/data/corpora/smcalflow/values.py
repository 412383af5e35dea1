"""Extract the values of a program, each with the role that its position in the program implies."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass

from carassist.training.data.corpora.smcalflow.programs import DELETE, EVENT_LOOKUPS, UPDATE, Call

WEEKDAYS = tuple(name.lower() for name in calendar.day_name)
MONTHS = tuple(name.lower() for name in calendar.month_name[1:])
DURATION_MINUTES = {"toMinutes": 1, "toHours": 60, "toDays": 1440, "toWeeks": 10_080, "toMonths": 43_200}
CLOCK_FUNCTION = re.compile(r"Number[AP]M|HourMinute(Am|Pm|Military)|HourMilitary|Noon|Midnight")
FORWARD_OFFSETS = ("adjustByPeriodDuration", "adjustByPeriod", "adjustByDuration")
BACKWARD_OFFSETS = ("PeriodDurationBeforeDateTime", "PeriodBeforeDate")
_DATE_KEY = re.compile(
    rf"{'|'.join(WEEKDAYS + MONTHS)}|today|tomorrow|yesterday|weekend|week|month|year|holiday|season"
)
_DAY_PART_KEY = re.compile(r"morning|afternoon|evening|night")
_DAY_NUMBER_FUNCTIONS = ("MD", "MDY", "nextDayOfMonth", "ClosestDay", "Day.apply", "nextMonthDay", "previousMonthDay")
# The first argument of these is a reference point that the utterance does not name.
_RELATIVE_FUNCTIONS = ("TimeAfterDateTime", "ClosestDayOfWeek", "ClosestDay", "nextDayOfMonth", "nextDayOfWeek")
_STRING_KINDS = {"Event.subject_?": "title", "PersonName.apply": "person", "LocationKeyphrase.apply": "place"}
_RANGE_FUNCTIONS = ("DateAndConstraint", "DateTimeAndConstraint")


@dataclass(frozen=True)
class Value:
    kind: str  # title, person, place, date, time, duration, shift, delay (from the present), or event (a reference)
    key: str  # the string; for a date or time a canonical token: "friday", "day 26", "5:30", "morning"
    role: str


def extract_values(call: Call, role: str = "value", target: Call | None = None) -> Iterator[Value]:
    """Yield the values under `call`. `target` is the event that the request is about, which is not an anchor."""
    name, arguments = call.name, call.arguments
    if name in (UPDATE, DELETE):
        selector = arguments[0].arguments[0] if arguments[0].arguments else arguments[0]
        yield from extract_values(selector, "current" if name == UPDATE else role)
        for changes in arguments[1:]:
            yield from extract_values(changes, role, selector)
    elif call == target:
        return
    elif name in _STRING_KINDS:
        if string := call.find("string"):
            yield Value(_STRING_KINDS[name], string.value, "excluded|rejected" if call.find("negate") else role)
    elif name in DURATION_MINUTES:
        yield Value("duration", "", role)
    elif CLOCK_FUNCTION.fullmatch(name):
        hour, minute, *_ = [*(int(float(item.value)) for item in arguments if item.name == "number"), 0, 0]
        yield Value("time", format_clock_key(hour, minute), role)
    elif name in FORWARD_OFFSETS + BACKWARD_OFFSETS:
        origin = min(arguments, key=lambda argument: bool(argument.find(*DURATION_MINUTES)))
        yield Value("delay" if origin.name in ("Now", "Today") else "shift", name, role)
        yield from extract_values(origin, role, target)
    else:
        yield from _extract_named_values(call, role)
        for index, argument in enumerate(arguments):
            if index or name not in _RELATIVE_FUNCTIONS:
                yield from extract_values(argument, _get_argument_role(call, index, role), target)


def format_clock_key(hour: int, minute: int) -> str:
    return f"{hour % 12}:{minute:02}"


def _extract_named_values(call: Call, role: str) -> Iterator[Value]:
    name = call.name.lower()
    if call.name == "refer" and any(item.type_name == "Event" for item in call.walk()):
        yield Value("event", "", role)
    elif call.name in _DAY_NUMBER_FUNCTIONS:
        days = [argument.value for argument in call.arguments if argument.name == "number"]
        yield from (Value("date", f"day {day}", role) for day in days[:1])
    elif part := _DAY_PART_KEY.search(name):
        yield Value("time", part[0], role)
    elif "dayofweek" not in name and (date := _DATE_KEY.search(name)):
        yield Value("date", date[0], role)


def _get_argument_role(call: Call, index: int, role: str) -> str:
    argument = call.arguments[index]
    if call.name in ("Event.start", "Event.end") and argument.name in (*EVENT_LOOKUPS, "refer"):
        return "after" if call.name == "Event.end" else "before|at"
    if call.name == "WeatherForEvent":
        return "at|value"
    if role != "value":
        return role
    if call.name == "Event.end_?" or (call.name in _RANGE_FUNCTIONS and index == 1):
        return "end"
    if call.name == "EventOnDateFromTimeToTime" and index == len(call.arguments) - 1:
        return "end"
    if call.name == "negate":
        return "excluded|rejected"
    return "removed" if call.name == "AttendeeListExcludesRecipient" else role
