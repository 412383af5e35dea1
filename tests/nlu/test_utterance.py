from datetime import date, datetime

import pytest

from carassist.domain.ontology import Intent, Slot
from carassist.domain.request import Determiner
from carassist.domain.semantics import Operation, Role
from carassist.nlu.utterance import Utterance
from carassist.skills.registry import get_families
from tests.support.dialogue_harness import StubIntentModel


def parse_labelled_text(labelled_text):
    model = StubIntentModel(None)
    text = model.register_utterance(labelled_text)
    prediction = model.predict(model.create_initial_state(), text, "")
    return Utterance(
        text, prediction, datetime(2027, 6, 7, 8).astimezone(), get_families(), lambda _, request: request
    ).request


def test_current_spans_form_one_argument():
    request = parse_labelled_text("calendar.change: move {when.old Friday's} {what.title review} to {when.date Monday}")
    item = request.get_argument(Role.CURRENT)
    assert (item[Slot.TITLE], item.time_spec.first_date) == ("review", date(2027, 6, 11))
    assert not request.has_slot(Slot.TITLE) and request.time_spec.first_date == date(2027, 6, 7)


def test_each_title_keeps_its_own_values():
    request = parse_labelled_text(
        "calendar.cancel: cancel {what.title lunch} with {who.person Bo} and {when.date Friday's} {what.title review}"
    )
    lunch, review = request.arguments[Role.VALUE]
    assert (lunch[Slot.PERSON], bool(lunch.time_spec), review.time_spec.first_date) == ("Bo", False, date(2027, 6, 11))


def test_end_span_sets_only_end_time():
    time_spec = parse_labelled_text("calendar.change: run {ref.it it} until {when.time:end 8 pm}").time_spec
    assert (time_spec.start_time, time_spec.end_time.hour) == (None, 20)


def test_repaired_name_is_rejected():
    request = parse_labelled_text("weather.query: weather in {where.city Paris}, sorry, {where.city Lyon}")
    assert (request.slots[Slot.CITY], request.get_argument(Role.REJECTED)[Slot.CITY]) == (("Lyon",), "Paris")


@pytest.mark.parametrize(("word", "expected"), [("my", Determiner.POSSESSIVE), ("a", Determiner.INDEFINITE)])
def test_determiner_is_found_before_modifier(word, expected):
    request = parse_labelled_text(f"route.start: go to {word} {{pick.nearest nearest}} {{where.category dentist}}")
    assert request.determiners[Slot.CATEGORY] is expected


@pytest.mark.parametrize("text", ["I am so drowsy", "I nearly fell asleep there", "I can barely keep my eyes open"])
def test_backstop_finds_rest_place_when_driver_is_tired(text):
    request = parse_labelled_text(f"out_of_scope: {text}")
    assert (request.intent, request.operation) == (Intent.PLACE_FIND, Operation.REST)


@pytest.mark.parametrize(
    "labelled_text",
    [
        "out_of_scope: the baby is asleep",
        "out_of_scope: I'm not sleepy",
        "out_of_scope: I'm tired of this song",
        "route.start: I'm exhausted, take me {where.place home}",
    ],
)
def test_backstop_keeps_intent_without_drowsiness_request(labelled_text):
    assert parse_labelled_text(labelled_text).intent == labelled_text.partition(":")[0]
