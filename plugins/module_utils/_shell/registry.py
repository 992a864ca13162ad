"""A directory to which all users add, so that an administrator who cannot read their files knows what is in use.

Anyone can put anything there. So a file's owner is the only fact taken on trust, and bad files are skipped.
"""

from __future__ import annotations

import contextlib
import dataclasses
import fnmatch
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .._resources.documents import DamagedError, NewerFormatError, load, write_document
from .._resources.errors import UnknownError, explain
from .records import Store

_MAX_ENTRY_BYTES = 1 << 16


@dataclass(frozen=True)
class Claim:
    """A record exists, and its disks need these images."""

    id: str
    name: str
    guest_directory: str
    images: list[str]

    def record_path(self) -> Path:
        return Store(Path(self.guest_directory)).path_of(self.name)


def plain_files(directory: Path, pattern: str) -> Iterator[tuple[Path, int]]:
    """Yield small regular files with their owners; a link or a pipe could mislead or block the reader."""
    names = os.listdir(directory) if directory.exists() else []  # not glob, which takes an error for no match
    for path in (directory / name for name in sorted(fnmatch.filter(names, pattern))):
        with contextlib.suppress(FileNotFoundError):
            status = path.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_ENTRY_BYTES:
                yield path, status.st_uid


class Registry:
    def __init__(self, root: Path) -> None:
        self.guests = root / "guests"
        self.images = root / "images"

    def claim(self, claim: Claim) -> None:
        write_document(self.guests / f"{claim.id}.json", dataclasses.asdict(claim), 0o644)

    def hold_release(self, record_id: str, job_name: str, release: str) -> None:
        self._hold(record_id, job_name, release).touch(0o644)

    def drop_release(self, record_id: str, job_name: str, release: str) -> None:
        with contextlib.suppress(OSError):  # compute nodes may see the registry read-only
            self._hold(record_id, job_name, release).unlink()

    def withdraw(self, record_id: str) -> None:
        for path in self.guests.glob(f"{record_id}.*"):
            with contextlib.suppress(FileNotFoundError, PermissionError):
                path.unlink()

    def claims(self, *, complete: bool = False) -> list[tuple[int, Claim]]:
        """Return each claim with its owner's uid. Before deleting anything, ask for a `complete` list."""
        found = []
        for path, owner in plain_files(self.guests, "*.json"):
            try:
                claim = load(Claim, path)
            except (DamagedError, OSError) as error:
                if (
                    complete
                    and isinstance(error, (NewerFormatError, OSError))
                    and not isinstance(error, FileNotFoundError)
                ):
                    raise UnknownError(f"cannot tell what is in use: {explain(error)}") from None
                continue
            texts = (claim.name, claim.guest_directory, *claim.images) if isinstance(claim.images, list) else (None,)
            if claim.id == path.stem and claim.id.isalnum() and all(_is_text(text) for text in texts):
                found.append((owner, claim))
        return found

    def images_in_use(self) -> set[str]:
        return {sha256 for _, claim in self.claims(complete=True) for sha256 in claim.images}

    def releases_in_use(self) -> set[str]:
        """Name the zipapps that queued and running jobs were submitted with."""
        return {path.name.split(".", 2)[2] for path, _ in plain_files(self.guests, "*.*.*.pyz")}

    def _hold(self, record_id: str, job_name: str, release: str) -> Path:
        return self.guests / f"{record_id}.{job_name}.{os.path.basename(release)}"


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()
