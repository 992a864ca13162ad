"""Marks: each allows one installation at one address, until it expires."""

from __future__ import annotations

import contextlib
import dataclasses
import fcntl
import os
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .._resources.documents import load, write_document
from .._resources.errors import RefusedError

MARKED, INSTALLING, INSTALLED, FAILED = "marked", "installing", "installed", "failed"


@dataclasses.dataclass(frozen=True)
class Mark:
    #: The boot service, as this machine reaches it.
    url: str
    kernel_arguments: Sequence[str]
    expires: float
    #: Ties an installer to the mark that booted it, so that one left over from an older mark can do nothing.
    token: str
    state: str = MARKED
    #: The ssh host key of an installed machine, or the end of the log of a failed one.
    report: str = ""


class Marks:
    def __init__(self, directory: Path, clock: Callable[[], float] = time.time) -> None:
        self._directory, self._clock = directory, clock

    def read(self, address: str) -> Mark | None:
        try:
            return load(Mark, self._path(address))
        except FileNotFoundError:
            return None

    def has_expired(self, mark: Mark) -> bool:
        return self._clock() >= mark.expires

    def unused(self, address: str) -> Mark | None:
        mark = self.read(address)
        return mark if mark and mark.state == MARKED and not self.has_expired(mark) else None

    def held(self, address: str, token: str) -> Mark:
        mark = self.read(address)
        if not mark or not secrets.compare_digest(mark.token.encode(), token.encode()):
            raise RefusedError(f"{address} has no such mark")
        return mark

    def set(self, address: str, url: str, kernel_arguments: Sequence[str], lifetime: float) -> None:
        with self._locked():
            self._write(address, Mark(url, kernel_arguments, self._clock() + lifetime, secrets.token_hex(16)))

    def cancel(self, address: str) -> bool:
        """Withdraw a mark that no installer has taken."""
        with self._locked():
            if unused := self.unused(address):
                self._path(address).unlink()
            return bool(unused)

    def claim(self, address: str, token: str) -> None:
        with self._locked():
            mark = self.held(address, token)
            if not self.unused(address):
                raise RefusedError(f"the mark of {address} has {'expired' if mark.state == MARKED else 'been used'}")
            self._write(address, dataclasses.replace(mark, state=INSTALLING))

    def end(self, address: str, token: str, state: str, report: str) -> None:
        """Record how the installation ended. An installer whose reply was lost may say the same again."""
        with self._locked():
            mark = self.held(address, token)
            ended = dataclasses.replace(mark, state=state, report=report)
            if mark != ended and mark.state != INSTALLING:
                raise RefusedError(f"{address} is not being installed")
            self._write(address, ended)

    def _path(self, address: str) -> Path:
        return self._directory / f"{address}.json"

    def _write(self, address: str, mark: Mark) -> None:
        # Root and the service both write here. The directory keeps everybody else out.
        write_document(self._path(address), dataclasses.asdict(mark), 0o644)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        directory = os.open(self._directory, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(directory, fcntl.LOCK_EX)
            yield
        finally:
            os.close(directory)
