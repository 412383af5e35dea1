"""Read SMCalFlow's records and parse their Lispress programs."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[()^]|[^\s()^"]+')
_NUMBER = re.compile(r"-?\d+(\.\d+)?L?")
_TRANSPARENT_FUNCTIONS = frozenset(
    {"Yield", "Execute", "extensionConstraint", "singleton", "QueryEventResponse.results", "intension", "longToNum"}
    | {f"{action}CommitEventWrapper" for action in ("Create", "Update", "Delete")}
)
_DETOKENIZATION = (
    (re.compile(r"(?<=\d) (st|nd|rd|th)\b", re.IGNORECASE), r"\1"),
    (re.compile(r"(?<=\d) ?([/:]) ?(?=\d)"), r"\1"),
    (re.compile(r'["“”]'), " "),
    (re.compile(r"[`\u2019]"), "'"),
    (re.compile(r"\s+"), " "),
)
_HELD_OUT_MODULUS = 10

CREATE, UPDATE, DELETE = (f"{action}PreflightEventWrapper" for action in ("Create", "Update", "Delete"))
REVISE = "ReviseConstraint"
EVENT_LOOKUPS = ("FindEventWrapperWithDefaults", "FindNumNextEvent", "FindLastEvent")


@dataclass(frozen=True)
class Call:
    """A function call. A literal has the name "string" or "number" and a `value`."""

    name: str
    arguments: tuple[Call, ...] = ()
    value: str = ""
    type_name: str = ""

    def walk(self) -> Iterator[Call]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    def find(self, *names: str) -> Call | None:
        """Return the first call in this tree with one of `names`."""
        return next((call for call in self.walk() if call.name in names), None)


@dataclass(frozen=True)
class AnnotatedTurn:
    index: int
    text: str
    program: Call


def read_records(directory: Path, held_out: bool) -> Iterator[list[AnnotatedTurn]]:
    """Yield the turns of each dialogue in the held-out tenth of the file, or in the rest."""
    for line in (directory / "train.jsonl").read_text(encoding="utf-8").split("\n"):
        record = json.loads(line) if line else None
        if record and _is_held_out(record["dialogue_id"]) == held_out:
            yield [
                AnnotatedTurn(
                    turn["turn_index"],
                    detokenize_text(turn["user_utterance"]["original_text"]),
                    parse_program(turn["lispress"]),
                )
                for turn in record["turns"]
            ]


def _is_held_out(dialogue_id: str) -> bool:
    """Skip the checksum's last decimal digit, by which the file itself was sampled."""
    return zlib.crc32(dialogue_id.encode()) // 10 % _HELD_OUT_MODULUS == 0


def detokenize_text(text: str) -> str:
    for pattern, replacement in _DETOKENIZATION:
        text = pattern.sub(replacement, text)
    return text.strip()


def parse_program(lispress: str) -> Call:
    """Parse `lispress`, with variables substituted and wrappers that carry no meaning removed."""
    tokens = _TOKEN.findall(lispress)[::-1]
    return _parse_expression(tokens, {}) if tokens else Call("")


def _parse_expression(tokens: list[str], variables: dict[str, Call]) -> Call:
    """Consume one expression from `tokens`, which is in reverse order."""
    token = tokens.pop()
    if token == "^":
        type_name = _parse_expression(tokens, variables).name
        return Call(_parse_expression(tokens, variables).name, type_name=type_name)
    if token.startswith('"'):
        return Call("string", value=detokenize_text(token[1:-1].replace("\\", "")))
    if _NUMBER.fullmatch(token):
        return Call("number", value=token.removesuffix("L"))
    if token != "(":
        return variables.get(token, Call(token))
    if tokens[-1] == "let":
        del tokens[-2:]
        while (variable := tokens.pop()) != ")":
            variables[variable] = _parse_expression(tokens, variables)
        tokens.append("Yield")
    items = []
    while tokens[-1] != ")":
        items.append(_parse_expression(tokens, variables))
    tokens.pop()
    head, *arguments = items or [Call("")]
    if head.name in _TRANSPARENT_FUNCTIONS and arguments:
        return arguments[-1]
    return Call(head.name, tuple(item for item in arguments if not item.name.startswith(":")), type_name=head.type_name)
