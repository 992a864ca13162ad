"""One file of a log, compressed or not, as blocks or lines of text."""

from __future__ import annotations

import contextlib
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from ...module_utils._resources.errors import BadInputError
from .record import Job, JobLog

MAX_LINE = 16 << 20  # LSF names a host for each slot
MAX_LINES, MAX_CHARACTERS = 50_000_000, 16 << 30
#: At this share of a limit a file is measured to its end, before its jobs fill the memory.
_MEASURED_FROM = 0.025
_BLOCK = 1 << 16
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma"}
_UNREAD = {b"\x28\xb5\x2f\xfd": "compressed with zstd", b"PK\x03\x04": "a zip archive or a spreadsheet"}

_Row = TypeVar("_Row")


class RowError(Exception):
    """A row is left out. Rows are counted by `reason`, and `detail` is this row's own."""

    def __init__(self, reason: str, detail: str = "") -> None:
        self.reason, self.detail = reason, detail


def unreadable(column: str, text: str, expected: str) -> RowError:
    return RowError(f"unreadable {column}", f"expected {expected}, found {text[:40]!r}")


def wrong_width(expected: int | str, found: int) -> RowError:
    return RowError("wrong number of fields", f"expected {expected}, found {found}")


@dataclass(frozen=True)
class Hints:
    """What a file may not say of itself: the zone of its local times, and sacct's columns."""

    zone: tzinfo = UTC
    columns: tuple[str, ...] = ()


class Source:
    """Is read once. `head` is its first block, by which the format is told."""

    def __init__(self, name: str, file: io.TextIOBase, log: JobLog, hints: Hints, again: Path | None) -> None:
        """`again` is where the text can be read a second time."""
        self.name, self.log, self.hints, self._file, self._again = name, log, hints, file, again
        self.head = self._block()
        self.unit = "line"  # what the numbers of rows count

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Yield whole lines in bulk, with the number of the first."""
        lines, characters, block = 0, 0, self.head
        while block:
            first = lines + 1
            lines, characters = lines + block.count("\n"), characters + len(block)
            self._check_size(max(lines / MAX_LINES, characters / MAX_CHARACTERS))
            yield first, block
            block = self._block()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield those that are not blank, without spaces at their ends."""
        for first, block in self.blocks():
            for number, line in enumerate(block.split("\n"), first):
                if stripped := line.strip():
                    yield number, stripped

    def convert(self, rows: Iterable[tuple[int, _Row]], job_of: Callable[[_Row], Job | None]) -> list[Job]:
        """`job_of` returns None for a row that only adds to another."""
        jobs = []
        for number, row in rows:
            try:
                if job := job_of(row):
                    jobs.append(job)
            except RowError as error:
                self.skip(number, error)
        return jobs

    def skip(self, line: int, error: RowError) -> None:
        self.log.skip(error.reason, f"{self.name}, {self.unit} {line}{error.detail and ': '}{error.detail}")

    def _check_size(self, share: float) -> None:
        if share > 1:
            limit = f"{MAX_LINES:,} lines or {MAX_CHARACTERS >> 30} GiB of text"
            raise BadInputError(f"{self.name} has more than the limit of {limit}: export a shorter period")
        if self._again and share > _MEASURED_FROM:
            with opened(self._again, self.log, self.hints) as whole:
                self._again = whole._again = None
                for _ in whole.blocks():
                    pass

    def _block(self) -> str:
        try:
            block, rest = self._file.read(_BLOCK), self._file.readline(MAX_LINE)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise BadInputError(f"{self.name} is damaged or cut short: {error}") from None
        if len(rest) == MAX_LINE:
            raise BadInputError(f"{self.name} has a line of more than {MAX_LINE >> 20} MiB: expected a job log")
        block += rest
        return block if not block or block.endswith("\n") else block + "\n"


@contextlib.contextmanager
def opened(path: Path, log: JobLog, hints: Hints) -> Iterator[Source]:
    """The path - is standard input. Compression is told by content, since a pipe has no suffix."""
    with contextlib.ExitStack() as stack:
        piped = str(path) == "-"
        name = "standard input" if piped else str(path)
        stream: Any = stack.enter_context(open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped))
        start = stream.peek(8)
        for magic, kind in _UNREAD.items():
            if start.startswith(magic):
                raise BadInputError(f"{name} is {kind}: expected text, plain or compressed with gzip, bzip2 or xz")
        for magic, module in _COMPRESSIONS.items():
            if start.startswith(magic):
                stream = stack.enter_context(import_module(module).open(stream))
        text = stack.enter_context(io.TextIOWrapper(stream, "utf-8-sig", "replace"))
        yield Source(name, text, log, hints, path if not piped and path.is_file() else None)
