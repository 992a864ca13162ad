"""Making a new record, whole or not at all."""

from __future__ import annotations

import dataclasses
import errno
import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from .._resources.documents import create_file, random_token, write_document
from .._resources.errors import BadInputError, RefusedError
from .._resources.units import MIB, approximate_size, format_size
from .disks import create_overlay
from .images import Image
from .longevity import hold_room
from .names import hostname_of
from .records import Identity, Record, Store, publish, staging
from .registry import Claim
from .seed import Seeder
from .session import Session
from .spec import Spec
from .ssh import generate_key
from .starting import make_plan
from .starts import Start

_ROOM_TO_BOOT = 4 * MIB


class Supplies(NamedTuple):
    """What a cloud gives its server, in place of an image by name and a seed of hvsh's making."""

    image: Image
    seed: bytes


def check_names_free(store: Store, spec: Spec, mine: Record | None = None) -> None:
    for hostname in dict.fromkeys((hostname_of(spec.name), *(guest.hostname for guest in spec.guests()))):
        for record, _ in store.owners_of(hostname):
            if not mine or record.path != mine.path:
                raise _in_use(hostname, record)


def _in_use(hostname: str, record: Record) -> RefusedError:
    owner = record.path.name
    return RefusedError(f"the name {hostname} is in use: `hvsh start {owner}` boots it, and `hvsh rm {owner}` frees it")


def _images(session: Session, spec: Spec, supplies: Supplies | None) -> dict[str, Image]:
    names = dict.fromkeys(group.image for group in spec.groups)
    by_name = {name: supplies.image if supplies else session.library.obtain(name) for name in names}
    for group in spec.groups:
        if group.disk and group.disk < (least := by_name[group.image].virtual_size):
            raise BadInputError(
                f"a disk of {format_size(group.disk)} is smaller than image {group.image!r} ({approximate_size(least)})"
            )
    return {group.name: by_name[group.image] for group in spec.groups}


def _make_logins(draft: Record, identity: Identity, spec: Spec, session: Session) -> Seeder:
    host_keys = {guest.hostname: generate_key(draft.path / "key") for guest in spec.guests()}
    create_file(draft.known_hosts, "".join(f"{name} {key.public}\n" for name, key in host_keys.items()).encode())
    cluster_key = generate_key(draft.path / "key") if spec.is_cluster else None
    client_key = generate_key(draft.client_key, keep=True)
    return Seeder(spec, session.settings, identity.id, client_key, host_keys, cluster_key)


def _fill(draft: Record, identity: Identity, spec: Spec, session: Session, supplies: Supplies | None) -> None:
    guests = spec.guests()
    room = os.statvfs(draft.path)
    if room.f_blocks and room.f_bavail * room.f_frsize < _ROOM_TO_BOOT * len(guests):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(session.store.root))
    write_document(draft.path / "record.json", dataclasses.asdict(identity))
    seeds = [supplies.seed] if supplies else map(_make_logins(draft, identity, spec, session).iso, guests)
    for guest, seed in zip(guests, seeds):
        create_file(draft.file(guest, "seed"), seed)
        image = identity.images[guest.group.name]
        create_overlay(
            draft.file(guest, "qcow2"), image.path, image.format, guest.group.disk, session.settings.qemu_img
        )


def create(session: Session, spec: Spec, command: Sequence[str] = (), supplies: Supplies | None = None) -> Record:
    """Make the disks, the seeds and the first start, ready to be submitted."""
    store = session.store
    check_names_free(store, spec)
    store.prepare()
    store.sweep()
    images = _images(session, spec, supplies)
    identity = Identity(random_token(), spec.name, os.urandom(32).hex(), time.time(), images)
    record = Record(store.path_of(spec.name))
    published = False
    try:
        with staging(store.directory) as directory:
            draft = Record(directory)
            _fill(draft, identity, spec, session, supplies)
            (draft.starts / "1").mkdir(0o700, parents=True)
            Start.prepare(draft.starts / "1", make_plan(session, spec, command))
            if spec.lifetime:
                hold_room(draft, spec)
                draft.clear_output()
            checksums = sorted({image.sha256 for image in images.values()})
            session.registry.claim(Claim(identity.id, spec.name, str(store.root), checksums))
            if not (published := publish(directory, record.path)):
                raise _in_use(record.path.name, record)
        # Again, now that others can see the record: a rival name or a collection of images may have crossed it.
        check_names_free(store, spec, record)
        for image in images.values():
            os.stat(image.path)
    except BaseException:
        if published:
            record.delete()
        session.registry.withdraw(identity.id)
        raise
    return record
