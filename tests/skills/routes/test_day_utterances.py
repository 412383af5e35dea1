"""Plain sentences about the day, said to the shipped model."""

import pytest

from tests.support.dialogue_harness import load_shipped_model


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("give me a rundown of my day", "of driving"),
        ("what's my total mileage today", "to drive"),
        ("what time should I set off for Dr Chen", "12:53 pm"),
        ("am I going to be on time", "Yes. You'll make Mr Abbott"),
        ("am I running behind", "No. You'll make Mr Abbott"),
        ("have I got time to stop for petrol first", "Yes. With 10 minutes at"),
        ("how far is twenty one mill street", "21 Mill Street is"),
    ],
)
def test_shipped_model_answers_day_question(open_workday, sentence, expected):
    assert expected in open_workday(model=load_shipped_model())(sentence)
