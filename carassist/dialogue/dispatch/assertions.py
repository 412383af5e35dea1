"""Answer a yes/no question from the facts that a skill established."""

from collections.abc import Mapping

from carassist.domain.semantics import Assertion

_COMPLEMENTS = (
    (Assertion.EXISTS, Assertion.ABSENT),
    (Assertion.CONDITION, Assertion.NO_CONDITION),
    (Assertion.DAYLIGHT, Assertion.DARK),
    (Assertion.OPEN, Assertion.CLOSED),
    (Assertion.ON_TIME, Assertion.LATE),
    (Assertion.INSIDE, Assertion.OUTSIDE),
)
# Each (assertion, value) key implies the (assertion, value) that it maps to.
_IMPLICATIONS = {
    (Assertion.WARMER, True): (Assertion.COLDER, False),
    (Assertion.COLDER, True): (Assertion.WARMER, False),
    (Assertion.CONDITION, False): (Assertion.CONDITION_THROUGHOUT, False),
    (Assertion.OPEN, False): (Assertion.ALWAYS_OPEN, False),
}
_MIN_ANSWER_PROBABILITY = 0.5
_MAX_OPPOSITE_ANSWER_PROBABILITY = 0.15


def select_answer(
    assertion: Assertion, probabilities: Mapping[str, float], facts: Mapping[Assertion, bool]
) -> bool | None:
    """Return whether `assertion` holds, or None if `facts` do not decide it or `probabilities` make it uncertain.

    Assertions with the same answer add their probabilities. Empty `probabilities` make `assertion` certain.
    """
    answer = evaluate_assertion(assertion, facts)
    if answer is None or not probabilities:
        return answer
    totals = {True: 0.0, False: 0.0, None: 0.0}
    for name, probability in probabilities.items():
        totals[evaluate_assertion(Assertion(name), facts)] += probability
    is_certain = totals[answer] >= _MIN_ANSWER_PROBABILITY and totals[not answer] <= _MAX_OPPOSITE_ANSWER_PROBABILITY
    return answer if is_certain else None


def evaluate_assertion(assertion: Assertion, facts: Mapping[Assertion, bool]) -> bool | None:
    """Return whether `assertion` holds, or None if `facts` do not decide it. Stated facts override derived ones."""
    pairs = (*_COMPLEMENTS, *((second, first) for first, second in _COMPLEMENTS))
    known = {second: not facts[first] for first, second in pairs if first in facts} | dict(facts)
    implied = dict(_IMPLICATIONS[fact] for fact in known.items() if fact in _IMPLICATIONS)
    return (implied | known).get(assertion)
