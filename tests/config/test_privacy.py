"""The config file's encoding and permissions, secret URLs in errors, and a read-only home directory."""

import os
import shutil
from pathlib import Path

import pytest

from carassist.config.settings import load_settings
from carassist.core.errors import CarAssistError
from carassist.storage.factory import STORE_FILENAME, open_store
from tests.support.store import add_event, list_agenda, make_settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_config_is_read_in_any_encoding(tmp_path, encoding):
    (tmp_path / "config.toml").write_text('caldav_calendar = "Café Zoë"\n', encoding)
    assert load_settings(home=tmp_path).caldav_calendar == "Café Zoë"


@pytest.mark.parametrize(("line", "expected_mode"), [('subscriptions = "127.0.0.1/key"', 0o600), ("wake = car", 0o644)])
def test_config_is_made_private_if_it_holds_secret(tmp_path, line, expected_mode):
    (path := tmp_path / "config.toml").write_text(line)
    path.chmod(0o644)
    load_settings(home=tmp_path)
    assert path.stat().st_mode & 0o777 == expected_mode


@pytest.mark.parametrize(
    "arguments", [("import",), ("setup", "--calendar"), ("sync", "--no-weather", "--subscriptions")]
)
@pytest.mark.parametrize("url", ["127.0.0.1:0/s3cret/basic.ics", "me:s3cret@localhost:0/a.ics", "[::1]:0/s3cret"])
def test_error_omits_url_without_valid_scheme(command, arguments, url):
    result = command(*arguments, url)
    assert result.returncode == 1
    assert "s3cret" not in result.stdout + result.stderr


def test_read_only_home_is_readable_and_unchanged(tmp_path, monkeypatch):
    (home := tmp_path / "old").mkdir()
    original = Path(__file__).parents[1] / "storage" / "versions" / "1.sqlite"
    shutil.copy(original, home / STORE_FILENAME)
    home.chmod(0o555)
    if os.geteuid() == 0:  # permissions do not apply to root
        monkeypatch.setattr(os, "access", lambda path, mode: path != home)
    with open_store(make_settings(home)) as store:
        assert "06-08 16:00 Dentist" in list_agenda(store)
        with pytest.raises(CarAssistError, match="read-only"):
            add_event(store, "Haircut")
    assert [path.read_bytes() for path in home.iterdir()] == [original.read_bytes()]
    assert not home.stat().st_mode & 0o222
