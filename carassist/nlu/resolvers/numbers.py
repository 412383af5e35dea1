"""Normalizes the spelling of numbers in time expressions, across ASR engines and typed input."""

import re
import unicodedata

from text_to_num import alpha2digit

_UNITS_REGEX = "one|two|three|four|five|six|seven|eight|nine"
_TEENS_REGEX = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS_REGEX = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_UNIT_ORDINALS_REGEX = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
_OTHER_ORDINALS_REGEX = "tenth|eleventh|twelfth|(?:thir|four|fif|six|seven|eigh|nine)teenth|twentieth|thirtieth"
# Each number is converted separately, because "four thirty" is two numbers and "forty five" is one.
_NUMBER_PATTERN = re.compile(
    rf"\b(?:(?:{_TENS_REGEX}) (?:{_UNIT_ORDINALS_REGEX}|{_UNITS_REGEX})|{_OTHER_ORDINALS_REGEX}|{_UNIT_ORDINALS_REGEX}"
    rf"|{_TENS_REGEX}|{_TEENS_REGEX}|{_UNITS_REGEX}|zero)\b"
)
# Before a unit, "2 hundred" is a count. Otherwise it is a time on the 24-hour clock.
_HUNDREDS_PATTERN = re.compile(r"\b(?:a |(\d) )?hundred(?: and)?(?: (\d\d?))?(?= (?:min|sec|day|week|business|times))")
_SUBSTITUTIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<![a-z])([ap])\.? ?m\b\.?", r" \1m "),
        (r"(?<=\d);(?=[0-5]\d\b)", ":"),
        (r"(?<=\d)([ap])\b", r" \1m "),
        (r"(?<=[\dm])\s*,\s*(?=\d[\d:]*\s*(?:[ap]m)?\s*,?\s*and\b)", " and "),
        (r"o['\u2019 ]?\s?clock", " oclock "),
        (r"['\u2019]s\b|['\u2019]", ""),
        (r"(?<=[a-z])-(?=[a-z])|(?<=\d)-(?=[a-z])", " "),
        (r"(?<=\d)(?=h(?:ours?|rs?)?\b|min|sec)", " "),
        (r"(?<!\d)[.:]|[.:](?!\d)|[^\w\s.:/;\u2013-]", " "),
        (r"\b(?:um+|uh+|er+m?|like)\b", " "),
        (r"\s+", " "),
    ]
]


def normalize_numbers(text: str) -> str:
    """Lowercase `text` and convert number words to digits.

    "Seven oh five P.M." becomes "7 05 pm", and "the twenty-second" becomes "the 22nd".
    """
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, replacement in _SUBSTITUTIONS:
        text = pattern.sub(replacement, text)
    text = _NUMBER_PATTERN.sub(lambda match: alpha2digit(match[0], "en", threshold=0), text)
    text = re.sub(r"\b2 thousand (?:and )?(\d\d)\b", r"20\1", text)
    text = _HUNDREDS_PATTERN.sub(lambda match: str(100 * int(match[1] or 1) + int(match[2] or 0)), text)
    text = re.sub(r"\b(\d{1,2}) hundred(?: hours)?\b", r"\1:00", text)
    text = re.sub(r"\b(?:oh|o|0) (\d)\b", r"0\1", text)
    return re.sub(r"(?<=\d) 0(?= [ap]m\b|$)", ":00", text.strip())  # "ten zero am"
