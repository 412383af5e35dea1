"""The two safety rules that override the model: a call for help, and a tired driver."""

import re
from dataclasses import replace

from carassist.core.text import normalize_text
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.request import Request
from carassist.domain.semantics import Operation

_EMERGENCY_CALL_PATTERN = re.compile(
    r"\b(?:call|dial|phone|ring) (?:for |me )?(?:an |the )?"
    r"(?:9 ?1 ?1|999|112|nine (?:one one|eleven|nine nine)|one one two|ambulance|police|emergency services)\b"
)
_DROWSINESS_PATTERN = re.compile(
    r"\b(?:im|i am|i feel|i keep|ive been|i (?:nearly|almost|just|might)|feeling|getting)"
    r"(?: (?!not\b|no\b|never\b|he\b|she\b|they\b|\w+s\b)\w+){0,4}?"
    r" (?:asleep|sleepy|drowsy|doz(?:ing|ed?)|(?:nod(?:ding|ded)?|drift(?:ing|ed)?) off|"
    r"yawning|exhausted|tired(?! of))\b"
    r"|\b(?:cant|cannot|barely|hardly|struggling to) (?:keep my eyes open|(?:stay|keep) awake)\b"
)


def apply_backstops(text: str, request: Request) -> Request:
    """Return the safety request that `text` calls for, whatever the model predicted, or else `request`."""
    if request.mentions_slot(Slot.TITLE, Slot.NOTE) and (
        request.mentions_slot(SlotGroup.WHEN, Slot.NOTE) or request.intent == Intent.REMINDER_ADD
    ):
        return request  # "remind me to call the police about the bike"
    words = normalize_text(text)
    is_tagged = request.has_slot(Slot.ACT_EMERGENCY) and not request.mentions_slot(
        SlotGroup.WHAT, SlotGroup.WHEN, SlotGroup.WHERE, SlotGroup.ASK
    )
    if is_tagged or _EMERGENCY_CALL_PATTERN.search(words):
        return Request(Intent.OUT_OF_SCOPE, slots={Slot.ACT_EMERGENCY: (text,)})
    if not _DROWSINESS_PATTERN.search(words):
        return request
    if request.intent == Intent.PLACE_FIND:
        return replace(request, operation=Operation.REST)
    is_other_request = request.intent not in (Intent.OUT_OF_SCOPE, Intent.SOCIAL) and request.mentions_slot(
        SlotGroup.WHAT, SlotGroup.WHEN, SlotGroup.WHERE, SlotGroup.ASK
    )  # "I'm tired, take me home"
    return request if is_other_request else Request(Intent.PLACE_FIND, operation=Operation.REST)
