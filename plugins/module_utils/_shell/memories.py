"""A guest's saved memory: one file beside its disk, with a header that says what it may be resumed on.

The header is written last, and blanked before the guest runs again. So a file with a header is whole, and no guest
has run since. The disk's stamp catches every other writer. The file is rewritten in place, and so keeps its room.
"""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import os
import shutil
from dataclasses import dataclass
from typing import Any, BinaryIO

from .._resources.documents import DamagedError, NewerFormatError, build, decode, encode, understanding
from .._resources.errors import RefusedError
from .._resources.units import MIB
from .records import Record
from .spec import Guest

HEADER_BYTES = 1 << 16


@dataclass(frozen=True)
class Hardware:
    """What the guest has seen of its machine, and must find again."""

    machine: str
    accelerator: str
    cpu: str
    #: Of a CPU that is modelled on the node's: its vendor, family and so on, and the features that are on.
    cpu_identity: dict[str, object]
    cpu_features: list[str]
    #: The cores and bytes of each NUMA node.
    cells: list[list[int]]
    firmware: str


@dataclass(frozen=True)
class Saved:
    #: The job that saved it, and the guests that were saved together.
    job_name: str
    members: list[str]
    hardware: Hardware
    #: Whether it had finished booting.
    ready: bool
    size: int
    crc32: int
    seconds: float
    disk_stamp: list[int]

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Saved:
        return build(cls, {**document, "hardware": build(Hardware, document["hardware"])})


def room_for(guest: Guest) -> int:
    """Every page has a header, and the firmware and the devices are saved too."""
    return guest.group.memory + guest.group.memory // 256 + 16 * MIB


def _allocate(descriptor: int, size: int) -> bool:
    """Not posix_fallocate, which writes every block where the file system has no quicker way."""
    import ctypes

    if not ctypes.CDLL(None, use_errno=True).fallocate(descriptor, 0, ctypes.c_long(0), ctypes.c_long(size)):
        return True
    if (number := ctypes.get_errno()) in (errno.EOPNOTSUPP, errno.ENOSYS):
        return False
    raise OSError(number, os.strerror(number))


class Memory:
    def __init__(self, record: Record, guest: Guest) -> None:
        self.guest = guest
        self.path = record.file(guest, "memory")
        self._disk = record.file(guest, "qcow2")

    def reserve(self) -> int:
        """Hold the room for a save. Return the bytes that the file system offers no way to hold."""
        with self._open_to_write() as file:
            held = _allocate(file.fileno(), room_for(self.guest))
            return 0 if held else max(0, room_for(self.guest) - os.fstat(file.fileno()).st_blocks * 512)

    def release(self) -> None:
        """Give the room back, unless it holds a saved guest, which may be a later release's."""
        try:
            if self.saved():
                return
        except NewerFormatError:
            return
        except DamagedError:
            pass
        self.discard()

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)

    def saved(self) -> Saved | None:
        try:
            with self.path.open("rb") as file:
                header = file.read(HEADER_BYTES).rstrip(b"\0")
        except FileNotFoundError:
            return None
        if not header:
            return None
        document = decode(header, self.path)
        with understanding(self.path):
            return Saved.from_document(document)

    def is_saved(self) -> bool:
        with contextlib.suppress(DamagedError):
            return self.saved() is not None
        return False

    def disk_stamp(self) -> list[int]:
        """The change time is there because no program can set it back."""
        with self._disk.open("rb") as file:  # opened, to get past NFS's cache
            status = os.fstat(file.fileno())
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    def check_current(self, saved: Saved) -> None:
        if self.saved() != saved or self.disk_stamp() != saved.disk_stamp:
            raise RefusedError(f"the disk of {self.guest.name} has changed since its memory was saved")

    def writer(self) -> BinaryIO:
        file = self._open_to_write()
        file.seek(HEADER_BYTES)
        return file

    def reader(self) -> BinaryIO:
        file = self.path.open("rb")
        file.seek(HEADER_BYTES)
        return file

    def seal(self, saved: Saved) -> None:
        self._write_header(encode(dataclasses.asdict(saved)))

    def invalidate(self) -> None:
        """Call before the guest runs."""
        if self.path.exists():
            try:
                self._write_header(b"")
            except OSError:  # a full copy-on-write file system
                self.discard()

    def _write_header(self, header: bytes) -> None:
        with self._open_to_write(os.O_DSYNC) as file:
            file.write(header.ljust(HEADER_BYTES, b"\0"))

    def _open_to_write(self, flags: int = 0) -> BinaryIO:
        return open(os.open(self.path, os.O_RDWR | os.O_CREAT | flags, 0o600), "wb")


def memories_of(record: Record) -> list[Memory]:
    return [Memory(record, guest) for guest in record.latest().plan.spec.guests()]


def reserve_all(record: Record, guests: list[Guest]) -> None:
    """Raise `OSError`, and hold nothing, if there is no room to save these guests."""
    memories = [Memory(record, guest) for guest in guests]
    try:
        unheld = sum(memory.reserve() for memory in memories)
        if unheld and unheld > shutil.disk_usage(record.path).free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    except OSError:
        for memory in memories:
            memory.release()
        raise
