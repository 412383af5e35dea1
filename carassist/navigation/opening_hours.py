"""Evaluation of OpenStreetMap `opening_hours` values."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache, lru_cache
from importlib.resources import files

import opening_hours
from opening_hours import OpeningHours, State

from carassist.core.geo import Point
from carassist.domain.records import Place
from carassist.storage.places.locality import Locality, find_locality

_LOOKAHEAD_DAYS = 366
_WINDOW_DAYS = 6  # with the preceding day, whose hours may run past midnight, each weekday occurs once
_WEEKDAYS = ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su")
_HOLIDAY_PATTERN = re.compile(r"\bPH\b(?: ?([-+]\d{1,3}) days?)?")
_SOLAR_PATTERN = re.compile("sunrise|sunset|dawn|dusk")


@dataclass(frozen=True)
class OpeningStatus:
    is_open: bool | None  # None: unknown
    until: datetime | None = None  # in the place's time zone; None: no change within a year


def get_place_timezone(place: Place, default: tzinfo | None) -> tzinfo | None:
    return locality.zone if (locality := find_locality(place.point)) else default


def get_opening_status(place: Place, moment: datetime) -> OpeningStatus:
    """Return whether `place` is open at `moment`, and when that next changes."""
    if not place.hours:
        return OpeningStatus(None)
    zone = get_place_timezone(place, moment.tzinfo)
    states = _iter_states(place, moment.astimezone(zone).replace(tzinfo=None))
    _, current_state = next(states)
    if current_state == State.UNKNOWN:
        return OpeningStatus(None)
    until = next((start.replace(tzinfo=zone) for start, state in states if state != current_state), None)
    return OpeningStatus(current_state == State.OPEN, until)


def _iter_states(place: Place, start: datetime) -> Iterator[tuple[datetime, State]]:
    """Yield (start time, state) for the intervals from the local time `start`."""
    locality, midnight = find_locality(place.point), datetime.combine(start, time())
    holidays = _load_holidays(locality) if locality and "PH" in place.hours else ()
    window_days = _WINDOW_DAYS if "PH" in place.hours else _LOOKAHEAD_DAYS
    solar_position = (place.point, locality) if _SOLAR_PATTERN.search(place.hours) else (None, None)
    for day_offset in range(0, _LOOKAHEAD_DAYS, window_days):
        window_start = max(start, midnight + timedelta(day_offset))
        hours = _parse_opening_hours(_substitute_holidays(place.hours, window_start.date(), holidays), *solar_position)
        if hours is None:
            yield window_start, State.UNKNOWN
            return
        for begin, _, state, comment in hours.intervals(window_start, midnight + timedelta(day_offset + window_days)):
            # An open interval with a comment, such as "by appointment", counts as unknown.
            yield begin.replace(tzinfo=None), State.UNKNOWN if comment and state == State.OPEN else state


def _substitute_holidays(text: str, first_day: date, holidays: Container[date]) -> str:
    """Replace each PH in `text` with the weekdays that it selects in the window from `first_day`.

    opening-hours-py accepts no holiday calendar, and its own omits a holiday that is observed on another day.
    """
    days = [first_day + timedelta(offset) for offset in range(-1, _WINDOW_DAYS)]

    def format_weekdays(match: re.Match[str]) -> str:
        offset = timedelta(int(match[1] or 0))
        return ",".join(_WEEKDAYS[day.weekday()] for day in days if day - offset in holidays) or match[0]

    return _HOLIDAY_PATTERN.sub(format_weekdays, text)


@cache
def _load_holidays(locality: Locality) -> Container[date]:
    from holidays import country_holidays

    rows = [line.split("\t") for line in files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8").splitlines()]
    country = next((row[0] for row in rows if row[2:3] == [locality.zone.key]), "")
    if country == "US":  # state holidays and substitute days close government offices, but few shops
        return country_holidays(country, observed=False)
    try:
        national_holidays = country_holidays(country)
    except NotImplementedError:
        return ()
    return country_holidays(country, subdiv=national_holidays.subdivisions_aliases.get(locality.region))


@lru_cache(maxsize=1024)
def _parse_opening_hours(text: str, point: Point | None, locality: Locality | None) -> OpeningHours | None:
    if not opening_hours.validate(text):
        return None
    return OpeningHours(text, timezone=locality.zone if locality else None, coords=point, auto_country=False)
