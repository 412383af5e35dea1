"""Place search and routing on a synthetic town map with saved places."""

import re
import shutil
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from carassist.domain.records import AddEvent, CalendarEntry, Place, UndoableTransaction
from carassist.integrations.osm.importer import import_map
from tests.support.dialogue_harness import open_dialogue_harness
from tests.support.maps import build_town, make_grid_point

ZONE = ZoneInfo("Europe/Berlin")


@pytest.fixture(scope="module")
def imported_home(tmp_path_factory):
    home, extract = tmp_path_factory.mktemp("gridley"), build_town()
    extract.add_way([make_grid_point(4, 1), make_grid_point(4.5, 1)], highway="residential", name="Castle Close")
    extract.add_node(make_grid_point(0.1, 3), historic="castle", name="Gridley Keep")
    extract.add_node(make_grid_point(3, 3.05), shop="florist", name="Martha Bell Flowers")
    extract.add_node(make_grid_point(0.5, 0.95), shop="florist", name="Posy")
    extract.add_node(make_grid_point(1.05, 0.5), shop="antiques", name="Yesteryear")
    extract.add_node(make_grid_point(0.05, 0.5), amenity="cafe", name="Dawn", opening_hours="06:00-08:01")
    extract.add_node(make_grid_point(2.05, 0.5), amenity="cafe", name="Noon", opening_hours="07:00-15:00")
    extract.add_node(make_grid_point(3.95, 3.5), amenity="cafe", name="Perk")
    extract.add_node(make_grid_point(3.2, 2.5), railway="station", name="St Odile's Hospital")
    extract.add_node(make_grid_point(2, 4.05), leisure="park", name="Linden Park")
    extract.add_node(make_grid_point(0, 2.05), amenity="pub", name="Linden Perk")
    # Across a river with one bridge: near in a straight line, far by road.
    extract.add_way(
        [make_grid_point(4, 0), make_grid_point(4, -0.4), make_grid_point(0, -0.4)],
        highway="residential",
        name="Far Bank",
    )
    extract.add_node(make_grid_point(0.1, -0.38), amenity="pharmacy", name="Ferry Pharmacy")
    import_map(extract.save(home / "town.osm.pbf"), home)
    return home


@pytest.fixture
def harness(imported_home, tmp_path):
    home = shutil.copytree(imported_home, tmp_path / "gridley")
    with open_dialogue_harness(
        demo=False, home=home, position=make_grid_point(0, 0), timezone=ZONE, units="metric", proactive=False
    ) as harness:
        yield harness


def add_event(harness, title, hour, location):
    start = datetime(2027, 6, 7, hour, tzinfo=ZONE)
    entry = CalendarEntry(title, start, start + timedelta(hours=1), location=location)
    harness.store.apply([UndoableTransaction("adding it", (AddEvent(title, entry),))])


def test_place_find_asks_for_choice_and_remembers_selection(harness):
    turn = harness.say("place.find: i need {where.category petrol}")
    assert (turn.awaiting, turn.pattern) == ("choice", 2)
    assert turn.reply.index("Comet,") < turn.reply.index("Comet Tower Street")
    assert harness("place.find: the {pick.ordinal second} one").startswith("Comet Tower Street is")
    assert harness("route.start: take me {ref.place there}").startswith("Heading to Comet Tower Street")


def test_nearest_ranks_by_road_and_mentions_walkable_place(harness):
    assert harness("place.find: the {pick.nearest nearest} {where.category pharmacy}") == (
        "Pestle's is 1 kilometre away, at 7 Mill Street."
        " Ferry Pharmacy is 150 metres in a straight line, but 3.3 kilometres by road."
    )


def test_travel_time_is_marked_as_estimate_only_outside_map(harness):
    reply = harness("route.eta: {ask.distance how far} is {where.place perk}")
    assert "about" not in reply and "straight line" not in reply
    assert "in a straight line, about" in harness("route.start: drive to {where.city hamburg}")


def test_place_find_skips_place_closed_on_arrival(harness):
    harness.advance_time(seconds=50)
    assert harness("place.info: is {where.place dawn} {ask.hours open}").startswith("Yes. Dawn is open now")
    assert harness("place.find: the {pick.nearest nearest} {where.category cafe}").startswith("Noon is")
    assert "closed until" in harness("route.start: take me to {where.place dawn}")


def test_place_find_keeps_place_with_unknown_hours_and_reports_it(harness):
    assert harness("place.find: the {pick.nearest nearest} {pick.open open} {where.category petrol station}").endswith(
        "It's open 24 hours a day."
    )
    harness.advance_time(hours=12)
    reply = harness("place.find: is there a {where.category cafe} {pick.open open}")
    assert reply.startswith("Perk is") and reply.endswith("I don't know its opening hours.")


