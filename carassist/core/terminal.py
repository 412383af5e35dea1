"""Sanitize untrusted text, such as imported event titles and place names, for display in a terminal."""

_REPLACEMENTS: dict[int, str] = {
    **{code: chr(0x2400 + code) for code in range(0x20)},  # the Unicode Control Pictures block
    **dict.fromkeys([*range(0x7F, 0xA0), *range(0xD800, 0xE000)], "\N{REPLACEMENT CHARACTER}"),
    **dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\N{REPLACEMENT CHARACTER}"),  # bidi controls
    **dict.fromkeys(map(ord, "\t\n\r\v\f\x85\u2028\u2029"), " "),
}


def sanitize_terminal_text(text: str) -> str:
    """Replace the control characters and line breaks in `text`, preserving its length."""
    return text.translate(_REPLACEMENTS)
