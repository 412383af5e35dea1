"""Labels for places and their status that depend on the store, the region or the opening hours."""

from datetime import datetime, timedelta

from carassist.config.region import uses_american_conventions
from carassist.domain.records import Place
from carassist.domain.route import TravelCost
from carassist.navigation.opening_hours import get_opening_status
from carassist.nlg.distances import format_distance
from carassist.nlg.formatting import format_datetime, format_time, truncate_words
from carassist.nlg.travel import mark_approximate
from carassist.skills.api.context import SkillContext

_BRITISH_TERMS = {"gas station": "petrol station"}
_AMERICAN_TERMS = {"car park": "parking lot", "toilet": "restroom", "cash machine": "ATM"}


def format_place_name(place: Place, context: SkillContext) -> str:
    label = context.store.places.format_label(place)
    return (
        truncate_words(label, 7)
        if place.label or place.name or place.brand
        else truncate_words(f"the {localize_category_label(label, context)}", 9)
    )


def format_street_location(place: Place) -> str:
    """Return "at <address>" or "on <street>", or "" if `place` has neither."""
    return f"at {place.address}" if place.address else f"on {place.street}" if place.street else ""


def localize_category_label(description: str, context: SkillContext) -> str:
    """Replace the category at the start of `description` with the time zone's regional term."""
    terms = _AMERICAN_TERMS if uses_american_conventions(context.now.tzinfo) else _BRITISH_TERMS
    term = next(filter(description.startswith, terms), None)
    return description.replace(term, terms[term], 1) if term else description


def format_travel_distance(travel: TravelCost, context: SkillContext) -> str:
    return mark_approximate(format_distance(travel.metres, context.units), travel)


def format_until(until: datetime | None, since: datetime, context: SkillContext) -> str:
    """Return " until <time>", with the day unless it is the day or night of `since`; "" for None."""
    if until is None:
        return ""
    same_day = until.date() == since.date() or (until - since < timedelta(hours=18) and until.hour < 4)
    return f" until {format_time(until) if same_day else format_datetime(until, context.today)}"


def format_closed_status(place: Place, moment: datetime, context: SkillContext) -> str:
    """Return text such as "closed until noon", or "" unless `place` is known to be closed at `moment`."""
    hours = get_opening_status(place, moment)
    return f"closed{format_until(hours.until, moment, context)}" if hours.is_open is False else ""


def format_open_status(place: Place, moment: datetime, context: SkillContext) -> str:
    """Return text such as "open until 10 pm" for a list item."""
    hours = get_opening_status(place, moment)
    if hours.is_open:
        return f"open{format_until(hours.until, moment, context) or ' 24 hours'}"
    return format_closed_status(place, moment, context) or "hours unknown"
