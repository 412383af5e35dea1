"""Resolve a generated sentence's roles and labels: the written ones, then the defaults of assets/phrases/README.md."""

import re
from collections.abc import Iterable, Sequence

from carassist.domain.ontology import Intent, Slot, SlotGroup, get_group
from carassist.domain.prediction import Span
from carassist.domain.semantics import (
    OPERATION,
    OPERATIONS,
    Addressee,
    Assertion,
    Discourse,
    ItemType,
    Negation,
    Operation,
    QuestionType,
    Role,
    Scope,
)
from carassist.training.data.examples import Labels
from carassist.training.data.phrase_syntax import Label, Section
from carassist.training.data.weak_labels import label_question_type, label_tense

_SLOT_ROLES: dict[str, Role] = {Slot.ORIGIN: Role.ORIGIN, Slot.NEAR: Role.NEAR, Slot.NOTE: Role.CONTENT}
_NEGATED_COMMAND = re.compile(r"\b(?:don'?t|do not)\b", re.IGNORECASE)
_MAX_WORDS_AFTER_DROP = 2  # untagged words: "never mind then"


def get_default_role(slot: str, intent: str) -> str:
    if intent == Intent.CALENDAR_CHANGE and (
        slot in (Slot.TITLE, Slot.OLD_TIME, Slot.REF_IT) or get_group(slot) == SlotGroup.PICK
    ):
        return Role.CURRENT
    if slot == Slot.OLD_TIME:
        return f"{Role.REJECTED}|{Role.CURRENT}"
    if slot == Slot.TITLE and intent == Intent.REMINDER_ADD:
        return Role.CONTENT
    return _SLOT_ROLES.get(slot, Role.VALUE)


def resolve_labels(written: Iterable[Label], section: Section, intent: str, text: str, spans: Sequence[Span]) -> Labels:
    """Return the defaults for `text`, overridden by the `written` labels in order. Unknown labels are omitted."""
    is_negated = section.kind == "request" and any(
        span.name == Slot.ANSWER_NO and _NEGATED_COMMAND.search(span.text) for span in spans
    )
    defaults = {
        OPERATION: Operation.DEFAULT,
        "question": label_question_type(text),
        "tense": label_tense(text),
        "scope": Scope.UNSPECIFIED,
        "item": ItemType.UNSPECIFIED,
        "negation": Negation.NEGATED if is_negated else Negation.NONE,
        "addressee": None if intent == Intent.OUT_OF_SCOPE else Addressee.ASSISTANT,
    }
    labels: dict[str, frozenset[str]] = {name: frozenset({value}) for name, value in defaults.items() if value}
    labels["discourse"] = _get_default_discourse(section, text, spans)
    written = tuple(written)
    for label in written:
        values = label.values.intersection(OPERATIONS[Intent(intent)]) if label.name == OPERATION else label.values
        if values or not label.values:
            labels[label.name] = values
    has_assertion = bool(labels.get("assertion")) and Assertion.NONE not in labels["assertion"]
    if has_assertion and not any(label.name == "question" for label in written):
        # A written assertion marks a yes/no question in any word order, unless an open question accompanies it.
        if defaults["question"] == QuestionType.OPEN:
            del labels["question"]
        else:
            labels["question"] = frozenset({QuestionType.YES_NO})
    if labels.get("question") and QuestionType.YES_NO not in labels["question"]:
        labels.setdefault("assertion", frozenset({Assertion.NONE}))
    return {name: values for name, values in labels.items() if values}


def _get_default_discourse(section: Section, text: str, spans: Sequence[Span]) -> frozenset[str]:
    if _ends_with_drop(text, spans):
        return frozenset({Discourse.ABANDON})
    if section.kind == "after" and section.name == section.context:
        return frozenset({Discourse.NEW, Discourse.FOLLOW_UP})
    return frozenset({Discourse.NEW})


def _ends_with_drop(text: str, spans: Sequence[Span]) -> bool:
    """Detect a trailing "never mind", as opposed to one that precedes another request."""
    drop = next((span for span in reversed(spans) if span.name == Slot.ANSWER_DROP), None)
    if drop is None:
        return False
    following = [span for span in spans if span.start >= drop.end]
    untagged_count = len(text[drop.end :].strip(" ,.?!").split()) - sum(len(span.text.split()) for span in following)
    return untagged_count <= _MAX_WORDS_AFTER_DROP and all(
        get_group(span.name) in (SlotGroup.ANSWER, SlotGroup.ACT, SlotGroup.REF) for span in following
    )
