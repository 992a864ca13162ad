"""Grid Engine: Sun's 6.2 and its descendants. It is read through XML, since its tables cut names short."""

from __future__ import annotations

import dataclasses
import re
import shlex
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .._resources.accounts import account_name
from .._resources.errors import BadInputError, RefusedError, UnknownError
from . import gridengine_jobs, gridengine_options, gridengine_shapes
from .gridengine_replies import (
    amount,
    ask,
    complexes,
    instance_of,
    is_lost,
    listing,
    objects,
    one_name,
    resources_of,
    run,
    seconds,
    show,
    written_moment,
)
from .gridengine_shapes import Shape
from .interface import Ending, Job, JobId, JobRequest, JobState, LackingError, Manager
from .launching import Launcher, job_script, launched_task, spread
from .node_choice import NodeChoice, choose_nodes

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# A job of one slot has no file of hosts. The first line of the file is the script's node.
_SLOTS = '{ if [ -n "$PE_HOSTFILE" ]; then cat "$PE_HOSTFILE"; else echo "$HOSTNAME" 1; fi; }'
#: Disabled, by hand or by a calendar; suspended likewise; in error; badly configured; orphaned; not answering.
_CLOSED = set("dDsCEcou")
_ALREADY_OVER = re.compile(r"does not exist|already in deletion", re.IGNORECASE)
_ERRORS_EXPLAINED = 5
_SHORT_NOTICE = 30


def _constraint(text: str) -> str:
    """Features joined by & are flags; the rest is as for qsub's -l."""
    if "=" not in text and not re.fullmatch(r"[\w.-]+(\s*[&,]\s*[\w.-]+)*", text):
        raise RefusedError(f"constraint {text!r}: Grid Engine takes features joined by &, or requests such as arch=lx*")
    return text if "=" in text else ",".join(re.split(r"\s*[&,]\s*", text))


