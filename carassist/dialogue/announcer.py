"""Unprompted announcements: reminders, guidance, departure notices and sync notices."""

import math
from dataclasses import replace
from datetime import UTC, timedelta

from carassist.dialogue.departure_alerts import announce_departure
from carassist.domain.events import Announcement
from carassist.domain.records import Occurrence
from carassist.navigation.position import Fix
from carassist.nlg.events import format_event_time, format_title
from carassist.nlg.message import create_message
from carassist.nlg.reminders import create_alert_message
from carassist.nlg.templates import render_message
from carassist.skills.api.context import SkillContext, SlotMemory
from carassist.skills.resolution.geocoding import build_event_memory

_MISSED_REMINDER_DELAY = timedelta(minutes=2)  # a later reminder is announced as missed
_DEPARTURE_CHECK_INTERVAL_SECONDS = 30  # routing is too expensive to run every second


class Announcer:
    def __init__(self, proactive: bool) -> None:
        self._is_proactive = proactive
        self._last_departure_check = -math.inf

    def collect_due(
        self, context: SkillContext, fix: Fix | None, monotonic_seconds: float
    ) -> tuple[list[Announcement], SlotMemory]:
        """Return the due announcements, each only once, and the updated slot memory.

        The memory focuses on the last announced event, so that "snooze it" resolves.
        """
        guidance = context.trip.advance(fix) if context.trip and fix else []
        announcements = [Announcement("guidance", text) for text in guidance]
        events = self._announce_reminders(context, announcements)
        if self._is_proactive and monotonic_seconds - self._last_departure_check >= _DEPARTURE_CHECK_INTERVAL_SECONDS:
            self._last_departure_check = monotonic_seconds
            events += announce_departure(context, announcements)
        announcements += [Announcement("sync", text) for text in context.store.pop_notices()]
        if not events:
            return announcements, context.memory
        return announcements, replace(
            context.memory,
            event_just_added=False,
            event_just_changed=False,
            event_just_announced=True,
            **build_event_memory(events[-1], context),
        )

    def _announce_reminders(self, context: SkillContext, announcements: list[Announcement]) -> list[Occurrence]:
        now = context.now.astimezone(UTC)  # arithmetic within one zone ignores DST transitions
        due = context.store.calendar.find_due(context.now)
        context.store.calendar.mark_announced(due, context.now)
        for entry in (occurrence.entry for occurrence in due):
            kind = (
                "event"
                if not entry.reminder
                else "missed"
                if now - entry.start > _MISSED_REMINDER_DELAY
                else "reminder"
            )
            text = render_message(
                create_message(
                    f"announce.{kind}", title=format_title(entry, 20), when=format_event_time(entry, context.today)
                )
            )
            if entry.alert_type:
                text = render_message(create_alert_message(entry, kind == "missed", context.now))
            announcements.append(Announcement("reminder", text))
        return due