@pytest.mark.parametrize(
    ("destination", "expected"),
    [
        ("{where.place castle close}", "Castle Close"),
        ("the {where.category castle}", "Gridley Keep"),
        ("{where.place linden park}", "Linden Park"),
        ("{where.place saint odiles hospital}", "St Odile's Hospital"),
        ("{who.person martha bell} {where.category flowers}", "Martha Bell Flowers"),
        ("{what.title yesteryear}", "Yesteryear"),
        ("a {where.category and} e", "St Odile's Hospital"),
        ("{where.place gr1} {when.time 4ml}", "GR1 4ML"),
        ("{where.place martha} {ask.phone bell} {where.near flowers}", "Martha Bell Flowers"),
        ("yesteryear", "Yesteryear"),
        ("an {where.category antique shop}", "Yesteryear"),
        ("{where.city gridley}", "Gridley"),
        ("{where.place twenty one mill street}", "21 Mill Street"),
        ("the {where.place corner of kiln street and cedar avenue}", "Kiln Street and Cedar Avenue"),
        ("the {where.place comet garage on tower street}", "Comet Tower Street"),
    ],
)
def test_destination_resolves_with_any_slot_tagging(harness, destination, expected):
    assert harness(f"route.start: take me to {destination}").startswith(f"Heading to {expected}:")


def test_place_search_reports_missing_map_data(harness):
    assert harness("place.find: find a {where.category fabric shop}") == "I found no fabric shop nearby."
    assert harness("place.info: is {where.place blorpton} {ask.hours open}").startswith("Sorry, I don't know a place")
    assert harness("place.find: find {where.place comet} in {where.city paris}") == "I found no Comet near Paris."
    assert harness("route.start: go to {where.place 99 mill street}").startswith(
        "Number 99 isn't on my map. Heading to Mill Street"
    )


@pytest.mark.parametrize(
    "anchor",
    ["{where.near my next meeting}", "my {pick.next next} {where.near meeting}", "{where.near my two o'clock}",
     "{where.near the scan}", "{where.near the hospital}"],
)  # fmt: skip
def test_place_find_centres_on_event_or_place_anchor(harness, anchor):
    add_event(harness, "Scan", 14, "St Odile's Hospital")
    assert harness(f"place.find: a {{where.category florist}} near {anchor}").startswith(
        "Closest to St Odile's Hospital: Martha Bell Flowers"
    )


def test_follow_up_carries_over_category_and_question(harness):
    harness("place.find: the {pick.nearest nearest} {where.category florist}")
    assert "Martha Bell" in harness("place.find: anything near {where.near the hospital}").split(";")[0]
    harness("route.eta: {ask.distance how far} is {where.place posy}")
    assert " from Perk" in harness("route.eta: and from {where.origin perk}")
    assert harness("route.eta: {ask.distance how far} am i from {where.place noon}").startswith("Noon is")


def test_place_find_centres_on_untagged_area(harness):
    assert harness("place.find: a {where.category cafe} in gridley").startswith("Closest to Gridley")


def test_home_does_not_match_shop_name(harness):
    harness.store.places.add([Place("Home Bargains", "variety_store", make_grid_point(1, 1), brand="Home Bargains")])
    assert harness("route.start: take me {where.place home}").startswith("I don't know where home is")


def test_place_reference_resolves_to_latest_result_list(harness):
    harness("route.start: take me to {where.place noon}")
    harness("place.find: find a {where.category florist}")
    assert harness("route.eta: {ask.duration how much longer} {=trip_remaining}").startswith("Noon is")
    harness("place.find: find {where.category petrol}")
    assert "Comet" in harness("route.eta: {ask.distance how far} is {ref.it it}")


def test_new_search_replaces_result_list(harness):
    harness("place.find: the {pick.nearest nearest} {where.category florist}")
    harness("place.find: find a {where.category castle}")
    assert harness("route.start: go to the {pick.ordinal first} one").startswith("Heading to Gridley Keep")


def test_place_info_reports_details_or_their_absence(harness):
    assert (
        harness("place.info: the {ask.phone number} for {where.place pestles}")
        == "The number for Pestle's is 555 0100."
    )
    assert harness("place.info: {ref.it its} {ask.address address}") == "Pestle's is at 7 Mill Street."
    assert harness("place.info: {ask.phone phone} {where.place posy}") == "I have no phone number for Posy."
    assert "from 7 am to 3 pm" in harness("place.info: {ask.hours hours} of {where.place noon} on {when.date friday}")
    assert "the car park on Kiln Street" in harness("place.find: find {where.category parking}")


def test_saved_place_resolves_until_undone(harness):
    harness("place.info: {act.save save} {where.place posy} as {what.name work}")
    assert harness("route.start: drive to {where.place work}").startswith("Heading to Work")
    assert harness.engine.state.memory.trip.destination.name == "Posy"
    harness("undo: undo")
    assert harness("route.start: drive to {where.place work}").startswith("I don't know where work is")


