"""The cloud's images, kept under the cloud's checksums."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path

from ..._resources import fields
from ..._resources.documents import DamagedError
from ..._resources.errors import BadInputError, RefusedError
from ..images import Image, write_sparse
from ..records import staging
from ..session import Session
from ..stopping import images_in_use
from .exchange import Exchange, NoSuchImageError

_BLOCK = 1 << 16
_KEPT_FOR = 7 * 86400

checksum = fields.matching(
    r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}", "a checksum such as sha512:HEX, in lower case"
)


def _name(image: str) -> str:
    return image.partition(":")[2][:64]


def _entry(session: Session, name: str) -> Path:
    return session.library.own.root / f"{name}.json"


def obtain(session: Session, image: str) -> Image:
    """One that has been damaged counts as absent, so that it is sent again."""
    with contextlib.suppress(DamagedError, RefusedError, FileNotFoundError):
        if found := session.library.own.find(_name(image)):
            found.verify()
            os.utime(_entry(session, found.name))
            return found
    raise NoSuchImageError(f"the cluster lacks the image {image}")


def has_image(exchange: Exchange) -> None:
    try:
        obtain(exchange.session, exchange.request["image"])
    except NoSuchImageError:
        exchange.reply(present=False)
    else:
        exchange.reply(present=True)


def put_image(exchange: Exchange) -> None:
    """The image is all that follows the request. Its checksum shows whether it is whole."""
    session, wanted = exchange.session, exchange.request["image"]
    algorithm, _, expected = wanted.partition(":")
    session.store.prepare()
    session.store.sweep()
    with staging(session.store.directory) as directory:
        if write_sparse(exchange.reader, directory / "image", algorithm, _BLOCK) != expected:
            raise BadInputError(f"what was sent as the image does not have its checksum, {wanted}")
        try:
            image = session.library.own.take(_name(wanted), directory / "image", move=True)
        except BadInputError as error:
            raise BadInputError(str(error).replace(str(directory / "image"), "the image")) from None
    session.library.own.publish(image)
    exchange.reply()


def forget_old_images(session: Session) -> None:
    """An image's file stays for as long as a disk needs it."""
    store = session.library.own
    with contextlib.suppress(DamagedError, OSError):
        old = [name for name in store.names() if _entry(session, name).stat().st_mtime < time.time() - _KEPT_FOR]
        in_use = images_in_use(session.store) if old else set()
        if unused := [image for image in map(store.find, old) if image and image.sha256 not in in_use]:
            for image in unused:
                store.forget(image.name)
            store.collect(lambda: images_in_use(session.store))
