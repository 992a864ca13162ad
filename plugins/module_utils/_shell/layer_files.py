"""Reading users' YAML files: cluster files and templates."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path
from typing import Any

from .._resources.errors import BadInputError
from .._resources.fields import FieldError
from .._resources.user_files import explain_yaml, read_limited
from .layers import GROUP_KEYS, MAX_FILE_BYTES, Layer, parse_layer

_MAX_DEPTH = 6
_MAX_VALUES = 20_000
_MAX_CHARACTERS = 16 * MAX_FILE_BYTES  # groups may share their user-data through an alias
_TOO_MUCH = f"more than the limit of {_MAX_DEPTH} levels or {_MAX_VALUES} values"


def read_text(path: Path) -> str:
    try:
        return read_limited(path, MAX_FILE_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInputError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8 text") from None


def read_user_data(path: Path) -> list[str]:
    try:
        parts: list[str] = GROUP_KEYS["user_data"](read_text(path))
    except FieldError as error:
        raise BadInputError(f"{path}: {error.problem}") from None
    return parts


class _Plain:
    """Keeps every scalar as typed, so that `no`, `010` and `1:30` are never misread."""

    def __init__(self) -> None:
        self.lines: dict[tuple[str, ...], int] = {}
        self._characters = 0

    def value(self, node: Any, path: tuple[str, ...] = ()) -> Any:
        self.lines.setdefault(path, node.start_mark.line + 1)
        if len(path) > _MAX_DEPTH or len(self.lines) > _MAX_VALUES:
            raise FieldError(path, _TOO_MUCH)
        if node.id == "sequence":
            return [self.value(item, (*path, str(index))) for index, item in enumerate(node.value)]
        if node.id == "mapping":
            return self._mapping(node, path)
        self._characters += len(node.value)
        if self._characters > _MAX_CHARACTERS:
            raise FieldError(path, f"aliases stand for more than the limit of {_MAX_CHARACTERS >> 20} MiB")
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: Any, path: tuple[str, ...]) -> dict[str, Any]:
        mapping = {}
        for key, value in node.value:
            here = (*path, key.value if key.id == "scalar" else "?")
            self.lines[here] = key.start_mark.line + 1
            if here[-1] in mapping:
                raise FieldError(here, "this key is given twice")
            mapping[here[-1]] = self.value(value, here)
        merged = mapping.pop("<<", [])
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise FieldError((*path, "<<"), "expected an alias of a mapping, such as *head")
            mapping = {**source, **mapping}
        return mapping


def _compose(content: bytes, source: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """Stops at the limit, since PyYAML takes many seconds over a MiB of short values."""

        keys_and_values = 0

        def compose_node(self, parent: Any, index: Any) -> Any:
            self.keys_and_values += 1
            if self.keys_and_values > 2 * _MAX_VALUES:
                raise BadInputError(f"{source}, line {self.line + 1}: {_TOO_MUCH}")
            return super().compose_node(parent, index)

    try:
        return yaml.compose(content, Loader)
    except yaml.MarkedYAMLError as error:
        line, problem = explain_yaml(error, content)
        raise BadInputError(f"{source}, line {line or 1}: {problem}") from None
    except yaml.YAMLError:
        raise BadInputError(f"{source} is not UTF-8 text, or has control characters; save it as UTF-8") from None
    except RecursionError:
        raise BadInputError(f"{source} is nested deeper than the limit of {_MAX_DEPTH} levels") from None


def read_layer(path: Path | None) -> Layer:
    """Read a file, or standard input. Its `user_data_file` paths are relative to it."""
    source = str(path or "standard input")
    root = _compose(read_limited(path, MAX_FILE_BYTES), source)
    if root is None:
        raise BadInputError(f"{source} is empty: expected keys such as `image:` and `groups:`")
    plain = _Plain()
    try:
        layer: Layer = parse_layer(plain.value(root))
    except FieldError as error:
        place = error.path
        while place not in plain.lines:
            place = place[:-1]
        problem = FieldError(place, error.problem)
        raise BadInputError(f"{source}, line {plain.lines[place]}: {problem}") from None
    return inline_user_data(layer, path.parent if path else Path())


def inline_user_data(layer: Layer, directory: Path) -> Layer:
    read = cache(read_user_data)
    for keys in (layer, *layer.get("groups", {}).values()):
        for name in keys.pop("user_data_file", ()):
            keys.setdefault("user_data", []).extend(read(directory / os.path.expanduser(name)))
    return layer
