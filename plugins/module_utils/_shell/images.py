"""Base images: immutable files stored by checksum, and names that point at them."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from .._resources.documents import load, temporary_beside, write_document
from .._resources.errors import BadInputError, RefusedError, explain
from .disks import inspect_image
from .names import catalog_name

FIRMWARES = ("bios", "uefi")
_BLOCK = 1 << 16


@dataclass(frozen=True)
class Image:
    name: str
    path: str
    sha256: str
    format: str
    virtual_size: int
    #: The file's size and time when its checksum was last right.
    size: int
    modified: int
    firmware: str = "bios"
    description: str = ""

    def verify(self, *, thorough: bool = False) -> None:
        """Read the whole file only on request, or if it has been touched."""
        try:
            status = os.stat(self.path)
            untouched = (status.st_size, status.st_mtime_ns) == (self.size, self.modified)
            if (untouched and not thorough) or checksum(Path(self.path)) == self.sha256:
                return
        except OSError as error:
            raise RefusedError(f"image {self.name!r} cannot be read: {explain(error)}") from None
        raise RefusedError(f"image {self.name!r} is corrupt: {self.path} no longer has its checksum. Add it again")


def checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            digest.update(block)
    return digest.hexdigest()


def write_sparse(reader: BinaryIO, target: Path, algorithm: str, block_size: int = _BLOCK) -> str:
    """Write a new file with holes for blocks of zeros, and return the checksum of what was read."""
    digest = hashlib.new(algorithm)
    with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as writer:
        while block := reader.read(block_size):
            digest.update(block)
            if block == bytes(len(block)):
                writer.seek(len(block), os.SEEK_CUR)
            else:
                writer.write(block)
        writer.truncate()
        os.fsync(writer.fileno())
    return digest.hexdigest()


def copy_sparse(source: Path, target: Path) -> str:
    """Copy a file, keeping its holes, and return the checksum of what was copied."""
    with source.open("rb") as reader:
        return write_sparse(reader, target, "sha256")


def check_image_name(name: str) -> None:
    try:
        if catalog_name(name) != name:
            raise ValueError("expected no space around it")
    except ValueError as error:
        raise BadInputError(f"bad image name: {error}") from None


class ImageStore:
    """A directory of images: the site's, which all may read, or one user's."""

    def __init__(self, root: Path, qemu_img: str = "qemu-img", *, public: bool = False) -> None:
        self.root = root
        self.qemu_img = qemu_img
        self.public = public
        self.blobs = root / "sha256"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.root.glob("[!.]*.json"))

    def find(self, name: str) -> Image | None:
        if name not in self.names():
            return None
        image = load(Image, self.root / f"{name}.json")
        return dataclasses.replace(image, path=str(self.blobs / image.sha256))

    def prepare(self) -> None:
        for directory in (self.root, self.blobs):
            directory.mkdir(exist_ok=True)
            directory.chmod(0o755 if self.public else 0o700)

    def take(self, name: str, source: Path, sha256: str | None = None, *, move: bool = False) -> Image:
        """Store a file under its checksum, without a name yet. The copy is vetted, since the source may change."""
        if not source.is_file() or not os.access(source, os.R_OK):
            raise BadInputError(f"{source} is not a readable file")
        self.prepare()
        with temporary_beside(self.blobs / "image") as copy:
            found = checksum(source.rename(copy)) if move else copy_sparse(source, copy)
            if sha256 and found != (expected := sha256.strip().lower().removeprefix("sha256:")):
                raise BadInputError(f"{source} has the SHA-256 checksum {found}, but {expected} was expected")
            kind, virtual_size = inspect_image(copy, str(source), self.qemu_img)
            blob = self.blobs / found
            # Running guests hold the old file open, so only a corrupt one is replaced.
            if not blob.exists() or checksum(blob) != found:
                copy.chmod(0o444 if self.public else 0o400)
                copy.replace(blob)
        status = blob.stat()
        return Image(name, str(blob), found, kind, virtual_size, status.st_size, status.st_mtime_ns)

    def publish(self, image: Image) -> None:
        """Point the image's name at it. Disks built on an earlier one keep that one."""
        check_image_name(image.name)
        write_document(self.root / f"{image.name}.json", dataclasses.asdict(image), 0o644 if self.public else 0o600)

    def forget(self, name: str) -> None:
        (self.root / f"{name}.json").unlink()

    def unused(self, in_use: Callable[[], Collection[str]]) -> list[str]:
        """List the checksums that neither a name nor a disk needs."""
        nameless = {path.name for path in self.blobs.glob("[!.]*")}
        nameless -= {image.sha256 for name in self.names() if (image := self.find(name))}
        return sorted(nameless - set(in_use())) if nameless else []

    def collect(self, in_use: Callable[[], Collection[str]]) -> list[str]:
        """Delete unused images. A new guest claims its image and then looks for it; this hides it and looks again."""
        hidden = {}
        for sha256 in self.unused(in_use):
            with contextlib.suppress(FileNotFoundError):
                hidden[sha256] = (self.blobs / sha256).rename(self.blobs / f".old-{sha256}")
        removed = []
        try:
            if hidden:
                removed = sorted(hidden.keys() - set(in_use()))
        finally:
            for sha256, path in hidden.items():
                if sha256 in removed:
                    path.unlink()
                else:
                    path.rename(self.blobs / sha256)
        return removed
