"""Editing the Features of node lines in slurm.conf, and nothing else in it.

Slurm forgets at each reconfigure what scontrol set, and holds the queued jobs that asked for it. It also refuses a
second line for a node, so a feature lasts only on the node's own line.
"""

from __future__ import annotations

import glob
import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from .._host.changes import Change
from .._managers.hostlists import expand, fold
from .._resources.errors import BadInputError
from .site_files import plan_edit, read_text

#: From a node's name and its features now, its features as they should be.
Revise = Callable[[str, Sequence[str]], Sequence[str]]

_CONTINUATION = r"\\[ \t]*(?:#[^\n]*)?\r?\n"
_LINE = re.compile(rf"(?P<body>(?:{_CONTINUATION}|\\.|[^#\n])*?)(?P<end>[ \t\r]*(?:#[^\n]*)?(?:\n|\Z))")
_GAP = rf"(?:\s|{_CONTINUATION})"
_PAIR = re.compile(rf'{_GAP}*(?P<key>\w+)\s*=[ \t]*(?P<value>"[^"]*"|(?:(?!{_CONTINUATION})\S)*)')
_INCLUDE = re.compile(r"\s*include\s+(\S+)", re.IGNORECASE)
_BARE_RETURN = re.compile(r"\r[ \t]*\S")
_PER_NODE = ("nodename", "nodehostname", "nodeaddr", "bcastaddr", "port")
_FEATURES = ("feature", "features")
_MAX_DEPTH = 20


def _pairs(body: str) -> dict[str, re.Match[str]]:
    pairs, position = {}, 0
    while pair := _PAIR.match(body, position):
        pairs[pair["key"].lower()], position = pair, pair.end()
    if not re.fullmatch(f"{_GAP}*", body[position:]):
        raise ValueError(f"expected Key=value, but found {body[position:].strip()[:40]!r}")
    return pairs


def _value(pair: re.Match[str]) -> str:
    return pair["value"].strip('"')


def _per_node_values(pairs: dict[str, re.Match[str]], count: int) -> dict[str, list[str]]:
    """The lists that have to be cut along with the names. One value for all nodes stays as it is."""
    lists = {}
    for key in pairs.keys() & _PER_NODE:
        value = _value(pairs[key])
        values = expand(f"[{value}]" if key == "port" and "[" not in value else value)
        if 1 < len(values) < count:
            raise ValueError(f"expected one {pairs[key]['key']} or {count}, but found {len(values)}")
        if len(values) > 1:
            lists[key] = values
    return lists


def _rewritten(body: str, pairs: dict[str, re.Match[str]], values: dict[str, str], features: str | None) -> str:
    """`features` of None leaves the key out."""
    edits = [(*pairs[key].span("value"), value) for key, value in values.items()]
    if written := next((pairs[key] for key in _FEATURES if key in pairs), None):
        quoted = f'"{features}"' if written["value"].startswith('"') or not features else features
        edits.append((*written.span(), "") if features is None else (*written.span("value"), quoted))
    elif features is not None:
        edits.append((len(body), len(body), f" Features={features}"))
    for start, end, text in sorted(edits, reverse=True):
        body = body[:start] + text + body[end:]
    return body


class FeatureEditor:
    """Reads the files in Slurm's order, since NodeName=DEFAULT holds for the lines after it."""

    def __init__(self, main: Path, revise: Revise) -> None:
        self.changes: list[Change] = []
        self.nodes: set[str] = set()
        self._directory, self._revise = main.parent, revise
        self._cluster = ""
        self._default: tuple[str, ...] = ()
        self._edit_file(main, 0)

    def _edit_file(self, path: Path, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise BadInputError(f"{path}: Include is nested more than {_MAX_DEPTH} deep; does a file include itself?")
        before, after, old, new = read_text(path), [], "", ""
        if bare := _BARE_RETURN.search(before):
            number = before.count("\n", 0, bare.start()) + 1
            raise BadInputError(f"{path}:{number}: a line ends in CR alone, which Slurm reads past; save it with LF")
        for line in _LINE.finditer(before):
            try:
                text = self._edit_line(line["body"], line["end"], depth)
            except ValueError as error:
                number = before.count("\n", 0, line.start()) + 1
                raise BadInputError(f"{path}:{number}: {error}") from None
            after.append(text)
            if text != line[0]:  # the diff shows no other lines, since some hold passwords
                old, new = old + line[0], new + text
        self.changes += plan_edit(path, before, "".join(after), (old, new))

    def _edit_line(self, body: str, end: str, depth: int) -> str:
        first = _PAIR.match(body)
        key = first["key"].lower() if first else ""
        if included := _INCLUDE.match(body):
            path = self._directory / included[1].replace("%c", self._cluster)
            for each in sorted(glob.glob(str(path))) if "*" in path.name else [str(path)]:
                self._edit_file(Path(each), depth + 1)
        elif first and key == "clustername":
            self._cluster = _value(first).lower()
        elif key == "nodename":
            return ("\r\n" if end.endswith("\r\n") else "\n").join(self._node_lines(body)) + end
        return body + end

    def _node_lines(self, body: str) -> list[str]:
        pairs = _pairs(body)
        written = [_value(pairs[key]) for key in _FEATURES if key in pairs]
        features = tuple(filter(None, written[0].split(","))) if written else self._default
        if _value(pairs["nodename"]).upper() == "DEFAULT":
            self._default = features
            return [body]
        names = expand(_value(pairs["nodename"]))
        self.nodes.update(names)
        wanted = [tuple(self._revise(name, features)) for name in names]
        if set(wanted) == {features}:
            return [body]
        lists = _per_node_values(pairs, len(names)) if len(set(wanted)) > 1 else {}
        lines, start = [], 0
        # Only neighbours share a line, so that Slurm's order of nodes stays.
        for revised, run in itertools.groupby(wanted):
            stop = start + len(list(run))
            values = {key: fold(each[start:stop]) for key, each in lists.items()}
            lines.append(_rewritten(body, pairs, values, None if revised == self._default else ",".join(revised)))
            start = stop
        return lines
