import os
from pathlib import Path

import pytest

from tests.support.dialogue_harness import open_model_harness
from tests.support.servers import http_server, radicale, radicale_server, sabre, sabre_server  # noqa: F401
from tests.support.store import command, driver_settings, store  # noqa: F401

SHARED_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def isolate_settings(monkeypatch, tmp_path):
    """Isolate tests from the developer's settings, data and keyring, and prevent forecast and Vosk model downloads."""
    for name in [name for name in os.environ if name.startswith("CARASSIST_") and name != "CARASSIST_VOSK_MODEL"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CARASSIST_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CARASSIST_ASR", "moonshine")
    monkeypatch.setenv("CARASSIST_WEATHER_URL", "http://127.0.0.1:0/")  # nothing can listen there
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")


@pytest.fixture(scope="session")
def shared():
    if not SHARED_DIRECTORY.is_dir():
        pytest.skip("needs the public data in ../shared")
    return SHARED_DIRECTORY


@pytest.fixture
def model_harness():
    with open_model_harness() as harness:
        yield harness
