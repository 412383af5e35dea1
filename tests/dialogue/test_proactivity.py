import numpy as np

from carassist.domain.ontology import INTENTS
from carassist.nlu.iswitch.transitions import TransitionModel
from tests.support.dialogue_harness import build_transition_matrix, open_dialogue_harness

BOOK = "calendar.add: book a {what.title pitch} {when.date Tuesday} at {when.time ten} in {where.city Chicago}"
DENTIST = "calendar.query: {ask.time when} is the {what.title dentist}"
HOSPITAL = "place.find: find a {where.category hospital}"


def test_booking_adds_forecast_and_requires_confirmation(harness):
    turn = harness.say(BOOK)
    assert (turn.pattern, turn.next_intent, turn.awaiting) == (5, "weather.query", "confirm")
    assert "rain" in turn.reply and not harness.get_start_times("pitch")
    turn = harness.say("calendar.change: {answer.no no} make {ref.it it} {when.date Wednesday}")
    assert turn.pattern == 5 and "clear" in turn.reply
    assert harness.say("social: {answer.yes ok} {act.thanks thanks}").pattern == 4
    assert harness.get_start_times("pitch") == ["06-09 10:00"]


def test_event_query_adds_departure_time_once(harness):
    turn = harness.say(DENTIST)
    assert (turn.pattern, turn.next_intent) == (5, "route.eta") and "Leave at about 3:43" in turn.reply
    assert "Leave" not in harness(DENTIST)


def test_intent_is_not_anticipated_without_cue_slot(harness):
    turn = harness.say("calendar.add: book a {what.title pitch} {when.date Tuesday} at {when.time ten}")
    assert (turn.pattern, turn.next_intent) == (4, None)


def test_nothing_is_anticipated_when_proactivity_is_disabled():
    with open_dialogue_harness(proactive=False) as harness:
        assert [harness.say(sentence).pattern for sentence in (BOOK, DENTIST, HOSPITAL)] == [4, 1, 1]


def test_anticipated_intent_follows_transition_matrix():
    offered = []
    for switches in ({"place.find": "route.eta"}, {"place.find": "route.start"}, {}):
        with open_dialogue_harness(build_transition_matrix(switches)) as harness:
            offered.append(harness.say(HOSPITAL).next_intent)
    assert offered == ["route.eta", "route.start", None]


def test_offer_is_accepted_by_yes_and_dropped_when_ignored():
    with open_dialogue_harness(build_transition_matrix({"place.find": "route.start"})) as harness:
        assert harness(HOSPITAL).endswith("Do you want directions?")
        assert harness("social: {answer.yes yes}").startswith("Heading to Rock Valley Hospital")
        harness("place.find: find a {where.category library}")
        assert harness.say("clock: what {ask.time time} is it").awaiting is None


def collect_anticipated_intents(harness, drive_count):
    anticipated = []
    for _ in range(drive_count):
        anticipated.append(harness.say(HOSPITAL).next_intent)
        harness("route.start: take me {ref.place there}")
        harness("route.stop: end the route")
        harness.advance_time(minutes=6)
    return anticipated


def test_repeated_transition_becomes_anticipated(harness):
    anticipated = collect_anticipated_intents(harness, 12)
    with open_dialogue_harness(build_transition_matrix({})) as untrained_harness:
        learned = collect_anticipated_intents(untrained_harness, 8)
    assert set(anticipated) <= {"route.eta", "route.start"}  # useful predictions are not unlearned
    assert (learned[0], learned[-1]) == (None, "route.start")


def test_offer_stops_after_repeated_refusals():
    with open_dialogue_harness(build_transition_matrix({"place.find": "route.start"})) as harness:
        offered = []
        for _ in range(6):
            offered.append(harness.say(HOSPITAL).next_intent)
            harness("social: {answer.no no}")
            harness.advance_time(minutes=6)
    assert (offered[0], offered[-1]) == ("route.start", None)


def test_adapted_matrix_is_row_stochastic_with_zero_diagonal():
    rng = np.random.default_rng(0)
    for _ in range(20):
        history = {tuple(rng.choice(INTENTS, 2)): tuple(rng.integers(0, 30, 2)) for _ in range(40)}
        adapted = TransitionModel(build_transition_matrix(), history).matrix
        assert np.allclose(adapted.sum(axis=1), 1, atol=1e-5) and not adapted.diagonal().any() and adapted.min() >= 0


def test_booking_reply_includes_forecast_and_travel_warning(harness):
    turn = harness.say(
        "calendar.add: book a {what.title shoot} {when.date Saturday} {when.time 1} in {where.city Chicago}"
    )
    assert turn.pattern == 5 and "can't get there in time" in turn.reply and "Forecast: " in turn.reply
