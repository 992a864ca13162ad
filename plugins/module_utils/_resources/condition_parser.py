"""Parsing a condition into the tree that `conditions.py` describes and evaluates.

This alone of the package needs Lark, so on nodes it is imported only where there is text to parse.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, cast

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from .condition_grammar import GRAMMAR
from .conditions import FLAG_WORDS, Condition, Kind, Value, as_number
from .errors import BadInputError, ColumnError
from .suggestions import hint

MAX_LENGTH = 200_000
MAX_DEPTH = 100
LISTING = "`nacre nodes --list-properties` lists them"

_QUOTES = "'\"\u2018\u2019\u201c\u201d\u201e"
# Everyday words whose nearest spelling is another property, or none.
_MEANT = {"cores": "core_count", "memory": "memnode", "mem": "memnode", "ram": "memnode", "name": "host"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_EXPECTED = {
    "NAME": "a property",
    "TEXT": "text in quotes",
    "NUMBER": "a number",
    "COMPARISON": "a comparison such as =",
    **{name: name.lstrip("_") for name in ("_AND", "_OR", "NOT", "_IN", "_LIKE", "_BETWEEN", "_IS")},
    "NULL": "NULL",
    "_OPEN": "(",
    "_COMMA": "a comma",
    "_CLOSE": ")",
    "$END": "the end",
}


def _error(text: str, position: int | None, problem: str) -> BadInputError:
    return ColumnError("the condition", text, position or 0, problem)


def _brief(word: str) -> str:
    return str(word) if len(word) <= 40 else f"{word[:40]}..."


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", lexer="basic", propagate_positions=True)


def _expectation(accepted: set[str]) -> str:
    if "NAME" in accepted:
        accepted = accepted - {"NULL"}
    # The parser may already have closed the term that AND or OR would continue.
    if accepted in ({"_CLOSE"}, {"$END"}):
        accepted = accepted | {"_AND", "_OR"}
    *others, last = [words for name, words in _EXPECTED.items() if name in accepted]
    return f"expected {', '.join(others)}{' or ' if others else ''}{last}"


def _syntax_tree(text: str) -> Tree[Token]:
    parser: Any = _parser().parse_interactive(text)
    depth = 0
    try:
        for token in parser.iter_parse():
            depth += (token.type == "_OPEN") - (token.type == "_CLOSE")
            if depth > MAX_DEPTH:
                raise _error(text, token.start_pos, f"nested more than {MAX_DEPTH} deep")
        tree: Tree[Token] = parser.feed_eof()
    except UnexpectedCharacters as error:
        problem = "this quote is never closed" if error.char in _QUOTES else f"unexpected {error.char!r}"
        hint = "; write AND or OR" if error.char in "&|" else ""
        raise _error(text, error.pos_in_stream, problem + hint) from None
    except UnexpectedToken as error:
        expected = _expectation(parser.accepts())
        if error.token.type == "$END":
            raise _error(text, len(text), f"{expected}, but the condition ends") from None
        raise _error(text, error.token.start_pos, f"{expected}, not {_brief(error.token)}") from None
    return tree


class _Reader:
    """Resolves the names in a syntax tree, and gives each constant the type of its property."""

    def __init__(self, text: str, known: Mapping[str, Kind], listing: str) -> None:
        self._text, self._known, self._listing = text, known, listing

    def condition(self, tree: Tree[Any], depth: int = 0) -> Condition:
        if depth > MAX_DEPTH:
            raise _error(self._text, tree.meta.start_pos, f"nested more than {MAX_DEPTH} deep")
        source = {"text": self._text[tree.meta.start_pos : tree.meta.end_pos]}
        if op := {"condition": "or", "conjunction": "and", "negation": "not"}.get(tree.data):
            terms = [self.condition(child, depth + 1) for child in tree.children if isinstance(child, Tree)]
            return {"op": op, "terms": terms, **source}
        tokens = cast("list[Token]", tree.children)
        if tree.data == "comparison":
            return self._comparison(*tokens) | source
        word, negated, *operands = tokens
        name = self._property(word)
        if tree.data == "like":
            values: list[Value] = [self._literal(operands[0])]
        else:
            values = [] if tree.data == "null" else [self._constant(name, operand) for operand in operands]
        leaf = self._leaf("in" if tree.data == "among" else str(tree.data), name, values)
        if not negated:
            return leaf | source
        plain = self._text[tree.meta.start_pos : negated.start_pos] + self._text[negated.end_pos : tree.meta.end_pos]
        return {"op": "not", "terms": [leaf | {"text": plain}], **source}

    def _comparison(self, left: Token, sign: Token, right: Token) -> dict[str, Any]:
        op = "!=" if sign == "<>" else str(sign)
        if left.type != "NAME" and right.type == "NAME":
            left, op, right = right, _MIRRORED.get(op, op), left
        if left.type != "NAME":
            raise self._refusal(left, "expected a property, without quotes, on one side of the comparison")
        name = self._property(left)
        if right.type == "NAME" and right.lower() in self._known:
            return {"op": op, "property": name, "other": self._property(right)}
        return self._leaf(op, name, [self._constant(name, right)])

    def _leaf(self, op: str, name: str, values: list[Value]) -> dict[str, Any]:
        # A site's own `yes` stays as it was typed, yet must match 'Y'.
        flag = {"flag": True} if self._known[name] == "flag or text" else {}
        return {"op": op, "property": name, "values": values, **flag}

    def _property(self, word: Token) -> str:
        if word.lower() not in self._known:
            meant = _MEANT.get(word.lower(), "")
            advice = hint(meant if meant in self._known else word, self._known) or f"; {self._listing}"
            raise self._refusal(word, f"unknown property {_brief(word)!r}{advice}")
        return word.lower()

    def _literal(self, token: Token) -> str:
        if token.type == "NULL":
            raise self._refusal(token, "nothing compares with NULL; write IS NULL or IS NOT NULL")
        if token.type == "NAME":
            word = _brief(token)
            raise self._refusal(token, f"text needs quotes, as in '{word}'; in a shell, put the condition in \"...\"")
        return str(token) if token.type == "NUMBER" else token[1:-1].replace(token[0] * 2, token[0])

    def _constant(self, name: str, token: Token) -> Value:
        kind, text = self._known[name], self._literal(token)
        flag, number = FLAG_WORDS.get(text.upper()), as_number(text.strip())
        if kind == "flag" and not flag:
            raise self._refusal(token, f"{name} is a flag: expected 'YES' or 'NO', not {_brief(token)}")
        if kind == "name or NO" and flag == "YES":
            raise self._refusal(token, f"{name} holds a name or NO: write {name} != 'NO'")
        if flag and kind in ("flag", "flag or text", "name or NO"):
            return flag
        if token.type == "NUMBER" or kind == "number" or (kind == "number or text" and not math.isnan(number)):
            if not math.isfinite(number):
                raise self._refusal(token, f"expected a plain number for {name}, not {_brief(token)}")
            return number
        return text

    def _refusal(self, token: Token, problem: str) -> BadInputError:
        return _error(self._text, token.start_pos, problem)


def parse_condition(text: str, known: Mapping[str, Kind], listing: str = LISTING) -> Condition:
    """`known` is what `property_names` returns, and `listing` says where to find it. Raises BadInputError."""
    if len(text) > MAX_LENGTH:
        raise BadInputError(f"the condition has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    return _Reader(text, known, listing).condition(_syntax_tree(text))
