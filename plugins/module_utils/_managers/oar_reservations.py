"""OAR's advance reservations. Each is a job of one user; Nacre's are containers, in which other jobs can run."""

from __future__ import annotations

import os
import re
import time

from .._resources.accounts import account_name
from .._resources.errors import RefusedError, UnknownError
from .interface import LackingError
from .oar_jobs import parse_submission, refusal
from .oar_replies import Record, among, ask, is_lost, job_records, number, one_name, value, written_moment
from .state_interface import Booking, ReservationManager, TakenError

#: oarsub's exit status when the scheduler has found the reservation impossible.
_NOT_VALID = 10


def _is_reservation(job: Record) -> bool:
    is_killed = any(each.get("type") == "FRAG_JOB_REQUEST" for each in job.get("events") or ())
    return job.get("reservation") == "Scheduled" and not is_killed


def is_container(job: Record) -> bool:
    return _is_reservation(job) and any(kind.partition("=")[0] == "container" for kind in job.get("types") or ())


def name_of(job_id: str, job: Record) -> str:
    return str(job.get("name") or job_id)


def _booking(job_id: str, job: Record) -> Booking:
    # One that has not started has no assigned nodes yet.
    planned = (each.get("network_address") for each in (job.get("reserved_resources") or {}).values())
    nodes = dict.fromkeys(filter(None, job.get("assigned_network_address") or planned))
    start = number(job, "startTime") or number(job, "scheduledStart")
    return Booking(name_of(job_id, job), tuple(nodes), start, start + number(job, "walltime"), (value(job, "owner"),))


class OarReservations(ReservationManager):
    name = "oar"
    programs = ("oarsub", "oarstat", "oardel")

    def reservations(self) -> list[Booking]:
        # Once a plain one runs, it is a job like any other.
        jobs = job_records(self.commands).items()
        held = (
            each
            for each in jobs
            if is_container(each[1]) or (_is_reservation(each[1]) and each[1]["state"] == "Waiting")
        )
        return [booking for booking in (_booking(*each) for each in held) if booking.nodes]

    def container(self, name: str) -> str:
        """Return the id by which a job asks to run inside it."""
        found = [
            key for key, job in job_records(self.commands).items() if is_container(job) and name_of(key, job) == name
        ]
        if len(found) != 1:
            raise RefusedError(f"OAR has {len(found) or 'no'} reservations of the type container named {name!r}")
        return found[0]

    def create(self, booking: Booking) -> None:
        caller = account_name()
        if booking.accounts or len(booking.users) > 1:
            raise LackingError("an OAR reservation belongs to one user: name one, and no account")
        owner = one_name(booking.users[0], "user") if booking.users else caller
        if owner in ("root", "oar"):
            raise LackingError(f"an OAR reservation is a job, which {owner} may not have: name another user")
        if owner != caller and os.getuid() != 0:
            raise RefusedError(f"only {owner} or root can make an OAR reservation for {owner}")
        try:
            if any(found.name == booking.name for found in self.reservations()):
                raise RefusedError(f"OAR has a reservation {booking.name} already")
        except UnknownError as error:
            raise RefusedError(f"nothing was reserved: {error}") from None
        arguments = [
            f"--name={one_name(booking.name, 'reservation')}",
            f"--reservation={written_moment(max(booking.start, int(time.time())))},{written_moment(booking.end)}",
            f"--resource=/network_address={len(booking.nodes)}",
            f"--property={among(booking.nodes)}",
            *("--type=container", "--directory=/"),
        ]
        if owner == caller:
            reply = ask(self.commands, "oarsub", arguments)
        else:
            reply = ask(self.commands, "runuser", ["-u", owner, "--", *self.commands.argv("oarsub"), *arguments])
        if reply.status == _NOT_VALID:
            raise TakenError(f"OAR refused to make the reservation {booking.name}: {refusal(reply)}")
        parse_submission(reply)
        if not re.search(r"Reservation valid --> OK", reply.stdout):
            raise UnknownError(f"OAR did not confirm the reservation {booking.name}: {reply.complaint}")

    def delete(self, name: str) -> None:
        jobs = job_records(self.commands)
        named = [key for key, job in jobs.items() if is_container(job) and name_of(key, job) == name]
        if len(named) > 1:
            raise RefusedError(f"several reservations are named {name}: use oardel on one of {', '.join(named)}")
        for key in named:
            if any(f"inner={key}" in (job.get("types") or ()) for job in jobs.values()):
                raise RefusedError(f"the reservation {name} has jobs, which would end with it")
            reply = ask(self.commands, "oardel", [key])
            if is_lost(reply):
                raise UnknownError(f"OAR did not confirm that it would remove {name}: {reply.complaint}")
            if reply.status and "already killed" not in reply.stderr:
                raise RefusedError(f"OAR refused to remove the reservation {name}: {reply.complaint}")
