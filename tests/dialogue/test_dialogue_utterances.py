"""Plain sentences for the shipped model, for each attribute and role that the dialogue reads."""

import pytest

BOOK = "add a fitting on Thursday at three"


@pytest.mark.parametrize(
    ("utterances", "expected"),
    [
        ((BOOK, "no, make it four"), ["06-10 16:00"]),
        ((BOOK, "and on Saturday too"), ["06-10 15:00", "06-12 15:00"]),
        (("add a fitting tomorrow at two", "push it back two hours"), ["06-08 16:00"]),
        (("add a fitting tomorrow at two", "no", "five then"), ["06-08 17:00"]),
        (("add a fitting", "flurb", "at three", "Thursday"), ["06-10 15:00"]),
        (("play some jazz and " + BOOK,), ["06-10 15:00"]),
        (("don't " + BOOK,), []),
        ((BOOK + ", oh never mind",), []),
        (("did I add a fitting on Thursday at three",), []),
        (("my neighbour booked a fitting for Thursday at three",), []),
    ],
)
def test_dialogue_saves_expected_events(model_harness, utterances, expected):
    for utterance in utterances:
        model_harness(utterance)
    assert model_harness.get_start_times("fitting") == expected


@pytest.mark.parametrize(
    ("utterances", "expected"),
    [
        (("cancel tennis", "not the Sunday one"), "Tennis with Ines"),
        (("cancel the dentist", "no, move it to Friday instead"), "Friday, June 11"),
        (("add lunch with Ann tomorrow at two", "with Bob, not Ann"), "unch with Bob on"),
        (("will it rain on Friday", "what about Saturday"), "No. In Rockford on Saturday"),
        (("find coffee", "where's the nearest pharmacy"), "Pharmacy"),
        (("how long until noon",), "4 hours"),
        (("how many days until July",), "24 days"),
        pytest.param(
            ("who made you",),
            "driving assistant",
            marks=pytest.mark.xfail(reason="the shipped model predicts out_of_scope"),
        ),
    ],
)
def test_dialogue_returns_expected_reply(model_harness, utterances, expected):
    assert expected in [model_harness(utterance) for utterance in utterances][-1]


def test_cancel_that_stops_new_route(model_harness):
    model_harness("take me home")
    assert model_harness.say("cancel that").intent == "route.stop"


def test_owned_event_is_proposed_without_article(model_harness):
    assert "Book a my" not in model_harness("my cousin arranged a viewing for Monday at two")


def test_name_split_in_two_spans_matches_one_place(model_harness):
    assert model_harness("what's the address of river sighed gas").startswith("Riverside Gas")


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("leo's got a swimming lesson friday at four", "Leo's swimming lesson"),
        ("there's a recital on friday at four", "Recital on Friday"),
    ],
)
def test_possessive_name_before_title_is_its_owner(model_harness, utterance, expected):
    assert expected.lower() in model_harness(utterance).lower()


def test_offset_from_clock_time_sets_reminder(model_harness):
    assert "4:40 pm" in model_harness("remind me twenty minutes before five to call mum")
