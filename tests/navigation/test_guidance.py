import random
from dataclasses import replace
from itertools import islice

import pytest

from carassist.core.geo import Point
from carassist.domain.records import Place
from carassist.navigation.guidance import Trip
from carassist.navigation.position import Fix
from carassist.navigation.router import Router
from carassist.nlg.distances import create_distance_formatter
from tests.support.maps import make_grid_point, simulate_drive

FORMAT_METRIC = create_distance_formatter("metric")
KINGSWAY = Point(51.58711, -2.99282)
LIBRARY = Place("Rogerstone Library", "library", Point(51.5893, -3.0565))


def collect_announcements(trip, fixes):
    return [sentence for fix in fixes for sentence in trip.advance(fix)]


@pytest.fixture
def trip(town_home):
    """A trip along Quay Street, then left into Birch Avenue."""
    return Trip(
        Router(town_home), make_grid_point(0.1, 0), Place("Kiln", "shop", make_grid_point(1, 0.9)), FORMAT_METRIC
    )


def test_trip_announces_turn_stages_and_arrival_once(trip):
    assert trip.first_instruction == "In 350 metres, turn left onto Birch Avenue."
    assert collect_announcements(trip, [*simulate_drive(trip.route.shape), Fix(make_grid_point(1, 1))]) == [
        "Turn left onto Birch Avenue.",
        "In 350 metres, you reach Kiln.",
        "You have arrived at Kiln.",
    ]
    assert (trip.has_arrived, trip.next_instruction) == (True, "")


def test_remaining_cost_decreases_with_progress(trip):
    total = trip.route.cost
    assert trip.compute_remaining_cost(make_grid_point(0.1, 0)).seconds == pytest.approx(total.seconds, rel=0.01)
    collect_announcements(
        trip, simulate_drive([make_grid_point(0.1, 0), make_grid_point(1, 0), make_grid_point(1, 0.45)])
    )
    assert trip.compute_remaining_cost(make_grid_point(1, 0.45)).metres == pytest.approx(total.metres / 4, rel=0.02)
    assert trip.remaining_shape[0].distance_to(make_grid_point(1, 0.45)) < 1


def test_trip_reroutes_on_missed_turn_but_not_on_outlier(trip):
    assert (
        collect_announcements(
            trip, [Fix(make_grid_point(0.15, 0)), Fix(make_grid_point(0.2, 0.5)), Fix(make_grid_point(0.2, 0))]
        )
        == []
    )
    announcements = collect_announcements(trip, simulate_drive([make_grid_point(0.2, 0), make_grid_point(1.3, 0)]))
    assert announcements[-1].startswith("New route. In 300 metres, turn left onto Cedar Avenue")
    assert collect_announcements(trip, simulate_drive(trip.remaining_shape))[-1] == "You have arrived at Kiln."


def test_trip_reroutes_when_driving_backwards(town_home):
    trip = Trip(
        Router(town_home), make_grid_point(2.5, 0), Place("Kiln", "shop", make_grid_point(3.9, 0)), FORMAT_METRIC
    )
    assert any(
        sentence.startswith("New route")
        for sentence in collect_announcements(trip, simulate_drive([make_grid_point(2.5, 0), make_grid_point(2.1, 0)]))
    )


def test_trip_announces_signal_loss_and_recovery_once(tmp_path):
    trip = Trip(Router(tmp_path), make_grid_point(0, 0), Place("Kiln", "shop", make_grid_point(9, 9)), FORMAT_METRIC)
    fixes = [Fix(make_grid_point(0, 0), age) for age in (1, 20, 21, 0, 1)]
    assert collect_announcements(trip, fixes) == [
        "I've lost the GPS signal, so directions are paused.",
        "The GPS signal is back.",
    ]


def test_trip_announces_only_stops_and_arrival_without_map(tmp_path):
    stop, end = Place("", "fuel", make_grid_point(3, 0)), Place("Kiln", "shop", make_grid_point(3, 3))
    trip = Trip(Router(tmp_path), make_grid_point(0, 0), end, FORMAT_METRIC, via=[stop])
    assert (trip.first_instruction, trip.route.cost.is_by_road) == ("", False)
    assert collect_announcements(trip, simulate_drive(trip.route.shape)) == [
        "You have reached your stop. Next is Kiln.",
        "You have arrived at Kiln.",
    ]


def test_trip_handles_stop_and_reroute_in_newport(newport_home):
    router, stop = Router(newport_home), Place("Handpost", "pharmacy", Point(51.5826, -3.0085))
    trip = Trip(router, KINGSWAY, LIBRARY, create_distance_formatter("imperial"), via=[stop])
    announcements = []
    for fix in simulate_drive(trip.route.shape):
        announcements += trip.advance(fix)
        if not trip.via:
            break
    assert announcements[-1] == "You have reached Handpost. Next is Rogerstone Library."
    assert not any("New route" in sentence for sentence in announcements)
    detour = router.compute_route(fix.point, Point(51.5735, -3.0005)).shape
    assert any(
        sentence.startswith("New route.")
        for sentence in collect_announcements(trip, islice(simulate_drive(detour), 70))
    )
    turns = [step.instruction for step in trip.route.manoeuvres[-6:-1] if not step.is_silent]
    announcements = collect_announcements(trip, simulate_drive(trip.remaining_shape))
    assert announcements[-1] == "You have arrived at Rogerstone Library."
    assert turns and all(any(sentence.startswith(turn) for sentence in announcements) for turn in turns)


@pytest.mark.parametrize("seed", range(12))
def test_trip_arrives_without_rerouting_with_noisy_gps(newport_home, seed):
    rng = random.Random(seed)
    origin, end = (Point(rng.uniform(51.572, 51.595), rng.uniform(-3.03, -2.95)) for _ in range(2))
    trip = Trip(Router(newport_home), origin, Place("There", "shop", end), FORMAT_METRIC)
    assert trip.route.cost.is_by_road

    def add_noise(fix):  # about 5 m
        return replace(fix, point=Point(fix.point.lat + rng.gauss(0, 4.5e-5), fix.point.lon + rng.gauss(0, 7e-5)))

    announcements = collect_announcements(trip, map(add_noise, simulate_drive(trip.route.shape, rng.uniform(8, 25))))
    assert announcements[-1] == "You have arrived at There."
    assert not any("New route" in sentence for sentence in announcements)
