"""One round of the service: sample, decide, limit, report."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from .._resources.documents import encode, temporary_beside
from .._resources.errors import UnknownError, explain
from .control import Controller
from .floors import Floors
from .limits import Limits
from .processor import busy_seconds
from .reports import megabits, metrics_of, status_of
from .sampling import Reading, sample_between
from .settings import Settings
from .switch import Port, Run, read_counters, read_ports


def take_reading(run: Run) -> Reading:
    ports, counters = read_ports(run), read_counters(run)
    return Reading(time.monotonic(), ports, counters, busy_seconds(in_kernel=counters.taken is None))


def _log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _publish(path: Path, content: bytes) -> None:
    """Without fsync, since a slow disk must not delay the renewal of limits."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with temporary_beside(path) as temporary:
        try:
            temporary.write_bytes(content)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        temporary.replace(path)


def withdraw_reports(status_file: Path, metrics_file: str | None) -> None:
    for path in (status_file, *([Path(metrics_file)] if metrics_file else [])):
        with contextlib.suppress(OSError):
            path.unlink()


class Service:
    def __init__(
        self,
        settings: Settings,
        floors: Floors,
        status_file: Path,
        run: Run,
        limits: Limits,
        read: Callable[[Run], Reading] = take_reading,
    ) -> None:
        self._settings, self._floors, self._status_file, self._run, self._read = (
            settings,
            floors,
            status_file,
            run,
            read,
        )
        self._controller, self._limits = Controller(settings), limits
        self._last: Reading | None = None
        self._announced: Mapping[Port, int] = {}
        self._problems: list[str] = []

    def step(self) -> None:
        """A problem is logged when it begins. While the switch does not answer, limits lapse by themselves."""
        promised, problems = self._floors.read()
        try:
            problems += self._control(promised)
        except (UnknownError, OSError, ValueError) as error:
            problems.append(explain(error))
        for problem in problems:
            if problem not in self._problems:
                _log(problem)
        self._problems = problems

    def _control(self, promised: Mapping[str, int]) -> list[str]:
        settings, reading = self._settings, replace(self._read(self._run), held_back=self._limits.dropped)
        before, self._last = self._last, reading
        sample = before and sample_between(before, reading, settings, promised)
        if not sample:
            return []
        decision = self._controller.decide(sample)
        problems = [] if settings.observe_only else self._limits.apply(decision.limits, reading.time + settings.lease)
        self._announce(decision.limits if settings.observe_only else self._limits.in_force)
        status = status_of(decision, self._announced, time.time(), observe_only=settings.observe_only)
        _publish(self._status_file, encode({**status, "valid_for": settings.lease}))
        if settings.metrics_file:
            _publish(Path(settings.metrics_file), metrics_of(status).encode())
        return problems

    def _announce(self, limits: Mapping[Port, int]) -> None:
        mode = " (observing only)" if self._settings.observe_only else ""
        for port in sorted(limits.keys() ^ self._announced.keys()):
            change = f"limited to {megabits(limits[port])} Mb/s" if port in limits else "limit lifted"
            _log(f"{port.name}: {change}{mode}")
        self._announced = limits
