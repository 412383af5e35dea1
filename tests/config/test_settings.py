import re
import stat
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from carassist.config.settings import Settings, load_settings, save_settings
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point

property_test_settings = hypothesis_settings(
    derandomize=True, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
MADISON = Point(43.0731, -89.4012)


@pytest.fixture
def config_path(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home" / "config.toml"


def test_precedence_is_flag_then_variable_then_file(config_path, monkeypatch):
    config_path.write_text('wake = "file"\nunits = "imperial"\nonline = true')
    assert load_settings().wake == "file"
    monkeypatch.setenv("CARASSIST_WAKE", "variable")
    assert load_settings(wake=None).wake == "variable"
    settings = load_settings(wake="flag", online=False)
    assert (settings.wake, settings.units, settings.online) == ("flag", "imperial", False)


def test_defaults_are_offline_and_create_no_files(tmp_path):
    settings = load_settings()
    assert (settings.online, settings.demo, settings.proactive, settings.wake) == (False, False, True, "computer")
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    "text",
    [
        'units = "imperial"\nwake = "hey car"\nproactive = false\nposition = "43.0731,-89.4012"',
        "\ufeffunits=imperial\r\n\r\nwake=hey car # mine\r\nproactive=no\r\nposition=43.0731, -89.4012\r\n",
        "[carassist]\n; mine\n  Units: Imperial\nWake: hey\xa0car\nProactive: Off\nPosition: 43.0731° N, 89.4012° W",
        "CARASSIST_UNITS='imperial'\n--wake = “hey car”\nproactive = False\nposition = [43.0731, -89.4012]\nnow =",
    ],
)
def test_config_file_accepts_non_toml_variants(config_path, text):
    config_path.write_bytes(text.encode())
    settings = load_settings()
    assert (settings.units, settings.wake, settings.proactive) == ("imperial", "hey car", False)
    assert (settings.position, settings.now) == (MADISON, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"\nunit = metric", r"Unknown setting 'unit' in .*config.toml. Did you mean 'units'\?"),
        (b"units = furlongs", "Bad value 'furlongs' for 'units' in .*'metric' or 'imperial'"),
        (b"online = perhaps", "use true or false"),
        (b"units = metric\nunits = imperial", "line 2 of .*duplicate setting"),
        (b'\n\nwake = "hunter2', "line 3 of "),
        (b"hunter2", "line 1 of "),
        (bytes(range(256)), "is not text"),
    ],
)
def test_invalid_config_file_raises_one_line_without_quoting_content(config_path, text, message):
    config_path.write_bytes(text)
    with pytest.raises(CarAssistError, match=message) as raised:
        load_settings()
    assert not re.search("\n|hunter2", str(raised.value))


def test_environment_ignores_empty_variables_and_rejects_unknown_names(monkeypatch):
    monkeypatch.setenv("CARASSIST", "python -m carassist")
    monkeypatch.setenv("CARASSIST_POSITION", "")
    assert load_settings().position is None
    monkeypatch.setenv("CARASSIST_TIMEZON", "UTC")
    with pytest.raises(CarAssistError, match=r"CARASSIST_TIMEZON\. Did you mean 'timezone'"):
        load_settings()


@pytest.mark.parametrize(
    "text",
    ["43.0731,-89.4012", "43.0731 -89.4012", "(43.0731, \u221289.4012)", "43,0731; -89,4012", "43.0731N 89.4012w"],
)
def test_position_accepts_common_formats(text):
    assert load_settings(position=text).position == MADISON


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[("position", text) for text in ["Madison", "43.07", "143,10", "nan,nan", "43,07,-89,40"]],
        *[("now", text) for text in ["tomorrow", "5", "07/06/2027", "0001-01-01"]],
        *[("timezone", text) for text in ["Mars", "America", "/"]],
        ("threshold", "1.5"),
    ],
)
def test_invalid_flag_error_names_flag_and_value(name, text):
    with pytest.raises(CarAssistError, match=f"Bad value '{text}' for --{name}: "):
        load_settings(**{name: text})


def test_invalid_value_error_omits_url():
    with pytest.raises(CarAssistError, match=r"^Bad value for --units"):
        load_settings(units="http://me:hunter2@127.0.0.1/")


