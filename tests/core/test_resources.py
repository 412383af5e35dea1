from pathlib import Path

from carassist.core.resources import ASSETS_DIRECTORY, resolve_asset_path

TOUR_PATH = Path("assets/recordings/tour.ogg")


def test_asset_path_resolves_to_bundled_file_outside_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert resolve_asset_path(TOUR_PATH) == ASSETS_DIRECTORY / "recordings" / "tour.ogg"
    for path in map(Path, ("assets/recordings/missing.ogg", "tour.ogg", "pyproject.toml")):
        assert resolve_asset_path(path) == path


def test_asset_path_prefers_file_in_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TOUR_PATH.parent.mkdir(parents=True)
    TOUR_PATH.touch()
    assert resolve_asset_path(TOUR_PATH) == TOUR_PATH
