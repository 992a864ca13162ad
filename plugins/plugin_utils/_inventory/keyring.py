"""The keys of one source's running guests, in a directory that only their owner can enter."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ...module_utils._resources.documents import replace_file
from ...module_utils._resources.errors import RefusedError
from .source import RunningGuest


class Keyring:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def private_key(self, guest: RunningGuest) -> Path:
        return self.directory / f"{guest.id}.key"

    def known_hosts(self, guest: RunningGuest) -> Path:
        return self.directory / f"{guest.id}.{guest.hostname}.known_hosts"

    def keep_only(self, guests: Sequence[RunningGuest]) -> None:
        files = {self.private_key(guest): guest.private_key for guest in guests}
        files |= {self.known_hosts(guest): f"{guest.hostname} {guest.host_key}\n" for guest in guests}
        if not files and not self.directory.exists():
            return
        self._prepare()
        for path, content in files.items():
            if not path.exists() or path.read_text() != content:
                replace_file(path, content.encode())  # another playbook may be reading the file
        for path in {*self.directory.glob("*.key"), *self.directory.glob("*.known_hosts")} - files.keys():
            path.unlink(missing_ok=True)

    def _prepare(self) -> None:
        self.directory.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.directory.mkdir(0o700, exist_ok=True)
        if self.directory.lstat().st_uid != os.getuid():
            raise RefusedError(
                f"{self.directory} belongs to another user, who could read the keys: change `key_directory`"
            )
        self.directory.chmod(0o700)
