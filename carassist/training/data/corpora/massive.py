"""MASSIVE: single spoken requests with slots in brackets."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from carassist.domain.prediction import Span
from carassist.training.data.corpora.common import (
    CATEGORY_OR_PLACE,
    DATE_OR_TIME,
    OUT_OF_SCOPE,
    build_request,
    build_voice_request,
)
from carassist.training.data.examples import Dialogue

_INTENTS = {
    "calendar_set": "calendar.add reminder.add",
    "calendar_query": "calendar.query calendar.free",
    "calendar_remove": "calendar.cancel",
    "alarm_set": "reminder.add",
    "alarm_query": "calendar.query",
    "alarm_remove": "calendar.cancel",
    "weather_query": "weather.query",
    "datetime_query": "clock",
    "datetime_convert": "clock out_of_scope",
    "transport_traffic": "route.traffic",
    "transport_query": "out_of_scope route.start route.eta place.find place.info",  # train times, but also directions
    "recommendation_locations": "place.find",
    "recommendation_events": "out_of_scope calendar.query place.find",
    "takeaway_query": "out_of_scope place.find place.info",
    "general_greet": "social",
    "general_quirky": "out_of_scope social help calendar.query",
}
_OPERATIONS = {"alarm_set": "set_alarm"}
_EXCLUDED_LABELS = ("lists_", "audio_volume_mute")  # too similar to reminders, or to "stop", to use as out_of_scope
_SLOTS = {
    "date": "when.date|when.repeat",
    "time": DATE_OR_TIME,
    "timeofday": "when.time|when.repeat",
    "general_frequency": "when.repeat",
    "event_name": "what",
    "person": "who.person|what",
    "relation": "who.person|what|where.place",
    "place_name": "where|ref.place|pick|none",
    "business_name": "where.place|where.near|what",
    "business_type": CATEGORY_OR_PLACE + "|what",
    "food_type": "where.category|what",
    "weather_descriptor": "weather.condition|ask",
}
_SEGMENT = re.compile(r"\[(\w+) : ([^\]]*)\]|([^\[]+)")
_DATE_PREFIX = re.compile(r"\b(this|next|last|every|coming) $")  # the corpus often leaves these outside the slot


def read_dialogues(directory: Path, use_dev_split: bool) -> Iterator[Dialogue]:
    for line in (directory / "en-US.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        if row["partition"] != ("dev" if use_dev_split else "train") or row["intent"].startswith(_EXCLUDED_LABELS):
            continue
        intents = _INTENTS.get(row["intent"], OUT_OF_SCOPE)
        text, spans = _parse_annotation(row["annot_utt"])
        source = f"massive/{row['intent']}"
        if row["intent"].startswith("audio_volume"):
            yield build_voice_request(source, text)
            continue
        operation = _OPERATIONS.get(row["intent"], "") if re.search(r"alarm|wake", text) else ""
        yield build_request(source, text, intents, () if OUT_OF_SCOPE in intents else spans, operation=operation)


def _parse_annotation(annotated: str) -> tuple[str, list[Span]]:
    text, spans = "", []
    for label, value, plain in _SEGMENT.findall(annotated):
        name, start = _SLOTS.get(label), len(text)
        if name and name.startswith("when") and (prefix := _DATE_PREFIX.search(text)):
            start = prefix.start()
        text += value or plain
        if name:
            spans.append(Span(name, text[start:], start, len(text)))
    return text, spans
