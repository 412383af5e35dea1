"""The thresholds that decide between saving, confirming, asking again and refusing."""

from carassist.domain.ontology import Intent
from carassist.domain.request import Request
from carassist.nlu.utterance import Utterance
from carassist.skills.api.result import SkillResult

CONFIRMATION_THRESHOLD = 0.72  # below this confidence, a write needs confirmation
REPETITION_THRESHOLD = 0.05  # below this confidence, the driver is asked to repeat a request that has side effects
REJECTION_THRESHOLD = 0.35  # below this probability of its intent, a request is out of scope
OUT_OF_SCOPE_THRESHOLD = 0.3  # so is one with this probability of out_of_scope, unless its own intent has a majority
MISSING_ITEM_LIKELIHOOD = 0.1  # that a correctly parsed request names an item that does not exist


def is_rejected(utterance: Utterance) -> bool:
    """Return whether the predicted intent is too improbable to act on."""
    intent, probabilities = Intent(utterance.prediction.intent), utterance.prediction.intents
    may_be_out_of_scope = probabilities.get(Intent.OUT_OF_SCOPE, 0.0) >= OUT_OF_SCOPE_THRESHOLD
    return utterance.get_intent_probability(intent) < REJECTION_THRESHOLD or (
        may_be_out_of_scope and probabilities[intent] < 0.5
    )


def needs_confirmation(request: Request, result: SkillResult) -> bool:
    """Return whether the write in `result` must be confirmed before it is committed."""
    is_doubtful = request.confidence * result.confidence < CONFIRMATION_THRESHOLD
    is_incomplete = request.requires_confirmation or bool(request.doubtful_slots) or bool(request.unexplained)
    return (
        bool(result.write and result.confirmation_prompt)
        and not request.is_confirmed
        and (is_doubtful or is_incomplete)
    )


def compute_fallback_confidence(failed: Request, alternative: Request) -> float:
    """Return the posterior probability of `alternative`, given that the item that `failed` names does not exist."""
    remainder = max(1 - failed.confidence - alternative.confidence, 0.0)
    return alternative.confidence / (alternative.confidence + MISSING_ITEM_LIKELIHOOD * failed.confidence + remainder)
