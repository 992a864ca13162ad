"""The control host's history directory, and the lock by which drift runs, repairs and maintenance take turns."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..module_utils._resources.accounts import expand_home, login_name
from ..module_utils._resources.documents import (
    FORMAT,
    DamagedError,
    NewerFormatError,
    build,
    read_document,
    replace_file,
)
from ..module_utils._resources.errors import UnknownError

SYSTEM_DIRECTORY = Path("/var/lib/nacre")
_POLL_SECONDS = 0.5


class BusyError(UnknownError):
    """Another run has the lock."""


@dataclass(frozen=True)
class Holder:
    """`birth` tells the process from a later one with the same id."""

    purpose: str
    user: str
    since: str
    pid: int
    birth: str

    @property
    def alive(self) -> bool:
        try:
            os.kill(self.pid, 0)
        except ProcessLookupError:
            return False
        except PermissionError:
            pass
        return _birth(self.pid) in (self.birth, "")

    def __str__(self) -> str:
        return f"{self.purpose}, started by {self.user} at {self.since} (process {self.pid})"


def _birth(pid: int) -> str:
    """Empty where /proc does not show the process."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return ""
    return "ended" if fields[0] == "Z" else f"{boot}/{fields[19]}"


def _user() -> str:
    return os.environ.get("SUDO_USER") or login_name()


@dataclass(frozen=True)
class History:
    """Reading creates nothing. What is written is open to the directory's group as far as the directory is."""

    directory: Path

    @classmethod
    def find(cls, given: Path | str | None = None) -> History:
        chosen = given or os.environ.get("NACRE_HISTORY") or (SYSTEM_DIRECTORY if SYSTEM_DIRECTORY.is_dir() else None)
        own = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "nacre")
        history = cls(expand_home(chosen or own).absolute())
        with contextlib.suppress(FileNotFoundError):
            read_document(history.directory / "history.json")  # refuses a later release's layout
        return history

    def write(self, name: str, document: Mapping[str, Any]) -> Path:
        """Replace the JSON file at a path within the directory, whole or not at all."""
        path = self.directory / name
        self._prepare(path.parent)
        replace_file(path, json.dumps({"version": FORMAT, **document}).encode() + b"\n", self._mode & 0o660)
        return path

    @contextlib.contextmanager
    def lock(self, purpose: str, wait: float = 0, waiting: Callable[[Holder], None] | None = None) -> Iterator[None]:
        """Hold the lock for a block. An inner block of the same process leaves it held."""
        taken = self.acquire(purpose, os.getpid(), wait, waiting)
        try:
            yield
        finally:
            if taken:
                self.release(os.getpid())

    def acquire(self, purpose: str, pid: int, wait: float = 0, waiting: Callable[[Holder], None] | None = None) -> bool:
        """Take the lock until `release`, or until process `pid` ends. Return False if that process has it already.

        The lock belongs to a process id and not to an open file, so that a task can take it for its whole playbook.
        """
        deadline = time.monotonic() + wait
        while True:
            with self._turn():
                holder = self.holder()
                if holder is None:
                    since = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
                    self.write("holder.json", asdict(Holder(purpose, _user(), since, pid, _birth(pid))))
                    return True
            if holder.pid == pid:
                return False
            if time.monotonic() >= deadline:
                raise BusyError(f"{self.directory} is locked by {holder}")
            if waiting:
                waiting(holder)
                waiting = None
            time.sleep(_POLL_SECONDS)

    def release(self, pid: int) -> None:
        with self._turn():
            holder = self.holder()
            if holder and holder.pid == pid:
                (self.directory / "holder.json").unlink()

    def holder(self) -> Holder | None:
        try:
            holder = build(Holder, read_document(self.directory / "holder.json"))
        except NewerFormatError:
            raise
        except (FileNotFoundError, DamagedError, TypeError):  # a holder's own record is never partly written
            return None
        return holder if holder.alive else None

    @property
    def _mode(self) -> int:
        return stat.S_IMODE(self.directory.stat().st_mode) & 0o2770

    def _prepare(self, directory: Path) -> None:
        if directory != self.directory:
            self._prepare(directory.parent)
            with contextlib.suppress(FileExistsError):
                directory.mkdir()
                directory.chmod(self._mode)
            return
        directory.mkdir(mode=0o750, parents=True, exist_ok=True)
        if not (directory / "history.json").exists():
            replace_file(directory / "history.json", json.dumps({"version": FORMAT}).encode() + b"\n", 0o644)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """Keep rivals out between a look at the holder and its replacement."""
        self._prepare(self.directory)
        descriptor = os.open(self.directory, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
