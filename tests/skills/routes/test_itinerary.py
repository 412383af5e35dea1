"""The day as a route on the synthetic town, with inline labels. The harness starts on Monday at 8 am."""

from datetime import timedelta
from itertools import pairwise
from random import Random

import pytest

from carassist.domain.forecast import Forecast, HourlyForecast
from carassist.domain.records import Place, SavePlace, UndoableTransaction
from tests.support.maps import make_grid_point
from tests.support.workday import add_visit

BRIEF = "calendar.query: run me through my day {=briefing}"
LEAVE = "route.eta: when must I {{ask.leave set off}} for {}"
FUEL = "route.eta: is there time for {{where.category petrol}} {} {{=detour}}"


def get_itinerary(harness):
    return harness.engine.get_overview().itinerary


def test_itinerary_leads_from_stop_to_stop_and_skips_online_meeting(open_workday):
    itinerary = get_itinerary(open_workday())
    assert [stop.place and stop.place.name for stop in itinerary.stops] == [
        "Forge",
        "Mill House",
        None,
        "21 Mill Street",
    ]
    assert [leg.origin for _, leg in itinerary.drives] == [
        make_grid_point(*point) for point in ((0, 0), (4, 4), (4, 0))
    ]
    assert [leg.is_tight for _, leg in itinerary.drives] == [False, True, False]


def test_briefing_reports_totals_bounds_and_tight_connection(open_workday):
    assert open_workday()(BRIEF) == (
        "4 events today: 5.8 kilometres, 10 minutes of driving. Leave at 8:49 am for Mr Abbott; you finish at 2 pm. "
        "It's tight for Ms Boyle."
    )


@pytest.mark.parametrize(("code", "temperature", "hazard"), [(45, 9, "fog"), (95, 20, "storms"), (0, -3, "ice")])
def test_briefing_reports_hazard_only_during_a_drive(open_workday, code, temperature, hazard):
    harness = open_workday()
    now = harness.engine.settings.get_current_time()
    for hour, is_expected in ((15, False), (12, True)):
        hours = (HourlyForecast(now.replace(hour=hour), temperature, code),)
        harness.store.forecasts.save(
            Forecast(now + timedelta(seconds=-hour), hours, (), make_grid_point(2, 2), now.tzinfo)
        )
        assert (f"Expect {hazard} around 12:5" in harness(BRIEF)) == is_expected


@pytest.mark.parametrize(("margin", "expected"), [(5, "12:53 pm"), (20, "12:38 pm")])
def test_departure_counts_from_previous_stop_with_margin(open_workday, margin, expected):
    reply = open_workday(arrival_margin=margin)(LEAVE.format("the {pick.ordinal third} stop"))
    assert reply.startswith(f"Leave today at {expected} for Dr Chen") and reply.endswith("That's from Ms Boyle.")


def test_departure_on_later_day_counts_from_home(open_workday):
    harness = open_workday()
    harness.store.places.add([Place("Home", "home", make_grid_point(4, 3))])
    add_visit(harness, "Keel repair", "08:00", 30, "Forge", day_offset=1)
    assert "tomorrow at 7:54 am" in harness("route.eta: when must I {ask.leave set off} {when.date tomorrow}")


def test_departure_follows_pending_write(open_workday):
    move = "calendar.change: move {who.person:current Chen} to {when.time 3 pm}"
    assert "2:53 pm" in open_workday()(f"{move} || {LEAVE.format('{who.person Chen}')}")


def test_next_event_brings_departure_time(open_workday):
    assert open_workday(proactive=True)("calendar.query: {ask.party who} is {pick.next next}").endswith("at 8:49 am.")


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        ("08:30", "Yes. You'll make Mr Abbott at 9 am with about 19 minutes to spare."),
        ("08:52", "Yes. You'll only just make Mr Abbott at 9 am."),
        ("09:04", "No. You'll be about 10 minutes late for Mr Abbott at 9 am. That also delays Ms Boyle."),
    ],
)
def test_punctuality_reports_minutes_and_knock_on(open_workday, clock, expected):
    assert open_workday(now=f"2027-06-07T{clock}")("route.eta: am I {ask.arrival on schedule}") == expected


def test_arrival_time_includes_delay_if_late(open_workday):
    harness = open_workday(now="2027-06-07T08:59")
    reply = harness("route.eta: when do I {ask.arrival get to} {who.person Abbott}")
    assert reply == "You'll reach Mr Abbott at 9:05 am, about 5 minutes late. That also delays Ms Boyle."


