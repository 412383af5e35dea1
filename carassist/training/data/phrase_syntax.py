"""Parser for phrase files. The format is described in assets/phrases/README.md."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from carassist.core.errors import CarAssistError
from carassist.domain.ontology import INTENTS, SLOTS, get_group
from carassist.domain.semantics import ATTRIBUTES, LABEL_TYPES, OPERATION, Role

# During expansion a slot is SLOT_OPEN name:role SLOT_SEPARATOR value SLOT_CLOSE, so text clean-up cannot shift its
# offsets. An empty role means the default.
SLOT_OPEN, SLOT_SEPARATOR, SLOT_CLOSE = "\x01", "\x02", "\x03"
UNKNOWN_VALUE = "?"
QUESTIONS = ("confirm", "choice", "anything", *SLOTS)
MAX_LINE_LENGTH = 2000
MAX_DEPTH = 20

_LABEL = re.compile(r"\{=[^{}]*\}")
_TOKEN = re.compile(_LABEL.pattern + r"|\\.|<[^<>]*>|\{[^\s{}]*\s*|[()\[\]|}<>]|[^\\()\[\]|{}<>]+")
_WEIGHT = re.compile(r"\s*([1-9]\d?)\*\s")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True, slots=True)
class ListReference:
    name: str


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple[Template, ...]
    role: str = ""  # for every span in the expansion that has none of its own


@dataclass(frozen=True, slots=True)
class Label:
    name: str  # a key of LABEL_TYPES
    values: frozenset[str]  # any of these is correct; empty when unknown


type Template = tuple[str | ListReference | Choice | Label, ...]


@dataclass(frozen=True)
class Section:
    """A parsed heading. `name` is a list name, an intent, or the question being answered."""

    kind: Literal["list", "request", "after", "answer"]
    name: str
    context: str = ""  # "after": the previous intent; "answer": the pending task's intent, or empty


@dataclass(frozen=True)
class PhraseLine:
    section: Section
    template: Template
    weight: int
    origin: str  # file and line number, for errors


def parse_phrase_file(path: Path) -> Iterator[PhraseLine]:
    sections: list[Section] = []
    heading_labels: Template = ()
    for line_number, raw in enumerate(_read_text(path).splitlines(), 1):
        line, origin = raw.strip(), f"{path}, line {line_number}"
        if not line or line.startswith("#"):
            continue
        try:
            if line.startswith("=="):
                heading_labels = tuple(map(_parse_label, _LABEL.findall(line)))
                sections = _parse_heading(_LABEL.sub(" ", line).strip("= \t").lower().replace(",", " ").split())
                continue
            if not sections:
                raise ValueError("a phrase needs a heading above it, such as '== weather.query'")
            weight, templates = _parse_line(line)
        except ValueError as error:
            raise CarAssistError(f"{origin}: {error}.") from None
        yield from (
            PhraseLine(section, heading_labels + template, weight, origin)
            for section in sections
            for template in templates
        )


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except OSError as error:
        raise CarAssistError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise CarAssistError(f"{path} is not UTF-8 text; save it as UTF-8.") from None


def _parse_heading(words: list[str]) -> list[Section]:
    match words:
        case ["list", name]:
            return [Section("list", name)]
        case ["answer", "to", question, *_] if question not in QUESTIONS:
            raise ValueError(f"'{question}' is not a slot, 'confirm', 'choice' or 'anything'")
        case ["answer", "to", question]:
            return [Section("answer", question)]
        case ["answer", "to", question, "in", *tasks] if tasks:
            return [Section("answer", question, task) for task in _expand_intents(tasks)]
        case [intent] if intent in INTENTS:
            return [Section("request", intent)]
        case [intent, "after", *previous_intents] if intent in INTENTS and previous_intents:
            return [Section("after", intent, previous) for previous in _expand_intents(previous_intents)]
    raise ValueError(f"'{' '.join(words)}' is not a heading; use 'list NAME' or one of {', '.join(INTENTS)}")


def _expand_intents(names: list[str]) -> Iterator[str]:
    for name in names:
        matching = [intent for intent in INTENTS if name in (intent, get_group(intent))]
        if not matching:
            raise ValueError(f"'{name}' is not an intent")
        yield from matching


def _parse_line(line: str) -> tuple[int, tuple[Template, ...]]:
    if len(line) > MAX_LINE_LENGTH:
        raise ValueError(f"the line is longer than {MAX_LINE_LENGTH} characters; it has {len(line)}")
    if re.search(r"[\x00-\x08]", line):
        raise ValueError("the line contains control characters")
    weight = _WEIGHT.match(line)
    templates = _parse_alternatives(iter(_TOKEN.findall(line[weight.end() :] if weight else line)), "", 0)
    if not all(any(map(_has_words, template)) for template in templates):
        raise ValueError("an alternative next to '|' is empty")
    return int(weight[1]) if weight else 1, templates


def _has_words(part: str | ListReference | Choice | Label) -> bool:
    return bool(part.strip()) if isinstance(part, str) else not isinstance(part, Label)


def _parse_label(token: str) -> Label:
    """Parse `{=extend}`, `{=scope.series/all_matches}` or `{=scope.?}`."""
    name, _, written = token[2:-1].strip().lower().rpartition(".")
    name = name or OPERATION
    if name not in LABEL_TYPES:
        raise ValueError(f"'{name}' is not an attribute; use one of {', '.join(ATTRIBUTES)}")
    return Label(name, frozenset(() if written == UNKNOWN_VALUE else _parse_values(written, name, LABEL_TYPES[name])))


def _parse_role(written: str) -> str:
    """Return `value/current` in the form of Span.role."""
    return written if written in ("", UNKNOWN_VALUE) else "|".join(_parse_values(written, "role", Role))


def _parse_values(written: str, name: str, value_type: type[StrEnum]) -> list[str]:
    values = [value.strip() for value in written.split("/")]
    for value in values:
        if value not in value_type:
            raise ValueError(f"'{value}' is not a value of {name}; use one of {', '.join(value_type)}")
    return values


def _parse_alternatives(tokens: Iterator[str], closer: str, depth: int) -> tuple[Template, ...]:
    """Parse `|`-separated alternatives up to `closer`, or to the end of the line if `closer` is empty."""
    if depth > MAX_DEPTH:
        raise ValueError(f"brackets are nested more than {MAX_DEPTH} deep")
    options: list[list[str | ListReference | Choice | Label]] = [[]]
    for token in tokens:
        if token == closer:
            return tuple(map(tuple, options))
        if token == "|":
            options.append([])
        elif _LABEL.fullmatch(token):
            options[-1].append(_parse_label(token))
        elif token[0] in _CLOSERS:
            options[-1] += _build_bracket_template(token, _parse_alternatives(tokens, _CLOSERS[token[0]], depth + 1))
        elif token in ")]}<>":
            raise ValueError(f"'{token}' is unmatched; write '\\{token}' for the character itself")
        elif token[0] == "<":
            name, _, role = token[1:-1].strip().lower().partition(":")
            options[-1].append(Choice(((ListReference(name),),), _parse_role(role)) if role else ListReference(name))
        else:
            options[-1].append(token.removeprefix("\\"))
    if closer:
        raise ValueError(f"a '{closer}' is missing")
    return tuple(map(tuple, options))


def _build_bracket_template(opener: str, options: tuple[Template, ...]) -> Template:
    if opener == "(":
        return (Choice(options),)
    if opener == "[":
        return (Choice(((), (Choice(options),))),)
    slot, _, role = opener[1:].strip().lower().partition(":")
    if slot not in SLOTS:
        raise ValueError(f"'{slot}' is not a slot")
    if options == ((),):
        raise ValueError(f"the slot '{slot}' has no words")
    return (f"{SLOT_OPEN}{slot}:{_parse_role(role)}{SLOT_SEPARATOR}", Choice(options), SLOT_CLOSE)
