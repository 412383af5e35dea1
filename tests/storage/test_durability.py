"""Durability of the store under SIGKILL, a full disk, concurrent processes and other schema versions."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from carassist.core.errors import CarAssistError
from carassist.domain.records import AddEvent, CancelEvent, IntentTransition, UndoableTransaction
from carassist.storage.database import MIGRATIONS_DIRECTORY, open_database
from carassist.storage.factory import STORE_FILENAME, open_store
from tests.support.cli import CLI_COMMAND
from tests.support.dialogue_harness import open_dialogue_harness
from tests.support.servers import PASSWORD
from tests.support.store import (
    NOW,
    add_event,
    cancel_event,
    find_occurrence,
    import_events,
    list_agenda,
    make_ics,
    make_settings,
    make_vevent,
    parse_local_time,
)

resource = pytest.importorskip("resource", reason="needs a POSIX system")
ROOT = Path(__file__).resolve().parents[2]


@contextmanager
def full_disk():
    """Make every file write of this process fail, by setting RLIMIT_FSIZE to 0."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def store_path(driver_settings):
    """The path of a closed store with 50 events."""
    with open_store(driver_settings) as store:
        import_events(store, *(make_vevent(f"Event {number}") for number in range(50)))
    return driver_settings.home / STORE_FILENAME


