"""Detects overlaps and insufficient travel time for an entry that is about to be saved."""

from datetime import datetime, timedelta

from carassist.domain.records import CalendarEntry, Occurrence
from carassist.nlg.events import format_event_time, format_start_time, format_title
from carassist.nlg.formatting import format_duration
from carassist.nlg.itinerary import format_stop_name
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.calendar.writing.scheduling import expand_start_times
from carassist.skills.resolution.geocoding import find_venue
from carassist.skills.resolution.itinerary import find_connections

_CONFLICT_CHECK_OCCURRENCE_COUNT = 12
_DELAY_TOLERANCE = timedelta(minutes=1)


def find_conflicts(entry: CalendarEntry, context: SkillContext, uid: str = "") -> list[ResponseMessage]:
    """Return warnings for an overlap, or for insufficient travel time between it and the adjacent stops.

    `uid` identifies the event being changed, which is excluded.
    """
    if entry.reminder or entry.all_day:
        return []
    for start in (
        expand_start_times(entry, _CONFLICT_CHECK_OCCURRENCE_COUNT) if entry.rule and not uid else [entry.start]
    ):
        for other in find_overlapping_events(start, start + (entry.end - entry.start), context, uid):
            time_text = (
                format_start_time(other.entry)
                if start == entry.start
                else format_event_time(other.entry, context.today)
            )
            return [create_message("event.clash", title=format_title(other.entry, 5), when=time_text)]
    return _check_travel_time(entry, context, uid)


def find_overlapping_events(start: datetime, end: datetime, context: SkillContext, uid: str) -> list[Occurrence]:
    """Return the busy events that overlap `start` to `end`, excluding the event `uid`."""
    return [
        occurrence
        for occurrence in context.get_events(start, end)
        if occurrence.busy and occurrence.uid != uid and occurrence.entry.end > start
    ]


def _check_travel_time(entry: CalendarEntry, context: SkillContext, uid: str) -> list[ResponseMessage]:
    """Return warnings if the driver cannot reach `entry` from the previous stop, or the next stop from `entry`."""
    if not (venue := find_venue(entry, context)):
        return []
    previous, following = find_connections(venue, entry.start, entry.end, context, uid)
    if previous and previous.leg and previous.leg.delay > _DELAY_TOLERANCE:
        return [
            create_message("event.too_far", title=format_title(previous.event.entry, 3)),
            create_message("event.drive", length=format_duration(previous.leg.duration)),
        ]
    if following and following.leg and following.leg.delay > _DELAY_TOLERANCE:
        name = format_stop_name(following.event.entry)
        return [create_message("day.delays_next", late=format_duration(following.leg.delay), name=name)]
    return []
