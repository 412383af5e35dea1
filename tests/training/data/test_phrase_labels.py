from random import Random

import pytest

from carassist.core.errors import CarAssistError
from carassist.training.data.phrase_syntax import parse_phrase_file
from carassist.training.data.phrases import PhraseGenerator, load_phrases
from carassist.training.data.weak_labels import label_question_type, label_tense


@pytest.fixture
def sample_sentence(tmp_path):
    def sample(heading, line, lists=""):
        path = tmp_path / "phrases.txt"
        path.write_text(f"== {heading}\n{line}\n{lists}")
        lines = list(parse_phrase_file(path))
        return PhraseGenerator(lines).sample_sentence(lines[0].section, lines[0].section.name, Random(0), plain=True)

    return sample


@pytest.mark.parametrize(
    ("heading", "line", "expected"),
    [
        ("calendar.change", "move {what.title yoga} {when.old today} to {when.time 4}", "current current value"),
        ("calendar.add", "{what.title yoga} at {when.time 4}, not {when.old 5}", "value value rejected|current"),
        ("reminder.add", "{what.title buy milk} near {where.near work}", "content near"),
        ("calendar.add", "{who.person:owner/value Ann} <event:after>", "owner|value after excluded"),
        ("calendar.add", "{what.title:? yoga} {when.time 4}", " value"),
    ],
)
def test_roles_are_written_or_default(sample_sentence, heading, line, expected):
    sentence = sample_sentence(heading, line, "== list event\n{what.title lunch} {who.person:excluded Raj}")
    assert " ".join(span.role for span in sentence.spans) == expected


@pytest.mark.parametrize(
    ("heading", "line", "name", "expected"),
    [
        ("calendar.change", "move it", "operation", {"default"}),
        ("calendar.change {=extend}", "prolong it", "operation", {"extend"}),
        ("calendar.change {=extend}", "(trim {=shorten}) it", "operation", {"shorten"}),
        ("calendar.change {=extend}", "prolong it {=count}", "operation", {"extend"}),
        ("calendar.query", "{=count} when is it {=details/default}", "operation", {"details", "default"}),
        ("calendar.query", "when is it {=?}", "operation", None),
        ("calendar.cancel", "cancel <all>", "scope", {"series"}),
        ("calendar.cancel", "{answer.no don't} cancel it", "negation", {"negated"}),
        ("calendar.add", "add lunch, {answer.drop never mind}", "discourse", {"abandon"}),
        ("calendar.add", "{answer.drop never mind}, add {what.title lunch}", "discourse", {"new"}),
        ("weather.query after weather.query", "and Sunday", "discourse", {"new", "follow_up"}),
        ("calendar.free", "am I free", "assertion", None),
        ("calendar.free", "when am I free", "assertion", {"none"}),
        ("out_of_scope", "she booked a haircut", "addressee", None),
    ],
)
def test_labels_are_written_or_default(sample_sentence, heading, line, name, expected):
    sentence = sample_sentence(heading, line, "== list all\nthem all {=scope.series}")
    assert sentence.labels.get(name) == expected
    assert "{" not in sentence.text and sentence.text == " ".join(sentence.text.split())


@pytest.mark.parametrize(
    ("line", "message"),
    [("go {=fly}", "'fly' is not a value of operation"), ("go {=mood.bad}", "'mood'"), ("<a:boss>", "'boss'")],
)
def test_invalid_label_is_reported_with_line_number(sample_sentence, line, message):
    with pytest.raises(CarAssistError, match=f"line 2: {message}"):
        sample_sentence("route.start", line)


def test_unwritten_labels_are_unknown_in_user_file(tmp_path):
    (tmp_path / "mine.txt").write_text("== calendar.change\n99* shoogle {what.title yoga} {when.time:end 4} {=extend}")
    phrases, rng = load_phrases([tmp_path / "mine.txt"]), Random(0)
    sentences = (phrases.sample_request("calendar.change", rng, plain=True) for _ in range(200))
    sentence = next(sentence for sentence in sentences if "shoogle" in sentence.text)
    assert ([span.role for span in sentence.spans], sentence.labels) == (["", "end"], {"operation": {"extend"}})


@pytest.mark.parametrize(
    ("text", "question_type", "tense"),
    [
        ("Book lunch on Friday.", "none", "unspecified"),
        ("Can you book lunch?", "none", "unspecified"),
        ("Can you tell me if it will snow?", "yes_no", "future"),
        ("um, is it raining", "yes_no", "present"),
        ("When was my haircut?", "open", "past"),
        ("when I get home remind me to stretch", "none", "unspecified"),
        ("Is it before or after lunch?", None, "unspecified"),
        ("What about Friday?", None, "unspecified"),
        ("Ann will join us", "none", None),
    ],
)
def test_labelling_functions_return_label_or_none(text, question_type, tense):
    assert (label_question_type(text), label_tense(text)) == (question_type, tense)
