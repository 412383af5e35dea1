"""A harness for the real engine and store, with inline labels in place of the model.

Example: `harness.say("calendar.add: add a {what.title haircut} at {when.time four}")`. "||" separates the requests of
one utterance. Labels and their defaults are those of the phrase files: `{what.title:after dentist}` has a role,
`{=extend}` is the operation and `{=scope.series}` an attribute. A label may have a probability, and the remainder goes
to the default: `{=extend@0.6}`, `{when.date:current@0.6 Friday}`. An unlabelled yes/no question asserts the usual
thing for its intent (DEFAULT_ASSERTIONS). `open_model_harness` says plain sentences to the shipped model instead.
"""

import re
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from types import SimpleNamespace

import numpy as np

from carassist.config.settings import Settings
from carassist.dialogue.engine import open_engine
from carassist.domain.ontology import INTENTS, MODES, SLOTS
from carassist.domain.prediction import Prediction, Span, TrackerState
from carassist.domain.semantics import ATTRIBUTES, OPERATIONS, Assertion, Attributes, Operation, Role
from carassist.nlu.coverage import mask_unknown_words
from carassist.nlu.iswitch.model import ISwitch
from carassist.training.data.phrase_labels import get_default_role, resolve_labels

DEFAULT_SETTINGS = {"now": "2027-06-07T08:00", "timezone": "America/Chicago", "units": "imperial"}
DEFAULT_TRANSITIONS = {"calendar.add": "weather.query", "calendar.query": "route.eta", "place.find": "route.eta"}
DEFAULT_ASSERTIONS = {
    "calendar.query": Assertion.EXISTS,
    "calendar.free": Assertion.ABSENT,
    "weather.query": Assertion.CONDITION,
    "place.find": Assertion.EXISTS,
    "place.info": Assertion.OPEN,
    "route.eta": Assertion.ON_TIME,
}
LABEL_PATTERN = re.compile(r" ?\{=(?:(\w+)\.)?(\w+)(?:@([\d.]+))?\}")
SPAN_PATTERN = re.compile(r"\{(\w+\.\w+)(?::(\w+)(?:@([\d.]+))?)? (.*?)\}")


def build_transition_matrix(transitions=DEFAULT_TRANSITIONS, probability=0.55):
    """Return a matrix in which each (source, target) pair of `transitions` has `probability`; the rest is uniform."""
    rows = np.full((len(INTENTS), len(INTENTS)), 1 / (len(INTENTS) - 1), np.float32)
    for source, target in transitions.items():
        rows[INTENTS.index(source)] = (1 - probability) / (len(INTENTS) - 2)
        rows[INTENTS.index(source), INTENTS.index(target)] = probability
    np.fill_diagonal(rows, 0)
    return rows


def build_distribution(value, probability, default):
    """Give `value` the written `probability`, or 1, and `default` the remainder."""
    return {default: 1 - float(probability or 1), value: float(probability or 1)} if value != default else {value: 1.0}


def build_label_distributions(written_labels, intent, text, spans):
    """Return the distributions of the operation and of each attribute, keyed by name."""
    labels = resolve_labels((), SimpleNamespace(kind="request", name=intent, context=""), intent, text, spans)
    values = {"operation": Operation.DEFAULT, **vars(Attributes())}
    values |= {name: ATTRIBUTES[name](min(labels[name])) for name in ATTRIBUTES if name in labels}
    if ("question", "yes_no", "") in written_labels or values["question"] == "yes_no":
        values["assertion"] = DEFAULT_ASSERTIONS.get(intent, Assertion.NONE)
    distributions = {name: {value: 1.0} for name, value in values.items()}
    for name, value, probability in written_labels:
        assert name or value in OPERATIONS[intent], f"{intent} does not allow the operation {value}"
        default = values[name or "operation"]
        distributions[name or "operation"] = build_distribution(type(default)(value), probability, default)
    return distributions


