"""The dark and light themes, and the color of each slot group."""

from textual.theme import Theme

from carassist.domain.ontology import get_group

_SLOT_COLORS = {
    "when": "$warning",
    "where": "$success",
    "what": "$secondary",
    "who": "$accent",
    "weather": "$primary",
    "ask": "$error",
}

DARK_THEME = Theme(
    name="dark",
    dark=True,
    background="#0e141b",
    surface="#151e28",
    panel="#1c2834",
    foreground="#dce5ee",
    primary="#5cb8ff",
    secondary="#c7a2ff",
    accent="#ff9ecb",
    success="#5fd7a0",
    warning="#ffc55c",
    error="#ff8a7a",
    variables={"muted": "#8496a9", "rule": "#2c3b4b", "footer-key-foreground": "#5cb8ff"},
)
LIGHT_THEME = Theme(
    name="light",
    dark=False,
    background="#fbfcfd",
    surface="#eef2f6",
    panel="#e0e7ee",
    foreground="#1b2733",
    primary="#0a62b5",
    secondary="#7040c0",
    accent="#b02a72",
    success="#0b7548",
    warning="#935c00",
    error="#bb3520",
    variables={"muted": "#5b6b7c", "rule": "#c9d3dd", "footer-key-foreground": "#0a62b5"},
)


def get_slot_color(slot: str) -> str:
    return _SLOT_COLORS.get(get_group(slot), "$primary")
