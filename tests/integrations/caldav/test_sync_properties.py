"""Seeded sequences of spoken writes, undo, server edits and faulty syncs. SYNC_SEQUENCE_COUNT sets their number.

Every write stores a value that no other write uses. A value must survive unless one side replaced or deleted it while
seeing it, and a value that the driver replaced or deleted must not return unless the phone touched its event.
"""

import itertools
import os
import random
import re
import shutil
from collections import Counter
from contextlib import closing, suppress
from datetime import timedelta

import pytest

from carassist.core.errors import CarAssistError
from carassist.domain.records import Undo
from carassist.ical.components import make_text_line
from carassist.ical.reader import parse_calendar
from carassist.ical.series import Series
from carassist.ical.times import to_utc_time
from carassist.ical.writer import serialize_calendar
from carassist.integrations.caldav.client import CalDavClient
from carassist.integrations.caldav.sync import CalDavSync
from carassist.storage.database import connect, open_database
from carassist.storage.store import Store
from tests.support.memory_caldav import EMPTY_MULTISTATUS, MemoryCalDavServer
from tests.support.servers import run_server
from tests.support.store import NOW, add_event, cancel_event, change_event, make_ics, make_vevent, parse_local_time

SEQUENCE_COUNT = int(os.environ.get("SYNC_SEQUENCE_COUNT", "25"))
STEP_COUNT = 24
COPY_SUFFIX = " (my version)"
FIRST_START = parse_local_time("06-08")


class KilledError(BaseException):
    """Ends a sync as a signal would: no `except Exception` handles it."""


class KillableClient(CalDavClient):
    remaining_checkpoints = -1  # there is a checkpoint before and after each request

    def _send_request(self, *arguments):
        self._pass_checkpoint()
        response = super()._send_request(*arguments)
        self._pass_checkpoint()
        return response

    def _pass_checkpoint(self):
        self.remaining_checkpoints -= 1
        if self.remaining_checkpoints == 0:
            raise KilledError


def get_values(title, start, location):
    name = title.replace(COPY_SUFFIX, "")
    return {(name, "exists", True), (name, "start", start.timestamp()), (name, "location", location)}


