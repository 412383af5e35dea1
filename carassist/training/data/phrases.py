"""Generate labelled sentences from the phrase templates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from carassist.core.errors import CarAssistError
from carassist.core.resources import ASSETS_DIRECTORY
from carassist.domain.ontology import INTENTS
from carassist.domain.prediction import Span
from carassist.domain.semantics import LABEL_TYPES
from carassist.training.data.examples import Dialogue, LabelledTurn, Labels
from carassist.training.data.phrase_labels import get_default_role, resolve_labels
from carassist.training.data.phrase_syntax import (
    SLOT_CLOSE,
    SLOT_OPEN,
    SLOT_SEPARATOR,
    UNKNOWN_VALUE,
    Choice,
    Label,
    ListReference,
    PhraseLine,
    Section,
    Template,
    parse_phrase_file,
)

USER_FILE_WEIGHT = 10  # otherwise a user's few lines would rarely be sampled among hundreds
OPENER_RATE, CLOSER_RATE, DISFLUENCY_RATE, PUNCTUATION_RATE = 0.16, 0.09, 0.04, 0.3
LEAD_IN_RATE, TAIL_RATE = 0.04, 0.02
OUT_OF_SCOPE_RATE = 0.15  # probability that a multi-request turn includes an out-of-scope request
MULTI_REQUEST_RATE, SAME_INTENT_RATE = 0.09, 0.25
TASK_INTENTS = tuple(
    intent for intent in INTENTS if intent not in ("social", "help", "repeat", "undo", "voice", "out_of_scope")
)

type ListOverrides = Mapping[str, Sequence[str]]  # list name to values that replace its entries

_SLOT = re.compile(f"{SLOT_OPEN}(.*?){SLOT_SEPARATOR}(.*?){SLOT_CLOSE}")
_A_BEFORE_VOWEL = re.compile(
    rf"\ba(?= (?:{SLOT_OPEN}[\w.:|?]+{SLOT_SEPARATOR})?(?!one|uni|eu|us)[aeiou])", re.IGNORECASE
)
_QUESTION = re.compile(r"(wh|how|(is|are|am|do|does|did|can|could|will|would|should|any)\b)", re.IGNORECASE)
_LEADING_CONNECTIVE = re.compile(r"(and|also|plus|then|oh and)\b")
_LEADING_CORRECTION = re.compile(
    r"(no\w*|nah|or|oh|oops|sorry|wait|actually|I (meant?|said)|make (it|that)|ye\w+|ok\w*)\b"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    intent: str
    spans: tuple[Span, ...] = ()
    breaks: tuple[int, ...] = ()
    labels: Labels = field(default_factory=dict, hash=False)

    def to_turn(self) -> LabelledTurn:
        return LabelledTurn(self.text, frozenset({self.intent}), self.spans, breaks=self.breaks, labels=self.labels)

    def concatenate(self, joiner: str, other: Sentence) -> Sentence:
        """Append `joiner` and `other`. The break precedes `joiner`, and the result has the intent of `other`.

        It has no labels, because the engine predicts each request again separately.
        """
        first = self.text + ("," if joiner.startswith(",") else "") + " "
        prefix = first + (joiner.lstrip(", ") + " ").lstrip()
        shifted_spans = (
            replace(span, start=span.start + len(prefix), end=span.end + len(prefix)) for span in other.spans
        )
        return Sentence(prefix + other.text, other.intent, (*self.spans, *shifted_spans), (*self.breaks, len(first)))


class PhraseGenerator:
    def __init__(self, lines: Iterable[PhraseLine]) -> None:
        self.sections: dict[Section, list[Template]] = defaultdict(list)
        for line in lines:
            self.sections[line.section] += [line.template] * line.weight
        self.sections = dict(self.sections)
        self._lists = {
            section.name: templates for section, templates in self.sections.items() if section.kind == "list"
        }
        self.intents = tuple(intent for intent in INTENTS if Section("request", intent) in self.sections)

    def sample_list(self, name: str, rng: Random, overrides: ListOverrides | None = None) -> str:
        """Sample an entry of the list `name`. Each slot for names, dates or times has a list of the same name."""
        return _parse_marked_text(self._expand((ListReference(name),), rng, overrides or {}), "").text

    def sample_sentence(
        self, section: Section, intent: str, rng: Random, overrides: ListOverrides | None = None, *, plain: bool = False
    ) -> Sentence:
        """Sample a phrase of `section`. Unless `plain`, add random lead-ins, disfluencies and punctuation."""
        written: list[Label] = []
        marked = self._expand(rng.choice(self.sections[section]), rng, overrides or {}, written)
        core = _parse_marked_text(marked, intent)
        sentence = core if plain else _parse_marked_text(self._add_speech_noise(marked, section, rng), intent)
        return replace(sentence, labels=resolve_labels(written, section, intent, core.text, core.spans))

    def sample_request(
        self, intent: str, rng: Random, overrides: ListOverrides | None = None, *, plain: bool = False
    ) -> Sentence:
        return self.sample_sentence(Section("request", intent), intent, rng, overrides, plain=plain)

    def sample_follow_up(
        self, intent: str, previous: str, rng: Random, overrides: ListOverrides | None = None, *, plain: bool = False
    ) -> Sentence | None:
        section = Section("after", intent, previous)
        return self.sample_sentence(section, intent, rng, overrides, plain=plain) if section in self.sections else None

    def sample_additional_request(
        self, intent: str, previous: str, rng: Random, overrides: ListOverrides | None = None
    ) -> Sentence:
        """Sample a request with `intent` to append to one with the intent `previous`."""
        while True:
            follow_up = (
                self.sample_follow_up(intent, previous, rng, overrides, plain=True) if rng.random() < 0.5 else None
            )
            sentence = follow_up or self.sample_request(intent, rng, overrides, plain=True)
            # A fragment or a correction would be parsed as part of the preceding request.
            is_fragment = follow_up and len(sentence.text.split()) < 4 and not _LEADING_CONNECTIVE.match(sentence.text)
            if not is_fragment and not _LEADING_CORRECTION.match(sentence.text):
                return sentence

    def join_requests(self, first: Sentence, second: Sentence, rng: Random) -> Sentence:
        return first.concatenate(
            "" if _LEADING_CONNECTIVE.match(second.text) else self.sample_list("joiner", rng), second
        )

    def _add_speech_noise(self, marked: str, section: Section, rng: Random) -> str:
        is_question = _QUESTION.match(_SLOT.sub(r"\2", marked).lstrip())
        is_task = section.kind != "answer" and section.name != "social"
        if rng.random() < DISFLUENCY_RATE:
            marked = self._insert_disfluency(marked, rng)
        allows_filler = section.kind == "request" and section.name in TASK_INTENTS
        if allows_filler and rng.random() < LEAD_IN_RATE:
            marked = self._expand((ListReference("lead_in"), " "), rng, {}) + marked
        elif rng.random() < OPENER_RATE:
            marked = self._expand((ListReference("opener" if is_task else "hesitation"), " "), rng, {}) + marked
        if allows_filler and rng.random() < TAIL_RATE:
            marked += self._expand((" ", ListReference("tail")), rng, {})
        elif is_task and rng.random() < CLOSER_RATE:
            marked += self._expand((" ", ListReference("closer")), rng, {})
        if rng.random() < PUNCTUATION_RATE:
            marked += "?" if is_question else rng.choice("....!")
        return marked

    def _insert_disfluency(self, marked: str, rng: Random) -> str:
        """Insert a hesitation or a repetition after a word outside the slots."""
        masked = _SLOT.sub(lambda slot: "#" * len(slot[0]), marked)
        words = list(re.finditer(r"(?<!\S)[a-zA-Z']+ ", masked))
        if not words:
            return marked
        word = rng.choice(words)
        extra = word[0] if rng.random() < 0.3 else self.sample_list("hesitation", rng) + " "
        return marked[: word.end()] + extra + marked[word.end() :]

    def _expand(
        self, template: Template, rng: Random, overrides: ListOverrides, labels: list[Label] | None = None
    ) -> str:
        """Return a random expansion of `template` with slot markers, and append its labels to `labels`."""
        parts = []
        for part in template:
            if isinstance(part, str):
                parts.append(part)
            elif isinstance(part, Choice):
                marked = self._expand(rng.choice(part.options), rng, overrides, labels)
                parts.append(marked.replace(f":{SLOT_SEPARATOR}", f":{part.role}{SLOT_SEPARATOR}"))
            elif isinstance(part, Label):
                if labels is not None:
                    labels.append(part)
            elif overrides.get(part.name):
                parts.append(rng.choice(overrides[part.name]))
            else:
                parts.append(self._expand(rng.choice(self._lists[part.name]), rng, overrides, labels).strip())
        return "".join(parts)


def _parse_marked_text(marked: str, intent: str) -> Sentence:
    marked = _SLOT.sub(lambda slot: f"{SLOT_OPEN}{slot[1]}{SLOT_SEPARATOR}{slot[2].strip()}{SLOT_CLOSE}", marked)
    marked = re.sub(r" (?=[,.?!])", "", " ".join(marked.split()))
    marked = _A_BEFORE_VOWEL.sub(r"\g<0>n", re.sub(",+", ",", marked))
    text, spans, position = "", [], 0
    for slot in _SLOT.finditer(marked):
        text += marked[position : slot.start()]
        if slot[2]:
            name, _, role = slot[1].partition(":")
            role = "" if role == UNKNOWN_VALUE else role or get_default_role(name, intent)
            spans.append(Span(name, slot[2], len(text), len(text) + len(slot[2]), role))
        text += slot[2]
        position = slot.end()
    return Sentence(text + marked[position:], intent, tuple(spans))


def load_phrases(extra: Sequence[Path] = ()) -> PhraseGenerator:
    """Load every .txt file under assets/phrases and the user's `extra` files. Raise CarAssistError if invalid."""
    lines = [line for path in sorted((ASSETS_DIRECTORY / "phrases").rglob("*.txt")) for line in parse_phrase_file(path)]
    for path in extra:
        user_lines = list(map(_adapt_user_line, parse_phrase_file(path)))
        if not user_lines:
            raise CarAssistError(f"{path} holds no phrases.")
        lines += user_lines
    _ListValidator(lines).validate()
    return PhraseGenerator(lines)


