"""What a queue offers to Placement."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...module_utils._resources.errors import NacreError, UnknownError
from .cluster import Cluster
from .messages import Queue, Server
from .stored import load, store

MIB, GIB = 1 << 20, 1 << 30
#: Placement needs a figure even where the batch system does not hand out memory.
_NOMINAL_MEMORY_PER_CORE = 4 * GIB
#: Seconds for which one answer serves all the queues.
_RECENT = 5
#: Placement refuses a provider's whole inventory if one figure is larger. In MiB, it is 2 PiB.
_LARGEST_FIGURE = 2**31 - 1


@dataclass(frozen=True)
class _Reading:
    """Each field is by the queue's name."""

    inventories: Mapping[str, Mapping[str, Mapping[str, int]]]
    statistics: Mapping[str, Mapping[str, int]]
    max_walltimes: Mapping[str, int | None]


class Survey:
    """The cluster's capacity as last seen. It stays so while the cluster does not answer, across restarts too."""

    def __init__(self, path: Path, users: Sequence[str], connect: Callable[[str], Cluster]) -> None:
        self._path, self._users, self._connect = path, list(users), connect
        self._last = load(_Reading, path) if path.exists() else None
        self._asked_at = -math.inf

    def refresh(self, servers: Sequence[Server]) -> None:
        if time.monotonic() - self._asked_at < _RECENT:
            return
        try:
            capacity = self._connect(self._users[0]).capacity(servers)
        except NacreError:
            self._users.append(self._users.pop(0))  # the fault may be this account's
            raise
        finally:
            self._asked_at = time.monotonic()
        others = max(0, capacity.disk - capacity.free_disk - sum(server.disk_use for server in servers))
        disk = _inventory(capacity.disk // GIB, capacity.disk // GIB, others // GIB)
        self._last = _Reading(
            {queue.name: {**_cores_and_memory(queue), "DISK_GB": disk} for queue in capacity.queues},
            {queue.name: _statistics(queue) for queue in capacity.queues},
            {queue.name: queue.max_walltime for queue in capacity.queues},
        )
        store(self._path, self._last)

    def inventories(self, queue: str) -> Mapping[str, Mapping[str, int]]:
        return self._reading.inventories.get(queue) or dict.fromkeys(("VCPU", "MEMORY_MB", "DISK_GB"), _inventory(0, 0))

    def statistics(self, queue: str) -> Mapping[str, int]:
        """For the scheduler's weighers."""
        return self._reading.statistics.get(queue, {})

    def max_walltime(self, queue: str) -> int | None:
        return self._reading.max_walltimes.get(queue)

    @property
    def _reading(self) -> _Reading:
        if self._last is None:
            raise UnknownError("the cluster has never answered this gateway")
        return self._last


def _cores_and_memory(queue: Queue) -> dict[str, dict[str, int]]:
    """Native jobs reserve nothing, so that a server can wait its turn behind them."""
    memory, largest = queue.memory, queue.largest_memory
    if largest is None:
        memory, largest = queue.cores * _NOMINAL_MEMORY_PER_CORE, queue.largest_cores * _NOMINAL_MEMORY_PER_CORE
    return {
        "VCPU": _inventory(queue.cores if queue.open else 0, queue.largest_cores),
        "MEMORY_MB": _inventory(memory // MIB, largest // MIB),
    }


def _statistics(queue: Queue) -> dict[str, int]:
    return {
        "nacre_native_cores": queue.native_cores,
        "nacre_native_memory_mb": queue.native_memory // MIB,
        "nacre_native_waiting": queue.native_waiting_jobs,
    }


def _inventory(total: int, largest: int, reserved: int = 0) -> dict[str, int]:
    if total < 1 or largest < 1:  # Placement accepts no zero, and keeps a class that is in use
        total = largest = reserved = 1
    if total > _LARGEST_FIGURE:
        total, reserved = _LARGEST_FIGURE, max(0, _LARGEST_FIGURE - (total - reserved))
        largest = min(largest, total)
    return {"total": total, "reserved": reserved, "min_unit": 1, "max_unit": largest, "step_size": 1}
