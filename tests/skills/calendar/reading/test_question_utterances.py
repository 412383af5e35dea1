"""Calendar questions said to the shipped model, on the demo calendar on Monday, June 7 at 8 am."""

import pytest


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("what have I got on Wednesday", "Dinner with Mom"),
        ("how many appointments do I have today", "Today you have 3"),
        ("who is going to the design review", "Omar and Grace"),
        ("where is the client visit", "Milwaukee"),
        ("what time does the dentist finish", "ends at 4:45 pm"),
        ("how long until the dentist", "starts in 8 hours"),
        ("how many days until Friday", "4 days"),
        ("how often is swimming", "It repeats every Thursday"),
        ("has the design review been moved", "I can't tell what has been changed"),
        ("read me the notes for the design review", "The new packaging"),
        ("when am I free tomorrow", "from 3 pm to 6 pm"),
        ("which day is my busiest this week", "busiest today"),
        ("which day is quietest this week", "least busy"),
        ("when does my day start", "today at 9 am"),
        ("when does my day finish", "4:45 pm"),
        ("what comes after the team meeting", "Lunch with Nadia"),
        ("what do I have before the dentist", "Lunch with Nadia"),
        ("what's on the day before the car service", "Dinner with Mom"),
        ("what do I have the week after the dentist", "Monday, June 14 to Sunday, June 20"),
        ("what do I have the week after June 16", "Monday, June 21 to Sunday, June 27"),
        ("what's on today apart from the team meeting", "Today you have Lunch with Nadia"),
        ("what reminders have I got", "dry cleaning"),
    ],
)
def test_open_question_returns_expected_fact(model_harness, utterance, expected):
    assert expected in model_harness(utterance)


@pytest.mark.parametrize(
    ("utterance", "first_word"),
    [
        ("am I free tomorrow at two thirty", "No."),
        ("am I busy tomorrow at two thirty", "Yes."),
        ("am I free after the dentist", "Yes."),
        ("am I free during the design review", "No."),
        ("do I have two hours before the team meeting", "No."),
        ("am I double booked on Thursday", "No."),
        ("is the dentist on Friday", "No."),
        pytest.param(
            "is Omar coming to the design review",
            "Yes.",
            marks=pytest.mark.xfail(reason="the shipped model predicts no assertion"),
        ),
        ("was the dentist cancelled", "No."),
        pytest.param(
            "am I on call on Saturday",
            "No.",
            marks=pytest.mark.xfail(reason="the shipped model does not tag 'on call' as the title"),
        ),
        ("is the dentist in the morning or the afternoon", "Dentist"),
    ],
)
def test_closed_question_starts_with_verdict(model_harness, utterance, first_word):
    assert model_harness(utterance).split()[0] == first_word


def test_follow_up_keeps_operation(model_harness):
    model_harness("am I free on Wednesday at ten")
    assert model_harness("what about Friday").startswith("No. You have Client visit")


def test_offered_gap_is_booked(model_harness):
    model_harness("find me forty five minutes for a haircut tomorrow")
    model_harness("book the second one")
    assert model_harness.get_start_times("haircut") == ["06-08 15:00"]
