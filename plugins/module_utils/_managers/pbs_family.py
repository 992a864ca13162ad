"""What PBS and Torque still have in common, from their shared ancestor."""

from __future__ import annotations

import contextlib
import re
import shlex
import time
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from .._resources.accounts import account_name
from .._resources.errors import BadInputError, RefusedError, UnknownError
from . import launching, pbs_options, pbs_records
from .bundles import Bundle, are_apart, bundles_of, pin
from .commands import Reply
from .interface import Job, JobId, JobRequest, JobState, Manager
from .node_choice import names
from .pbs_cluster import Cluster
from .pbs_records import JOB_ID, Record, Records, ask, is_troubled, was_refused

_SUBMITTED = re.compile(r"^([0-9]+)(\.[A-Za-z][A-Za-z0-9_.@:-]*)?[ \t\r]*$", re.MULTILINE)
_SELECTED = re.compile(rf"^{JOB_ID}[ \t\r]*$", re.MULTILINE)
_GONE = re.compile(r"unknown job id|job has finished|nonexistent job id", re.IGNORECASE)
_ALREADY_OVER = re.compile(r"invalid for state of job|job cancel in progress", re.IGNORECASE)
_HOPELESS = re.compile(r"Can Never Run|job held, too many failed attempts", re.IGNORECASE)
_UNKNOWN_JOB = 15001 % 256
_IDS_PER_CALL = 200
# Signalled, pbsdsh passes the signal on and quits, and the job would end with its task still at work. So the task
# keeps a file while it runs.
_TASK = 'trap : HUP INT TERM; mark=$1; shift; true >"$mark"; "$@"; rm -f "$mark"'
_LINK = """\
mark=$1.$$ node=$2; shift 2
{pbsdsh} -n "$node" -- /bin/sh -c {task} sh "$mark" "$@" && exit
while [ -e "$mark" ]; do sleep 0.2; done; exit 1"""


def sequence(job_id: str) -> str:
    """Ids come with the server's name in full, cut short, or not at all."""
    return job_id.partition(".")[0]


def parse_submission(reply: Reply) -> str:
    found = _SUBMITTED.findall(reply.stdout) if reply.status == 0 else []
    numbers = {number for number, server in found if server} or {number for number, _ in found}
    if len(numbers) == 1:
        return str(numbers.pop())
    if not was_refused(reply):
        raise UnknownError(f"qsub gave no job id: {reply.complaint}")
    raise RefusedError(f"the batch system refused the job: {reply.complaint.removeprefix('qsub: ')}")


def _address(job: JobId) -> str:
    return f"{job.id}.{job.cluster}@{job.cluster}" if job.cluster else job.id


