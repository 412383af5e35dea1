"""Road preferences, the speed limit, rest stops and calendar names as destinations, on a synthetic town."""

from datetime import timedelta

import pytest

from carassist.domain.records import AddEvent, CalendarEntry, UndoableTransaction
from carassist.domain.route import RoadFeature
from carassist.navigation.position import Fix
from tests.support.maps import make_grid_point

AVOID_TOLLS = "route.start: avoid {road.feature:excluded toll roads} {=set_preference}"
TIRED = "place.find: I can't stop yawning {=rest}"


def add_event(harness, title, hours_ahead, location, people=()):
    start = harness.engine.settings.get_current_time() + timedelta(hours=hours_ahead)
    entry = CalendarEntry(title, start, start + timedelta(hours=1), location=location, people=people)
    harness.store.apply([UndoableTransaction("adding it", (AddEvent(title, entry),))])


def get_trip(harness):
    return harness.engine.state.memory.trip


@pytest.mark.parametrize(
    ("east", "bakery", "words", "feature"),
    [(0, "Crust", "tolls", "tolls"), (2, "Crumpet", "the freeway", "motorways"), (4, "Bloomer", "boats", "ferries")],
)
def test_preference_applies_after_restart_until_changed(open_town, east, bakery, words, feature):
    harness, question = open_town(east, 3.7), f"route.eta: {{ask.distance how far}} is {{where.place {bakery}}}"
    direct_reply = harness(question)
    reply = harness(f"route.start: stay off {{road.feature:excluded {words}}} {{=set_preference}}")
    assert reply == f"I'll avoid {feature} from now on. Saved."
    harness = open_town(east, 3.7)
    assert harness(question) != direct_reply
    harness(f"route.start: take me to {{where.place {bakery}}}")
    assert not get_trip(harness).route.features
    harness(f"route.start: {{road.feature:added {words}}} are fine {{=set_preference}}")
    assert get_trip(harness).route.features == {feature}
    assert harness(question) == direct_reply


def test_trip_is_replanned_when_preference_is_undone(open_town):
    harness = open_town(0, 3.7)
    reply = harness("route.start: go to {where.place Crust} without {road.feature:excluded tolls}")
    assert reply.startswith("I'll avoid tolls from now on. Saved. Heading to Crust")
    assert not get_trip(harness).route.features
    harness("undo: undo")
    assert get_trip(harness).advance(Fix(make_grid_point(0, 3.75)))[0].startswith("New route.")
    assert get_trip(harness).route.features == {RoadFeature.TOLLS}


def test_trip_uses_preference_from_same_utterance(open_town):
    harness = open_town(0, 3.7)
    harness(f"{AVOID_TOLLS} || route.start: go to {{where.place Crust}}")
    assert not get_trip(harness).route.features


def test_preference_is_not_written_when_unchanged_or_unsupported(open_town):
    harness = open_town()
    assert harness("route.start: avoid {road.feature:excluded tunnels} {=set_preference}").startswith("I can't avoid")
    assert harness.store.get_undo_summary() is None
    harness(AVOID_TOLLS)
    assert harness(AVOID_TOLLS) == "I already avoid tolls."
    harness("undo: undo")
    assert harness.store.roads.get_avoided_roads() == set()


@pytest.mark.parametrize("label", ["{=set_preference}", ""])
def test_preference_change_is_confirmed_when_role_has_no_direction(open_town, label):
    harness = open_town()
    assert (
        harness(f"route.start: avoid {{road.feature:value highways}} {label}") == "Shall I avoid motorways from now on?"
    )
    assert harness.store.roads.get_avoided_roads() == set()
    harness("social: {answer.yes yes}")
    assert harness.store.roads.get_avoided_roads() == {RoadFeature.MOTORWAYS}
    assert (
        harness(f"route.start: use {{road.feature:value highways}} {label}") == "Shall I allow motorways from now on?"
    )


def test_route_starts_without_preference_when_allowed_feature_is_named(open_town):
    reply = open_town()("route.start: take {road.feature:value the highway} to {where.place Crust}")
    assert reply.startswith("Heading to Crust")


