"""Calendar and weather questions with arbitrary labels, as a mistaken model may give."""

import random

import pytest

from carassist.domain.ontology import Intent
from carassist.domain.semantics import OPERATIONS, Assertion, QuestionType, Tense

ITEM_SPANS = (
    "what.title dentist", "what.title lunch", "what.title meeting", "what.title birthday", "what.title opera",
    "who.person Omar", "ref.it it", "ref.time then", "pick.next next", "pick.ordinal last", "when.date tomorrow",
    "when.date this week", "when.date the day after", "when.date yesterday", "when.time at three", "when.time now",
    "when.time in the evening", "when.time at ten and at six", "when.duration two hours", "where.city Milwaukee",
)  # fmt: skip
OTHER_SPANS = (
    "ask.time when", "ask.party who", "ask.place where", "ask.duration how long", "ask.date which day", "ask.high high",
    "ask.sunset dark", "what.topic gate code", "weather.condition coat", "weather.limit above 70", "weather.unit knots",
)  # fmt: skip
ROLES = ("value",) * 6 + ("after", "before", "at", "excluded")


def build_question(generator, intent):
    spans = [span.replace(" ", f":{generator.choice(ROLES)} ", 1) for span in generator.sample(ITEM_SPANS, 3)]
    spans = spans[: generator.randint(0, 3)] + generator.sample(OTHER_SPANS, generator.randint(0, 2))
    labels = [
        generator.choice(OPERATIONS[intent]),
        f"question.{generator.choice(list(QuestionType))}",
        f"assertion.{generator.choice(list(Assertion)[:10])}",
        f"tense.{generator.choice(list(Tense))}",
        f"discourse.{generator.choice(('new', 'new', 'follow_up'))}",
    ]
    return f"{intent}: about {', '.join(f'{{{span}}}' for span in spans)}" + "".join(f" {{={x}}}" for x in labels)


@pytest.mark.parametrize("intent", [Intent.CALENDAR_QUERY, Intent.CALENDAR_FREE, Intent.WEATHER_QUERY])
def test_question_gets_reply_and_writes_nothing_for_any_labels(harness, caplog, intent):
    generator, events = random.Random(intent.value), harness.get_events()
    for _ in range(300):
        question = build_question(generator, intent)
        assert harness(question), question
    assert harness.get_events() == events
    assert not caplog.records
