"""The grammar for durations in hours, minutes and seconds."""

import re
from datetime import timedelta

from carassist.nlu.resolvers.dates import COUNT_REGEX, parse_count

_AMOUNT_REGEX = rf"(?:(?:\d+\.\d+|{COUNT_REGEX})(?: and a half)?|half(?: an?)?|(?:a |3 )?quarters?(?: of an)?|a half)"
_HOURS_REGEX = rf"({_AMOUNT_REGEX}) (?:more |extra )?(?:hours?|hrs?|h)\b( and a half| and a quarter)?"
_MINUTES_REGEX = rf"({COUNT_REGEX})( and a half)? (?:more |extra )?min(?:ute)?s?( and a half)?"
_SECONDS_REGEX = r"(\d{1,3}) sec(?:ond)?s?"
DURATION_REGEX = (
    rf"(?:{_HOURS_REGEX}(?: (?:and )?{_MINUTES_REGEX})?|{_MINUTES_REGEX}(?: (?:and )?{_SECONDS_REGEX})?"
    rf"|{_SECONDS_REGEX})"
)
_MAX_HOURS = 9999


def parse_duration(text: str) -> timedelta:
    """Return the sum of the amounts in a `DURATION_REGEX` match."""
    minutes = sum(parse_count(count) + 0.5 * any(halves) for count, *halves in re.findall(_MINUTES_REGEX, text))
    for amount, fraction in re.findall(_HOURS_REGEX, text):
        base_amount = amount.removesuffix(" and a half")
        extra_hours = 0.5 * (base_amount != amount or "half" in fraction) + 0.25 * ("quarter" in fraction)
        minutes += round(60 * min(_parse_hours(base_amount) + extra_hours, _MAX_HOURS))
    return timedelta(minutes=minutes, seconds=sum(map(int, re.findall(_SECONDS_REGEX, text))))


def _parse_hours(amount: str) -> float:
    if "quarter" in amount:
        return 0.75 if amount.startswith("3") else 0.25
    if "half" in amount:
        return 0.5
    return float(amount) if amount[0].isdigit() else parse_count(amount)
