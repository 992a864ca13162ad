"""A drift run's result, its versioned JSON, and the stored runs. docs/drift.md describes the format."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from ...module_utils._resources.documents import (
    FORMAT,
    DamagedError,
    NewerFormatError,
    build,
    read_document,
    understanding,
)
from ...module_utils._resources.errors import RefusedError, UnknownError
from .._history import History

CLEAN, DRIFTED, FAILED, UNREACHABLE, EXCUSED = STATES = ("clean", "drifted", "failed", "unreachable", "excused")
NEW, STILL, FIXED = AGES = ("new", "still", "fixed")
GIT, HOST, UNKNOWN = CAUSES = ("git", "host", "unknown")
CONFIGURATION, HARDWARE = KINDS = ("configuration", "hardware")
#: The values of a description's `status` that excuse a node, and the words for them.
EXCUSES = {"in-repair": "in repair", "powered-down": "powered down"}

RUNS = "drift/runs"


@dataclass(frozen=True)
class Host:
    """`reason` says why a host is failed, unreachable or excused. `previous` is empty for one not seen before."""

    state: str
    since: datetime
    reason: str = ""
    previous: str = ""
    failed_tasks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Diff:
    """Unified, from what is there (-) to what git wants (+), without secrets."""

    hosts: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Acknowledgement:
    """It holds through the day `until`, in UTC."""

    reason: str
    until: date


@dataclass(frozen=True)
class Finding:
    """One thing that differs, on all hosts where its age, cause and acknowledgement are the same.

    So several findings of a run can share a key, which depends only on role, task and subject.
    `altered` marks an old finding that differs in another way than before, or whose acknowledgement has ended.
    """

    key: str
    hosts: tuple[str, ...]
    role: str
    task: str
    subject: str
    summary: str
    since: datetime
    kind: str = CONFIGURATION
    age: str = NEW
    cause: str = UNKNOWN
    diffs: tuple[Diff, ...] = ()
    acknowledgement: Acknowledgement | None = None
    altered: bool = False
    handlers: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    source: str = ""
    playbook: str = ""
    seen: datetime | None = None

    @property
    def open(self) -> bool:
        return self.age != FIXED and self.acknowledgement is None

    @property
    def news(self) -> bool:
        return self.altered or (self.acknowledgement is None and self.age != STILL)


@dataclass(frozen=True)
class Unchecked:
    """A task, or a part of the hardware, of which the run could not tell."""

    hosts: tuple[str, ...]
    role: str
    task: str
    reason: str


@dataclass(frozen=True)
class Run:
    """`hosts` and `findings` are what this run saw, with the findings that need attention first.

    `other_hosts` has the last verdicts of hosts that the run left out, and `carried` the earlier findings that it could
    not look at again. `commits` are git's since the last run, newest first. `limit` has the options that narrowed it.
    """

    started: datetime
    ended: datetime
    hosts: Mapping[str, Host]
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    other_hosts: Mapping[str, Host] = field(default_factory=dict)
    carried: tuple[Finding, ...] = ()
    commit: str = ""
    dirty: bool = False
    commits: tuple[str, ...] = ()
    limit: str = ""
    previous: datetime | None = None
    warnings: tuple[str, ...] = ()
    other_unchecked: tuple[Unchecked, ...] = ()
    known_tags: tuple[str, ...] = ()

    @property
    def counts(self) -> dict[str, int]:
        """The number of hosts in each of the five states."""
        counts = Counter(host.state for host in self.hosts.values())
        return {state: counts[state] for state in STATES}

    @property
    def open_findings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.open)

    @property
    def exit_status(self) -> int:
        if self.open_findings:
            return RefusedError.exit_status
        return UnknownError.exit_status if self.counts[FAILED] or self.counts[UNREACHABLE] else 0

    @property
    def news(self) -> bool:
        """Whether a finding has come, changed or gone, or a host has been lost or is back."""
        lost = (FAILED, UNREACHABLE)
        return any(finding.news for finding in self.findings) or any(
            host.state not in (host.previous, EXCUSED) and (host.state in lost or host.previous in lost)
            for host in self.hosts.values()
        )

    def whole_site(self) -> Run:
        """All that is known after this run, for a page or for metrics, which a narrowed run must not empty."""
        hosts = {**self.other_hosts, **self.hosts}
        carried = (
            replace(finding, hosts=tuple(name for name in finding.hosts if hosts[name].state != EXCUSED))
            for finding in self.carried
        )
        findings = (*self.findings, *(finding for finding in carried if finding.hosts))
        drifted = {name for finding in findings if finding.open for name in finding.hosts}
        for name, host in hosts.items():
            if host.state == CLEAN and name in drifted:
                hosts[name] = replace(host, state=DRIFTED)
        whole = replace(self, hosts=hosts, findings=findings, unchecked=self.unchecked + self.other_unchecked)
        return replace(whole, other_hosts={}, carried=(), other_unchecked=())

    def to_json(self) -> dict[str, Any]:
        return {"version": FORMAT, **_plain(asdict(self))}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Run:
        def hosts(key: str) -> dict[str, Host]:
            return {name: build(Host, _typed(host)) for name, host in document.get(key, {}).items()}

        def unchecked(key: str) -> tuple[Unchecked, ...]:
            return tuple(build(Unchecked, _typed(entry)) for entry in document.get(key, ()))

        parts = {
            "hosts": hosts("hosts"),
            "other_hosts": hosts("other_hosts"),
            "findings": tuple(map(_finding, document.get("findings", ()))),
            "carried": tuple(map(_finding, document.get("carried", ()))),
            "unchecked": unchecked("unchecked"),
            "other_unchecked": unchecked("other_unchecked"),
        }
        return build(cls, _typed(document, "started", "ended", "previous") | parts)


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return value.isoformat() if isinstance(value, date) else value


def _typed(document: Mapping[str, Any], *times: str) -> dict[str, Any]:
    typed = {key: tuple(value) if isinstance(value, list) else value for key, value in document.items()}
    return typed | {key: datetime.fromisoformat(document[key]) for key in ("since", *times) if typed.get(key)}


def _finding(document: Mapping[str, Any]) -> Finding:
    given = document.get("acknowledgement")
    parts = {
        "acknowledgement": given and Acknowledgement(given["reason"], date.fromisoformat(given["until"])),
        "diffs": tuple(build(Diff, _typed(diff)) for diff in document.get("diffs", ())),
    }
    return build(Finding, _typed(document, "seen") | parts)


def store_run(history: History, run: Run) -> Path:
    """Files are numbered, so that their order does not depend on the clock."""
    paths = run_paths(history)
    number = int(paths[-1].name.partition("-")[0]) + 1 if paths else 1
    return history.write(f"{RUNS}/{number:08}-{run.started.astimezone(UTC):%Y%m%dT%H%M%SZ}.json", run.to_json())


def run_paths(history: History) -> list[Path]:
    """Oldest first. Each file stands alone, so any but the last may be deleted."""
    try:
        paths = list((history.directory / RUNS).iterdir())
    except FileNotFoundError:
        return []
    return sorted(path for path in paths if path.suffix == ".json" and path.name.partition("-")[0].isdecimal())


def read_run(path: Path) -> Run:
    with understanding(path):
        return Run.from_json(read_document(path))


def stored_runs(history: History) -> Iterator[Run]:
    """Newest first, each read when it is asked for. A damaged file loses only its own run."""
    for path in reversed(run_paths(history)):
        with contextlib.suppress(FileNotFoundError):
            try:
                yield read_run(path)
            except NewerFormatError:
                raise
            except DamagedError:
                continue


def last_run(history: History) -> Run | None:
    return next(stored_runs(history), None)
