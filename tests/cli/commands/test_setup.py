from urllib.parse import quote

import keyring
import pytest
import tzlocal
from keyring.backend import KeyringBackend

from carassist.config.file import read_config
from carassist.core.geo import Point
from carassist.integrations.osm.importer import import_map
from tests.support.maps import build_town, make_grid_point
from tests.support.servers import PASSWORD, respond_with_forecasts
from tests.support.store import list_agenda, make_ics, make_vevent


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.passwords = {}

    def get_password(self, service, user):
        return self.passwords.get((service, user))

    def set_password(self, service, user, password):
        self.passwords[service, user] = password


@pytest.fixture
def memory_keyring():
    original_keyring = keyring.get_keyring()
    keyring.set_keyring(MemoryKeyring())
    yield
    keyring.set_keyring(original_keyring)


def test_setup_prompts_again_after_invalid_answer_and_saves_valid_ones(command, store, tmp_path, http_server):
    (tmp_path / "my calendar.ics").write_bytes(make_ics(make_vevent("Dentist")))
    http_server.response = respond_with_forecasts
    answers = [
        "Blorpton",
        "madison, wi",
        "43.1, -89.3",
        "furlongs",
        "Metric",
        "lost.ics",
        f"'{tmp_path}/my calendar.ics'",
        "y",
    ]
    result = command("setup", "--weather-url", http_server.url, stdin_text="\n".join(answers))
    assert result.returncode == 0
    assert [
        cause in line
        for cause, line in zip(["Blorpton", "furlongs", "lost.ics"], result.stderr.splitlines(), strict=True)
    ] == [True] * 3
    assert "Home: the middle of Madison, Wisconsin" in result.stdout
    assert store.places.get_saved_place("work").point == Point(43.1, -89.3)
    assert list_agenda(store) == ["06-08 15:00 Dentist"]
    assert store.forecasts.find_nearest(store.places.get_saved_place("home").point)
    assert read_config(store.home).items() >= {"units": "metric", "online": True}.items()


def test_setup_changes_and_fetches_nothing_without_answers(command, store, http_server):
    command("setup", "--home-address", "Newport, Wales", "--units", "imperial")
    assert command("setup", "--weather-url", http_server.url).returncode == 0
    assert store.places.get_saved_place("home").point.distance_to(Point(51.588, -2.998)) < 1000
    assert (read_config(store.home)["units"], http_server.requests, store.get_undo_summary()) == ("imperial", [], None)


def test_setup_infers_units_and_timezone_from_home_when_unset(command, store, monkeypatch):
    monkeypatch.delenv("CARASSIST_TIMEZONE")
    monkeypatch.setenv("TZ", "UTC")
    tzlocal.reload_localzone()
    try:
        result = command("setup", "--home-address", "Denver")
    finally:
        monkeypatch.undo()
        tzlocal.reload_localzone()
    assert "?" not in result.stdout
    assert "Time zone: America/Denver" in result.stdout
    assert (read_config(store.home)["units"], "timezone" in read_config(store.home)) == ("imperial", False)


def test_setup_geocodes_address_on_imported_map(command, store, tmp_path):
    import_map(build_town().save(tmp_path / "town.osm.pbf"), store.home)
    assert "Home: 21 Mill Street\n" in command("setup", "--home-address", "21 Mill St").stdout
    assert store.places.get_saved_place("home").point.distance_to(make_grid_point(2.5, 1.1)) < 20


def test_setup_stores_caldav_password_in_keyring(command, store, radicale, memory_keyring):
    flags = ["setup", "--calendar", radicale.url, "--caldav-user", radicale.user, "--password-stdin"]
    assert "refused the user name or password" in command(*flags, stdin_text="wrong\n").stderr
    assert "caldav_url" not in read_config(store.home)
    assert command(*flags, stdin_text=f"{PASSWORD}\n").stderr == ""
    radicale.put("a", make_ics(make_vevent("Dentist")))
    assert command("sync", "--no-weather").stdout.startswith("Calendar server: 1 added. ")
    assert "s3cret" not in (store.home / "config.toml").read_text("utf-8")


def test_setup_strips_password_from_saved_url(command, store, radicale, memory_keyring):
    address = radicale.url.replace("//", f"//{radicale.user}:{quote(PASSWORD)}@")
    result = command("setup", "--caldav-url", address)
    assert "s3cret" not in result.stdout + result.stderr + (store.home / "config.toml").read_text("utf-8")
    assert command("sync", "--no-weather").stdout.startswith("Calendar server: up to date. ")


def test_setup_names_password_variable_without_keyring(command, radicale):
    result = command(
        "setup", "--calendar", radicale.url, "--caldav-user", radicale.user, "--password-stdin", stdin_text=PASSWORD
    )
    assert result.returncode == 0 and "Set CARASSIST_CALDAV_PASSWORD" in result.stderr


def test_setup_accumulates_subscriptions_without_printing_urls(command, store, http_server):
    http_server.response = lambda request: make_ics(make_vevent(request.path[-5]))
    results = [command("setup", "--calendar", f"{http_server.url}/t0ken/{name}.ics") for name in "aba"]
    results.append(command("sync", "--no-weather"))
    assert results[-1].stdout == "Subscription 1: 1 unchanged\nSubscription 2: 1 unchanged\n"
    assert not any("t0ken" in run.stdout + run.stderr for run in results)
    assert (store.home / "config.toml").stat().st_mode & 0o077 == 0
