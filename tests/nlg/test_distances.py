import pytest

from carassist.nlg.distances import format_distance


@pytest.mark.parametrize(
    ("metres", "metric", "imperial"),
    [
        (0, "10 metres", "10 feet"),
        (280, "300 metres", "900 feet"),
        (990, "1 kilometre", "0.6 miles"),
        (1609, "1.6 kilometres", "1 mile"),
        (3000, "3 kilometres", "1.9 miles"),
        (1_900_000, "1,900 kilometres", "1,181 miles"),
    ],
)
def test_format_distance_rounds_for_speech(metres, metric, imperial):
    assert (format_distance(metres, "metric"), format_distance(metres, "imperial")) == (metric, imperial)
