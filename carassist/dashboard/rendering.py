"""Text, bar and sparkline rendering for the panels. Text is sanitized, and never parsed as markup."""

from collections.abc import Iterable, Sequence

from textual.content import Content

from carassist.core.terminal import sanitize_terminal_text

_SPARKLINE_LEVELS = "▁▂▃▄▅▆"  # lower than a full cell, so that adjacent rows do not touch


def render_text(text: str, style: str = "") -> Content:
    text = sanitize_terminal_text(text)
    return Content.styled(text, style) if style else Content(text)


def render_muted_text(text: str) -> Content:
    return render_text(text, "$muted")


def render_bar(fraction: float, width: int, color: str, threshold: float | None = None) -> Content:
    """Render a bar filled to `fraction`, with an optional marker at `threshold`. Both range from 0 to 1."""
    width = max(width, 1)
    filled_width = round(min(max(fraction, 0), 1) * width)
    bar = Content.assemble(("━" * filled_width, color), ("─" * (width - filled_width), "$rule"))
    if threshold is None:
        return bar
    index = min(int(threshold * width), width - 1)
    return Content.assemble(bar[:index], ("┃", "$foreground"), bar[index + 1 :])


def render_sparkline(fractions: Sequence[float], width: int, color: str) -> Content:
    """Render the last `width` values of `fractions`, one per column, right-aligned."""
    columns = [
        (_SPARKLINE_LEVELS[round(fraction * (len(_SPARKLINE_LEVELS) - 1))], color if fraction >= 0.1 else "$rule")
        for fraction in fractions[-width:]
    ]
    return Content.assemble(" " * (width - len(columns)), *columns)


def pack_lines(items: Iterable[Content], width: int, separator: str = "  ") -> list[Content]:
    """Join `items` with `separator`, starting a new line where `width` would be exceeded."""
    lines: list[Content] = []
    for item in items:
        if lines and lines[-1].cell_length + len(separator) + item.cell_length <= width:
            lines[-1] = Content.assemble(lines[-1], separator, item)
        else:
            lines.append(item)
    return lines


def wrap_text(text: str, width: int, prefix: Content | None = None, style: str = "") -> list[Content]:
    """Wrap `text` at word boundaries, with a hanging indent after `prefix`."""
    prefix = prefix or Content()
    lines = pack_lines((render_text(word, style) for word in text.split()), width - prefix.cell_length, " ")
    return [Content.assemble(" " * prefix.cell_length if index else prefix, line) for index, line in enumerate(lines)]
