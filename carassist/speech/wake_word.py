"""Fuzzy detection of the wake phrase at the start of a transcript."""

import re
from itertools import combinations

from rapidfuzz import fuzz

from carassist.core.text import compute_phonetic_key, normalize_text

SIMILARITY_THRESHOLD = 0.86  # on spelling, or on the mean of spelling and phonetic similarity
GREETINGS = frozenset({"hey", "hi", "hello", "okay", "oh", "uh", "um", "and", "so", "yo"})
_WORD_PATTERN = re.compile(r"[\w'\u2019]+")


class WakePhrase:
    def __init__(self, phrase: str) -> None:
        self.text = "" if normalize_text(phrase) == "off" else normalize_text(phrase)
        self._letters = "".join(map(_normalize_word, self.text.split()))
        self.word_count = len(self.text.split())

    def __bool__(self) -> bool:
        return bool(self.text)

    def extract_request(self, transcript: str) -> str | None:
        """Return the possibly empty text after the wake phrase, or None if `transcript` does not start with it."""
        words = list(_WORD_PATTERN.finditer(transcript))[: self.word_count + 2]
        normalized = [_normalize_word(word[0]) for word in words]
        spans = combinations(range(len(words) + 1), 2)
        candidates = [(self._compute_similarity("".join(normalized[start:end])), -end, -start) for start, end in spans]
        similarity, end, start = max(candidates, default=(0, 0, 0))
        if not self or similarity < SIMILARITY_THRESHOLD or not GREETINGS.issuperset(normalized[:-start]):
            return None
        request = transcript[words[-end - 1].end() :].lstrip(" ,.!?:;-")
        after_repetition = self.extract_request(request)
        return request if after_repetition is None else after_repetition

    def _compute_similarity(self, letters: str) -> float:
        spelling = fuzz.ratio(letters, self._letters) / 100
        return max(
            spelling,
            0.5 * spelling + 0.5 * fuzz.ratio(compute_phonetic_key(letters), compute_phonetic_key(self._letters)) / 100,
        )


def _normalize_word(word: str) -> str:
    return "okay" if normalize_text(word) == "ok" else normalize_text(word)