def test_preference_is_saved_while_another_awaits_confirmation(open_town):
    harness = open_town()
    harness("route.start: avoid {road.feature:value ferries} {=set_preference}")
    assert harness(AVOID_TOLLS).startswith("I'll avoid tolls from now on. Saved.")
    harness("social: {answer.yes yes}")
    assert harness.store.roads.get_avoided_roads() == {RoadFeature.TOLLS, RoadFeature.FERRIES}


def test_pending_preference_is_superseded_by_request_for_same_feature(open_town):
    harness = open_town()
    harness("route.start: avoid {road.feature:value tolls} {=set_preference}")
    assert harness("route.start: {road.feature:added tolls} are fine {=set_preference}") == "I already allow tolls."


def test_route_adds_waypoint_when_introduced_by_via(open_town):
    harness = open_town()
    harness("route.start: go to {where.place Crust} {pick.route via} {where.near Hauler}")
    assert (get_trip(harness).destination.name, [stop.name for stop in get_trip(harness).via]) == ("Crust", ["Hauler"])


def test_route_stop_removes_only_named_waypoint(open_town):
    harness = open_town()
    harness("route.start: go to {where.place Crust}")
    for name in ("Hauler", "Modem"):
        harness(f"route.start: add {{where.place {name}}} {{=add_stop}}")
    harness("route.stop: skip the {where.category petrol station} {=remove_stop}")
    assert [stop.name for stop in get_trip(harness).via] == ["Modem"]


@pytest.mark.parametrize(
    ("east", "north", "expected"),
    [
        (0, 5, "The mapped speed limit here is 70 kilometres an hour."),
        (2.9, 5, "The mapped speed limit here is 15 miles an hour."),
        (2, 5, "My map shows this road as having no general speed limit."),
        (1, 1.5, "I don't have the speed limit for this road, so go by the signs."),
        (0.3, 5, "I don't have the speed limit for this road, so go by the signs."),
    ],
)
def test_speed_limit_is_reported_only_when_mapped(open_town, east, north, expected):
    assert open_town(east, north)("place.info: how fast may I go {=speed_limit}") == expected


def test_rest_stop_is_offered_and_keeps_destination(open_town):
    harness = open_town()
    harness("route.start: go to {where.place Crust}")
    reply = harness(TIRED)
    assert reply.startswith("Please take a break") and reply.endswith("away. Do you want directions?")
    assert harness("route.start: {answer.yes yes}").startswith("Stopping at")
    assert get_trip(harness).destination.name == "Crust"


def test_rest_advice_is_given_without_position(open_town):
    assert open_town(position=None)(TIRED) == "Please take a break as soon as it's safe to stop."


@pytest.mark.parametrize(
    "name",
    ["{where.city Jackson}", "{where.place Jackson}", "{who.person mister jackson}", "{where.place Mr Jackson's}",
     "{where.place Birch}", "{what.title Jackson}"],
)  # fmt: skip
def test_calendar_name_wins_over_town_and_street(open_town, name):
    harness = open_town()
    add_event(harness, "Dressing: Jackson", 2, "21 Mill Street", people=("Ada Birch",))
    assert harness(f"route.start: take me to {name}").startswith("Heading to 21 Mill Street")


@pytest.mark.parametrize(("title", "location"), [("Flight to Hamburg", "21 Mill Street"), ("Hamburg budget", "")])
def test_town_wins_when_event_is_not_located_by_that_name(open_town, title, location):
    harness = open_town()
    add_event(harness, title, 2, location)
    assert harness("route.start: drive to {where.city Hamburg}").startswith("Heading to Hamburg")


def test_route_asks_which_event_when_namesakes_share_a_day(open_town):
    harness = open_town()
    add_event(harness, "Mr Jackson", 2, "21 Mill Street")
    add_event(harness, "Mrs Jackson", 4, "Pestle's")
    assert harness("route.start: take me to {where.place missus jackson}").startswith("Heading to Pestle's")
    assert harness.say("route.start: take me to {where.city Jackson}").awaiting == "choice"
    assert harness("route.start: the {pick.ordinal first} one").startswith("Heading to 21 Mill Street")
