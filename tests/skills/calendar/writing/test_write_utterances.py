"""Plain sentences for each write operation, role and scope, said to the shipped model."""

import pytest


def say_and_confirm(harness, *sentences):
    for sentence in sentences:
        turn = harness.say(sentence)
        if turn.awaiting == "confirm":
            turn = harness.say("yes")
    return turn


def get_intervals(harness, title):
    return [f"{entry.start:%d %H:%M}-{entry.end:%H:%M}" for entry in harness.get_events(title)]


@pytest.mark.parametrize(
    ("sentences", "title", "intervals"),
    [
        (["add a haircut on Wednesday at ten"], "haircut", ["09 10:00-11:00"]),
        (["book a haircut on Wednesday at ten", "no, make it eleven"], "haircut", ["09 11:00-12:00"]),
        (["book a haircut on June 22 at ten", "sorry, I meant Wednesday"], "haircut", ["23 10:00-11:00"]),
        (["add a haircut on Wednesday at ten", "and on Thursday too"], "haircut", ["09 10:00-11:00", "10 10:00-11:00"]),
        (["add a debrief right after the design review"], "debrief", ["08 15:00-16:00"]),
        (["book a rehearsal before the design review"], "rehearsal", ["08 13:00-14:00"]),
        (["add a demo tomorrow at 11 am Eastern"], "demo", ["08 10:00-11:00"]),
        (["keep Wednesday afternoon free"], "free", ["09 12:00-18:00"]),
        (["am I free on Wednesday at ten", "book it"], "appointment", ["07 16:00-16:45", "09 10:00-11:00"]),
        (["remind me to floss twenty minutes before the dentist"], "floss", ["07 15:40-15:40"]),
        (["remind me at nine to ring about the 6 pm delivery"], "delivery", ["07 09:00-09:00"]),
        (["remind me to stretch at nine", "snooze the stretch reminder"], "stretch", ["07 09:10-09:10"]),
        (["move the design review to Wednesday"], "review", ["09 14:00-15:00"]),
        (["delay the design review by half an hour"], "review", ["08 14:30-15:30"]),
        (["start the design review an hour earlier"], "review", ["08 13:00-14:00"]),
        (["extend the design review by twenty minutes"], "review", ["08 14:00-15:20"]),
        (["make the design review ten minutes shorter"], "review", ["08 14:00-14:50"]),
        (["make the design review two hours long"], "review", ["08 14:00-16:00"]),
        (["the design review should finish at four"], "review", ["08 14:00-16:00"]),
        (["swap lunch and the dentist"], "dentist", ["07 12:30-13:15"]),
        (["move everything today back ten minutes"], "dentist", ["07 16:10-16:55"]),
        (["move swimming to seven just this week"], "swimming", ["10 19:00-20:00", "17 18:00-19:00"]),
        (["move swimming to seven from now on"], "swimming", ["10 19:00-20:00", "17 19:00-20:00"]),
    ],
)
def test_write_saves_expected_intervals(model_harness, sentences, title, intervals):
    say_and_confirm(model_harness, *sentences)
    assert get_intervals(model_harness, title)[:2] == intervals


@pytest.mark.parametrize(
    ("sentences", "title", "field", "value"),
    [
        (["invite Raj to the design review"], "review", "people", ("Omar", "Grace", "Raj")),
        (["remove Omar from the design review and add Raj"], "review", "people", ("Grace", "Raj")),
        (["add coffee with Ann at eleven", "sorry, with Raj, not Ann"], "coffee", "title", "Coffee with Raj"),
        (["add coffee with Ann at eleven", "add Sylvia"], "coffee", "people", ("Ann", "Sylvia")),
        pytest.param(
            ["Nina has a recital on Wednesday at five"],
            "recital",
            "title",
            "Nina's recital",
            marks=pytest.mark.xfail(reason="the shipped model gives Nina the role value, not owner"),
        ),
        (["move the design review to Casa Verde"], "review", "location", "Casa Verde"),
        (["rename the design review to launch review"], "review", "title", "Launch review"),
        (["add a note to lunch: bring the photos"], "lunch", "topic", "Bring the photos"),
    ],
)
def test_write_sets_expected_field(model_harness, sentences, title, field, value):
    say_and_confirm(model_harness, *sentences)
    assert [getattr(entry, field) for entry in model_harness.get_events(title)] == [value]


@pytest.mark.parametrize(
    ("sentence", "titles"),
    [
        ("cancel lunch and the car service", {"Lunch with Nadia", "Car service"}),
        ("delete all my reminders", {"Pick up the dry cleaning"}),
        ("cancel everything today apart from lunch", {"Team meeting", "Dentist appointment"}),
        ("cancel the whole swimming series", {"Swimming"}),
    ],
)
def test_cancel_removes_expected_titles(model_harness, sentence, titles):
    before = model_harness.get_events()
    say_and_confirm(model_harness, sentence)
    after = model_harness.get_events()
    assert {entry.title for entry in before if entry not in after} == titles
