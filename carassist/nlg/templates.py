"""Loads the response templates in `assets/patterns/` and renders a turn's messages within the reply word limit."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from carassist.core.resources import ASSETS_DIRECTORY
from carassist.nlg.formatting import capitalize_first, truncate_words
from carassist.nlg.message import ResponseMessage

MAX_REPLY_WORD_COUNT = 35
MAX_LIST_ITEM_COUNT = 3


@dataclass(frozen=True)
class ResponseTemplate:
    """One entry of a template file. The field names are the TOML keys, documented in `general.toml`."""

    text: str
    number: int | None = None  # the paper's response pattern, 1 to 5
    done: str = ""  # acknowledges a write; spoken only after the commit
    again: str = ""  # the text of a question when it is repeated after an interruption
    join: str = "and"
    optional: bool = False  # dropped first when the reply exceeds the word limit


@dataclass(frozen=True)
class ReplySegment:
    """A message of the reply, with its priority when the reply exceeds the word limit."""

    message: ResponseMessage
    is_essential: bool = False  # a question, or the read-back of a write
    is_reprompt: bool = False
    is_proactive: bool = False

    @property
    def is_optional(self) -> bool:
        return self.is_proactive or load_templates()[self.message.template_name].optional


@dataclass(frozen=True)
class Reply:
    """A rendered reply. `post_commit_text` may be spoken only after the turn's writes are committed."""

    pre_commit_text: str
    post_commit_text: str
    segments: tuple[ReplySegment, ...]  # the segments that were rendered
    item_limit: int  # the maximum number of items rendered per list
    deferred_messages: tuple[ResponseMessage, ...]  # rendered on a "more" request

    @property
    def text(self) -> str:
        return f"{self.pre_commit_text} {self.post_commit_text}".strip()


@cache
def load_templates() -> dict[str, ResponseTemplate]:
    """Return all templates, keyed by "table.name"."""
    return {
        f"{table_name}.{name}": ResponseTemplate(entry) if isinstance(entry, str) else ResponseTemplate(**entry)
        for path in sorted((ASSETS_DIRECTORY / "patterns").glob("*.toml"))
        for table_name, entries in tomllib.loads(path.read_text("utf-8")).items()
        for name, entry in entries.items()
    }


def get_done_text(message: ResponseMessage) -> str:
    """Return the words that acknowledge the write that `message` reads back, or ""."""
    templates = load_templates()
    if message.done_template_name:
        return templates[message.done_template_name].text
    return templates[message.template_name].done


def render_message(message: ResponseMessage, item_limit: int = MAX_LIST_ITEM_COUNT, is_reprompt: bool = False) -> str:
    """Render `message` with at most `item_limit` list items. `is_reprompt` selects the template's `again` text."""
    template = load_templates()[message.template_name]
    items, remaining_count = list(message.items[:item_limit]), len(message.items) - item_limit
    if remaining_count > 0:
        items.append(f"{remaining_count} more")
    if len(items) > 1:
        items[-1] = f"{'or' if is_reprompt else template.join} {items[-1]}"
    separator = "; " if any("," in item for item in items) else ", " if len(items) > 2 else " "
    format_string = template.again if is_reprompt and template.again else template.text
    return capitalize_first(format_string.format(**message.values, items=separator.join(items)))


def compose_reply(segments: Sequence[ReplySegment]) -> Reply:
    """Render `segments` within `MAX_REPLY_WORD_COUNT` words.

    To fit, shorten lists, then drop optional and proactive segments, then defer other non-essential ones to a "more"
    request.
    """
    kept_segments, deferred_messages = list(segments), list[ResponseMessage]()
    while True:
        for item_limit in range(MAX_LIST_ITEM_COUNT, 0, -1):
            reply = _render_reply(kept_segments, item_limit, deferred_messages)
            if len(reply.text.split()) <= MAX_REPLY_WORD_COUNT:
                return reply
            if item_limit == 2 and any(segment.is_optional and not segment.is_essential for segment in kept_segments):
                break
        droppable = [
            segment
            for segment in kept_segments
            if not segment.is_essential or load_templates()[segment.message.template_name].optional
        ]
        droppable = droppable or [segment for segment in kept_segments if segment.is_proactive]
        if not droppable or len(kept_segments) == 1:
            return _render_truncated_reply(kept_segments, deferred_messages)
        dropped_segment = next((segment for segment in droppable if segment.is_optional), droppable[-1])
        kept_segments.remove(dropped_segment)
        if not dropped_segment.is_optional:
            deferred_messages.insert(0, dropped_segment.message)


def _render_reply(
    segments: Sequence[ReplySegment], item_limit: int, deferred_messages: Sequence[ResponseMessage]
) -> Reply:
    pre_commit, post_commit = list[str](), list[str]()
    for segment in segments:
        (post_commit or pre_commit).append(render_message(segment.message, item_limit, segment.is_reprompt))
        if done_text := get_done_text(segment.message):
            post_commit.append(done_text)
    if deferred_messages:
        ends_with_question = bool(segments) and (post_commit or pre_commit)[-1].endswith("?")
        (post_commit or pre_commit).insert(
            len(post_commit or pre_commit) - ends_with_question, load_templates()["general.there_is_more"].text
        )
    overflow_messages = [
        ResponseMessage("general.rest", {}, segment.message.items[item_limit:])
        for segment in segments
        if segment.message.items[item_limit:]
    ]
    return Reply(
        " ".join(pre_commit),
        " ".join(post_commit),
        tuple(segments),
        item_limit,
        (*overflow_messages, *deferred_messages),
    )


def _render_truncated_reply(segments: Sequence[ReplySegment], deferred_messages: Sequence[ResponseMessage]) -> Reply:
    """Truncate titles and names once no segment can be dropped.

    Only an utterance with many writes can still exceed the limit.
    """
    for max_word_count in (5, 3, 2):
        reply = _render_reply(
            [replace(segment, message=_truncate_names(segment.message, max_word_count)) for segment in segments],
            1,
            deferred_messages,
        )
        if len(reply.text.split()) <= MAX_REPLY_WORD_COUNT:
            break
    return replace(reply, segments=tuple(segments))


def _truncate_names(message: ResponseMessage, max_word_count: int) -> ResponseMessage:
    names = {
        placeholder: truncate_words(str(message.values[placeholder]), max_word_count)
        for placeholder in ("title", "name")
        if placeholder in message.values
    }
    return replace(message, values={**message.values, **names})
