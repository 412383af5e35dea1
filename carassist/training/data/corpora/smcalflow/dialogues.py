"""Rebuild SMCalFlow's dialogues around our own replies.

The corpus's assistant proposes every write. Ours saves a complete request at once, so the reply to each turn is chosen
to fit the next: a correction follows "Saved.", a yes follows a proposal, and a missing time follows a question.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from carassist.domain.prediction import Span
from carassist.training.data.corpora.common import ABSENT_SLOTS, build_labels
from carassist.training.data.corpora.smcalflow import projection
from carassist.training.data.corpora.smcalflow.programs import REVISE, AnnotatedTurn, Call, read_records
from carassist.training.data.corpora.smcalflow.values import MONTHS, WEEKDAYS, Value, extract_values
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.splicing import assign_modes

_ADD, _CHANGE, _CANCEL = "calendar.add", "calendar.change", "calendar.cancel"
_QUERY, _WEATHER = "calendar.query", "weather.query"
_STATEMENTS = {
    _ADD: ("{title} on {when}. Saved.", "{title}, {when}. Saved."),
    _CHANGE: ("{title} is now on {when}. Saved.", "{title}, now {when}. Saved."),
    _CANCEL: ("{title} on {when}. Cancelled.",),
    _QUERY: ("{title} is on {when}.", "You have {title} on {when}."),
}
_PROPOSALS = {
    _ADD: ("Book {title} on {when}?", "That clashes with Review. Book {title} on {when}?"),
    _CHANGE: ("Move {title} to {when}?", "Change {title} to {when}?"),
    _CANCEL: ("Cancel {title} on {when}?",),
}
_WEATHER_REPLIES = ("It will be cloudy, with a high of 68 and a low of 51.", "No rain is forecast. It will be clear.")
_ANSWER_RATE = 0.3  # of plain confirmations, which are frequent and easy
_PROPOSAL_RATE = 0.15  # of corrections that follow a proposal instead of a saved event
_MAX_SEGMENT_TURNS = 3  # a longer segment ends before the next independent request
_YES = re.compile(
    r"(?:yes|yeah?|yep|yup|sure|ok|okay|correct|perfect|(?:that |that's |it |this )?(?:is |looks |sounds )?"
    r"(?:good|great|fine|right|correct|perfect|works))\b",
    re.IGNORECASE,
)
_NO = re.compile(r"(?:no|nope|nah)\b(?! (?:one|longer|need))", re.IGNORECASE)
_CORRECTION_CUE = re.compile(r"\b(actually|no|sorry|oops|wait|meant?|instead|wrong|mistake|but)\b", re.IGNORECASE)
_CHANGE_CUE = re.compile(r"\b(change|move|extend|rename|reschedule|should (last|end)|make (it|that))\b", re.IGNORECASE)
_FOLLOW_UP_CUE = re.compile(r"\b(what|how) about\b|^and\b", re.IGNORECASE)
_SKIPPED_PROGRAM = re.compile(r"Choose|Confirm|Pleasantry|GenericPleasantry|DoNotConfirm|UserPause")


def read_dialogues(directory: Path, held_out: bool) -> Iterator[Dialogue]:
    for record in read_records(directory, held_out):
        builder = _DialogueBuilder(Random(" ".join(turn.text for turn in record)))
        for turn in record:
            builder.add_turn(turn)
        yield from builder.build_dialogues()


class _DialogueBuilder:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._segments: list[list[LabelledTurn]] = [[]]
        self._intent = ""  # of the latest request; empty when unknown
        self._values: list[Value] = []  # of the latest request and its revisions
        self._is_saved = False
        self._is_complete = False
        self._next_index = 0

    def add_turn(self, turn: AnnotatedTurn) -> None:
        if turn.index != self._next_index:  # the missing turn is usually a confirmation, but may be a request
            self._is_saved = True
        self._next_index = turn.index + 1
        text, program = turn.text, turn.program
        if _SKIPPED_PROGRAM.match(program.name):
            self._add_answer(text, program)
        elif program.name == REVISE:
            self._add_revision(text, program)
        elif request := projection.project_request(text, program):
            self._add_request(request, program)
        else:
            self._start_segment()

    def build_dialogues(self) -> Iterator[Dialogue]:
        for turns in filter(None, self._segments):
            intents = {intent for turn in turns for intent in turn.intents}
            label = next((intent for intent in (_CHANGE, _CANCEL, _ADD, _QUERY) if intent in intents), "other")
            yield Dialogue(f"smcalflow/{label}", assign_modes(turns))

    def _start_segment(self) -> None:
        self._segments.append([])
        self._intent, self._values = "", []

    def _add_request(self, request: LabelledTurn, program: Call) -> None:
        values = list(extract_values(program))
        is_dependent = any(value.kind == "event" for value in values)
        if not is_dependent and len(self._segments[-1]) >= _MAX_SEGMENT_TURNS - (self._intent != _QUERY):
            self._start_segment()
        discourse = "new"
        if request.intents == {_CHANGE}:
            request = projection.project_change(request.text, program, self._values)
            if self._intent in (_ADD, _CHANGE) and is_dependent:
                discourse = "new|correction|addition"
        if _CORRECTION_CUE.search(request.text):
            discourse += "|correction"
        if self._segments[-1] and re.search(r"\b(also|too|another|as well|about)\b|^and\b", request.text, re.I):
            discourse += "|addition|follow_up"
        self._intent = min(request.intents)
        self._values = values + self._values if is_dependent else values
        self._is_saved = False
        self._is_complete = _has_start(program, values)
        self._append_turn(request, discourse)

    def _add_answer(self, text: str, program: Call) -> None:
        is_yes = program.name == "ConfirmAndReturnAction"
        if self._intent in _PROPOSALS and not self._is_saved and self._rng.random() < _ANSWER_RATE:
            spans = _find_answer_spans(text) if is_yes or program.name == "DoNotConfirm" else ()
            if spans and (spans[0].name == "answer.yes") == is_yes and len(text.split()) <= 8:
                self._replace_reply(self._format_reply(_PROPOSALS[self._intent]))
                answer = LabelledTurn(text, frozenset({self._intent}), spans, ABSENT_SLOTS)
                self._append_turn(answer, "new" if is_yes else "new|correction|abandon")
                if not is_yes:
                    self._replace_reply("OK, I've left it.")
                    self._start_segment()
        self._is_saved |= program.name.startswith(("Confirm", "Choose"))

    def _add_revision(self, text: str, program: Call) -> None:
        values, constraint = list(extract_values(program)), program.arguments[-1]
        is_update = bool(program.find("UpdateEventIntensionConstraint"))
        is_lookup = constraint.find("?~=", "AttendeeListHasRecipientConstraint") or constraint.name.startswith(
            "EventOn"
        )
        if self._intent in (_QUERY, _WEATHER) and _FOLLOW_UP_CUE.search(text) and not is_update:
            turn = projection.build_turn(text, self._intent, program, values)
            self._append_turn(turn, "follow_up")
            return
        is_event = is_update or any(argument.type_name == "Event" for argument in program.arguments)
        is_anchored = any(value.role in ("after", "before|at") for value in values)
        if not is_event or (is_lookup and not is_anchored) or constraint.find("Event.showAs_?", "Event.id_?"):
            self._start_segment()
            return
        if self._intent not in (_ADD, _CHANGE) and not (is_update and self._intent == _QUERY):
            self._start_segment()
            change = projection.project_change(text, program)
            if (is_update and len(text.split()) > 4) or _CHANGE_CUE.search(text):
                self._intent, self._values, self._is_complete = _CHANGE, values, True
                self._append_turn(change, "new|correction")
            return
        self._append_turn(*self._project_revision(text, program, values))
        self._values = values + self._values
        self._is_saved = False

    def _project_revision(self, text: str, program: Call, values: list[Value]) -> tuple[LabelledTurn, str]:
        """Return the revision and its discourse labels, and set the reply that precedes it."""
        change = projection.project_change(text, program, self._values)
        change = replace(change, spans=_merge_spans(_find_answer_spans(text), change.spans))
        is_plain = change.labels.get("operation") == {"default"}
        gives_start = any(value.kind in ("date", "time") and value.role == "value" for value in values)
        is_open = self._intent in _PROPOSALS and not self._is_saved and is_plain
        question = ""
        if is_open and not self._is_complete and gives_start and not _find_answer_spans(text):
            question, discourse = self._format_time_question(), "new|correction"
        elif is_open and self._rng.random() < (0.6 if _YES.match(text) else _PROPOSAL_RATE):
            question, discourse = self._format_reply(_PROPOSALS[self._intent]), "correction|new|addition"
        self._is_complete = self._is_complete or not question or _has_start(program, values)
        if not question:
            is_addition = not is_plain or any(
                value.kind in ("person", "place") or value.role == "end" for value in values
            )
            is_clear = not is_addition or _CORRECTION_CUE.search(text)
            discourse = "correction" if is_clear and self._intent != _QUERY else "correction|new|addition"
            self._intent = _CHANGE
            return change, discourse
        self._replace_reply(question)
        if self._intent == _ADD:
            change = replace(change, intents=frozenset({_ADD}), spans=tuple(map(_relabel_for_booking, change.spans)))
        return change, discourse

    def _append_turn(self, turn: LabelledTurn, discourse: str) -> None:
        templates = _WEATHER_REPLIES if self._intent == _WEATHER else _STATEMENTS.get(self._intent, ("",))
        labels = {**turn.labels, **build_labels(discourse=discourse)}
        self._segments[-1].append(replace(turn, labels=labels, reply=self._format_reply(templates)))

    def _replace_reply(self, reply: str) -> None:
        self._segments[-1][-1] = replace(self._segments[-1][-1], reply=reply)

    def _format_time_question(self) -> str:
        if self._intent == _CHANGE:
            return self._format_reply(("When shall I move {title} to?",))
        has_date = any(value.kind == "date" for value in self._values)
        return self._format_reply(("What time?", "What time on {weekday}?") if has_date else ("What day and time?",))

    def _format_reply(self, templates: tuple[str, ...]) -> str:
        """Fill one of `templates` with the request's values, and with random ones where it has none."""
        rng = self._rng
        keys = {value.kind: value.key for value in reversed(self._values)}
        weekday = (keys["date"] if keys.get("date") in WEEKDAYS else rng.choice(WEEKDAYS)).title()
        hour, _, minute = (keys["time"] if ":" in keys.get("time", "") else f"{rng.randrange(12)}:00").partition(":")
        clock = f"{int(hour) or 12}{'' if minute == '00' else f':{minute}'} {'am' if int(hour) > 7 else 'pm'}"
        title = keys.get("title", "Meeting") + (f" with {keys['person']}" if "person" in keys else "")
        when = f"{weekday}, {rng.choice(MONTHS).title()} {rng.randint(1, 28)} at {clock}"
        return rng.choice(templates).format(title=title, when=when, weekday=weekday)


