"""Parsing what follows oarsub's -l."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from ...module_utils._resources.condition_parser import MAX_LENGTH, parse_condition
from ...module_utils._resources.conditions import Condition, Kind
from ...module_utils._resources.errors import BadInputError, ColumnError
from ...module_utils._resources.units import parse_duration
from .levels import MAX_GROUPS, check_next, checked_walltime, count_named, level_named
from .request import NODE, Alternative, Group, Step

_GRAMMAR = r"""
start: groups [_COMMA _WALLTIME _EQUALS DURATION]
     | _WALLTIME _EQUALS DURATION [_COMMA groups] -> walltime_first
groups: group (_PLUS group)*
group: [CONDITION] _SLASH? step (_SLASH step)*
step: LEVEL _EQUALS COUNT

// A brace within quotes does not end the condition.
CONDITION: /\{(?:'[^']*'|"[^"]*"|[\u2018\u2019][^\u2018\u2019']*[\u2018\u2019']|[^}])*+\}/
LEVEL: /(?!(?i:walltime)\b)[A-Za-z_][A-Za-z0-9_]*/
COUNT: /[^\s\/+,={}]+/
DURATION: /[0-9][0-9A-Za-z:. -]*/
_WALLTIME: /walltime\b/i
_COMMA: ","
_EQUALS: "="
_PLUS: "+"
_SLASH: "/"

%ignore /\s+/
"""
_EXPECTED = {
    "CONDITION": "{a condition}",
    "_SLASH": "/",
    "LEVEL": "a level such as nodes",
    "_EQUALS": "=",
    "COUNT": "a count",
    "_PLUS": "+",
    "_COMMA": "a comma",
    "_WALLTIME": "walltime",
    "DURATION": "a walltime such as 2 or 1:30",
    "$END": "the end",
}
_CLOCK = re.compile(r"([0-9]{1,9})(?::([0-9]{1,9})(?::([0-9]{1,9}))?)?")
_ONLY_WALLTIME = re.compile(r"\s*walltime\s*=[^,]*", re.IGNORECASE)
_SUBJECT = "the request"


def check_alternatives(texts: Sequence[str]) -> None:
    """qsub adds several -l up. Here a walltime by itself would ask for one node, and leave the others an hour."""
    if len(texts) > 1 and any(_ONLY_WALLTIME.fullmatch(text) for text in texts):
        raise BadInputError("several -l are alternatives, so give each its walltime, as in -l nodes=2,walltime=2")


def parse_resources(text: str, properties: Mapping[str, Kind]) -> Alternative:
    """The walltime is 0 if the text gives none. Raises BadInputError, with the column."""
    if len(text) > MAX_LENGTH:
        raise BadInputError(f"the request has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    tree = _syntax_tree(text)
    listed, duration = reversed(tree.children) if tree.data == "walltime_first" else tree.children
    trees = listed.children if listed else []
    if len(trees) > MAX_GROUPS:
        raise BadInputError(f"the request has {len(trees):,} groups; the limit is {MAX_GROUPS}")
    groups = tuple(_group(text, group, properties) for group in trees) or (Group((Step(NODE, 1),)),)
    if duration is None:
        return Alternative(groups, 0)
    with _pointing(text, duration):
        return Alternative(groups, checked_walltime(_seconds(duration.strip())))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _syntax_tree(text: str) -> Any:
    parser: Any = _parser().parse_interactive(text)
    try:
        parser.exhaust_lexer()
        return parser.feed_eof()
    except (UnexpectedCharacters, UnexpectedToken) as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        position = len(text) if ended else error.pos_in_stream or 0
    accepted = parser.accepts()
    if text[position : position + 1] == "{" and "CONDITION" in accepted:
        raise ColumnError(_SUBJECT, text, position, "this brace, or a quote after it, is never closed")
    *others, last = [words for name, words in _EXPECTED.items() if name in accepted]
    found = re.match(r"\w{1,40}|.", text[position:], re.DOTALL)
    problem = f"expected {', '.join(others)}{' or ' if others else ''}{last}, "
    problem += f"not {found[0]!r}" if found else "but the request ends"
    if found and found[0].lower() == "walltime":
        problem += "; a comma sets the one walltime apart, as in nodes=2,walltime=2"
    elif text[:position].endswith((":ppn", ":ncpus")):
        problem += "; PBS's nodes=2:ppn=4 is written nodes=2/core=4"
    raise ColumnError(_SUBJECT, text, position, problem)


@contextmanager
def _pointing(text: str, token: Token) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ColumnError(_SUBJECT, text, token.start_pos or 0, str(error)) from None


def _group(text: str, tree: Any, properties: Mapping[str, Kind]) -> Group:
    braces, *written = tree.children
    condition = _condition(text, braces, properties) if braces else None
    steps: list[Step] = []
    for word, count in (step.children for step in written):
        with _pointing(text, word):
            level = level_named(str(word), properties)
            check_next(steps, level)
        with _pointing(text, count):
            steps.append(Step(level, count_named(str(count))))
    return Group(tuple(steps), condition)


def _condition(text: str, braces: Token, properties: Mapping[str, Kind]) -> Condition | None:
    try:
        return parse_condition(braces[1:-1], properties) if braces[1:-1].strip() else None
    except ColumnError as error:
        raise ColumnError(_SUBJECT, text, (braces.start_pos or 0) + 1 + error.position, error.problem) from None


def _seconds(duration: str) -> int:
    """OAR's clock starts with the hours, so 2 is two hours and 1:30 is 90 minutes."""
    if clock := _CLOCK.fullmatch(duration):
        hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        return (hours * 60 + minutes) * 60 + seconds
    return parse_duration(duration)
