"""Maps phrases to place types, using the vocabulary in assets/categories.toml."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from carassist.core.resources import ASSETS_DIRECTORY
from carassist.core.text import normalize_text, tokenize_name
from carassist.storage.places.qualifiers import Qualifier, load_qualifiers
from carassist.storage.places.terms import make_category_term, make_cuisine_term

Words = tuple[str, ...]
_MAX_PHRASE_WORDS = 5
_MAX_QUALIFIED_WORDS = 10  # the search over qualifiers is exponential in their number
_SHOP_NOUNS = ("shop", "store", "restaurant")
_QUALIFIED_NOUNS = frozenset({"station", "pump", "point", "garage"})  # the qualifier gives the kind: "LPG station"


@dataclass(frozen=True)
class PlaceType:
    """A searchable type of place, defined by map categories and cuisines."""

    label: str  # "gas station"
    plural: str
    categories: tuple[str, ...] = ()
    cuisines: tuple[str, ...] = ()
    is_generic: bool = False  # overridden by a more specific word: "Thai restaurant", "shoe shop"
    name_suffix_categories: tuple[str, ...] = ()  # extra categories that match after a proper name
    unmatched_text: str = ""  # words that are neither this type nor filler: "luigi" in "Luigi's Pizza"
    qualifiers: tuple[Qualifier, ...] = ()

    @property
    def is_full_match(self) -> bool:
        return not self.unmatched_text

    @property
    def terms(self) -> set[str]:
        return {*map(make_category_term, self.categories), *map(make_cuisine_term, self.cuisines)}


@dataclass(frozen=True)
class _Vocabulary:
    place_types: dict[Words, PlaceType]
    needs: dict[str, PlaceType]  # keyed by phrases that must match the whole text
    labels: dict[str, str]  # keyed by category
    filler: frozenset[str]


def find_place_type(text: str) -> PlaceType | None:
    """Return the place type mentioned anywhere in `text` with its qualifiers, or None."""
    return _find_qualified_type(_tokenize(text))


def is_qualifier_phrase(text: str) -> bool:
    """Return whether `text` is only a qualifier, such as "with wifi"."""
    return any(not _remove_filler(list(remainder)) for _, remainder in _iter_qualifiers(_tokenize(text)))


def is_shop_phrase(text: str) -> bool:
    """Return whether `text` is a short noun phrase for a kind of business, such as "fabric shop"."""
    words = normalize_text(text).split()
    return len(words) in (2, 3) and words[0] not in ("a", "an") and words[-1].removesuffix("s") in _SHOP_NOUNS


@lru_cache(maxsize=1024)
def _find_qualified_type(words: Words) -> PlaceType | None:
    for qualifier, remainder in _iter_qualifiers(words) if len(words) <= _MAX_QUALIFIED_WORDS else ():
        if qualifier.default_kind and _QUALIFIED_NOUNS.issuperset(_remove_filler(list(remainder))):
            remainder = _tokenize(qualifier.default_kind)
        place_type = _find_qualified_type(remainder)
        if place_type and (not qualifier.categories or qualifier.categories.intersection(place_type.categories)):
            return replace(place_type, qualifiers=(qualifier, *place_type.qualifiers))
    return _find_plain_type(words)


def _iter_qualifiers(words: Words) -> Iterator[tuple[Qualifier, Words]]:
    """Yield each qualifier in `words` with the other words, longest phrase first."""
    for size in range(min(len(words), _MAX_PHRASE_WORDS), 0, -1):
        for start in range(len(words) - size + 1):
            for qualifier in _index_qualifiers().get(words[start : start + size], ()):
                yield qualifier, words[:start] + words[start + size :]


@cache
def _index_qualifiers() -> dict[Words, list[Qualifier]]:
    index: dict[Words, list[Qualifier]] = {}
    for qualifier in load_qualifiers():
        for phrase in dict.fromkeys(map(_tokenize, qualifier.phrases)):
            index.setdefault(phrase, []).append(qualifier)
    return index


def _find_plain_type(words: Words) -> PlaceType | None:
    mentions = list(_iter_mentions(words))
    if not mentions:
        return None
    specific_mentions = [mention for mention in mentions if not mention[2].is_generic] or mentions
    _, end, place_type = specific_mentions[0]
    for next_start, next_end, next_type in specific_mentions[1:]:
        # The last of adjacent mentions wins: "hospital parking" is parking.
        if next_start == end and not (place_type.cuisines and not place_type.categories):
            end, place_type = next_end, next_type
    consumed_indices = {
        index for start, stop, other in mentions if _is_compatible(other, place_type) for index in range(start, stop)
    }
    return replace(
        place_type,
        unmatched_text=" ".join(
            _remove_filler([word for index, word in enumerate(words) if index not in consumed_indices])
        ),
    )


def find_place_type_for_need(text: str) -> PlaceType | None:
    """Return the place type for `text` that is known to be a need, not a name.

    "a flat" maps to a tire shop and "john" to a toilet.
    """
    return _load_vocabulary().needs.get(normalize_text(text))


def is_generic_phrase(text: str) -> bool:
    """Return whether `text` is only filler words or exactly one place type phrase."""
    return _tokenize(text) in _load_vocabulary().place_types or is_filler(text)


def is_filler(text: str) -> bool:
    return not _remove_filler([word for word in _tokenize(text) if word not in ("a", "an", "the", "and")])


def to_category_name(text: str) -> str:
    """Convert `text` to a snake_case category name, dropping filler words, "shop" and "store"."""
    return "_".join(word for word in _remove_filler(list(_tokenize(text))) if word not in ("shop", "store"))


def resolve_category(text: str) -> str:
    """Return the category for a user-supplied label, such as "fuel" for "Gas Station"."""
    category_name = "_".join(normalize_text(text).split())
    place_type = None if category_name in _load_vocabulary().labels else find_place_type(text)
    return (
        place_type.categories[0] if place_type and place_type.is_full_match and place_type.categories else category_name
    )


def get_category_label(category: str) -> str:
    return _load_vocabulary().labels.get(category) or category.replace("_", " ") or "place"


def pluralize(label: str) -> str:
    if label.endswith("y") and label[-2:-1] not in "aeiou":
        return label[:-1] + "ies"
    return label + ("es" if label.endswith(("s", "sh", "ch", "x")) else "s")


def _tokenize(text: str) -> Words:
    # Map "-ie" to "-y", so that "movie" and "smoothie" equal their singularized plurals.
    return tuple(word[:-2] + "y" if word.endswith("ie") else word for word in tokenize_name(text))


def _iter_mentions(words: Words) -> Iterator[tuple[int, int, PlaceType]]:
    start = 0
    while start < len(words):
        for end in range(min(len(words), start + _MAX_PHRASE_WORDS), start, -1):
            if place_type := _load_vocabulary().place_types.get(words[start:end]):
                yield start, end, place_type
                start = end - 1
                break
        start += 1


def _is_compatible(other: PlaceType, place_type: PlaceType) -> bool:
    same_family = bool(other.terms & place_type.terms) or bool(place_type.cuisines and "fast_food" in other.categories)
    return other.is_generic or same_family


def _remove_filler(words: list[str]) -> list[str]:
    return [word for word in words if word not in _load_vocabulary().filler]


@cache
def _load_vocabulary() -> _Vocabulary:
    data = tomllib.loads((ASSETS_DIRECTORY / "categories.toml").read_text("utf-8"))
    place_types: dict[Words, PlaceType] = {}
    needs: dict[str, PlaceType] = {}
    labels: dict[str, str] = {}
    for label, entry in data["kinds"].items():
        categories, cuisines, suffix_categories = (
            tuple(entry.get(key, "").split()) for key in ("is", "serves", "named")
        )
        plural = entry.get("plural", pluralize(label))
        place_type = PlaceType(label, plural, categories, cuisines, entry.get("broad", False), suffix_categories)
        place_types.update(
            {_tokenize(phrase): place_type for phrase in (label, place_type.plural, *entry["words"].split(","))}
        )
        needs.update({normalize_text(phrase): place_type for phrase in entry.get("alone", "").split(",") if phrase})
        if categories:
            labels.setdefault(categories[0], label)
    for cuisine, members in data["cuisines"].items():
        label = f"{cuisine} restaurant"
        place_types[_tokenize(cuisine)] = PlaceType(
            label, pluralize(label), cuisines=(cuisine.lower(), *members.split())
        )
    return _Vocabulary(place_types, needs, labels, frozenset(_tokenize(data["filler"])))
