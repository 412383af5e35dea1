"""The weighted grammar of each expected answer: how it may be spoken, and its canonical text.

Probabilities are priors that were estimated by hand. The forms of one phrase each get its whole probability.
"""

import calendar
from collections.abc import Iterable
from dataclasses import dataclass

from carassist.domain.expectation import AnswerType, Expectation


@dataclass(frozen=True)
class Phrase:
    text: str  # its part of the canonical text, with any leading space
    forms: tuple[str, ...]  # as a recognizer may write it; "" makes the phrase optional
    probability: float = 1.0


type Alternatives = tuple[Phrase, ...]
type Rule = tuple[Alternatives, ...]  # a sequence

_UNITS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


def _spell_number(number: int) -> tuple[str, str]:
    """Return `number`, which is below 100, in digits and in words."""
    words = _UNITS[number] if number < 20 else f"{_TENS[number // 10]} {_UNITS[number % 10]}".removesuffix(" zero")
    return str(number), words


def _create_phrase(forms: str, probability: float = 1.0) -> Phrase:
    """Create a phrase from `forms` separated by "|". The first is the canonical text."""
    return Phrase(f" {forms.partition('|')[0]}", tuple(forms.split("|")), probability)


def _create_phrases(texts: Iterable[str], probability: float) -> Alternatives:
    return tuple(_create_phrase(text, probability) for text in texts)


def _create_filler(forms: str, probability: float) -> Alternatives:
    """Create optional words that add nothing to the canonical text."""
    return Phrase("", ("",)), Phrase("", tuple(forms.split("|")), probability)


def _weight_rule(probability: float, *sequence: Alternatives) -> Rule:
    return (Phrase("", ("",), probability),), *sequence


def _create_minute(minute: int) -> Phrase:
    digits, words = _spell_number(minute)
    if not minute:
        return Phrase(":00", ("", "00", "o'clock"), 0.35)
    forms = (f"0{digits}", f"oh {words}") if minute < 10 else (digits, words)
    probability = 0.0015 if minute % 5 else 0.01 if minute % 15 else 0.15 if minute % 30 else 0.25
    return Phrase(f":{minute:02}", forms, probability)


def _create_length(count: int, unit: str, probability: float) -> Phrase:
    return _create_phrase("|".join(f"{form} {unit}" for form in _spell_number(count)), probability)


def _create_ordinal(number: int) -> Phrase:
    word = _ORDINALS[number - 1]
    numbered = "|".join(f"number {form}" for form in _spell_number(number))
    return _create_phrase(f"the {word} one|the {word}|{word} one|{word}|{numbered}", 0.15 if number <= 3 else 0.01)


_HESITATION = _create_filler("uh|um|oh|ah|er|hmm|well|okay|so", 0.1)
_LEAD_IN = _create_filler(
    "how about|what about|let's do|let's say|let's go with|let's try|make it|maybe|say|i'd like|i would like|i want"
    "|can we do|i think|probably|it's|for",
    0.01,
)
_LEAD_OUT = _create_filler(
    "please|thanks|thank you|then|works|works for me|is good|is fine|would be good|would be great|would work"
    "|if possible",
    0.02,
)
_WEEKDAYS = tuple(calendar.Day(index).name.title() for index in range(7))
_DAY = (
    _create_filler("on", 0.2),
    (
        *_create_phrases((*_WEEKDAYS, "tomorrow"), 0.1),
        _create_phrase("today", 0.02),  # the decoder's own language model favours it over the weekdays
        *_create_phrases((f"{which} {day}" for which in ("this", "next") for day in _WEEKDAYS), 0.005),
        *_create_phrases((f"every {day}" for day in _WEEKDAYS), 0.001),
        *_create_phrases(("the day after tomorrow", "tonight", "next week", "this weekend"), 0.005),
    ),
)
_DAY_PERIOD = (Phrase("", ("",)), *_create_phrases(("morning", "afternoon", "evening", "night"), 0.01))
_HOUR = tuple(Phrase(f" {hour}", _spell_number(hour), 1 / 12) for hour in range(1, 13))
_MERIDIEM = (
    Phrase("", ("",), 0.3),
    Phrase(" am", ("a m", "in the morning"), 0.35),
    Phrase(" pm", ("p m", "in the afternoon", "in the evening"), 0.35),
)
_AT = (Phrase(" at", ("",)), Phrase(" at", ("at", "around", "about"), 0.2))
_TIME = (_AT, _HOUR, tuple(map(_create_minute, range(60))), _MERIDIEM)
_HOUR_FRACTION = _create_phrases(("half past", "quarter past|a quarter past", "quarter to|a quarter to"), 0.02)
_RELATIVE_TIME = (_AT, _HOUR_FRACTION, _HOUR, _MERIDIEM)
_NOON = _create_phrase("at noon|noon|midday|twelve noon|12 noon", 0.03)
_NAMED_TIME = ((_NOON, *_create_phrases(("at midnight|midnight", "all day"), 0.005)),)
_DURATION = (
    *(_create_length(count, "minutes", 0.003 if count % 5 else 0.03) for count in range(2, 100)),
    *(_create_length(count, "hours", 0.1 / count) for count in range(2, 13)),
    *_create_phrases(("an hour|one hour|1 hour", "half an hour|a half hour", "an hour and a half", "all day"), 0.1),
)
_YES = (_create_phrase("yes|yeah|yep|yup|sure|okay|ok|correct|that's right|go ahead|do it", 0.45),)
_NO = (_create_phrase("no|nope|nah", 0.45),)
_CONTROL = _create_phrases(("never mind", "cancel", "stop", "repeat|repeat that", "undo|undo that", "forget it"), 0.005)
_ORDINAL = tuple(_create_ordinal(number) for number in range(1, len(_ORDINALS) + 1))


