"""Getting an image's bytes from its source, and its checksum without them."""

from __future__ import annotations

import http.client
import os
import shutil
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._resources.documents import temporary_beside
from .._resources.errors import BadInputError, RefusedError
from .._shell.images import Image, ImageStore, checksum
from .request import ROLE, WantedImage

_SILENCE_SECONDS = 60


def readable_path(wanted: WantedImage) -> Path:
    path = Path(wanted.path or "")
    if not path.is_file() or not os.access(path, os.R_OK):
        raise BadInputError(
            f"{ROLE}_images: {path}, the source of {wanted.name!r}, is not a readable file on this host; "
            "for a file on the control host, use src instead of path"
        )
    return path


def stamp(path: Path, known: Mapping[str, list[Any]]) -> list[Any]:
    """Return a file's size, times and, last, its checksum. The file is read only if `known` has other ones."""
    status = path.stat()
    facts = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    earlier = known.get(str(path), [])
    return earlier if earlier[:-1] == facts else [*facts, checksum(path)]


def _download(url: str, target: Path, label: str) -> None:
    with target.open("xb") as file:
        try:
            with urllib.request.urlopen(url, timeout=_SILENCE_SECONDS) as response:
                shutil.copyfileobj(response, file)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise RefusedError(
                f"cannot download {label}: {error}. If this host has no way out, use src instead of url"
            ) from None


def fetch(wanted: WantedImage, sha256: str, store: ImageStore, upload: str | None) -> Image:
    """Put the image into the store, without a name. `upload` is where the control host's file was sent."""
    with temporary_beside(store.blobs / sha256) as download:
        if wanted.url:
            source, label = download, wanted.url.partition("?")[0]  # the query may hold a token
            _download(wanted.url, download, label)
        elif wanted.src and not upload:
            raise RefusedError(f"image {wanted.name!r} changed during the run: run the role again")
        else:
            source, label = Path(upload or readable_path(wanted)), str(wanted.src or wanted.path)
        try:
            return store.take(wanted.name, source, sha256, move=bool(wanted.url))
        except BadInputError as error:
            raise BadInputError(f"{ROLE}_images: {wanted.name}: {str(error).replace(str(source), label)}") from None