def _has_start(program: Call, values: list[Value]) -> bool:
    if any(call.name.startswith("EventAllDay") for call in program.walk()):
        return True
    has_time = any((":" in value.key or value.kind in ("shift", "delay")) and value.role == "value" for value in values)
    # An update needs any new value; a booking needs a time.
    return has_time or (program.name.startswith("Update") and any(value.role != "current" for value in values))


def _find_answer_spans(text: str) -> tuple[Span, ...]:
    for name, pattern in (("answer.no", _NO), ("answer.yes", _YES)):
        if match := pattern.match(text):
            return (Span(name, match[0], *match.span(), "value"),)
    return ()


def _merge_spans(answers: tuple[Span, ...], spans: tuple[Span, ...]) -> tuple[Span, ...]:
    """Prepend the "yes" of "yes, but make it four" as a partial label, because it does not accept the proposal."""
    if not answers or (spans and spans[0].start < answers[0].end):
        return spans
    return (replace(answers[0], name=f"{answers[0].name}|none"), *spans)


def _relabel_for_booking(span: Span) -> Span:
    """Widen a change's labels for a booking that is not saved yet, where a new name is the title."""
    name = "what.title|what.name" if span.name == "what.name" else span.name
    return replace(span, name=name, role=f"{span.role}|value" if span.role in ("added", "current") else span.role)
