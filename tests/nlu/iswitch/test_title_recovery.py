import numpy as np
import pytest

from carassist.nlu.iswitch.tagger import TAGS
from carassist.nlu.iswitch.title_recovery import recover_title_words


@pytest.mark.parametrize(
    ("intent", "probabilities", "expected"),
    [
        ("calendar.add", {"add": 0.0, "piano": 0.3, "tuning": 0.9}, "piano tuning"),
        ("calendar.add", {"add": 0.1, "tuning": 0.9, "at": 0.4}, "tuning"),
        ("calendar.add", {"add": 0.0, "laundry": 0.3}, "laundry"),
        ("calendar.add", {"add": 0.0, "appointment": 0.4}, ""),
        ("calendar.cancel", {"cancel": 0.0, "laundry": 0.4}, "laundry"),
        ("calendar.cancel", {"upcoming": 0.4, "tuning": 0.9}, "tuning"),
        ("weather.query", {"laundry": 0.4}, ""),
    ],
)
def test_recover_title_words_tags_probable_content_words(intent, probabilities, expected):
    rows = [{"what.title": probability, "none": 1 - probability} for probability in probabilities.values()]
    tags = np.array([[row.get(tag, 0) for tag in TAGS] for row in rows], np.float32)
    recovered = recover_title_words(list(probabilities), tags, intent)
    title_words = [word for word, row in zip(probabilities, recovered, strict=True) if row.argmax()]
    assert " ".join(title_words) == expected
    assert recovered[:, TAGS.index("what.title")].tolist() == pytest.approx(list(probabilities.values()))
