"""Two-way CalDAV sync: pull the remote changes, then push the local ones.

A failure of one calendar or one event is recorded in `errors`, and the rest is synced.
"""

from urllib.parse import unquote

from carassist.core.errors import CarAssistError
from carassist.core.text import normalize_text
from carassist.ical.details import add_minimum_duration, remove_minimum_duration
from carassist.ical.merge import get_short_title
from carassist.ical.reader import parse_calendar
from carassist.ical.writer import serialize_calendar
from carassist.integrations.caldav.client import Account, CalDavClient, PreconditionFailedError, WriteRejectedError
from carassist.storage.calendar.reconciler import ImportResult, has_local_change
from carassist.storage.calendar.repository import SPOKEN_ORIGIN, EventRow, build_resource_url, get_calendar_key
from carassist.storage.calendar.server_state import CalendarCollection, RemoteEvent, ServerState, Upload


def find_calendars(calendars: list[CalendarCollection], name: str) -> list[CalendarCollection]:
    """Return the calendars called `name`, or else the one that has it as its identifier."""
    key = normalize_text(name) or name  # a name may consist of symbols only
    matches = [calendar for calendar in calendars if (normalize_text(calendar.name) or calendar.name) == key]
    return matches or [calendar for calendar in calendars if calendar.identifier == name]


