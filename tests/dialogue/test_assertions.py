"""The leading yes or no, when the model is unsure what a yes would assert."""

import pytest

from carassist.dialogue.dispatch.assertions import select_answer
from carassist.domain.semantics import Assertion
from tests.support.dialogue_harness import open_dialogue_harness


@pytest.mark.parametrize(
    ("label", "expected"),
    [("late", "Yes. You'll be"), ("late@0.95", "Yes. You'll be"), ("late@0.6", "You'll be"), ("late@0.4", "You'll be")],
)
def test_reply_omits_yes_or_no_when_assertion_is_uncertain(label, expected):
    with open_dialogue_harness(now="2027-06-07T15:59") as harness:
        question = "am I going to {ask.arrival be late} for the {what.title dentist}"
        reply = harness(f"route.eta: {question} {{=punctuality}} {{=question.yes_no}} {{=assertion.{label}}}")
    assert reply.startswith(expected) and "late" in reply


def test_select_answer_adds_probabilities_of_assertions_with_same_answer():
    probabilities = {"condition": 0.45, "condition_throughout": 0.35, "none": 0.2}
    assert select_answer(Assertion.CONDITION, probabilities, {Assertion.CONDITION: False}) is False
    assert select_answer(Assertion.CONDITION, probabilities, {Assertion.CONDITION: True}) is None
