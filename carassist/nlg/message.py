"""A reply message before rendering."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class ResponseMessage:
    """A template name, its placeholder values and its list items. Items over the limit are deferred to "more"."""

    template_name: str
    values: Mapping[str, object]
    items: tuple[str, ...] = ()
    done_template_name: str = ""  # its text replaces the `done` text of `template_name`


def create_message(template_name: str, /, *items: str, **values: object) -> ResponseMessage:
    """Create a message with `items` for the template's `{items}` placeholder and `values` for the others."""
    return ResponseMessage(template_name, values, items)
