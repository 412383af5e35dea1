"""Convert written forms to streaming ASR output: "at 7:05 p.m." becomes "at seven oh five p m"."""

import re
from random import Random

from num2words import num2words

from carassist.training.data.augmentation import apply_edits
from carassist.training.data.examples import LabelledTurn

_NUMERIC_PATTERN = re.compile(
    r"(?P<hour>\d{1,2}):(?P<minute>\d\d)|(?P<ordinal>\d{1,3})(?:st|nd|rd|th)\b|(?P<number>\d{1,9})"
    r"|(?:(?<=\d)|(?<=\d ))(?P<half>[ap])\.?m\b\.?",
    re.IGNORECASE,
)


def verbalize_numbers(turn: LabelledTurn, rng: Random) -> LabelledTurn:
    """Spell out numbers and times. Case and punctuation are kept, because the tokenizer discards them."""
    text, edits = turn.text, []
    for match in _NUMERIC_PATTERN.finditer(text):
        prefix = " " if text[: match.start()][-1:].isalpha() else ""
        suffix = " " if text[match.end() :][:1].isalnum() else ""
        edits.append((*match.span(), prefix + _verbalize_match(match, rng) + suffix))
    return apply_edits(turn, edits)


def drop_apostrophes(turn: LabelledTurn) -> LabelledTurn:
    return apply_edits(turn, [(*match.span(), "") for match in re.finditer("['\u2019]", turn.text)])


def _verbalize_match(match: re.Match[str], rng: Random) -> str:
    if match["half"]:
        return match["half"].lower() + rng.choice((" m", " m", "m"))
    if match["ordinal"]:
        return _spell_number(match["ordinal"], "ordinal")
    if match["number"]:
        return _spell_number(match["number"], "year" if len(match["number"]) == 4 else "cardinal")
    if match["minute"] == "00":
        return _spell_number(match["hour"]) + rng.choice(("", " o'clock"))
    return (
        f"{_spell_number(match['hour'])} {'oh ' if match['minute'][0] == '0' else ''}{_spell_number(match['minute'])}"
    )


def _spell_number(digits: str, form: str = "cardinal") -> str:
    return str(num2words(int(digits), to=form)).replace("-", " ").replace(",", "")
