"""Turn SMCalFlow's programs into cases for outcomes.py, and execute them to get the expected event."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from carassist.domain.records import CalendarEntry
from carassist.training.data.corpora.smcalflow import programs
from carassist.training.data.corpora.smcalflow.values import (
    BACKWARD_OFFSETS,
    CLOCK_FUNCTION,
    DURATION_MINUTES,
    FORWARD_OFFSETS,
    MONTHS,
    WEEKDAYS,
)

ZONE = ZoneInfo("America/Chicago")
NOW = datetime(2027, 6, 7, 5, tzinfo=ZONE)
TODAY = NOW.date()
DEFAULT_DAY, DEFAULT_DURATION = date(2027, 6, 9), timedelta(hours=1)
KINDS = {programs.CREATE: "add", programs.UPDATE: "change", programs.DELETE: "cancel", programs.REVISE: "correction"}
CONSTANTS = {
    "Now": NOW,
    "Today": TODAY,
    "Tomorrow": TODAY + timedelta(1),
    "Noon": time(12),
    **{name.title(): index for index, name in enumerate(WEEKDAYS)},
    **{name.title(): index + 1 for index, name in enumerate(MONTHS)},
}
# A selector that names a range is seeded with a value inside it.
RANGE_SAMPLES = {
    "ThisWeek": DEFAULT_DAY,
    "NextWeekList": DEFAULT_DAY + timedelta(7),
    "ThisWeekend": date(2027, 6, 12),
    "Morning": time(10),
    "Afternoon": time(15),
    "Evening": time(19),
    "Night": time(20),
}
CONJUNCTIONS = ("&", "EventOnDate", "EventOnDateTime", "EventAtTime", "EventDuringRange", "EventOnDateWithTimeRange")
CONTEXT_PROGRAMS = ("Choose", "Confirm", "Pleasantry", "GenericPleasantry")


class UnsupportedProgramError(Exception):
    """The program has no single outcome, or uses a function that is not implemented here."""


@dataclass(frozen=True)
class Case:
    text: str
    program: programs.Call
    seed: CalendarEntry | None  # stored before the first turn
    setup_texts: tuple[str, ...] = ()  # earlier turns, which put an event in focus

    @property
    def kind(self):
        return KINDS[self.program.name]


def read_cases(directory, held_out):
    for record in programs.read_records(directory, held_out):
        previous, next_index = None, 0
        for turn in record:
            previous = previous if turn.index == next_index else None
            next_index = turn.index + 1
            if turn.program.name.startswith(CONTEXT_PROGRAMS):
                continue
            try:
                previous = build_case(turn, previous)
            except UnsupportedProgramError:
                previous = None
            if previous and previous.program.name in KINDS:
                yield previous


def build_case(turn, previous):
    """Return the case for `turn`. A question about one event is also a case, but only as the context of the next."""
    program = turn.program
    if program.find("MD", "nextDayOfMonth") and re.search("|".join(WEEKDAYS), turn.text, re.IGNORECASE):
        raise UnsupportedProgramError("a weekday and a date, which need not agree in this year")
    if program.name == programs.CREATE:
        execute_program(program, None)
        return Case(turn.text, program, None)
    if program.name not in (*KINDS, "Event.start", "Event.location", "Event.attendees", "Event.duration"):
        raise UnsupportedProgramError(program.name)
    selector = program.arguments[0]
    selector = selector.arguments[0] if selector.name == "Event.id" else selector
    if selector.name == "FindEventWrapperWithDefaults":
        case = Case(turn.text, program, build_seed(selector.arguments[0], program))
    elif selector.name == "refer" and previous and previous.program.name != programs.DELETE:
        is_query_revision = program.name == programs.REVISE and previous.program.name not in KINDS
        if is_query_revision or (program.name != programs.REVISE and selector.find("string", "number")):
            raise UnsupportedProgramError("a reference to another event")
        case = Case(turn.text, program, previous.seed, (*previous.setup_texts, previous.text))
    else:
        raise UnsupportedProgramError(selector.name)
    if program.name in KINDS:
        execute_program(program, case.seed or build_entry({"time": time(15)}, None))
    return case


def build_seed(selector, program):
    """Return an event that `selector` matches, and that `program` would change."""
    fields = collect_fields(selector, None, CONSTANTS | RANGE_SAMPLES)
    entry = build_entry({"title": "Meeting", "date": DEFAULT_DAY, "time": time(15), **fields}, None)
    changes = collect_fields(program.arguments[1], entry, CONSTANTS) if program.name == programs.UPDATE else {}
    if "time" not in fields and (clock := changes.get("time") or changes.get("end_time")):
        fields["time"] = time(max(clock.hour - 2, 6))
    if "date" not in fields and changes.get("date") == DEFAULT_DAY:
        fields["date"] = DEFAULT_DAY + timedelta(1)
    fields["added"] = (*fields.get("added", ()), *changes.get("removed", ()))
    return build_entry({"title": "Meeting", "date": DEFAULT_DAY, "time": time(15), **fields}, None)


def execute_program(program, event):
    """Return what `event` becomes under `program`: a new or changed entry, or None if it is deleted."""
    if program.name == programs.DELETE:
        return None
    return build_entry(collect_fields(program.arguments[-1], event, CONSTANTS), event)


def build_entry(fields, event):
    if event is None and "time" not in fields:
        raise UnsupportedProgramError("a booking without a time")
    if event is None:
        start = get_next_time(fields["time"])
        event = CalendarEntry("", start, start + DEFAULT_DURATION)
    start = datetime.combine(fields.get("date", event.start.date()), fields.get("time", event.start.time()), ZONE)
    end = start + fields.get("duration", event.end - event.start)
    if "end_time" in fields or "end_date" in fields:
        end = datetime.combine(fields.get("end_date", start.date()), fields.get("end_time", end.time()), ZONE)
        end += timedelta(end <= start)
    if start < NOW:
        raise UnsupportedProgramError("a start in the past")
    removed = {name.lower() for name in fields.get("removed", ())}
    people = (*(name for name in event.people if name.lower() not in removed), *fields.get("added", ()))
    text_fields = {name: fields[name] for name in ("title", "location") if name in fields}
    return replace(event, start=start, end=end, people=people, **text_fields)


def collect_fields(call, event, constants, prefix=""):
    """Return the fields that the constraint `call` sets. `prefix` is "end_" inside a constraint on the end."""
    fields = {}
    match call.name, call.arguments:
        case "EmptyStructConstraint", _:
            pass
        case "Event.subject_?" | "Event.location_?", (value,) if value.name in ("?=", "?~=") and value.find("string"):
            fields["title" if "subject" in call.name else "location"] = value.find("string").value
        case "AttendeeListHasRecipient" | "AttendeeListHasRecipientConstraint" | "AttendeeListExcludesRecipient", _:
            if not call.find("string") or call.find("FindManager"):
                raise UnsupportedProgramError("a person without a name")
            fields["removed" if "Excludes" in call.name else "added"] = (call.find("string").value,)
        case "Event.end_?", (value,):
            fields = collect_fields(value, event, constants, "end_")
        case name, arguments if name in (
            *CONJUNCTIONS, "Event.start_?", "Event.attendees_?", "Event.duration_?", "DateTime.date_?",
            "DateTime.time_?", "DateTimeConstraint", "?=",
        ):  # fmt: skip
            for argument in arguments:
                for key, value in collect_fields(argument, event, constants, prefix).items():
                    fields[key] = fields.get(key, ()) + value if isinstance(value, tuple) else value
        case _:
            match evaluate_call(call, event, constants):
                case datetime() as value:
                    fields = {f"{prefix}date": value.date(), f"{prefix}time": value.time()}
                case date() | time() as value:
                    fields[prefix + type(value).__name__] = value
                case timedelta() as value:
                    fields["duration"] = value
                case _:
                    raise UnsupportedProgramError(call.name)
    return fields


def evaluate_call(call, event, constants):
    """Return the date, time, duration or number that `call` denotes. References resolve to `event`."""
    if call.name == "number":
        return float(call.value) if "." in call.value else int(call.value)
    if call.name in constants:
        return constants[call.name]
    if call.name == "refer" or call.name in ("Event.start", "Event.end", "Event.duration"):
        return evaluate_reference(call, event)
    arguments = [evaluate_call(argument, event, constants) for argument in call.arguments]
    try:
        return apply_function(call.name, arguments)
    except (TypeError, ValueError, AttributeError) as error:
        raise UnsupportedProgramError(call.name) from error


def evaluate_reference(call, event):
    if event is None:
        raise UnsupportedProgramError("a reference to another event")
    if lookup := call.find(*programs.EVENT_LOOKUPS):
        title = lookup.find("Event.subject_?")
        if (title.find("string").value if title and title.find("string") else "Meeting") != event.title:
            raise UnsupportedProgramError("a reference to another event")
    type_names = {item.type_name for item in call.walk()}
    if call.name == "Event.duration" or "Duration" in type_names:
        return event.end - event.start
    moment = event.end if call.name == "Event.end" or any(item.value == "end" for item in call.walk()) else event.start
    if call.name != "refer" or "DateTime" in type_names:
        return moment
    return moment.date() if "Date" in type_names else moment.time()


def apply_function(name, arguments):
    if CLOCK_FUNCTION.fullmatch(name) and arguments:
        hour = arguments[0] if "Military" in name else arguments[0] % 12 + 12 * name.lower().endswith("pm")
        return time(hour, *arguments[1:])
    if name in DURATION_MINUTES and name != "toMonths":
        return timedelta(minutes=arguments[0] * DURATION_MINUTES[name])
    if name in FORWARD_OFFSETS + BACKWARD_OFFSETS:
        origin, amount = sorted(arguments, key=lambda argument: isinstance(argument, timedelta))
        amount = amount if name in FORWARD_OFFSETS else -amount
        return (datetime.combine(TODAY, origin) + amount).time() if isinstance(origin, time) else origin + amount
    match name, arguments:
        case "+" | "addDurations" | "PeriodDuration.apply", [first, *others]:
            return sum(others, first)
        case "DateAtTimeWithDefaults", [day, clock]:
            return datetime.combine(day, clock, ZONE)
        case "NextTime", [clock]:
            return get_next_time(clock)
        case "TimeAfterDateTime", [start, clock]:
            return get_next_time(clock, start)
        case "DateTime.date", [moment]:
            return moment.date()
        case "DateTime.time", [moment]:
            return moment.time()
        case "NextDOW", [weekday] if weekday != TODAY.weekday():  # today's weekday is ambiguous
            return TODAY + timedelta((weekday - TODAY.weekday()) % 7)
        case "ClosestDayOfWeek", [origin, weekday] if weekday != TODAY.weekday():
            day = origin + timedelta((weekday - origin.weekday() + 3) % 7 - 3)
            return day if day > TODAY else day + timedelta(7)
        case "MD", [day, month]:
            return date(TODAY.year + ((month, day) < (TODAY.month, TODAY.day)), month, day)
        case "nextDayOfMonth", [origin, day] if day != origin.day:
            month_start = origin.replace(day=1)
            if day < origin.day:
                month_start += timedelta(calendar.monthrange(origin.year, origin.month)[1])
            return month_start.replace(day=day)
    raise UnsupportedProgramError(name)


def get_next_time(clock, origin=NOW):
    moment = datetime.combine(origin.date(), clock, ZONE)
    return moment + timedelta(moment <= origin)
