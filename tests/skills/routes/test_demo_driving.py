"""Category inference, opening hours, position and routes on the demo data: Monday, 8 am, Rockford."""

import pytest

FIND_PHARMACY = "place.find: find a {where.category pharmacy}"
ROUTE_TO_PARK = "route.start: go to {where.place Heron Park}"


@pytest.mark.parametrize(
    ("need", "expected"),
    [
        ("where do people {where.category park} around here", "Courthouse Garage"),
        ("find a {where.category park}", "Heron Park"),
        ("{where.category somewhere to stick the car}", "Courthouse Garage"),
        ("somewhere to {where.category leave the car} like a {where.category ramp}", "Courthouse Garage"),
        ("my {where.category battery}'s down to eight percent", "Spark Station"),
        ("my {where.category battery's down to eight percent}", "Spark Station"),
        ("the battery {where.category is almost dead}", "Spark Station"),
        ("the tank {where.category is at ten percent}", "Riverside Gas"),
        ("I need {where.category batteries}", "Thrifty Basket"),
        ("I {where.category haven't eaten} all day", "Morning Lark Coffee"),
        ("my {where.category stomach's rumbling}", "Morning Lark Coffee"),
        ("I've got {where.category a flat}", "Ridgeline Auto Repair"),
        ("somewhere to {where.category crash for the night}", "Lantern Inn"),
        ("I need {where.category gas}, no, {where.category wifi}", 'I found no place nearby for "wifi".'),
    ],
)
def test_place_find_infers_category_from_need(harness, need, expected):
    assert expected in harness(f"place.find: {need}")


def test_route_start_does_not_infer_category_from_place_name(harness):
    assert harness("route.start: take me to {where.place my flat}") == "Sorry, I don't know a place called my flat."


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        (
            "is {where.place Oakwood Mall} {ask.hours 24 hours} {=assertion.always_open}",
            "No. Oakwood Mall is open today from 10 am to 9 pm.",
        ),
        (
            "is {where.place Prairie Fuel} {ask.hours open} 24/7 {=assertion.always_open}",
            "Yes. Prairie Fuel is open 24 hours a day.",
        ),
        (
            "is {where.place Heron Park} {ask.hours open} all night {=assertion.always_open}",
            "No. Heron Park is open today from 6 am to 10 pm.",
        ),
        (
            "is it {ask.hours too late} {=assertion.closed} for {where.place Heron Park}",
            "No. Heron Park is open now, until 10 pm.",
        ),
        (
            "am I {ask.hours too early} {=assertion.closed} for {where.place Oakwood Mall}",
            "Yes. Oakwood Mall is closed now, until 10 am.",
        ),
        (
            "{ask.position are we still in} {=assertion.inside} {where.city Rockford}",
            "Yes. You're in Rockford, Illinois.",
        ),
        ("{ask.position have we left} {=assertion.outside} {where.city Rockford}", "No. You're in Rockford, Illinois."),
        (
            "{ask.position are we already in} {=assertion.inside} {where.city Chicago}",
            "No. You're in Rockford, Illinois.",
        ),
        (
            "{ask.position have we crossed into} {=assertion.inside} {where.city Illinois}",
            "Yes. You're in Rockford, Illinois.",
        ),
        (
            "{ask.position have we crossed into} {=assertion.inside} {where.city Wisconsin}",
            "You're in Rockford, Illinois.",
        ),
    ],
)
def test_place_info_gives_verdict_for_yes_no_question(harness, question, reply):
    assert harness(f"place.info: {question}") == reply


def test_place_info_reports_hours_of_all_listed_places(harness):
    harness(FIND_PHARMACY)
    assert harness("place.info: are {ref.it they} {pick.all both} {ask.hours open}").startswith(
        "Yes. All Hours Pharmacy is open 24 hours a day. Elm Street Pharmacy is open now, until 8 pm."
    )
    assert harness(
        "place.info: are {ref.it they} {pick.all both} {ask.hours 24 hours} {=assertion.always_open}"
    ).startswith("No.")


def test_place_find_lists_hours_when_filtering_by_open(harness):
    harness(FIND_PHARMACY)
    assert harness("place.find: whichever's {pick.open open}") == (
        "I found All Hours Pharmacy, about 1 mile, open 24 hours; "
        "and Elm Street Pharmacy, about 2.1 miles, open until 8 pm. Which one?"
    )


def test_place_search_adds_caveat_for_price_request(harness):
    assert harness("place.find: the {pick.merit cheapest} {where.category pharmacy}").startswith(
        "I have no prices or ratings. I found"
    )
    assert harness("route.start: go to the {pick.merit cheaper} one").startswith("I have no prices or ratings. Heading")


def test_commute_resolves_to_work(harness):
    assert harness("route.eta: {ask.duration how long} is my commute {=commute}").startswith(
        "Work is about 1.7 miles away"
    )
    assert harness("route.traffic: how's my {ask.traffic commute} {=commute}").endswith("Work is about 7 minutes away.")


def test_eta_adds_caveat_when_traffic_is_mentioned(harness):
    reply = harness("route.eta: {ask.duration how long} to get {where.place home} in this {ask.traffic traffic}")
    assert reply.startswith("I have no live traffic information. Home is")


def test_route_start_replans_trip_after_missed_turn(harness):
    harness(ROUTE_TO_PARK)
    reply = harness("route.start: I missed my exit, find a new route {=reroute}")
    assert reply.startswith("From here, Heron Park is about 10 minutes away.")


def test_route_stop_keeps_trip_when_waypoint_is_named(harness):
    harness(ROUTE_TO_PARK)
    harness("route.start: stop at {where.place Prairie Fuel} {pick.route on the way}")
    reply = harness("route.stop: we're not going to {where.place Prairie Fuel} anymore")
    assert reply == "Going straight to Heron Park: about 10 minutes."
