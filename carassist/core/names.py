"""Resolves spoken names against event titles and people: generic nouns, spoken forms, similarity and meaning."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache

from carassist.core.resources import ASSETS_DIRECTORY
from carassist.core.text import (
    NAME_MATCH_THRESHOLD,
    NAME_TIE_MARGIN,
    compute_name_similarity,
    normalize_text,
    tokenize_name,
)

_MAX_NAME_LENGTH = 200
_GENERIC_EVENT_NOUNS = frozenset(
    tokenize_name(
        "appointment event meeting reminder thing plan booking entry one time schedule calendar playing seeing"
    )
)
# Words that users freely add to or omit from a title.
_OPTIONAL_TITLE_WORDS = _GENERIC_EVENT_NOUNS | frozenset(
    tokenize_name("class lesson session game match practice visit date trip call court pitch ground studio")
)
_STOP_NOUNS = frozenset(tokenize_name("visit stop job patient client customer delivery drop call"))
_PREPOSITIONS = frozenset(("with", "to", "at", "for", "in", "on"))
_ABBREVIATIONS = {
    "dr": "doctor",
    "gp": "doctor",
    "appt": "appointment",
    "mtg": "meeting",
    "dental": "dentist",
    "w": "with",
    "mr": "mister",
    "mrs": "missu",  # singularized, like every token
    "bday": "birthday",
}
_HONORIFICS = frozenset(("mister", "missu", "misse", "miss", "ms", "miz", "doctor", "professor", "prof"))
_SPELLED_LETTERS_PATTERN = re.compile(r"\b[a-z](?: [a-z]\b){2,}|\b[b-hj-z] [b-hj-z]\b")
_ONE_ON_ONE_PATTERN = re.compile(r"\b(?:(?:one|1) (?:on|to|2) (?:one|1)|1 1|1on1)s?\b")
_POSSESSIVE_PATTERN = re.compile(r"['\u2019]s?$", re.I)


@lru_cache(maxsize=8192)
def tokenize_title(title: str) -> tuple[str, ...]:
    """Return the words of `title` in a form that is equal for its written and spoken variants."""
    text = _ONE_ON_ONE_PATTERN.sub("oneonone", normalize_text(title[:_MAX_NAME_LENGTH]))
    text = _SPELLED_LETTERS_PATTERN.sub(lambda match: match[0].replace(" ", ""), text)
    return tuple(_ABBREVIATIONS.get(word, word) for word in tokenize_name(text))


def is_generic_title(title: str) -> bool:
    """Return whether `title` has only nouns that fit any event, such as "meeting". An empty `title` is generic."""
    return _GENERIC_EVENT_NOUNS.issuperset(tokenize_title(title))


def is_stop_title(title: str) -> bool:
    """Return whether `title` has only nouns that fit any stop of a working day, such as "visit"."""
    return (_GENERIC_EVENT_NOUNS | _STOP_NOUNS).issuperset(tokenize_title(title))


def extract_title_keywords(title: str) -> str:
    """Return the distinguishing words of `title`."""
    words = tokenize_title(title)
    content_words = [word for word in words if word not in _PREPOSITIONS]
    return " ".join([word for word in content_words if word not in _OPTIONAL_TITLE_WORDS] or content_words or words)


def get_search_terms(query: str) -> list[str]:
    """Return `query` and the other written forms of its words, for a search of the word index."""
    words = set(tokenize_title(query))
    abbreviations = {short for short, full in _ABBREVIATIONS.items() if full in words}
    return [query, *sorted((words | abbreviations) - set(tokenize_name(query)))]


@lru_cache(maxsize=8192)
def compute_spoken_similarity(query: str, name: str) -> float:
    """Return the similarity of `query` to `name` or a part of it, from 0 to 1, allowing for spoken forms."""
    return compute_name_similarity(" ".join(tokenize_title(query)), " ".join(tokenize_title(name)))


def matches_any_name(query: str, *names: str) -> bool:
    return any(compute_spoken_similarity(query, name) >= NAME_MATCH_THRESHOLD for name in names)


def find_best_name_matches(queries: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[int]:
    """Return the indexes of the `candidates`, each a list of names, that best match any of `queries`."""

    def score_name(query: str, name: str) -> float:
        keyword_score = compute_spoken_similarity(extract_title_keywords(query), extract_title_keywords(name))
        return keyword_score * (0.9 + 0.1 * compute_spoken_similarity(query, name))

    scores = [max((score_name(query, name) for query in queries for name in names), default=0) for names in candidates]
    min_score = max(NAME_MATCH_THRESHOLD, max(scores, default=0) - NAME_TIE_MARGIN)
    return [index for index, score in enumerate(scores) if score >= min_score]


def compute_title_similarity(query: str, title: str) -> float:
    """Return the similarity of two titles, from 0 to 1. "eye appointment" does not match "vet appointment"."""
    query_keywords, title_keywords = extract_title_keywords(query), extract_title_keywords(title)
    full_score = compute_spoken_similarity(query, title)
    return max(
        compute_spoken_similarity(query_keywords, title_keywords) * (0.95 + 0.05 * full_score),
        0.85 * compute_spoken_similarity(title_keywords, query_keywords),
        0.92 * (full_score >= 0.92),
    )


def compute_word_coverage(query: str, *names: str) -> float:
    """Return the fraction of the words of `query` that occur in any of `names`."""
    words = [word for word in tokenize_title(query) if word not in _PREPOSITIONS]
    return sum(matches_any_name(word, *names) for word in words) / len(words) if words else 0.0


def is_related_title(query: str, title: str) -> bool:
    """Return whether `query` is a synonym of `title` or names its category: "the game" for "Tennis"."""
    title_words, related_words = set(tokenize_title(title)), _load_related_words()
    return all(
        word in title_words or not title_words.isdisjoint(related_words.get(word, ()))
        for word in extract_title_keywords(query).split()
    )


def contains_last_word(query: str, name: str) -> bool:
    """Return whether `query` has the last word of `name` with the same spelling."""
    return normalize_text(name).split()[-1] in normalize_text(query).split()


def remove_honorifics(name: str) -> str:
    """Return "Jackson" for "Mr Jackson"."""
    words = name.split()
    return " ".join(words[1:] if len(words) > 1 and _HONORIFICS.issuperset(tokenize_title(words[0])) else words)


def is_name_in_title(name: str, title: str) -> bool:
    """Return whether `title` has the words of `name`, other than as a place: Boston is not in "Flight to Boston"."""
    name_words, words = tokenize_title(name), tokenize_title(title)
    return any(
        compute_name_similarity(" ".join(name_words), " ".join(words[index : index + len(name_words)])) >= 0.9
        and not (index and words[index - 1] in ("to", "from", "in", "about"))
        for index in range(len(words) - len(name_words) + 1)
    )


def is_favourites_label(label: str) -> bool:
    """Return whether `label` names the list of saved places instead of one place."""
    return {"favorite", "favourite", "saved", "place"} >= set(words := tokenize_name(label)) and words != ("place",)


def replace_name(title: str, old_name: str, new_name: str) -> str:
    """Return `title` with `new_name` for the words that match `old_name`, keeping a possessive."""
    words, size = title.split(), len(old_name.split())
    for index in range(len(words) - size + 1):
        candidate = " ".join(words[index : index + size])
        if matches_any_name(candidate, old_name) and matches_any_name(old_name, candidate):
            replacement = format_possessive(new_name) if _POSSESSIVE_PATTERN.search(candidate) else new_name
            return " ".join((*words[:index], replacement, *words[index + size :]))
    return title


def remove_name(title: str, name: str) -> str:
    """Return `title` without `name` in its "with" list: "Lunch with Ann and Raj" becomes "Lunch with Raj"."""
    head, _, tail = title.partition(" with ")
    members = split_names(tail)
    kept_members = [member for member in members if not matches_any_name(name, member)]
    if kept_members == members:
        return title
    return f"{head} with {' and '.join(kept_members)}" if kept_members else head


def replace_owner(title: str, owner: str) -> str:
    """Return `title` with the possessive of `owner` at its start, in place of any earlier one."""
    return f"{format_possessive(owner)} {re.sub(r"^.*?\w(?:['\u2019]s|s['\u2019]) ", '', title)}"


def format_possessive(name: str) -> str:
    """Return "Jack's" for "Jack" or "Jack's", and "James'" for "James"."""
    stem = _POSSESSIVE_PATTERN.sub("", name)
    return f"{stem}'" if stem.endswith("s") else f"{stem}'s"


def split_names(text: str) -> list[str]:
    """Return the members of a list of people: "Ann, Raj and Leo"."""
    return [name for name in re.split(r",? (?:and|&) |, ", text.strip(" ,")) if name]


def split_merged_names(name: str, people: Sequence[str]) -> list[str]:
    """Return the words of `name` if each is one of `people`, since a transcript has no commas, else `name` itself."""
    return name.split() if set(map(str.casefold, people)).issuperset(name.casefold().split()) else [name]


def split_sentences(text: str) -> list[str]:
    """Return the lines and sentences of `text`, each on one line and with closing punctuation."""
    parts = re.split(r"[\r\n]+|;\s+|(?<=[.!?])(?<!\b[MD]r\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bSt\.)\s+(?=[A-Z])", text)
    sentences = (" ".join(part.split()) for part in parts if any(map(str.isalnum, part)))
    return [sentence if sentence[-1] in ".!?" else f"{sentence}." for sentence in sentences]


def ends_with_word(title: str, word: str) -> bool:
    """Return whether the last word of `title` is `word` or its plural."""
    return tokenize_title(title)[-1:] == tokenize_title(word)


def remove_last_word(title: str, word: str) -> str:
    """Return `title` without a final `word`: "parking timer" becomes "parking"."""
    return title.rpartition(" ")[0] if ends_with_word(title, word) else title


def clean_title(title: str) -> str:
    """Return `title` without a leading "to" or article, enclosing quotes and the recognizer's unknown-word tokens."""
    title = " ".join(re.sub(r"\[?\bunk\b\]?", " ", title).split()).strip('"\u201c\u201d ')
    return re.sub(r"^(?:to|an?) (?=\S)| (?:with|for|about)$", "", title)


@cache
def _load_related_words() -> dict[str, frozenset[str]]:
    data = tomllib.loads((ASSETS_DIRECTORY / "event_meanings.toml").read_text("utf-8"))
    groups = [(group, group) for group in data["synonyms"]] + list(data["categories"].items())
    related_words: dict[str, frozenset[str]] = {}
    for names, members in groups:
        for word in tokenize_title(names):
            new_words = (token for member in members.split() for token in tokenize_title(member))
            related_words[word] = related_words.get(word, frozenset()).union(new_words)
    return related_words
