"""Fuzzy and phonetic look-up of the words that occur in events."""

import sqlite3
from collections import defaultdict
from itertools import pairwise

from rapidfuzz import fuzz, process

from carassist.core.text import NAME_MATCH_THRESHOLD, compute_name_similarity, compute_phonetic_key, tokenize_name

_MAX_CANDIDATES = 6


class WordIndex:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._max_word_id = 0
        self._ids: dict[str, int] = {}
        self._words: dict[str, list[str]] = defaultdict(list)  # by initial sound
        self._phonetic_keys: dict[str, list[str]] = defaultdict(list)  # parallel to _words; computed lazily

    def find_similar_words(self, text: str) -> list[dict[str, int]]:
        """Return the similar stored words, with their ids, for each word of `text` that has any.

        Adjacent words are also joined and matched exactly. Only the first 12 words are used.
        """
        self._load_new_words()
        query_words = tokenize_name(text)[:12]
        groups = [self._find_similar(word) for word in dict.fromkeys(query_words)]
        groups += [{word: self._ids[word]} for word in map("".join, pairwise(query_words)) if word in self._ids]
        return [group for group in groups if group]

    def _find_similar(self, word: str) -> dict[str, int]:
        words, phonetic_keys = self._words[_get_initial_sound(word)], self._phonetic_keys[_get_initial_sound(word)]
        phonetic_keys += map(compute_phonetic_key, words[len(phonetic_keys) :])
        candidates = {
            words[index]
            for query, choices in ((word, words), (compute_phonetic_key(word), phonetic_keys))
            for _, _, index in process.extract(
                query, choices, scorer=fuzz.ratio, score_cutoff=70, limit=_MAX_CANDIDATES
            )
        }
        return {
            other: self._ids[other]
            for other in candidates
            if compute_name_similarity(word, other) >= NAME_MATCH_THRESHOLD
        }

    def _load_new_words(self) -> None:
        """Load the rows added since the last call. The `words` table is append-only."""
        for word_id, word in self._connection.execute("SELECT id, word FROM words WHERE id > ?", (self._max_word_id,)):
            self._ids[word], self._max_word_id = word_id, max(word_id, self._max_word_id)
            self._words[_get_initial_sound(word)].append(word)


def _get_initial_sound(word: str) -> str:
    return compute_phonetic_key(word[:2])[:1]