class PbsFamily(Manager):
    cluster_type: ClassVar[type[Cluster]]
    states: ClassVar[Mapping[str, JobState]]
    #: Prints the nodes in $PBS_NODEFILE by the server's names for them.
    node_file: ClassVar[str]

    @property
    def cluster(self) -> Cluster:
        return self.cluster_type(self.commands)

    @abstractmethod
    def _resources(self, request: JobRequest, bundles: Sequence[Bundle]) -> list[str]:
        """Return what follows each `-l`, but for the walltime and the user's own."""

    @abstractmethod
    def _hosts(self, request: JobRequest) -> str:
        """Return a `Launcher.hosts`."""

    def _destination(self, request: JobRequest) -> str | None:
        return request.queue

    def native_options(self, words: Sequence[str], allowed_resources: Collection[str] = ()) -> tuple[str, ...]:
        return pbs_options.normalise(words, allowed_resources)

    def script(self, request: JobRequest) -> str:
        link = _LINK.format(pbsdsh=shlex.join(self.commands.argv("pbsdsh")), task=shlex.quote(_TASK))
        line = f"""{self.node_file} | awk -v host="$host" '$1 == host {{ print NR - 1; exit }}'"""
        remote = f'/bin/sh -c {shlex.quote(link)} sh {shlex.quote(str(request.log))} "$({line})"'
        launcher = launching.Launcher(f"{self.node_file} | head -n 1", self._hosts(request), remote)
        return launching.job_script(request, launcher)

    def submit(self, request: JobRequest, script: Path) -> JobId:
        if request.preemptible and not (request.queue or request.qos):
            raise RefusedError("hvsh cannot see which of this site's queues give way to others: name one with --queue")
        if request.queue and not re.fullmatch(r"[\w-]*(@[\w.-]+)?", request.queue):
            raise BadInputError(f"expected one queue, as NAME or NAME@SERVER, but found {request.queue[:60]!r}")
        try:
            arguments = self._arguments(request)
            # PBS takes a job that depends on one that it has forgotten, and then deletes it.
            after = request.after if request.after and self._is_alive(request.after) else None
        except UnknownError as error:
            raise RefusedError(f"no job was submitted: {error}") from None
        depend = ["-W", f"depend=afterany:{_address(after)}"] if after else []
        reply = pbs_records.run(self.commands, "qsub", [*arguments, *depend, str(script)])
        if after and was_refused(reply) and not self._is_alive(after):
            reply = pbs_records.run(self.commands, "qsub", [*arguments, str(script)])
        return JobId(parse_submission(reply), (request.queue or "").partition("@")[2] or None)

    def _arguments(self, request: JobRequest) -> list[str]:
        minutes, seconds = divmod(request.walltime, 60)
        walltime = f"walltime={minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        resources = [*self._resources(request, self._bundles(request)), walltime]
        chosen = {"-q": self._destination(request), "-A": request.account}
        if (begin := request.confinement.begin) and begin > time.time():
            if "-a" in request.native:
                raise RefusedError("a calendar rule of the site sets -a for this job")
            chosen["-a"] = time.strftime("%Y%m%d%H%M.%S", time.localtime(begin))
        return [
            *("-N", request.name, "-S", "/bin/sh", "-r", "n", "-m", "n", "-j", "oe", "-o", "/dev/null"),
            *(word for option, value in chosen.items() if value for word in (option, value)),
            *request.native,
            *(word for resource in resources for word in ("-l", resource)),
        ]

    def _bundles(self, request: JobRequest) -> list[Bundle]:
        bundles, confinement = bundles_of(request), request.confinement
        if not (confinement.nodes or confinement.excluded) or all(bundle.host for bundle in bundles):
            return bundles
        if "@" in (request.queue or ""):
            raise RefusedError("the nodes were chosen for this cluster, so the job cannot go to another server")
        cluster = self.cluster
        hosts, queues = cluster.hosts(), cluster.queues()
        allowed = set(names(confinement.nodes) or hosts) - set(names(confinement.excluded))
        if (queue := request.queue or cluster.default_queue()) in queues and not request.reservation:
            allowed &= set(cluster.members(queues, hosts)[queue])
        wanted = pbs_options.features(request.constraint)
        candidates = [cluster.node_load(hosts[name], {}) for name in hosts if name in allowed]
        return pin(bundles, [each for each in candidates if hosts[each.name].has(wanted)], are_apart(request))

    def _is_alive(self, job: JobId) -> bool:
        record = self._record(job)
        return record is not None and self.states.get(record.get("job_state", "")) is not JobState.ENDED

    def _status(self, jobs: Sequence[JobId], *options: str) -> Records:
        """Return the records by id. Only a job that the server calls unknown or finished may be missing."""
        problem = ""
        for arguments, parse in self.cluster.job_formats:
            reply = ask(self.commands, "qstat", [*options, *arguments, *map(_address, jobs)])
            gone = [line for line in reply.stderr.splitlines() if _GONE.search(line)]
            problem = reply.complaint
            with contextlib.suppress(ValueError):
                found = parse(reply.stdout) if reply.stdout.strip() else {}
                records = {sequence(name): record for name, record in found.items() if "job_state" in record}
                told = set(re.findall(r"(?<![\w.-])[0-9]+(?:\[[0-9]*\])?", " ".join(gone)))
                missing = [job.id for job in jobs if job.id not in records and job.id not in told]
                if not missing:
                    return records
                problem = f"job {missing[0]} is missing from it; {reply.stderr.strip()[-300:]}".rstrip("; ")
        raise UnknownError(f"qstat gave no sound listing: {problem}")

    def _record(self, job: JobId) -> Record | None:
        return self._status([job]).get(job.id)

    def job(self, job_id: JobId, record: Record) -> Job:
        letter, comment = record.get("job_state", ""), record.get("comment", "")
        state = self.states.get(letter, JobState.UNKNOWN)
        if state is JobState.QUEUED:
            reason = comment or ("held" if letter == "H" else "")
            return Job(
                job_id, record.get("Job_Name", ""), JobState.NEVER if _HOPELESS.match(comment) else state, reason
            )
        return Job(job_id, record.get("Job_Name", ""), state, f"state {letter}")

    def jobs(self, cluster: str | None = None) -> list[Job]:
        # With -u, qstat prints a table that cuts ids and names short.
        where = ["-q", f"@{cluster}"] if cluster else []
        reply = ask(self.commands, "qselect", ["-u", account_name(), *where])
        ids = [JobId(number, cluster) for number in _SELECTED.findall(reply.stdout)]
        if is_troubled(reply) or (reply.stdout.strip() and not ids):
            raise UnknownError(f"qselect gave no listing: {reply.complaint}")
        ids = [job for job in ids if "[" not in job.id]  # hvsh submits no arrays
        records: Records = {}
        for start in range(0, len(ids), _IDS_PER_CALL):
            records |= self._status(ids[start : start + _IDS_PER_CALL])
        return [self.job(JobId(number, cluster), record) for number, record in records.items()]

    def cancel(self, job: JobId) -> None:
        reply = ask(self.commands, "qdel", [_address(job)])
        if reply.status == _UNKNOWN_JOB and not reply.stderr.strip():  # some of Torque's releases say no more
            return
        if is_troubled(reply) and not (_GONE.search(reply.stderr) or _ALREADY_OVER.search(reply.stderr)):
            raise UnknownError(f"job {job.id} may not have been cancelled: {reply.complaint}")

    def queues(self) -> list[str]:
        cluster = self.cluster
        default = cluster.default_queue()
        usable = [name for name, queue in cluster.queues().items() if cluster.is_open(queue)]
        return sorted(usable, key=lambda name: name != default)

    def queue_nodes(self) -> dict[str, list[str]]:
        cluster = self.cluster
        return cluster.members(cluster.queues(), cluster.hosts())

    def effective(self, options: Mapping[str, str | None], native: Sequence[str]) -> dict[str, str | None]:
        return dict(options)

    def task(self, environment: Mapping[str, str]) -> tuple[int, str]:
        return launching.launched_task(environment)

    def preemptible_queues(self) -> list[str] | None:
        return None

    def _kill_delay(self, queue: str | None, usual: int) -> list[str]:
        cluster = self.cluster
        server = cluster.server()
        name = queue or server.get("default_queue", "")
        delay = pbs_records.seconds({**server, **cluster.queues().get(name, {})}.get("kill_delay")) or usual
        if delay >= 60:
            return []
        return [f"a job that is ended early in {name} has only {delay} s to save its guests: raise its kill_delay"]
