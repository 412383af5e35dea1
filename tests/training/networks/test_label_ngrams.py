import pytest

torch = pytest.importorskip("torch")

from carassist.domain.semantics import OPERATION, Operation  # noqa: E402
from carassist.nlu.iswitch.decoding import LABEL_SLICES  # noqa: E402
from carassist.training.data.examples import LabelledTurn  # noqa: E402
from carassist.training.networks.label_ngrams import fit_label_ngrams  # noqa: E402


def test_classifier_distinguishes_operations_by_token_order():
    operations = {(5, 6, 7): Operation.LOUDER, (7, 6, 5): Operation.SOFTER}
    classifier = fit_label_ngrams(
        [
            (token_ids, LabelledTurn("", frozenset({"voice"}), labels={OPERATION: frozenset({operation})}))
            for token_ids, operation in operations.items()
        ]
    )
    for token_ids, expected in operations.items():
        logits = classifier(torch.tensor([9, *token_ids]))[LABEL_SLICES[OPERATION]]
        assert list(Operation)[logits.argmax()] == expected