@pytest.mark.parametrize(
    ("zone", "locale", "units"),
    [
        ("america/new york", "C", "imperial"),
        ("America/Toronto", "en_US.UTF-8", "metric"),
        ("UTC", "en_US.UTF-8", "imperial"),
        ("Etc/UTC", "de_DE.UTF-8", "metric"),
    ],
)
def test_default_units_follow_timezone_then_locale(monkeypatch, zone, locale, units):
    monkeypatch.setenv("LC_ALL", locale)
    assert load_settings(timezone=zone).units == units


def test_current_time_uses_configured_timezone():
    chicago = ZoneInfo("America/Chicago")
    for now in ("2027-06-07 08:00", "2027-06-07T13:00Z"):
        current_time = Settings(now=now, timezone=chicago).get_current_time()
        assert (current_time, current_time.hour) == (datetime(2027, 6, 7, 8, tzinfo=chicago), 8)


def test_config_file_paths_resolve_against_its_directory(config_path):
    config_path.write_text("nmea = drive.nmea\nmodel = ~/mine.onnx")
    settings = load_settings()
    assert (settings.nmea, settings.model) == (config_path.with_name("drive.nmea"), Path.home() / "mine.onnx")


def test_config_file_redirects_to_another_home(config_path, tmp_path, monkeypatch):
    monkeypatch.delenv("CARASSIST_HOME")
    monkeypatch.setattr(Settings.model_fields["home"], "default", config_path.parent)
    config_path.write_text(f"home = {tmp_path / 'card'}\nunits = imperial")
    save_settings(load_settings().home, wake="hey car")
    settings = load_settings()
    assert (settings.home, settings.units, settings.wake) == (tmp_path / "card", "imperial", "hey car")


def test_save_settings_preserves_comments_and_sets_mode_0600(config_path):
    config_path.write_text("# my car\nunits = metric # for now\nwake = off\n")
    save_settings(config_path.parent, units="imperial", position=MADISON, wake=None)
    assert config_path.read_text() == '# my car\nunits = "imperial" # for now\nposition = "43.073100,-89.401200"\n'
    assert stat.S_IMODE(config_path.stat().st_mode) == 0o600
    with pytest.raises(CarAssistError, match="furlongs"):
        save_settings(config_path.parent, units="furlongs")
    assert load_settings().units == "imperial"


@property_test_settings
@given(
    wake=st.text(st.characters(codec="utf-8"), min_size=1).filter(lambda text: text == text.strip()),
    position=st.builds(Point, st.floats(-90, 90), st.floats(-180, 180)),
)
def test_saved_settings_round_trip(config_path, wake, position):
    save_settings(config_path.parent, wake=wake, position=position)
    settings = load_settings()
    assert settings.wake == wake.replace("\xa0", " ")
    assert settings.position == pytest.approx(position, abs=1e-6)


@property_test_settings
@given(name=st.sampled_from(list(Settings.model_fields)), value=st.text(st.characters(codec="utf-8"), max_size=20))
def test_arbitrary_config_line_loads_or_raises_one_line_error(config_path, name, value):
    config_path.write_text(f"{name} = {value}", encoding="utf-8")
    try:
        assert isinstance(load_settings(), Settings)
    except CarAssistError as error:
        assert str(config_path) in str(error)
        assert "\n" not in str(error)


def test_constructor_reads_variables_but_not_config_file(config_path, monkeypatch):
    config_path.write_text('wake = "file"')
    monkeypatch.setenv("CARASSIST_POSITION", "43.0731,-89.4012")
    monkeypatch.setenv("CARASSIST_DEMO", "false")
    monkeypatch.setenv("CARASSIST_CALDAV_PASSWORD", "hunter2")
    monkeypatch.setenv("carassist_wake", "lowercase")
    settings = Settings(demo=True)
    assert (settings.demo, settings.position, settings.wake) == (True, MADISON, "computer")
    assert "units" not in settings.model_fields_set
    monkeypatch.setenv("CARASSIST_TIMEZON", "UTC")
    with pytest.raises(ValueError, match="timezon"):
        Settings()
