import pytest

from carassist.domain.records import Place
from tests.support.maps import make_grid_point
from tests.support.workday import add_visit

CLIENTS = {"Forge": (4, 4), "Mill House": (4, 0), "Boatyard": (0, 4)}


@pytest.fixture
def open_workday(open_town):
    """Return a function that opens a harness on a day with three visits, a tight connection and an online meeting."""
    harness = open_town()
    harness.store.places.add(Place(name, "office", make_grid_point(*point)) for name, point in CLIENTS.items())
    add_visit(harness, "Mr Abbott - boiler service", "09:00", 60, "Forge")
    add_visit(harness, "Ms Boyle - radiator", "10:05", 40, "Mill House")
    add_visit(harness, "Dispatch call", "11:00", 30, "Microsoft Teams Meeting")
    add_visit(harness, "Dr Chen - survey", "13:00", 60, "21 Mill St., Flat 2, Gridley")
    return open_town
