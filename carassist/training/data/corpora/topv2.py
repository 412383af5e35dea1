"""TOPv2: single requests with nested parses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from carassist.domain.prediction import Span
from carassist.training.data.corpora.common import (
    CATEGORY_OR_PLACE,
    CITY_OR_PLACE,
    DATE_OR_TIME,
    OUT_OF_SCOPE,
    build_request,
    get_group_slots,
)
from carassist.training.data.examples import Dialogue

# UNSUPPORTED_* rows are excluded because they mix in-scope and out-of-scope questions.
_DOMAINS = ("navigation", "weather", "reminder", "alarm", "timer", "event", "messaging", "music")
_INTENTS = {
    "GET_ESTIMATED_DURATION": "route.eta",
    "GET_ESTIMATED_ARRIVAL": "route.eta",
    "GET_ESTIMATED_DEPARTURE": "route.eta",
    "GET_DISTANCE": "route.eta place.info",
    "GET_INFO_TRAFFIC": "route.traffic",
    "GET_INFO_ROAD_CONDITION": "route.traffic weather.query",
    "GET_DIRECTIONS": "route.start",
    "UPDATE_DIRECTIONS": "route.start",
    "GET_LOCATION": "place.find place.info",
    "GET_WEATHER": "weather.query",
    "GET_SUNSET": "weather.query",
    "GET_SUNRISE": "weather.query",
    "CREATE_REMINDER": "reminder.add",
    "DELETE_REMINDER": "calendar.cancel",
    "UPDATE_REMINDER": "calendar.change",
    "UPDATE_REMINDER_TODO": "calendar.change",
    "UPDATE_REMINDER_DATE_TIME": "calendar.change",
    "GET_REMINDER": "calendar.query",
    "GET_REMINDER_DATE_TIME": "calendar.query",
    "GET_REMINDER_LOCATION": "calendar.query",
    "GET_REMINDER_AMOUNT": "calendar.query",
    **dict.fromkeys(("CREATE_ALARM", "CREATE_TIMER"), "reminder.add"),
    **dict.fromkeys(("GET_ALARM", "GET_TIMER"), "calendar.query"),
    **dict.fromkeys(("DELETE_ALARM", "DELETE_TIMER"), "calendar.cancel"),
    **dict.fromkeys(
        ("UPDATE_ALARM", "SNOOZE_ALARM", "UPDATE_TIMER", "ADD_TIME_TIMER", "SUBTRACT_TIME_TIMER"), "calendar.change"
    ),
    "GET_EVENT": OUT_OF_SCOPE,
    "SEND_MESSAGE": OUT_OF_SCOPE,
    "GET_MESSAGE": OUT_OF_SCOPE,
    "PLAY_MUSIC": OUT_OF_SCOPE,
}
_OPERATIONS = {
    "CREATE_ALARM": "set_alarm",
    "CREATE_TIMER": "set_timer",
    "SNOOZE_ALARM": "snooze",
    "UPDATE_TIMER": "set_duration|default|extend|shorten",
    "ADD_TIME_TIMER": "extend|shift_later",
    "SUBTRACT_TIME_TIMER": "shorten|shift_earlier|set_duration",
    "GET_REMINDER_AMOUNT": "count",
    "GET_REMINDER_DATE_TIME": "details",
    "GET_REMINDER_LOCATION": "details",
    "GET_ESTIMATED_DEPARTURE": "departure",
}
_ROLES = {
    "SOURCE": "origin",
    "PATH_AVOID": "excluded",
    "WAYPOINT_ADDED": "value",
    "DATE_TIME_NEW": "value",
    "RECURRING_DATE_TIME_NEW": "value",
    "WEATHER_TEMPERATURE_UNIT": "value",
}
_ANCHOR = re.compile(r"\b(before|after|prior|ahead|advance)\b", re.IGNORECASE)
_LOCATION_TRIGGER = re.compile(r"\b(when|once|as soon as|next time) (i|we)\b", re.IGNORECASE)
_ROAD_FEATURE = re.compile(
    r"(the |any |all )?(toll( road| booth)?|(high|free|motor|express)way|interstate|ferry|ferrie)s?", re.IGNORECASE
)
_MUSIC_PATTERN = re.compile(r"song|music|track|playlist|album", re.IGNORECASE)  # a bare "stop" or "repeat" is in scope

_ANY_SLOT = "none|when|where|what|who|pick|ref|road"
_SLOTS = {
    "DATE_TIME": DATE_OR_TIME,
    "DATE_TIME_DEPARTURE": DATE_OR_TIME,
    "DATE_TIME_ARRIVAL": DATE_OR_TIME,
    "DATE_TIME_NEW": DATE_OR_TIME + "|when.shift",
    "RECURRING_DATE_TIME": "when",
    "RECURRING_DATE_TIME_NEW": "when",
    "DESTINATION": "where.city|where.place",
    "SOURCE": "where.origin",
    "LOCATION": CITY_OR_PLACE,
    "POINT_ON_MAP": "where.place|where.near",
    "CATEGORY_LOCATION": CATEGORY_OR_PLACE,
    "CATEGORY_EVENT": "what.title|where.near",
    "NAME_EVENT": "what.title|where.near",
    "TODO": "what.title",
    "TODO_NEW": "what",
    "ATTENDEE": "who.person",
    "WEATHER_ATTRIBUTE": "weather.condition|weather.limit|ask",
    "WEATHER_TEMPERATURE_UNIT": "weather.unit",
    "ALARM_NAME": "what.title|none",
    "TIMER_NAME": "what.title|none",
    "DATE_TIME_RECURRING": "when",
    "DURATION": "when",
    "PERIOD": "when.repeat|none",
    "OBSTRUCTION_AVOID": "ask.traffic|none",
    "AMOUNT": "pick.all|none",
    "ORDINAL": "pick",
}
_IGNORED_SLOTS = {
    "PERSON_REMINDED",
    "METHOD_TRAVEL",
    "METHOD_RETRIEVAL_REMINDER",
    "UNIT_DISTANCE",
    "METHOD_TIMER",
}
_SAVED_PLACES = {"GET_LOCATION_HOME", "GET_LOCATION_WORK", "GET_LOCATION_SCHOOL"}
_LABELLED_SLOTS = get_group_slots("when", "where", "what", "who")


@dataclass
class _Node:
    label: str
    start: int
    end: int = 0
    children: list[_Node] = field(default_factory=list)

    def has_slot(self, label: str) -> bool:
        return any(child.label == label for child in self.children)


def read_dialogues(directory: Path, use_dev_split: bool) -> Iterator[Dialogue]:
    for domain in _DOMAINS:
        rows = (
            (directory / f"{domain}_{'eval' if use_dev_split else 'train'}.tsv")
            .read_text(encoding="utf-8")
            .splitlines()
        )
        for row in rows[1:]:
            _, text, parse = row.split("\t")
            label = parse[len("[IN:") : parse.index(" ")]
            intents = _INTENTS.get(label)
            if intents is None and domain == "music" and _MUSIC_PATTERN.search(text):
                label, intents = "OTHER_MUSIC", OUT_OF_SCOPE
            if intents == OUT_OF_SCOPE:
                yield build_request(f"topv2/{label}", text, intents)
            elif intents and (root := _parse_tree(text, parse)) and (dialogue := _build_dialogue(text, root, intents)):
                yield dialogue


def _parse_tree(text: str, parse: str) -> _Node | None:
    """Return the tree of `parse` with character offsets into `text`, or None if their tokens differ."""
    stack, position = [_Node("", 0)], 0
    for token in parse.split():
        if token.startswith(("[IN:", "[SL:")):
            stack.append(_Node(token[4:], position))
            stack[-2].children.append(stack[-1])
        elif token == "]":
            stack.pop().end = position
        elif (offset := text.find(token, position)) >= 0:
            position = offset + len(token)
        else:
            return None
    return stack[0].children[0]


def _build_dialogue(text: str, root: _Node, intents: str) -> Dialogue | None:
    source, label = f"topv2/{root.label}", root.label
    spans, labelled_slots = list(_iter_spans(text, root, root)), _LABELLED_SLOTS
    if label.endswith("TIMER") and not re.search(r"timer|count ?down", text, re.IGNORECASE):
        return None  # a stopwatch, or a request that needs context
    if label == "SNOOZE_ALARM":
        snooze = re.search(r"\bsnooze\b", text, re.IGNORECASE)
        if snooze is None or any(span.start <= snooze.start() < span.end for span in spans):
            return None
        spans.append(Span("act.snooze", snooze[0], *snooze.span(), "value"))
    if "REMINDER" in label and _LOCATION_TRIGGER.search(text):  # the corpus has no slot for the place
        spans, labelled_slots = [], frozenset()
    if root.has_slot("WAYPOINT_ADDED"):
        intents += " place.find"
    return build_request(source, text, intents, spans, labelled_slots, operation=_get_operation(text.lower(), root))


def _get_operation(text: str, root: _Node) -> str:
    """Return the operation that the parse implies, or "" to leave it to the labelling functions."""
    if root.label in ("UPDATE_REMINDER_DATE_TIME", "UPDATE_ALARM"):
        if not re.search(
            r"\b(min(ute)?s?|hours?|hrs?|earlier|later|back|by|snooze|extend|(a|one|two|\d) (days?|weeks?))\b", text
        ):
            return "default"
        direction = re.search(r"(?:minutes?|hours?|days?|weeks?) (earlier|later)\b", text)
        return f"shift_{direction[1]}" if direction else ""
    if root.label == "GET_TIMER" and re.search(
        r"\b(left|remain\w*|how (much )?long(er)?|how much (more )?time)\b", text
    ):
        return "time_until" if not re.search(r"\b(been|elapsed|passed|set for|timers)\b", text) else ""
    if root.label == "GET_ESTIMATED_ARRIVAL" and root.has_slot("DATE_TIME_ARRIVAL"):
        return "punctuality" if re.match(r"(will|can|could|would) (i|we)\b", text) else "punctuality|default|departure"
    if root.has_slot("WAYPOINT_ADDED"):
        return "add_stop"
    if root.has_slot("WAYPOINT"):
        return ""
    if root.label == "GET_DIRECTIONS" and root.has_slot("DESTINATION") and root.has_slot("PATH_AVOID"):
        return "default"
    if root.label == "UPDATE_DIRECTIONS":
        if root.has_slot("PATH_AVOID"):
            return "alternative|set_preference|default"
        return "alternative|reroute|default" if root.has_slot("DESTINATION") else "alternative|reroute"
    return _OPERATIONS.get(root.label, "")


def _iter_spans(text: str, node: _Node, root: _Node, outer_role: str = "") -> Iterator[Span]:
    for slot in node.children:
        if slot.label in _IGNORED_SLOTS:
            continue
        start = slot.end - len(text[slot.start : slot.end].lstrip())
        value = text[start : slot.end]
        inner = slot.children[0] if slot.children else None
        name = _SLOTS.get(slot.label, _ANY_SLOT)
        role = outer_role or _get_role(slot.label, text, root)
        if value.lower() in ("here", "there"):
            name = "ref.place"
        elif slot.label == "PATH_AVOID":
            name = "road.feature" if _ROAD_FEATURE.fullmatch(value) else _ANY_SLOT
        elif slot.label == "DATE_TIME":
            name = _get_time_slot(value, node, root)
            role = "current|rejected" if name == "when.old" else role
        elif inner and inner.label in _SAVED_PLACES:
            name = "where.origin" if slot.label == "SOURCE" else "where.place|where.near"
        elif inner and (inner.label in ("SEND_MESSAGE", "REPLY_MESSAGE") or _is_whole_title(slot, text, root)):
            name = "what.title"
        elif inner and not name.startswith("when"):
            is_simple = len(inner.children) == 1 and inner.children[0].label in ("POINT_ON_MAP", "CATEGORY_LOCATION")
            if slot.label != "SOURCE":
                yield from _iter_spans(text, inner, root, "" if root.label == "CREATE_REMINDER" else role)
                continue
            name = name if is_simple else _ANY_SLOT
        if root.label == "CREATE_REMINDER" and node is not root and slot.label != "TODO":
            name, role = f"{name}|what.title", "value|content|before|after|at"
        yield Span(name, value, start, slot.end, role)


def _is_whole_title(slot: _Node, text: str, root: _Node) -> bool:
    """Detect a to-do whose own day or time is only content, because the reminder has another."""
    is_todo = root.label == "CREATE_REMINDER" and slot.label == "TODO"
    return is_todo and root.has_slot("DATE_TIME") and not _ANCHOR.search(text)


def _get_time_slot(value: str, parent: _Node, root: _Node) -> str:
    if root.label == "UPDATE_REMINDER_DATE_TIME" or (root.label == "UPDATE_ALARM" and parent is not root):
        return "when.old"
    if root.label in ("CREATE_TIMER", "SNOOZE_ALARM"):
        return "when.duration|when.time"
    is_unsure = root.label.startswith(("UPDATE", "ADD_TIME", "SUBTRACT_TIME")) or _ANCHOR.search(value)
    return "when" if is_unsure else DATE_OR_TIME


def _get_role(slot: str, text: str, root: _Node) -> str:
    """Return the role of `slot`, or "" if the parse does not imply one."""
    is_change = _INTENTS[root.label] == "calendar.change"
    if slot in ("TODO", "ALARM_NAME", "TIMER_NAME"):
        if _INTENTS[root.label] == "reminder.add":
            return "content|before|after" if _ANCHOR.search(text) else "content"
        return "current" if is_change else "value"
    if slot == "LOCATION" and _INTENTS[root.label] == "weather.query":
        return "value"
    if slot == "DESTINATION":
        has_other_place = any(map(root.has_slot, ("SOURCE", "WAYPOINT", "WAYPOINT_ADDED")))
        return "value" if root.label == "GET_DIRECTIONS" and not has_other_place else "value|destination"
    if slot == "DATE_TIME" and root.label in ("UPDATE_ALARM", "SNOOZE_ALARM", "ADD_TIME_TIMER", "SUBTRACT_TIME_TIMER"):
        return "" if re.search(r"\b(from|instead)\b.*\d", text) else "value"
    return _ROLES.get(slot, "")