class StubIntentModel:
    """An `IntentModel` that returns the labels registered for each text."""

    def __init__(self, transitions):
        self.transitions, self._labels_by_text = transitions, {}

    def register_utterance(self, labelled_text):
        """Register `labelled_text` and return its plain text.

        Intents can have probabilities: "clock=0.5 help=0.5: ...".
        """
        parts = [self._register_request(part.strip()) for part in labelled_text.split("||")]
        text = " ".join(parts)
        if len(parts) > 1:
            breaks = tuple(len(" ".join(parts[:count])) + 1 for count in range(1, len(parts)))
            self._labels_by_text[text] = (self._labels_by_text[parts[-1]][0], (), breaks, {})
        return text

    def _register_request(self, labelled_text):
        intent_labels, text = labelled_text.split(": ", 1)
        probabilities = {
            name: float(probability or 1)
            for name, _, probability in (word.partition("=") for word in intent_labels.split())
        }
        assert set(probabilities) <= set(INTENTS)
        intent, spans = max(probabilities, key=probabilities.get), []
        written_labels, text = LABEL_PATTERN.findall(text), LABEL_PATTERN.sub("", text).strip()
        while match := SPAN_PATTERN.search(text):
            slot, role, probability, words = match.groups()
            assert slot in SLOTS
            default_role = Role(get_default_role(slot, intent).partition("|")[0])
            roles = build_distribution(Role(role or default_role), probability, default_role)
            end = match.start() + len(words)
            spans.append(
                Span(
                    slot,
                    mask_unknown_words(words),
                    match.start(),
                    end,
                    max(roles, key=roles.get),
                    role_probabilities=roles,
                )
            )
            text = text[: match.start()] + words + text[match.end() :]
        distributions = build_label_distributions(written_labels, intent, text, spans)
        self._labels_by_text[mask_unknown_words(text)] = (probabilities, tuple(spans), (), distributions)
        return text

    def create_initial_state(self):
        return TrackerState(np.zeros(len(INTENTS), np.float32), np.zeros(0, np.float32))

    def predict(self, state, text, last_reply):
        probabilities, spans, breaks, distributions = self._labels_by_text[text]
        intents = np.array([probabilities.get(intent, 0) for intent in INTENTS], np.float32)
        is_same_intent = state.intents[intents.argmax()] > 0
        mode = "n" if is_same_intent else "b" if last_reply.endswith("?") else "a"
        modes = {name: float(name == mode) for name in MODES}
        probability_by_intent = dict(zip(INTENTS, intents.tolist(), strict=True))
        attributes = {name: values for name, values in distributions.items() if name in ATTRIBUTES}
        state, operations = replace(state, intents=intents), distributions.get("operation", {})
        return Prediction(probability_by_intent, modes, spans, breaks, 1.0, state, operations, attributes)


class DialogueHarness:
    """Drives an engine with a manual clock. Calling the harness runs a turn and returns the reply text."""

    def __init__(self, engine, stub_model, clock):
        self.engine, self.store, self._stub_model, self._clock = engine, engine.store, stub_model, clock

    def say(self, utterance):
        turn = self.engine.say(self._stub_model.register_utterance(utterance) if self._stub_model else utterance)
        assert len(turn.reply.split()) <= 35, turn.reply
        return turn

    def __call__(self, utterance):
        return self.say(utterance).reply

    def plan(self, utterance, **options):
        text = self._stub_model.register_utterance(utterance) if self._stub_model else utterance
        return self.engine.plan(text, **options)

    def advance_time(self, **duration):
        """Advance the clock by `timedelta(**duration)` and return the announcement texts that are due."""
        return [announcement.text for announcement in self.collect_announcements(**duration)]

    def collect_announcements(self, **duration):
        self._clock.seconds += timedelta(**duration).total_seconds()
        self.engine.settings.now += timedelta(**duration)
        return self.engine.announcements()

    def get_events(self, title=""):
        """Return the entries from 30 days ago to 120 days ahead whose title contains `title`."""
        now = self.engine.settings.get_current_time()
        occurrences = self.store.calendar.find_between(now - timedelta(days=30), now + timedelta(days=120))
        return [occurrence.entry for occurrence in occurrences if title.lower() in occurrence.entry.title.lower()]

    def get_start_times(self, title):
        return [datetime.strftime(entry.start, "%m-%d %H:%M") for entry in self.get_events(title)]


@contextmanager
def open_dialogue_harness(transitions=None, model=None, **settings):
    """Yield a harness on the demo data, unless `settings` has `demo=False` and `home`.

    With `model`, utterances are plain text.
    """
    stub_model = None if model else StubIntentModel(build_transition_matrix() if transitions is None else transitions)
    clock = SimpleNamespace(seconds=0.0)
    with open_engine(
        Settings(**{"demo": True, **DEFAULT_SETTINGS, **settings}),
        model=model or stub_model,
        timer=lambda: clock.seconds,
    ) as engine:
        yield DialogueHarness(engine, stub_model, clock)


@cache
def load_shipped_model():
    return ISwitch.load(Settings().model)


def open_model_harness(**settings):
    """Return a context manager for a harness that says plain sentences to the shipped model."""
    return open_dialogue_harness(model=load_shipped_model(), **settings)
