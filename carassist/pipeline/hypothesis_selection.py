"""Chooses among the recognizer's hypotheses by their meaning, and estimates the confidence of the choice."""

import math
from collections import defaultdict
from dataclasses import dataclass

from carassist.core.text import normalize_text
from carassist.dialogue.engine import Engine
from carassist.domain.prediction import Prediction
from carassist.nlu.resolvers.times import parse_time_spec
from carassist.speech.asr.recognizer import Hypothesis

MAX_RESCORED_HYPOTHESES = 3  # of the free hypotheses, and as many again of the expected ones
FREE_MARGIN, EXPECTED_MARGIN = 3.5, 8.0  # log-probabilities below the best hypothesis, beyond which none is rescored
MAX_ANSWER_WORDS = 4  # a longer transcript is rarely a misrecognized answer
CLEAR_INTENT_PROBABILITY = 0.9
# Weights of a transcript that means nothing to the assistant. It is a misrecognition far more often than the reverse.
MEANINGLESS_REQUEST_WEIGHT, MEANINGLESS_ANSWER_WEIGHT = 0.35, 0.1
# Applies to the choice and not to its confidence: a doubtful answer is confirmed, which is quicker than repeating it.
SHORT_MEANINGLESS_ANSWER_WEIGHT = 0.03
_NON_TASK_INTENTS = ("out_of_scope", "social", "help")


@dataclass(frozen=True)
class Selection:
    text: str  # empty if the speech is unintelligible
    confidence: float = 1.0  # the share of probability of the hypotheses that have the same meaning
    is_unclear: bool = False  # the model finds no task in `text`, or is not certain which


@dataclass(frozen=True)
class _Candidate:
    text: str
    probability: float  # unnormalized
    selection_weight: float = 1.0
    meaning: tuple[object, ...] = ()
    is_unclear: bool = True


def select_hypothesis(hypotheses: list[Hypothesis], engine: Engine, is_addressed: bool) -> Selection:
    """Return the meaning with the highest summed probability, in its expected or else its most probable wording.

    `hypotheses` are best first.
    """
    best_score = hypotheses[0].score
    expected = _filter_hypotheses([entry for entry in hypotheses if entry.is_expected], best_score - EXPECTED_MARGIN)
    free = _filter_hypotheses([entry for entry in hypotheses if not entry.is_expected], best_score - FREE_MARGIN)
    free += [entry for entry in hypotheses if not entry.text and entry not in free]
    meanings: defaultdict[tuple[object, ...], list[_Candidate]] = defaultdict(list)
    for hypothesis in (*expected, *free):
        probability = math.exp(hypothesis.score - best_score)
        candidate = _build_candidate(hypothesis, probability, engine, bool(expected), is_addressed)
        meanings[candidate.meaning].append(candidate)
    best = max(meanings.values(), key=lambda group: sum(entry.probability * entry.selection_weight for entry in group))
    total_probability = sum(entry.probability for group in meanings.values() for entry in group)
    return Selection(best[0].text, sum(entry.probability for entry in best) / total_probability, best[0].is_unclear)


def _filter_hypotheses(hypotheses: list[Hypothesis], min_score: float) -> list[Hypothesis]:
    distinct: dict[str, Hypothesis] = {}
    for hypothesis in hypotheses:
        if hypothesis.score > min_score:
            distinct.setdefault(normalize_text(hypothesis.text), hypothesis)
    return list(distinct.values())[:MAX_RESCORED_HYPOTHESES]


def _build_candidate(
    hypothesis: Hypothesis, probability: float, engine: Engine, has_expected: bool, is_addressed: bool
) -> _Candidate:
    if not hypothesis.text:
        return _Candidate("", probability, SHORT_MEANINGLESS_ANSWER_WEIGHT)
    prediction, selection_weight = engine.predict_partial(hypothesis.text), 1.0
    values = _resolve_values(prediction, engine)
    is_unclear = prediction.intent in _NON_TASK_INTENTS or max(prediction.intents.values()) < CLEAR_INTENT_PROBABILITY
    if hypothesis.is_expected:
        return _Candidate(hypothesis.text, probability, 1.0, values or (prediction.intent,), is_unclear)
    is_answer = has_expected and prediction.mode == "n"
    if has_expected and not values and (is_unclear or is_answer):
        probability *= MEANINGLESS_ANSWER_WEIGHT
        if len(hypothesis.text.split()) <= MAX_ANSWER_WORDS:
            selection_weight = SHORT_MEANINGLESS_ANSWER_WEIGHT
    elif is_addressed:
        probability *= 1 - (1 - MEANINGLESS_REQUEST_WEIGHT) * prediction.intents.get("out_of_scope", 0.0)
    meaning = values if is_answer and values else (prediction.intent, *values)
    return _Candidate(hypothesis.text, probability, selection_weight, meaning, is_unclear)


def _resolve_values(prediction: Prediction, engine: Engine) -> tuple[object, ...]:
    """Return the times, choices and yes or no of `prediction`. Different spellings of a name do not count."""
    now = engine.settings.get_current_time()
    time_spec = parse_time_spec(" ".join(span.text for span in prediction.slots if span.name.startswith("when")), now)
    start = time_spec.resolve_start(now, "") if time_spec.start_time else None
    return (
        *((start, time_spec.first_date, time_spec.recurrence) if start else (time_spec,) if time_spec else ()),
        *(span.name for span in prediction.slots if span.name.startswith("answer") or span.name == "act.emergency"),
        *(normalize_text(span.text) for span in prediction.slots if span.name.startswith("pick")),
    )
