from datetime import datetime
from random import Random

import pytest

from benchmarks.errands import ERRANDS, ZONE, AppointmentGoal, BookingGoal, SearchGoal, compute_turns_saved, run_errands
from carassist.config.settings import Settings
from carassist.nlu.iswitch.model import ISwitch
from carassist.storage.factory import open_store


@pytest.fixture(scope="module")
def results():
    return run_errands(ISwitch.load(None), 2 * len(ERRANDS), seed=1)


def test_simulated_driver_reaches_every_goal_with_proactivity_on_or_off(results):
    all_results = [result for pairs in results.values() for pair in pairs for result in pair]
    assert len(all_results) == 16 and [result.exchanges for result in all_results if not result.is_reached] == []


def test_proactivity_saves_one_turn_only_with_follow_up_need(results):
    assert (
        compute_turns_saved(results["Look up an appointment", True])
        == compute_turns_saved(results["Find a place", True])
        == 1
    )
    assert compute_turns_saved(results["Look up an appointment", False]) == 0


@pytest.mark.parametrize("goal", [BookingGoal, AppointmentGoal, SearchGoal])
def test_goal_is_not_reached_by_plausible_reply_alone(goal):
    now = datetime(2027, 6, 7, 7, tzinfo=ZONE)
    with open_store(Settings(demo=True, now=now, timezone=ZONE)) as store:
        assert not goal(Random(0), now, has_follow_up=True).is_reached(
            store, "Saved. Leave at 5 am; it takes 5 minutes."
        )