class GridEngine(Manager):
    name = "gridengine"
    programs = ("qsub", "qstat", "qdel", "qconf", "qselect", "qrsh")
    option_names = ("parallel_environments", "memory_resources")

    def native_options(self, words: Sequence[str], allowed_resources: Collection[str] = ()) -> tuple[str, ...]:
        return gridengine_options.normalise(words, allowed_resources)

    def can_mix(self, least_nodes: Sequence[int], queue: str | None) -> bool:
        return False

    def script(self, request: JobRequest) -> str:
        remote = shlex.join([*self.commands.argv("qrsh"), "-inherit", "-nostdin", "-noshell"])
        here = f"{_SLOTS} | awk '{{ print $1; exit }}'"
        return job_script(request, Launcher(here, spread(_SLOTS, request.chunks[0]), f'{remote} "$host"'))

    def submit(self, request: JobRequest, script: Path) -> JobId:
        if request.qos:
            raise LackingError("Grid Engine has no quality of service: choose with --queue or --account")
        try:
            arguments = self._arguments(request)
        except (UnknownError, BadInputError) as error:
            raise RefusedError(f"nothing was submitted: {error}") from None
        return gridengine_jobs.parse_submission(run(self.commands, "qsub", [*arguments, str(script)]))

    def jobs(self, cluster: str | None = None) -> list[Job]:
        jobs = gridengine_jobs.parse_jobs(self._own_jobs())
        stuck = [job for job in reversed(jobs) if job.state is JobState.NEVER][:_ERRORS_EXPLAINED]
        return [self._explained(job) if job in stuck else job for job in jobs]

    def cancel(self, job: JobId) -> None:
        reply = ask(self.commands, "qdel", [job.id])
        if is_lost(reply) or (reply.status and not _ALREADY_OVER.search(reply.stdout + reply.stderr)):
            raise UnknownError(f"job {job.id} may not have been cancelled: {reply.complaint}")

    def queues(self) -> list[str]:
        return self.ranked_queues("-U", account_name())

    def ranked_queues(self, *selection: str) -> list[str]:
        """Grid Engine has no default queue. The lowest sequence number comes first, and subordinate queues last."""
        ranks: dict[str, int] = {}
        for instance in self._instances(*selection, "-F", "seq_no"):
            if "B" in instance.findtext("qtype", "") and _CLOSED.isdisjoint(instance.findtext("state", "")):
                ranks.setdefault(
                    instance_of(instance)[0], amount(resources_of(instance, "resource").get("seq_no")) or 0
                )
        lowly = self._subordinates(list(ranks))
        return sorted(ranks, key=lambda name: (name in lowly, ranks[name]))

    def queue_nodes(self) -> dict[str, list[str]]:
        nodes: dict[str, list[str]] = {}
        for queue, node in map(instance_of, self._instances()):
            nodes.setdefault(queue, []).append(node)
        return nodes

    def effective(self, options: Mapping[str, str | None], native: Sequence[str]) -> dict[str, str | None]:
        projects = gridengine_options.values_of("-P", native)
        return {key: projects[-1] if projects and key == "account" else value for key, value in options.items()}

    def task(self, environment: Mapping[str, str]) -> tuple[int, str]:
        return launched_task(environment)

    def ending(self, job: JobId) -> Ending:
        if (entry := self._entry(job)) is None:
            return gridengine_jobs.accounted_ending(ask(self.commands, "qacct", ["-j", job.id]).stdout, job.id)
        letters, end = entry.findtext("state", ""), gridengine_jobs.end_of(entry)
        if "d" in letters:
            return Ending.CANCELLED
        if "E" in letters:
            return Ending.FAILED
        return Ending.WALLTIME if end and time.time() >= end else Ending.NOT_YET

    def time_left(self, job: JobId) -> int | None:
        end = None if (entry := self._entry(job)) is None else gridengine_jobs.end_of(entry)
        return end and max(0, end - int(time.time()))

    def preemptible_queues(self) -> list[str] | None:
        """Their jobs are suspended, not ended."""
        return sorted(self._subordinates(show(self.commands, "-sql").split()))

    def continuation_advice(self, queue: str | None) -> list[str]:
        queues = self._definitions(queue.split(",") if queue else show(self.commands, "-sql").split())
        advice = [
            f"the queue {each['qname']} gives {notice} s between its warning and the kill: raise its `notify` time"
            for each in queues
            if (notice := seconds(each.get("notify", "").partition(",")[0])) is not None and notice < _SHORT_NOTICE
        ]
        if "accounting=false" in show(self.commands, "-sconf").lower():
            advice.append("nothing says why a killed job ended, so its guests stay down: switch accounting on")
        return advice

    def _arguments(self, request: JobRequest) -> list[str]:
        choice = choose_nodes(request)
        queues = [one_name(name, "queue") for name in request.queue.split(",")] if request.queue else []
        if request.preemptible and not queues:
            raise RefusedError("Grid Engine preempts by queue: name a subordinate one with --queue")
        shape = self._shape(request, choice, queues)
        memory = gridengine_shapes.memory_requests(
            request.chunks[0], shape, complexes(self.commands), self._option("memory_resources")
        )
        begin = request.confinement.begin
        if begin and gridengine_options.values_of("-a", request.native):
            raise RefusedError("a calendar rule of the site sets -a for this job")
        holds = [
            *gridengine_options.values_of("-hold_jid", request.native),
            *([request.after.id] if request.after else []),
        ]
        chosen = {
            "-P": request.account,
            "-l": ",".join(memory),
        }
        settled = {
            "-l": ",".join(
                [f"h_rt={request.walltime}", *([_constraint(request.constraint)] if request.constraint else [])]
            ),
            "-ar": request.reservation and self._reservation(request.reservation),
            "-a": begin and written_moment(begin),
            "-hold_jid": ",".join(holds),
        }
        # A notice also goes to the helper that holds a task on another node, which does not survive it. A scavenger
        # would get one at each suspension.
        notify = () if request.preemptible and choice.nodes != 1 else ("-notify",)
        return [
            # Without -w e, a job that fits no queue waits for ever. Without -notify, every end is a kill.
            *("-N", request.name, "-w", "e", *notify, "-r", "n", "-b", "n", "-S", "/bin/sh", "-C", ""),
            *("-wd", "/", "-j", "y", "-o", "/dev/null"),
            *(word for option, value in chosen.items() if value for word in (option, value)),
            *request.native,
            "-hard",
            *(word for option, value in settled.items() if value for word in (option, value)),
            *(("-pe", shape.environment, str(shape.slots)) if shape.environment else ()),
            *self._places(choice, queues, shape),
        ]

    def _places(self, choice: NodeChoice, queues: Sequence[str], shape: Shape) -> list[str]:
        if len(choice.required) > 1 and choice.allowed != choice.required:
            raise RefusedError("Grid Engine can insist on one node of a job, or on all of them, but not on some")
        nodes = choice.allowed
        if nodes is None and choice.excluded:
            nodes = tuple({node for each in self.queue_nodes().values() for node in each} - set(choice.excluded))
            if not nodes:
                raise RefusedError("every node is ruled out")
        places = [f"{queue}@{one_name(node, 'node')}" for queue in queues or "*" for node in nodes] if nodes else queues
        # One argument may not be longer than 128 KiB.
        words = [word for start in range(0, len(places), 500) for word in ("-q", ",".join(places[start : start + 500]))]
        if choice.required and shape.environment:
            words += [
                "-masterq",
                ",".join(f"{queue}@{one_name(choice.required[0], 'node')}" for queue in queues or "*"),
            ]
        return words

    def _shape(self, request: JobRequest, choice: NodeChoice, queues: Sequence[str]) -> Shape:
        chunk = request.chunks[0]
        if chunk.tasks * chunk.cores == 1:
            return Shape(None, 1, 1)
        known = gridengine_shapes.environments(self.commands, self._option("parallel_environments"))
        for shape in gridengine_shapes.shapes(chunk, choice, known):
            where = ["-q", ",".join(queues)] if queues else []
            offered = ["-pe", str(shape.environment), "-U", account_name(), *where]
            reply = ask(self.commands, "qselect", offered)
            if is_lost(reply):
                raise UnknownError(f"qselect gave no answer: {reply.complaint}")
            if "@" in reply.stdout:
                return shape
        raise gridengine_shapes.no_shape(chunk, choice, request.queue or "any queue")

    def _reservation(self, name: str) -> str:
        from .gridengine_reservations import GridEngineReservations

        return GridEngineReservations(self.commands).number_of(name)

    def _option(self, name: str) -> list[str]:
        return self.options.get(name, "").replace(",", " ").split()

    def _own_jobs(self) -> Element:
        # -s overrides a filter in ~/.sge_qstat.
        return listing(self.commands, "qstat", ["-u", account_name(), "-s", "prs", "-r"])

    def _entry(self, job: JobId) -> Element | None:
        return next(
            (each for each in self._own_jobs().iter("job_list") if each.findtext("JB_job_number") == job.id), None
        )

    def _explained(self, job: Job) -> Job:
        try:
            cause = gridengine_jobs.parse_error_reason(ask(self.commands, "qstat", ["-j", job.id.id]).stdout)
        except UnknownError:
            return job
        return dataclasses.replace(job, reason=f"{job.reason}: {cause}") if cause else job

    def _instances(self, *arguments: str) -> list[Element]:
        return list(listing(self.commands, "qstat", ["-f", "-u", account_name(), *arguments]).iter("Queue-List"))

    def _definitions(self, queues: Sequence[str]) -> list[dict[str, str]]:
        return objects(show(self.commands, "-sq", ",".join(queues)), "qname") if queues else []

    def _subordinates(self, queues: Sequence[str]) -> set[str]:
        lists = " ".join(each.get("subordinate_list", "") for each in self._definitions(queues))
        return set(queues) & set(re.findall(r"(?<![\w.@-])[\w.-]+", re.sub(r"\[[^=\]]*=", " ", lists)))
