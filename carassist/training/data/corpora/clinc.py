"""CLINC150: single requests with intents and no slots, most of them out of our scope."""

import json
from collections.abc import Iterator
from pathlib import Path

from carassist.training.data.corpora.common import OUT_OF_SCOPE, build_request, build_voice_request
from carassist.training.data.examples import Dialogue

_SMALL_TALK_LABELS = (
    "are_you_a_bot", "what_is_your_name", "who_made_you", "how_old_are_you", "where_are_you_from",
    "who_do_you_work_for", "do_you_have_pets", "what_are_your_hobbies",
)  # fmt: skip
_PLACE_RELATED_LABELS = ("meal_suggestion", "restaurant_reviews", "book_hotel", "car_rental", "travel_suggestion")
_VOICE_LABELS = ("change_volume", "change_speed", "whisper_mode")
_INTENTS = {
    "weather": "weather.query",
    "calendar": "calendar.query calendar.free",
    "meeting_schedule": "calendar.query",
    "calendar_update": "calendar.add calendar.change calendar.cancel",
    "schedule_meeting": "calendar.add calendar.free out_of_scope",  # half of them ask about meeting rooms
    "reminder": "calendar.query",
    "reminder_update": "reminder.add",
    "directions": "route.start place.find place.info",
    "distance": "route.eta",
    "traffic": "route.traffic",
    "current_location": "place.info route.eta",
    "restaurant_suggestion": "place.find",
    "schedule_maintenance": "calendar.add reminder.add place.find out_of_scope",
    "oil_change_when": "calendar.query out_of_scope",
    "time": "clock",
    "date": "clock",
    "timezone": "clock out_of_scope",
    "what_can_i_ask_you": "help",
    "alarm": "reminder.add",
    "timer": "reminder.add",
    "repeat": "repeat",
    "greeting": "social",
    "goodbye": "social",
    "thank_you": "social",
    **dict.fromkeys(_PLACE_RELATED_LABELS, "place.find place.info out_of_scope"),
    **dict.fromkeys(_SMALL_TALK_LABELS, "social help out_of_scope"),
}
# Answers take the intent of their question; the other labels are partly in scope.
_EXCLUDED_LABELS = {
    "yes", "no", "maybe", "cancel", "todo_list", "todo_list_update", "gas", "how_busy",
    "next_holiday", "cancel_reservation", "confirm_reservation", "restaurant_reservation", "last_maintenance",
}  # fmt: skip


def read_dialogues(directory: Path, use_dev_split: bool) -> Iterator[Dialogue]:
    splits = json.loads((directory / "data_full.json").read_text(encoding="utf-8"))
    split = "val" if use_dev_split else "train"
    for text, label in splits[split] + splits[f"oos_{split}"]:
        source = f"clinc150/{label}"
        if label in _VOICE_LABELS:
            yield build_voice_request(source, text)
        elif label in ("alarm", "timer"):
            yield build_request(
                source, text, _INTENTS[label], operation="set_timer|set_alarm" if label not in text else f"set_{label}"
            )
        elif label not in _EXCLUDED_LABELS:
            yield build_request(source, text, _INTENTS.get(label, OUT_OF_SCOPE))
