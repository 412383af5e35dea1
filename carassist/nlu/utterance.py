"""One request's text and prediction, from which the dialogue obtains ranked parses without reading the words."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from operator import attrgetter

from carassist.core.text import normalize_text
from carassist.domain.ontology import Intent, Slot, SlotGroup, get_group
from carassist.domain.prediction import Prediction, Span
from carassist.domain.request import Request
from carassist.domain.semantics import OPERATIONS, Addressee, Discourse, Negation, Operation, Role
from carassist.nlu.backstops import apply_backstops
from carassist.nlu.coverage import find_unknown_words, get_untagged_content_words, mask_unknown_words
from carassist.nlu.parser import parse_request
from carassist.nlu.spans import convert_roles, get_valid_role

OUT_OF_SCOPE_WEIGHT = math.e  # undoes the penalty of 1 that the export subtracts from the out_of_scope logit
MIN_ALTERNATIVE_PROBABILITY = 0.02
MIN_ALTERNATIVE_INTENT_PROBABILITY = 0.15
DOUBTFUL_VALUE_THRESHOLD = 0.88  # recognition confidence; a margin of 2 nats over all other meanings
MAX_ALTERNATIVE_COUNT = 4


@dataclass(frozen=True, eq=False)
class Utterance:
    """`families` maps each intent to the intents that handle the same requests, itself included."""

    transcript: str
    prediction: Prediction
    now: datetime
    families: Mapping[Intent, Sequence[Intent]]
    resolve_places: Callable[[str, Request], Request]  # corrects the parse of a text against the map
    recognition_confidence: float = 1.0

    @cached_property
    def request(self) -> Request:
        """The likeliest parse, with its alternatives."""
        if not normalize_text(self._text):
            return Request(Intent.OUT_OF_SCOPE)
        request = self.parse_as_new_request(Intent(self.prediction.intent))
        alternatives = sorted(self._iter_alternatives(request), key=attrgetter("confidence"), reverse=True)
        return apply_backstops(self._text, replace(request, alternatives=tuple(alternatives[:MAX_ALTERNATIVE_COUNT])))

    @property
    def is_unintelligible(self) -> bool:
        """Whether the transcript has no words."""
        return not normalize_text(self.transcript)

    @property
    def content_words(self) -> str:
        """The text without function words, for matching against the names of listed options."""
        return " ".join(get_untagged_content_words(self._text, ()))

    @property
    def quotation(self) -> str:
        """The text from its first content word on, for naming the request in a reply."""
        words = self._text.strip(" .,!?").split()
        start = next((index for index, word in enumerate(words) if get_untagged_content_words(word, ())), 0)
        return " ".join(words[start:])

    def get_intent_probability(self, intent: Intent) -> float:
        """Return the total probability of the family of `intent`."""
        return sum(self.prediction.intents.get(member, 0.0) for member in self.families[intent])

    def parse_as(self, intent: Intent) -> Request:
        """Parse for an `intent` that the dialogue state has decided, so the confidence excludes the intent's."""
        operation, probability = self._select_operation(intent)
        spans = self._get_spans(intent)
        role_probabilities = [
            _get_role_distribution(span, intent).get(get_valid_role(span, intent), 1.0) for span in spans
        ]
        slot_probability = min((span.probability for span in spans), default=1.0)
        # The errors of the spans are correlated, so only the least probable slot and role count.
        confidence = probability * min(role_probabilities, default=1.0) * slot_probability * self.recognition_confidence
        return self._parse(intent, operation, spans, confidence)

    def parse_as_new_request(self, intent: Intent) -> Request:
        """Parse for `intent`. The confidence includes the probability that the driver asks for it."""
        request, attributes = self.parse_as(intent), self.prediction.attribute_probabilities
        doubts = (
            attributes.get("addressee", {}).get(Addressee.OTHER, 0.0),
            attributes.get("negation", {}).get(Negation.NEGATED, 0.0),
            attributes.get("discourse", {}).get(Discourse.ABANDON, 0.0),
        )
        normalizer = 1 + (OUT_OF_SCOPE_WEIGHT - 1) * self.prediction.intents.get(Intent.OUT_OF_SCOPE, 0.0)
        probability = self.get_intent_probability(intent) / normalizer * math.prod(1 - doubt for doubt in doubts)
        return replace(request, confidence=request.confidence * probability)

    def parse_as_value(self, intent: Intent, slot: Slot) -> Request:
        """Parse the whole text as `slot`, for an answer in which the tagger found no value."""
        value = self._text.strip(" .,!?")
        start = self._text.index(value)
        spans = convert_roles([Span(slot, value, start, start + len(value))], intent, is_correction=False)
        return self._parse(intent, Operation.DEFAULT, spans, self.recognition_confidence)

    @cached_property
    def _text(self) -> str:
        return mask_unknown_words(self.transcript)

    def _parse(self, intent: Intent, operation: Operation, spans: Sequence[Span], confidence: float) -> Request:
        request = parse_request(self._text, spans, intent, operation, self.prediction.attributes, self.now)
        request = self.resolve_places(self._text, request)
        unexplained = (*request.unexplained, *find_unknown_words(self.transcript))
        if self.recognition_confidence < DOUBTFUL_VALUE_THRESHOLD and request.schedule_slots:
            request = replace(request, doubtful_slots=request.schedule_slots | {Slot.TITLE}.intersection(request.slots))
        assertions = self.prediction.attribute_probabilities.get("assertion", {})
        return replace(request, confidence=confidence, unexplained=unexplained, assertion_probabilities=assertions)

    def _select_operation(self, intent: Intent) -> tuple[Operation, float]:
        """Return the likeliest operation and its probability; DEFAULT if `intent` does not allow the predicted one."""
        operations = self.prediction.get_operations(self.prediction.intent)
        operation = max(operations, key=operations.__getitem__)
        return (operation, operations[operation]) if operation in OPERATIONS[intent] else (Operation.DEFAULT, 1.0)

    def _get_spans(self, intent: Intent) -> Sequence[Span]:
        if (intent == Intent.CALENDAR_CHANGE) == (self.prediction.intent == Intent.CALENDAR_CHANGE):
            return self.prediction.slots
        is_correction = self.prediction.attributes.discourse == Discourse.CORRECTION or any(
            span.name == Slot.ANSWER_NO for span in self.prediction.slots
        )
        return convert_roles(self.prediction.slots, intent, is_correction)

    def _iter_alternatives(self, request: Request) -> Iterator[Request]:
        """Yield the parses that differ from `request` in the intent, the operation or one role."""
        intent, spans = request.intent, self.prediction.slots
        for other in Intent:
            is_likely = self.prediction.intents.get(other, 0.0) >= MIN_ALTERNATIVE_INTENT_PROBABILITY
            if is_likely and other not in self.families[intent]:
                yield self.parse_as_new_request(other)
        operations = self.prediction.get_operations(intent)
        for operation, probability in operations.items():
            if operation != request.operation and probability >= MIN_ALTERNATIVE_PROBABILITY:
                ratio = probability / operations[request.operation]
                yield self._parse(intent, operation, spans, request.confidence * ratio)
        for index, span in enumerate(spans):
            roles, best_role = _get_role_distribution(span, intent), get_valid_role(span, intent)
            if best_role == Role.CURRENT and get_group(span.name) == SlotGroup.WHEN and span.name != Slot.OLD_TIME:
                roles[Role.VALUE] = max(roles[Role.VALUE], MIN_ALTERNATIVE_PROBABILITY)  # often ambiguous in English
            for role, probability in roles.items():
                if role != best_role and probability >= MIN_ALTERNATIVE_PROBABILITY:
                    changed_spans = (*spans[:index], replace(span, role=role), *spans[index + 1 :])
                    ratio = min(probability / roles.get(best_role, 1.0), 1.0)
                    yield self._parse(intent, request.operation, changed_spans, request.confidence * ratio)


def _get_role_distribution(span: Span, intent: Intent) -> defaultdict[Role, float]:
    """Return the probabilities of the roles of `span`, summed over the roles that mean the same in `intent`."""
    distribution = defaultdict[Role, float](float)
    for role, probability in span.role_probabilities.items():
        distribution[get_valid_role(replace(span, role=role), intent)] += probability
    return distribution
