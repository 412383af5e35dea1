"""Announcements that the car's position triggers: location reminders, and an event's notes on arrival."""

import math
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate

from carassist.core.names import split_sentences
from carassist.domain.events import Announcement
from carassist.domain.location_reminder import Geofence, LocationReminder
from carassist.domain.records import Occurrence
from carassist.domain.request import Subject
from carassist.navigation.position import Fix
from carassist.nlg.events import format_title
from carassist.nlg.formatting import truncate_words
from carassist.nlg.message import create_message
from carassist.nlg.templates import render_message
from carassist.skills.api.context import SkillContext, SlotMemory
from carassist.skills.resolution.geocoding import build_event_memory, find_venue, is_town
from carassist.skills.resolution.geofences import compute_geofence_distance, find_category_place

_MIN_FIX_COUNT = 3  # consecutive polls on one side of a geofence, so that an outlier is not a crossing
_MAX_STOPPED_SPEED = 3.0  # metres per second
_NOTES_LEAD_TIME = timedelta(minutes=90)
_STOP_REFRESH_INTERVAL_SECONDS = 30  # geocoding is too expensive to run every second
_MAX_SPOKEN_WORD_COUNT = 20


class ArrivalAnnouncer:
    """Keeps only the side of each geofence that the car is on, and no positions."""

    def __init__(self, announces_notes: bool) -> None:
        self._announces_notes = announces_notes
        self._sides: dict[Geofence, tuple[bool | None, int]] = {}  # is inside, and the consecutive poll count
        self._stops: dict[Occurrence, Geofence] = {}
        self._visited_geofences: set[Geofence] = set()  # of the stops at which the car has stopped and still is
        self._last_refresh_seconds = -math.inf

    def collect_due(
        self, context: SkillContext, fix: Fix | None, monotonic_seconds: float
    ) -> tuple[list[Announcement], SlotMemory]:
        """Return the announcements for `fix`, and the slot memory with its focus on the last of them."""
        repository, memory = context.store.location_reminders, context.memory
        repository.save_states()
        if not fix or fix.is_stale:
            return [], memory
        announces_notes = self._announces_notes and context.has_receiver
        if announces_notes and monotonic_seconds - self._last_refresh_seconds >= _STOP_REFRESH_INTERVAL_SECONDS:
            self._last_refresh_seconds, self._stops = monotonic_seconds, _find_stops_with_notes(context)
        reminders, announcements = repository.list_reminders(), []
        geofences = {*(reminder.geofence for reminder in reminders), *self._stops.values()}
        self._sides = {geofence: self._count_side(geofence, fix, context) for geofence in geofences}
        for event in self._collect_reached_stops(fix, context):
            announcements.append(Announcement("notes", _format_notes(event, context)))
            memory = replace(memory, event_just_announced=False, **build_event_memory(event, context))
        for reminder in reminders:
            if self._advance_reminder(reminder, fix, context):
                announcements.append(Announcement("reminder", _format_reminder(reminder, fix, context)))
                memory = replace(memory, location_reminder=reminder, focus=Subject.LOCATION_REMINDER, event=None)
                memory = replace(memory, event_just_announced=True)
        if announcements:
            memory = replace(memory, event_just_added=False, event_just_changed=False)
        return announcements, memory

    def _count_side(self, geofence: Geofence, fix: Fix, context: SkillContext) -> tuple[bool | None, int]:
        distance = compute_geofence_distance(geofence, fix.point, context)
        is_inside = (
            None
            if geofence.radius_metres < distance <= geofence.exit_radius_metres
            else distance <= geofence.radius_metres
        )
        was_inside, count = self._sides.get(geofence, (None, 0))
        return is_inside, count + 1 if is_inside == was_inside else 1

    def _get_side(self, geofence: Geofence) -> bool | None:
        """Return whether the car is inside `geofence`, or None if it is in the margin or has only just crossed."""
        is_inside, count = self._sides[geofence]
        return is_inside if count >= _MIN_FIX_COUNT else None

    def _advance_reminder(self, reminder: LocationReminder, fix: Fix, context: SkillContext) -> bool:
        """Update the stored state of `reminder`, and return whether it is due."""
        repository, is_inside = context.store.location_reminders, self._get_side(reminder.geofence)
        if is_inside is None:
            return False
        if is_inside != reminder.is_on_arrival:
            is_passing = is_inside and reminder.geofence.point is None and not _is_stopped(fix)
            if not (reminder.is_armed or is_passing):
                repository.set_armed(reminder.uid, True)
        elif reminder.is_armed and reminder.not_before and context.now < reminder.not_before:
            repository.set_armed(reminder.uid, False)
        elif reminder.is_armed:
            repository.mark_announced(reminder.uid)
            return True
        return False

    def _collect_reached_stops(self, fix: Fix, context: SkillContext) -> list[Occurrence]:
        """Return the events at whose venue the car has stopped, each only once."""
        sides = {geofence: self._get_side(geofence) for geofence in self._stops.values()}
        stopped_at = {geofence for geofence, is_inside in sides.items() if is_inside and _is_stopped(fix)}
        reached = stopped_at - self._visited_geofences
        self._visited_geofences = stopped_at | {
            geofence for geofence in self._visited_geofences if sides.get(geofence, False) is not False
        }
        return [
            event
            for event, geofence in self._stops.items()
            if geofence in reached
            and event in context.get_events(context.now, context.now + _NOTES_LEAD_TIME)
            and context.store.claim_once(f"notes {event.uid} {event.entry.start.timestamp()}")
        ]


def _is_stopped(fix: Fix) -> bool:
    return (fix.speed or 0) <= _MAX_STOPPED_SPEED


def _find_stops_with_notes(context: SkillContext) -> dict[Occurrence, Geofence]:
    """Return the venue of each current or imminent event that has notes."""
    return {
        event: Geofence(venue.point)
        for event in context.get_events(context.now, context.now + _NOTES_LEAD_TIME)
        if event.busy and event.entry.topic and (venue := find_venue(event.entry, context)) and not is_town(venue)
    }


def _format_notes(event: Occurrence, context: SkillContext) -> str:
    """Format the leading sentences of the notes that fit in one announcement."""
    lines = split_sentences(context.store.calendar.get_description(event) or event.entry.topic)
    line_count = sum(total <= _MAX_SPOKEN_WORD_COUNT for total in accumulate(len(line.split()) for line in lines))
    note = truncate_words(" ".join(lines[: line_count or 1]), _MAX_SPOKEN_WORD_COUNT).rstrip(".?!")
    template_name = "arrival.notes" if line_count == len(lines) else "arrival.first_notes"
    return render_message(create_message(template_name, title=format_title(event.entry, 5), note=note))


def _format_reminder(reminder: LocationReminder, fix: Fix, context: SkillContext) -> str:
    title = truncate_words(reminder.title, _MAX_SPOKEN_WORD_COUNT)
    if place := find_category_place(reminder.geofence, fix.point, context):
        name = truncate_words(context.store.places.format_label(place))
        return render_message(create_message("arrival.near", name=name, title=title))
    return render_message(create_message("announce.reminder", title=title))
