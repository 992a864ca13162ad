"""What state each guest is in, judged from its runner's report, its lease and the scheduler's word."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .._managers.interface import Job, JobId, JobState, Manager
from .._resources.documents import DamagedError
from .._resources.errors import UnknownError, explain
from .memories import Memory
from .records import Record
from .spec import Guest
from .starts import ENDED, RESUMING, Report, Start

JOB_IS_OVER = (JobState.ENDING, JobState.ENDED)


@dataclass(frozen=True)
class GuestStatus:
    name: str
    state: str
    job: str | None = None
    node: str | None = None
    reason: str = ""
    warning: str = ""
    hostname: str = ""
    cluster: str | None = None
    image: str | None = None

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


class JobListing:
    """The scheduler's answer at one moment: one call per cluster, however many guests ask."""

    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._answers: dict[str | None, tuple[dict[str, Job], dict[str, Job]] | UnknownError] = {}

    def find(self, start: Start, job_id: JobId | None) -> Job:
        """Return the start's job. One that is absent has ended; one that nobody could ask about is unknown."""
        name, cluster = start.plan.job_name, job_id.cluster if job_id else None
        if cluster not in self._answers:
            try:
                jobs = self._manager.jobs(cluster)
                self._answers[cluster] = {job.name: job for job in jobs}, {job.id.id: job for job in jobs}
            except UnknownError as error:
                self._answers[cluster] = error
        answer = self._answers[cluster]
        placeholder = job_id or JobId("")
        if isinstance(answer, UnknownError):
            return Job(placeholder, name, JobState.UNKNOWN, str(answer))
        by_name, by_id = answer
        # A site may rename jobs, so the id counts too; but not if the scheduler has reused it for another guest.
        renamed = by_id.get(placeholder.id)
        if job := by_name.get(name) or (renamed if renamed and not renamed.name.startswith("hvsh-") else None):
            return job
        if job_id:
            return Job(job_id, name, JobState.ENDED)
        if time.time() < start.plan.submitted + 2 * start.plan.settings.batch_timeout:
            return Job(placeholder, name, JobState.UNKNOWN, "the scheduler has not confirmed the submission yet")
        return Job(placeholder, name, JobState.ENDED, "the scheduler has no trace of the submission")


def _before_the_runner(job: Job, start: Start) -> tuple[str, str]:
    if job.state in JOB_IS_OVER:
        if job.cancelled:
            return "stopped", "the job was cancelled before the guest started"
        ended = f"the job ended before the guest started ({job.reason or 'no longer listed'})"
        return "failed", ended + (f"; can the compute nodes read {start.path}?" if job.reason == "FAILED" else "")
    if job.state is JobState.NEVER:
        return "queued", f"can never start: {job.reason}"
    if job.state is JobState.RUNNING:
        return "booting", "the job has started"
    return {JobState.QUEUED: "queued", JobState.SUSPENDED: "paused"}.get(job.state, "unknown"), job.reason


def judge(start: Start, guest: Guest, report: Report, job: Job | None) -> tuple[str, str]:
    """Return the state and the reason. `report` must have been read after `job`, which is None if it was not needed."""
    if report.state in ENDED:
        cause = f" ({job.reason})" if report.signalled and job and job.state is JobState.ENDED and job.reason else ""
        return report.state, report.reason + cause
    if job is None or (report.state == "queued" and start.is_revoked(guest)):
        return "stopped", "stopped before it started"
    if report.state == "queued":
        state, reason = _before_the_runner(job, start)
        return state, RESUMING if (state, report.reason) == ("booting", RESUMING) else reason
    if job.state is JobState.SUSPENDED:
        return "paused", "the batch system has suspended the job"
    alive = start.lease_left(guest) > 0
    if job.state is JobState.ENDED or (job.state is JobState.ENDING and not alive):
        return "failed", f"the job ended ({job.reason or 'no longer listed'}) before the guest was shut down"
    if not alive:
        return "unknown", f"the runner on {report.node} shows no sign of life"
    return (
        ("running", f"shutting down: {report.reason}") if report.state == "stopping" else (report.state, report.reason)
    )


