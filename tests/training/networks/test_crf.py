"""Compare the CRF with brute-force enumeration of all paths."""

from itertools import pairwise, product

import pytest

torch = pytest.importorskip("torch")

from carassist.training.networks.crf import CRF  # noqa: E402

TAG_COUNT, WORD_COUNT = 3, 4


@pytest.mark.parametrize("length", [1, 3, 4])
def test_crf_loss_and_decoding_match_brute_force(length):
    torch.manual_seed(length)
    crf = CRF(TAG_COUNT).requires_grad_(False)
    crf.moves.normal_()
    scores, tag_weights = (
        torch.randn(1, WORD_COUNT, TAG_COUNT),
        torch.tensor([[[1, 0, 0], [0, 1, 1], [1, 1, 1], [0, 0, 1.0]]]),
    )
    word_mask = torch.arange(WORD_COUNT)[None] < length
    weights = {
        path: (scores[0, range(length), path].sum() + sum(crf.moves[move] for move in pairwise(path))).exp()
        for path in product(range(TAG_COUNT), repeat=length)
    }
    allowed = sum(weight for path, weight in weights.items() if tag_weights[0, range(length), path].all())
    expected = -(allowed / sum(weights.values())).log().item()
    assert crf.compute_loss(scores, tag_weights, word_mask).item() == pytest.approx(expected, abs=1e-4)
    assert tuple(crf.decode(scores, word_mask)[0, :length].tolist()) == max(weights, key=weights.get)
