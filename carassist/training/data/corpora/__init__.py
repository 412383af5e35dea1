"""Readers for the six public corpora, with their labels mapped to our intents and slots."""

import zlib
from pathlib import Path
from typing import Literal

from carassist.core.errors import CarAssistError
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.corpora import clinc, kvret, massive, sgd, topv2
from carassist.training.data.corpora.implied_labels import add_implied_labels
from carassist.training.data.corpora.smcalflow import dialogues as smcalflow
from carassist.training.data.examples import Dialogue

Split = Literal["train", "validation", "dev"]
READERS = {
    "topv2": topv2.read_dialogues,
    "massive": massive.read_dialogues,
    "clinc150": clinc.read_dialogues,
    "kvret": kvret.read_dialogues,
    "sgd": sgd.read_dialogues,
    "smcalflow": smcalflow.read_dialogues,
}
_WITHOUT_DEV_SPLIT = ("smcalflow",)  # the reader holds out a tenth, which serves as both validation and dev
_VALIDATION_MODULUS = 20


def read_corpora(directory: Path, split: Split) -> list[Dialogue]:
    """Read `split` of every corpus in `directory`. "validation" is 5% of the train splits; "train" is the rest."""
    dialogues: list[Dialogue] = []
    for name, read_dialogues in READERS.items():
        has_dev_split = name not in _WITHOUT_DEV_SPLIT
        use_dev_split = split == "dev" if has_dev_split else split != "train"
        try:
            corpus_dialogues = list(read_dialogues(directory / name, use_dev_split))
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise CarAssistError(f"Cannot read the corpus in {directory / name}: {error}") from error
        if not corpus_dialogues:
            raise CarAssistError(f"There is no corpus in {directory / name}; docs/training.md says what goes there.")
        if has_dev_split and split != "dev":
            corpus_dialogues = [item for item in corpus_dialogues if _is_held_out(item) == (split == "validation")]
        dialogues += map(add_implied_labels, corpus_dialogues)
    return dialogues


def _is_held_out(dialogue: Dialogue) -> bool:
    """Split by a hash of the text, so that duplicate requests are always in the same split."""
    text = " ".join(word.text for turn in dialogue.turns[:2] for word in split_words(turn.text))
    return zlib.crc32(text.encode()) % _VALIDATION_MODULUS == 0
