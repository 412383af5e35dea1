"""The jobs of the `sync` command. Each source succeeds or fails independently."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from urllib.parse import unquote, urlsplit

from filelock import FileLock

from carassist.config.settings import PASSWORD_ENV_VAR, Settings
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.ical.reader import ParsedCalendar, parse_calendar
from carassist.integrations.caldav.client import CalDavClient
from carassist.integrations.caldav.credentials import find_password
from carassist.integrations.caldav.sync import CalDavSync
from carassist.integrations.files import ImportReport, PartialSyncError
from carassist.integrations.http import HttpClient
from carassist.integrations.importer import build_forecast_report
from carassist.integrations.weather.fetcher import download_forecasts, select_forecast_points
from carassist.storage.calendar.repository import FEED_ORIGIN_PREFIX
from carassist.storage.factory import STORE_FILENAME
from carassist.storage.store import Store

WEATHER_ATTRIBUTION = "Weather data by Open-Meteo.com (https://open-meteo.com/)"
MAX_REPORTED_ERROR_COUNT = 5

SyncJob = tuple[str, Callable[[], ImportReport]]  # (display name without secrets, job function)


def iter_calendar_jobs(settings: Settings, store: Store) -> Iterator[SyncJob]:
    """Yield jobs for the CalDAV server, then each subscription, then each subscription that was removed."""
    if settings.caldav_url:
        yield "Calendar server", partial(sync_server, settings, store)
    urls = get_subscription_urls(settings)
    origins = list(map(_compute_feed_origin, urls))
    removed_origins = [origin for origin in store.events.list_feed_origins() if origin not in origins]
    unsynced_urls = set(urls)

    def refresh_feed(url: str) -> ImportReport:
        report = sync_subscription(url, store, removed_origins)
        unsynced_urls.remove(url)
        return report

    def remove_feed(origin: str) -> ImportReport:
        if unsynced_urls:  # a failed subscription may be this feed under a new URL
            return ImportReport("kept for now")
        result = store.importer.mirror_feed(origin, ParsedCalendar())
        return ImportReport(result.format_summary("nothing to remove"), tuple(result.warnings))

    for number, url in enumerate(urls, 1):
        yield f"Subscription {number}", partial(refresh_feed, url)
    for origin in removed_origins:
        yield "Subscription no longer listed", partial(remove_feed, origin)


def get_subscription_urls(settings: Settings) -> list[str]:
    url_list = settings.subscriptions.get_secret_value() if settings.subscriptions else ""
    return list(dict.fromkeys(url.rstrip(",;") for url in url_list.split()))


def normalize_calendar_url(text: str) -> str:
    """Return `text` as an HTTP(S) URL. A webcal:// or missing scheme becomes https://."""
    url = re.sub(r"(?i)^webcals?://", "https://", text.strip())
    url = url if "://" in url else f"https://{url}"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise CarAssistError("A calendar's address should be like https://example.org/calendar.")


def split_credentials(url: str) -> tuple[str, str | None, str | None]:
    """Return (`url` without userinfo, user name, password)."""
    parts = urlsplit(url)
    user, password = (text and unquote(text) for text in (parts.username, parts.password))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(), user, password


def sync_server(settings: Settings, store: Store, password: str | None = None) -> ImportReport:
    """Sync the CalDAV account. Raise PartialSyncError if only some calendars or events failed."""
    url, user, url_password = split_credentials(normalize_calendar_url(settings.caldav_url or ""))
    user = settings.caldav_user or user
    if user and not (password := password or url_password or find_password(url, user)):
        raise CarAssistError(f"There is no password for {user}. Run `carassist setup`, or set {PASSWORD_ENV_VAR}.")
    # Concurrent syncs would treat each other's writes as remote changes.
    with (
        FileLock(store.home / f"{STORE_FILENAME}-sync", mode=0o600),
        closing(CalDavClient(url, user, password)) as server,
    ):
        try:
            sync = CalDavSync(server, store.server_state, settings.caldav_calendar)
            result = sync.run()
        except CarAssistError as error:
            raise CarAssistError(f"{error}{_describe_pending_uploads(store)}") from None
    destination = f". New events go to {sync.destination.name}" if sync.destination else ""
    summary = result.format_summary("nothing synced" if sync.errors else "up to date")
    report = ImportReport(summary + destination, tuple(result.warnings))
    if sync.errors:
        omitted_count = len(sync.errors) - MAX_REPORTED_ERROR_COUNT
        errors = sync.errors[:MAX_REPORTED_ERROR_COUNT] + [f"{omitted_count} more failed."] * (omitted_count > 0)
        raise PartialSyncError(" ".join(errors) + _describe_pending_uploads(store), report)
    return report


def _describe_pending_uploads(store: Store) -> str:
    count = len(store.server_state.list_pending_uploads())
    return f" {count} change{'s wait' if count > 1 else ' waits'} for the next sync." if count else ""


def sync_subscription(url: str, store: Store, replaced_origins: list[str] | None = None) -> ImportReport:
    """Mirror the feed at `url`. It may adopt events from `replaced_origins`, as after a secret URL is rotated."""
    with closing(HttpClient("its server", follow_redirects=True)) as client:
        response = client.request("GET", normalize_calendar_url(url))
    if not response.ok:
        raise CarAssistError(f"Its server returned HTTP {response.status_text}.")
    file = parse_calendar(response.body, "The reply")
    result = store.importer.mirror_feed(_compute_feed_origin(url), file, replaced_origins or ())
    return ImportReport(result.format_summary("no events"), (*file.errors.values(), *file.warnings, *result.warnings))


def sync_weather(settings: Settings, store: Store, position: Point | None) -> ImportReport:
    if not (points := select_forecast_points(store, position)):
        return ImportReport("no place is known yet. Run `carassist setup`, or give --position")
    report = build_forecast_report(download_forecasts(settings.weather_url, points, store), store)
    return report._replace(summary=f"{report.summary}. {WEATHER_ATTRIBUTION}")


def _compute_feed_origin(url: str) -> str:
    return FEED_ORIGIN_PREFIX + hashlib.sha256(url.encode()).hexdigest()[:16]
