"""What one check leaves for the next, and for people. Losing it delays a resume, or repeats one drain."""

from __future__ import annotations

import contextlib
import dataclasses
import fcntl
import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._resources.documents import DamagedError, NewerFormatError, load, write_document
from .._resources.errors import UnknownError

#: Counts by kind, part and counter, as the probe gives them.
Counters = dict[str, dict[str, dict[str, int]]]


@dataclass
class Memory:
    #: Where the node has differed since it was last trusted, and the clean checks in a row since it last did.
    paths: list[str] = field(default_factory=list)
    clean_checks: int = 0
    #: An error counter was too high, and no person has answered yet.
    needs_person: bool = False
    #: Nacre drained the node, and has not seen it back in service.
    drained: bool = False
    #: The count that follows a drain is still due.
    unconfirmed: bool = False
    #: The error counters at the last check, and when a person last let them pass.
    counters: Counters = field(default_factory=dict)
    accepted: Counters = field(default_factory=dict)

    @property
    def distrusted(self) -> bool:
        return bool(self.paths) or self.needs_person

    def accept_counters(self) -> None:
        self.accepted = {
            kind: {part: dict(each) for part, each in parts.items()} for kind, parts in self.counters.items()
        }
        self.needs_person = False

    def new_errors(self, counters: Counters) -> Counters:
        """Note the counts, and return what they have gained since a person accepted them."""
        gained: Counters = {}
        for kind, parts in counters.items():
            for part, counts in parts.items():
                self.counters.setdefault(kind, {})[part] = dict(counts)
                accepted = self.accepted.get(kind, {}).get(part, {})
                for name, count in counts.items():
                    if count < accepted.get(name, 0):  # the counter was reset
                        del accepted[name]
                    gained.setdefault(kind, {}).setdefault(part, {})[name] = count - accepted.get(name, 0)
        return gained


class Store:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._memory = directory / "memory.json"

    @contextlib.contextmanager
    def locked(self, patience: float) -> Iterator[None]:
        """The timer, a health checker and a person may all start a check at once."""
        self._directory.mkdir(parents=True, exist_ok=True)
        give_up = time.monotonic() + patience
        with open(os.open(self._directory / "lock", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as lock:
            while True:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > give_up:
                    raise UnknownError("another check is still running")
                time.sleep(0.05)
            yield

    def recall(self) -> Memory:
        try:
            return load(Memory, self._memory)
        except NewerFormatError:
            raise
        except (FileNotFoundError, DamagedError):
            return Memory()

    def keep(self, memory: Memory) -> None:
        write_document(self._memory, dataclasses.asdict(memory), 0o644)

    def publish(self, verdict: Mapping[str, Any]) -> None:
        write_document(self._directory / "verdict.json", verdict, 0o644)