def test_detour_is_answered_without_predicted_assertion(open_workday):
    assert open_workday()(FUEL.format("{=assertion.none}")).startswith("Yes.")


def test_punctuality_skips_visit_in_progress(open_workday):
    assert "Ms Boyle at 10:05 am" in open_workday(4, 4, now="2027-06-07T09:10")("route.eta: am I on schedule")


@pytest.mark.parametrize(
    ("clock", "length", "expected"),
    [
        ("08:30", "", "Yes. With 10 minutes at"),
        ("08:48", "", "No."),
        ("08:30", "for {when.duration 40 minutes}", "No."),
    ],
)
def test_detour_counts_time_at_stop(open_workday, clock, length, expected):
    assert open_workday(now=f"2027-06-07T{clock}")(FUEL.format(length)).startswith(expected)


def test_detour_before_later_stop_starts_at_previous_stop(open_workday):
    reply = open_workday()(FUEL.format("before {who.person:before Boyle}"))
    assert reply.startswith("No. With 10 minutes at Comet Tower Street") and "Ms Boyle" in reply


def test_day_driving_counts_remaining_legs(open_workday):
    question = "route.eta: {ask.distance how many kilometres} {when.date today}"
    assert open_workday()(question) == "Today you have 5.8 kilometres to drive, 10 minutes in all."
    assert "left to drive" in open_workday(4, 0, now="2027-06-07T11:00")(question)
    assert open_workday(now="2027-06-07T18:00")(question) == "I see no more drives on your calendar today."


def test_gap_leaves_travel_time_and_is_booked_at_address(open_workday):
    harness = open_workday()
    reply = harness("calendar.free: find {when.duration an hour} for {who.person Abbott} {when.date today} {=gaps}")
    assert reply == "Allowing for the driving, today you're free from 11:30 am to 12:50 pm and from 2:10 pm to 6 pm."
    harness("calendar.add: take the {pick.ordinal second} {=book_offered}")
    entry = harness.get_events("Abbott")[-1]
    assert (f"{entry.start:%H:%M}-{entry.end:%H:%M}", entry.location) == ("14:10-15:10", "Forge")


def test_change_asks_if_it_delays_next_stop(open_workday):
    turn = open_workday().say(
        "calendar.change: push {who.person:current Abbott} back {when.shift five minutes} {=shift_later}"
    )
    assert turn.awaiting == "confirm" and "late for Ms Boyle" in turn.reply


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("7 Mill St, Unit 4", "7 Mill Street is"),
        ("Pestle's, 7 Mill Street", "Pestle"),
        ("23 Mill St", "Number 23 isn't on my map."),
        ("5 Orchard Rd, Mainz", "Valuation is at 5 Orchard Rd, which I can't find on the map."),
        ("5 Orchard Rd, Hamburg", "That address isn't on my map, so I'm using the centre of Hamburg"),
    ],
)
def test_address_resolves_to_house_or_reports_approximation(open_town, location, expected):
    harness = open_town()
    add_visit(harness, "Valuation", "10:00", 30, location)
    assert harness("route.eta: {ask.distance how far} is the {what.title valuation}").startswith(expected)


def test_cached_location_follows_saved_place(open_town):
    harness = open_town()
    add_visit(harness, "Stocktake", "10:00", 30, "Depot")
    assert not get_itinerary(harness).drives
    depot = Place("Depot", "office", make_grid_point(3, 3))
    harness.store.apply([UndoableTransaction("saving it", (SavePlace("Depot", depot),))])
    assert get_itinerary(harness).stops[0].place.point == depot.point


@pytest.mark.parametrize("seed", range(3))
def test_itinerary_propagates_delays_on_random_days(open_workday, seed):
    harness, rng = open_workday(), Random(seed)
    for index in range(8):
        clock = f"{rng.randrange(8, 14):02}:{rng.randrange(60):02}"
        add_visit(harness, f"Job {index}", clock, rng.randrange(5, 50), rng.choice(["Forge", "Boatyard", "Mill House"]))
    stops = [stop for stop in get_itinerary(harness).stops if stop.leg]
    for earlier, later in pairwise(stops):
        assert later.leg.origin == earlier.place.point
        assert later.event.entry.start + later.leg.delay >= earlier.end_time + later.leg.duration
