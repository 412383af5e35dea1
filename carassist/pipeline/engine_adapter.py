"""Wraps the engine's state-changing calls, and publishes their results as events."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from carassist.domain.events import Announcement, Event, Turn

if TYPE_CHECKING:
    from carassist.dialogue.engine import Engine, Plan

ANNOUNCEMENT_POLL_INTERVAL_SECONDS = 1.0
OVERVIEW_INTERVAL_SECONDS = 5.0


class EngineAdapter:
    """Not thread-safe: call it from the session's worker thread only."""

    def __init__(self, engine: Engine, publish: Callable[[Event], None], publish_overviews: bool) -> None:
        self.engine = engine
        self.publish = publish
        self._publishes_overviews = publish_overviews
        self._last_poll_time = self._last_overview_time = -math.inf

    def commit_plan(self, plan: Plan, stage_milliseconds: dict[str, float] | None = None) -> Turn:
        """Commit `plan` and publish its turn, with `stage_milliseconds` before the engine's own stage times."""
        turn = self.engine.commit(plan)
        turn = replace(turn, ms={**(stage_milliseconds or {}), **turn.ms})
        self.publish(turn)
        self.publish_overview()
        return turn

    def poll_announcements(self) -> list[Announcement]:
        """Publish and return the due announcements. Queries the engine at most once per poll interval."""
        now = self.engine.timer()
        if now - self._last_poll_time < ANNOUNCEMENT_POLL_INTERVAL_SECONDS:
            return []
        self._last_poll_time = now
        announcements = self.engine.announcements()
        for announcement in announcements:
            self.publish(announcement)
        if announcements or now - self._last_overview_time >= OVERVIEW_INTERVAL_SECONDS:
            self.publish_overview()
        return announcements

    def publish_overview(self) -> None:
        """Publish the engine's `Overview`, if `publish_overviews` was set."""
        if self._publishes_overviews:
            self._last_overview_time = self.engine.timer()
            self.publish(self.engine.get_overview())
