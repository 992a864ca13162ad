"""Text for a terminal, as nacre and hvsh both print it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

_PLURALS = {"MiB": "MiB", "switch": "switches"}


def printable(text: str) -> str:
    """Control characters become spaces, so that text that others wrote cannot steer the terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or _PLURALS.get(one, one + 's')}"


def cell(value: object) -> str:
    if value in (None, "", []):
        return "-"
    return printable(", ".join(map(str, value)) if isinstance(value, list) else str(value))


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """One line for each row, never wrapped or cut."""
    lines = [[heading.upper() for heading in headings], *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
