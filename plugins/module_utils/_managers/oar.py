"""OAR, from 2.5.8 on."""

from __future__ import annotations

import math
import re
import shlex
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from .._resources.accounts import account_name
from .._resources.errors import BadInputError, RefusedError, UnknownError
from .._resources.units import parse_size
from . import oar_jobs, oar_options
from .interface import Chunk, Ending, Job, JobId, JobRequest, LackingError, Manager
from .launching import Launcher, job_script, launched_task, spread
from .node_choice import NodeChoice, choose_nodes
from .oar_replies import (
    Record,
    among,
    ask,
    by_node,
    end_of,
    is_lost,
    job_records,
    one_name,
    property_name,
    resource_records,
    run,
    written_duration,
    written_moment,
)

# The script runs on the first node in the database's order, which need not be the file's.
_HERE = (
    """awk -v me="$(uname -n)" 'BEGIN { sub(/[.].*/, "", me) } NR == 1 { here = $1 } """
    """$1 == me || index($1, me ".") == 1 { here = $1; exit } END { print here }' "$OAR_NODEFILE\""""
)
_SLOTS = '{ echo "$here" 0; cat "$OAR_NODEFILE"; }'
#: OAR warns only jobs that ask for it, and takes the time from their walltime.
_NOTICE = 30
_ALREADY_OVER = re.compile(r"already killed", re.IGNORECASE)
_FIRST_RESOURCE = "resource_id IN (SELECT MIN(resource_id) FROM resources WHERE type = 'default')"
STANDARD_QUEUES = ("default", "besteffort")


def _constraint(text: str) -> str:
    """Features joined by & or | are properties that say YES; the rest is as for oarsub's -p."""
    if not re.fullmatch(r"[\w.-]+(\s*[&|,]\s*[\w.-]+)*", text):
        return oar_options.check_condition(text)
    joints = {"&": "AND", ",": "AND", "|": "OR"}
    words = re.split(r"\s*([&|,])\s*", text)
    return " ".join(joints.get(word) or f"{property_name(word)} = 'YES'" for word in words)


def resource_request(chunk: Chunk, choice: NodeChoice, level: str, cores: int) -> str:
    """Groups never share a core, but may share a node."""

    def group(nodes: int, tasks: int, condition: str = "") -> str:
        return f"{condition and f'{{{condition}}}'}/network_address={nodes}/{level}={tasks * cores}"

    if chunk.hosts:
        return "+".join(group(1, chunk.hosts.count(name), among([name])) for name in choice.required)
    groups = [group(1, choice.tasks_per_node if choice.nodes else 1, among([name])) for name in choice.required]
    if not (rest := (choice.nodes or chunk.tasks) - len(groups)):
        return "+".join(groups)
    if choice.nodes:
        others = among(choice.required, "NOT IN") if choice.required else ""
        return "+".join([*groups, group(rest, choice.tasks_per_node, others)])
    return "+".join([*groups, *([f"/{level}={rest}"] if cores == 1 else [group(1, 1)] * rest)])


