"""Conditions on a place, such as diesel or free of charge, that are decided by its OpenStreetMap tags."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import translate
from functools import cache

from carassist.core.resources import ASSETS_DIRECTORY


@dataclass(frozen=True)
class Qualifier:
    """An entry of assets/qualifiers.toml, which documents the fields."""

    predicate: str
    phrases: tuple[str, ...]
    default_kind: str
    categories: frozenset[str]
    positive_patterns: tuple[str, ...]
    negative_patterns: tuple[str, ...]

    def evaluate_tags(self, tags: Iterable[str]) -> bool | None:
        """Return whether a place with the "key=value" `tags` qualifies, or None if they do not decide it."""
        if any(map(_compile_patterns(self.positive_patterns).match, tags)):
            return True
        return False if any(map(_compile_patterns(self.negative_patterns).match, tags)) else None


@cache
def load_qualifiers() -> tuple[Qualifier, ...]:
    entries = tomllib.loads((ASSETS_DIRECTORY / "qualifiers.toml").read_text("utf-8"))
    return tuple(
        Qualifier(
            predicate,
            tuple(entry["words"].split(", ")),
            entry.get("kind", ""),
            frozenset(entry.get("for", "").split()),
            tuple(entry["yes"].split()),
            tuple(entry["no"].split()),
        )
        for predicate, entry in entries.items()
    )


def select_qualifier_tags(tags: Mapping[str, str]) -> tuple[str, ...]:
    """Return the "key=value" form of the `tags` that decide any qualifier."""
    pairs = (f"{key}={' '.join(value.split())}" for key, value in tags.items())
    return tuple(filter(_compile_all_patterns().match, pairs))


@cache
def _compile_all_patterns() -> re.Pattern[str]:
    qualifiers = load_qualifiers()
    return _compile_patterns(
        tuple(pattern for item in qualifiers for pattern in (*item.positive_patterns, *item.negative_patterns))
    )


@cache
def _compile_patterns(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))
