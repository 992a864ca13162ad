"""One start of a record: its job, and for each guest a ticket and a report.

A disk has one writer because a start is made by one atomic rename, and its runner takes the guest's ticket by
another. The ticket then is the runner's lease. Revoking a ticket is a rename too, so it needs no free space, and
a job that comes late finds nothing to take.
"""

from __future__ import annotations

import contextlib
import dataclasses
import os
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .._managers.interface import Confinement, JobId
from .._resources.documents import Slot, build, read_document, understanding, write_document
from .._resources.errors import RefusedError
from .settings import Settings
from .spec import Guest, Spec

ENDED = ("stopped", "failed", "saved")
#: The reason of a guest that is `booting` because it goes on from where it was.
RESUMING = "resuming from its saved memory"


class DeclinedError(RefusedError):
    """The guests are not to run in this job, and nothing has gone wrong."""


@dataclass(frozen=True)
class Plan:
    """All that a job needs to know. It carries the settings, so that later changes do not reach it."""

    spec: Spec
    settings: Settings
    job_name: str
    release: str
    submitted: float
    command: list[str] = field(default_factory=list)
    #: Boot only this guest, on a throw-away layer over its disk.
    scratch: str | None = None
    #: Ask for the largest guest's size for all, since the batch system cannot mix sizes in this job.
    uniform: bool = False
    #: How long before the job's end its guests are saved. With 0 they end with the job.
    lead_time: int = 0
    #: In a successor: the name and id of the job that it waits for.
    follows: str | None = None
    after: JobId | None = None
    #: A move waits for no job. It takes the guests from wherever they are, or from the ended job that it `resumes`.
    is_move: bool = False
    resumes: str | None = None
    #: Nodes that the guests have had to leave, or could not resume on.
    avoid_nodes: list[str] = field(default_factory=list)
    confinement: Confinement = field(default_factory=Confinement)
    #: The installation that the guests come from, and when their lifetime began there.
    moved_from: str | None = None
    began: float | None = None
    #: The installation that they were given to, and their record's id there. Such a start has no job.
    moved_to: list[str] | None = None

    @property
    def continues(self) -> bool:
        return self.lead_time > 0

    @property
    def is_successor(self) -> bool:
        return self.is_move or self.follows is not None

    @cached_property
    def guests(self) -> list[Guest]:
        return [guest for guest in self.spec.guests() if self.scratch in (None, guest.hostname)]

    def chunks(self) -> list[list[Guest]]:
        """Gather guests of one size, since unlike chunks are harder to schedule."""
        chunks: dict[object, list[Guest]] = {}
        for guest in self.guests:
            group = guest.group
            kind = None if self.uniform else (group.cores, group.memory, not group.hosts and group.nodes and group.name)
            chunks.setdefault(kind, []).append(guest)
        return list(chunks.values())


@dataclass(frozen=True)
class Report:
    """What a guest's runner last said. With a state in `ENDED` it is the exit record: QEMU is gone."""

    state: str = "queued"
    reason: str = ""
    warning: str = ""
    node: str | None = None
    host: str | None = None
    link_host: str | None = None
    port: int | None = None
    accelerator: str | None = None
    signalled: bool = False
    exit_status: int | None = None
    peak_memory: int | None = None
    #: In the first guest's report: when the lifetime began, and how many jobs in a row have not got the guests ready.
    began: float | None = None
    attempts: int = 0
    #: There too: the `Ending` of the job as its runner learned it, since the scheduler may forget.
    ending: str | None = None
    #: Why no job waits to follow this one, if one should.
    unfollowed: str = ""


