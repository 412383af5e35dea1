"""Text normalization and fuzzy name matching that tolerates case, accents, plurals, spacing and homophones."""

import re
import unicodedata
from functools import lru_cache

from rapidfuzz import fuzz

NAME_MATCH_THRESHOLD = 0.78  # minimum similarity for two names to match
NAME_TIE_MARGIN = 0.04  # scores within this margin are tied and need disambiguation

_STOP_WORDS = frozenset({"a", "an", "the", "my", "our", "of", "and"})
_TRANSLITERATIONS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "æ": "ae", "œ": "oe", "&": " and "})
_PHONETIC_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        ("ph", "f"),
        ("(?<=[aeiou])gh|(?<=[a-z])h|^k(?=n)|^w(?=r)", ""),
        ("dg", "j"),
        ("c(?=[eiy])|z", "s"),
        ("c|q", "k"),
        ("x", "ks"),
        ("g(?=[ei])", "j"),
        ("(?<=[a-z])[aeiouyw]+|^[aeiouy]+", "a"),
        (r"([a-z])\1+", r"\1"),
        ("(?<=..)a$", ""),
    ]
]


def normalize_text(text: str) -> str:
    """Return `text` as space-separated lower-case words without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_TRANSLITERATIONS))
    unaccented = "".join(char for char in letters if not unicodedata.combining(char) and char not in "'\u2019")
    return " ".join(re.findall(r"[^\W_]+", unaccented))


@lru_cache(maxsize=8192)
def tokenize_name(text: str) -> tuple[str, ...]:
    """Return the normalized, singularized words of `text`. Stop words are dropped unless no other word remains."""
    words = normalize_text(text).split()
    return tuple(map(_singularize, [word for word in words if word not in _STOP_WORDS] or words))


@lru_cache(maxsize=8192)
def compute_phonetic_key(letters: str) -> str:
    """Return an approximate pronunciation of `letters` that is equal for most homophones."""
    for pattern, replacement in _PHONETIC_RULES:
        letters = pattern.sub(replacement, letters)
    return letters


def compute_name_similarity(query: str, name: str) -> float:
    """Return the similarity of `query` to `name`, from 0 to 1. A match on part of `name` scores at most 0.92."""
    query_tokens, words = tokenize_name(query), tokenize_name(name)
    if not query_tokens or not words:
        return 0.0
    full_score = _compute_token_similarity("".join(query_tokens), "".join(words))
    ngrams = (
        "".join(words[start : start + size])
        for size in range(1, len(query_tokens) + 2)
        for start in range(len(words) - size + 1)
    )
    ngram_score = max(_compute_token_similarity("".join(query_tokens), letters) for letters in ngrams)
    token_score = min(max(_compute_token_similarity(word, other) for other in words) for word in query_tokens)
    return max(full_score, 0.92 * max(ngram_score, token_score))


def _compute_token_similarity(first: str, second: str) -> float:
    if re.sub(r"\D", "", first) != re.sub(r"\D", "", second):
        return 0.0
    spelling_score = fuzz.ratio(first, second) / 100
    phonetic_score = fuzz.ratio(compute_phonetic_key(first), compute_phonetic_key(second)) / 100
    # Ignore the phonetic score when the spellings differ widely: "pottery" and "Petire".
    score = (
        max(spelling_score, 0.35 * spelling_score + 0.65 * phonetic_score) if spelling_score > 0.5 else spelling_score
    )
    # Penalize short words, where one edit gives a different word: "bank" and "band".
    return score**2 if min(len(first), len(second)) < 6 else score


def _singularize(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word
