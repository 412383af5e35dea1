"""Background calendar sync. No request is made unless the `online` setting is true."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from functools import partial

from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.storage.store import Store

SYNC_INTERVAL_SECONDS = 900.0
INITIAL_RETRY_DELAY_SECONDS = 30.0  # doubles with each consecutive failure, up to SYNC_INTERVAL_SECONDS
POLL_INTERVAL_SECONDS = 1.0  # also keeps a sync from competing with start-up, or with the reply to a write


class SyncScheduler:
    """Syncs calendars at start, after a write and periodically, on its own thread and database connection."""

    def __init__(self, settings: Settings, store: Store, timer: Callable[[], float] = time.monotonic) -> None:
        self._settings, self._store, self._timer = settings, store, timer
        self._closed, self._has_unsent_write = threading.Event(), threading.Event()
        self._last_attempt: tuple[float, float] | None = None  # by the timer and by the wall clock
        self._last_success: datetime | None = None
        self._retry_delay_seconds = 0.0  # 0 after a success
        self._is_syncing = False

    @property
    def is_enabled(self) -> bool:
        """Whether there is a calendar to sync. Changes to demo data or to a temporary copy must never be sent."""
        settings = self._settings
        return settings.online and bool(settings.caldav_url or settings.subscriptions) and self._store.is_persistent

    def start(self) -> None:
        if self.is_enabled:
            threading.Thread(target=self._run, name="sync", daemon=True).start()

    def close(self) -> None:
        """Stop after the current job, without waiting. An interrupted sync is completed by the next one."""
        self._closed.set()

    def notify_write(self) -> None:
        if self._settings.caldav_url:
            self._has_unsent_write.set()

    def format_status(self) -> str:
        """Return the text for the status bar, or "" if background sync is disabled."""
        if not self.is_enabled:
            return ""
        if self._is_syncing or self._last_attempt is None:
            return "syncing"
        if not self._retry_delay_seconds:
            return f"synced {self._last_success:%H:%M}"
        return "sync failed" + (f", last {self._last_success:%H:%M}" if self._last_success else "")

    def sync_if_due(self) -> None:
        """Sync every calendar if the interval or the retry delay has elapsed, or else the server after a write."""
        delay_seconds = self._retry_delay_seconds or SYNC_INTERVAL_SECONDS
        is_due = self._last_attempt is None or any(
            abs(current - previous) >= delay_seconds  # the timer stops during a suspend
            for current, previous in zip(self._read_clocks(), self._last_attempt, strict=True)
        )
        if not self.is_enabled or not (is_due or self._has_unsent_write.is_set()):
            return
        self._has_unsent_write.clear()
        self._is_syncing = True
        is_complete = is_due or bool(self._retry_delay_seconds)
        if not self._run_jobs(is_complete):
            self._retry_delay_seconds = min(
                2 * self._retry_delay_seconds or INITIAL_RETRY_DELAY_SECONDS, SYNC_INTERVAL_SECONDS
            )
            self._last_attempt = self._read_clocks()
        else:
            self._last_success, self._retry_delay_seconds = self._settings.get_current_time(), 0.0
            self._last_attempt = self._read_clocks() if is_complete else self._last_attempt
        self._is_syncing = False

    def _read_clocks(self) -> tuple[float, float]:
        return self._timer(), self._settings.get_current_time().timestamp()

    def _run(self) -> None:
        while not self._closed.wait(POLL_INTERVAL_SECONDS):
            self.sync_if_due()

    def _run_jobs(self, includes_subscriptions: bool) -> bool:
        """Return whether every job succeeded. Errors are routine in a car; the `sync` command prints them."""
        from carassist.integrations.sync import iter_calendar_jobs, sync_server

        has_succeeded = True
        try:
            with closing(self._store.clone()) as store:
                jobs = (
                    [job for _, job in iter_calendar_jobs(self._settings, store)]
                    if includes_subscriptions
                    else [partial(sync_server, self._settings, store)]
                )
                for job in jobs:
                    try:
                        if not self._closed.is_set():
                            job()
                    except CarAssistError:
                        has_succeeded = False
        except Exception:  # the thread must survive, and a traceback may contain a secret URL
            return False
        return has_succeeded
