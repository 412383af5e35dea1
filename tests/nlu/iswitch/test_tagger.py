import numpy as np
import pytest

from carassist.domain.semantics import Role
from carassist.nlu.iswitch.tagger import TAGS, decode_breaks, decode_slots
from carassist.nlu.iswitch.tokenization import split_words


def decode_spans(text, probabilities, begins, role_logits=None):
    tags = np.array([[word.get(tag, 0) for tag in TAGS] for word in probabilities], np.float32)
    roles = np.array([[word.get(role, 0) for role in Role] for word in role_logits or [{}] * len(tags)], np.float32)
    return decode_slots(text, split_words(text), tags, np.array(begins), roles)


def decode_slot_values(text, probabilities, begins):
    return [(slot.name, slot.text) for slot in decode_spans(text, probabilities, begins)]


def test_decode_slots_pools_role_and_probability_over_span():
    probabilities = [{"what.title": 1}, {"what.title": 0.8, "none": 0.2}]
    (span,) = decode_spans("eye exam", probabilities, [1, 0], [{"value": 3}, {"after": 9}])
    assert (span.role, span.probability) == ("after", pytest.approx(0.9))
    assert sum(span.role_probabilities.values()) == pytest.approx(1)


def test_split_words_keeps_times_and_apostrophes():
    words = split_words("Joe\u2019s, at 7:30 p.m.!")
    assert [word.text for word in words] == ["joe's", "at", "7:30", "p", "m"]
    assert (words[2].start, words[2].end) == (10, 14)


def test_split_words_keeps_combining_accents():
    assert [word.text for word in split_words("Zu\u0308rich cafe\u0301")] == ["zu\u0308rich", "cafe\u0301"]


def test_decode_slots_keeps_inner_punctuation():
    probabilities = [{"none": 1}, {"where.city": 1}, {"where.city": 1}]
    assert decode_slot_values("in Salem, Oregon?", probabilities, [0, 1, 0]) == [("where.city", "Salem, Oregon")]


def test_decode_slots_splits_at_high_begin_probability():
    assert decode_slot_values("Ana Omar", [{"who.person": 1}] * 2, [1, 0.9]) == [
        ("who.person", "Ana"),
        ("who.person", "Omar"),
    ]


def test_decode_slots_sums_probability_within_group():
    probabilities = [{"none": 0.4, "where.city": 0.35, "where.place": 0.25}]
    assert decode_slot_values("Bath", probabilities, [1]) == [("where.city", "Bath")]


def test_decode_slots_merges_adjacent_tags_of_one_group():
    probabilities = [{"where.city": 0.6, "where.place": 0.4}, {"where.place": 1}]
    assert decode_slot_values("Venice Beach", probabilities, [1, 0.1]) == [("where.place", "Venice Beach")]


def test_decode_breaks_ignores_first_word_and_merges_adjacent():
    assert decode_breaks(split_words("go home and then park"), np.array([0.9, 0, 0.9, 0.9, 0])) == (8,)