def test_confirmed_writes_survive_200_kills(tmp_path):
    command = [sys.executable, "-m", "tests.support.kill_writers", tmp_path, "200"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["confirmed"] > 150


def test_write_raises_on_full_disk_and_store_recovers(store):
    add_event(store, "Dentist")
    with full_disk():
        with pytest.raises(CarAssistError, match="Nothing was saved: the disk is full"):
            add_event(store, "Haircut")
        with pytest.raises(CarAssistError, match="the disk is full"):
            import_events(store, make_vevent("Match"))
        assert (list_agenda(store), store.get_undo_summary()) == (["06-08 15:00 Dentist"], "adding Dentist")
    add_event(store, "Haircut")
    assert len(list_agenda(store)) == 2


def test_reply_reports_failure_on_full_disk(tmp_path):
    with open_dialogue_harness(demo=False, home=tmp_path / "home") as harness, full_disk():
        reply = harness("calendar.add: add a {what.title haircut} {when.date tomorrow} at {when.time four}")
        assert "the disk is full" in reply
        assert ("Saved" not in reply, harness.get_events()) == (True, [])


def test_store_opens_for_reading_on_full_disk(store_path, driver_settings):
    with full_disk(), open_store(driver_settings) as store:
        assert len(list_agenda(store)) == 50
        with pytest.raises(CarAssistError, match="the disk is full"):
            add_event(store, "Haircut")


@pytest.mark.parametrize("fault", ["full", "busy"])
def test_best_effort_writes_neither_raise_nor_repeat_when_database_is_unwritable(store, driver_settings, fault):
    @contextmanager
    def locked_database():
        with closing(sqlite3.connect(store.home / STORE_FILENAME)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    add_event(store, "Tyres", "06-07 09:00", reminder=True)
    now = parse_local_time("06-07 09:00")
    with full_disk() if fault == "full" else locked_database():
        store.apply([IntentTransition("calendar.add", "weather.query")])
        assert [store.claim_once("hint"), store.claim_once("hint")] == [True, False]
        store.calendar.mark_announced(store.calendar.find_due(now), now)
        assert store.calendar.find_due(now) == []
    assert store.calendar.find_due(now) == []
    with open_store(driver_settings) as reopened:
        assert reopened.calendar.find_due(now) == []


def test_undoable_transaction_is_atomic(store):
    add_event(store, "Dentist")
    cancelled = find_occurrence(store, "Dentist")
    cancel_event(store, cancelled)
    with pytest.raises(CarAssistError, match="changed from elsewhere"):
        store.apply([UndoableTransaction("both", (AddEvent("new", cancelled.entry), CancelEvent(cancelled)))])
    assert (list_agenda(store), store.get_undo_summary()) == ([], "cancelling")


def test_concurrent_sync_import_and_edits_succeed_on_new_store(tmp_path, driver_settings, radicale):
    (tmp_path / "many.ics").write_bytes(make_ics(*(make_vevent(f"File {number}") for number in range(500))))
    for number in range(5):
        radicale.put(number, make_ics(make_vevent(f"Server {number}")))
    sync = ["sync", "--no-weather", "--caldav-url", radicale.url, "--caldav-user", radicale.user]
    environment = os.environ | {"CARASSIST_CALDAV_PASSWORD": PASSWORD, "CARASSIST_NOW": NOW}
    processes = [
        subprocess.Popen([*CLI_COMMAND, *arguments], env=environment)
        for arguments in (sync, sync, ["import", tmp_path / "many.ics"])
    ]
    with open_store(driver_settings) as store:
        added_count = 0
        for process in processes:
            while process.returncode is None:
                if added_count < 25:
                    add_event(store, f"Spoken {(added_count := added_count + 1)}")
                assert sum("File" in line for line in list_agenda(store)) in (0, 500)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
        assert [process.returncode for process in processes] == [0, 0, 0]
        assert len(set(list_agenda(store))) == len(list_agenda(store)) == 505 + added_count
        assert store.pop_notices() == []
    assert len(set(radicale.list_titles())) == len(radicale.list_titles())


def run_sql(store_path, statement):
    with closing(sqlite3.connect(store_path)) as connection:
        connection.execute(statement)


CORRUPTIONS = {
    "newer": (lambda store_path: run_sql(store_path, "PRAGMA user_version = 99"), "from a newer carassist"),
    "foreign": (lambda store_path: run_sql(store_path, "PRAGMA application_id = 1"), "not a carassist store"),
    "text": (lambda store_path: store_path.write_text("Dear diary" * 100), "is damaged"),
    "truncated": (lambda store_path: store_path.write_bytes(store_path.read_bytes()[:30_000]), "is damaged"),
    "last page": (
        lambda store_path: store_path.write_bytes(store_path.read_bytes()[:-4096] + b"\xff" * 4096),
        "is damaged",
    ),
}


@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_newer_or_corrupt_store_is_rejected_and_unmodified(store_path, command, kind):
    corrupt, expected_message = CORRUPTIONS[kind]
    corrupt(store_path)
    before = store_path.read_bytes()
    result = command("agenda")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert expected_message in result.stderr
    assert (store_path.read_bytes(), list(store_path.parent.iterdir())) == (before, [store_path])


def test_migration_is_atomic(store_path, tmp_path):
    migrations_directory = shutil.copytree(MIGRATIONS_DIRECTORY, tmp_path / "migrations")
    (migrations_directory / "9999").mkdir()
    (migrations_directory / "9999/next.sql").write_text("ALTER TABLE events ADD colour;\nSELECT * FROM missing;\n")
    with pytest.raises(CarAssistError):
        open_database(store_path, migrations=migrations_directory)
    (migrations_directory / "9999/next.sql").write_text("ALTER TABLE events ADD colour;\n")
    with closing(open_database(store_path, migrations=migrations_directory)) as connection:
        assert connection.execute("SELECT count(*), max(colour) FROM events").fetchone() == (50, None)


def test_home_directory_and_files_are_private(driver_settings):
    driver_settings.home.mkdir(0o755)
    with open_store(driver_settings) as store:
        add_event(store, "Dentist")
        assert [path for path in (store.home, *store.home.iterdir()) if path.stat().st_mode & 0o077] == []


def test_command_fails_when_home_is_a_file(tmp_path, command):
    (tmp_path / "home").write_text("")
    assert "not a directory" in command("agenda").stderr.lower()


@pytest.mark.parametrize("demo", [False, True])
def test_throwaway_or_demo_store_does_not_modify_user_store(store_path, demo):
    before = store_path.read_bytes()
    with open_store(make_settings(store_path.parent, demo=demo), temporary_copy=not demo) as store:
        add_event(store, "Haircut")
        assert ("06-08 15:00 Event 7" in list_agenda(store)) != demo
    assert store_path.read_bytes() == before
