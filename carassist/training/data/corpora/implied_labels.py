"""Labelling functions for the roles, operation and attributes that a corpus implies but does not annotate.

A label is the default when the text has no cue for any other value, and stays unknown or partial when it has one.
"""

# ruff: noqa: E501
import re
from dataclasses import replace

from carassist.domain.prediction import Span
from carassist.domain.semantics import QuestionType, Tense
from carassist.training.data.corpora.common import OUT_OF_SCOPE, build_labels
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.weak_labels import label_question_type, label_tense

type Rules = tuple[tuple[str, str], ...]  # a pattern and its label; the first match decides, and "" is unknown

_WRITE_INTENTS = frozenset({"calendar.add", "calendar.change", "calendar.cancel", "reminder.add"})
_CALENDAR_QUESTION_RULES: Rules = (
    (r"\bhow (much time|long) .*\b(until|till|before|left)\b", "time_until|gaps"),
    (r"\bhow many (\w+ )?(meetings|appointments|events|reminders|alarms|timers)\b", "count"),
    (r"^am i (free|busy|available)\b|\b(if|whether) i('m| am) (free|busy|available)\b", "availability"),
    (r"\b(when|what times?) (am i|i am|i'm|will i be) (free|available)\b", "gaps"),
    (r"\b(free|availab\w+|open\w*|slots?|busy|clear|have (any |some )?time)\b", "availability|gaps|default"),
    (r"\b(how (many|often|much)|end|ends|over|finish\w*|done|left|else|remain\w*|rest of|conflict\w*|overlap\w*|notes?"
     r"|brief\w*|summar\w+|busiest|moved|changed|rescheduled|until|till|start my|day (start|begin))\b", ""),
    (r"\b(when|where|who|what time|how long|time (and date )?(of|for)|date (and time )?(of|for))\b", "details|default"),
    (r"\b(what|anything|any|events|meetings|appointments|reminders|alarms|schedule|calendar|plans)\b", "default|details"),
    ("", ""),
)  # fmt: skip
_PLACE_RULES: Rules = (
    (r"\b(tired|sleep\w*|rest|break|save|remember|forget|park\w*|car|speed|open\w*|clos(e|es|ed|ing)|hours)\b", ""),
)
_OPERATION_RULES: dict[str, Rules] = {
    "calendar.add": ((r"\b(block|off|leave|vacation|holiday|away|free|busy|it|that|one|then)\b", ""),),
    "reminder.add": ((r"\b(timer|alarm|wake)\b", ""),),
    "calendar.change": (("", ""),),
    "calendar.query": _CALENDAR_QUESTION_RULES,
    "calendar.free": _CALENDAR_QUESTION_RULES,
    "weather.query": (
        (r"\bhow (much|many inches of) (\w+ )?(rain|snow)", "precipitation"),
        (r"\b(when|what time)\b.*\b(rain|snow|storm)\w*.* (stop|end|let up)|\b(when|what time)\b.* stop \w+ing", "condition_end"),
        (r"\b(warnings?|advisor(y|ies)|alerts?)\b", "alerts"),
        (r"\b(stop|end|last|clear up|let up|inches|how (much|long|many)|amount|total|until|till|left|accumulat\w+|best|worst|nicest"
         r"|(which|what) day|cancel\w*|delay\w*|affect|watch\w*|severe|hurricane|tornado\w*|flood\w*|\w+fall)\b", ""),
    ),
    "place.find": _PLACE_RULES,
    "place.info": _PLACE_RULES,
    "route.start": (
        (r"\b(alternat\w+|another|different|other) (route|way|road)", "alternative"),
        (r"\b(stop\w*|on the way|missed|re-?rout\w+|recalc\w+|around|detour|short(er|cuts?)|faster|quicker|better|avoid\w*)\b", ""),
    ),
    "route.eta": (
        (r"\b(when|what time) (should|do|must|would) (i|we) (need to |have to )?(leave|head|depart)", "departure"),
        (r"\b(leave|make it|late|(on|in|have|enough) time|by|before|further|farther|longer|left|more|remain\w+|commute|until|till"
         r"|there yet|driving today)\b", ""),
    ),
    "route.traffic": ((r"\b(commute|work)\b", "default|commute"),),
    "clock": ((r"\b(until|till|left|how (long|many))\b", ""),),
    "social": ((r"\b(how|what|who|where|are you|do you)\b", "default|small_talk"),),
    "voice": (("", ""),),
}  # fmt: skip
_CALENDAR_ASSERTION_RULES: Rules = (
    (r"\b(not|no|nothing|cancel\w*|have time)\b|n't", ""),
    (r"\b(am i|i am|i'm|i be) (free|available)\b", "absent"),
    (r"\b(free|availab\w+|open\w*|clear|empty|time|room)\b", ""),
    (r"\b(do (i|we) have|(is|are) there|have i got|am i (busy|booked|scheduled)|did i have|if i have|any\w*)\b", "exists"),
)  # fmt: skip
_ASSERTION_RULES: dict[str, Rules] = {
    "calendar.query": _CALENDAR_ASSERTION_RULES,
    "calendar.free": _CALENDAR_ASSERTION_RULES,
    "weather.query": (
        (r"\b(not|no|without|stop|end|off|stay|remain|all|whole|entire|leave|safe|ok|okay|good|enough|up|down|dark|light)\b", ""),
        (r"\b(warmer|hotter)\b", "warmer"),
        (r"\b(colder|cooler)\b", "colder"),
        (r"\b(rain\w*|snow\w*|sunny|cloudy|windy|fog\w*|storm\w*|hot|cold|warm|humid|freez\w+|hail\w*|drizzl\w+|frost|overcast"
         r"|umbrella|jacket|coat|sweater|sunscreen|boots|gloves|above|below)\b", "condition"),
    ),
    "route.eta": (
        (r"\b(be|am i|running) late\b", "late"),
        (r"\b(will|can|could|would) (i|we) (still )?(make it|get|arrive|be|reach)\b.*\b(by|before|(on|in) time)\b", "on_time"),
    ),
}  # fmt: skip
_ITEM_RULES: Rules = (
    (r"\b(timers?|count ?down)\b", "timer"),
    (r"\balarms?\b", "alarm"),
    (r"\breminders?\b", "reminder"),
    (r"\b(remind\w*|alerts?|notif\w+|wake|forget|remember)\b", ""),
    (r"\b(appointments?|events?|meetings?|appts?|plans|engagements?|visits?|stops?|bookings?)\b", "event|unspecified"),
)
_SCOPE_CUE = (
    r"\b(all|every\w*|both|each|either|only|just|once|series|recurring|future|from now|clear|wipe|stop|any ?more)\b"
)
_PLURAL_ITEM = r"\b(events|meetings|appointments|reminders|alarms|timers|plans|calendar|schedule)\b"
_NEGATION_CUE = r"\b(don'?t|do not|never|no need)\b(?! (let me )?forget)"
_ROLE_CUE = (
    r"\b(before|after|during|until|till|through|except|but|not|no|instead|from|between|without|avoid\w*|near\w*|by|way"
    r"|when i|for|\w+'s)\b"
)
_WHEN_ROLE_CUE = (
    r"\b(before|after|until|till|through|except|but|not|no|instead|from|between|end\w*)\b|\d\w* ?(to|-) ?\d"
)


