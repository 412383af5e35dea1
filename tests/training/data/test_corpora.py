import json
import shutil

import pytest

from carassist.core.errors import CarAssistError
from carassist.domain.ontology import INTENTS
from carassist.training.data.corpora import READERS, read_corpora
from carassist.training.data.corpora.common import build_request, build_voice_request
from carassist.training.data.corpora.implied_labels import add_implied_labels
from carassist.training.data.labels import get_tag_mask


def read_first_dialogue(corpora, name):
    turns = next(READERS[name](corpora / name, False)).turns
    return [(" ".join(sorted(turn.intents)), turn.mode, [span.text for span in turn.spans]) for turn in turns]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("topv2", [("route.eta", "a", ["Ashton", "Rome"])]),
        ("massive", [("weather.query", "a", ["Ashton", "next friday"])]),
        ("clinc150", [("clock", "a", [])]),
        ("kvret", [("weather.query", "a", ["Ashton"]), ("weather.query", "n", ["Monday"])]),
        ("sgd", [("calendar.add", "a", ["Ashton"]), ("calendar.add", "n", []), ("social", "a", [])]),
    ],
)
def test_reader_maps_labels_to_ontology(corpora, name, expected):
    assert read_first_dialogue(corpora, name) == expected


def test_build_request_adds_in_scope_intent_to_ambiguous_trivia():
    assert build_request("trivia", "when is the school fair", "out_of_scope").turns[0].intents >= {"calendar.query"}
    assert build_request("trivia", "who wrote Emma", "out_of_scope").turns[0].intents == {"out_of_scope"}


def test_train_split_is_disjoint_from_validation_and_dev(corpora):
    train, validation = (
        {dialogue.turns[0].text for dialogue in read_corpora(corpora, split)} for split in ("train", "validation")
    )
    assert validation and train.isdisjoint(validation)
    assert "play some jazz" not in train | validation


def test_read_corpora_names_missing_or_corrupt_corpus(corpora, tmp_path):
    with pytest.raises(CarAssistError, match="topv2"):
        read_corpora(tmp_path, "train")
    copy = shutil.copytree(corpora, tmp_path / "copy")
    (copy / "clinc150" / "data_full.json").write_text('{"train": [')
    with pytest.raises(CarAssistError, match="clinc150"):
        read_corpora(copy, "train")


def test_real_corpora_have_valid_labels_and_offsets(shared):
    dialogues = read_corpora(shared / "corpora", "dev")
    assert {dialogue.source.partition("/")[0] for dialogue in dialogues} == set(READERS)
    for turn in (turn for dialogue in dialogues for turn in dialogue.turns):
        assert turn.intents <= set(INTENTS)
        assert all(
            get_tag_mask(span.name).any() and span.text == turn.text[span.start : span.end] for span in turn.spans
        )


def test_sgd_reader_infers_missing_acts_from_state(corpora, tmp_path):
    records = json.loads((corpora / "sgd/train/dialogues_001.json").read_text())
    for turn in records[0]["turns"][::2]:
        del turn["frames"][0]["actions"]
    (tmp_path / "sgd/train").mkdir(parents=True)
    (tmp_path / "sgd/train/dialogues_001.json").write_text(json.dumps(records[:1]))
    assert read_first_dialogue(tmp_path, "sgd") == [("calendar.add", "a", ["Ashton"])]


@pytest.mark.parametrize(
    ("text", "intents", "name", "expected"),
    [
        ("am I free on Friday", "calendar.free", "assertion", {"absent"}),
        ("will it rain tomorrow", "weather.query", "assertion", {"condition"}),
        ("will the rain hold off", "weather.query", "assertion", None),
        ("cancel all my reminders", "calendar.cancel", "scope", {"all_matches"}),
        ("don't cancel the game", "calendar.cancel", "negation", None),
        ("can lunch be at five", "calendar.change", "question", {"none"}),
        ("play some jazz", "out_of_scope", "addressee", None),
    ],
)
def test_add_implied_labels_labels_only_clear_cues(text, intents, name, expected):
    assert add_implied_labels(build_request("test", text, intents)).turns[0].labels.get(name) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("talk slower", {"voice"}), ("turn the radio up", {"out_of_scope"}), ("volume up", {"voice", "out_of_scope"})],
)
def test_build_voice_request_excludes_media_volume(text, expected):
    assert build_voice_request("test", text).turns[0].intents == expected


@pytest.mark.parametrize(
    ("parse", "operation", "expected"),
    [
        (
            "[IN:CREATE_REMINDER remind me [SL:DATE_TIME at six ] about [SL:TODO [IN:GET_TODO [SL:DATE_TIME Friday ] "
            "[SL:TODO bins ] ] ] ]",
            "default",
            [("at six", "value"), ("Friday bins", "content")],
        ),
        (
            "[IN:GET_DIRECTIONS to [SL:DESTINATION Rome ] avoiding [SL:PATH_AVOID tolls ] ]",
            "default",
            [("Rome", "value"), ("tolls", "excluded")],
        ),
        ("[IN:CREATE_TIMER [SL:METHOD_TIMER timer ] [SL:DATE_TIME an hour ] ]", "set_timer", [("an hour", "value")]),
    ],
)
def test_topv2_reader_labels_roles_and_operation(corpora, tmp_path, parse, operation, expected):
    directory = shutil.copytree(corpora / "topv2", tmp_path / "topv2")
    text = " ".join(token for token in parse.split() if token[0] not in "[]")
    (directory / "navigation_train.tsv").write_text(f"header\nnavigation\t{text}\t{parse}")
    (turn,) = add_implied_labels(next(READERS["topv2"](directory, False))).turns
    assert turn.labels["operation"] == {operation}
    assert [(span.text, span.role) for span in turn.spans] == expected
