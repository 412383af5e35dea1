from contextlib import closing

import pytest

from carassist.core.geo import Point
from carassist.storage.places.cities import CityRepository
from tests.support.store import MADISON

NEWPORT, BOSTON = Point(51.587, -2.993), Point(42.36, -71.06)


@pytest.fixture(scope="module")
def cities():
    with closing(CityRepository()) as repository:
        yield repository


@pytest.mark.parametrize(
    ("name", "near", "city", "is_ambiguous"),
    [
        ("chicago", MADISON, "Chicago, Illinois", False),
        ("new york", MADISON, "New York City, New York", False),
        ("paris", MADISON, "Paris, France", False),
        ("paris texas", MADISON, "Paris, Texas", True),
        ("Portland, ME", MADISON, "Portland, Maine", True),
        ("springfield", MADISON, "Springfield, Illinois", True),
        ("springfield", BOSTON, "Springfield, Massachusetts", False),
        ("saint louis", MADISON, "St. Louis, Missouri", False),
        ("birmingham", NEWPORT, "Birmingham, England", False),
        ("sao paulo", None, "São Paulo, Brazil", False),
        ("milwalkee", MADISON, "Milwaukee, Wisconsin", True),
    ],
)
def test_find_ranks_by_distance_and_population_and_flags_ambiguity(cities, name, near, city, is_ambiguous):
    best = cities.find(name, near)[0]
    assert (str(best), best.is_ambiguous) == (city, is_ambiguous)


@pytest.mark.parametrize("name", ["blorpton", "", "the", "texas", "home", "'; DROP TABLE names; --", "a" * 2000])
def test_find_returns_empty_list_for_non_city(cities, name):
    assert cities.find(name, MADISON) == []


@pytest.mark.parametrize(
    ("location", "city"),
    [
        ("Milwaukee", "Milwaukee, Wisconsin"),
        ("Madison Wisconsin", "Madison, Wisconsin"),
        ("Room 2, 12 Oak St, Springfield, MO 65806, USA", "Springfield, Missouri"),
        ("1 Main St, Buffalo, New York, United States", "Buffalo, New York"),
        ("350 5th Ave, New York, NY 10118", "New York City, New York"),
        ("Unter den Linden 1, 10117 Berlin, Germany", "Berlin, Germany"),
        ("10 Downing St, London SW1A 2AA, UK", "London, England"),
        ("Zoom", "None"),
        ("Conference Room B", "None"),
        ("Maple Dental", "None"),
        ("https://meet.example.org/paris", "None"),
    ],
)
def test_find_in_address_extracts_city(cities, location, city):
    assert str(cities.find_in_address(location, MADISON)) == city


def test_find_nearest_returns_containing_city(cities):
    assert [cities.find_nearest(point).name for point in (MADISON, NEWPORT, BOSTON)] == ["Madison", "Newport", "Boston"]
    assert cities.find_nearest(Point(0, -30)) is None
