"""In-memory iCalendar components, and their stored form: one unfolded content line per text line.

Parameters and values are kept verbatim, so a line that is not edited is exported exactly as it was imported.

`reader` and `writer` convert files with the `icalendar` library. This module does not use it: the stored form is loaded
and edited at start-up and during turns, and importing `icalendar` takes over 100 ms. Its `Parameters` class also
rejects malformed parameters, such as an unescaped quote in CN, and rewrites valid ones.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

_STORED_LINE_PATTERN = re.compile(r'^([^;:\n]+)((?:"[^"\n]*"|[^":\n]+)*+):(.*)', re.MULTILINE)
_PARAMETER_PATTERN = re.compile(r';([^=;]+)=((?:"[^"]*"|[^";])*)')
_ESCAPE_PATTERN = re.compile(r"\\([\\;,:nN\"])")


class ContentLine(NamedTuple):
    name: str  # upper case
    value: str  # still escaped
    parameters: str = ""  # verbatim, with the leading semicolon

    def parse_parameters(self) -> Mapping[str, str]:
        """Return the unquoted parameter values by upper-case name."""
        return _parse_parameters(self.parameters)

    def get_parameter(self, name: str) -> str:
        """Return the value of the parameter `name`, or "" if it is absent."""
        return _parse_parameters(self.parameters).get(name, "") if self.parameters else ""

    def with_parameter(self, name: str, value: str) -> ContentLine:
        """Return a copy with the parameter `name` set to `value`, or removed if `value` is empty."""
        other_parameters = _PARAMETER_PATTERN.sub(
            lambda match: "" if match[1].strip().upper() == name else match[0], self.parameters
        )
        quoted = f'"{value}"' if re.search("[;:,]", value) else value
        return self._replace(parameters=f"{other_parameters};{name}={quoted}" if value else other_parameters)

    @property
    def text(self) -> str:
        """The value, unescaped as TEXT."""
        if "\\" not in self.value:
            return self.value
        return _ESCAPE_PATTERN.sub(lambda match: "\n" if match[1] in "nN" else match[1], self.value)


@lru_cache(maxsize=1024)  # most events of a calendar share their parameters
def _parse_parameters(parameters: str) -> Mapping[str, str]:
    return {name.strip().upper(): value.strip('"') for name, value in _PARAMETER_PATTERN.findall(parameters)}


def make_text_line(name: str, text: str) -> ContentLine:
    """Return a line whose value is `text` escaped as TEXT, with control characters replaced by spaces."""
    return ContentLine(name, re.sub(r"([\\;,])", r"\\\1", CONTROL_CHARACTERS.sub(" ", text)).replace("\n", "\\n"))


@dataclass
class Component:
    name: str
    lines: list[ContentLine] = field(default_factory=list)
    children: list[Component] = field(default_factory=list)

    def get_line(self, name: str) -> ContentLine | None:
        for line in self.lines:
            if line.name == name:
                return line
        return None

    def get_lines(self, name: str) -> list[ContentLine]:
        return [line for line in self.lines if line.name == name]

    def get_text(self, name: str) -> str:
        """Return the unescaped, stripped value of the first line called `name`, or "" if there is none."""
        line = self.get_line(name)
        return line.text.strip() if line else ""

    def has_value(self, name: str, expected: str) -> bool:
        """Return whether the property `name`, in upper case, equals `expected`."""
        return self.get_text(name).upper() == expected

    def set_line(self, line: ContentLine) -> None:
        """Replace all lines of the same name with `line`, at the position of the first, or append it."""
        position = next(
            (index for index, existing in enumerate(self.lines) if existing.name == line.name), len(self.lines)
        )
        self.remove_lines(line.name)
        self.lines.insert(position, line)

    def remove_lines(self, *names: str) -> None:
        self.lines = [line for line in self.lines if line.name not in names]

    def copy(self) -> Component:
        return Component(self.name, list(self.lines), [child.copy() for child in self.children])

    def iter_lines(self) -> Iterator[str]:
        """Yield the unfolded content lines from BEGIN to END."""
        yield f"BEGIN:{self.name}"
        yield from (f"{line.name}{line.parameters}:{line.value}" for line in self.lines)
        for child in self.children:
            yield from child.iter_lines()
        yield f"END:{self.name}"


def dump_components(components: Iterable[Component]) -> str:
    """Return the stored form of `components`: unfolded lines with no enclosing VCALENDAR."""
    return "\n".join(text for component in components for text in component.iter_lines())


def load_components(text: str) -> list[Component]:
    """Load the output of `dump_components`."""
    stack = [Component("")]
    for name, parameters, value in _STORED_LINE_PATTERN.findall(text):
        if name == "BEGIN":
            stack.append(Component(value))
            stack[-2].children.append(stack[-1])
        elif name == "END":
            stack.pop()
        else:
            stack[-1].lines.append(ContentLine(name, value, parameters))
    return stack[0].children
