"""What a guest needs in order to outlive its job, checked before the job is submitted."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import os
import time
from pathlib import Path

from .._managers.interface import Manager
from .._resources.documents import create_file, temporary_beside
from .._resources.errors import RefusedError
from .._resources.units import MIB, approximate_size, format_duration
from .memories import Memory, reserve_all, room_for
from .records import Record
from .settings import Settings
from .spec import Spec

#: The most jobs that are queued ahead for one guest, where nodes may not submit.
MAX_JOBS_AHEAD = 100
#: A server's lifetime, which only its cloud ends.
ENDLESS = 100 * 365 * 86400
_SERVER_JOBS_AHEAD = 3
_SAMPLE_BYTES = 16 * MIB
_UNMEASURED_SPEED = 50 * MIB
# QEMU saves with one thread, however fast the file system is.
_TOP_SPEED = 400 * MIB
_MARGIN = 15


def _scavenging_queue(spec: Spec, settings: Settings, manager: Manager) -> str | None:
    queues = manager.preemptible_queues()
    if queues is None:
        return spec.queue
    queues = [queue for queue in queues if queue in settings.allowed_queues or not settings.allowed_queues]
    if not queues:
        raise RefusedError("a scavenger needs a queue whose jobs give way to others, and none is open to hvsh here")
    if spec.queue and not set(spec.queue.split(",")) <= set(queues):
        raise RefusedError(
            f"jobs in {spec.queue} give way to nobody: for a scavenger use --queue {' or '.join(queues)}"
        )
    return spec.queue or queues[0]


def admit(spec: Spec, settings: Settings, manager: Manager) -> Spec:
    """Return the spec with a scavenger's queue and lifetime filled in, or say why it cannot outlive its job."""
    if spec.is_server:
        return spec
    if not settings.max_lifetime and (spec.lifetime or (spec.scavenger and spec.lifetime is None)):
        raise RefusedError("at this site guests end with their jobs: use --lifetime 0s")
    if spec.scavenger:
        lifetime = settings.max_lifetime if spec.lifetime is None else spec.lifetime
        spec = dataclasses.replace(spec, queue=_scavenging_queue(spec, settings, manager), lifetime=lifetime)
    if not spec.lifetime:
        return spec
    if spec.lifetime > settings.max_lifetime:
        raise RefusedError(f"the site allows a lifetime of at most {format_duration(settings.max_lifetime)}")
    check_can_save(spec)
    return spec


def check_can_save(spec: Spec) -> None:
    if spec.shares:
        raise RefusedError(
            f"{spec.name} cannot be saved, since it shares {spec.shares[0][0]}: a guest with a share ends with its job"
        )


def hold_room(record: Record, spec: Spec) -> None:
    try:
        reserve_all(record, spec.guests())
    except OSError as error:
        needed = approximate_size(sum(map(room_for, spec.guests())))
        raise RefusedError(
            f"no room to save the memory of {spec.name}, which takes {needed} in {record.path.parent}: {error.strerror}"
        ) from None


def check_same_size(record: Record, current: Spec, wanted: Spec) -> None:
    resized = any((a.cores, a.memory) != (b.cores, b.memory) for a, b in zip(current.groups, wanted.groups))
    if resized and any(Memory(record, guest).is_saved() for guest in current.guests()):
        raise RefusedError(
            f"{current.name} is saved, and resumes only with its cores and memory: "
            f"`hvsh stop --force {record.path.name}` drops what is saved"
        )


def write_speed(directory: Path) -> float:
    """Measure bytes a second, with data that no file system can compress."""
    sample = os.urandom(MIB) * (_SAMPLE_BYTES // MIB)
    with contextlib.suppress(OSError), temporary_beside(directory / "sample") as path:
        began = time.monotonic()
        create_file(path, sample)
        return len(sample) / (time.monotonic() - began)
    return _UNMEASURED_SPEED


def lead_time(spec: Spec, speed: float) -> int:
    """Seconds before a job's end at which its save begins: twice what it should take, since storage is shared."""
    return _MARGIN + math.ceil(2 * sum(map(room_for, spec.guests())) / min(speed, _TOP_SPEED))


def checked_lead_time(spec: Spec, settings: Settings, directory: Path) -> int:
    speed = write_speed(directory)
    lead = lead_time(spec, speed)
    if lead >= spec.walltime:
        raise RefusedError(
            f"at {approximate_size(int(speed))} a second, saving {spec.name} must begin {format_duration(lead)} before "
            f"its job's end: give it a walltime of at least {format_duration(2 * lead)}"
        )
    if not settings.submit_from_nodes and jobs_needed(spec, lead) > MAX_JOBS_AHEAD:
        raise RefusedError(
            f"this site's nodes may not submit, and this lifetime takes more than the limit of {MAX_JOBS_AHEAD} jobs "
            "queued ahead: give a longer walltime or a shorter lifetime"
        )
    return lead


def jobs_needed(spec: Spec, lead: int, lived: float = 0) -> int:
    """Count the successors for the rest of a lifetime, with spares for jobs that end early."""
    if spec.is_server:  # its gateway keeps asking for more
        return _SERVER_JOBS_AHEAD
    return max(0, int(((spec.lifetime or 0) - lived) // (spec.walltime - lead))) + (10 if spec.scavenger else 2)
