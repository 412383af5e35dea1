"""Augmentations must keep labels aligned with their words."""

from random import Random

import pytest

from carassist.domain.prediction import Span
from carassist.nlu.iswitch.tagger import TAGS
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data import augmentation
from carassist.training.data.asr_noise import AsrNoiseModel, load_asr_noise_model
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.labels import label_words
from carassist.training.data.phrases import generate_phrase_dialogues, load_phrases
from carassist.training.data.slot_projection import SlotLexicon
from carassist.training.data.splicing import Splicer, assign_modes
from carassist.training.data.verbalization import verbalize_numbers


def build_turn(text, intent, *slots, **fields):
    spans = tuple(Span(name, value, text.index(value), text.index(value) + len(value)) for name, value in slots)
    return LabelledTurn(text, frozenset({intent}), spans, **fields)


def get_slot_values(turn):
    assert all(span.text == turn.text[span.start : span.end] for span in turn.spans)
    return [(span.name, span.text) for span in turn.spans]


@pytest.fixture(scope="module")
def turns():
    return [dialogue.turns[0] for dialogue in generate_phrase_dialogues(load_phrases(), 400, seed=1)]


def test_augmentations_preserve_slots(turns):
    rng, asr_noise = Random(0), load_asr_noise_model()
    for augment in (
        augmentation.insert_disfluency,
        asr_noise.corrupt_word,
        lambda item, _: augmentation.drop_first_word(item),
    ):
        changed = [augment(item, rng) for item in turns]
        assert changed != turns
        assert list(map(get_slot_values, changed)) == list(map(get_slot_values, turns))
    for augment in (verbalize_numbers, asr_noise.apply):
        for item in turns:
            assert [name for name, _ in get_slot_values(augment(item, rng))] == [
                name for name, _ in get_slot_values(item)
            ]


def test_verbalize_numbers_spells_out_dates_and_times():
    typed = build_turn("June 3rd at 7:05 please", "calendar.add", ("when.date", "June 3rd"), ("when.time", "7:05"))
    assert get_slot_values(verbalize_numbers(typed, Random(0))) == [
        ("when.date", "June third"),
        ("when.time", "seven oh five"),
    ]


def test_asr_noise_applies_substitutions_except_to_protected_words():
    asr_noise = AsrNoiseModel([("what is the weather", "what is the whether"), ("cancel the game", "council the game")])
    assert (
        asr_noise.apply(build_turn("how's the weather today", "weather.query"), Random(0)).text
        == "how's the whether today"
    )
    cancelling = build_turn("please cancel my game", "calendar.cancel")
    assert asr_noise.apply(cancelling, Random(0)) == cancelling


def test_swap_names_replaces_corpus_city():
    corpus_turn = build_turn(
        "rain in Rome today", "weather.query", ("where.city", "Rome"), ("when", "today"), labelled_slots=frozenset()
    )
    swapped = augmentation.swap_names(corpus_turn, lambda *_: "Port Ellen", Random(0))
    assert get_slot_values(swapped) == [("where.city", "Port Ellen"), ("when", "today")]


def test_truncate_turn_returns_only_incomplete_prefixes():
    complete_turn = build_turn(
        "will it rain in Leeds tomorrow", "weather.query", ("weather.condition", "rain"), ("where.city", "Leeds")
    )
    cuts = {augmentation.truncate_turn(complete_turn, Random(seed)).text for seed in range(40)}
    assert cuts == {"will", "will it", "will it rain in"}


def test_label_words_allows_slots_that_source_does_not_label():
    corpus_turn = build_turn("where is Rome", "place.find", ("where", "Rome"), labelled_slots=frozenset({"when.date"}))
    where, _, rome = label_words(corpus_turn, split_words(corpus_turn.text)).tag_weights
    assert where[TAGS.index("ask.place")] > 0 == where[TAGS.index("when.date")]
    assert rome[TAGS.index("where.city")] == rome[TAGS.index("where.place")] == 1
    assert rome[TAGS.index("none")] == 0


def test_lexicon_projects_closed_class_slots_onto_corpus_turn():
    synthetic = Dialogue("phrases", (build_turn("the nearest bank", "place.find", ("pick.nearest", "nearest")),))
    corpus_turn = build_turn("locate nearest florist", "place.find", labelled_slots=frozenset())
    assert get_slot_values(SlotLexicon([synthetic] * 5).project(corpus_turn)) == [("pick.nearest", "nearest")]


def test_splice_produces_all_three_modes():
    asking, answer = (
        build_turn("book lunch", "calendar.add", reply="When?"),
        build_turn("noon", "calendar.add", reply="Saved."),
    )
    booking = Dialogue("booking", assign_modes([asking, answer]))
    weather = Dialogue("weather", (build_turn("rain?", "weather.query", reply="No."),))
    splicer = Splicer([], Random(0))
    spliced = [splicer.splice([booking, weather]) for _ in range(60)]
    assert {tuple((item.text, item.mode) for item in dialogue.turns[1:]) for dialogue in spliced} == {
        (("noon", "n"), ("rain?", "a")),
        (("rain?", "b"),),
        (("rain?", "b"), ("noon", "a")),
    }
    assert not any(dialogue.natural_order for dialogue in spliced)


def test_splice_skips_social_yes_after_question():
    asking = Dialogue("booking", (build_turn("cancel lunch", "calendar.cancel", reply="Cancel lunch?"),))
    agreeing = Dialogue("chat", (build_turn("ok", "social", ("answer.yes", "ok")),))
    assert Splicer([], Random(0)).splice([asking, agreeing]).turns == asking.turns


def test_insert_typo_preserves_slot_alignment(turns):
    rng = Random(0)
    mistyped = [augmentation.insert_typo(item, rng) for item in turns]
    assert mistyped != turns
    for item, mistyped_turn in zip(turns, mistyped, strict=True):
        assert [(name, len(value.split())) for name, value in get_slot_values(mistyped_turn)] == [
            (name, len(value.split())) for name, value in get_slot_values(item)
        ]


def test_paraphrase_questions_uses_question_of_other_task():
    def build_task(intent, question):
        answer = build_turn("at four", intent, ("when.time", "four"))
        return Dialogue(intent, assign_modes([build_turn("start", intent, reply=question), answer]))

    tasks = [build_task("calendar.add", "What time?"), build_task("reminder.add", "When shall I remind you?")]
    splicer = Splicer(tasks, Random(0))
    variants = [splicer.paraphrase_questions(tasks[1]).turns for _ in range(60)]
    assert {turns[0].reply for turns in variants} == {"What time?", "When shall I remind you?"}
    assert {turns[1] for turns in variants} == {tasks[1].turns[1]}
