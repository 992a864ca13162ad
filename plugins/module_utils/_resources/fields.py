"""Checking what people typed against a schema, with errors that name the place."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .suggestions import suggestion
from .units import MIB, format_duration, format_size, parse_duration, parse_size

Parser = Callable[[Any], Any]


class FieldError(ValueError):
    """A bad value, with the keys that lead to it."""

    def __init__(self, path: tuple[str, ...], problem: str) -> None:
        super().__init__(f"{'.'.join(path)}: {problem}" if path else problem)
        self.path = path
        self.problem = problem


def parse_at(key: str, parser: Parser, value: Any) -> Any:
    try:
        return parser(value)
    except FieldError as error:
        raise FieldError((key, *error.path), error.problem) from None
    except ValueError as error:
        raise FieldError((key,), str(error)) from None


def _kind(value: Any) -> str:
    return "a mapping" if isinstance(value, Mapping) else "a list" if isinstance(value, list) else repr(value)[:60]


def text(value: Any) -> str:
    if not isinstance(value, (str, int, float)) or isinstance(value, bool):
        raise ValueError(f"expected text, but found {_kind(value)}")
    if re.search("[\0\ud800-\udfff]", str(value)):
        raise ValueError("expected text, but found binary data")
    return str(value)


def line(value: Any) -> str:
    typed = text(value).strip()
    if not typed.isprintable():
        raise ValueError(f"expected one line of printable text, but found {_kind(typed)}")
    return typed


def matching(pattern: str, expected: str) -> Parser:
    def parse(value: Any) -> str:
        if not re.fullmatch(pattern, typed := line(value)):
            raise ValueError(f"expected {expected}, but found {_kind(typed)}")
        return typed

    return parse


def choice(*names: str) -> Parser:
    def parse(value: Any) -> str:
        if (typed := line(value).lower()) not in names:
            raise ValueError(f"unknown value {_kind(typed)}; {suggestion(typed[:60], names)}")
        return typed

    return parse


def flag(value: Any) -> bool:
    """Take YAML's words too, since a file's scalars arrive as typed."""
    typed = str(value).strip().lower() if isinstance(value, (bool, str)) else ""
    if typed not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(f"expected true or false, but found {_kind(value)}")
    return typed in ("true", "yes", "on")


def _between(read: Callable[[str], int], write: Callable[[int], str], low: str, high: str) -> Parser:
    def parse(value: Any) -> int:
        if not read(low) <= (number := read(text(value))) <= read(high):
            raise ValueError(f"expected {low} to {high}, but found {write(number)}")
        return number

    return parse


def _whole_number(typed: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,18}(\.0+)?", typed.strip()):
        raise ValueError(f"expected a whole number, but found {_kind(typed)}")
    return int(typed.split(".")[0])


def number(low: int, high: int) -> Parser:
    return _between(_whole_number, str, str(low), str(high))


def size(low: str, high: str) -> Parser:
    """Round up to a MiB, which QEMU and every batch system can express."""
    return _between(lambda typed: -(-parse_size(typed) // MIB) * MIB, format_size, low, high)


def duration(low: str, high: str) -> Parser:
    return _between(parse_duration, format_duration, low, high)


def list_of(parser: Parser) -> Parser:
    """Accept a list, or one item in its place."""

    def parse(value: Any) -> list[Any]:
        items = value if isinstance(value, list) else [value]
        return [parse_at(str(index), parser, item) for index, item in enumerate(items) if item is not None]

    return parse


def _pairs(value: Any) -> Iterable[tuple[str, Any]]:
    if value is not None and not isinstance(value, Mapping):
        raise FieldError((), f"expected `key: value` lines, but found {_kind(value)}")
    return ((str(key), item) for key, item in (value or {}).items())


def mapping_of(key_parser: Parser, parser: Parser) -> Parser:
    def parse(value: Any) -> dict[str, Any]:
        return {parse_at(key, key_parser, key): parse_at(key, parser, item) for key, item in _pairs(value)}

    return parse


def section(schema: Mapping[str, Parser]) -> Parser:
    """Accept the schema's keys in any letter case. A key without a value counts as absent."""

    def parse(value: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for typed, item in _pairs(value):
            key = re.sub(r"[\s-]+", "_", typed.strip().lower())
            if key not in schema:
                raise FieldError((typed,), f"unknown key; {suggestion(key, schema)}")
            if key in found:
                raise FieldError((typed,), "this key is given twice")
            if item is not None:
                found[key] = parse_at(typed, schema[key], item)
        return found

    return parse
