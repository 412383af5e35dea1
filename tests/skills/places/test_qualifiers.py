"""Searches with a condition that the map's tags decide."""

import random
import shutil
from pathlib import Path

import pytest

from carassist.storage.places.categories import find_place_type
from carassist.storage.places.qualifiers import load_qualifiers, select_qualifier_tags
from tests.support.dialogue_harness import open_dialogue_harness


def find_nearest(harness, category):
    return harness(f"place.find: the {{pick.nearest nearest}} {{where.category {category}}}")


@pytest.mark.parametrize(
    ("category", "expected"),
    [
        ("petrol", "Spirit is"),
        ("diesel", "Hauler is"),
        ("petrol station that sells diesel", "Hauler is"),
        ("LPG pump", "My map doesn't say which one has LPG. Comet is"),
        ("charger", "Trickle is"),
        ("c c s charger", "Bolt is"),
        ("rapid charging", "Bolt is"),
        ("type two charge point", "Trickle is"),
        ("CHAdeMO charger", "I found no charging station nearby that has a CHAdeMO plug."),
        ("parking", "Meter Garage is"),
        ("free parking", "My map doesn't say which one is free. St Odile's Hospital car park is"),
        ("cafe with wifi", "Modem is"),
    ],
)
def test_search_filters_by_tags_when_qualified(open_town, category, expected):
    assert find_nearest(open_town(), category).startswith(expected)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("{where.category charger} with a CCS plug", "Bolt is"),
        ("free {where.category car park}", "My map doesn't say which one is free."),
        ("{where.category car park} while I'm free", "Meter Garage is"),
    ],
)
def test_search_applies_adjacent_qualifier_when_untagged(open_town, words, expected):
    assert open_town()(f"place.find: the {{pick.nearest nearest}} {words}").startswith(expected)


def test_search_gives_no_verdict_when_qualifier_is_unconfirmed(open_town):
    harness = open_town()
    assert harness("place.find: is there any {where.category free parking}").startswith("My map doesn't say")
    assert harness("place.find: is there any {where.category diesel}").startswith("Yes. Hauler")


def test_follow_up_adds_qualifier_to_previous_category(open_town):
    harness = open_town()
    assert find_nearest(harness, "cafe").startswith("Kettle is")
    assert harness("place.find: one with {where.category wifi} {=discourse.follow_up}").startswith("Modem is")


def test_search_omits_place_when_excluded(open_town):
    reply = open_town()(
        "place.find: the {pick.nearest nearest} {where.category cafe} but not {where.place:excluded kettle}"
    )
    assert reply.startswith("Modem is")


def test_search_reports_missing_tags_on_format_1_map(tmp_path):
    home = shutil.copytree(Path(__file__).parents[2] / "storage" / "versions" / "home-1", tmp_path / "home")
    with open_dialogue_harness(demo=False, home=home, position="50,8") as harness:
        assert find_nearest(harness, "diesel").startswith("My map doesn't say which one has diesel. Comet")


@pytest.mark.parametrize("text", ["fast food", "gluten free restaurant", "car wash", "truck stop", "toilet"])
def test_place_type_has_no_qualifier_when_word_is_part_of_kind(text):
    assert find_place_type(text).qualifiers == ()


def test_stored_tags_decide_like_full_tags_for_random_places():
    generator, qualifiers = random.Random(3), load_qualifiers()
    keys = sorted(
        {pattern.partition("=")[0].replace("*", "type2") for item in qualifiers for pattern in item.positive_patterns}
    )
    for _ in range(200):
        tags = {key: generator.choice(["yes", "no", "0", "2", "only"]) for key in generator.sample(keys, 5)}
        pairs, stored = [f"{key}={value}" for key, value in tags.items()], select_qualifier_tags(tags)
        assert [item.evaluate_tags(stored) for item in qualifiers] == [item.evaluate_tags(pairs) for item in qualifiers]
