"""Plain sentences to the shipped model for every place and route operation, on the synthetic town.

Confirmations and offers are accepted.
"""

import pytest

from tests.support.dialogue_harness import load_shipped_model

START = "Take me to Crust."
ADD_STOP = "Add a stop at Hauler."
SELECT_BRANCH = "The first one."  # the town has two Comet stations
CONVERSATIONS = [
    (["Where can I get diesel?"], "Hauler is"),
    (["Find the closest CCS charger."], "Bolt is"),
    (["I'm after some free parking."], "My map doesn't say which one is free."),
    (["Find the cheapest petrol."], "I have no prices or ratings."),
    (["Find the nearest cafe, but not Kettle."], "Modem is"),
    (["What time does Comet close?", SELECT_BRANCH], "open 24 hours"),
    (["When does Comet open?", SELECT_BRANCH], "open 24 hours"),
    (["Is Comet open round the clock?", SELECT_BRANCH], "Yes."),
    (["Is Comet closed?", SELECT_BRANCH], "No."),
    (["Are we in Hamburg?"], "No."),
    (["Have we left Hamburg?"], "Yes."),
    (["I'm struggling to concentrate, it's been a long night."], "Please take a break"),
    (["I'm so sleepy."], "Heading to"),
    (["What is the limit on this road?"], "speed limit"),
    (["Make a note of where I've parked."], "You parked on"),
    (["Remember where I left the car.", "Where did I leave the car?"], "Your car is on"),
    (["Save this spot as the allotment.", "Delete the allotment from my saved places."], "Removed."),
    (["Save Hauler as the depot.", "Drive to the depot."], "depot:"),
    (["No toll roads from now on."], "I'll avoid tolls"),
    (["Stay off the motorway.", "You can use motorways again."], "I'll allow motorways"),
    (["Take me to Crust avoiding ferries."], "I'll avoid ferries from now on. Saved. Heading to Crust"),
    ([START, ADD_STOP], "then on to Crust"),
    ([START, ADD_STOP, "Skip the stop."], "Going straight to Crust"),
    ([START, "I took a wrong turn."], "From here, Crust"),
    ([START, "Is there a different way?"], "Still heading to Crust."),
    ([START, "Find parking near my destination."], "Crust"),
    ([START, "Stop the directions."], "I've stopped the route"),
    (["Find a cafe on the way to Crust."], "Kettle"),
]


@pytest.mark.parametrize(("utterances", "expected"), CONVERSATIONS, ids=[" ".join(turns) for turns, _ in CONVERSATIONS])
def test_model_reaches_operation_from_plain_sentence(open_town, utterances, expected):
    harness = open_town(model=load_shipped_model())
    for utterance in utterances:
        turn = harness.say(utterance)
        if turn.awaiting == "confirm" and expected not in turn.reply:
            turn = harness.say("Yes please.")
    assert expected in turn.reply
