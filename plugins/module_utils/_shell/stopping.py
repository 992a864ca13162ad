"""Ending a record's job, and removing the record. Neither writes a byte, so both work on a full disk."""

from __future__ import annotations

import contextlib

from .._managers.interface import JobState
from .._resources.documents import DamagedError
from .._resources.errors import NacreError, UnknownError
from . import successors
from .access import open_service
from .memories import memories_of
from .pacing import scheduler_ticks, ticks
from .records import Record, Store
from .session import Session
from .starts import ENDED, Start
from .status import current_job

_PATIENCE = 20


def _has_exit_records(start: Start) -> bool:
    return all(start.report(guest).state in ENDED for guest in start.plan.guests)


def _ask_runners(record: Record, start: Start, timeout: int) -> None:
    """The first guest's runner passes the request on. If it cannot be reached, the scheduler's signal must do."""
    with contextlib.suppress(NacreError):
        open_service(record, start, start.plan.guests[0], "stop", timeout=timeout).close()
        for _ in ticks(timeout + _PATIENCE):
            if all(start.is_over(guest) or start.lease_left(guest) <= 0 for guest in start.plan.guests):
                return


def _end_job(session: Session, start: Start) -> None:
    name, cancelled = start.plan.spec.name, False
    # After its runners, a job ends by itself, and is then accounted as completed.
    grace = 8 if _has_exit_records(start) else 0
    for attempt, _ in enumerate(scheduler_ticks(start.plan.settings.signal_timeout + 3 * _PATIENCE)):
        job = current_job(start, session.manager)
        if job.state is JobState.ENDED:
            return
        if job.state is JobState.UNKNOWN:
            if _has_exit_records(start):
                return
            if not job.id.id or cancelled:
                raise UnknownError(f"cannot tell whether the job of {name} has ended: {job.reason}")
        if job.state is JobState.ENDING:
            # An epilogue or a dead node can keep a job in this state for long.
            if attempt >= 8 and all(start.is_over(g) or start.lease_left(g) <= 0 for g in start.plan.guests):
                return
        elif attempt >= grace and not cancelled:
            session.manager.cancel(job.id)
            cancelled = True
    raise UnknownError(f"job {job.id.id} of {name} was cancelled but has not ended yet")


def stop(session: Session, record: Record, start: Start, *, force: bool = False, patience: int = 0) -> None:
    """Shut the guests down, or with `force` pull their plugs after `patience`, and wait until they have no job."""
    timeout = patience if force else None
    successors.dismiss(session, record, record.successors())
    _stop_start(session, record, start, timeout)
    # The runner may have queued another successor meanwhile, and one may have taken over.
    while True:
        successors.dismiss(session, record, record.successors())
        if (latest := record.latest()).generation == start.generation:
            break
        if not latest.plan.is_successor:
            return
        _stop_start(session, record, start := latest, timeout)
    for memory in memories_of(record):
        if force:
            memory.discard()
        else:
            memory.release()


def _stop_start(session: Session, record: Record, start: Start, timeout: int | None) -> None:
    start.revoke_tickets()
    if not _has_exit_records(start):
        _ask_runners(record, start, start.plan.settings.shutdown_timeout if timeout is None else timeout)
    _end_job(session, start)
    with contextlib.suppress(DamagedError):
        session.registry.drop_release(record.identity.id, start.plan.job_name, start.plan.release)


def images_in_use(store: Store) -> set[str]:
    return {image.sha256 for record in store.records() for image in record.identity.images.values()}


def discard(session: Session, record: Record) -> None:
    """Delete a record, its claim, and the user's images that only it needed. A runner would lose its lease."""
    try:
        claims = [record.identity.id]
    except (DamagedError, FileNotFoundError):
        claims = [claim.id for _, claim in session.registry.claims() if claim.record_path() == record.path]
    record.delete()
    for claim in claims:
        session.registry.withdraw(claim)
    with contextlib.suppress(DamagedError, FileNotFoundError):  # a damaged record might need any of them
        session.library.own.collect(lambda: images_in_use(session.store))


def remove(session: Session, record: Record, *, force: bool = False) -> None:
    try:
        stopped = None
        while (start := record.latest()).generation != stopped:  # a `start` may have crossed the stop
            stop(session, record, start, force=True)
            stopped = start.generation
    except (UnknownError, FileNotFoundError) as error:
        if not force:
            raise UnknownError(f"{error}. Nothing was removed; `hvsh rm --force` removes it regardless") from None
    discard(session, record)
