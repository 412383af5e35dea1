import pytest

from carassist.core.text import NAME_MATCH_THRESHOLD, compute_name_similarity


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("cafe zoe", "Café Zoë"),
        ("tonys pizzeria", "Tony's Pizzeria"),
        ("team meetings", "Team meeting"),
        ("green field market", "Greenfield Market"),
        ("saffron", "Saffron Table"),
        ("steven", "Stephen"),
        ("katherine", "Catherine"),
    ],
)
def test_name_similarity_reaches_threshold_for_variants(query, name):
    assert compute_name_similarity(query, name) >= NAME_MATCH_THRESHOLD


@pytest.mark.parametrize(
    ("query", "name"), [("bank", "Band"), ("pottery", "Petire"), ("room 4", "Room 5"), ("", "Gym")]
)
def test_name_similarity_is_below_threshold_for_different_names(query, name):
    assert compute_name_similarity(query, name) < NAME_MATCH_THRESHOLD
