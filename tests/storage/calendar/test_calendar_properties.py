"""Property tests: random edits of random series, compared with the export as expanded by recurring-ical-events."""

import random
from dataclasses import replace
from datetime import timedelta

import icalendar
import pytest
import recurring_ical_events

from carassist.domain.records import CancelEvent, ChangeEvent, Undo, UndoableTransaction
from carassist.ical.reader import parse_calendar
from carassist.ical.writer import serialize_calendar
from tests.support.store import ZONE, cancel_event, change_event, import_events, make_vevent, parse_local_time

SINCE, UNTIL = parse_local_time("2027-01-01"), parse_local_time("2028-03-01")
RULES = [  # each matches a DTSTART of Monday, June 14
    "FREQ=DAILY;INTERVAL=9",
    "FREQ=WEEKLY",
    "FREQ=WEEKLY;BYDAY=MO,TH",
    "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,FR;WKST=SU",
    "FREQ=MONTHLY",
    "FREQ=MONTHLY;BYDAY=2MO",
    "FREQ=MONTHLY;BYMONTHDAY=14",
]
ENDS = ["", ";COUNT=7", ";UNTIL=20271220T235959Z"]
STARTS = [f";TZID={zone}:20270614T170000" for zone in (ZONE.key, "Europe/Berlin")] + [
    ":20270614T170000Z",
    ":20270614T170000",
]


def list_occurrences(store):
    return sorted(
        (item.entry.start, item.entry.end, item.entry.title) for item in store.calendar.find_between(SINCE, UNTIL)
    )


def expand_with_reference_library(data):
    def to_local(value):
        return value.astimezone(ZONE) if value.tzinfo else value.replace(tzinfo=ZONE)

    events = recurring_ical_events.of(icalendar.Calendar.from_ical(data)).between(SINCE, UNTIL)
    return sorted((to_local(event.start), to_local(event.end), str(event["SUMMARY"])) for event in events)


@pytest.mark.parametrize("seed", range(30))
def test_random_edits_apply_export_and_undo(store, seed):
    rng = random.Random(seed)
    import_events(store, make_vevent("Class", rng.choice(STARTS), f"RRULE:{rng.choice(RULES)}{rng.choice(ENDS)}"))
    history = []
    for edit_index in range(5):
        history.append(before := list_occurrences(store))
        target = rng.choice(store.calendar.find_between(SINCE, parse_local_time("2027-12-01")))
        old, action = target.entry, rng.choice(["cancel", "move", "rename", "move all"])
        others = [item for item in before if item != (old.start, old.end, old.title)]
        start = (old.start + timedelta(rng.randint(-2, 2))).replace(hour=rng.randint(8, 16), minute=edit_index + 1)
        moved = (start, start + timedelta(hours=1), old.title)
        if action == "cancel":
            cancel_event(store, target)
            assert list_occurrences(store) == others
        elif action == "rename":
            title = f'Tea; "{edit_index}", \\n & more: ü' * 5
            change_event(store, target, title=title)
            assert list_occurrences(store) == sorted([*others, (old.start, old.end, title)])
        else:
            change_event(store, target, f"{start:%Y-%m-%d %H:%M}", whole_series=action == "move all")
            assert (
                moved in list_occurrences(store)
                if action == "move all"
                else list_occurrences(store) == sorted([*others, moved])
            )
    data = serialize_calendar(store.events.iter_ics_texts())
    assert max(map(len, data.split(b"\r\n"))) <= 75
    assert expand_with_reference_library(data) == list_occurrences(store)
    assert store.importer.import_file_events(parse_calendar(data, "export").events).unchanged == 1
    for before in reversed(history):
        store.apply([Undo()])
        assert list_occurrences(store) == before


@pytest.mark.parametrize("seed", range(30))
def test_series_split_preserves_earlier_instances_and_count(store, seed):
    rng = random.Random(seed)
    import_events(store, make_vevent("Class", rng.choice(STARTS), f"RRULE:{rng.choice(RULES)}{rng.choice(ENDS)}"))
    cancel_event(store, rng.choice(store.calendar.find_between(SINCE, parse_local_time("2027-12-01"))))
    change_event(store, rng.choice(store.calendar.find_between(SINCE, parse_local_time("2027-12-01"))), title="Exam")
    before, target = (
        list_occurrences(store),
        rng.choice(store.calendar.find_between(SINCE, parse_local_time("2027-12-01"))),
    )
    old, offset = target.entry, timedelta(minutes=30)
    past = [item for item in before if item[0] < old.start]
    moved = [(start - offset, end - offset, title) for start, end, title in before[len(past) :]]
    new = replace(old, start=old.start - offset, end=old.end - offset)
    for write, expected_later in (
        (ChangeEvent(target, new, True, "later"), moved),
        (CancelEvent(target, True, True), []),
    ):
        store.apply([UndoableTransaction("from then on", (write,))])
        assert (
            list_occurrences(store)
            == past + expected_later
            == expand_with_reference_library(serialize_calendar(store.events.iter_ics_texts()))
        )
        store.apply([Undo()])
        assert list_occurrences(store) == before