def build_answer_rules(expectation: Expectation, wake_phrase: str = "") -> tuple[Rule, ...]:
    """Return the alternative rules for `expectation`; none if its answers cannot be enumerated."""
    match expectation.answer_type:
        case AnswerType.DAY:
            rules = _build_schedule_rules(day_probability=0.8, time_probability=0.05)
        case AnswerType.TIME:
            rules = _build_schedule_rules(day_probability=0.02, time_probability=0.9)
        case AnswerType.DURATION:
            rules = [(_LEAD_IN, _DURATION), _weight_rule(0.01, _NO)]
        case AnswerType.YES_NO:
            rules = [(_YES + _NO,), _weight_rule(0.05, _NO, *_DAY), _weight_rule(0.05, _NO, *_TIME)]
        case AnswerType.CHOICE:
            others = _create_phrases(("the last one|the last|last one", "more", "neither", "both", "all of them"), 0.02)
            rules = [(_ORDINAL + others + _create_phrases(expectation.choices, 0.1),), _weight_rule(0.1, _YES + _NO)]
        case AnswerType.REQUEST:
            rules = _build_request_rules()
        case AnswerType.OPEN:
            return ()
    opening = (_create_filler(wake_phrase, 1.0), _HESITATION) if wake_phrase else (_HESITATION,)
    return tuple((*opening, *rule, _LEAD_OUT) for rule in (*rules, (_CONTROL,)))


def _build_schedule_rules(day_probability: float, time_probability: float) -> list[Rule]:
    return [
        _weight_rule(day_probability, _LEAD_IN, *_DAY, _DAY_PERIOD),
        *(_weight_rule(time_probability, _LEAD_IN, *time) for time in (_TIME, _RELATIVE_TIME, _NAMED_TIME)),
        *(_weight_rule(0.1, _LEAD_IN, *_DAY, *time) for time in (_TIME, _NAMED_TIME)),
        _weight_rule(0.03, _LEAD_IN, *_TIME, *_DAY),
        _weight_rule(0.01, _NO),
    ]


def _build_request_rules() -> list[Rule]:
    """Return frequent requests that are harmless if misrecognized: each is a query, or leads to a question."""
    greeting = _create_filler("hi|hello|hey|yes|yeah", 0.2)
    wish = _create_filler("i'd like to|i would like to|i want to|i need to|can you|could you|can i|please", 1.0)
    verb = (_create_phrase("schedule|book|make|set up|add|create"),)
    item = _create_phrases(("an appointment|a new appointment", "a meeting|a new meeting", "an event|a new event"), 0.3)
    category = _create_phrases(("gas station", "parking lot", "restaurant", "coffee shop", "charging station"), 0.2)
    day = (Phrase("", ("",)), *_create_phrases(("today", "tomorrow"), 0.3))
    question = (
        "what's the weather|what is the weather|what's the weather like|how's the weather",
        "what's on my calendar|what is on my calendar|what's my schedule|what is my schedule",
        "will it rain|is it going to rain",
    )
    other = ("what time is it|what's the time", "how's the traffic|how is the traffic", "where am I", "help")
    return [
        _weight_rule(0.1, greeting, wish, verb, item),
        _weight_rule(0.03, greeting, wish, (_create_phrase("set a reminder|add a reminder|create a reminder"),)),
        _weight_rule(0.05, wish, (_create_phrase("find a|find me a|find the nearest|where's the nearest"),), category),
        (_create_phrases(question, 0.03), day),
        (_create_phrases(other, 0.02),),
    ]


def list_spoken_phrases(rules: Iterable[Rule]) -> list[str]:
    """Return the forms of `rules` that have no digits, in lower case, for a recognizer that recombines phrases."""
    phrases = (phrase for rule in rules for alternatives in rule for phrase in alternatives)
    forms = {form.lower() for phrase in phrases for form in phrase.forms}
    return sorted(form for form in forms if form and not any(map(str.isdigit, form)))
