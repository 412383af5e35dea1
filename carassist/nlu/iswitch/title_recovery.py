"""Recover title words that the tagger narrowly left untagged, because a truncated title costs more than a long one."""

from collections.abc import Sequence

from carassist.core.names import is_generic_title
from carassist.domain.ontology import Intent, Slot
from carassist.domain.prediction import FloatArray
from carassist.nlu.coverage import get_untagged_content_words
from carassist.nlu.iswitch.tagger import NO_SLOT, TAGS

_TITLE_INDEX, _NO_SLOT_INDEX = TAGS.index(Slot.TITLE), TAGS.index(NO_SLOT)
# The minimum title probability of a recovered word, fitted on SMCalFlow.
_THRESHOLDS: dict[str, float] = {Intent.CALENDAR_ADD: 0.18, Intent.CALENDAR_CHANGE: 0.33, Intent.CALENDAR_CANCEL: 0.33}


def recover_title_words(words: Sequence[str], tags: FloatArray, intent: str) -> FloatArray:
    """Return `tags` with the title as the likeliest tag of each recovered word, at its unchanged probability.

    If no word is tagged as a title, any content word can be recovered. Otherwise only a neighbour of the title of a
    new event can, since an extra word in a lookup can prevent a match.
    """
    if intent not in _THRESHOLDS:
        return tags
    best_tags, recovered_tags = tags.argmax(axis=1), tags.copy()
    has_title = _TITLE_INDEX in best_tags
    for index, word in enumerate(words):
        if best_tags[index] != _NO_SLOT_INDEX or tags[index, _TITLE_INDEX] < _THRESHOLDS[intent]:
            continue
        extends_title = intent == Intent.CALENDAR_ADD and _TITLE_INDEX in best_tags[max(index - 1, 0) : index + 2]
        if (extends_title or not has_title) and get_untagged_content_words(word, ()) and not is_generic_title(word):
            recovered_tags[index] = 0.0
            recovered_tags[index, _TITLE_INDEX] = tags[index, _TITLE_INDEX]
    return recovered_tags
