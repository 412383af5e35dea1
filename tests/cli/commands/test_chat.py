import json
import subprocess

from tests.support.cli import CLI_COMMAND, run_cli

TIME_FLAGS = ("--now", "2027-06-07T08:00", "--timezone", "America/Chicago")
JSON_FIELDS = {
    "heard",
    "reply",
    "intent",
    "intents",
    "mode",
    "modes",
    "slots",
    "pattern",
    "next_intent",
    "awaiting",
    "ms",
}


def test_chat_answers_each_line_before_reading_next():
    pipe = subprocess.PIPE
    with subprocess.Popen([*CLI_COMMAND, "chat", "--json", *TIME_FLAGS], stdin=pipe, stdout=pipe, text=True) as chat:
        turns = []
        for line in ("add a haircut on friday", "at four pm"):
            print(line, file=chat.stdin, flush=True)
            turns.append(json.loads(chat.stdout.readline()))
        saved_event = json.loads(run_cli("agenda", "--json", *TIME_FLAGS).stdout)
        assert (chat.communicate()[0], chat.returncode) == ("", 0)
    assert set(turns[0]) == JSON_FIELDS
    assert [(turn["awaiting"], turn["pattern"]) for turn in turns] == [("when.time", None), (None, 4)]
    assert (saved_event["title"].lower(), saved_event["start"]) == ("haircut", "2027-06-11T16:00:00-05:00")


def test_chat_continues_after_malformed_lines():
    input_bytes = (
        b"\xef\xbb\xbfwhat time is it\r\n\r\n  \n" + b"a" * 2001 + b"\n" + b"b" * 200_000 + b"\n\xff\xfe\x00\nhelp"
    )
    result = run_cli("chat", "--json", *TIME_FLAGS, stdin=input_bytes)
    turns = [json.loads(line) for line in result.stdout.splitlines()]
    assert [turn["heard"] for turn in turns] == ["what time is it", "\ufffd\ufffd\x00", "help"]
    assert ["2,000" in line for line in result.stderr.splitlines()] == [True, True]
    assert result.returncode == 0


def test_chat_prints_markup_and_escape_codes_literally(tmp_path):
    event = "BEGIN:VEVENT\nUID:1\nDTSTART:20270607T150000\nSUMMARY:[bold]Party[/b]\x1b[2J\nEND:VEVENT"
    (tmp_path / "a.ics").write_text(f"BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n")
    assert run_cli("import", tmp_path / "a.ics", *TIME_FLAGS).returncode == 0
    output = run_cli("chat", *TIME_FLAGS, stdin="what is on my calendar today").stdout
    assert "[bold]Party[/b]" in output
    assert "\x1b" not in output


def test_chat_creates_no_home_in_demo_mode(tmp_path):
    result = run_cli("chat", "--demo", "--json", *TIME_FLAGS, stdin="add a haircut on friday at four pm")
    assert json.loads(result.stdout)["pattern"] == 4
    assert not (tmp_path / "home").exists()


def test_chat_prints_no_traceback_on_broken_pipe():
    pipe = subprocess.PIPE
    with subprocess.Popen([*CLI_COMMAND, "chat"], stdin=pipe, stdout=pipe, stderr=pipe) as chat:
        chat.stdout.close()
        assert chat.communicate(b"what time is it\n" * 3)[1] == b""


def test_chat_removes_temporary_store_on_sigterm(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    pipe = subprocess.PIPE
    with subprocess.Popen([*CLI_COMMAND, "chat", "--demo"], stdin=pipe, stdout=pipe, stderr=pipe, text=True) as chat:
        print("what time is it", file=chat.stdin, flush=True)
        chat.stdout.readline()
        assert list(tmp_path.glob("carassist-*"))
        chat.terminate()
        assert chat.wait(60) == 130
        assert "Traceback" not in chat.stderr.read()
    assert not list(tmp_path.glob("carassist-*"))
