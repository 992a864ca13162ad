"""A user's guests on disk. A record is one guest or one virtual cluster, in a directory named by its host name."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .._resources.documents import DamagedError, build, random_token, read_document, understanding
from .._resources.errors import BadInputError, RefusedError
from .._resources.suggestions import suggestion
from . import ssh
from .images import Image
from .names import hostname_of
from .spec import Guest
from .starts import Start

_ABANDONED_AFTER = 86400
_KEPT_STARTS = 5


@dataclass(frozen=True)
class Identity:
    """What never changes after `run`."""

    id: str
    name: str
    secret: str
    created: float
    #: By group name.
    images: dict[str, Image]


@contextlib.contextmanager
def staging(parent: Path) -> Iterator[Path]:
    """Yield a hidden directory to fill and `publish`. Whatever is not published is removed."""
    directory = parent / f".new-{random_token()}"
    try:
        directory.mkdir(0o700)
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def publish(staged: Path, target: Path) -> bool:
    """Give a directory its name, unless another has it. Renaming is atomic on NFS too."""
    try:
        staged.rename(target)
    except OSError as error:
        if error.errno not in (errno.EEXIST, errno.ENOTEMPTY, errno.ENOTDIR):
            raise
        return False
    return True


class Record:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.client_key = path / "client_key"
        self.known_hosts = path / "known_hosts"
        self.starts = path / "starts"
        self.standby = path / "successors"

    @cached_property
    def identity(self) -> Identity:
        path = self.path / "record.json"
        document = read_document(path)
        with understanding(path):
            images = {group: build(Image, image) for group, image in document["images"].items()}
            return build(Identity, {**document, "images": images})

    def generations(self) -> list[int]:
        return sorted(int(name) for name in os.listdir(self.starts) if name.isdigit())

    def latest(self) -> Start:
        if not (generations := self.generations()):
            raise DamagedError(f"{self.starts} is damaged: it holds no start")
        return Start(self.starts / str(generations[-1]))

    def successors(self) -> list[Start]:
        """List those that have not taken over, the oldest first. A damaged one could not run either."""
        try:
            names = {name for name in os.listdir(self.standby) if name[0] != "."}
        except FileNotFoundError:
            return []
        names -= {(self.starts / str(generation)).resolve().name for generation in self.generations()}
        dated = []
        for name in names:
            with contextlib.suppress(DamagedError, FileNotFoundError):
                successor = Start(self.standby / name)
                dated.append((successor.plan.submitted, name, successor))
        return [successor for _, _, successor in sorted(dated)]

    def forget_old_starts(self) -> None:
        for generation in self.generations()[:-_KEPT_STARTS]:
            path = self.starts / str(generation)
            shutil.rmtree(path.resolve(), ignore_errors=True)
            with contextlib.suppress(OSError):  # only a successor leaves a link
                path.unlink()

    def file(self, guest: Guest, kind: str) -> Path:
        """A guest's `qcow2` disk, `seed`, `console` log, `efivars` or saved `memory`."""
        return self.path / f"{guest.hostname}.{kind}"

    def clear_output(self) -> None:
        for name in ("stdout", "stderr"):
            os.close(os.open(self.path / name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))

    def login_options(self, guest: Guest, user: str) -> dict[str, str]:
        return ssh.login_options(guest.hostname, user, self.client_key, self.known_hosts)

    def host_keys(self) -> dict[str, str]:
        return dict(line.split(" ", 1) for line in self.known_hosts.read_text().splitlines())

    def disk_use(self, guest: Guest) -> int:
        try:
            return self.file(guest, "qcow2").stat().st_blocks * 512
        except FileNotFoundError:
            return 0

    def delete(self) -> None:
        """Free the name first, so that an interrupted removal never leaves half a record."""
        hidden = self.path.rename(self.path.with_name(f".old-{random_token()}"))
        shutil.rmtree(hidden, ignore_errors=True)


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.directory = root / "guests"

    def prepare(self) -> None:
        self.root.mkdir(0o700, parents=True, exist_ok=True)
        status = self.root.stat()
        if status.st_uid != os.getuid():
            raise RefusedError(f"{self.root} belongs to another user, who could read your guests")
        if stat.S_IMODE(status.st_mode) & 0o077:
            self.root.chmod(stat.S_IMODE(status.st_mode) & ~0o077)
        self.directory.mkdir(0o700, exist_ok=True)

    def path_of(self, name: str) -> Path:
        return self.directory / hostname_of(name)

    def records(self) -> list[Record]:
        try:
            return [Record(self.directory / name) for name in sorted(os.listdir(self.directory)) if name[0] != "."]
        except FileNotFoundError:
            return []

    def sweep(self) -> None:
        """Remove what a killed `run` or `rm` left behind."""
        for path in self.directory.glob(".*-*"):
            with contextlib.suppress(OSError):
                if path.name.startswith(".old-") or path.stat().st_mtime < time.time() - _ABANDONED_AFTER:
                    shutil.rmtree(path)

    def owners_of(self, hostname: str) -> Iterator[tuple[Record, Guest | None]]:
        """Yield the record with this host name, and the virtual clusters that have a guest with it."""
        parts = hostname.split("-")
        for length in range(len(parts), 0, -1):
            record = Record(self.directory / "-".join(parts[:length]))
            if not hostname or not record.path.is_dir():
                continue
            if length == len(parts):
                yield record, None
            else:
                with contextlib.suppress(DamagedError, FileNotFoundError):
                    yield from (
                        (record, guest) for guest in record.latest().plan.spec.guests() if guest.hostname == hostname
                    )

    def find(self, name: str) -> tuple[Record, Guest | None]:
        """Look up a name or host name. The guest is None if it names a whole record."""
        hostname = hostname_of(name)
        for record, guest in self.owners_of(hostname):
            if name.lower() == hostname or name.lower() == (guest or record.identity).name.lower():
                return record, guest
        known = [record.path.name for record in self.records()]
        raise BadInputError(f"you have no guest named {name!r}; {suggestion(hostname, known)}")

    def find_record(self, name: str) -> Record:
        record, guest = self.find(name)
        if guest and record.latest().plan.spec.is_cluster:
            raise BadInputError(
                f"{name!r} is part of the virtual cluster {record.identity.name!r}, which starts and stops as a whole"
            )
        return record

    def find_guest(self, name: str) -> tuple[Record, Guest]:
        """A virtual cluster's name stands for its first guest."""
        record, guest = self.find(name)
        return record, guest or record.latest().plan.spec.guests()[0]
