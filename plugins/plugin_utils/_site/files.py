"""The files of a description, from a directory or from git."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Protocol

from ...module_utils._resources.errors import BadInputError, explain

MAX_FILES = 500_000
MAX_FILE_BYTES = 64 << 20
MAX_ENTRIES = 5_000_000


class Tree(Protocol):
    def read(self, wanted: Callable[[str], bool]) -> dict[str, bytes]:
        """Return the contents of the wanted files, by their relative path with forward slashes."""


class DirectoryTree:
    """The files under a directory, but for hidden ones."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def read(self, wanted: Callable[[str], bool]) -> dict[str, bytes]:
        try:
            return {path: _content(entry) for path, entry in self._entries.items() if wanted(path)}
        except OSError as error:
            raise BadInputError(f"cannot read {explain(error)}") from None

    @cached_property
    def _entries(self) -> dict[str, os.DirEntry[str]]:
        entries = {}
        top = os.path.realpath(self._directory)
        followed = set()
        pending = [("", str(self._directory))]
        while pending:
            prefix, directory = pending.pop()
            with os.scandir(directory) as listing:
                for entry in listing:
                    if entry.name.startswith("."):
                        continue
                    if not entry.is_dir():
                        entries[prefix + entry.name] = entry
                        continue
                    if entry.is_symlink():
                        target = os.path.realpath(entry)
                        if target in followed or Path(top).is_relative_to(target):
                            continue
                        if Path(os.path.realpath(directory)).is_relative_to(target):
                            continue
                        followed.add(target)
                    pending.append((f"{prefix}{entry.name}/", entry.path))
            if len(entries) + len(pending) > MAX_FILES:
                raise BadInputError(f"{self._directory} holds more than the limit of {MAX_FILES:,} files")
        return entries


def entries_in(content: bytes) -> int:
    """Count lines and commas, which bound the work of parsing and take no time to count."""
    return max(content.count(b"\n"), content.count(b"\r")) + content.count(b",")


def open_tree(directory: Path, at: str | None = None) -> Tree:
    if at is not None:
        from .history import find_revision

        return find_revision(directory, at)
    if directory.is_file():
        raise BadInputError(f"{directory} is a file; expected the directory that holds the description")
    return DirectoryTree(directory)


def _content(entry: os.DirEntry[str]) -> bytes:
    if entry.stat().st_size > MAX_FILE_BYTES:
        raise BadInputError(f"{entry.path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    if not entry.is_file():
        raise BadInputError(f"{entry.path} is not a regular file")
    with open(entry.path, "rb", buffering=0) as file:
        return file.read()
