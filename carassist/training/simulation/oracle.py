"""An IntentModel that returns the simulated driver's gold labels and records its calls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from carassist.domain.ontology import INTENTS, MODES, Mode
from carassist.domain.prediction import FloatArray, Prediction, TrackerState
from carassist.domain.semantics import ATTRIBUTES, LABEL_TYPES, OPERATION, Operation, Role
from carassist.training.data.phrases import Sentence

# Intent to (most likely next intent, probability). No corpus has these transitions; the values are chosen, not
# measured.
HABITUAL_TRANSITIONS = {
    "calendar.add": ("weather.query", 0.60),
    "calendar.query": ("route.eta", 0.55),
    "place.find": ("route.eta", 0.55),
}
# Relative frequency of each intent in all other transitions.
_INTENT_WEIGHTS = {
    "calendar.add": 14,
    "calendar.query": 10,
    "calendar.change": 7,
    "calendar.cancel": 7,
    "calendar.free": 4,
    "reminder.add": 7,
    "weather.query": 9,
    "place.find": 9,
    "place.info": 5,
    "route.start": 5,
    "route.eta": 5,
    "route.traffic": 2,
    "route.stop": 1.5,
    "clock": 2.5,
    "social": 5,
    "help": 1,
    "repeat": 2.5,
    "undo": 2.5,
    "voice": 1.5,
    "out_of_scope": 7,
}


def compute_intent_prior(excluded: Sequence[str | None] = ()) -> FloatArray:
    weights = np.array([_INTENT_WEIGHTS.get(intent, 5) * (intent not in excluded) for intent in INTENTS], np.float32)
    return weights / weights.sum()


def build_natural_transitions() -> FloatArray:
    rows = []
    for intent in INTENTS:
        habit, probability = HABITUAL_TRANSITIONS.get(intent, (None, 0.0))
        rows.append(
            compute_intent_prior((intent, habit)) * (1 - probability)
            + [probability * (other == habit) for other in INTENTS]
        )
    return np.array(rows, np.float32)


@dataclass(frozen=True)
class OracleCall:
    """One call of OracleModel.predict."""

    sentence: Sentence
    previous: str | None  # I_prev, as the engine passed it
    mode: Mode | None  # None for a mid-utterance switch, because the preceding request may have asked a question
    last_reply: str


class OracleModel:
    def __init__(self) -> None:
        self.transitions = build_natural_transitions()
        self.calls: list[OracleCall] = []
        self._expected: Sequence[Sentence] = ()
        self._awaiting = False

    def expect(self, sentences: Sequence[Sentence], awaiting: bool) -> None:
        """Set the labels of the next turn: the whole utterance, then each request if there are several."""
        self._expected, self._awaiting, self.calls = sentences, awaiting, []

    def create_initial_state(self) -> TrackerState:
        return TrackerState(np.zeros(len(INTENTS), np.float32), np.zeros(0, np.float32))

    def predict(self, state: TrackerState, text: str, last_reply: str) -> Prediction:
        sentence = _align_labels(self._expected[len(self.calls)], text)
        previous = INTENTS[int(state.intents.argmax())] if state.intents.any() else None
        mode: Mode = "n" if sentence.intent == previous else "b" if self._awaiting else "a"
        is_mode_known = mode == "n" or len(self.calls) < 2
        self.calls.append(OracleCall(sentence, previous, mode if is_mode_known else None, last_reply))
        intents: dict[str, float] = {intent: float(intent == sentence.intent) for intent in INTENTS}
        return Prediction(
            intents=intents,
            modes={name: float(name == mode) for name in MODES},
            slots=tuple(replace(span, role=Role(span.role.partition("|")[0] or Role.VALUE)) for span in sentence.spans),
            breaks=sentence.breaks,
            complete=1.0,
            state=replace(state, intents=np.array(list(intents.values()), np.float32)),
            operations={Operation(_select_label(sentence, OPERATION)): 1.0},
            attribute_probabilities={name: {_select_label(sentence, name): 1.0} for name in ATTRIBUTES},
        )


def _select_label(sentence: Sentence, name: str) -> str:
    """Return the last correct value in enum order, which is the most specific, or the default if it is unknown."""
    values = list(LABEL_TYPES[name])
    return next((value for value in reversed(values) if value in sentence.labels.get(name, ())), values[0])


def _align_labels(sentence: Sentence, text: str) -> Sentence:
    """Shift the labels onto `text`, the engine's segment, which may include or omit the connective."""
    stripped = sentence.text.strip(" ,.?!")
    shift = text.index(stripped) - sentence.text.index(stripped)
    spans = tuple(replace(span, start=span.start + shift, end=span.end + shift) for span in sentence.spans)
    return replace(sentence, text=text, spans=spans, breaks=tuple(offset + shift for offset in sentence.breaks))
