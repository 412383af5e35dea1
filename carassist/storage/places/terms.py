"""Index terms for places and for search queries.

A term's first character gives its type: `=` a full name, `-` one word, `~` the consonants of a name, a word or a word
pair, `#` a category, `+` a cuisine, and `*` any named place. Terms are stored, so changing them needs a migration.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, groupby

from carassist.core.text import compute_phonetic_key, normalize_text, tokenize_name
from carassist.domain.records import Place

ADDRESS, POSTCODE, STREET = "address", "postcode", "street"  # categories
TOWN_CATEGORIES = frozenset({"city", "town", "village", "suburb", "hamlet", "neighbourhood", "quarter"})
FOOD_CATEGORIES = frozenset({"restaurant", "fast_food", "cafe", "food_court", "ice_cream"})
NAMED_PLACE_TERM = "*"

_MAX_PAIRED_WORDS = 6  # per name
_CONSONANTS = "bdfgjklmnprstv"
_CONFUSABLE_CONSONANTS = dict(zip("bpdtgkvfmnlr", "pbtdkgfvnmrl", strict=True))
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
# Abbreviating makes "St" equal "Street" and reduces the weight of a suffix that two streets share.
_ABBREVIATIONS = {
    "street": "st", "saint": "st", "road": "rd", "avenue": "ave", "boulevard": "blvd", "drive": "dr", "doctor": "dr",
    "lane": "ln", "court": "ct", "highway": "hwy", "parkway": "pkwy", "square": "sq", "mount": "mt", "mister": "mr",
    "centre": "center", "theatre": "theater", "harbour": "harbor", "n": "and",
}  # fmt: skip
_ABBREVIATIONS |= {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split(), 1)}
_ABBREVIATIONS |= {"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th", "fifth": "5th", "sixth": "6th"}


@dataclass(frozen=True)
class Listing:
    """A place with its searchable aliases, extra categories and saved label."""

    place: Place
    aliases: tuple[str, ...] = ()
    extra_categories: tuple[str, ...] = ()  # such as "atm" for a bank
    label: str | None = None
    tags: tuple[str, ...] = ()  # the "key=value" tags that decide qualifiers

    @property
    def names(self) -> list[str]:
        return [name for name in (self.place.name, self.place.brand, self.label, *self.aliases) if name]

    @property
    def house_address(self) -> str:
        """The house number and street, or "" if the address has no number."""
        house = self.place.address.split(",")[0]
        return house if any(map(str.isdigit, house)) else ""


@lru_cache(maxsize=8192)
def abbreviate_name(name: str) -> str:
    """Return the canonical form of `name` that is used for indexing and comparison."""
    return " ".join(_ABBREVIATIONS.get(word, word) for word in normalize_text(name).split())


def tokenize_place_name(name: str) -> tuple[str, ...]:
    return tokenize_name(abbreviate_name(name))


def compute_index_terms(listing: Listing) -> set[str]:
    """Return every term under which `listing` is indexed."""
    place = listing.place
    if place.category in (ADDRESS, POSTCODE):
        return {make_full_name_term(tokenize_place_name(place.name)), make_category_term(place.category)}
    terms = {make_category_term(category) for category in (place.category, *listing.extra_categories)}
    for words in filter(None, map(tokenize_place_name, listing.names)):
        terms.update(
            [make_full_name_term(words), make_phonetic_term(words)],
            map(make_word_term, words),
            make_word_pair_terms(words),
        )
        terms.update(make_phonetic_term([word]) for word in words)
    # Also index the unabbreviated names, because a misrecognized "Court" is not abbreviated.
    terms.update(make_phonetic_term(tokenize_name(name)) for name in listing.names)
    brand = tokenize_place_name(place.brand)
    # Index brand prefixes, so that "Tesco" matches "Tesco Express".
    terms.update(make_full_name_term(brand[:word_count]) for word_count in range(1, len(brand)))
    if listing.house_address:
        terms.add(make_full_name_term(tokenize_place_name(listing.house_address)))
    if place.name:
        terms.add(NAMED_PLACE_TERM)
    terms.update(make_cuisine_term(cuisine) for cuisine in re.split("[;,]", place.cuisine) if cuisine.strip())
    if place.category in FOOD_CATEGORIES:  # infer the cuisine from the name: "Mario's Pizza"
        terms.update(map(make_cuisine_term, tokenize_name(place.name)))
    return terms


def make_category_term(category: str) -> str:
    return "#" + category


def make_cuisine_term(cuisine: str) -> str:
    return "+" + "".join(tokenize_name(cuisine))


def make_full_name_term(words: Sequence[str]) -> str:
    return "=" + "".join(words)


def make_word_term(word: str) -> str:
    return "-" + word


def make_phonetic_term(words: Sequence[str]) -> str:
    """Return a term that is equal for most homophones, ignoring spacing: "badge or fuel" and "Badger Fuel"."""
    return "~" + "".join(letter for letter, _ in groupby("".join(map(_compute_consonant_key, words))))


def make_word_pair_terms(words: Sequence[str]) -> Iterator[str]:
    return map(make_phonetic_term, combinations(words[:_MAX_PAIRED_WORDS], 2))


def make_confusable_terms(term: str) -> set[str]:
    """Return the variants of phonetic `term` with one consonant replaced by a similar one, such as b for p."""
    return {
        term[:index] + _CONFUSABLE_CONSONANTS[consonant] + term[index + 1 :]
        for index, consonant in enumerate(term)
        if consonant in _CONFUSABLE_CONSONANTS
    }


def make_single_edit_terms(term: str) -> set[str]:
    """Return the variants of phonetic `term` with one consonant inserted, deleted or substituted."""
    splits = [(term[:index], term[index:]) for index in range(1, len(term) + 1)]
    variants = {
        head + replacement + tail[skip:]
        for head, tail in splits
        for replacement in (*_CONSONANTS, "")
        for skip in (0, 1)
    }
    return variants - {term, "~"}


@lru_cache(maxsize=65536)
def _compute_consonant_key(word: str) -> str:
    return re.sub("[ahwy]", "", compute_phonetic_key(word))
