"""Text normalization for TTS: expands phone numbers, times, units, dates and abbreviations."""

import re
from collections.abc import Callable

_STREETS = {
    "St": "Street", "Ave": "Avenue", "Av": "Avenue", "Rd": "Road", "Blvd": "Boulevard", "Dr": "Drive", "Ln": "Lane",
    "Ct": "Court", "Pl": "Place", "Sq": "Square", "Hwy": "Highway", "Pkwy": "Parkway", "Fwy": "Freeway",
    "Expy": "Expressway", "Cres": "Crescent", "Ter": "Terrace", "Cir": "Circle", "Rte": "Route", "Ste": "Suite",
}  # fmt: skip
_TITLES = {"St": "Saint", "Dr": "Doctor", "Mt": "Mount", "Ft": "Fort", "Mr": "Mister", "Mrs": "Missus", "Ms": "Miz"}
_COMPASS = {"N": "North", "S": "South", "E": "East", "W": "West"}
_UNITS = {
    "km/h": "kilometre per hour", "mph": "mile per hour", "m/s": "metre per second", "km": "kilometre", "mi": "mile",
    "mm": "millimetre", "cm": "centimetre", "m": "metre", "ft": "foot", "yd": "yard", "min": "minute",
    "mins": "minute", "h": "hour", "hr": "hour", "hrs": "hour", "°C": "degree", "°F": "degree", "°": "degree",
}  # fmt: skip
_DIGITS = ["oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_NON_NAME_WORDS = "On|At|To|In|Near|With|From|See|Call|Meet|Visit|The|Your|Take"
_PHONE_PATTERN = r"(?<![\w.:,])(?!\d{4}-\d\d-\d\d)[+(]?\d{1,12}(?:\)?[ -]?\(?\d{2,8}|[ -]\(0\) ?\d+){1,5}(?![\w:]|\.\d)"
_PERIOD = r"(?:\.(?!$| [A-Z]))?"  # an abbreviation's period, unless it also ends the sentence


def _expand_phone_number(match: re.Match[str]) -> str:
    groups = re.findall(r"\d+", match[0])
    if sum(map(len, groups)) < 7:
        return match[0]
    groups = [part for group in groups for part in re.findall(r"^\d{5}$|\d{1,4}$|\d{3}", group)]
    replacement = ", ".join(" ".join(_DIGITS[int(digit)] for digit in group) for group in groups)
    return f"plus {replacement}" if match[0].startswith("+") else replacement


def _expand_time(match: re.Match[str]) -> str:
    hour, minute, meridiem = int(match["hour"]), int(match["minute"] or 0), match["meridiem"]
    if not meridiem and match["minute"] is None:
        return match[0]
    minutes = f" oh {minute}" if 0 < minute < 10 else f" {minute}" if minute else ""
    if meridiem:  # voices pronounce lowercase "am" as the verb
        return f"{hour}{minutes} {meridiem.upper()}M"
    return f"{hour}{minutes}" if minute else f"{hour} hundred" if hour > 12 else f"{hour} o'clock"


def _expand_unit(match: re.Match[str]) -> str:
    first, _, rest = _UNITS[match[2]].partition(" ")
    if match[1] != "1":
        first = "feet" if first == "foot" else f"{first}s"
    return f"{match[1]} {first} {rest}".rstrip()


def _expand_ordinal(match: re.Match[str]) -> str:
    day = int(match[2])
    return f"{match[1]} {day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def _expand_compass_direction(match: re.Match[str]) -> str:
    return "".join(_COMPASS[letter] for letter in match.groups() if letter).capitalize()


def _expand_abbreviation(match: re.Match[str]) -> str:
    """Expand a street suffix or title. "St" and "Dr" are street suffixes after a name, and titles before one."""
    abbreviation, before, after = match[1], match.string[: match.start()], match.string[match.end() :]
    follows_name = re.search(rf"\b(?!(?:{_NON_NAME_WORDS}) )(?:[A-Z][\w']*|\d+(?:st|nd|rd|th)) $", before)
    if abbreviation in _TITLES and re.match(" [A-Z]", after) and not (follows_name and abbreviation in _STREETS):
        return _TITLES[abbreviation]
    ends_sentence = match[0].endswith(".") and re.match("$| [A-Z]", after)
    return _STREETS.get(abbreviation, abbreviation) + ("." if ends_sentence else "")


_TIME_PATTERN = (
    rf"\b(?P<hour>[01]?\d|2[0-4])(?::(?P<minute>[0-5]\d))?"
    rf"(?: ?(?P<meridiem>[apAP])\.?[mM]\b{_PERIOD}|\b)"
)
_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"[\x00-\x1f\x7f-\x9f<>\[\]{}*_|~^`\\\U0001f000-\U0001faff\u2600-\u27bf\ufe0f]", " "),
    (_PHONE_PATTERN, _expand_phone_number),
    (r"(?<=\d) ?\u2013 ?(?=\d)|(?<=[ap]m) ?[\u2013-] ?(?=\d)|(?<=\d)-(?=\d\d?(?::\d\d)? ?(?:[ap]m\b|°))", " to "),
    (r"(?<![\w)])[-\u2212](?=\d)", "minus "),
    (_TIME_PATTERN, _expand_time),
    (rf"(?<![\w.])(\d+(?:\.\d+)?) ?({'|'.join(_UNITS)})(?![\w/])", _expand_unit),
    (rf"\b({_MONTHS}) (\d\d?)\b(?![:.]\d| [AP]M| o'clock)", _expand_ordinal),
    (
        r"(?:(?<=\d )|(?<=\bon )|(?<=\bonto ))([NSEW])([EW]?)\b\.?(?= [A-Z\d])|\b([NS])([EW])\b(?=[.,]|$)",
        _expand_compass_direction,
    ),
    (rf"\b({'|'.join(_STREETS | _TITLES)})\b(?!['\u2019])\.?", _expand_abbreviation),
    (r"\b(I|US)-(?=\d)", lambda match: "Interstate " if match[1] == "I" else "U S "),
    (r"\b24/7\b", "24 hours a day"),
    (r" ?%", " percent"),
    (r" ?& ?", " and "),
    (r"#(?=\d)", "number "),
    (r"\s+", " "),
]


def normalize_for_tts(text: str) -> str:
    """Return `text` as one line, with each rule in _RULES applied in order."""
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text)
    return text.strip()
