import json

import pytest

from tests.support.cli import run_cli

BOOKING = {
    "turns": [{"driver": "Book a haircut on Friday", "assistant": "What time on Friday?"}, {"driver": "four pm"}]
}


def run_track(tmp_path, content):
    path = tmp_path / "turns.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return run_cli("track", path)


def test_track_prints_each_turn_using_only_earlier_replies(tmp_path):
    other_reply = {"turns": [BOOKING["turns"][0] | {"assistant": "It will rain."}]}
    result = run_track(tmp_path, f"\ufeff{json.dumps(BOOKING)}\r\n\r\n{json.dumps(other_reply)}")
    request, answer, repeated_request = map(json.loads, result.stdout.splitlines())
    assert list(request) == ["intent", "intents", "mode", "modes", "slots", "roles", "operation", "attributes"]
    assert (answer["intent"], answer["mode"]) == ("calendar.add", "n")
    assert answer["slots"] == [{"name": "when.time", "text": "four pm"}]
    assert (answer["roles"], answer["operation"], answer["attributes"]["question"]) == (["value"], "default", "none")
    assert repeated_request == request


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (json.dumps(BOOKING) + '\n{"turns": [', "Line 2"),
        ('{"turns": ["hello"]}', "Line 1"),
        ('{"turns": [{"driver": 4}]}', "not text"),
        (json.dumps({"turns": [{"driver": "a" * 2001}]}), "over 2,000 characters"),
        (b"OggS\xff\xfe\xfd", "not text"),
    ],
    ids=["empty", "truncated", "shape", "number", "long", "binary"],
)
def test_track_prints_one_error_and_no_output_for_invalid_file(tmp_path, content, message):
    result = run_track(tmp_path, content)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr
