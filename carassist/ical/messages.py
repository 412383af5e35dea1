"""Apply a calendar file or a mailed scheduling message (RFC 5546) to the version of an event that was last seen.

A file may hold only some components of a series, so they are matched by RECURRENCE-ID and the others are kept.
"""

from datetime import datetime

from carassist.ical.components import Component, dump_components
from carassist.ical.edits import ensure_override
from carassist.ical.merge import get_timing, is_older
from carassist.ical.participants import replace_attendee_lines
from carassist.ical.series import Series, is_this_and_future

PROPOSAL_METHODS = ("COUNTER", "DECLINECOUNTER", "REFRESH")  # they do not change the event


def apply_message(base: str, text: str, method: str, complete_as_of: str = "") -> str:
    """Return `base` updated with each component of `text` that is not older than its counterpart.

    If `complete_as_of` is a timestamp, `text` held the whole series at that time, so the older overrides that it lacks
    are dropped.
    """
    if method in PROPOSAL_METHODS or text == base:
        return base
    series, message = Series.from_text(base), Series.from_text(text)
    if method == "REPLY":
        return _apply_reply(series, message)
    if method == "ADD" and series.master and message.master:
        message = _convert_to_added_instance(series, series.master, message, message.master)
    if method == "CANCEL":
        message = _expand_cancellation(series, message)
    has_new_master = message.master is not None and not (series.master and is_older(message.master, series.master))
    # Overrides are keyed in the time zone of the master that remains.
    reference = message if has_new_master else series
    old_vevents, new_vevents = reference.index_vevents(series), reference.index_vevents(message)
    vevents = old_vevents | {
        key: vevent
        for key, vevent in new_vevents.items()
        if key not in old_vevents or not is_older(vevent, old_vevents[key])
    }
    if has_new_master:
        is_rescheduled = bool(series.master) and get_timing(old_vevents) != get_timing(new_vevents)
        for key in old_vevents.keys() - new_vevents.keys():
            is_orphan = key and is_rescheduled and not message.find_local_starts(key, key)[0]
            if is_orphan or (complete_as_of and _get_timestamp(vevents[key]) < complete_as_of):
                del vevents[key]
    if list(map(id, vevents.values())) == list(map(id, message.vevents)) and method not in ("CANCEL", "ADD"):
        return text
    zones = {zone.get_text("TZID"): zone for zone in (*series.timezones, *message.timezones)}
    return dump_components([*zones.values(), *vevents.values()])


def _get_timestamp(vevent: Component) -> str:
    return vevent.get_text("LAST-MODIFIED") or vevent.get_text("DTSTAMP")


def _expand_cancellation(series: Series, message: Series) -> Series:
    """Return cancelled copies of all the components of `series` that `message` covers.

    A cancellation need not repeat the title or the rule, nor list the overrides.
    """
    old_vevents, vevents = series.index_vevents(), {}
    for key, cancellation in series.index_vevents(message).items():
        covers_later = key is None or is_this_and_future(cancellation)
        if key not in old_vevents:
            vevents[key] = cancellation
        elif is_older(cancellation, old_vevents[key]):
            continue
        for old_key, old_vevent in old_vevents.items():
            if old_key == key or (covers_later and old_key and old_key > (key or datetime.min)):
                vevents[old_key] = vevent = old_vevent.copy()
                names = ("STATUS", "SEQUENCE", "DTSTAMP", "LAST-MODIFIED", *["RECURRENCE-ID"] * (old_key == key))
                vevent.remove_lines(*names)
                vevent.lines += [line for line in cancellation.lines if line.name in names]
    return Series([*series.timezones, *message.timezones, *(vevents or old_vevents).values()])


def _apply_reply(series: Series, message: Series) -> str:
    """Copy the attendees' PARTSTAT values, which are all that a REPLY may change."""
    vevents = series.index_vevents()
    for key, reply in series.index_vevents(message).items():
        vevent = vevents.get(key)
        if key and not vevent:
            instances = series.expand(key, key)[0]
            matches = [item for item in instances if item.recurrence_id and item.recurrence_id.local_time == key]
            vevent = ensure_override(series, matches[0]) if matches else None
        if vevent:
            replace_attendee_lines(vevent, reply.get_lines("ATTENDEE"))
    return str(series)


def _convert_to_added_instance(series: Series, master: Component, message: Series, vevent: Component) -> Series:
    """Add the start of `vevent` to `master` as an RDATE, and return `message` with `vevent` as its override."""
    start = series.start.with_local_time(series.to_local_start(message.start))
    rdate = start.to_line("RDATE")
    if rdate not in master.lines:
        master.lines.append(rdate)
    vevent.set_line(start.to_line("RECURRENCE-ID"))
    return Series([*series.timezones, *message.components])
