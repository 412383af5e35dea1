"""Reminders that were set ahead of an event, and that follow it when it moves or is removed."""

from datetime import datetime, timedelta
from typing import NamedTuple

from carassist.domain.records import Occurrence
from carassist.ical.times import DAY
from carassist.storage.calendar.queries import CalendarQueries

MAX_TITLE_LINK_LEAD = 2 * DAY  # for a reminder that does not name its event's UID
MAX_UID_LINK_LEAD = 400 * DAY


class ReminderLink(NamedTuple):
    reminder: Occurrence
    event: Occurrence


def find_reminder_links(calendar: CalendarQueries, now: datetime) -> list[ReminderLink]:
    """Return a link for each future, non-recurring reminder that has an event."""
    pairs = ((reminder, _find_linked_event(calendar, reminder)) for reminder in calendar.find_single_reminders(now))
    return [ReminderLink(reminder, event) for reminder, event in pairs if event]


def find_linked_reminders(calendar: CalendarQueries, event: Occurrence, now: datetime) -> list[Occurrence]:
    """Return the future reminders that were set ahead of `event`."""
    return [
        reminder
        for reminder in calendar.find_single_reminders(now)
        if (reminder.entry.linked_uid == event.uid or reminder.entry.title == event.entry.title)
        and (linked_event := _find_linked_event(calendar, reminder))
        and (linked_event.uid, linked_event.entry.start) == (event.uid, event.entry.start)
    ]


def find_updated_occurrence(calendar: CalendarQueries, event: Occurrence, series_shift: timedelta) -> Occurrence | None:
    """Return what `event` has become, or None if it is gone. `series_shift` is the change of its series' DTSTART."""
    start = event.entry.start
    candidates = calendar.find_by_uid(event.uid, start - 10 * MAX_UID_LINK_LEAD, start + 10 * MAX_UID_LINK_LEAD)
    if event.instance is None or all(candidate.instance is None for candidate in candidates):
        return min(candidates, key=lambda candidate: abs(candidate.entry.start - start), default=None)
    by_instance = {candidate.instance: candidate for candidate in candidates}
    return by_instance.get(event.instance) or by_instance.get(event.instance + series_shift)


def _find_linked_event(calendar: CalendarQueries, reminder: Occurrence) -> Occurrence | None:
    """Return the next occurrence of the event that `reminder` names by UID, or else the next with the same title."""
    entry = reminder.entry
    candidates = entry.linked_uid and calendar.find_by_uid(
        entry.linked_uid, entry.start, entry.start + MAX_UID_LINK_LEAD
    )
    if not candidates:  # a series that was split continues under another UID
        following = calendar.find_between(entry.start, entry.start + MAX_TITLE_LINK_LEAD + timedelta(seconds=1))
        candidates = [candidate for candidate in following if candidate.entry.title == entry.title]
    return next((item for item in candidates if item.entry.start >= entry.start and not item.entry.reminder), None)
