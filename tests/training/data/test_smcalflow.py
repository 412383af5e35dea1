import json

import pytest

from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.corpora.implied_labels import add_implied_labels
from carassist.training.data.corpora.smcalflow.dialogues import read_dialogues
from carassist.training.data.corpora.smcalflow.programs import parse_program, read_records
from carassist.training.data.corpora.smcalflow.projection import project_request
from carassist.training.data.labels import label_words

LOOKUP = '(singleton (QueryEventResponse.results (FindEventWrapperWithDefaults (Event.subject_? (?~= "yoga")))))'
ANN = '(RecipientWithNameLike (^(Recipient) EmptyStructConstraint) (PersonName.apply "Ann"))'
HOUR = "(PeriodDuration.apply :duration (toHours 1))"
TITLE = ("what.title", "yoga", "current")


def build_update(changes, lookup=LOOKUP):
    return f"(let (x0 {lookup}) (Yield (UpdatePreflightEventWrapper (Event.id x0) {changes})))"


def list_spans(turn):
    return [(span.name, span.text, span.role) for span in turn.spans]


@pytest.mark.parametrize(
    ("text", "changes", "operation", "expected"),
    [
        ("let yoga run to 8 pm", "(Event.end_? (?= (NumberPM 8L)))", "default", ("when.time", "8 pm", "end")),
        (
            "move yoga to the 9th",
            "(Event.start_? (?= (nextDayOfMonth (Today) 9L)))",
            "default",
            ("when.date", "the 9th", "value"),
        ),
        (
            "make yoga two hours",
            "(Event.duration_? (?= (toHours 2)))",
            "set_duration",
            ("when.duration", "two hours", "value"),
        ),
        (
            "lengthen yoga by an hour",
            "(Event.duration_? (?= (addDurations (Event.duration x0) (toHours 1))))",
            "extend",
            ("when.duration", "by an hour", "value"),
        ),
        (
            "start yoga an hour earlier",
            f"(Event.start_? (?= (PeriodDurationBeforeDateTime (Event.start x0) {HOUR})))",
            "shift_earlier",
            ("when.shift", "an hour earlier", "value"),
        ),
        ("yoga is without Ann", f"(AttendeeListExcludesRecipient {ANN})", "default", ("who.person", "Ann", "removed")),
        ("yoga is with Ann", f"(AttendeeListHasRecipient {ANN})", "default", ("who.person", "Ann", "added")),
        ("rename yoga to pilates", '(Event.subject_? (?= "pilates"))', "default", ("what.name", "pilates", "value")),
    ],
)
def test_project_request_labels_operation_and_roles_for_update(text, changes, operation, expected):
    turn = project_request(text, parse_program(build_update(changes)))
    assert (turn.intents, turn.labels["operation"]) == ({"calendar.change"}, {operation})
    assert list_spans(turn) == [TITLE, expected]


def test_project_request_separates_old_and_new_day():
    lookup = '(FindEventWrapperWithDefaults (EventOnDate (NextDOW (Friday)) (Event.subject_? (?~= "yoga"))))'
    program = parse_program(build_update("(Event.start_? (?= (Tomorrow)))", lookup))
    expected = [("when.date", "tomorrow", "value"), ("when.old", "Friday's", "current"), TITLE]
    assert list_spans(project_request("tomorrow suits Friday's yoga better", program)) == expected


def test_project_request_splits_subject_and_merges_time_range():
    program = parse_program(
        '(let (x0 (NextTime (NumberPM 1L))) (CreatePreflightEventWrapper (& (Event.subject_? (?= "lunch with Omar"))'
        " (& (Event.start_? (?= x0)) (Event.end_? (?= (TimeAfterDateTime x0 (NumberPM 2L))))))))"
    )
    assert list_spans(project_request("add lunch with Omar from 1 to 2 pm", program)) == [
        ("what.title", "lunch", "value"),
        ("who.person", "Omar", "value"),
        ("when.time", "from 1 to 2 pm", "value"),
    ]


def test_label_words_begins_a_span_at_each_name_in_a_list():
    people = f"(& (AttendeeListHasRecipient {ANN}) (AttendeeListHasRecipient {ANN.replace('Ann', 'Raj Rao')}))"
    turn = project_request("Ann, Raj Rao join yoga", parse_program(build_update(people)))
    assert label_words(turn, split_words(turn.text)).begins[:3].tolist() == [1, 1, 0]


def test_project_request_returns_none_for_unsupported_program():
    assert project_request("who is my manager", parse_program("(Yield (FindManager (CurrentUser)))")) is None


@pytest.mark.parametrize(
    ("start", "reply_ending", "intent"),
    [("(?= (NextTime (NumberPM 3L)))", "Saved.", "calendar.change"), ("(?= (NextDOW (Friday)))", "?", "calendar.add")],
)
def test_read_dialogues_labels_revision_by_completeness_of_booking(tmp_path, start, reply_ending, intent):
    turns = [
        ("book yoga on Friday at 3", f"(CreatePreflightEventWrapper (Event.start_? {start}))"),
        ("make it 4", "(ReviseConstraint (refer) (^(Event) ConstraintTypeIntension) (Event.start_? (NumberPM 4L)))"),
    ]
    record = {
        "dialogue_id": "a",
        "turns": [
            {"turn_index": index, "user_utterance": {"original_text": text}, "lispress": program}
            for index, (text, program) in enumerate(turns)
        ],
    }
    (tmp_path / "train.jsonl").write_text(json.dumps(record))
    (dialogue,) = [*read_dialogues(tmp_path, False), *read_dialogues(tmp_path, True)]
    booking, revision = add_implied_labels(dialogue).turns
    assert booking.reply.endswith(reply_ending)
    assert revision.intents == {intent} and "correction" in revision.labels["discourse"]
    assert list_spans(revision) == [("when.time", "4", "value")]


def test_read_records_holds_out_a_tenth_of_real_dialogues(shared):
    assert 400 < sum(1 for _ in read_records(shared / "corpora" / "smcalflow", True)) < 570
