"""The images that one user can choose from: their own, the site's, and those shared with their groups."""

from __future__ import annotations

import contextlib
import dataclasses
import grp
import os
from pathlib import Path

from .._resources.accounts import user_name
from .._resources.documents import DamagedError, load, temporary_beside, write_document
from .._resources.errors import BadInputError
from .._resources.suggestions import suggestion
from .images import FIRMWARES, Image, ImageStore, copy_sparse
from .registry import plain_files


def own_group(name: str) -> int:
    try:
        gid = grp.getgrnam(name).gr_gid
    except KeyError:
        raise BadInputError(f"there is no group named {name!r}") from None
    if gid not in (os.getgid(), *os.getgroups()):
        raise BadInputError(f"you can share only with your own groups, and are not in {name!r}")
    return gid


class Library:
    def __init__(self, own: ImageStore, site: ImageStore, exchange: Path) -> None:
        self.own = own
        self.site = site
        self.exchange = exchange

    def catalog(self) -> list[tuple[str, Image]]:
        """List each image with its source. A user's own image hides the site's of the same name."""
        stores = {"own": self.own, "site": self.site}
        found = [
            (source, image) for source, store in stores.items() for image in map(store.find, store.names()) if image
        ]
        return [*found, *(("shared", image) for image in self._shared())]

    def find(self, name: str) -> Image:
        image = self.own.find(name) or self.site.find(name)
        image = image or next((image for image in self._shared() if image.name == name), None)
        if image:
            return image
        if os.path.isfile(name):
            raise BadInputError(f"{name} is a file: make it an image first, with `hvsh image add NAME FILE`")
        raise BadInputError(f"unknown image {name!r}; {suggestion(name, [image.name for _, image in self.catalog()])}")

    def obtain(self, name: str) -> Image:
        """Return an image to build disks on. Another user's is copied, since its owner could change or remove it."""
        image = self.find(name)
        if Path(image.path).parent == self.exchange:
            copy = self.own.take(name, Path(image.path), image.sha256)
            image = dataclasses.replace(copy, firmware=image.firmware)
        image.verify()
        return image

    def share(self, image: Image, gid: int) -> None:
        entry, disk = self._exchanged(image.name)
        with temporary_beside(disk) as copy, temporary_beside(entry) as draft:
            copy_sparse(Path(image.path), copy)
            write_document(draft, dataclasses.asdict(dataclasses.replace(image, path="")))
            for temporary, final in ((copy, disk), (draft, entry)):
                os.chown(temporary, -1, gid)
                temporary.chmod(0o440)
                temporary.replace(final)

    def unshare(self, name: str) -> None:
        for path in self._exchanged(name):
            path.unlink(missing_ok=True)

    def _exchanged(self, name: str) -> tuple[Path, Path]:
        stem = f"{os.getuid()}.{name}"
        return self.exchange / f"{stem}.json", self.exchange / f"{stem}.disk"

    def _shared(self) -> list[Image]:
        images = []
        for path, owner in plain_files(self.exchange, "*.*.json"):
            claimed_owner, name = path.stem.split(".", 1)
            with contextlib.suppress(DamagedError, OSError):
                image, disk = load(Image, path), path.with_suffix(".disk")
                texts_are_text = isinstance(image.sha256, str) and isinstance(image.description, str)
                sound = texts_are_text and isinstance(image.virtual_size, int) and image.firmware in FIRMWARES
                if sound and str(owner) == claimed_owner and disk.lstat().st_uid == owner and not disk.is_symlink():
                    images.append(dataclasses.replace(image, name=f"{user_name(owner)}/{name}", path=str(disk)))
        return images
