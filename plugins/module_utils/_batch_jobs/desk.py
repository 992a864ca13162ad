"""A user's jobs in one batch system, each with a directory that its node sees too.

A job begins by making `claim` in there. Whoever gives a job up makes it first, so one that comes late, or twice, ends
without running its command.
"""

from __future__ import annotations

import base64
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._managers.hostlists import expand, fold
from .._managers.interface import Chunk, Confinement, Ending, Job, JobId, JobRequest, JobState, Manager
from .._resources.documents import create_file
from .._resources.errors import BadInputError, RefusedError, UnknownError, explain
from .meter import Usage, metered, read_report
from .orders import LATE, Order, Sighting, by_exit_status

_MOST_BYTES = 1 << 20
_FORCED = {
    Ending.WALLTIME: ("timeout", "it reached its walltime"),
    Ending.CANCELLED: ("cancelled", ""),
    Ending.PREEMPTED: ("cancelled", "it was preempted"),
    Ending.FAILED: ("failed", "its node failed, or it broke a limit such as its memory"),
}


def task_script(order: Order, directory: Path) -> str:
    """The variables are in this file only, so that no listing of jobs or processes shows them."""
    report = str(directory / "usage")
    lines = [
        f"mkdir {shlex.quote(str(directory / 'claim'))} 2>/dev/null || exit 1",
        f"cd {shlex.quote(order.directory or '/')} || {{ echo nowhere=1 >>{shlex.quote(report)}; exit 1; }}",
        *(f"export {name}={shlex.quote(value)}" for name, value in order.env.items()),
        f"exec {shlex.join(metered(order.command, report, order.latest_start))}",
    ]
    return "\n".join(lines) + "\n"


