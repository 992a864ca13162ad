"""The rates that were promised to guests."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from .._resources.documents import DamagedError, read_document
from .._resources.errors import explain
from .._resources.fields import FieldError, parse_at
from .settings import parse_floors


class Floors:
    """Those of the settings and of a directory's files. A file that turns bad keeps what it last promised."""

    def __init__(self, fixed: Mapping[str, int], directory: Path) -> None:
        self._fixed, self._directory = fixed, directory
        self._by_file: dict[Path, Mapping[str, int]] = {}

    def read(self) -> tuple[dict[str, int], list[str]]:
        """Return the highest promise for each key, in lower case, and what is wrong with the files."""
        problems = []
        self._by_file = {path: self._by_file.get(path, {}) for path in sorted(self._directory.glob("*.json"))}
        for path in self._by_file:
            try:
                self._by_file[path] = parse_at("floors", parse_floors, read_document(path).get("floors", "nothing"))
            except FieldError as error:
                problems.append(f"{path}: {error}")
            except (DamagedError, OSError) as error:
                problems.append(explain(error))
        highest: dict[str, int] = {}
        for floors in (self._fixed, *self._by_file.values()):
            for key, rate in floors.items():
                highest[key.lower()] = max(rate, highest.get(key.lower(), 0))
        return highest, problems