def add_implied_labels(dialogue: Dialogue) -> Dialogue:
    turns = (_label_turn(turn, is_first=index == 0) for index, turn in enumerate(dialogue.turns))
    return replace(dialogue, turns=tuple(turns))


def _label_turn(turn: LabelledTurn, is_first: bool) -> LabelledTurn:
    question = label_question_type(turn.text)
    tense = label_tense(turn.text)
    if turn.intents and turn.intents <= _WRITE_INTENTS:  # "can lunch be at five" is a command
        question = QuestionType.NONE
        tense = tense if tense == Tense.UNSPECIFIED else None
    labels = {"question": question or "", "tense": tense or ""}
    if question not in (None, QuestionType.YES_NO):
        labels["assertion"] = "none"
    if not turn.intents or OUT_OF_SCOPE in turn.intents:
        return replace(turn, labels={**build_labels(**labels), **turn.labels})
    text = turn.text.lower()
    frame = _remove_titles(turn)
    is_calendar = any(intent.startswith(("calendar", "reminder")) for intent in turn.intents)
    labels |= {
        "addressee": "assistant",
        "operation": _apply_intent_rules(_OPERATION_RULES, turn.intents, frame, "default"),
        "negation": "" if re.search(_NEGATION_CUE, frame) else "none",
        "item": _apply_rules(_ITEM_RULES, frame, "unspecified") if is_calendar else "",
        "scope": _label_scope(turn, frame),
        "discourse": _label_discourse(text, is_first),
    }
    if question == QuestionType.YES_NO:
        labels["assertion"] = _apply_intent_rules(_ASSERTION_RULES, turn.intents, text, "")
    if "reminder.add" in turn.intents and labels["item"] == "reminder":
        labels["item"] = "reminder|unspecified"
    spans = tuple(
        span if span.role else replace(span, role=_infer_role(span, turn)) for span in turn.spans if span.text
    )
    return replace(turn, spans=spans, labels={**build_labels(**labels), **turn.labels})


def _remove_titles(turn: LabelledTurn) -> str:
    text = turn.text
    for span in turn.spans:
        if span.name == "what.title" and span.text.lower() != "meeting":
            text = text.replace(span.text, "_")
    return text.lower()


def _apply_rules(rules: Rules, text: str, default: str) -> str:
    return next((label for pattern, label in rules if re.search(pattern, text)), default)


def _apply_intent_rules(rules: dict[str, Rules], intents: frozenset[str], text: str, default: str) -> str:
    """Return the union of the labels for each of `intents`, which is unknown if any of them is."""
    labels = [_apply_rules(rules.get(intent, ()), text, default) for intent in intents]
    return "|".join(labels) if all(labels) else ""


def _label_scope(turn: LabelledTurn, text: str) -> str:
    if turn.intents == {"calendar.cancel"}:
        if re.search(
            r"\b(everything|all (of )?(my |the )?(events|meetings|appointments|reminders|alarms|timers))\b", text
        ):
            return "all_matches" if not any("what" in span.name for span in turn.spans) else "all_matches|series"
        if re.search(_PLURAL_ITEM, text):
            return ""
    return "" if re.search(_SCOPE_CUE, text) else "unspecified"


def _label_discourse(text: str, is_first: bool) -> str:
    if re.search(r"\b(never ?mind|forget it|actually|instead|meant?|sorry|no|also|too|what about|how about)\b", text):
        return ""
    return "new" if is_first else "new|follow_up|correction"


def _infer_role(span: Span, turn: LabelledTurn) -> str:
    if "calendar.change" in turn.intents or "discourse" in turn.labels:  # the latter's reader leaves roles unknown
        return ""
    if re.search(_WHEN_ROLE_CUE if span.name.startswith("when") else _ROLE_CUE, turn.text.lower()):
        return ""
    if "what" in span.name and "reminder.add" in turn.intents:
        return "value|content"
    return "value|near|destination" if "where.near" in span.name else "value"
