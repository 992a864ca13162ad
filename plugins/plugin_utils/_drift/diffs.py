"""From the diffs that modules return to one short unified diff without secrets."""

from __future__ import annotations

import difflib
import itertools
import json
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .redaction import HIDDEN, Secrets, is_secret_file

MAX_LINES, MAX_WIDTH = 200, 1000
MAX_COMPARED_LINES = 5000
_CONTEXT = 2
_NOT_SHOWN = {
    "dst_binary": "(binary content)",
    "src_binary": "(binary content)",
    "dst_larger": "(too large for Ansible's max_diff_size)",
    "src_larger": "(too large for Ansible's max_diff_size)",
}


class _Matcher(difflib.SequenceMatcher[str]):
    """Shuffled, repeating lines would take minutes. Past its budget it gives a longer diff, which is still right."""

    _lines_left = 10 * MAX_COMPARED_LINES

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        self._lines_left -= (ahi or 0) - alo
        return super().find_longest_match(alo, ahi, blo, bhi) if self._lines_left >= 0 else difflib.Match(alo, blo, 0)


def listed(diff: object) -> list[Mapping[str, Any]]:
    """Modules return one diff or a list of them."""
    return [each for each in (diff if isinstance(diff, list) else [diff]) if isinstance(each, Mapping) and each]


def diff_text(diffs: Sequence[Mapping[str, Any]], subject: str, secrets: Secrets) -> str:
    parts = [(diff, lines) for diff in diffs if (lines := _lines(diff, subject, secrets))]
    lines = []
    for diff, own in parts:
        if len(parts) > 1 and diff.get("before_header"):
            lines.append(secrets.in_prose(f"({diff['before_header']})"))
        lines += own
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [f"({len(lines) - MAX_LINES} more lines)"]
    return "\n".join(line if len(line) <= MAX_WIDTH else f"{line[:MAX_WIDTH]}..." for line in lines)


def changed_lines(text: str) -> tuple[str, ...]:
    """What is left of a diff without its context, which often differs between hosts that have the same change."""
    return tuple(line for line in text.split("\n") if not line.startswith((" ", "@@")))


def _lines(diff: Mapping[str, Any], subject: str, secrets: Secrets) -> list[str]:
    if notes := [note for key, note in _NOT_SHOWN.items() if key in diff]:
        return notes[:1]
    before, after, prepared = diff.get("before"), diff.get("after"), diff.get("prepared")
    if before == after and not prepared:
        return []
    path = str(diff.get("before_header") or subject).removesuffix(" (content)")
    holds_text = prepared or isinstance(before, str) or isinstance(after, str)
    if (holds_text and is_secret_file(path)) or (isinstance(after, str) and secrets.is_decrypted_file(after)):
        return ["(the content is secret)"]
    lines = list(_unified(_text(before), _text(after), secrets)) if before != after else []
    return lines + (_prepared(str(prepared), secrets) if prepared else [])


def _text(side: object) -> str:
    if isinstance(side, Mapping):
        pairs = sorted((str(key), value) for key, value in side.items())
        return "".join(f"{key}: {_value(value)}\n" for key, value in pairs)
    return "" if side is None else _value(side)


def _value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, default=str)


def _split(text: str) -> list[str]:
    return text.encode(errors="replace").decode().removesuffix("\n").split("\n") if text else []


def _unified(before: str, after: str, secrets: Secrets) -> Iterator[str]:
    old, new = _split(before), _split(after)
    if old == new:
        yield "(only the last line's end differs)"
        return
    if old and [line.rstrip("\r") for line in old] == [line.rstrip("\r") for line in new]:
        yield "(only the line ends differ)"
        return
    if max(len(old), len(new)) > MAX_COMPARED_LINES:
        yield f"(longer than the limit of {MAX_COMPARED_LINES:,} lines)"
        return
    old_shown, new_shown = secrets.in_lines(old), secrets.in_lines(new)
    secret_starts = {shown.partition(HIDDEN)[0] for shown in new_shown if HIDDEN in shown}
    for group in _Matcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@"
        for operation, old_start, old_end, new_start, new_end in group:
            if operation == "equal":
                pairs = zip(old_shown[old_start:old_end], new_shown[new_start:new_end], strict=True)
                yield from (f" {one if HIDDEN in one else other}" for one, other in pairs)
                continue
            added = new_shown[new_start:new_end]
            yield from (f"-{_without_old_secret(line, added, secret_starts)}" for line in old_shown[old_start:old_end])
            yield from (f"+{line}" for line in added)


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _without_old_secret(line: str, added: Sequence[str], secret_starts: set[str]) -> str:
    """No vault holds the secret that a new one replaces, so it is known only by its place."""
    alike = [start for start in secret_starts if start.strip() and line.startswith(start)]
    if alike:
        return min(alike, key=len) + HIDDEN
    starts = [each.partition(HIDDEN)[0] for each in added if HIDDEN in each]
    if not starts or not line.strip():
        return line
    return line[: max(_alike_for(start, line) for start in starts)] + HIDDEN


def _alike_for(one: str, other: str) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, one, other)))


def _prepared(text: str, secrets: Secrets) -> list[str]:
    lines = [line for line in _split(text) if not line.startswith(("--- ", "+++ "))]
    signs = [line[0] if line.startswith(("+", "-")) else "" for line in lines]
    shown = secrets.in_lines([line[len(sign) :] for sign, line in zip(signs, lines, strict=True)])
    added = [line for sign, line in zip(signs, shown, strict=True) if sign == "+" and HIDDEN in line]
    return [
        sign + (_without_old_secret(line, added, set()) if sign == "-" else line)
        for sign, line in zip(signs, shown, strict=True)
    ]
