"""Which existing files `export` may replace."""

import pytest

from tests.support.store import add_event, cancel_event, find_occurrence, make_ics, make_vevent


@pytest.mark.parametrize("content", [make_ics(make_vevent("Dentist")), b"notes"], ids=["calendar", "text"])
def test_export_replaces_foreign_file_only_with_force(command, tmp_path, content):
    (path := tmp_path / "mine.ics").write_bytes(content)
    result = command("export", path)
    assert (result.returncode, path.read_bytes()) == (1, content) and "--force" in result.stderr
    assert command("export", path, "--force").returncode == 0 and path.read_bytes() != content


def test_export_replaces_own_backup_after_cancellation(command, store, tmp_path):
    add_event(store, "Haircut")
    command("export", path := tmp_path / "backup.ics")
    cancel_event(store, find_occurrence(store, "Haircut"))
    assert command("export", path).returncode == 0 and b"Haircut" not in path.read_bytes()


def test_export_keeps_own_backup_with_events_that_store_lacks(command, store, tmp_path):
    add_event(store, "Haircut")
    command("export", path := tmp_path / "backup.ics")
    assert "1 event that the store lacks" in command("export", path, "--home", tmp_path / "empty").stderr
    assert b"Haircut" in path.read_bytes()