class CalDavSync:
    """One sync. The constructor discovers the calendars, and raises CarAssistError if the account is unreachable."""

    def __init__(self, client: CalDavClient, state: ServerState, chosen_name: str | None = None) -> None:
        self._client, self._state, self._result = client, state, ImportResult()
        self.errors: list[str] = []
        self._failed_calendars: set[str] = set()  # by key
        self._deferred_uids: set[str] = set()  # events whose state on the server is unknown
        self._rejected_uids: set[str] = set()
        account = client.discover_account()
        self._home_key = get_calendar_key(account.home_url)
        self._calendars = {calendar.key: calendar for calendar in self._add_unlisted_calendars(account)}
        if not self._calendars and not account.unreadable_urls and not state.list_calendars():
            raise CarAssistError("The account on the calendar server has no calendar yet. Make one there first.")
        state.save_account(list(self._calendars.values()), account.addresses)
        self.destination: CalendarCollection | None = None  # gets the new events
        self._no_destination_reason = ""
        self._select_destination(chosen_name, account)

    def run(self) -> ImportResult:
        self._pull()
        if not self._push():  # the server changed after the pull
            self._pull()
            self._push(is_retry=True)
        self._result.unchanged = 0  # most were never fetched, so the count would mislead
        self._result.waiting = len(self._state.list_pending_uploads())
        self._result.warnings = list(dict.fromkeys(self._result.warnings))
        self.errors = list(dict.fromkeys(self.errors))
        return self._result

    def _add_unlisted_calendars(self, account: Account) -> list[CalendarCollection]:
        """Return the listed calendars, and each known one that is unlisted but that the server does not deny having."""
        listed_keys = {calendar.key for calendar in account.calendars}
        known = {calendar.key: calendar for calendar in self._state.list_calendars()}
        for row in self._state.list_events() if not known else ():  # the first sync after a migration
            url = (row.href or "").rpartition("/")[0] + "/"
            known[get_calendar_key(url)] = CalendarCollection(url, url.split("/")[-2], True)
        calendars = list(account.calendars)
        for key, calendar in known.items():
            if key not in listed_keys and key.startswith(self._home_key) and not self._client.is_deleted(calendar.url):
                calendars.append(calendar)
                self._add_calendar_error(calendar, "The server left it out of the list of calendars.")
        self.errors += [
            f"The server could not describe the calendar at {url.rstrip('/').rpartition('/')[2]}."
            for url in account.unreadable_urls
            if get_calendar_key(url) not in self._failed_calendars
        ]
        return calendars

    def _select_destination(self, name: str | None, account: Account) -> None:
        calendars = list(self._calendars.values())
        writable = [calendar for calendar in calendars if calendar.writable]
        names = ", ".join(calendar.name for calendar in writable)
        if not name:
            if len(writable) == 1 and not account.unreadable_urls:
                self.destination = writable[0]
            self._no_destination_reason = (
                f"no calendar is chosen. Set caldav_calendar to one of: {names}"
                if writable
                else "none of the server's calendars can be written to"
            )
            return
        matches = find_calendars(calendars, name)
        self._no_destination_reason = "caldav_calendar does not name one writable calendar"
        if len(writable_matches := [calendar for calendar in matches if calendar.writable]) == 1:
            self.destination = writable_matches[0]
        elif writable_matches:
            identifiers = ", ".join(calendar.identifier for calendar in writable_matches)
            self.errors.append(f"Several calendars are called {name}. Set caldav_calendar to one of: {identifiers}.")
        elif matches:
            self.errors.append(f"The calendar {name} is read-only. The writable ones are: {names or 'none'}.")
        else:
            self.errors.append(f"The server has no calendar called {name}. It has: {names}.")

    def _pull(self) -> None:
        # Servers differ in what they escape, so URLs are compared unescaped.
        local_rows = {unquote(row.href or ""): row for row in self._state.list_events()}
        attempt_urls = {uid: unquote(attempt.href) for uid, attempt in self._state.get_upload_attempts().items()}
        expected_urls = [*local_rows, *attempt_urls.values()]
        # A changed event that moved to a calendar with a falsely empty listing would be created a second time.
        has_changes = bool(attempt_urls) or any(row.spoken_at is not None for row in local_rows.values())
        unread_urls: set[str] = set()
        remote_urls: set[str] = set()
        fetched: list[RemoteEvent] = []
        for key, calendar in self._calendars.items():
            if key in self._failed_calendars:
                continue
            try:
                etags = self._client.list_etags(
                    calendar, {url for url in expected_urls if url.startswith(key)}, has_changes
                )
                remote_urls.update(map(unquote, etags))
                stale_urls = [
                    url for url, etag in etags.items() if not (row := local_rows.get(unquote(url))) or row.etag != etag
                ]
                events = self._fetch_events(calendar, stale_urls)
                unread_urls |= set(map(unquote, stale_urls)) - {unquote(event.href) for event in events}
                fetched += events
            except CarAssistError as error:
                self._add_calendar_error(calendar, str(error))
        absent = [row for url, row in local_rows.items() if url not in remote_urls]
        if other_account_rows := [row for row in absent if not unquote(row.href or "").startswith(self._home_key)]:
            self._state.detach_events(other_account_rows)
        deleted = self._select_deleted_rows(absent)
        urls_by_uid = {row.uid: url for url, row in local_rows.items() if url in remote_urls}
        urls_by_uid |= {row.uid: "" for row in absent if get_calendar_key(row.href or "") in self._failed_calendars}
        changed = []
        for remote in fetched:
            url = unquote(remote.href)
            if (row := local_rows.get(url)) and row.uid != remote.uid:
                deleted.append(row)
            if urls_by_uid.setdefault(remote.uid, url) == url:  # an invitation may be in two calendars
                changed.append(remote)
        self._state.apply_changes(changed, deleted, self._calendars.keys() - self._failed_calendars, self._result)
        for uid, url in attempt_urls.items():
            if get_calendar_key(url) in self._failed_calendars or url in unread_urls:
                self._deferred_uids.add(uid)  # the outcome of the earlier write is still unknown
            elif uid not in self._deferred_uids:
                self._state.clear_upload_attempt(uid)

    def _select_deleted_rows(self, absent_rows: list[EventRow]) -> list[EventRow]:
        """Return the rows whose absence from the listings proves a deletion.

        An event may have moved to a calendar that failed. If it has local changes, the decision is deferred.
        """
        attempts = self._state.get_upload_attempts()
        rows = [row for row in absent_rows if get_calendar_key(row.href or "") not in self._failed_calendars]
        if self._failed_calendars:
            self._deferred_uids |= {row.uid for row in rows if has_local_change(row) or row.uid in attempts}
        return [row for row in rows if row.uid not in self._deferred_uids]

    def _fetch_events(self, calendar: CalendarCollection, urls: list[str]) -> list[RemoteEvent]:
        events = []
        for url, etag, content in self._client.fetch_events(calendar, urls, self.errors):
            name = f"The item {unquote(url.rpartition('/')[2])} in {calendar.name}"
            try:
                parsed = parse_calendar(content, name)
            except CarAssistError as error:
                self._result.warnings.append(str(error))
                continue
            self._result.warnings += [*parsed.errors.values(), *parsed.warnings]
            if len(parsed.events) > 1:  # uploading one would delete the others
                self._result.warnings.append(f"{name} holds several events, so it was left out.")
            elif parsed.events:
                uid, text = parsed.events.popitem()
                events.append(RemoteEvent(uid, remove_minimum_duration(text), url, etag))
                if "\ufffd" in text or "\ufffe" in text:
                    self._result.warnings.append(f"{name}, {get_short_title(text)}, has an invalid character.")
        return events

    def _push(self, *, is_retry: bool = False) -> bool:
        """Upload the pending changes. Return False if the server has a version that must be pulled."""
        is_in_sync = True
        for upload in self._state.list_pending_uploads():
            if upload.row.uid in self._deferred_uids | self._rejected_uids or not (url := self._select_url(upload.row)):
                continue
            self._state.record_upload_attempt(upload, url)
            try:
                etag = self._send(upload, url)
            except PreconditionFailedError:
                self._state.clear_upload_attempt(upload.row.uid)
                is_in_sync = False
                if is_retry:
                    self._add_write_error(upload, "412 Precondition Failed")
            except WriteRejectedError as error:
                self._rejected_uids.add(upload.row.uid)
                self._add_write_error(upload, str(error))
            except CarAssistError as error:  # the connection failed, so further writes would only time out
                self.errors.append(str(error))
                return True
            else:
                self._state.mark_uploaded(upload, url, etag)
                self._result.sent += 1
                is_in_sync &= bool(etag or not upload.ics)
        return is_in_sync

    def _select_url(self, row: EventRow) -> str | None:
        """Return the URL to which `row` is written, or None if it cannot be written in this sync."""
        if not row.href and not self.destination:
            self._result.warnings.append(f"New events were not sent: {self._no_destination_reason}.")
            return None
        url = row.href or build_resource_url(self.destination.url if self.destination else "", row.uid)
        if not ((calendar := self._calendars.get(get_calendar_key(url))) and calendar.writable):
            self._state.detach_events([row])
            title = get_short_title(row.ics or row.base or "")
            self._result.warnings.append(f"The calendar of {title} is gone or read-only, so it stays on this device.")
            return None
        return None if calendar.key in self._failed_calendars else url

    def _send(self, upload: Upload, url: str) -> str | None:
        """Create, replace or delete the resource at `url`, and return its new ETag."""
        content = serialize_calendar([add_minimum_duration(upload.ics)]) if upload.ics else None
        if content and upload.row.origin == SPOKEN_ORIGIN:
            return self._client.create_event(url, content)
        if not upload.row.etag:
            raise PreconditionFailedError
        if content:
            return self._client.replace_event(url, content, upload.row.etag)
        self._client.delete_event(url, upload.row.etag)
        return None

    def _add_calendar_error(self, calendar: CalendarCollection, message: str) -> None:
        self._failed_calendars.add(calendar.key)
        self.errors.append(f"The calendar {calendar.name} was not synced. {message}")

    def _add_write_error(self, upload: Upload, reason: str) -> None:
        title = get_short_title(upload.row.ics or upload.row.base or "")
        self.errors.append(f"The server did not take the change to {title} ({reason}).")
