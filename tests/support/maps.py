"""A synthetic town that is saved as an .osm.pbf file, and a simulated drive along a polyline."""

import math
from itertools import pairwise

import osmium
from osmium.osm import mutable

from carassist.core.geo import Point, interpolate_point
from carassist.navigation.position import Fix

AVENUES = ["Alder Avenue", "Birch Avenue", "Cedar Avenue", "Damson Avenue", "Elm Avenue"]  # west to east
STREETS = ["Quay Street", "Mill Street", "Fleet Street", "Kiln Street", "Tower Street"]  # south to north
SHORTCUTS = {  # the tags of the direct way to each bakery north of the tagged town
    "Crust": {"highway": "primary", "toll": "yes", "maxspeed": "70"},
    "Crumpet": {"highway": "motorway", "oneway": "no", "maxspeed": "none"},
    "Bloomer": {"route": "ferry", "motorcar": "yes", "duration": "00:01"},
}


def make_grid_point(east, north):
    """Return the point `east` and `north` blocks (about 400 m each) from the town's south-west corner."""
    return Point(round(50 + north * 0.0036, 7), round(8 + east * 0.0056, 7))


class ExtractBuilder:
    def __init__(self):
        self.nodes, self.ways, self.relations = {}, [], []

    def add_node(self, point, **tags):
        return self.nodes.setdefault(point, (len(self.nodes) + 1, _to_osm_tags(tags)))[0]

    def add_way(self, points, **tags):
        self.ways.append(([self.add_node(point) for point in points], _to_osm_tags(tags)))
        return len(self.ways)

    def add_outline(self, east, north, size=0.05, **tags):
        corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
        return self.add_way([make_grid_point(east + x * size, north + y * size) for x, y in corners], **tags)

    def add_relation(self, ways, **tags):
        self.relations.append(([("w", way, "outer") for way in ways], _to_osm_tags(tags)))

    def save(self, path):
        with osmium.SimpleWriter(path, overwrite=True) as writer:
            for point, (osm_id, tags) in self.nodes.items():
                writer.add_node(mutable.Node(id=osm_id, location=(point.lon, point.lat), tags=tags))
            for osm_id, (nodes, tags) in enumerate(self.ways, 1):
                writer.add_way(mutable.Way(id=osm_id, nodes=nodes, tags=tags))
            for osm_id, (members, tags) in enumerate(self.relations, 1):
                writer.add_relation(mutable.Relation(id=osm_id, members=members, tags=tags))
        return path


def build_town():
    extract = ExtractBuilder()
    for index in range(5):
        for block in range(4):  # one way per block, as in real extracts
            extract.add_way(
                [make_grid_point(index, block), make_grid_point(index, block + 1)],
                highway="residential",
                name=AVENUES[index],
            )
            extract.add_way(
                [make_grid_point(block, index), make_grid_point(block + 1, index)],
                highway="residential",
                name=STREETS[index],
            )
    extract.add_node(make_grid_point(2.2, 2.2), place="village", name="Gridley")
    extract.add_node(make_grid_point(0.5, 0.05), amenity="fuel", brand="Comet", opening_hours="24/7", atm="yes")
    extract.add_node(make_grid_point(3.5, 3.95), amenity="fuel", name="Comet Tower Street", brand="Comet")
    extract.add_node(make_grid_point(1.5, 1.1), amenity="pharmacy", name="Pestle's", phone="555 0100;555 0101")
    extract.add_outline(1.5, 1.1, amenity="pharmacy", name="Pestles", addr__housenumber="7", addr__street="Mill Street")
    extract.add_outline(2.5, 3.1, amenity="parking")
    extract.add_outline(0.2, 0.2, amenity="parking", access="private")
    extract.add_outline(
        2.5, 1.1, building="house", addr__housenumber="21", addr__street="Mill Street", addr__postcode="GR1 4ML"
    )
    extract.add_node(make_grid_point(0.3, 0.3), amenity="bench")
    extract.add_node(make_grid_point(0.4, 0.4), amenity="hospital", name="Fever Hospital (historical)")
    extract.add_node(make_grid_point(0.6, 0.6), amenity="charging_station", bicycle="yes")
    hospital = extract.add_outline(3.5, 2.3, size=0.2)
    extract.add_relation([hospital, 9999], type="multipolygon", amenity="hospital", name="St Odile's Hospital")
    extract.add_outline(3.2, 2.1, amenity="parking", name="St Odile's Hospital", access="customers")
    return extract


def build_tagged_town():
    """Return the town with tagged fuel, chargers and parking, speed limits, and three shortcuts of avoidable kinds."""
    extract = build_town()
    extract.add_node(make_grid_point(0.2, 0.02), amenity="fuel", name="Spirit", fuel__diesel="no", fuel__lpg="no")
    extract.add_node(make_grid_point(2.5, 0.05), amenity="fuel", name="Hauler", fuel__diesel="yes")
    extract.add_node(make_grid_point(0.05, 1.5), amenity="charging_station", name="Trickle", socket__type2="2")
    extract.add_node(make_grid_point(3.05, 1.5), amenity="charging_station", name="Bolt", socket__type2_combo="4")
    extract.add_node(make_grid_point(0.05, 0.4), amenity="parking", name="Meter Garage", fee="yes")
    extract.add_node(make_grid_point(0.05, 2.5), amenity="cafe", name="Kettle", internet_access="no")
    extract.add_node(make_grid_point(0.05, 3.5), amenity="cafe", name="Modem", internet_access="wlan")
    for index, (name, tags) in enumerate(SHORTCUTS.items()):
        start, end = make_grid_point(2 * index, 4), make_grid_point(2 * index, 6)
        east = 2 * index + (8 if "route" in tags else 0.9)  # Valhalla adds 5 minutes for boarding a ferry
        bends = [make_grid_point(east, 4.2), make_grid_point(east, 5.8)]
        extract.add_way([start, end], **tags)
        extract.add_way([start, *bends, end], highway="residential", maxspeed=("20", "15 mph", "20")[index])
        extract.add_way([end, make_grid_point(2 * index, 6.3)], highway="residential")
        extract.add_node(make_grid_point(2 * index + 0.02, 6.2), shop="bakery", name=name)
    return extract


def simulate_drive(polyline, speed=12.0):
    """Yield one fix per second along `polyline`, at `speed` metres per second."""
    offset = speed
    for start, end in pairwise(polyline):
        length = start.distance_to(end)
        east, north = (end.lon - start.lon) * math.cos(math.radians(start.lat)), end.lat - start.lat
        while offset < length:
            yield Fix(
                interpolate_point(start, end, offset / length), 0.0, math.degrees(math.atan2(east, north)) % 360, speed
            )
            offset += speed
        offset -= length
    yield Fix(polyline[-1], 0.0, None, 0.0)


def _to_osm_tags(tags):
    return {key.replace("__", ":"): value for key, value in tags.items()}
