"""Building a reading's dataclasses from JSON, by their annotations. Keys of a later release are passed over."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from ...module_utils._resources.fields import FieldError, parse_at

Builder = Callable[[Any], Any]

#: Keeps sums within NumPy's integers.
_LARGEST = 2**56
_PLAIN = {int: f"a whole number from 0 to {_LARGEST:.0e}", str: "text", bool: "true or false"}


def _refusal(expected: str, value: object) -> ValueError:
    return ValueError(f"expected {expected}, but found {value!r:.40}")


def _plain(kind: type) -> Builder:
    def build(value: Any) -> Any:
        if not isinstance(value, kind) or (kind is int and (isinstance(value, bool) or not 0 <= value <= _LARGEST)):  # type: ignore[operator]
            raise _refusal(_PLAIN[kind], value)
        return kind(value)  # Ansible hands over subclasses

    return build


def _one_of(choices: tuple[str, ...]) -> Builder:
    def build(value: Any) -> str:
        if value not in choices:
            raise _refusal(f"one of {', '.join(choices)}", value)
        return str(value)

    return build


def _many(item: Builder) -> Builder:
    def build(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, (list, tuple)):
            raise _refusal("a list", value)
        return tuple(parse_at(str(index), item, each) for index, each in enumerate(value))

    return build


def _record(kind: Any) -> Builder:
    parts = {name: builder(hint) for name, hint in get_type_hints(kind).items()}
    required = [field.name for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING]

    def build(value: Any) -> Any:
        if not isinstance(value, Mapping):
            raise _refusal("an object", value)
        if missing := [name for name in required if name not in value]:
            raise FieldError((missing[0],), "this key is missing")
        return kind(**{name: parse_at(name, part, value[name]) for name, part in parts.items() if name in value})

    return build


@cache
def builder(kind: Any) -> Builder:
    """The builder raises ValueError, with the keys that lead to the fault."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        present = builder(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is tuple:
        return _many(builder(arguments[0]))
    if origin is Literal:
        return _one_of(arguments)
    return _record(kind) if dataclasses.is_dataclass(kind) else _plain(kind)
