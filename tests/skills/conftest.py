import shutil
from contextlib import ExitStack

import pytest

from carassist.integrations.osm.importer import import_map
from tests.support.dialogue_harness import open_dialogue_harness
from tests.support.maps import build_tagged_town, make_grid_point


@pytest.fixture
def harness():
    with open_dialogue_harness() as dialogue_harness:
        yield dialogue_harness


@pytest.fixture(scope="session")
def tagged_town_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("tagged_town")
    import_map(build_tagged_town().save(home / "town.osm.pbf"), home)
    return home


@pytest.fixture
def open_town(tagged_town_home, tmp_path):
    """Return a function that opens a harness at a grid position. All harnesses of a test share one home directory."""
    home = shutil.copytree(tagged_town_home, tmp_path / "town")
    defaults = {"demo": False, "home": home, "timezone": "Europe/Berlin", "units": "metric", "proactive": False}
    with ExitStack() as stack:
        yield lambda east=0, north=0, **settings: stack.enter_context(
            open_dialogue_harness(**{**defaults, "position": make_grid_point(east, north), **settings})
        )
