"""A finished job, and a log of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...module_utils._resources.tables import counted

Status = Literal["completed", "failed", "timeout", "cancelled", "unknown"]

_EXAMPLES = 3


class Job(NamedTuple):
    """Times are seconds and memory is bytes. Every amount is for the whole job, and None means not recorded.

    A job that never started has no `runtime`. A tuple, because logs hold millions.
    """

    id: str
    submit: float  # since 1970, if the log is dated
    wait: float | None = None
    runtime: float | None = None
    cores: int | None = None  # allocated, or else requested
    requested_time: float | None = None
    requested_memory: float | None = None
    cpu_time: float | None = None
    peak_memory: float | None = None
    user: str | None = None
    group: str | None = None
    name: str | None = None  # of the job, or of its executable
    queue: str | None = None
    status: Status = "unknown"
    environment: str | None = None
    requested_cores: int | None = None  # or else allocated; this is the one known at submission

    @property
    def start(self) -> float | None:
        return None if self.wait is None or self.runtime is None else self.submit + self.wait

    @property
    def end(self) -> float | None:
        return None if self.wait is None or self.runtime is None else self.submit + self.wait + self.runtime


@dataclass
class Skipped:
    """The rows left out for one reason. An example is a file, a line and what was wrong there."""

    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class JobLog:
    """`jobs` are in order of submission, and ties in the order of the file."""

    jobs: list[Job] = field(default_factory=list)
    format: str = ""
    skipped: dict[str, Skipped] = field(default_factory=dict)  # by reason
    cores: int | None = None  # of the machine, where the log says
    dated: bool = True  # False if times count from an unknown moment
    timezone: str | None = None  # the machine's, where the log says

    @property
    def skipped_rows(self) -> int:
        return sum(skipped.count for skipped in self.skipped.values())

    def skip(self, reason: str, example: str) -> None:
        skipped = self.skipped.setdefault(reason, Skipped())
        skipped.count += 1
        if len(skipped.examples) < _EXAMPLES:
            skipped.examples.append(example)

    def explain_skipped(self) -> list[str]:
        """One line for each reason, the commonest first."""
        ranked = sorted(self.skipped.items(), key=lambda item: -item[1].count)
        return [
            f"skipped {counted(skipped.count, 'row')}: {reason} ({skipped.examples[0]})" for reason, skipped in ranked
        ]
