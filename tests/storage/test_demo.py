from itertools import pairwise

import pytest

from carassist.storage.demo import add_demo_visits
from tests.support.dialogue_harness import open_dialogue_harness


@pytest.mark.parametrize(("now", "visit_count"), [("07T08:00", 4), ("10T15:07", 4), ("12T22:50", 2), ("12T23:50", 0)])
def test_demo_visits_are_located_and_do_not_overlap(now, visit_count):
    with open_dialogue_harness(now=f"2027-06-{now}") as harness:
        add_demo_visits(harness.store, harness.engine.settings.get_current_time())
        stops = harness.engine.get_overview().itinerary.stops
    assert sum("visit" in stop.event.uid for stop in stops) == visit_count
    assert all(stop.place for stop in stops)
    assert all(first.event.entry.end < second.event.entry.start for first, second in pairwise(stops))
