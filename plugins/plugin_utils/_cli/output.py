"""Tables for people, JSON for programs, and progress on standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence

from ...module_utils._resources.tables import counted, printable, table

__all__ = ["counted", "print_json", "print_table", "printable", "say"]


def say(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """A list gets one line for each item, which suits grep and is five times as fast as indenting."""
    if isinstance(value, list) and value:
        print("[", ",\n".join(f"  {json.dumps(item)}" for item in value), "]", sep="\n")
    else:
        print(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(table(headings, rows))