class Desk:
    """`directory` is that of one job, and has its name."""

    def __init__(self, manager: Manager, directory: Path) -> None:
        self._manager, self._directory = manager, directory

    def submit(self, order: Order) -> str | None:
        """Return the job's id, or None if it was submitted before. After `UnknownError` a job may exist."""
        directory = self._directory
        request = self._request(order)
        try:
            directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            directory.mkdir(mode=0o700)
        except OSError as error:
            if directory.is_dir():
                return None
            raise RefusedError(explain(error)) from None
        try:
            try:
                create_file(directory / "task.sh", task_script(order, directory).encode())
                create_file(directory / "job.sh", self._manager.script(request).encode(), 0o700)
                for name in ("output", "usage"):  # NFS would remember that they were missing
                    create_file(directory / name, b"")
            except OSError as error:
                raise RefusedError(explain(error)) from None
            job = self._manager.submit(request, directory / "job.sh")
        except (RefusedError, BadInputError):
            shutil.rmtree(directory, ignore_errors=True)
            raise
        return job.id + (f";{job.cluster}" if job.cluster else "")

    def look(self, job: str | None, nodes: str, overdue: bool) -> Sighting:
        """Without `job`, it is looked for by its name, and given up if it is `overdue`."""
        listed = self._listed(job, nodes)
        job = job or (listed.id.id if listed else None)
        if listed and listed.state is JobState.NEVER:
            self._manager.cancel(listed.id)
            return Sighting("failed", f"it can never start ({listed.reason}), and was removed", job)
        if listed and listed.state is JobState.UNKNOWN:
            raise UnknownError(f"the state of job {job} is not known: {listed.reason}")
        if listed and listed.state is JobState.QUEUED:
            return Sighting("queued", listed.reason, job)
        if listed and listed.state is not JobState.ENDED:
            return Sighting("running", "", job)
        if not (job or overdue or self._usage().began):
            return Sighting("queued", "the batch system has not confirmed it")
        ending = self._manager.ending(_job_id(job)) if job else Ending.UNKNOWN
        if ending is Ending.NOT_YET and not listed:
            return Sighting("queued", "", job)
        if not self._directory.is_dir() and job:
            return Sighting("unknown", f"{self._directory} is gone", job)
        if self._give_up() and not job:
            return Sighting("lost", "it never reached the batch system, and can no longer run")
        usage = self._usage()
        return Sighting(*_verdict(usage, ending), job, usage)

    def cancel(self, job: str | None, nodes: str) -> None:
        listed = self._listed(job, nodes)
        self._give_up()
        if listed and listed.state is not JobState.ENDED:
            self._manager.cancel(listed.id)

    def output(self, offset: int) -> dict[str, Any]:
        """A negative offset counts from the end."""
        try:
            with open(self._directory / "output", "rb") as file:
                file.seek(offset if offset >= 0 else max(file.seek(0, 2) + offset, 0))
                return {"bytes": base64.b64encode(file.read(_MOST_BYTES)).decode(), "offset": file.tell()}
        except FileNotFoundError:
            return {"bytes": "", "offset": offset}

    def _request(self, order: Order) -> JobRequest:
        try:
            queues = self._manager.queue_nodes()
        except UnknownError as error:
            raise RefusedError(f"nothing was submitted: {error}") from None
        live = dict.fromkeys(queues.get(order.queue or "") or (name for each in queues.values() for name in each))
        wanted = set(order.nodes)
        if not (allowed := [name for name in live if name in wanted]):
            raise RefusedError(f"this host's batch system has none of the nodes {fold(order.nodes)[:200]}")
        excluded = fold(name for name in live if name not in wanted)
        confinement = Confinement(order.queue, fold(allowed) if excluded else "", excluded, order.begin)
        chunk = Chunk(("/bin/sh", str(self._directory / "task.sh")), 1, order.cores, order.memory)
        log = self._directory / "output"
        return JobRequest(order.id, (chunk,), order.walltime, log, order.queue, order.account, confinement=confinement)

    def _listed(self, job: str | None, nodes: str) -> Job | None:
        for listed in self._manager.jobs(_job_id(job).cluster if job else None):
            # A site may rename jobs, so the id counts too, unless it has been reused for another of Nacre's.
            renamed = job and listed.id.id == _job_id(job).id and not listed.name.startswith(("nacre-", "hvsh-"))
            if listed.name == self._directory.name or renamed:
                return listed
        # Clusters may share their homes, and another's silence about a job says nothing.
        if set(expand(nodes)).isdisjoint(name for each in self._manager.queue_nodes().values() for name in each):
            raise UnknownError("this host's batch system is not the one that the job was sent to")
        return None

    def _give_up(self) -> bool:
        """Return whether the command had not begun. It now never will."""
        try:
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self._directory / "claim").mkdir()
        except FileExistsError:
            return not self._usage().began
        return True

    def _usage(self) -> Usage:
        try:
            with open(self._directory / "usage", "rb") as file:
                file.seek(max(file.seek(0, 2) - _MOST_BYTES, 0))
                return read_report(file.read().decode(errors="replace"))
        except FileNotFoundError:
            return Usage()

    def answer(self, step: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if step == "submit":
            return {"job": self.submit(Order(**arguments))}
        if step == "look":
            return asdict(self.look(**arguments))
        if step == "output":
            return self.output(**arguments)
        self.cancel(**arguments)
        return {}


def _job_id(text: str) -> JobId:
    number, _, cluster = text.partition(";")
    return JobId(number, cluster or None)


def _verdict(usage: Usage, ending: Ending) -> tuple[str, str]:
    if usage.too_late:
        return "failed", LATE
    if usage.no_directory:
        return "failed", "its working directory cannot be entered on its node"
    if usage.exit_status == 0 and not usage.signalled:
        return by_exit_status(0)
    if ending in _FORCED:
        return _FORCED[ending]
    if usage.exit_status is not None and not usage.signalled:
        return by_exit_status(usage.exit_status)
    if usage.began is None and ending is Ending.EXITED:
        return "failed", "its command never began; do the nodes see the job's directory?"
    return "unknown", "it was ended from outside, and the batch system does not say why"
