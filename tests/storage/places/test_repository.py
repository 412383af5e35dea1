import random
from dataclasses import replace

import pytest

from carassist.config.settings import Settings
from carassist.core.geo import Point
from carassist.core.text import NAME_TIE_MARGIN
from carassist.domain.records import Place
from carassist.storage.factory import open_store
from tests.support.maps import make_grid_point

ORIGIN = make_grid_point(0, 0)
USER_PLACES = [
    Place("Home", "home", make_grid_point(1, 1), "3 Larch Court"),
    Place("Otter Fuel", "fuel", make_grid_point(2, 0), "14 Weir Rd"),
    Place("Comet", "fuel", make_grid_point(5, 0)),
    Place("Comet", "fuel", make_grid_point(1, 0)),
    Place("Comet", "supermarket", make_grid_point(0, 3)),
    Place("Marco's Pizza", "restaurant", make_grid_point(0, 1)),
    Place("Jade Gate", "restaurant", make_grid_point(0, 2), cuisine="chinese;noodle"),
    Place("Crème Brûlée", "cafe", make_grid_point(3, 3)),
    Place("St Anne's Medical Centre", "clinic", make_grid_point(4, 4)),
    Place("Studio 54", "nightclub", make_grid_point(4, 1)),
    Place("Harbour Market", "supermarket", make_grid_point(6, 6)),
    Place("7-Eleven", "convenience", make_grid_point(6, 7)),
    Place("Crux", "climbing_wall", make_grid_point(7, 7)),
    Place("", "parking", make_grid_point(2, 2), street="Kiln Street"),
]


@pytest.fixture
def empty_places():
    with open_store(Settings()) as store:
        yield store.places


@pytest.fixture
def places(empty_places):
    empty_places.add(USER_PLACES)
    return empty_places


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("otter fuel", "Otter Fuel"),
        ("otta fule", "Otter Fuel"),
        ("otter petrol station", "Otter Fuel"),
        ("fourteen weir road", "14 Weir Rd"),
        ("marcos", "Marco's Pizza"),
        ("jadegate", "Jade Gate"),
        ("jade kate", "Jade Gate"),
        ("creme brulee", "Crème Brûlée"),
        ('"Crème Brûlée"* OR %', "Crème Brûlée"),
        ("saint annes medical center", "St Anne's Medical Centre"),
        ("annes centre", "St Anne's Medical Centre"),
        ("studio fifty four", "Studio 54"),
        ("harbour parket", "Harbour Market"),
        ("seven eleven", "7-Eleven"),
        ("7-11", "7-Eleven"),
        ("the otter garage", "Otter Fuel"),
        ("harbor market", "Harbour Market"),
        ("Jade Gate, Somewhere Else, XY1 2AB", "Jade Gate"),
    ],
)
def test_search_by_name_matches_transcription_variants(places, query, name):
    assert places.search_by_name(query, ORIGIN)[0][1].name == name


@pytest.mark.parametrize("query", ["violet narwhal", "studio 55", "15 weir road", "", "'; --", "word " * 400])
def test_search_by_name_returns_empty_list_for_unknown_name(places, query):
    assert places.search_by_name(query, ORIGIN) == []


def test_search_by_name_ranks_local_match_above_distant_match(places):
    places.add(
        [
            Place("Marco's", "bar", make_grid_point(400, 0)),
            Place("Fenwick Island Airport", "aerodrome", make_grid_point(400, 9)),
        ]
    )
    assert [place.name for _, place in places.search_by_name("marcos", ORIGIN)] == ["Marco's Pizza", "Marco's"]
    assert places.search_by_name("fenwick airport", ORIGIN)[0][1].category == "aerodrome"
    assert places.search_by_name("otta fule", None)[0][1].name == "Otter Fuel"


def test_search_by_name_orders_branches_by_distance_and_filters_by_type(places):
    assert [place.point for _, place in places.search_by_name("comet", ORIGIN)] == [
        make_grid_point(1, 0),
        make_grid_point(0, 3),
        make_grid_point(5, 0),
    ]
    assert [place.point for _, place in places.search_by_name("comet supermarket", ORIGIN)] == [make_grid_point(0, 3)]


@pytest.mark.parametrize(
    ("query", "label"),
    [
        ("Petrol Stations", "gas station"),
        ("i'm nearly out of diesel", "gas station"),
        ("somewhere to eat", "place to eat"),
        ("a cash machine", "cash machine"),
        ("somewhere to park", "car park"),
        ("the nearest park", "park"),
        ("somewhere I can park", "car park"),
        ("dump the car", "car park"),
        ("charge my battery", "charging station"),
        ("haven't eaten all day", "place to eat"),
        ("somewhere to crash for the night", "hotel"),
        ("change your oil", "repair shop"),
        ("a good thai restaurant", "Thai restaurant"),
        ("chinese takeaway", "Chinese restaurant"),
        ("shoe shops", "shoe shop"),
        ("pharmacies", "pharmacy"),
        ("cafés", "cafe"),
        ("the movies", "cinema"),
        ("a and e", "hospital"),
    ],
)
def test_resolve_place_type_matches_phrases_in_empty_store(empty_places, query, label):
    assert empty_places.resolve_place_type(query).label == label


