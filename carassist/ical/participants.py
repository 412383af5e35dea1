"""The organizer and attendees of an event, and the driver's replies to invitations (RFC 5546, RFC 6638)."""

from collections.abc import Collection
from datetime import datetime

from carassist.ical.components import Component, ContentLine, dump_components
from carassist.ical.edits import ensure_override
from carassist.ical.series import DECLINED_PROPERTY, Instance, Series, get_address, has_declined
from carassist.ical.times import to_utc_time


def is_invitation(text: str, own_addresses: Collection[str]) -> bool:
    """Return whether someone else organizes the event `text` and one of `own_addresses` is an attendee."""
    if "\nORGANIZER" not in text:
        return False
    return any(
        (organizer := vevent.get_line("ORGANIZER"))
        and get_address(organizer) not in own_addresses
        and _get_own_lines(vevent, own_addresses)
        for vevent in Series.from_text(text).vevents
    )


def decline_instance(series: Series, instance: Instance, own_addresses: Collection[str], now: datetime) -> str:
    _decline(ensure_override(series, instance), own_addresses, now)
    return str(series)


def decline_series(series: Series, own_addresses: Collection[str], now: datetime, since: Instance | None = None) -> str:
    """Decline every instance, or only the instance `since` and the later ones."""
    vevents = series.vevents
    if since and (recurrence_id := since.recurrence_id):
        first = ensure_override(series, since)
        first.set_line(recurrence_id.to_line("RECURRENCE-ID").with_parameter("RANGE", "THISANDFUTURE"))
        overrides = Series(series.components).overrides
        vevents = [vevent for start, vevent in overrides.items() if start >= recurrence_id.local_time]
    for vevent in vevents:
        _decline(vevent, own_addresses, now)
    return str(series)


def apply_replies(base: str, ours: str, own_addresses: Collection[str]) -> str:
    """Return `base` with only the driver's replies from `ours`: an attendee may change nothing else on the server."""
    base_vevents, our_vevents = Series.from_text(base).index_vevents(), Series.from_text(ours).index_vevents()
    vevents = []
    for key, vevent in (our_vevents | base_vevents).items():
        our_vevent = our_vevents.get(key)
        if key not in base_vevents or our_vevent is None:
            # An override that exists on one side only is a reply if it declines, and a local edit otherwise.
            if (key in base_vevents) != bool(vevent.get_line(DECLINED_PROPERTY)):
                vevents.append(vevent)
            continue
        if vevent.get_line(DECLINED_PROPERTY) != our_vevent.get_line(DECLINED_PROPERTY):
            replace_attendee_lines(vevent, _get_own_lines(our_vevent, own_addresses))
            for name in (DECLINED_PROPERTY, "RECURRENCE-ID", "DTSTAMP", "LAST-MODIFIED"):
                vevent.remove_lines(name)
                vevent.lines += our_vevent.get_lines(name)
        vevents.append(vevent)
    return dump_components([*Series.from_text(base).timezones, *vevents])


def replace_attendee_lines(vevent: Component, lines: list[ContentLine]) -> None:
    """Set the PARTSTAT of each attendee of `vevent` to that of the line in `lines` with the same address."""
    statuses = {get_address(line): line.get_parameter("PARTSTAT") for line in lines}
    vevent.lines = [
        line.with_parameter("PARTSTAT", statuses[get_address(line)])
        if line.name == "ATTENDEE" and get_address(line) in statuses
        else line
        for line in vevent.lines
    ]


def _decline(vevent: Component, own_addresses: Collection[str], now: datetime) -> None:
    """Set the driver's PARTSTAT to DECLINED. SEQUENCE is unchanged, because only the organizer may raise it."""
    own_lines = _get_own_lines(vevent, own_addresses)
    replace_attendee_lines(vevent, [line.with_parameter("PARTSTAT", "DECLINED") for line in own_lines])
    for line in filter(has_declined, _get_own_lines(vevent, own_addresses)):
        vevent.set_line(ContentLine(DECLINED_PROPERTY, get_address(line)))
    for name in ("DTSTAMP", "LAST-MODIFIED"):
        vevent.set_line(to_utc_time(now).to_line(name))


def _get_own_lines(vevent: Component, own_addresses: Collection[str]) -> list[ContentLine]:
    return [line for line in vevent.get_lines("ATTENDEE") if get_address(line) in own_addresses]
