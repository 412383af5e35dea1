"""Schema-Guided Dialogue: long dialogues, of which only the in-scope segments are kept."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from carassist.domain.prediction import Span
from carassist.training.data.corpora.common import ABSENT_SLOTS, OUT_OF_SCOPE, build_request, parse_intents
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.splicing import assign_modes

_INTENTS = {
    "GetWeather": "weather.query",
    "AddEvent": "calendar.add",
    "GetEvents": "calendar.query",
    "GetAvailableTime": "calendar.free",
    "FindRestaurants": "place.find",
    "FindProvider": "place.find",
    "FindAttractions": "place.find",
}
# Restaurant, ride and doctor bookings stay unlabelled: they resemble calendar or route requests.
_OUT_OF_SCOPE_SERVICES = ("Flights", "Music", "Banks", "Media", "Homes", "Movies")
_SLOTS = {
    "date": "when.date",
    "event_date": "when.date",
    "event_time": "when.time",
    "event_name": "what.title",
    "event_location": "where.place|where.city",
    "city": "where.city",
    "location": "where.city",
    "cuisine": "where.category",
}
_REQUEST_ACTS = {"INFORM", "INFORM_INTENT", "REQUEST", "REQUEST_ALTS"}
_AFFIRM_ACTS = {"AFFIRM", "AFFIRM_INTENT"}
_ANSWER_ACTS = _AFFIRM_ACTS | {"NEGATE"}
_CLOSING_ACTS = {"THANK_YOU", "GOODBYE"}
_MAX_PLACE_TURNS = 3  # place searches are long and repetitive


def read_dialogues(directory: Path, use_dev_split: bool) -> Iterator[Dialogue]:
    for path in sorted((directory / ("dev" if use_dev_split else "train")).glob("dialogues_*.json")):
        for record in json.loads(path.read_text(encoding="utf-8")):
            messages = record["turns"]
            _infer_missing_acts(messages[::2])
            turns = [_build_turn(user, system) for user, system in zip(messages[::2], messages[1::2], strict=True)]
            if messages[0]["frames"][0]["service"].startswith(_OUT_OF_SCOPE_SERVICES):
                yield build_request("sgd/other", turns[0].text, OUT_OF_SCOPE)
            yield from _iter_labelled_segments(turns)


def _infer_missing_acts(user_turns: list[dict[str, Any]]) -> None:
    """Add acts where an early corpus revision has none: a turn that changes a service's state is a request."""
    states: dict[str, dict[str, Any]] = {}
    for frame in (frame for turn in user_turns for frame in turn["frames"]):
        state, previous_state = frame["state"], states.get(frame["service"], {})
        states[frame["service"]] = state
        if "actions" in frame:
            continue
        informs = frame["slots"] or state["active_intent"] not in (previous_state.get("active_intent"), "NONE")
        acts = ["INFORM"] * bool(informs) + ["REQUEST"] * bool(state.get("requested_slots"))
        frame["actions"] = [{"act": act} for act in acts]


def _build_turn(user: dict[str, Any], system: dict[str, Any]) -> LabelledTurn:
    text = user["utterance"]
    frame = max(user["frames"], key=lambda frame: len(_get_acts(frame) & _REQUEST_ACTS))
    spans = [
        Span(_SLOTS[slot["slot"]], text[slot["start"] : slot["exclusive_end"]], slot["start"], slot["exclusive_end"])
        for slot in frame["slots"]
        if slot["slot"] in _SLOTS
    ]
    spans.sort(key=lambda span: span.start)
    return LabelledTurn(text, parse_intents(_map_intents(frame)), tuple(spans), ABSENT_SLOTS, reply=system["utterance"])


def _get_acts(frame: dict[str, Any]) -> set[str]:
    return {action["act"] for action in frame["actions"]}


def _map_intents(frame: dict[str, Any]) -> str:
    acts, intent = _get_acts(frame), _INTENTS.get(frame["state"]["active_intent"], "")
    if not acts & (_REQUEST_ACTS | _AFFIRM_ACTS) and acts & _CLOSING_ACTS:  # "yes, thanks" is still an answer
        return "social"
    if intent == "place.find" and "REQUEST" in acts:
        return "place.info"
    if acts & (_REQUEST_ACTS | _ANSWER_ACTS):
        return intent
    return f"{intent} social" if intent and acts else ""  # "sounds good"


def _iter_labelled_segments(turns: list[LabelledTurn]) -> Iterator[Dialogue]:
    """Yield each run of labelled turns as a dialogue, preceded by one turn of context."""
    for is_labelled, run in groupby(range(len(turns)), key=lambda index: bool(turns[index].intents)):
        indices = list(run)
        segment = [turns[index] for index in indices]
        domains = {intent.partition(".")[0] for turn in segment for intent in turn.intents} - {"social"}
        if not is_labelled or not domains:
            continue
        if domains == {"place"}:
            segment = segment[:_MAX_PLACE_TURNS]
        if indices[0]:
            segment.insert(0, replace(turns[indices[0] - 1], spans=()))
        yield Dialogue(f"sgd/{min(domains)}", assign_modes(segment), natural_order=True)
