"""The derived tables that index events: instances by time, alarms and search words."""

import sqlite3
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from carassist.core.text import tokenize_name
from carassist.ical.details import EventDetails, compute_alarm_times, read_details
from carassist.ical.series import Instance, Series
from carassist.ical.times import DAY, to_epoch_seconds

# Recurring events are indexed within this range around today, and expanded on demand outside it.
INDEXED_PAST, INDEXED_FUTURE = 35 * DAY, 760 * DAY
MIN_INDEXED_FUTURE = 400 * DAY

_INSERT_PART = f"INSERT INTO parts VALUES (NULL, ?{', ?' * len(EventDetails._fields)})"


class InstanceSpan(NamedTuple):
    """The time columns of `instances`, in epoch seconds."""

    starts: int
    ends: int
    floating: bool
    original: int | None
    original_floating: bool


class IndexedComponent(NamedTuple):
    details: EventDetails
    spans: list[InstanceSpan]
    alarms: list[set[int]]  # for each span


class EventIndex(NamedTuple):
    """The index rows of one event. `indexed_from` and `indexed_to` are set if instances exist beyond them."""

    components: list[IndexedComponent]
    indexed_from: int | None = None
    indexed_to: int | None = None


def build_current_index(series: Series, now: datetime) -> EventIndex:
    today = now.replace(tzinfo=None)
    return build_index(series, today - INDEXED_PAST, today + INDEXED_FUTURE)


def build_index(series: Series, since: datetime, until: datetime) -> EventIndex:
    instances, has_more = series.expand(since, until)
    components = []
    for vevent in series.vevents:
        if own_instances := [instance for instance in instances if instance.vevent is vevent]:
            details = read_details(series, vevent)
            has_alarms = details.reminder or vevent.children
            alarms = [compute_alarm_times(series, instance) if has_alarms else set() for instance in own_instances]
            components.append(IndexedComponent(details, list(map(_to_span, own_instances)), alarms))
    has_earlier = bool(series.rules) and series.start.local_time < since
    return EventIndex(
        components, to_epoch_seconds(since) if has_earlier else None, to_epoch_seconds(until) if has_more else None
    )


def _to_span(instance: Instance) -> InstanceSpan:
    original = instance.recurrence_id
    return InstanceSpan(
        to_epoch_seconds(instance.start),
        to_epoch_seconds(instance.end),
        instance.start.tzinfo is None,
        to_epoch_seconds(original.instant) if original else None,
        original is not None and original.zone is None,
    )


def write_index(connection: sqlite3.Connection, event_id: int, index: EventIndex, now: datetime) -> None:
    """Replace the index rows of `event_id`. Alarms that were already announced are omitted."""
    execute = connection.execute
    execute("DELETE FROM parts WHERE event = ?", (event_id,))
    (announced_until,) = execute(
        "UPDATE events SET indexed_from = ?, indexed_to = ? WHERE id = ? RETURNING told_until",
        (index.indexed_from, index.indexed_to, event_id),
    ).fetchall()[0]
    utc_offset_seconds = to_epoch_seconds(now.replace(tzinfo=None)) - to_epoch_seconds(now)
    for details, spans, alarms in index.components:
        part_id = execute(_INSERT_PART, (event_id, *details)).lastrowid
        for span, alarm_times in zip(spans, alarms, strict=True):
            instance_id = execute("INSERT INTO instances VALUES (NULL, ?, ?, ?, ?, ?, ?)", (part_id, *span)).lastrowid
            for alarm_time in alarm_times:
                if alarm_time - utc_offset_seconds * span.floating > announced_until:
                    execute("INSERT INTO alarms VALUES (?, ?)", (instance_id, alarm_time))
        last_end = max(span.ends for span in spans)
        for word in extract_search_words(details):
            execute("INSERT OR IGNORE INTO words (word) VALUES (?)", (word,))
            execute(
                "INSERT INTO mentions SELECT id, ?, ?, ? FROM words WHERE word = ?",
                (len(spans) > 1, last_end, part_id, word),
            )


def extract_search_words(details: EventDetails) -> set[str]:
    """Return the words of the title, people and location. A two-word title is also joined: "haircut"."""
    title = tokenize_name(details.title[:200])
    joined = map("".join, pairwise(title)) if len(title) == 2 else ()
    return {*title, *joined, *tokenize_name(details.people[:1000]), *tokenize_name(details.location[:200])}
