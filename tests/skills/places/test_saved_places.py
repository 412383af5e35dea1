import pytest

from carassist.core.geo import Point
from carassist.domain.records import Place


def test_save_ignores_position_words_inside_label(harness):
    harness("place.find: the {pick.nearest nearest} {where.category cafe}")
    harness("place.info: {act.save save} {ref.it it} as my {what.name coffee spot}")
    assert harness.store.places.get_saved_place("coffee spot").name == "Morning Lark Coffee"


def test_save_asks_for_label_when_favourite_name_means_work(harness):
    work = harness.store.places.get_saved_place("work")
    harness.store.places.add([Place("The Office", "pub", Point(42.28, -89.09))])
    assert "The Office" in harness("place.find: the {pick.nearest nearest} {where.category pub}")
    assert harness.say("place.info: {act.save save} {ref.it it} as a {what.name favourite}").awaiting == "what.name"
    assert harness.store.places.get_saved_place("work") == work


SAVE_AS_MUM = "place.info: {act.save save} {ref.place this place} as {what.name Mum's} {=save_position}"


@pytest.mark.parametrize("name", ["{where.place mum's}", "{who.person mum}", "{where.place my mum's house}"])
def test_route_uses_label_when_place_is_saved(open_town, name):
    open_town(2.5, 1.1)(SAVE_AS_MUM)
    assert open_town()(f"route.start: take me to {name}").startswith("Heading to Mum's:")


def test_forget_removes_place_until_undone(open_town):
    harness = open_town(2.5, 1.1)
    harness(SAVE_AS_MUM)
    assert harness("place.info: forget {what.name mum} {=forget_place}") == "I'll forget Mum's. Removed."
    assert harness.store.places.get_saved_place("mum") is None
    assert harness("place.info: forget {what.name mum} {=forget_place}") == "I have no saved place called mum."
    harness("undo: undo")
    assert harness.store.places.get_saved_place("mum").label == "Mum's"


def test_forget_asks_first_when_name_is_inexact(harness):
    harness("place.info: {act.save save} {where.place Heron Park} as {what.name tennis courts}")
    assert harness("place.info: forget {what.name the courts} {=forget_place}") == "Forget Tennis courts?"
    harness("place.info: {answer.yes yes}")
    assert harness.store.places.get_saved_place("tennis courts") is None


def test_forget_keeps_place_when_negated(harness):
    harness("place.info: {answer.no don't} delete {what.name work} {=forget_place} {=negation.negated}")
    assert harness.store.places.get_saved_place("work")


def test_parked_car_is_found_after_restart_until_undone(open_town):
    find_car = "place.find: where did I park {=find_parking}"
    harness = open_town(1.5, 2)
    assert harness(find_car).startswith("I don't know where you parked")
    assert harness("place.info: remember where I parked {=save_parking}") == "You parked on Fleet Street. Saved."
    assert "your car" not in harness("place.info: {ask.position where am I}")
    harness = open_town(1.5, 1)
    assert harness(find_car) == "Your car is on Fleet Street, about 400 metres north of here."
    assert harness("route.start: take me to {where.place my car}").startswith("Heading to your car")
    harness("undo: undo")
    assert harness(find_car).startswith("I don't know where you parked")


def test_bare_name_is_new_request_after_place_operation(harness):
    harness("place.info: forget {what.name home} {=forget_place}")
    assert harness("place.info: {where.place work}").startswith("Work is")
    harness("place.find: where did I park {=find_parking}")
    assert "Courthouse Garage" in harness("place.find: {where.category parking}")
