"""Who the driver is, and what the driver may change."""

import sqlite3
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from carassist.domain.records import EventAccess
from carassist.storage.calendar.repository import FEED_ORIGIN_PREFIX, SERVER_ORIGIN, get_calendar_key
from carassist.storage.database import transaction

type AddressOrigin = Literal["setting", "server", "calendar name"]


def save_own_addresses(connection: sqlite3.Connection, origin: AddressOrigin, addresses: Iterable[str]) -> None:
    """Record the email addresses among `addresses`. Calendar names accumulate; other origins replace their list."""
    new = {address.lower().removeprefix("mailto:") for address in addresses if "@" in address and " " not in address}
    rows = connection.execute("SELECT address FROM own_addresses WHERE origin = ?", (origin,))
    old = {address for (address,) in rows}
    if (new := new | old if origin == "calendar name" else new) != old:
        with transaction(connection):
            connection.execute("DELETE FROM own_addresses WHERE origin = ?", (origin,))
            connection.executemany("INSERT INTO own_addresses VALUES (?, ?)", [(address, origin) for address in new])


class Participation:
    """A snapshot that reads each table on first use. Create one per query or transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @cached_property
    def own_addresses(self) -> set[str]:
        """The driver's addresses. A calendar may be named after someone else, so the setting overrides those names."""
        rows = self._connection.execute("SELECT address, origin FROM own_addresses").fetchall()
        has_setting = any(origin == "setting" for _, origin in rows)
        return {address for address, origin in rows if not (has_setting and origin == "calendar name")}

    def is_declined(self, attending_addresses: str, declined_addresses: str) -> bool:
        """Return whether the driver is among the newline-separated `declined_addresses` and not among the others."""
        return not self.own_addresses.isdisjoint(declined_addresses.split("\n")) and self.own_addresses.isdisjoint(
            attending_addresses.split("\n")
        )

    def is_read_only(self, href: str | None) -> bool:
        return bool(href and self._read_only_calendars) and get_calendar_key(href or "") in self._read_only_calendars

    def get_access(self, origin: str, href: str | None, organizer_address: str, attendee_addresses: str) -> EventAccess:
        if origin != SERVER_ORIGIN:
            return EventAccess.READ_ONLY if origin.startswith(FEED_ORIGIN_PREFIX) else EventAccess.FULL
        if self.is_read_only(href):
            return EventAccess.READ_ONLY
        if not organizer_address or organizer_address in self.own_addresses:
            return EventAccess.FULL
        is_attendee = not self.own_addresses.isdisjoint(attendee_addresses.split("\n"))
        return EventAccess.INVITED if is_attendee else EventAccess.OTHER_ORGANIZER

    @cached_property
    def _read_only_calendars(self) -> set[str]:
        rows = self._connection.execute("SELECT url FROM server_calendars WHERE NOT writable")
        return {get_calendar_key(url) for (url,) in rows}
