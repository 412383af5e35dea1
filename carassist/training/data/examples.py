"""Labelled dialogues: the common format of all training data sources."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from carassist.domain.ontology import SLOTS, Mode
from carassist.domain.prediction import Span

# A key of LABEL_TYPES, and the values that are correct for it; a missing key is unknown.
type Labels = Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class LabelledTurn:
    text: str
    intents: frozenset[str]  # any of these is correct; empty when unknown
    spans: tuple[Span, ...] = ()  # a partial label is a group ("when") or alternatives ("ask|none")
    labelled_slots: frozenset[str] = frozenset(SLOTS)  # slots that the source labels; the loss ignores others
    mode: Mode | None = None  # None when unknown
    reply: str = ""  # the reply to this turn, which is the next turn's R
    restored_intent: str | None = None  # the pending task's intent, if the engine restored it as I_prev
    breaks: tuple[int, ...] = ()  # character offsets at which a second or later request begins
    complete: bool = True  # False for a truncated utterance
    labels: Labels = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Dialogue:
    source: str
    turns: tuple[LabelledTurn, ...]
    natural_order: bool = False  # True if its intent switches are not spliced, so T is fitted on them
