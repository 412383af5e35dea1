"""Project one annotated turn onto our intents, spans, operation and attributes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from carassist.domain.prediction import Span
from carassist.training.data.corpora.common import ABSENT_SLOTS, build_labels, parse_intents
from carassist.training.data.corpora.smcalflow.alignment import align_values
from carassist.training.data.corpora.smcalflow.programs import CREATE, DELETE, EVENT_LOOKUPS, REVISE, UPDATE, Call
from carassist.training.data.corpora.smcalflow.values import BACKWARD_OFFSETS, Value, extract_values
from carassist.training.data.examples import LabelledTurn

_STRING_SLOTS = frozenset({"what.title", "what.name", "who.person", "where.place", "where.city"})
_DIRECTORY_FUNCTIONS = (
    "FindManager",
    "FindTeamOf",
    "FindReports",
    "CurrentUser",
    "roomRequest",
    "AttendeeListHasPeople",
)
_UNSUPPORTED_FUNCTIONS = (
    "do",
    "Event.showAs_?",
    "EventAttendance",
    "ForwardEventWrapper",
    "joinEventCommand",
    "NewClobber",
)
_EVENT_PROPERTIES = {
    "size": "count",
    "Event.end": "end_time",
    **dict.fromkeys(("Event.start", "Event.location", "Event.attendees", "DateTime.date", "DateTime.time"), "details"),
    "Event.duration": "details",
}
_AVAILABILITY = re.compile(r"\b(free|busy|availab\w+|open|clear|booked|have time)\b", re.IGNORECASE)
_RELATIVE_AMOUNT = re.compile(r"\b(by|another|more|extra|additional|longer|add)\b", re.IGNORECASE)
_REDUCTION = re.compile(r"\b(short\w+|reduce|cut|less|decrease)\b", re.IGNORECASE)
_NON_REQUEST = re.compile(r"^(i (went|was|had|did)|who|can i see|what is|what's|do i have|is there)\b", re.IGNORECASE)
_WRITE_VERB = re.compile(
    r"\b(add|schedule (?:a|an|my)|create|set up|put|book|cancel|delete|change|move)\b", re.IGNORECASE
)


def project_request(text: str, program: Call) -> LabelledTurn | None:
    """Project a request that does not revise another, or return None if it has no clear counterpart here."""
    if program.find(*_UNSUPPORTED_FUNCTIONS, REVISE):
        return None
    if program.name == CREATE:
        if _NON_REQUEST.search(text):
            return None
        return _project_creation(text, program)
    if program.name == UPDATE:
        return project_change(text, program)
    if program.name == DELETE:
        return build_turn(text, "calendar.cancel", program, list(extract_values(program)))
    if program.find("WeatherQueryApi", "WeatherForEvent"):
        return project_weather(text, program)
    if program.name in ("FindPlaceMultiResults", "Place.phoneNumber"):
        return LabelledTurn(text, parse_intents("place.find place.info"), (), ABSENT_SLOTS)
    if program.name == "FenceReminder" and re.search(r"\bremind me (to|about|of|that)\b", text, re.IGNORECASE):
        return LabelledTurn(text, parse_intents("reminder.add"), (), ABSENT_SLOTS)
    return _project_question(text, program)


def build_turn(text: str, intents: str, program: Call, values: Sequence[Value], **labels: str) -> LabelledTurn:
    spans, is_complete = align_values(text, values, intents == "calendar.change")
    # A program omits the words that only repeat the context: "add Ann to the party".
    is_exhaustive = is_complete and not program.find(REVISE, *_DIRECTORY_FUNCTIONS)
    is_exhaustive = is_exhaustive and all(value.kind != "event" for value in values)
    labelled_slots = ABSENT_SLOTS | _STRING_SLOTS if is_exhaustive else ABSENT_SLOTS
    return LabelledTurn(text, parse_intents(intents), tuple(spans), labelled_slots, labels=build_labels(**labels))


def project_change(text: str, program: Call, context: Sequence[Value] = ()) -> LabelledTurn:
    """Project an update or a revision. `context` has the values of the event, which `text` may repeat."""
    values = list(extract_values(program))
    if program.name == REVISE or any(value.kind == "event" for value in values):
        keys = {value.key.lower() for value in values}
        values += [
            replace(value, role="current")
            for value in context
            if value.kind == "title" and value.key.lower() not in keys and value.key.lower() in text.lower()
            if not any(value.key.lower() in key for key in keys)
        ]
    operation = _get_change_operation(text, program.arguments[-1], values)
    return build_turn(text, "calendar.change", program, values, operation=operation)


def project_weather(text: str, program: Call) -> LabelledTurn:
    turn = build_turn(text, "weather.query", program, list(extract_values(program)))
    return replace(turn, spans=tuple(map(_relabel_weather_place, turn.spans)))


def _relabel_weather_place(span: Span) -> Span:
    return replace(span, name="where.city|where.place") if span.name.startswith("where") else span


def _project_creation(text: str, program: Call) -> LabelledTurn:
    intents, operation = "calendar.add", "default"
    if re.search(r"\bremind", text, re.IGNORECASE):
        turn = build_turn(text, "calendar.add reminder.add", program, list(extract_values(program)))
        return replace(
            turn, spans=tuple(span for span in turn.spans if "when" in span.name), labelled_slots=ABSENT_SLOTS
        )
    if re.search(r"\b(find|free|availab\w+|when (can|is|are|could)|what times?)\b", text, re.IGNORECASE):
        intents, operation = "calendar.add calendar.free", ""
    elif re.search(r"\b(block|off|vacation|leave|away|out of|gone|holiday|busy)\b", text, re.IGNORECASE):
        operation = "default|block_time"
    return build_turn(text, intents, program, list(extract_values(program)), operation=operation)


def _get_change_operation(text: str, changes: Call, values: Sequence[Value]) -> str:
    shift = next((value for value in values if value.kind == "shift" and value.role != "current"), None)
    if changes.find("Event.duration_?"):
        is_relative = _RELATIVE_AMOUNT.search(text)
        if _REDUCTION.search(text) and not re.search(r"\bto\b(?! (shorten|reduce|cut))", text):
            return "shorten" if is_relative else "shorten|set_duration"
        if (total := changes.find("addDurations")) and total.find("refer", "Event.duration"):
            return "extend" if is_relative or " to a" not in text else "extend|set_duration"
        if is_relative:
            return "extend|set_duration|default"
        return "set_duration" if changes.name == "Event.duration_?" else "set_duration|default"
    if shift is None:
        is_vague = changes.find("?<", "?>") and not any(value.kind == "time" for value in values)
        return "default|shift_later|shift_earlier" if is_vague else "default"
    is_earlier = shift.key in BACKWARD_OFFSETS
    if any(value.role in ("after", "before|at") for value in values) or not re.search(r"hour|hr|min|day|week", text):
        return ""
    if any(value.kind in ("date", "time") and value.role == "value" for value in values):
        return ""
    if shift.role == "end":
        return "shorten" if is_earlier else "extend"
    # Annotators disagree on these words; the phrase files fix their direction.
    if re.search(r"\bback\b" if is_earlier else r"\b(forward|up|ahead)\b", text, re.IGNORECASE):
        return "shift_earlier|shift_later"
    return "shift_earlier" if is_earlier else "shift_later"


def _project_question(text: str, program: Call) -> LabelledTurn | None:
    if _WRITE_VERB.search(text):
        return None
    if program.name == "IsFree" and not program.find("PersonName.apply", "FindManager", "FindTeamOf"):
        return build_turn(text, "calendar.free", program, list(extract_values(program)))
    lookup = program.find(*EVENT_LOOKUPS, "refer")
    if lookup is None or program.name not in (*EVENT_LOOKUPS, ">", *_EVENT_PROPERTIES):
        return None
    values = list(extract_values(lookup))
    if program.name == ">" and lookup.name == "refer":
        return None
    if _AVAILABILITY.search(text):
        return build_turn(text, "calendar.query calendar.free", program, values)
    if program.name in _EVENT_PROPERTIES:
        is_gap = program.name == "size" and not re.search(r"how many|number|count|how often", text, re.IGNORECASE)
        operation = "" if is_gap else _EVENT_PROPERTIES[program.name]
        return build_turn(text, "calendar.query", program, values, operation=operation)
    return build_turn(text, "calendar.query", program, values)
