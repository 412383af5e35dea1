"""Rebuild the ASR language model from the corpora's train splits and the phrase templates.

python -m carassist.training.language_model CORPORA_DIRECTORY
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer

from carassist.speech.asr.language_model import (
    DEFAULT_LANGUAGE_MODEL_PATH,
    END_TOKEN,
    PUNCTUATION_TOKEN,
    START_TOKEN,
    TOKEN_BITS,
    pack_ngram_key,
)
from carassist.speech.asr.moonshine import REPOSITORY
from carassist.speech.downloads import ignore_progress
from carassist.training.data.corpora import read_corpora
from carassist.training.data.phrases import generate_phrase_dialogues, load_phrases

SYNTHETIC_PHRASE_COUNT = 30_000
DISCOUNT = 0.8
MIN_NGRAM_COUNT = 2  # rarer n-grams are pruned to keep the file small
_WORD = re.compile(r"[A-Za-z]+")


def apply_truecasing(sentences: list[str]) -> list[str]:
    """Give each word its most frequent mid-sentence casing, which is how the ASR model writes it."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        if not sentence.islower():
            for word in _WORD.findall(sentence)[1:]:
                forms[word.lower()][word] += 1
    most_common_forms = {word: counts.most_common(1)[0][0] for word, counts in forms.items()}
    recased = (
        _WORD.sub(lambda match: most_common_forms.get(match[0].lower(), match[0]), sentence) for sentence in sentences
    )
    return [sentence[:1].upper() + sentence[1:] for sentence in recased]


def build_case_folding_table(tokenizer: CompiledTokenizer) -> np.ndarray:
    """Return an array that maps each token id to its lower-case token id, or to the punctuation id."""
    vocabulary = tokenizer.get_vocab()
    folded = np.arange(1 << TOKEN_BITS)
    for text, token in vocabulary.items():
        folded[token] = PUNCTUATION_TOKEN if re.fullmatch(r'[.,?!;"-]+', text) else vocabulary.get(text.lower(), token)
    return folded


def write_model(path: Path, sentences: Iterable[str], tokenizer: CompiledTokenizer) -> None:
    folded = build_case_folding_table(tokenizer)
    counts: Counter[int] = Counter()
    for encoding in tokenizer.encode_batch(apply_truecasing(sorted(sentences)), add_special_tokens=False):
        tokens = (
            START_TOKEN,
            *(token for token in folded[encoding.ids].tolist() if token != PUNCTUATION_TOKEN),
            END_TOKEN,
        )
        counts.update(
            pack_ngram_key(tokens[index : index + size]) for size in (2, 3) for index in range(len(tokens) - size + 1)
        )
    keys = np.array(sorted(counts))
    ngram_counts = np.array([counts[key] for key in keys.tolist()])
    _, contexts = np.unique(keys >> TOKEN_BITS, return_inverse=True)
    probabilities = (ngram_counts - DISCOUNT) / (np.bincount(contexts, ngram_counts)[contexts] + 1)
    # As in Kneser-Ney smoothing, a unigram's probability is proportional to its number of distinct predecessors.
    unigrams = np.bincount(keys[keys < 1 << 2 * TOKEN_BITS] % (1 << TOKEN_BITS), minlength=1 << TOKEN_BITS) + 0.2
    is_kept = ngram_counts >= MIN_NGRAM_COUNT
    np.savez_compressed(
        path,
        folded=folded.astype(np.uint16),
        unigrams=(unigrams / unigrams.sum()).astype(np.float32),
        steps=np.diff(keys[is_kept], prepend=0),
        shares=probabilities[is_kept].astype(np.float16),
    )


def main(corpora_directory: Path) -> None:
    dialogues = read_corpora(corpora_directory, "train") + generate_phrase_dialogues(
        load_phrases(), SYNTHETIC_PHRASE_COUNT, seed=0
    )
    sentences = Counter(turn.text.strip() for dialogue in dialogues for turn in dialogue.turns if turn.complete)
    downsampled = (sentence for sentence, count in sentences.items() for _ in range(round(count**0.7)))
    tokenizer = Tokenizer.from_file(
        str(REPOSITORY.fetch_file("tokenizer.json", "Moonshine", ignore_progress))
    ).compile()
    write_model(DEFAULT_LANGUAGE_MODEL_PATH, downsampled, tokenizer)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
