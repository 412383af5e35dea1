"""Place search among a thousand and among a million generated places, and whole turns with routing on a real map.

python benchmarks/places.py [--places 1000000] [--extract FILE --position LAT,LON]
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from carassist.config.settings import Settings
from carassist.core.geo import Point
from carassist.dialogue.engine import open_engine
from carassist.domain.records import Place
from carassist.integrations.osm.importer import import_map
from carassist.storage.factory import open_store
from carassist.storage.maps.directory import stage_map_directory
from carassist.storage.maps.writer import MapWriter
from carassist.storage.places.terms import Listing

NEWPORT_EXTRACT = Path(__file__).resolve().parents[2] / "shared" / "osm" / "newport-wales.osm.pbf"
SMALL_PLACE_COUNT, QUERY_COUNT = 1000, 300
MAX_RATIO, MAX_TURN_MS = 2, 100
SYLLABLES = [start + vowel + end for start in "bcdfghjklmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "l")]
NAME_SUFFIXES = {
    "fuel": "Fuel", "cafe": "Cafe", "restaurant": "Kitchen", "fast_food": "Grill", "pharmacy": "Pharmacy",
    "parking": "Car Park", "supermarket": "Foods", "hotel": "Lodge", "bank": "Savings", "hairdresser": "Hair",
}  # fmt: skip
CHAINS = ["Comet", "Otter", "Juniper", "Red Kite", "Lantern"]


def generate_word(rng):
    return "".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))).title()


def generate_places(count, rng):
    """Yield `count` places, clustered in towns of 100 to 50,000. 20% belong to a chain."""
    while count:
        size = min(
            count, 50_000, SMALL_PLACE_COUNT if count == SMALL_PLACE_COUNT else int(100 * rng.paretovariate(0.9))
        )
        lat, lon, spread = rng.uniform(47, 53), rng.uniform(5, 14), 0.0005 * size**0.5
        for _ in range(size):
            category, brand = rng.choice(list(NAME_SUFFIXES)), rng.choice(CHAINS) if rng.random() < 0.2 else ""
            point = Point(rng.gauss(lat, spread), rng.gauss(lon, 1.5 * spread))
            yield Place(brand or f"{generate_word(rng)} {NAME_SUFFIXES[category]}", category, point, brand=brand)
        count -= size


def write_map(home, count):
    """Write a map of `count` places to `home`; return a sample to use as queries."""
    sample = []

    def iter_listings():
        for index, place in enumerate(generate_places(count, random.Random(count))):
            if index % max(1, count // SMALL_PLACE_COUNT) == 0 and not place.brand:
                sample.append(place)
            yield Listing(place)

    with stage_map_directory(home) as directory, closing(MapWriter(directory)) as writer:
        writer.write(iter_listings())
    return random.Random(0).sample(sample, QUERY_COUNT)


def add_vowel_errors(name):
    return (
        name.lower().translate(
            str.maketrans("aeiou", "eioua"),
        )[:3]
        + name.lower()[3:]
    )


def get_nearby_point(place):
    return Point(place.point.lat + 0.01, place.point.lon)


def build_route(place):
    return [get_nearby_point(place), place.point, Point(place.point.lat, place.point.lon + 0.02)]


SEARCHES = {
    "nearest of a kind": lambda places, place: places.find_nearest(
        places.resolve_place_type("petrol"), get_nearby_point(place), 10
    ),
    "several kinds": lambda places, place: places.find_nearest(
        places.resolve_place_type("somewhere to eat"), get_nearby_point(place), 10
    ),
    "brand": lambda places, place: places.search_by_name("red kite", get_nearby_point(place)),
    "name": lambda places, place: places.search_by_name(place.name.lower(), get_nearby_point(place)),
    "misheard name": lambda places, place: places.search_by_name(add_vowel_errors(place.name), get_nearby_point(place)),
    "unknown name": lambda places, place: places.search_by_name(
        f"{place.name[::-1].split()[1]} quixote", get_nearby_point(place)
    ),
    "along a route": lambda places, place: places.find_along_route(
        places.resolve_place_type("petrol"), build_route(place), 10
    ),
}


def is_correct(search, results, expected):
    """Check the results, because a search that wrongly returns nothing would also be fast."""
    if search in ("name", "misheard name"):
        return expected in [place for _, place in results]
    return bool(results) != (search == "unknown name")


def time_call_ms(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - start)


def compare_searches(directory, large_count):
    print(f"{'median ms':20}{SMALL_PLACE_COUNT:>12,}{large_count:>12,}{'ratio':>8}{'right':>8}")
    ratios = []
    with ExitStack() as stack:
        datasets = []
        for count in (SMALL_PLACE_COUNT, large_count):
            sample = write_map(directory / str(count), count)
            datasets.append((stack.enter_context(open_store(Settings(home=directory / str(count)))).places, sample))
        for name, search in SEARCHES.items():
            times = [
                [time_call_ms(search, places, sample[index]) for places, sample in datasets]
                for index in range(QUERY_COUNT)
            ]
            small, large = map(statistics.median, zip(*times, strict=True))
            ratios.append(large / small)
            correct_count = min(
                sum(is_correct(name, search(places, place), place) for place in sample) for places, sample in datasets
            )
            print(
                f"{name:20}{small:12.2f}{large:12.2f}{large / small:8.2f}{correct_count / QUERY_COUNT:8.0%}", flush=True
            )
    return max(ratios)


def time_turns(home, extract, position):
    """Time turns from text input to committed reply; return the 95th percentile in milliseconds."""
    import_map(extract, home)
    with open_engine(Settings(home=home, position=position, now="2027-06-09T12:30", online=False)) as engine:
        names = random.Random(0).sample(engine.store.places.list_nearby_names(engine.settings.position, 2000), 40)
        place_types = ["petrol station", "cafe", "pharmacy", "car park", "supermarket", "hospital", "hotel", "charger"]
        sentences = [f"find the nearest {place_type}" for place_type in place_types] * 5
        sentences += [
            f"{('how long is the drive to', 'take me to')[index % 2]} {name}" for index, name in enumerate(names)
        ]
        times = []
        for sentence in sentences:
            times.append(time_call_ms(engine.say, sentence))
            engine.say("never mind")
    p95_ms = statistics.quantiles(times, n=20)[-1]
    print(
        f"A turn with routing: median {statistics.median(times):.0f} ms, 95% {p95_ms:.0f} ms, worst {max(times):.0f} ms"
    )
    return p95_ms


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=1_000_000)
    parser.add_argument("--extract", type=Path, default=NEWPORT_EXTRACT)
    parser.add_argument("--position", default="51.58711,-2.99282")
    options = parser.parse_args()
    if not options.extract.is_file():
        sys.exit(f"{options.extract} does not exist; set --extract to an .osm.pbf file.")
    with tempfile.TemporaryDirectory() as directory:
        ratio = compare_searches(Path(directory), options.places)
        turn_ms = time_turns(Path(directory, "town"), options.extract, options.position)
    print(f"Worst ratio {ratio:.2f} (target {MAX_RATIO}); 95% of turns within {turn_ms:.0f} ms (target {MAX_TURN_MS}).")
    return int(ratio > MAX_RATIO or turn_ms > MAX_TURN_MS)


if __name__ == "__main__":
    sys.exit(main())
