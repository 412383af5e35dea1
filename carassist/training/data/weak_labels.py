"""Labelling functions for the question type and the tense, which no corpus labels. They return None when unsure."""

import re

from carassist.domain.semantics import QuestionType, Tense
from carassist.nlu.iswitch.tokenization import WORD_PATTERN

_OPENERS = re.compile(
    r"^(?:(?:um|uh|er|erm|ah|oh|hmm|hey|hi|hello|so|and|but|or|well|ok|okay|right|now|then|actually|sorry|wait|please"
    r"|also|just|yes|yeah|no|thanks|great|good|cool|alright|car|assistant) )+"
)
_WH = r"(?:what|whats|when|whens|where|wheres|who|whos|whose|whom|which|why|how|hows)"
_AUXILIARY = r"(?:is|isnt|are|arent|am|was|wasnt|were|will|wont|does|doesnt|did|didnt|should|shall|would|has|can|could)"
_SUBJECT = r"(?:i|im|we|it|its|you|they|he|she|the|my|our|this|that|there)"
_ASKING = r"(?:tell me|know|knowing|wonder|wondering|curious|check|see|find out|show me|look up|ask|confirm|idea)"
_COMMAND = (
    r"(?:get|have|see|hear|move|book|add|put|cancel|delete|remove|change|make|set|schedule|reschedule|push|shift|rename"
    r"|extend|shorten|swap|invite|avoid|try|do|skip|drop|stop|go)"
)
_PERMISSION = rf"\b(?:can|could|may|shall) (?:i|we) (?:please |just )?{_COMMAND}\b"
# The first pattern that matches decides.
_QUESTION_RULES = tuple(
    (re.compile(pattern), question_type)
    for pattern, question_type in (
        (r"\b(?:what|how) about\b|^what if\b|\bremind me (?:what|where|who|which|how|when)\b", None),
        (r"^why (?:dont|not)\b|\bremind (?:me|us) (?:to|that|about|at|on|in|tomorrow)\b", QuestionType.NONE),
        (rf"\b{_ASKING}(?: for me)? (?:if|whether)\b(?!.* or (?!not))", QuestionType.YES_NO),
        (rf"^(?:(?:at|on|in|for|to|from|by|with|until|about) )?(?!when {_SUBJECT}\b){_WH}\b", QuestionType.OPEN),
        (rf"\b{_ASKING}(?: please)? {_WH}\b", QuestionType.OPEN),
        (r"\b(?:whats|whens|wheres|whos|hows|how (?:long|far|many|much))\b", QuestionType.OPEN),
        (rf"\b{_WH} (?:{_AUXILIARY}|do|time)\b", QuestionType.OPEN),
        (rf"\b(?:can|could|would|will) you\b|{_PERMISSION}(?! (?:it|there)\b)|\bpossible to\b", QuestionType.NONE),
        (rf"{_PERMISSION}|\b{_WH}\b|\b(?:if|whether)\b.* or ", None),
        (rf"\b(?:{_AUXILIARY}|do|have) {_SUBJECT}\b.* or (?!not)", None),
        (rf"^(?:{_AUXILIARY}|any|anything|anyone|anybody)\b", QuestionType.YES_NO),
        (r"\b(?:do|dont|have|havent) (?:i|we|they)\b|^(?:do|have) you\b", QuestionType.YES_NO),
        (rf"\b(?:is|isnt|are|arent|was|will) (?:it|there|they)\b|\b{_AUXILIARY} (?:i|we)\b", QuestionType.YES_NO),
        (r"\b(?:right|correct)$|\bwhether\b| or |^(?:need|got|gonna|going|chance|still)\b", None),
    )
)
_TENSE_PATTERNS = {
    Tense.PAST: re.compile(r"\b(?:was(?! (?:just )?wondering)|wasnt|were|did|didnt|yesterday|ago|last time)\b"),
    Tense.PRESENT: re.compile(r"(?<!from )\bnow\b|\b(?:current|currently|at the moment|at present)\b"),
    Tense.FUTURE: re.compile(r"\b(?:will(?! you)|wont|itll|gonna|going to (?:be|get|rain|snow|have|need))\b"),
}
_PRESENT_WEATHER = re.compile(r"\b(?:outside|out there|is it \w+ing)$")


def label_question_type(text: str) -> QuestionType | None:
    words = _normalize_words(text)
    for pattern, question_type in _QUESTION_RULES:
        if pattern.search(words):
            return question_type
    return None if text.rstrip().endswith("?") else QuestionType.NONE


def label_tense(text: str) -> Tense | None:
    """Return the tense of a question. A command or statement with a tense marker, or with several, is unknown."""
    words = _normalize_words(text)
    tenses = [tense for tense, pattern in _TENSE_PATTERNS.items() if pattern.search(words)]
    if not tenses and _PRESENT_WEATHER.search(words):
        tenses = [Tense.PRESENT]
    if not tenses:
        return None if re.search(r"\b(?:outside|last|previous|been|is it \w+ing)\b", words) else Tense.UNSPECIFIED
    return tenses[0] if len(tenses) == 1 and label_question_type(text) != QuestionType.NONE else None


def _normalize_words(text: str) -> str:
    words = " ".join(WORD_PATTERN.findall(text.lower())).replace("\u2019", "'").replace("we're", "we are")
    return _OPENERS.sub("", words.replace("'", ""))
