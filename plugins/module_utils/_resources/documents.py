"""Versioned JSON files on a shared file system that may be full, slow or cached."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from .errors import UnknownError

FORMAT = 1
_SLOT_BYTES = 4096
_MAX_SLOT_TEXT = 300

T = TypeVar("T")


class DamagedError(UnknownError):
    """A stored file cannot be understood."""


class NewerFormatError(DamagedError):
    """A later release wrote the file."""


def random_token() -> str:
    return os.urandom(8).hex()


def encode(document: Mapping[str, Any]) -> bytes:
    return json.dumps({"version": FORMAT, **document}, indent=1, ensure_ascii=False).encode() + b"\n"


def _write(path: Path, content: bytes, flags: int, mode: int) -> None:
    try:
        with open(os.open(path, os.O_WRONLY | flags, mode), "wb") as file:
            if flags & os.O_CREAT:
                os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # NFS reports a full quota only now
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def create_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    _write(path, content, os.O_CREAT | os.O_EXCL, mode)


@contextlib.contextmanager
def temporary_beside(path: Path) -> Iterator[Path]:
    """Yield a name from which a file can be renamed to `path`, and leave nothing under it."""
    temporary = path.with_name(f".new-{random_token()}")
    try:
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """A reader finds the old content or the new, and never a part."""
    with temporary_beside(path) as temporary:
        create_file(temporary, content, mode)
        temporary.replace(path)


def write_document(path: Path, document: Mapping[str, Any], mode: int = 0o600) -> None:
    replace_file(path, encode(document), mode)


def read_document(path: Path) -> dict[str, Any]:
    return decode(path.read_bytes(), path)


def decode(content: bytes, path: Path) -> dict[str, Any]:
    try:
        document: dict[str, Any] = json.loads(content)
        version = int(document["version"])
    except json.JSONDecodeError as error:
        raise DamagedError(f"{path} is damaged: not valid JSON: {error}") from None
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        raise DamagedError(f"{path} is damaged: expected a JSON object with a version") from None
    if version > FORMAT:
        raise NewerFormatError(
            f"{path} has format {version}, and this release reads up to {FORMAT}: it needs a newer one"
        )
    del document["version"]
    return document


def build(kind: type[T], document: Mapping[str, Any]) -> T:
    """Make a dataclass, skipping keys that a later release added, so that a rollback can read them."""
    names = {field.name for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: value for key, value in document.items() if key in names})


@contextlib.contextmanager
def understanding(path: Path) -> Iterator[None]:
    """Blame the file for missing keys and wrong types."""
    try:
        yield
    except (TypeError, KeyError, AttributeError, ValueError, OverflowError) as error:
        raise DamagedError(f"{path} is damaged: {error}") from None


def load(kind: type[T], path: Path) -> T:
    with understanding(path):
        return build(kind, read_document(path))


class Slot:
    """A small document that is rewritten in place, so that it can still change when the quota is full."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        create_file(self.path, encode({}).ljust(_SLOT_BYTES))

    def write(self, document: Mapping[str, Any]) -> None:
        short = {key: value[:_MAX_SLOT_TEXT] if isinstance(value, str) else value for key, value in document.items()}
        _write(self.path, encode(short).ljust(_SLOT_BYTES), 0, 0)

    def read(self) -> dict[str, Any]:
        try:
            return read_document(self.path)
        except DamagedError:
            time.sleep(0.05)  # the read may have crossed a write
            return read_document(self.path)
