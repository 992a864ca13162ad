"""Sending a server's console log or disk to the gateway."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

from ..._resources.documents import temporary_beside
from ..._resources.errors import NacreError, UnknownError
from ..disks import create_overlay, flatten
from ..memories import Memory
from ..pacing import ticks
from ..records import Record
from .exchange import Exchange
from .runners import ask_runner, running_start

_ATTEMPTS = 3


def console_log(exchange: Exchange) -> None:
    record = exchange.record()
    console, content = record.file(record.latest().plan.guests[0], "console"), b""
    for path in (Path(f"{console}.old"), console):
        with contextlib.suppress(FileNotFoundError):
            content += path.read_bytes()
    content = content[-exchange.request["limit"] :]
    exchange.reply(bytes=len(content))
    exchange.writer.write(content)


def _copy_layer(record: Record, target: Path, qemu_img: str) -> None:
    """At rest it is read without QEMU's lock, which would fail a job that starts meanwhile."""
    guest = record.latest().plan.guests[0]
    target.unlink(missing_ok=True)
    if start := running_start(record):
        image = record.identity.images[guest.group.name]
        create_overlay(target, image.path, image.format, guest.group.disk, qemu_img)
        return ask_runner(record, start, "copy", target=str(target))
    stamp = Memory(record, guest).disk_stamp
    before = stamp()
    shutil.copyfile(record.file(guest, "qcow2"), target)
    if stamp() != before or running_start(record):
        raise UnknownError("the server started while its disk was being read")
    return None


def export_disk(exchange: Exchange) -> None:
    record, qemu_img = exchange.record(), exchange.session.settings.qemu_img
    with temporary_beside(record.starts) as layer, temporary_beside(record.starts) as whole:
        for attempt, _ in enumerate(ticks(shortest=1), 1):  # its job may begin or end meanwhile
            try:
                _copy_layer(record, layer, qemu_img)
                break
            except NacreError:
                if attempt == _ATTEMPTS:
                    raise
        flatten(layer, whole, qemu_img)
        file = whole.open("rb")
    with file:  # which has no name any more, so nothing is left however the transfer ends
        exchange.reply(bytes=os.fstat(file.fileno()).st_size)
        shutil.copyfileobj(file, exchange.writer)
