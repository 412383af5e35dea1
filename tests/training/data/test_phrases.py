import re
from collections import Counter
from random import Random

import pytest

from carassist.core.errors import CarAssistError
from carassist.core.resources import ASSETS_DIRECTORY
from carassist.domain.ontology import INTENTS, SLOTS
from carassist.training.data.phrase_syntax import Section
from carassist.training.data.phrases import generate_phrase_dialogues, load_phrases


@pytest.fixture(scope="module")
def phrases():
    return load_phrases()


@pytest.fixture(scope="module")
def sentences(phrases):
    rng = Random(0)
    utterance_sections = {
        section: templates for section, templates in phrases.sections.items() if section.kind != "list"
    }
    return [
        phrases.sample_sentence(section, "calendar.change", rng)
        for section, templates in utterance_sections.items()
        for _ in range(3 * len(templates))
    ]


def write_phrase_file(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "mine.txt"
    path.write_bytes(text.encode(encoding))
    return path


def test_spans_align_with_word_boundaries(sentences):
    for sentence in sentences:
        assert sentence.text == " ".join(sentence.text.split()) and sentence.text.isprintable()
        for span in sentence.spans:
            assert sentence.text[span.start : span.end] == span.text == span.text.strip() != ""
            around = sentence.text[: span.start][-1:] + sentence.text[span.end :][:1]
            assert not re.search(r"\w", around), sentence


def test_phrases_cover_every_slot_and_intent(phrases, sentences):
    slot_counts = Counter(span.name for sentence in sentences for span in sentence.spans)
    assert [slot for slot in SLOTS if slot_counts[slot] < 5] == []
    turns = [dialogue.turns[0] for dialogue in generate_phrase_dialogues(phrases, 2000, seed=1)]
    assert {intent for turn in turns for intent in turn.intents} == set(INTENTS)


def test_generation_is_deterministic_for_seed(phrases):
    assert generate_phrase_dialogues(phrases, 200, seed=3) == generate_phrase_dialogues(load_phrases(), 200, seed=3)
    assert generate_phrase_dialogues(phrases, 200, seed=3) != generate_phrase_dialogues(phrases, 200, seed=4)


def test_concatenate_shifts_spans_and_breaks_at_joiner(phrases):
    rng = Random(2)
    first, second = phrases.sample_request("weather.query", rng), phrases.sample_request("place.find", rng)
    both = first.concatenate(", and then", second)
    assert both.text[both.breaks[0] :] == f"and then {second.text}"
    assert [both.text[span.start : span.end] for span in both.spans] == [
        span.text for span in first.spans + second.spans
    ]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_load_phrases_accepts_encodings_and_newlines(tmp_path, encoding, newline):
    lines = ["# mine", "", "== Weather.Query after Clock ==", "  is it a   {Weather.Condition <Scots>} day \\(aye\\)  "]
    path = write_phrase_file(tmp_path, newline.join([*lines, "== list scots", "everdreich"]), encoding)
    sentence = load_phrases([path]).sample_follow_up("weather.query", "clock", Random(0), plain=True)
    assert sentence.text == "is it an everdreich day (aye)"
    assert [(span.name, span.text) for span in sentence.spans] == [("weather.condition", "everdreich")]


def test_readme_example_is_sampled_often(tmp_path):
    example = (ASSETS_DIRECTORY / "phrases" / "README.md").read_text().split("```")[1]
    dialogues = generate_phrase_dialogues(load_phrases([write_phrase_file(tmp_path, example)]), 20_000, seed=0)
    assert sum("dreich" in dialogue.turns[0].text for dialogue in dialogues) >= 8


def test_overrides_replace_list_entries(phrases):
    overrides = {"event": ["Quidditch"]}
    section = Section("answer", "what.name")
    assert phrases.sample_sentence(section, "calendar.change", Random(0), overrides).spans[0].text == "Quidditch"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "line 1: a phrase needs a heading"),
        ("== weather", "line 1: 'weather' is not a heading"),
        ("== clock after lunch", "line 1: 'lunch' is not an intent"),
        ("== answer to why", "line 1: 'why' is not a slot"),
        ("== clock\n\nwhat (time is it", r"line 3: a '\)' is missing"),
        ("== clock\nwhat time) is it", r"line 2: '\)' is unmatched"),
        ("== clock\n{ask.clock what time}", "line 2: 'ask.clock' is not a slot"),
        ("== clock\n{ask.time}", "line 2: the slot 'ask.time' has no words"),
        ("== clock\nthe time |", "line 2: an alternative next to .* is empty"),
        ("== clock\ntime in <cty>", "line 2: there is no list called 'cty'"),
        ("== clock\n{ask.time time <in_city>}", "line 2: one slot is inside another"),
        ("== list loop\nagain <loop>", "line 2: the list 'loop' contains itself"),
        ("== clock\n" + "(" * 500, "line 2: brackets are nested"),
        ("== clock\n" + "x" * 3000, "line 2: the line is longer"),
        ("# only a comment", "holds no phrases"),
    ],
)
def test_load_phrases_reports_syntax_error_with_line_number(tmp_path, text, message):
    with pytest.raises(CarAssistError, match=f"mine.txt.*{message}"):
        load_phrases([write_phrase_file(tmp_path, text)])


def test_load_phrases_rejects_unreadable_file(tmp_path):
    with pytest.raises(CarAssistError, match="Cannot read"):
        load_phrases([tmp_path / "missing.txt"])
    with pytest.raises(CarAssistError, match="not UTF-8"):
        load_phrases([write_phrase_file(tmp_path, "== list chain\nCafé", "latin-1")])
