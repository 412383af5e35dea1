import pytest

torch = pytest.importorskip("torch")

from carassist.domain.ontology import INTENTS  # noqa: E402
from carassist.training.data.difficulty import estimate_difficulties  # noqa: E402
from carassist.training.data.examples import LabelledTurn  # noqa: E402
from carassist.training.networks.ngrams import NgramExample, fit_ngrams  # noqa: E402


def build_turn(text, intent):
    return LabelledTurn(text, frozenset({intent}))


def fit_and_predict(examples, token_ids):
    ngrams = fit_ngrams(
        (NgramExample(example_ids, frozenset(intents.split())), weight) for example_ids, intents, weight in examples
    )
    return INTENTS[ngrams(torch.tensor(token_ids)).argmax()]


def test_classifier_distinguishes_bigram_order():
    examples = [((5, 6), "clock", 1), ((6, 5), "help", 1)]
    assert [fit_and_predict(examples, token_ids) for token_ids in ((9, 5, 6), (9, 6, 5))] == ["clock", "help"]


def test_classifier_resolves_partial_label_from_other_examples():
    assert fit_and_predict([((5, 6), "clock help", 3), ((5, 7), "help", 1)], (5, 6)) == "help"


def test_classifier_weights_duplicates_by_square_root():
    def predict_with_repeats(repeats):
        return fit_and_predict([((5,), "clock", 3), *[((5,), "help", 1)] * repeats], (5,))

    assert (predict_with_repeats(6), predict_with_repeats(12)) == ("clock", "help")


def test_difficulty_is_highest_for_request_resembling_other_intent():
    towns = [f"town{number}" for number in range(30)]
    easy_turns = [build_turn(f"how is the traffic to {town}", "route.traffic") for town in towns]
    easy_turns += [build_turn(f"take me to {town}", "route.start") for town in towns]
    *others, boundary_case = estimate_difficulties(
        [*easy_turns, build_turn("how is the traffic avoided", "route.start")], seed=0
    )
    assert boundary_case > 0.9 and max(others) < 0.3
