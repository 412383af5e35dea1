"""Migration tests: a database of each released schema version must open in every later version.

versions/N.sqlite has schema version N and a sample of every record type. Never regenerate one; add one per migration.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from carassist.core.geo import Point
from carassist.domain.records import Undo
from carassist.storage.database import MIGRATIONS_DIRECTORY
from carassist.storage.factory import STORE_FILENAME, open_store
from tests.support.store import MADISON, import_events, list_agenda, make_settings, make_vevent, parse_local_time

VERSIONS = range(1, sum(directory.is_dir() for directory in MIGRATIONS_DIRECTORY.iterdir()) + 1)


@pytest.fixture(params=VERSIONS)
def migrated_store(request, tmp_path):
    (home := tmp_path / "old").mkdir()
    shutil.copy(Path(__file__).parent / "versions" / f"{request.param}.sqlite", home / STORE_FILENAME)
    with open_store(make_settings(home)) as opened_store:
        yield opened_store


def read_schema(store):
    with closing(sqlite3.connect(store.home / STORE_FILENAME)) as connection:
        return sorted(connection.execute("SELECT name, sql FROM sqlite_master"))


def test_migrated_schema_equals_new_schema(migrated_store, store):
    assert read_schema(migrated_store) == read_schema(store)


def test_migration_preserves_calendar_and_undo_log(migrated_store):
    assert list_agenda(migrated_store) == [
        "06-02 18:00 Yoga",
        "06-07 09:00 Tyres",
        "06-08 16:00 Dentist",
        "06-10 19:00 Yoga",
        "06-12 14:00 Match",
        "06-16 18:00 Yoga",
        "06-20 00:00 Birthday",
    ]
    assert [
        occurrence.entry.title
        for occurrence in migrated_store.calendar.search(
            "dentists", parse_local_time("06-07"), parse_local_time("07-01")
        )
    ] == ["Dentist"]
    assert [
        occurrence.entry.title for occurrence in migrated_store.calendar.find_due(parse_local_time("06-07 09:00"))
    ] == ["Tyres"]
    assert import_events(migrated_store, make_vevent("Dropped")).added == 0
    assert [upload.row.etag for upload in migrated_store.server_state.list_pending_uploads()] == [None, '"1"']
    migrated_store.apply([Undo()])
    assert "06-08 15:00 Dentist" in list_agenda(migrated_store)


def test_migration_rebuilds_event_indexes(migrated_store):
    with closing(sqlite3.connect(migrated_store.home / STORE_FILENAME)) as connection:
        assert connection.execute("SELECT count(*) FROM events WHERE indexed_to = 0").fetchone() == (0,)


def test_migration_preserves_forecasts_places_and_driver_state(migrated_store):
    assert migrated_store.forecasts.find_nearest(MADISON).days[0].high == 20
    assert migrated_store.places.get_saved_place("home").point == Point(43.1, -89.3)
    assert migrated_store.places.search_by_name("crumbs", MADISON)[0][1].hours == "24/7"
    assert migrated_store.get_transition_weights() == {("calendar.add", "weather.query"): (1, 0)}
    assert (migrated_store.claim_once("hint"), migrated_store.pop_notices()) == (False, ["A notice."])
