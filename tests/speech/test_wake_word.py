import pytest

from carassist.speech.wake_word import WakePhrase


@pytest.mark.parametrize(
    ("phrase", "transcript", "expected"),
    [
        ("computer", "Computer, what's the time?", "what's the time?"),
        ("computer", "computer", ""),
        ("computer", "Hey computer. Find fuel.", "Find fuel."),
        ("computer", "Computer, computer, find fuel", "find fuel"),
        ("computer", "Com puter find fuel", "find fuel"),
        ("Hey, Marvin!", "hey marven find fuel", "find fuel"),
        ("okay car", "OK, car, find fuel", "find fuel"),
        ("computer", "My computer broke down.", None),
        ("computer", "Computation is hard", None),
        ("hey marvin", "Marvin was here", None),
        ("computer", "", None),
        ("off", "off we go", None),
    ],
)
def test_extract_request_strips_only_leading_wake_phrase(phrase, transcript, expected):
    assert WakePhrase(phrase).extract_request(transcript) == expected
