"""Find the dates, times and durations in a text, with keys that match those of a program's values."""

# ruff: noqa: E501
import re
from collections.abc import Iterator
from dataclasses import dataclass

from carassist.training.data.corpora.smcalflow.values import MONTHS, WEEKDAYS, format_clock_key

_HOURS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_MINUTES = {"fifteen": 15, "thirty": 30, "forty five": 45}
_HOUR = rf"(?:\d\d?|{'|'.join(_HOURS)})"
_COUNT = (
    rf"(?:\d+(?:\. ?\d+| 1/2)?|\. ?\d+|(?:twenty|forty)[ -]five|fifteen|twenty|thirty|forty|fifty|sixty|ninety|{_HOUR})"
)
_HALF = r"(?: and (?:a )?half)?"
_AMOUNT = (
    rf"(?:(?:an? )?half(?: of)?(?: an?)?|a (?:couple|few)(?: of)?|an?(?: extra| additional)?|another(?: half(?: an)?| {_COUNT})?"
    rf"|{_COUNT}{_HALF})[ -]*(?:more |extra )?(?:hours?|hrs?|minutes?|mins?|days?|weeks?|months?|nights?)\b{_HALF}"
)
_MERIDIEM = r"(?:[ap]\.? ?m\b|o'? ?clock\b(?: [ap]m\b)?)"
_MODIFIER = r"(?:(?:this|next|last|coming|upcoming|the (?:following|next)|following) )"
_WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)}|mon|tues?|wed|weds|thur?s?|fri|sat|sun(?= at|\. at))"
_MONTH = rf"(?:{'|'.join(MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b(?!:| ?[ap]\.? ?m\b)"
_YEAR = r"(?:,? 20[12]\d\b)?"
_HOLIDAY = r"christmas(?: eve| day)?|thanksgiving|halloween|easter|new year'?s(?: eve| day)?|(?:valentine'?s|labor|memorial) day"
# Earlier patterns take precedence.
_PATTERNS = tuple(
    (kind, re.compile(rf"(?<![\w:'])(?:{pattern})(?![\w:])", re.IGNORECASE))
    for kind, pattern in (
        ("date", r"(?:the )?day after tomorrow|(?:the )?next (?:\w+|couple of) (?:days|weeks|months)"),
        ("duration", rf"{_AMOUNT}(?: (?:and )?{_COUNT} min(?:ute)?s?)?|all[ -]day(?: long)?|the (?:whole|entire) day"),
        ("date", rf"{_MONTH}\.? (?:the )?{_DAY}{_YEAR}|(?:the )?{_DAY} (?:of )?{_MONTH}{_YEAR}|\d\d?/\d\d?(?:/\d+)?"),
        ("date", rf"(?:the )?\d\d?(?:st|nd|rd|th)(?! (?:one|option|event|meeting|street|floor))|{_MODIFIER}*{_WEEKDAY}(?:'?s)?"),
        ("date", rf"(?:today|tomm?orr?ow|yesterday)(?:'?s)?|{_MODIFIER}+(?:week ?end|week|month|year|{_MONTH})(?:'?s)?"),
        ("date", rf"the weekend|{_HOLIDAY}|(?<=in )may|{'|'.join(month for month in MONTHS if month != 'may')}"),
        ("time", rf"\d\d?(?:[:;.] ?\d\d)(?: ?{_MERIDIEM})?|{_HOUR}(?:[ -](?:{'|'.join(_MINUTES)})| ?\d\d)? ?{_MERIDIEM}"),
        ("time", r"(?:12 )?(?:noon|midnight|midday)"),
        ("time", r"(?:this |early |late |last |(?<!good )(?:in the )?)(?:morning|afternoon|evening|night)(?:'s)?|tonight(?:'?s)?"),
        ("number", rf"\d{{3,4}}|(?<!that )(?<!the )(?<!this ){_HOUR}(?:[ -](?:{'|'.join(_MINUTES)}))?"),
    )
)  # fmt: skip


@dataclass(frozen=True)
class Mention:
    kind: str  # date, time, duration, or number (a day, an hour or neither)
    start: int
    end: int
    keys: frozenset[str]


def find_mentions(text: str) -> list[Mention]:
    mentions = []
    for kind, pattern in _PATTERNS:
        for match in pattern.finditer(text):
            mentions.append(Mention(kind, *match.span(), frozenset(_iter_keys(kind, match[0].lower()))))
            text = mask_text(text, *match.span())
    return sorted(mentions, key=lambda mention: mention.start)


def mask_text(text: str, start: int, end: int) -> str:
    """Replace the slice with filler of the same length, so that no other pattern matches it."""
    return text[:start] + "#" * (end - start) + text[end:]


def _iter_keys(kind: str, text: str) -> Iterator[str]:
    if kind in ("date", "number"):
        yield from (f"day {int(day)}" for day in re.findall(r"(?<!\d)\d\d?(?!\d)", text))
    if kind == "date":
        prefixes = {word[:3] for word in re.findall(r"[a-z]+", text) if word != "month"}
        yield from (name for name in (*WEEKDAYS, *MONTHS, "today", "tomorrow", "yesterday") if name[:3] in prefixes)
        yield from re.findall(r"weekend|week|month|year", text)
        if re.search(_HOLIDAY, text):
            yield "holiday"
    elif kind in ("time", "number"):
        if "tonight" in text:
            yield from ("night", "evening", "today")
        elif re.search(r"\b(?:noon|midnight|midday)", text):
            yield format_clock_key(12, 0)
        elif part := re.search(r"morning|afternoon|evening|night", text):
            yield part[0]
        elif digits := re.match(r"(\d\d??)(?:[:;. ]*(\d\d))?(?!\d)", text):
            yield format_clock_key(int(digits[1]), int(digits[2] or 0))
        elif hour := re.match("|".join(_HOURS), text):
            minute = next((value for words, value in _MINUTES.items() if words in text), 0)
            yield format_clock_key(_HOURS.index(hour[0]) + 1, minute)
