"""Tokenization for the ISwitch encoder: lower-case words without punctuation, then WordPiece token ids."""

import re
from dataclasses import dataclass
from functools import lru_cache

from tokenizers import Tokenizer

_LETTERS = r"(?:[^\W_][\u0300-\u036f]*)+"  # includes combining accents
# Punctuation is excluded, so typed text and ASR transcripts give the same words.
WORD_PATTERN = re.compile(rf"{_LETTERS}(?:['\u2019:]{_LETTERS})*")
MAX_REPLY_TOKENS = 12  # the end of a reply contains its question; the tracker state covers the rest
_MAX_TOKENS_PER_WORD = 6
_MAX_UTTERANCE_TOKENS = 490  # the encoder has 512 positions


@dataclass(frozen=True)
class Word:
    """A lower-case word and its character offsets in the source text."""

    text: str
    start: int
    end: int


def split_words(text: str) -> list[Word]:
    return [Word(match[0].lower().replace("\u2019", "'"), *match.span()) for match in WORD_PATTERN.finditer(text)]


@dataclass(frozen=True)
class TokenizedTurn:
    """Encoder input: [CLS], the utterance, [SEP], and the last MAX_REPLY_TOKENS tokens of the previous reply."""

    ids: list[int]
    segments: list[int]  # 0 for utterance tokens, 1 for reply tokens
    word_starts: list[int]  # index of each word's first token; words past _MAX_UTTERANCE_TOKENS are omitted


class TurnTokenizer:
    def __init__(self, tokenizer_json: str) -> None:
        tokenizer = Tokenizer.from_str(tokenizer_json)
        tokenizer.padding = None
        tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        special_tokens = self._tokenizer.encode("[CLS] [SEP] [UNK]", add_special_tokens=False)
        self._cls_id, self._sep_id, self._unknown_id = special_tokens.ids
        self._encode_word = lru_cache(maxsize=20_000)(self._encode_word_uncached)

    def encode(self, words: list[Word], last_reply: str) -> TokenizedTurn:
        ids, word_starts = [self._cls_id], []
        for word in words:
            if len(ids) > _MAX_UTTERANCE_TOKENS:
                break
            word_starts.append(len(ids))
            ids += self._encode_word(word.text)
        ids.append(self._sep_id)
        reply_words = last_reply.split()[-MAX_REPLY_TOKENS:]
        reply_ids = [token_id for word in reply_words for token_id in self._encode_word(word)][-MAX_REPLY_TOKENS:]
        return TokenizedTurn(ids + reply_ids, [0] * len(ids) + [1] * len(reply_ids), word_starts)

    def _encode_word_uncached(self, word: str) -> list[int]:
        valid_utf8 = word.encode(errors="ignore").decode()  # drops lone surrogates
        ids = self._tokenizer.encode(valid_utf8, add_special_tokens=False).ids
        return ids[:_MAX_TOKENS_PER_WORD] or [self._unknown_id]
