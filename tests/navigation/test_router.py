import math

import pytest

from carassist.integrations.osm.importer import import_map
from carassist.navigation.router import Router
from tests.support.maps import ExtractBuilder, build_town, make_grid_point


def test_router_estimates_straight_line_costs_without_map(tmp_path):
    near, far = Router(tmp_path).compute_costs_from(
        make_grid_point(0, 0), [make_grid_point(0, 5), make_grid_point(0, 500)]
    )
    assert (near.is_by_road, round(near.metres, -1)) == (False, 2000)
    assert 15 < near.metres / near.seconds * 3.6 < 35
    assert 55 < far.metres / far.seconds * 3.6 < 90


def test_router_uses_roads_inside_map_and_estimates_outside(town_home):
    corner, outside, across = Router(town_home).compute_costs_from(
        make_grid_point(0, 0), [make_grid_point(2, 2), make_grid_point(12, 12), make_grid_point(4, 0)]
    )
    assert [cost.is_by_road for cost in (corner, outside, across)] == [True, False, True]
    assert (corner.metres, across.metres) == pytest.approx((1600, 1600), rel=0.02)
    assert outside.metres == make_grid_point(0, 0).distance_to(make_grid_point(12, 12))


def test_route_includes_via_point(town_home):
    route = Router(town_home).compute_route(make_grid_point(0, 0), make_grid_point(2, 0), via=[make_grid_point(1, 1)])
    assert route.cost.metres == pytest.approx(1600, rel=0.02)
    assert [route.shape[step.shape_index] for step in route.manoeuvres if step.is_arrival] == [
        make_grid_point(1, 1),
        make_grid_point(2, 0),
    ]


@pytest.mark.parametrize(("clockwise", "exit_to_east"), [(True, "3rd"), (False, "1st")])
def test_roundabout_exit_number_follows_ring_direction(town_home, tmp_path, clockwise, exit_to_east):
    extract = ExtractBuilder()
    directions = [(round(math.cos(turn * math.pi / 4), 3), round(math.sin(turn * math.pi / 4), 3)) for turn in range(9)]
    ring = [make_grid_point(east / 12, north / 12) for east, north in directions]
    extract.add_way(ring[::-1] if clockwise else ring, highway="primary", junction="roundabout")
    for name, (east, north) in zip(["East", "North", "West", "South"], directions[::2], strict=False):
        extract.add_way(
            [make_grid_point(east / 12, north / 12), make_grid_point(east * 2, north * 2)],
            highway="primary",
            name=f"{name} Road",
        )
    import_map(extract.save(tmp_path / "ring.osm.pbf"), tmp_path)
    router = Router(tmp_path)
    exit_to_west = {"1st": "3rd", "3rd": "1st"}[exit_to_east]
    for east, expected in [(1, f"{exit_to_east} exit onto East Road"), (-1, f"{exit_to_west} exit onto West Road")]:
        assert (
            expected in router.compute_route(make_grid_point(0, -1), make_grid_point(east, 0)).manoeuvres[1].instruction
        )


def test_destination_does_not_snap_to_motorway(town_home, tmp_path):
    extract = build_town()
    extract.add_way([make_grid_point(0, 0), make_grid_point(-1, -0.3)], highway="motorway_link", oneway="no")
    extract.add_way(
        [make_grid_point(-1, -0.3), make_grid_point(4, -0.3), make_grid_point(4, 0)], highway="motorway", oneway="no"
    )
    import_map(extract.save(tmp_path / "bypass.osm.pbf"), tmp_path)
    assert (
        Router(tmp_path)
        .compute_route(make_grid_point(0, 1), make_grid_point(2.5, -0.25))
        .shape[-1]
        .distance_to(make_grid_point(2.5, 0))
        < 1
    )
