import pytest

from carassist.integrations.osm.importer import import_map
from tests.support.maps import build_town


def _create_home_with_map(extract, home):
    import_map(extract, home)
    return home


@pytest.fixture(scope="session")
def town_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("town")
    return _create_home_with_map(build_town().save(home / "town.osm.pbf"), home)


@pytest.fixture(scope="session")
def newport_home(shared, tmp_path_factory):
    return _create_home_with_map(shared / "osm" / "newport-wales.osm.pbf", tmp_path_factory.mktemp("newport"))
