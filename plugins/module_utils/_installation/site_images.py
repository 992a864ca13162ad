"""The site's base images: which to store, to name, to forget and to delete."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Mapping
from functools import partial
from typing import Any

from .._host.changes import Change
from .._resources.documents import DamagedError
from .._resources.errors import UnknownError
from .._shell.disks import inspect_image
from .._shell.images import Image, ImageStore, checksum
from .._shell.registry import Registry
from . import image_sources
from .layout import Layout
from .request import Request, WantedImage

_MODE = 0o444


def _text(sha256: str, image: Image | WantedImage) -> str:
    return f"sha256: {sha256}\nfirmware: {image.firmware}\ndescription: {image.description}"


class SiteImages:
    def __init__(self, request: Request, known_sources: Mapping[str, list[Any]]) -> None:
        self.store = ImageStore(Layout(request.prefix).images, request.settings.qemu_img, public=True)
        self.wanted = request.images
        self.warnings: list[str] = []
        self.thorough = request.verify_images
        self.named = {name: self._find(name) for name in self.store.names()}
        self.sources = {
            str(image.path): image_sources.stamp(image_sources.readable_path(image), known_sources)
            for image in self.wanted
            if not image.sha256
        }
        self.checksums = {image.name: image.sha256 or self.sources[str(image.path)][-1] for image in self.wanted}
        self.intact = {sha256 for sha256 in set(self.checksums.values()) if self._is_intact(sha256)}

    def missing(self) -> list[WantedImage]:
        """List the images whose bytes are needed, once for each checksum."""
        by_checksum = {self.checksums[image.name]: image for image in self.wanted}
        return [image for sha256, image in by_checksum.items() if sha256 not in self.intact]

    def plan_storing(self, uploads: Mapping[str, str]) -> list[Change]:
        changes = []
        for image in self.missing():
            sha256 = self.checksums[image.name]
            blob = self.store.blobs / sha256
            verb, before = ("repair", "corrupt") if blob.exists() else ("store", "")
            fetch = partial(image_sources.fetch, image, sha256, self.store, uploads.get(image.name))
            changes.append(Change(verb, str(blob), before, f"disk image of {image.name}", fetch))
        for blob in (self.store.blobs / sha256 for sha256 in sorted(self.intact)):
            if (mode := blob.stat().st_mode & 0o777) != _MODE:
                changes.append(Change("chmod", str(blob), f"{mode:04o}", f"{_MODE:04o}", partial(blob.chmod, _MODE)))
        return changes

    def plan_naming(self) -> list[Change]:
        changes = []
        for image in self.wanted:
            sha256, found = self.checksums[image.name], self.named.get(image.name)
            before, after = _text(found.sha256, found) if found else "", _text(sha256, image)
            if not (found and before == after and sha256 in self.intact and self._is_untouched(found)):
                changes.append(Change("publish", f"image {image.name}", before, after, partial(self._publish, image)))
        return changes

    def plan_removal(self, registry: Registry) -> list[Change]:
        changes = [
            Change(
                "forget",
                f"image {name}",
                _text(found.sha256, found) if found else "damaged",
                "",
                partial(self.store.forget, name),
            )
            for name, found in self.named.items()
            if name not in self.checksums
        ]
        unused = {path.name for path in self.store.blobs.glob("[!.]*")} - set(self.checksums.values())
        try:
            unused = unused and unused - registry.images_in_use()
        except UnknownError as error:
            self.warnings.append(f"no image is deleted: {error}")
            return changes
        if unused:
            collect = partial(self.store.collect, registry.images_in_use)
            changes.append(Change("collect", str(self.store.blobs), "\n".join(sorted(unused)), "", collect))
        return changes

    def _find(self, name: str) -> Image | None:
        with contextlib.suppress(DamagedError):
            return self.store.find(name)
        return None

    def _is_untouched(self, image: Image) -> bool:
        status = (self.store.blobs / image.sha256).stat()
        return (status.st_size, status.st_mtime_ns) == (image.size, image.modified)

    def _is_intact(self, sha256: str) -> bool:
        blob = self.store.blobs / sha256
        if not blob.is_file():
            return False
        vouched = any(image and image.sha256 == sha256 and self._is_untouched(image) for image in self.named.values())
        return (vouched and not self.thorough) or checksum(blob) == sha256

    def _publish(self, wanted: WantedImage) -> None:
        blob = self.store.blobs / self.checksums[wanted.name]
        kind, virtual_size = inspect_image(blob, wanted.name, self.store.qemu_img)
        status = blob.stat()
        image = Image(wanted.name, str(blob), blob.name, kind, virtual_size, status.st_size, status.st_mtime_ns)
        self.store.publish(dataclasses.replace(image, firmware=wanted.firmware, description=wanted.description))
