import pytest

from carassist.domain.ontology import INTENTS
from carassist.nlg.templates import load_templates
from carassist.skills.registry import get_skills


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("clock: what {ask.time time} is it", "It's 8 am."),
        ("clock: what {ask.time time} is it in {where.city Tokyo}", "It's 10 pm in Tokyo."),
        ("clock: what's the {ask.date date}", "Today is Monday, June 7, 2027."),
        ("clock: what {ask.date day} is {when.date Christmas}", "That's Saturday, December 25, 201 days from now."),
        ("clock: what is {when.date today}", "Today is Monday, June 7, 2027."),
        (
            "clock: {=time_until} how many {ask.date days until} {when.date Friday}",
            "That's Friday, June 11, 4 days from now.",
        ),
        ("clock: {=time_until} how many days until {when.date July}", "That's Thursday, July 1, 24 days from now."),
        (
            "clock: {=time_until} how many days until {when.date the weekend}",
            "That's Saturday, June 12, 5 days from now.",
        ),
        ("clock: {=time_until} how long until {when.time noon}", "It's 4 hours until noon."),
        ("clock: {=time_until} how long before {when.time 5 pm}", "It's 9 hours until 5 pm."),
        (
            "clock: {=time_until} how long till {when.date Friday} at {when.time 5 pm}",
            "It's 4 days 9 hours until Friday at 5 pm.",
        ),
        ("out_of_scope: play some jazz", "Sorry, I can't help with that."),
        ("repeat: say that again", "I haven't said anything yet."),
    ],
)
def test_general_intent_returns_expected_reply(harness, question, expected):
    assert harness(question) == expected


@pytest.mark.parametrize("intent", ["out_of_scope", "calendar.add"])
def test_emergency_reply_preempts_pending_question(harness, intent):
    harness("calendar.add: add a {what.title fitting}")
    turn = harness.say(f"{intent}: call an {{act.emergency ambulance}}")
    assert turn.reply.startswith("I cannot place calls") and "phone" in turn.reply and turn.awaiting is None


def test_emergency_is_detected_when_slot_is_untagged(harness):
    assert harness("route.traffic: big {ask.traffic crash} ahead, dial {where.place 911}").startswith("I cannot place")
    assert "Saved" in harness("reminder.add: remind me at {when.time five} to {what.title call the police station}")


def test_registry_has_skill_for_every_intent():
    assert set(get_skills()) == set(INTENTS)


def test_write_templates_acknowledge_only_in_post_commit_text():
    write_templates = [template for template in load_templates().values() if template.number == 4]
    assert write_templates and all(
        template.done and template.done.lower()[:-1] not in template.text.lower() for template in write_templates
    )