class Start:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.log = path / "job.log"
        self.script = path / "job.sh"
        self.scratch_disk = path / "scratch.qcow2"
        self.expected_hardware = path / "hardware.json"

    @property
    def generation(self) -> int:
        """A successor has one only under its name in `starts/`."""
        return int(self.path.name)

    @property
    def label(self) -> str:
        """What tells it from the record's other starts, under either name."""
        return self.plan.job_name if self.plan.is_successor else self.path.name

    @staticmethod
    def prepare(directory: Path, plan: Plan) -> None:
        """Make every file now: a full disk then fails the submission, and never a running guest's reports."""
        document = dataclasses.asdict(plan)
        del document["settings"]["defaults"], document["settings"]["templates"]
        write_document(directory / "plan.json", document)
        Slot(directory / "job.json").create()
        for guest in plan.guests:
            Slot(directory / f"{guest.hostname}.report").create()
        for name in ("job.log", "stdout", "stderr", *(f"{guest.hostname}.ticket" for guest in plan.guests)):
            (directory / name).touch(0o600)

    @cached_property
    def plan(self) -> Plan:
        path = self.path / "plan.json"
        document = read_document(path)
        with understanding(path):
            parts = {"spec": Spec.from_document(document["spec"]), "settings": build(Settings, document["settings"])}
            parts["confinement"] = build(Confinement, document.get("confinement", {}))
            after = document.get("after")
            return build(Plan, {**document, **parts, "after": after and build(JobId, after)})

    def output(self, name: str) -> Path:
        """The command's `stdout` or `stderr`. One that goes on from job to job has them beside the disks."""
        return (self.path.parent.parent if self.plan.continues else self.path) / name

    def job_id(self) -> JobId | None:
        """None means that the submission's outcome is not known."""
        document = Slot(self.path / "job.json").read()
        return build(JobId, document) if document else None

    def record_job(self, job: JobId) -> None:
        with contextlib.suppress(OSError):  # the job can still be found by its name
            Slot(self.path / "job.json").write(dataclasses.asdict(job))

    def report(self, guest: Guest) -> Report:
        return build(Report, Slot(self._file(guest, "report")).read())

    def write_report(self, guest: Guest, report: Report) -> None:
        Slot(self._file(guest, "report")).write(dataclasses.asdict(report))

    def has_ticket(self, guest: Guest) -> bool:
        return self._touched(guest, "ticket") is not None

    def take_ticket(self, guest: Guest) -> bool:
        try:
            os.utime(self._file(guest, "ticket"))
            self._file(guest, "ticket").rename(self._file(guest, "lease"))
        except FileNotFoundError:
            return False
        return True

    def revoke_tickets(self) -> None:
        for guest in self.plan.guests:
            with contextlib.suppress(FileNotFoundError):
                self._file(guest, "ticket").rename(self._file(guest, "revoked"))

    def is_revoked(self, guest: Guest) -> bool:
        return self._touched(guest, "revoked") is not None

    def renew_lease(self, guest: Guest) -> None:
        os.utime(self._file(guest, "lease"))

    def lease_left(self, guest: Guest, now: float | None = None) -> float:
        """Seconds until the lease expires; none are left if it was never taken."""
        touched = self._touched(guest, "lease")
        return 0 if touched is None else touched + self.plan.settings.lease_time - (now or time.time())

    def end_lease(self, guest: Guest) -> None:
        """A runner that wakes up after this finds its lease gone, and kills its guest."""
        with contextlib.suppress(FileNotFoundError):
            self._file(guest, "lease").rename(self._file(guest, "expired"))

    def server_time(self) -> float:
        """Read the file server's clock, which also stamps the leases."""
        os.utime(self.path)
        return self.path.stat().st_mtime

    def is_over(self, guest: Guest) -> bool:
        """Say whether there is proof, without the scheduler, that this start will not write the disk again."""
        return (
            self.report(guest).state in ENDED or self.is_revoked(guest) or self._touched(guest, "expired") is not None
        )

    def mark(self, stage: str, *, durable: bool = False) -> None:
        """Note how far a move from another installation has come."""
        path = self._file(self.plan.guests[0], stage)
        write_document(path, {}) if durable else path.touch(0o600)

    def marked(self, stage: str) -> float | None:
        return self._touched(self.plan.guests[0], stage)

    def transit(self) -> str:
        """Say why the guests may not run here, if that is because they may be running at another installation."""
        if self.plan.moved_to:
            return f"given away; `hvsh move {self.plan.spec.name} --to {self.plan.moved_to[0]}` finishes its move"
        if self.plan.moved_from and not self.marked("granted"):
            return f"on its way from {self.plan.moved_from}; if that move broke off, repeat it there"
        return ""

    def check_not_in_transit(self) -> None:
        if reason := self.transit():
            raise DeclinedError(f"{self.plan.spec.name} is {reason}")

    def last_use(self, guest: Guest) -> str:
        """When the guest last ran or was submitted, in RFC 3339."""
        touched = max(self._touched(guest, kind) or self.plan.submitted for kind in ("lease", "report"))
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(touched))

    def _file(self, guest: Guest, kind: str) -> Path:
        return self.path / f"{guest.hostname}.{kind}"

    def _touched(self, guest: Guest, kind: str) -> float | None:
        # Opening gets past NFS's caches: the directory's for a name that was missing, the file's for its time.
        try:
            os.close(os.open(self.path, os.O_RDONLY))
            with self._file(guest, kind).open("rb") as file:
                return os.fstat(file.fileno()).st_mtime
        except FileNotFoundError:
            return None
