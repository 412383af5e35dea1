"""Messages about the legs of an itinerary."""

import re
from datetime import date, timedelta

from carassist.domain.itinerary import Itinerary, Leg
from carassist.domain.records import CalendarEntry, Occurrence
from carassist.nlg.formatting import format_day, format_duration, format_time, truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.nlg.travel import mark_approximate

_SUBTITLE_PATTERN = re.compile(r" [-\u2013\u2014|] | \(")


def format_stop_name(entry: CalendarEntry) -> str:
    """Format the title without its subtitle: "Mr. Bell" for "Mr. Bell - boiler service"."""
    return truncate_words(_SUBTITLE_PATTERN.split(entry.title)[0], 5) or "an untitled event"


def format_departure_time(leg: Leg, today: date) -> str:
    """Format the departure as "at 8:19 am", preceded by its day if that is not the day of the arrival."""
    day = leg.departure_time.date()
    prefix = "" if day == leg.due_time.date() else f"{format_day(day, today)} "
    return f"{prefix}at {mark_approximate(format_time(leg.departure_time), leg.travel)}"


def create_knock_on_message(itinerary: Itinerary, event: Occurrence, delay: timedelta) -> ResponseMessage | None:
    """Name the later stops that start late if `event` starts `delay` late, or return None if there is none."""
    names = [format_stop_name(stop.event.entry) for stop in itinerary.list_affected_stops(event, delay)]
    return create_message("day.knock_on", *names) if names else None


def create_punctuality_message(name: str, leg: Leg) -> ResponseMessage:
    """Report the minutes to spare after the margin, or the minutes late."""
    values = {"name": name, "due": format_time(leg.due_time)}
    if leg.delay:
        return create_message("day.late", late=format_duration(leg.delay), **values)
    if leg.slack and leg.slack > timedelta():
        return create_message("day.spare", spare=format_duration(leg.slack), **values)
    return create_message("day.just_in_time", **values)