def _adapt_user_line(line: PhraseLine) -> PhraseLine:
    """Raise the weight of a user's line, and make its unwritten roles and labels unknown instead of the defaults."""
    unknown: Template = (*(Label(name, frozenset()) for name in LABEL_TYPES), Choice((line.template,), UNKNOWN_VALUE))
    template = line.template if line.section.kind == "list" else unknown
    return replace(line, template=template, weight=line.weight * USER_FILE_WEIGHT)


class _ListValidator:
    """Detects undefined lists, recursive lists and nested slots."""

    def __init__(self, lines: list[PhraseLine]) -> None:
        self.lines = lines
        self.lists: dict[str, list[PhraseLine]] = defaultdict(list)
        for line in lines:
            if line.section.kind == "list":
                self.lists[line.section.name].append(line)
        self.has_slot: dict[str, bool | None] = {}  # None while the list is being visited

    def validate(self) -> None:
        for line in self.lines:
            self._visit(line)

    def _visit(self, line: PhraseLine) -> bool:
        inside = found = False
        for part in _flatten_template(line.template):
            opens = isinstance(part, str) and part.startswith(SLOT_OPEN)
            if opens or (isinstance(part, ListReference) and self._visit_list(part.name, line)):
                if inside:
                    raise CarAssistError(f"{line.origin}: one slot is inside another.")
                found = True
            inside = opens or (inside and part != SLOT_CLOSE)
        return found

    def _visit_list(self, name: str, referrer: PhraseLine) -> bool:
        if name not in self.lists:
            raise CarAssistError(f"{referrer.origin}: there is no list called '{name}'.")
        if name not in self.has_slot:
            self.has_slot[name] = None
            self.has_slot[name] = sum(map(self._visit, self.lists[name])) > 0
        if self.has_slot[name] is None:
            raise CarAssistError(f"{referrer.origin}: the list '{name}' contains itself.")
        return bool(self.has_slot[name])


