"""Claiming a record's next start, and submitting its job exactly once."""

from __future__ import annotations

import contextlib
import dataclasses
import shutil
import time
from collections.abc import Sequence

from .._managers.hostlists import expand
from .._managers.interface import Chunk, Job, JobRequest, JobState
from .._resources.documents import create_file, random_token
from .._resources.errors import RefusedError, UnknownError
from . import longevity
from .confining import Errand, confine
from .disks import create_overlay
from .names import hostname_of
from .pacing import ticks
from .records import Record, publish, staging
from .session import Session
from .spec import Spec
from .starts import Plan, Start
from .status import JOB_IS_OVER, current_job


class NeverStartsError(RefusedError):
    """The scheduler will not run this request, and no job is left of it."""


def _can_mix(session: Session, plan: Plan) -> bool:
    if hosts := plan.spec.hosts():
        return sum(len({guest.host for guest in guests}) for guests in plan.chunks()) <= len(hosts)
    least_nodes = [guests[0].group.nodes or 1 for guests in plan.chunks()]
    if plan.confinement.nodes and len(expand(plan.confinement.nodes)) < sum(least_nodes):
        return False
    return session.manager.can_mix(least_nodes, plan.confinement.queue)


def make_plan(
    session: Session,
    spec: Spec,
    command: Sequence[str] = (),
    scratch: str | None = None,
    lead_time: int = 0,
    errand: Errand | None = None,
) -> Plan:
    job_name = f"hvsh-{hostname_of(spec.name)}-{random_token()[:8]}"
    plan = Plan(spec, session.settings, job_name, session.release, time.time(), list(command), scratch)
    if spec.lifetime and not scratch:
        lead_time = lead_time or longevity.checked_lead_time(spec, session.settings, session.store.directory)
        plan = dataclasses.replace(plan, lead_time=lead_time)
    plan = dataclasses.replace(plan, confinement=confine(session, spec, errand or Errand()))
    if len(plan.chunks()) == 1 or _can_mix(session, plan):
        return plan
    session.say(f"{spec.name}: the scheduler cannot mix sizes in this job; all are booked at the largest size")
    return dataclasses.replace(plan, uniform=True)


def job_request(plan: Plan, start: Start) -> JobRequest:
    spec = plan.spec
    holds_memory = plan.settings.hypervisor != "xen"  # which gives its guests theirs outside the job's domain
    chunks = tuple(
        Chunk(
            command=(plan.release, "_runner", str(start.path), plan.job_name, str(number)),
            tasks=len(guests),
            cores=max(guest.group.cores for guest in guests),
            memory=plan.settings.job_memory(max(guest.group.memory for guest in guests) if holds_memory else 0),
            nodes=len({guest.host for guest in guests} - {None})
            or max(guest.group.nodes or 0 for guest in guests)
            or None,
            hosts=tuple(guest.host for guest in guests if guest.host),
        )
        for number, guests in enumerate(plan.chunks())
    )
    options = (plan.confinement.queue, spec.account, spec.qos, spec.constraint, tuple(spec.native))
    request = JobRequest(plan.job_name, chunks, spec.walltime, start.log, *options)
    return dataclasses.replace(
        request,
        reservation=spec.reservation,
        confinement=plan.confinement,
        after=plan.after,
        warning=plan.lead_time,
        preemptible=spec.scavenger,
    )


def check_can_start(session: Session, start: Start, job: Job) -> None:
    """Some schedulers accept a job that no node can run, and leave it queued for ever."""
    if job.state is JobState.NEVER:
        start.revoke_tickets()
        session.manager.cancel(job.id)
        raise NeverStartsError(f"this request can never start ({job.reason}); its job was removed")


def submit(session: Session, record: Record, start: Start) -> None:
    plan = start.plan
    request = job_request(plan, start)
    try:
        # Compute nodes may see the registry read-only. The first job's hold on the release then stays.
        with contextlib.suppress(OSError) if plan.follows else contextlib.nullcontext():
            session.registry.hold_release(record.identity.id, plan.job_name, plan.release)
        create_file(start.script, session.manager.script(request).encode(), 0o700)
        start.record_job(session.manager.submit(request, start.script))
    except RefusedError as error:
        raise NeverStartsError(str(error)) from None
    except UnknownError as error:
        job = current_job(start, session.manager)
        if not job.id.id:
            raise UnknownError(
                f"{error}. The job may exist all the same, so it is not submitted again: "
                f"`hvsh list` shows {plan.spec.name} as unknown until the scheduler tells"
            ) from None
        start.record_job(job.id)


def _wait_for_leases(session: Session, start: Start) -> None:
    """Wait until no runner of an ended job can be writing any more."""
    start.revoke_tickets()
    settings = start.plan.settings
    announced = False
    for _ in ticks(2 * settings.lease_time + settings.shutdown_timeout, shortest=0.2):
        now = start.server_time()
        holders = [
            guest for guest in start.plan.guests if not start.is_over(guest) and start.lease_left(guest, now) > 0
        ]
        if not holders:
            break
        if not announced:
            session.say(
                f"{holders[0].name}: waiting up to {settings.lease_time} s for its last job to let go of the disk"
            )
            announced = True
    else:
        node = start.report(holders[0]).node
        raise RefusedError(f"the job of {holders[0].name} has ended, but its runner on {node} still holds the disk")
    for guest in start.plan.guests:
        start.end_lease(guest)


def is_active(session: Session, start: Start) -> bool:
    """Say whether a start's job is queued or running. If it is not, wait until its disks are free."""
    guests = start.plan.guests
    if all(start.is_over(guest) for guest in guests):
        return False
    job = current_job(start, session.manager)
    reports = [start.report(guest) for guest in guests if not start.is_over(guest)]
    if job.state in JOB_IS_OVER or all(report.state == "stopping" for report in reports):
        _wait_for_leases(session, start)
        return False
    if job.state is JobState.UNKNOWN:
        raise UnknownError(f"cannot tell whether {start.plan.spec.name} still has a job: {job.reason}")
    return True


def claim_next(session: Session, record: Record, previous: Start, plan: Plan) -> Start:
    """Make the start that follows `previous`, which must not be active. Of several claimants, one wins."""
    previous.check_not_in_transit()
    for image in {image.sha256: image for image in record.identity.images.values()}.values():
        image.verify()
    start = Start(record.starts / str(previous.generation + 1))
    with staging(record.starts) as directory:
        Start.prepare(directory, plan)
        if plan.scratch:
            disk = str(record.file(plan.guests[0], "qcow2"))
            create_overlay(directory / start.scratch_disk.name, disk, "qcow2", None, plan.settings.qemu_img)
        won = publish(directory, start.path)
    if won and record.latest().generation != start.generation:  # the number was free only because it is long past
        abandon(session, record, start)
        won = False
    if not won:
        raise RefusedError(f"another command has just started {plan.spec.name}")
    session.registry.drop_release(record.identity.id, previous.plan.job_name, previous.plan.release)
    record.forget_old_starts()
    return start


def abandon(session: Session, record: Record, start: Start) -> None:
    """Take back a start that has no job, so that the record is as it was."""
    start.revoke_tickets()
    session.registry.drop_release(record.identity.id, start.plan.job_name, start.plan.release)
    shutil.rmtree(start.path.rename(record.starts / f".old-{random_token()}"), ignore_errors=True)