def test_route_reports_arrival_when_already_at_destination(harness):
    harness.store.places.add([Place("Depot", "office", make_grid_point(0, 0))])
    assert harness("route.eta: {ask.distance how far} is {where.place depot}") == "You're at Depot now."
    assert harness("route.start: take me {ref.place there}") == "You're at Depot now."


def test_place_find_centres_on_remembered_place(harness):
    harness("route.eta: {ask.distance how far} is {where.place perk}")
    assert harness("place.find: find {where.category parking} {ref.place there}").startswith("Closest to Perk")


def test_departure_time_uses_event_after_abandoned_search(harness):
    add_event(harness, "Scan", 14, "St Odile's Hospital")
    harness("calendar.query: what's my {pick.next next} appointment")
    harness("place.find: find a {where.category florist}")
    harness("place.find: {answer.drop never mind}")
    assert "for Scan at 2 pm" in harness("route.eta: when should i {ask.leave leave}")


def test_place_find_suggests_import_without_map(tmp_path):
    with open_dialogue_harness(demo=False, home=tmp_path) as harness:
        harness.store.places.add([Place("Home", "home", make_grid_point(1, 1))])
        assert "carassist import" in harness("place.find: find {where.category petrol}")


def test_trip_words_do_not_match_place_names(harness):
    harness.store.places.add(
        [Place("The Drive", "street", make_grid_point(3, 3)), Place("The Address", "hotel", make_grid_point(3, 2))]
    )
    harness("route.start: take me to {where.place pestles}")
    assert harness("route.eta: {ask.duration how long} is the drive").startswith("Pestle's is")
    assert harness("place.info: what is the {ask.address address}") == "Pestle's is at 7 Mill Street."


def test_punctuality_question_uses_next_event(harness):
    add_event(harness, "Scan", 9, "St Odile's Hospital")
    assert harness("route.eta: am i going to be late {=assertion.late}").startswith("No. You'll make Scan")


def test_waypoint_is_selected_by_detour_and_can_be_skipped(harness):
    harness("route.start: take me to {where.place noon}")
    assert harness("route.stop: skip the stop {=remove_stop}") == "There's no stop on the way to Noon."
    assert harness("place.find: a {where.category pharmacy} {pick.route on the way}").startswith("Pestle's is")
    assert harness("route.start: take me {ref.place there}").startswith("Stopping at Pestle's")
    assert "then on to Noon" in harness("route.start: take me to {where.place pestles}")
    assert harness("route.start: skip the stop {=remove_stop}").startswith("Going straight to Noon")
    assert harness("route.stop: stop navigation") == "I've stopped the route to Noon."


def test_search_along_route_works_without_active_trip(harness):
    query = "a {where.category florist} {pick.route on the way} to {where.near Yesteryear}"
    assert harness(f"place.find: {query}").startswith("Posy is")
    assert re.match("Stopping at Posy .* then on to Yesteryear", harness(f"route.start: stop at {query}"))


def test_missing_anchor_category_does_not_match_distant_town(harness):
    assert harness("place.find: a {where.category cafe} near the {where.near airport}") == "I found no airport nearby."


def test_misrecognized_name_resolves_when_suffix_is_tagged_as_category(harness):
    assert harness("place.find: where is {where.place marth} abell {where.category flowers}").startswith("Martha Bell")


def test_reroute_request_keeps_destination(harness):
    harness("place.find: where is {where.place perk}")
    assert "Heading to Perk" in harness("route.start: let's go, and avoid {road.feature:excluded tolls}")
    harness("place.find: where is {where.place posy}")
    assert (
        harness("route.start: take a different route {=alternative}")
        == "I can't avoid particular roads. Still heading to Perk."
    )
    assert harness("route.start: avoid {where.place:excluded mill street}").endswith("Still heading to Perk.")
    reply = harness("route.start: get me round this {ask.traffic jam}")
    assert reply == "I have no live traffic information. Still heading to Perk."


def test_eta_reports_no_traffic_data_for_delay_question(harness):
    reply = harness("route.eta: {ask.duration how long} will I be stuck in {ask.traffic traffic}")
    assert reply == "I have no live traffic information."


@pytest.mark.parametrize("slot", ["pick.merit", "pick.ordinal", "pick.nearest"])
def test_choice_by_price_adds_caveat(harness, slot):
    assert harness.say("place.find: find a {where.category gas station}").awaiting == "choice"
    assert "no prices" in harness(f"place.find: the {{{slot} cheaper}} one")


def test_route_start_uses_near_slot_instead_of_remembered_place(harness):
    harness("place.find: where is {where.place perk}")
    assert "Heading to Posy" in harness("route.start: directions to {where.near posy}")