class Oar(Manager):
    name = "oar"
    programs = ("oarsub", "oarstat", "oardel", "oarnodes")
    option_names = ("queues", "core_property", "memory_per_core")

    def native_options(self, words: Sequence[str], allowed_resources: Collection[str] = ()) -> tuple[str, ...]:
        return oar_options.normalise(words)

    def can_mix(self, least_nodes: Sequence[int], queue: str | None) -> bool:
        """OAR could book them, but does not tell a job which of its cores were meant for which."""
        return False

    def script(self, request: JobRequest) -> str:
        remote = f'{shlex.join(self.commands.argv("oarsh"))} "$host"'
        chunk = request.chunks[0]
        booked = Chunk(chunk.command, chunk.tasks, self._cores(chunk), chunk.memory, chunk.nodes)
        return job_script(request, Launcher(_HERE, spread(_SLOTS, booked), remote, through_shell=True, tethered=True))

    def submit(self, request: JobRequest, script: Path) -> JobId:
        if request.qos:
            raise LackingError("OAR has no quality of service: choose with --queue or --account")
        try:
            arguments = self._arguments(request)
        except (UnknownError, BadInputError) as error:
            raise RefusedError(f"nothing was submitted: {error}") from None
        # The user's shell runs this, and the warning goes to that process alone.
        command = shlex.join(["exec", "/bin/sh", str(script)])
        return oar_jobs.parse_submission(run(self.commands, "oarsub", [*arguments, command]))

    def jobs(self, cluster: str | None = None) -> list[Job]:
        records = job_records(self.commands, f"--user={account_name()}")
        return [oar_jobs.parse_job(job_id, record) for job_id, record in records.items()]

    def cancel(self, job: JobId) -> None:
        reply = ask(self.commands, "oardel", [job.id])
        if not reply.status or _ALREADY_OVER.search(reply.stderr):
            return
        # Of a job that it does not know, oardel says that it is someone else's.
        if is_lost(reply) or self._record(job):
            raise UnknownError(f"job {job.id} may not have been cancelled: {reply.complaint}")

    def queues(self) -> list[str]:
        """Only an administrator can ask OAR for them."""
        return self.options.get("queues", "").replace(",", " ").split() or list(STANDARD_QUEUES)

    def queue_nodes(self) -> dict[str, list[str]]:
        nodes = by_node(resource_records(self.commands))
        return {
            queue: [name for name, parts in nodes.items() if queue != "besteffort" or parts[0].get(queue) == "YES"]
            for queue in self.queues()
        }

    def effective(self, options: Mapping[str, str | None], native: Sequence[str]) -> dict[str, str | None]:
        projects = oar_options.values_of("project", native)
        found = {"account": projects and projects[-1], "queue": "--type=besteffort" in native and "besteffort"}
        return {key: found.get(key) or value for key, value in options.items()}

    def task(self, environment: Mapping[str, str]) -> tuple[int, str]:
        return launched_task(environment)

    def ending(self, job: JobId) -> Ending:
        record = self._record(job)
        return oar_jobs.ending_of(record) if record else Ending.UNKNOWN

    def time_left(self, job: JobId) -> int | None:
        record = self._record(job)
        end = end_of(record) if record and record["state"] in ("Launching", "Running") else None
        return end and max(0, end - int(time.time()))

    def preemptible_queues(self) -> list[str] | None:
        return None

    def _arguments(self, request: JobRequest) -> list[str]:
        chunk, choice, confinement = request.chunks[0], choose_nodes(request), request.confinement
        conditions = [
            *oar_options.values_of("property", request.native),
            *([_constraint(request.constraint)] if request.constraint else []),
            *([among(choice.allowed)] if choice.allowed else []),
            *([among(choice.excluded, "NOT IN")] if choice.excluded else []),
        ]
        if confinement.begin and any(option.startswith("--type=postpone") for option in request.native):
            raise RefusedError("a calendar rule of the site sets -t postpone for this job")
        resources = resource_request(chunk, choice, self._core_level(), self._cores(chunk))
        chosen = [
            ("queue", request.queue and one_name(request.queue, "queue")),
            ("project", request.account and one_name(request.account, "project")),
            ("property", " AND ".join(f"({each})" for each in conditions)),
            # OAR would wait for ever for a job that it does not know.
            ("anterior", request.after and self._record(request.after) and request.after.id),
            ("type", request.preemptible and "--type=besteffort" not in request.native and "besteffort"),
            ("type", request.reservation and f"inner={self._container(request.reservation)}"),
            ("type", confinement.begin and f"postpone={written_moment(confinement.begin)}"),
            ("type", confinement.deadline and f"deadline={written_moment(confinement.deadline)}"),
        ]
        return [
            f"--name={one_name(request.name, 'job')}",
            f"--resource={resources},walltime={written_duration(request.walltime)}",
            f"--checkpoint={request.warning or min(_NOTICE, request.walltime // 4)}",
            *("--directory=/", "--stdout=/dev/null", "--stderr=/dev/null"),
            *(f"--{option}={value}" for option, value in chosen if value),
            *(option for option in request.native if not option.startswith("--property=")),
        ]

    def _record(self, job: JobId) -> Record | None:
        return job_records(self.commands, f"--job={job.id}").get(job.id)

    def _core_level(self) -> str:
        if named := self.options.get("core_property"):
            return one_name(named, "property")
        resources = resource_records(self.commands, _FIRST_RESOURCE).values()
        return "core" if any(each.get("core") is not None for each in resources) else "resource_id"

    def _cores(self, chunk: Chunk) -> int:
        """OAR does not book memory. A job's share of it comes with its cores."""
        try:
            share = parse_size(self.options["memory_per_core"]) if "memory_per_core" in self.options else 0
        except ValueError as error:
            raise RefusedError(f"the site's option memory_per_core: {error}") from None
        return max(chunk.cores, math.ceil(chunk.memory / share)) if share else chunk.cores

    def _container(self, name: str) -> str:
        from .oar_reservations import OarReservations

        return OarReservations(self.commands).container(name)