class Simulation:
    def __init__(self, seed, server, client, path):
        self.rng, self.server, self.client, self.path = random.Random(seed), server, client, path
        self.numbers, self.history = itertools.count(1), []
        self.required, self.forbidden, self.replaced_by_phone = set(), set(), set()
        self.phone_edits = set()  # (event name, field)
        self.calendars = {}  # the calendars that may hold the event, by its name
        self.store = self.open_store()
        server.reset(["club", "personal"])

    def open_store(self):
        return Store(connect(self.path, durable=False), self.path, self.path.parent, lambda: parse_local_time(NOW))

    def create_start(self):
        return FIRST_START + timedelta(hours=next(self.numbers))

    def list_occurrences(self):
        return self.store.calendar.find_between(FIRST_START, parse_local_time("12-31"))

    def get_local_values(self):
        entries = [occurrence.entry for occurrence in self.list_occurrences()]
        return {value for entry in entries for value in get_values(entry.title, entry.start, entry.location)}

    def read_resource(self, path):
        (text,) = parse_calendar(self.server.resources[path][1].decode(), path).events.values()
        series = Series.from_text(text)
        return series, (series.master.get_text("SUMMARY"), series.start.instant, series.master.get_text("LOCATION"))

    def write_by_voice(self):
        before, occurrences = self.get_local_values(), self.list_occurrences()
        action = self.rng.choice(["add", "move", "relocate", "cancel", "undo", "undo"]) if occurrences else "add"
        occurrence = self.rng.choice(occurrences) if occurrences else None
        self.history.append((action, occurrence and occurrence.entry.title))
        if action == "add":
            name = f"Spoken {next(self.numbers)}"
            self.calendars[name] = {"personal"}
            add_event(self.store, name, f"{self.create_start():%m-%d %H:%M}", reminder=self.rng.random() < 0.3)
        elif action == "move":
            change_event(self.store, occurrence, f"{self.create_start():%m-%d %H:%M}")
        elif action == "relocate":
            change_event(self.store, occurrence, location=f"Room {next(self.numbers)}")
        elif action == "cancel":
            cancel_event(self.store, occurrence)
        elif self.store.get_undo_summary():
            self.store.apply([Undo()])
        after = self.get_local_values()
        discarded = before - after
        self.required = (self.required - discarded) | (after - before - self.replaced_by_phone)
        self.forbidden = (self.forbidden | discarded) - after

    def write_on_phone(self):
        paths = sorted(self.server.resources)
        action = self.rng.choice(["add", "start", "location", "deleted", "transfer"]) if paths else "add"
        if action == "add":
            name, calendar = f"Phone {next(self.numbers)}", self.rng.choice(["club", "personal"])
            path, self.calendars[name] = f"/{calendar}/{name.replace(' ', '')}.ics", {calendar}
            self.server.store_resource(path, make_ics(make_vevent(name, f"{self.create_start():%Y%m%dT%H%M%S}")))
            before = set()
        else:
            series, fields = self.read_resource(path := self.rng.choice(paths))
            before, name = get_values(*fields), fields[0].replace(COPY_SUFFIX, "")
            self.phone_edits.add((name, action))
            del self.server.resources[path]
            if action == "start":
                start = self.create_start()
                series.master.remove_lines("DURATION")
                series.master.set_line(to_utc_time(start).to_line("DTSTART"))
                series.master.set_line(to_utc_time(start + timedelta(minutes=30)).to_line("DTEND"))
            elif action == "location":
                series.master.set_line(make_text_line("LOCATION", f"Hall {next(self.numbers)}"))
            elif action == "transfer":
                path = re.sub("club|personal", lambda match: "club" if match[0] == "personal" else "personal", path)
                self.calendars[name] = {"club", "personal"}
            if action != "deleted":
                self.server.store_resource(path, serialize_calendar([str(series)]))
        self.history.append((f"phone {action}", name))
        after = get_values(*self.read_resource(path)[1]) if path in self.server.resources else set()
        self.replaced_by_phone |= before - after
        self.required = (self.required - (before - after)) | (after - before)

    def intercept(self, method, path, process):
        if self.rng.random() > (0.4 if method in ("PUT", "DELETE") else 0.08):
            return process()
        fault = self.rng.choice(["drop request", "drop response", "error", "late error", "empty", "no ETag", "race"])
        self.history.append((fault, method, path[:16]))
        if fault == "race":
            self.rng.choice([self.write_on_phone, self.write_by_voice])()
            return process()
        if fault == "error":
            return self.rng.choice([403, 412, 429, 500, 503, 507]), b"", {}
        if fault == "empty":
            return (207, EMPTY_MULTISTATUS, {}) if method in ("PROPFIND", "REPORT") else process()
        if fault == "no ETag":
            return *process()[:2], {}
        if fault != "drop request":
            process()
        return (502, b"", {}) if fault == "late error" else None

    def sync(self, is_faulty=False):
        self.history.append(("sync", "faulty" if is_faulty else "clean"))
        self.server.intercept = self.intercept if is_faulty else lambda method, path, process: process()
        self.client.remaining_checkpoints = self.rng.randint(1, 60) if is_faulty else -1
        try:
            with suppress(CarAssistError if is_faulty else ()):
                sync = CalDavSync(self.client, self.store.server_state, "personal")
                result = sync.run()
                assert is_faulty or (sync.errors, result.waiting) == ([], 0)
        except KilledError:
            self.history.append(("killed",))
            self.store.close()
            self.store = self.open_store()
        for path, (_, content) in self.server.resources.items():
            assert path.split("/")[1] in self.calendars[re.search(r"SUMMARY:(\w+ \d+)", content.decode())[1]], path

    def assert_invariants(self):
        entries = [occurrence.entry for occurrence in self.list_occurrences()]
        local = sorted((entry.title, entry.start, entry.location) for entry in entries)
        assert local == sorted(self.read_resource(path)[1] for path in self.server.resources), "the sides disagree"
        values, edited_names = self.get_local_values(), {name for name, _ in self.phone_edits}
        assert self.required <= values, f"lost: {self.required - values}"
        assert not {value for value in self.forbidden & values if value[0] not in edited_names}, "a value returned"
        for title, count in Counter(entry.title for entry in entries).items():
            conflicts = {(title.replace(COPY_SUFFIX, ""), field) for field in ("start", "location")} & self.phone_edits
            assert conflicts if COPY_SUFFIX in title else count == 1, f"doubled: {title}"

    def run(self):
        steps = [self.write_by_voice, self.write_on_phone, lambda: self.sync(is_faulty=True), self.sync]
        for step in self.rng.choices(steps, [5, 2, 3, 1], k=STEP_COUNT):
            step()
        self.sync()
        self.assert_invariants()


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Yield the server, a client for it, and the path of an empty store."""
    open_database(template := tmp_path_factory.mktemp("simulation") / "empty.sqlite", durable=False).close()
    with run_server(server := MemoryCalDavServer()) as url, closing(KillableClient(f"{url}/", None, None)) as client:
        yield server, client, template


@pytest.mark.parametrize("seed", range(SEQUENCE_COUNT))
def test_sync_loses_doubles_and_leaks_nothing_in_random_sequence(environment, tmp_path, seed):
    server, client, template = environment
    simulation = Simulation(seed, server, client, shutil.copy(template, tmp_path / "store.sqlite"))
    try:
        simulation.run()
    except AssertionError as error:
        error.add_note("\n".join(map(str, simulation.history)))
        raise
    finally:
        simulation.store.close()
