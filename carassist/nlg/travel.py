"""Format travel times and estimates."""

from datetime import timedelta

from carassist.domain.route import TravelCost
from carassist.nlg.formatting import format_duration


def format_travel_time(travel: TravelCost) -> str:
    return mark_approximate(format_duration(timedelta(seconds=travel.seconds)), travel)


def mark_approximate(text: str, travel: TravelCost) -> str:
    """Prefix `text` with "about" if `travel` is a straight-line estimate."""
    return text if travel.is_by_road else f"about {text}"
