import functools
import http.server
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.domain.records import Place
from carassist.integrations.osm.importer import import_map
from carassist.integrations.osm.roads import _run_valhalla_tool
from carassist.integrations.osm.tags import parse_names
from carassist.navigation.router import Router
from carassist.storage.factory import open_store
from carassist.storage.maps.directory import MAP_DIRECTORY_NAME, stage_map_directory
from tests.support.maps import ExtractBuilder, build_town, make_grid_point

ORIGIN = make_grid_point(0, 0)


@pytest.fixture(scope="module")
def extract(tmp_path_factory):
    return build_town().save(tmp_path_factory.mktemp("extract") / "town.osm.pbf")


@pytest.fixture(scope="module")
def imported_home(extract, tmp_path_factory):
    home = tmp_path_factory.mktemp("imported")
    import_map(extract, home)
    return home


@pytest.fixture
def home(imported_home, tmp_path):
    """Return a copy of the imported home directory, which also verifies that it is relocatable."""
    return shutil.copytree(imported_home, tmp_path / "home")


@pytest.fixture
def places(home):
    with open_store(Settings(home=home)) as store:
        yield store.places


def list_nearest_labels(places, query):
    return [places.format_label(place) for place in places.find_nearest(places.resolve_place_type(query), ORIGIN)]


def list_map_directories(home):
    return [path for path in (home / MAP_DIRECTORY_NAME).iterdir() if path.is_dir()]


def test_import_indexes_nodes_ways_and_clipped_relations(places):
    assert list_nearest_labels(places, "petrol") == ["Comet", "Comet Tower Street"]
    assert list_nearest_labels(places, "cash machine") == ["Comet"]
    [hospital] = places.find_nearest(places.resolve_place_type("hospital"), ORIGIN)
    assert hospital.point.distance_to(make_grid_point(3.5, 2.3)) < 5


def test_import_merges_duplicate_features(places):
    [pharmacy] = places.find_nearest(places.resolve_place_type("pharmacy"), ORIGIN)
    assert (pharmacy.address, pharmacy.phone) == ("7 Mill Street", "555 0100")


def test_import_skips_private_parking_and_labels_public_parking(places):
    assert list_nearest_labels(places, "parking") == ["St Odile's Hospital car park", "car park on Kiln Street"]


@pytest.mark.parametrize(
    ("query", "name", "category"),
    [
        ("gridley", "Gridley", "village"),
        ("saint odiles hospital", "St Odile's Hospital", "hospital"),
        ("mill street", "Mill Street", "street"),
        ("twenty one mill st", "21 Mill Street", "address"),
        ("21 mil streat", "21 Mill Street", "address"),
        ("99 mill street", "Mill Street", "street"),
        ("the corner of mill street and birch", "Mill Street and Birch Avenue", "address"),
        ("gr1 4ml", "GR1 4ML", "postcode"),
        ("g r one four m l", "GR1 4ML", "postcode"),
        ("comet on tower street", "Comet Tower Street", "fuel"),
    ],
)
def test_search_has_unique_best_match_for_towns_streets_and_addresses(places, query, name, category):
    (score, best), *others = places.search_by_name(query, ORIGIN)
    assert (best.name, best.category) == (name, category)
    assert all(other < score - 0.04 for other, _ in others)


def test_search_uses_closest_house_number_when_number_is_missing(places):
    assert places.search_by_name("23 mill street", ORIGIN)[0][1].point.distance_to(make_grid_point(2.5, 1.1)) < 5
    assert places.search_by_name("5 mill street", ORIGIN)[0][1].point.distance_to(make_grid_point(1.5, 1.1)) < 5


def test_reverse_geocode_returns_nearest_street(places):
    assert places.reverse_geocode(make_grid_point(1.02, 3.5)).name == "Birch Avenue"


def test_import_replaces_open_map_and_keeps_user_places(home, places, tmp_path):
    places.add([Place("Otter Fuel", "fuel", make_grid_point(9, 9))])
    router = Router(home)
    assert router.compute_costs_from(ORIGIN, [make_grid_point(2, 2)])[0].is_by_road
    assert "Comet" in list_nearest_labels(places, "fuel")
    other = ExtractBuilder()
    other.add_node(make_grid_point(1, 1), amenity="fuel", name="Meteor")
    assert "without roads" in import_map(other.save(tmp_path / "other.osm.pbf"), home)
    assert list_nearest_labels(places, "fuel") == ["Meteor", "Otter Fuel"]
    assert not router.compute_costs_from(ORIGIN, [make_grid_point(2, 2)])[0].is_by_road
    assert len(list_map_directories(home)) == 1