def _flatten_template(template: Template) -> Iterator[str | ListReference | Label]:
    for part in template:
        if isinstance(part, Choice):
            for option in part.options:
                yield from _flatten_template(option)
        else:
            yield part


def sample_next_intent(previous: str, rng: Random) -> str:
    return previous if previous in TASK_INTENTS and rng.random() < SAME_INTENT_RATE else rng.choice(TASK_INTENTS)


def _sample_multiple_requests(phrases: PhraseGenerator, intent: str, rng: Random) -> Sentence:
    draws = range(rng.choice((1, 1, 6, 20)))  # short requests are joined most often and are hardest to split
    sentence = _select_shortest(phrases.sample_request(intent, rng, plain=True) for _ in draws)
    if rng.random() < OUT_OF_SCOPE_RATE:
        unsupported = Sentence(phrases.sample_list("unserved", rng), "out_of_scope")
        # After "remind me to buy milk", "and call Ana" would be part of the reminder's title.
        is_first = intent == "reminder.add" or rng.random() < 0.5
        return (
            phrases.join_requests(unsupported, sentence, rng)
            if is_first
            else phrases.join_requests(sentence, unsupported, rng)
        )
    for _ in range(rng.choice((1, 1, 1, 1, 2))):
        following = sample_next_intent(sentence.intent, rng)
        additional = _select_shortest(
            phrases.sample_additional_request(following, sentence.intent, rng) for _ in draws[:3]
        )
        sentence = phrases.join_requests(sentence, additional, rng)
    return sentence


def _select_shortest(sentences: Iterable[Sentence]) -> Sentence:
    return min(sentences, key=lambda sentence: len(sentence.text.split()))


def generate_phrase_dialogues(phrases: PhraseGenerator, count: int, seed: int) -> list[Dialogue]:
    """Generate `count` single-turn dialogues. An intent's weight is its template count to the power 0.7."""
    rng = Random(seed)
    weights = [len(phrases.sections[Section("request", intent)]) ** 0.7 for intent in phrases.intents]
    dialogues = []
    for intent in rng.choices(phrases.intents, weights, k=count):
        is_multiple = intent in TASK_INTENTS and rng.random() < MULTI_REQUEST_RATE
        sentence = (
            _sample_multiple_requests(phrases, intent, rng) if is_multiple else phrases.sample_request(intent, rng)
        )
        dialogues.append(Dialogue("phrases", (replace(sentence.to_turn(), mode="a"),)))
    return dialogues