@pytest.mark.parametrize(("name", "label"), [("Harbour Market", "market"), ("Marco's Pizza", "pizza place")])
def test_resolve_place_type_matches_proper_name_only_with_allow_partial(places, name, label):
    assert places.resolve_place_type(name) is None
    partial_type = places.resolve_place_type(name, allow_partial=True)
    assert (partial_type.label, partial_type.is_full_match) == (label, False)


@pytest.mark.parametrize(
    ("query", "name"), [("pizza", "Marco's Pizza"), ("asian food", "Jade Gate"), ("climbing walls", "Crux")]
)
def test_find_nearest_matches_cuisines_and_unlisted_categories(places, query, name):
    assert [place.name for place in places.find_nearest(places.resolve_place_type(query), ORIGIN)] == [name]


@pytest.mark.parametrize(("centre", "spread"), [((51, -3), 0.05), ((0, 0), 1), ((-17, 180), 0.5), ((60, 10), 15)])
def test_find_nearest_equals_brute_force_search(empty_places, centre, spread):
    rng = random.Random(1)

    def make_random_point():
        lat, lon = (axis + rng.uniform(-spread, spread) for axis in centre)
        return Point(lat, (lon + 180) % 360 - 180)

    pumps = [Place(f"Pump {index}", "fuel", make_random_point()) for index in range(600)]
    empty_places.add(pumps)
    for origin in [make_random_point() for _ in range(20)]:
        expected = sorted(pumps, key=lambda place: origin.distance_to(place.point))[:10]
        assert empty_places.find_nearest(empty_places.resolve_place_type("fuel"), origin, 10) == expected


def test_find_nearest_returns_all_places_with_identical_coordinates(empty_places):
    empty_places.add(Place(f"Stall {index}", "fast_food", ORIGIN) for index in range(60))
    assert (
        len(empty_places.find_nearest(empty_places.resolve_place_type("fast food"), make_grid_point(1, 1), 100)) == 60
    )


def test_find_along_route_returns_corridor_places_in_route_order(places):
    shape = [make_grid_point(6, 0), make_grid_point(0, 0)]
    assert [place.point for place in places.find_along_route(places.resolve_place_type("fuel"), shape)] == [
        make_grid_point(5, 0),
        make_grid_point(2, 0),
        make_grid_point(1, 0),
    ]
    assert places.find_along_route(places.resolve_place_type("clinic"), shape) == []


def test_set_saved_place_returns_and_unindexes_replaced_place(places):
    flat = Place("Riverside Flat", "address", make_grid_point(8, 8))
    assert places.set_saved_place("Home", flat) == USER_PLACES[0]
    assert places.get_saved_place("my house") == flat
    assert places.search_by_name("3 larch court", ORIGIN) == []
    assert places.set_saved_place("home", None) == flat
    assert places.get_saved_place("home") is None


def test_add_updates_duplicates_without_counting_them(places):
    assert places.add([*USER_PLACES, replace(USER_PLACES[1], phone="555 0123")]) == 0
    assert [place.phone for _, place in places.search_by_name("otter fuel", ORIGIN)] == ["555 0123"]


def test_repository_formats_labels_reverse_geocodes_and_lists_nearby_names(places):
    assert places.format_label(USER_PLACES[-1]) == "car park on Kiln Street"
    assert places.reverse_geocode(make_grid_point(1.05, 1)) == USER_PLACES[0]
    assert places.reverse_geocode(make_grid_point(30, 30)) is None
    assert places.list_nearby_names(make_grid_point(3, 3), 2) == ["Crème Brûlée", "St Anne's Medical Centre"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("E Yucca St", "East Yucca Street"),
        ("W Yucca St", "West Yucca Street"),
        ("north oak avenue", "N Oak Ave"),
        ("N Elm Road", "North Elm Road"),
        ("6 Avenue", "6th Avenue"),
        ("sixteenth avenue", "16th Avenue"),
        ("22 street", "22nd Street"),
    ],
)
def test_search_by_name_distinguishes_compass_points_and_street_numbers(empty_places, query, expected):
    names = "West Yucca Street,East Yucca Street,S Oak Ave,N Oak Ave,South Elm Road,North Elm Road,16th Avenue"
    names += ",6th Avenue,122nd Street,22nd Street"
    empty_places.add(Place(name, "street", make_grid_point(index, 0)) for index, name in enumerate(names.split(",")))
    (score, best), *others = empty_places.search_by_name(query, ORIGIN)
    assert (score, best.name) == (1, expected)
    assert all(other_score < 1 - NAME_TIE_MARGIN for other_score, _ in others)
