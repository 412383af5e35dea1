import re
import socket

import pytest

from tests.support.cli import run_cli


@pytest.fixture(autouse=True)
def disable_audio_devices(monkeypatch):
    monkeypatch.setenv("CARASSIST_MICROPHONE", "no such microphone")
    monkeypatch.setenv("CARASSIST_VOICE", "off")


def run_doctor(*arguments):
    result = run_cli("doctor", *arguments)
    assert (result.returncode, result.stderr) == (1, "")
    return {
        component: f"{status} {detail}"
        for status, component, detail in re.findall(r"(?m)^(\w+) +([A-Z]\w+) +(.*)", result.stdout)
    }


def test_doctor_lists_next_steps_and_creates_no_files_for_empty_home(tmp_path):
    results = run_doctor()
    assert re.match("FAULT .*--microphone", results["Microphone"])
    assert results["Understanding"].startswith("ok")
    assert re.match("todo .*carassist setup", results["Position"])
    assert re.match(r"todo .*carassist import FILE\.ics", results["Calendar"])
    assert re.match(r"todo .*carassist import REGION\.osm\.pbf", results["Places"])
    assert not (tmp_path / "home").exists()


def test_doctor_reports_ok_for_demo_data():
    results = run_doctor("--demo")
    assert {results[component].split()[0] for component in ("Position", "Store", "Calendar", "Forecast", "Places")} == {
        "ok"
    }


def test_doctor_reports_each_fault_without_modifying_store(tmp_path):
    store = tmp_path / "home" / "store.sqlite"
    store.parent.mkdir()
    store.write_text("not a database " * 100)
    with socket.create_server(("127.0.0.1", 0)) as unresponsive_server:
        gpsd = f"127.0.0.1:{unresponsive_server.getsockname()[1]}"
        results = run_doctor("--model", store, "--moonshine-model", tmp_path, "--gpsd", gpsd)
    assert re.match("FAULT .*restore a copy", results["Store"])
    assert re.match("FAULT .*the model setting", results["Understanding"])
    assert re.match("FAULT .*Start gpsd", results["Position"])
    assert results["Moonshine"].startswith("FAULT")
    assert store.read_text() == "not a database " * 100
