import json
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from carassist.cli.output import print_event
from carassist.core.terminal import sanitize_terminal_text
from carassist.domain.events import Announcement, InputLevel
from tests.support.dashboard import build_turn


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(max_codepoint=0x2100)))
def test_sanitize_preserves_length_and_removes_control_characters(text):
    sanitized = sanitize_terminal_text(text)
    assert len(sanitized) == len(text)
    assert not [character for character in sanitized if unicodedata.category(character) in ("Cc", "Zl", "Zp")]


def test_sanitize_leaves_printable_text_unchanged():
    assert sanitize_terminal_text("[bold] Café 東京 👨‍💻") == "[bold] Café 東京 👨‍💻"


def test_print_event_writes_turns_to_stdout_and_announcements_to_stderr(capsys):
    turn = build_turn("what's on", "You have \x1b[2J\nlunch.", {"calendar.query": 0.9})
    for event in (Announcement("reminder", "Call\x07 home."), InputLevel(0.5), turn):
        print_event(event, as_json=False)
    assert capsys.readouterr() == ("You have ␛[2J lunch.\n", "Call␇ home.\n")
    print_event(turn, as_json=True, file="a.wav")
    [line] = capsys.readouterr().out.splitlines()
    assert (json.loads(line)["reply"], json.loads(line)["file"]) == (turn.reply, "a.wav")
