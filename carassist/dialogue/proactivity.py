"""Predict the next intent from the transition matrix, and record the feedback that adapts it."""

from dataclasses import dataclass

from carassist.domain.records import IntentTransition
from carassist.nlu.iswitch.transitions import TransitionModel
from carassist.skills.registry import get_skills

REFUSED_WEIGHT, IGNORED_WEIGHT = -2.0, -1.0


@dataclass(frozen=True)
class TransitionTrace:
    """The last task's intent and the next intents that were predicted for it."""

    task_intent: str
    expected: str | None = None
    anticipated: str | None = None  # kept for one turn, in which the driver can refuse it

    def build_switch_transitions(self, intent: str) -> list[IntentTransition]:
        """Return the transitions to record for a switch to `intent`.

        The expected intent is also credited, since the driver does not ask for what was already offered.
        """
        if intent == self.task_intent:
            return []
        return [
            IntentTransition(self.task_intent, target) for target in dict.fromkeys((intent, self.expected)) if target
        ]

    def build_feedback_transitions(self, weight: float) -> list[IntentTransition]:
        """Return the transition to the anticipated intent with `weight`, if there is one."""
        return [IntentTransition(self.task_intent, self.anticipated, weight)] if self.anticipated else []


@dataclass(frozen=True)
class NextIntentPredictor:
    transition_model: TransitionModel
    threshold: float

    def predict_next_intents(self, intent: str) -> list[str]:
        """Return the intents that can be anticipated and whose value in I_t T exceeds the threshold.

        I_t is one-hot at `intent`, since the engine has acted on it.
        """
        probabilities = self.transition_model.predict_next_intents({intent: 1.0})
        skills = get_skills()
        return [
            name
            for name, probability in probabilities.items()
            if probability > self.threshold and skills[name].proactive_behavior
        ]
