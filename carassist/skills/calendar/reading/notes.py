"""Reads an event's description, or the line of it that answers a question."""

from carassist.core.names import compute_word_coverage, extract_title_keywords, split_sentences
from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.records import Occurrence
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion
from carassist.domain.time_spec import DAY
from carassist.nlg.events import format_event_time, format_title
from carassist.nlg.formatting import truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, create_result
from carassist.skills.calendar.reading.event_query import resolve_queried_event
from carassist.skills.resolution.event_matching import has_event_description
from carassist.skills.resolution.events import find_candidate_events, get_focused_event
from carassist.skills.resolution.geocoding import build_event_memory

_MIN_TOPIC_COVERAGE = 0.5  # the fraction of the topic's words that a line must have
_SEGMENT_WORD_COUNT = 22  # with the title, a segment fits in one reply
_MAX_SEGMENT_COUNT = 8


def answer_notes_query(request: Request, context: SkillContext) -> SkillResult:
    topic = request[Slot.TOPIC]
    event = _resolve_event(request.without_slots(Slot.TOPIC), topic, context)
    lines, title = get_note_lines(event, context), format_title(event.entry, 5)
    answers = _find_answer_lines(lines, topic) if topic else lines
    if answers:
        messages = create_note_messages("event.note_line" if topic else "event.notes", title, answers)
    elif lines:
        messages = [create_message("event.not_in_notes", title=title, topic=truncate_words(topic, 5))]
        messages += create_note_messages("event.notes", title, lines)
    else:
        messages = [create_message("event.no_notes", title=title, when=format_event_time(event.entry, context.today))]
    return create_result(
        messages[0],
        deferred_messages=tuple(messages[1:]),
        # A line that mentions the topic does not decide "is there a dog": it may say "no dog".
        facts={} if topic and lines else {Assertion.EXISTS: bool(lines)},
        memory_updates=build_event_memory(event, context),
    )


def get_note_lines(event: Occurrence, context: SkillContext) -> list[str]:
    """Return the lines and sentences of the event's whole description."""
    description = "" if context.pending_writes else context.store.calendar.get_description(event)
    return split_sentences(description or event.entry.topic)


def create_note_messages(template_name: str, title: str, lines: list[str]) -> list[ResponseMessage]:
    """Split `lines` into messages that each fit in one reply, at line boundaries where possible."""
    segments: list[list[str]] = []
    for words in map(str.split, lines):
        if segments and len(segments[-1]) + len(words) <= _SEGMENT_WORD_COUNT:
            segments[-1] += words
        else:
            segments += [
                words[index : index + _SEGMENT_WORD_COUNT] for index in range(0, len(words), _SEGMENT_WORD_COUNT)
            ]
    return [
        create_message("event.note_continued" if index else template_name, title=title, note=" ".join(words))
        for index, words in enumerate(segments[:_MAX_SEGMENT_COUNT])
    ]


def _resolve_event(request: Request, topic: str, context: SkillContext) -> Occurrence:
    """Return the named event. If none is named or focused, prefer today's first one whose notes have `topic`."""
    is_named = has_event_description(request) or request.has_slot(SlotGroup.PICK, SlotGroup.WHERE) or request.arguments
    if is_named or request.referent or request.time_spec.start_time:
        return resolve_queried_event(request, context)
    if request.time_spec:
        events = find_candidate_events(request, context, request.time_spec)
    elif event := get_focused_event(request, context):
        return event  # another event's gate code would be a wrong answer
    else:
        events = context.get_events(context.now, context.now + DAY) if topic else []
    for event in events:
        if (lines := get_note_lines(event, context)) and (not topic or _find_answer_lines(lines, topic)):
            return event
    return events[0] if events and request.time_spec else resolve_queried_event(request, context)


def _find_answer_lines(lines: list[str], topic: str) -> list[str]:
    keywords = extract_title_keywords(topic)
    scores = [compute_word_coverage(keywords, line) for line in lines]
    min_score = max((_MIN_TOPIC_COVERAGE, *scores))
    return [line for line, score in zip(lines, scores, strict=True) if score >= min_score]
