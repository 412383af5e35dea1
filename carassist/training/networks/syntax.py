"""Part-of-speech and chunk features for the paper's tagger.

NLTK's trained tagger needs a download that may be unavailable, and no training corpus has part-of-speech labels. Tags
therefore come from a function-word lexicon and suffix rules, and chunks from a small grammar.
"""

from functools import lru_cache

from nltk import RegexpParser, RegexpTagger, UnigramTagger
from nltk.chunk import tree2conlltags

_FUNCTION_WORDS = {
    "DT": "a an the this that these those any some every all each no another",
    "IN": "at in on for of from by about near with after before until between around during if than over",
    "TO": "to",
    "CC": "and or but",
    "PRP": "i me you it we us they them he him she",
    "PRP$": "my your our his her their its",
    "MD": "will would can could should shall may might must",
    "WP": "what what's when where where's who which how how's why",
    "RB": "not there here now then please also just again",
    "UH": "yes yeah ok okay hello hi thanks um uh",
    "JJ": "next last open free far long hot cold good other",
    "CD": "one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty",
    "VB": "is are was be do does did have has get go need want find tell show set add book make take remind "
    "cancel delete move change call check give leave drive",
}
_SUFFIX_TAGS = [(r"\d", "CD"), (r".*ing$", "VBG"), (r".*ed$", "VBD"), (r".*est$", "JJS"), (r".*ly$", "RB"),
            (r".*'s$", "POS"), (r".*s$", "NNS"), (r".*", "NN")]  # fmt: skip
PARTS_OF_SPEECH = (*dict.fromkeys([*_FUNCTION_WORDS, *(tag for _, tag in _SUFFIX_TAGS)]),)
CHUNKS = ("O", "B-NP", "I-NP", "B-VP", "I-VP", "B-PP", "I-PP")

_TAGGER = UnigramTagger(
    model={word: tag for tag, words in _FUNCTION_WORDS.items() for word in words.split()},
    backoff=RegexpTagger(_SUFFIX_TAGS),
)
_CHUNKER = RegexpParser(
    r"""
    NP: {<DT|PRP\$>?<JJ.*|CD|POS>*<NN.*|CD>+}
        {<PRP>}
    VP: {<MD>?<VB.*>+}
    PP: {<IN|TO>+}
    """
)


@lru_cache(maxsize=100_000)
def compute_syntax_features(words: tuple[str, ...]) -> tuple[list[int], list[int]]:
    """Return each word's index in PARTS_OF_SPEECH and in CHUNKS."""
    annotations = tree2conlltags(_CHUNKER.parse(_TAGGER.tag(list(words)))) if words else []
    return [PARTS_OF_SPEECH.index(tag) for _, tag, _ in annotations], [
        CHUNKS.index(chunk) for _, _, chunk in annotations
    ]
