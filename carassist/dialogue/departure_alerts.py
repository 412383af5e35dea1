"""The unprompted warnings about the next stop: that it is time to leave, and that the driver will be late."""

from datetime import UTC, timedelta

from carassist.domain.events import Announcement
from carassist.domain.records import Occurrence
from carassist.nlg.formatting import format_time
from carassist.nlg.itinerary import create_knock_on_message, create_punctuality_message, format_stop_name
from carassist.nlg.message import create_message
from carassist.nlg.templates import render_message
from carassist.nlg.travel import format_travel_time
from carassist.skills.api.context import SkillContext
from carassist.skills.resolution.departures import build_lateness_key
from carassist.skills.resolution.itinerary import build_itinerary, list_timed_events

_LEAD_TIME = timedelta(minutes=2)
_MIN_REPORTED_DELAY = timedelta(minutes=2)  # a smaller one is within the error of the position and the travel time
_HORIZON = timedelta(hours=12)


def announce_departure(context: SkillContext, announcements: list[Announcement]) -> list[Occurrence]:
    """Append the warning that is due to `announcements`, and return its event in a list.

    Each warning is given once for each event and start time, also across a restart.
    """
    if not context.position or context.position_warning:
        return []
    now = context.now.astimezone(UTC)  # comparison within one zone ignores DST transitions
    events = list_timed_events(context.now, context.now + _HORIZON, context)
    upcoming = [event for event in events if event.entry.start > now]
    itinerary = build_itinerary(upcoming, context, context.position, context.now)
    if not itinerary.drives:
        return []
    stop, leg = itinerary.drives[0]
    if now + _LEAD_TIME < leg.departure_time:
        return []
    event, name = stop.event, format_stop_name(stop.event.entry)
    leave_key, lateness_key = f"leave {event.uid} {event.entry.start.timestamp()}", build_lateness_key(event)
    if leg.delay >= _MIN_REPORTED_DELAY:
        context.store.claim_once(leave_key)
        if not context.store.claim_once(lateness_key) or lateness_key in context.memory.reported_facts:
            return []
        messages = (create_punctuality_message(name, leg), create_knock_on_message(itinerary, event, leg.delay))
        announcements.append(Announcement("late", " ".join(map(render_message, filter(None, messages)))))
        return [event]
    if (context.trip and context.trip.destination == stop.place) or not context.store.claim_once(leave_key):
        return []
    message = create_message(
        "announce.leave", title=name, clock=format_time(event.entry.start), time=format_travel_time(leg.travel)
    )
    announcements.append(Announcement("leave", render_message(message)))
    return [event]