def guest_statuses(start: Start, job: Job | None) -> list[GuestStatus]:
    spec = start.plan.spec
    statuses = []
    for guest in spec.guests():
        booted = start.plan.scratch in (None, guest.hostname)
        report = start.report(guest) if booted else Report("stopped")
        state, reason = judge(start, guest, report, job)
        live = state not in ENDED
        statuses.append(
            GuestStatus(
                name=guest.name,
                state=state,
                job=(job.id.id or None) if live and job else None,
                node=report.node if live else None,
                reason=reason,
                warning=report.warning if live else "",
                hostname=guest.hostname,
                cluster=spec.name if spec.is_cluster else None,
                image=guest.group.image,
            )
        )
    return statuses


def _between_jobs(
    record: Record, start: Start, statuses: list[GuestStatus], successors: list[Start], listing: JobListing
) -> list[GuestStatus]:
    """Add to the states of guests whose job is over what they have saved, and which job they wait for."""
    if any(status.state not in ENDED for status in statuses):
        return statuses
    job, outlook = None, start.report(start.plan.guests[0]).unfollowed
    for successor in successors:
        first = successor.plan.guests[0]
        if not successor.is_over(first):
            found = listing.find(successor, successor.job_id())
            if found.state not in JOB_IS_OVER and not listing.find(start, start.job_id()).cancelled:
                state, reason = _before_the_runner(found, successor)
                job, outlook = found.id.id or None, f"its next job is {state}" + (f" ({reason})" if reason else "")
                if state == "booting":
                    outlook = "its next job has started"
                break
        elif successor.plan.follows == start.plan.job_name and (reason := successor.report(first).reason):
            outlook = f"not continued: {reason}"
    amended = []
    for guest, status in zip(start.plan.spec.guests(), statuses):
        state, reason = (
            ("stopped", "its saved memory is gone") if status.state == "saved" else (status.state, status.reason)
        )
        state, reason = (
            ("saved", status.reason) if Memory(record, guest).is_saved() else ("queued" if job else state, reason)
        )
        amended.append(
            dataclasses.replace(status, state=state, job=job, reason="; ".join(filter(None, (reason, outlook))))
        )
    return amended


def _needs_scheduler(start: Start) -> bool:
    for guest in start.plan.guests:
        report = start.report(guest)
        if report.signalled or not (report.state in ENDED or start.is_revoked(guest)):
            return True
    return False


def survey(records: Iterable[Record], manager: Manager) -> list[tuple[Record, list[GuestStatus]]]:
    """Read submissions, then ask the scheduler, then read reports: in this order no change looks like a loss."""
    results: dict[Record, list[GuestStatus]] = {}
    submissions = {}

    def note_trouble(record: Record, error: Exception) -> None:
        name = record.path.name
        results[record] = [GuestStatus(name, "unknown", reason=explain(error), hostname=name)]
        if not record.path.exists():  # removed meanwhile
            del results[record]

    for record in records:
        try:
            successors, start = record.successors(), record.latest()
            submissions[record] = start, start.job_id(), _needs_scheduler(start), successors
            results[record] = []
        except (DamagedError, OSError) as error:
            note_trouble(record, error)
    listing = JobListing(manager)
    for record, (start, job_id, needed, successors) in submissions.items():
        try:
            statuses = guest_statuses(start, listing.find(start, job_id) if needed else None)
            results[record] = _between_jobs(record, start, statuses, successors, listing)
            if transit := start.transit():
                results[record] = [dataclasses.replace(status, reason=transit) for status in results[record]]
        except (DamagedError, OSError) as error:
            note_trouble(record, error)
    return list(results.items())


def current_job(start: Start, manager: Manager) -> Job:
    return JobListing(manager).find(start, start.job_id())