@pytest.mark.parametrize(
    "corrupt", [lambda data: data[:-40], lambda data: data[:30], lambda _: b"", lambda _: b"<html>" * 9]
)
def test_import_keeps_previous_map_when_extract_is_corrupt(extract, home, places, tmp_path, corrupt):
    corrupt_path = tmp_path / "broken.osm.pbf"
    corrupt_path.write_bytes(corrupt(extract.read_bytes()))
    with pytest.raises(CarAssistError, match=r"broken\.osm\.pbf .*truncated"):
        import_map(corrupt_path, home)
    assert list_nearest_labels(places, "hospital") == ["St Odile's Hospital"]
    assert len(list_map_directories(home)) == 1


def test_import_skips_bicycle_chargers(places):
    assert list_nearest_labels(places, "charger") == []


@pytest.mark.parametrize("name", ["map.osm", "map.osm.bz2", "TOWN V1.2.OSM.PBF", "town.osm (1).pbf"])
def test_import_accepts_other_formats_and_filenames(tmp_path, name):
    path = build_town().save(tmp_path / name.lower()).rename(tmp_path / name)
    summary = import_map(path, tmp_path)
    assert summary.startswith("7 places, 10 streets and 1 address")
    assert Router(tmp_path).has_road_network


def test_import_error_names_missing_file(home, tmp_path):
    with pytest.raises(CarAssistError, match=r"absent\.osm\.pbf: No such file"):
        import_map(tmp_path / "absent.osm.pbf", home)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_killed_import_keeps_previous_map_and_next_import_removes_partial_output(extract, home, places):
    script = """
import os, pathlib, signal, sys
from carassist.integrations.osm import importer
importer._import_roads = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
importer.import_map(sys.argv[1], pathlib.Path(sys.argv[2]))"""
    assert subprocess.run([sys.executable, "-c", script, extract, home]).returncode == -signal.SIGKILL
    assert len(list_map_directories(home)) == 2
    assert list_nearest_labels(places, "hospital") == ["St Odile's Hospital"]
    import_map(extract, home)
    assert len(list_map_directories(home)) == 1


def test_import_fails_while_another_import_holds_lock(extract, tmp_path):
    with stage_map_directory(tmp_path), pytest.raises(CarAssistError, match="Another map"):
        import_map(extract, tmp_path)


def test_import_downloads_url_without_terminal_output(extract, tmp_path, capfd):
    class SilentHandler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(SilentHandler, directory=extract.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base_url = f"http://127.0.0.1:{server.server_port}/"
        try:
            summary = import_map(base_url + extract.name, tmp_path)
            with pytest.raises(CarAssistError, match="404"):
                import_map(base_url + "absent.osm.pbf", tmp_path)
        finally:
            server.shutdown()
    assert summary.startswith("7 places, 10 streets and 1 address")
    assert "OpenStreetMap contributors" in summary
    Router(tmp_path).compute_costs_from(ORIGIN, [make_grid_point(2, 2), make_grid_point(90, 90)])
    assert capfd.readouterr() == ("", "")


def test_valhalla_tool_gets_vendored_libraries_on_path(tmp_path, monkeypatch):
    (library_directory := tmp_path / "pyvalhalla.libs").mkdir()
    (program := tmp_path / "valhalla" / "bin" / "tool").parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\necho "${PATH%%:*}" >&2; exit 1')
    program.chmod(0o700)
    monkeypatch.setattr("valhalla.PYVALHALLA_DIR", tmp_path / "valhalla")
    with pytest.raises(CarAssistError, match=library_directory.name):
        _run_valhalla_tool("tool", tmp_path / "config.json", tmp_path / "extract.pbf")


def test_parse_names_includes_english_alternative_name():
    assert "Old Bridge" in str(parse_names({"name": "Pont Hir", "alt_name:en": "Old Bridge"}))
