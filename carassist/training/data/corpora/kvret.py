"""KVRET: dialogues between drivers and an in-car assistant, with one domain per dialogue."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from carassist.domain.prediction import Span
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.corpora.common import ABSENT_SLOTS, CATEGORY_OR_PLACE, parse_intents
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.splicing import assign_modes

_INTENTS = {
    "schedule": parse_intents("calendar.add reminder.add calendar.query calendar.free calendar.change calendar.cancel"),
    "weather": parse_intents("weather.query"),
    "navigate": parse_intents("place.find place.info route.start route.eta route.traffic"),
}
_SLOTS = {
    "date": "when.date",
    "time": "when.time",
    "event": "what.title",
    "party": "who.person",
    "agenda": "what.topic",
    "room": "where.place",
    "location": "where.city",
    "weather_attribute": "weather.condition|ask|none",
    "poi": CATEGORY_OR_PLACE,
    "poi_type": CATEGORY_OR_PLACE,
}
_THANKS = re.compile(r"\b(thank|thx|appreciate|bye|goodbye)", re.IGNORECASE)
_COURTESY_WORDS = frozenset(
    "thank thanks you u very so much a lot car ok okay great good perfect awesome cool alright for the your help "  # noqa: SIM905
    "info information that's that is all bye goodbye".split()
)


def read_dialogues(directory: Path, use_dev_split: bool) -> Iterator[Dialogue]:
    path = directory / f"kvret_{'dev' if use_dev_split else 'train'}_public.json"
    for record in json.loads(path.read_text(encoding="utf-8")):
        domain = record["scenario"]["task"]["intent"]
        # A speaker sometimes has two turns in a row.
        messages = [list(run)[-1] for _, run in groupby(record["dialogue"], key=lambda turn: turn["turn"])]
        messages = messages[1:] if messages and messages[0]["turn"] != "driver" else messages
        turns = [
            _build_turn(driver["data"]["utterance"].strip(), assistant["data"], domain, is_first_turn=index == 0)
            for index, (driver, assistant) in enumerate(zip(messages[::2], messages[1::2], strict=False))
        ]
        if turns:
            yield Dialogue(f"kvret/{domain}", assign_modes(turns), natural_order=True)


def _build_turn(text: str, answer: dict[str, Any], domain: str, is_first_turn: bool) -> LabelledTurn:
    intents, reply = _INTENTS[domain], answer["utterance"].strip()
    thanks = _THANKS.search(text)
    if thanks and {word.text for word in split_words(text)} <= _COURTESY_WORDS:
        intents |= {"social"}
        if domain != "navigate":  # in "navigate", "ok, thanks" often accepts a route
            intents = parse_intents("social")
    elif not is_first_turn and (thanks or answer["end_dialogue"] or "welcome" in reply.lower()):
        intents |= {"social"}
    return LabelledTurn(text, intents, _find_spans(text, answer.get("slots", {})), ABSENT_SLOTS, reply=reply)


def _find_spans(text: str, values: dict[str, str]) -> tuple[Span, ...]:
    """Find slot `values` in `text` by exact match, because the corpus has no offsets."""
    spans: list[Span] = []
    for label, value in values.items():
        if label not in _SLOTS or not value.strip():
            continue
        prefix = "(?:(?:this|next) )?" if label == "date" else ""
        match = re.search(rf"\b{prefix}{re.escape(value.strip())}\b", text, re.IGNORECASE)
        if match and all(span.end <= match.start() or span.start >= match.end() for span in spans):
            spans.append(Span(_SLOTS[label], match[0], *match.span()))
    return tuple(sorted(spans, key=lambda span: span.start))
