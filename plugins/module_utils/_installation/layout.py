"""Where things lie in a prefix, and what the role remembers about them between runs."""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import fcntl
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._resources.documents import load, write_document
from .._shell.described import PLACEMENT_FILE
from .._shell.session import LAUNCHER
from .._shell.settings import SETTINGS_FILE


@dataclass
class Manifest:
    registry: str
    #: The directories that the role made, and so may remove.
    made: list[str] = field(default_factory=list)
    #: The release that was built last, and the one that it replaced. A rollback changes neither.
    latest: str | None = None
    previous: str | None = None
    #: By path: an image source's size, times and checksum, so that an untouched one is not read again.
    sources: dict[str, list[Any]] = field(default_factory=dict)


class Layout:
    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.launcher = prefix / LAUNCHER
        self.settings = prefix / SETTINGS_FILE
        self.placement = prefix / PLACEMENT_FILE
        self.releases = prefix / "releases"
        self.images = prefix / "images"
        self.manifest = self.settings.with_name("installation.json")
        self.lock = self.settings.with_name("installation.lock")

    def read_manifest(self) -> Manifest | None:
        return load(Manifest, self.manifest) if self.manifest.exists() else None

    def write_manifest(self, manifest: Manifest) -> None:
        if manifest != self.read_manifest():
            write_document(self.manifest, dataclasses.asdict(manifest), 0o644)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for other playbook runs. Within one run, the role takes its hosts in turn and needs no lock."""
        with open(os.open(self.lock, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX)
            except OSError as error:
                if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):  # mounted without locks
                    raise
            yield
