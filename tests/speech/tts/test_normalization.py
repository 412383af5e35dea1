import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carassist.speech.tts.normalization import normalize_for_tts
from tests.support.audio import load_piper


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tuesday, June 8 at 10 am. Saved.", "Tuesday, June 8th at 10 AM. Saved."),
        ("From 10:30 a.m. to 4:05 pm.", "From 10 30 AM to 4 oh 5 PM."),
        ("10\u201311 am", "10 to 11 AM"),
        ("at 14:00, 09:05 or 7:00", "at 14 hundred, 9 oh 5 or 7 o'clock"),
        ("May 22 at 5 pm, or June 11", "May 22nd at 5 PM, or June 11th"),
        ("1.2 km, 1 mi, 300 m, 500 ft, 1 h 5 min", "1.2 kilometres, 1 mile, 300 metres, 500 feet, 1 hour 5 minutes"),
        ("-3°C, wind 20 km/h, 40% chance", "minus 3 degrees, wind 20 kilometres per hour, 40 percent chance"),
        ("55-74°F", "55 to 74 degrees"),
        ("12 N Main St. Turn onto St Woolos Rd.", "12 North Main Street. Turn onto Saint Woolos Road."),
        ("Dr. Patel is at 4 Elm Dr.", "Doctor Patel is at 4 Elm Drive."),
        ("1600 Pennsylvania Ave NW.", "1600 Pennsylvania Avenue Northwest."),
        ("Take I-90. Open 24/7.", "Take Interstate 90. Open 24 hours a day."),
        ("Call (608) 555-0142.", "Call six oh eight, five five five, oh one four two."),
        ("+44 1633 656656", "plus four four, one six three three, six five six, six five six"),
        ("01633 656656", "oh one six three three, six five six, six five six"),
        ("Room 101 in 2027, 1,200 people", "Room 101 in 2027, 1,200 people"),
        ("Marks & Spencer <b>[[x]]</b>", "Marks and Spencer b x /b"),
    ],
)
def test_normalization_expands_text(text, expected):
    assert normalize_for_tts(text) == expected


def phonemize_with_espeak(text):
    return subprocess.check_output(["espeak-ng", "-v", "en-us", "-q", "--ipa", text], text=True)


def phonemize_with_piper(text):
    return "".join(map("".join, load_piper().phonemize(text)))


@pytest.mark.parametrize("phonemize", [phonemize_with_espeak, phonemize_with_piper])
def test_voices_spell_out_normalized_am_and_pm(phonemize):
    phonemes = phonemize(normalize_for_tts("From 10 am in Chicago to 4:05 pm.")).translate(
        dict.fromkeys([0x2C8, 0x2CC, 0x2B2])
    )
    assert "e\u026a\u025bm" in phonemes.replace(" ", "")
    assert "pi\u02d0\u025bm" in phonemes.replace(" ", "")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"0159 :-.()+%&[<\n\x1b", "am", "St", "Dr", "km", "N", "June ", "°C"])).map("".join))
def test_normalization_returns_one_printable_line_for_any_text(text):
    normalized = normalize_for_tts(text)
    assert normalized.isprintable()
    assert not set(normalized) & set("[<%&")
