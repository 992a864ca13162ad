"""Finding out, with short jobs, what a queue's nodes lack."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._managers.interface import Chunk, JobId, JobRequest, JobState
from .._resources.documents import Slot, create_file, random_token, write_document
from .._resources.errors import NacreError, RefusedError, UnknownError, explain
from .._resources.units import MIB, approximate_size, format_duration
from . import lifecycle, longevity, policy, stopping, watching
from .images import Image
from .layers import Layer
from .node_probe import reach
from .pacing import scheduler_ticks, ticks
from .records import staging
from .session import Session
from .spec import Spec, resolve
from .status import JOB_IS_OVER

_FILL_MEMORY = """mkdir -p /run/fill && mount -t tmpfs -o size=100% fill /run/fill &&
mebibytes=$(awk '/MemAvailable/ { print int($2 * 0.95 / 1024) - 8 }' /proc/meminfo) &&
dd if=/dev/zero of=/run/fill/zeros bs=1M count=$mebibytes"""
_ADDRESS_KEYS = ("node", "host", "link_host", "port", "done")


@dataclass(frozen=True)
class Finding:
    check: str
    #: ok, advice, warning, failed or unknown; skipped if the check does not apply.
    status: str
    detail: str
    node: str | None = None
    queue: str | None = None
    #: The batch system's last replies, for the report.
    evidence: tuple[dict[str, Any], ...] = ()


class _CannotRunError(RefusedError):
    """The scheduler will not run a job of this shape."""


def _trouble(check: str, error: Exception, node: str | None = None) -> Finding:
    return Finding(check, "unknown" if isinstance(error, UnknownError) else "failed", explain(error), node)


def check_submit_host(session: Session) -> list[Finding]:
    findings = []
    for program in (session.settings.qemu_img, "ssh", "ssh-keygen"):
        package = "qemu-img or qemu-utils" if program == session.settings.qemu_img else "OpenSSH's client"
        path = shutil.which(program)
        findings.append(Finding(program, "ok" if path else "failed", path or f"missing: install {package}"))
    try:
        session.store.prepare()
        room = approximate_size(shutil.disk_usage(session.store.root).free)
        findings.append(Finding("guest directory", "ok", f"{session.store.root}, {room} free"))
    except (NacreError, OSError) as error:
        findings.append(_trouble("guest directory", error))
    if not os.access(session.registry.guests, os.W_OK):
        remedy = "set hypervisor_shell_registry_directory to a place that users can write"
        findings.append(Finding("registry", "failed", f"{session.registry.guests} is not writable: {remedy}"))
    return findings


class QueueCheck:
    def __init__(self, session: Session, options: Layer, image: Image | None, timeout: int) -> None:
        self.session = session
        self.timeout = timeout
        self.image = image
        # Of the site's defaults, take the size and the job options, but nothing that would run in the guest.
        defaults = {key: value for key, value in session.settings.defaults.items() if key not in ("template", "groups")}
        layer = {**options, "image": image.name if image else "none", "count": 1, "nodes": 1, "walltime": 600}
        layer.update(lifetime=0, scavenger=False)
        spec = resolve(f"doctor-{random_token()[:6]}", {**defaults, "user_data": []}, [layer], lambda _: {})
        self.spec: Spec = policy.admit(spec, session.settings, session.manager)

    def run(self) -> list[Finding]:
        findings: list[Finding] = []
        try:
            try:
                findings += self._probe(nodes=2)
            except _CannotRunError as error:
                findings += self._probe(nodes=1)
                findings.append(Finding("two nodes", "skipped", f"the queue runs no job across nodes: {error}"))
        except (NacreError, OSError) as error:
            findings.append(_trouble("job", error))
        if not any(finding.status in ("failed", "unknown") for finding in findings):
            findings.append(self._fill_memory())
        findings += self._advice()
        return [dataclasses.replace(finding, queue=self.spec.queue) for finding in findings]

    def _advice(self) -> list[Finding]:
        """Guests outlive their jobs without any of these settings, so none counts against the site."""
        check = "long-lived guests"
        try:
            advice = self.session.manager.continuation_advice(self.spec.queue)
            speed = longevity.write_speed(self.session.store.directory)
        except NacreError as error:
            return [Finding(check, "skipped", explain(error))]
        lead = format_duration(longevity.lead_time(self.spec, speed))
        measured = (
            f"at {approximate_size(int(speed))} a second, the test guest's save would begin {lead} before its end"
        )
        return [Finding(check, "ok", measured), *(Finding(check, "advice", text) for text in advice)]

    def _probe(self, nodes: int) -> list[Finding]:
        session, secret = self.session, random_token() * 2
        with staging(session.store.directory) as directory:
            images = [image.path for source, image in session.library.catalog() if source == "site"]
            settings = dataclasses.asdict(dataclasses.replace(session.settings, defaults={}, templates={}))
            request = {"settings": settings, "secret": secret, "nodes": nodes, "images": images}
            write_document(directory / "request.json", request)
            slots = [Slot(directory / f"{name}.json") for name in (*range(nodes), "dismissed")]
            for slot in slots:
                slot.create()
            with self._job(directory, nodes) as job:
                answers = self._await(job, directory, slots[:-1])
                findings = [finding for answer in answers for finding in self._findings(answer, secret)]
                slots[-1].write({"dismissed": True})
        return findings

    @contextlib.contextmanager
    def _job(self, directory: Path, nodes: int) -> Iterator[JobId]:
        spec, manager = self.spec, self.session.manager
        chunk = Chunk((self.session.release, "_probe", str(directory)), nodes, 1, 256 * MIB, nodes)
        options = (spec.queue, spec.account, spec.qos, spec.constraint, tuple(spec.native))
        request = JobRequest(f"hvsh-{spec.name}", (chunk,), 300, directory / "job.log", *options)
        create_file(request.log, b"")
        create_file(directory / "job.sh", manager.script(request).encode(), 0o700)
        try:
            job = manager.submit(request, directory / "job.sh")
        except RefusedError as error:
            raise _CannotRunError(str(error)) from None
        try:
            yield job
        finally:
            with contextlib.suppress(UnknownError):  # without its directory the job ends at once anyway
                manager.cancel(job)
                for _ in scheduler_ticks(20):
                    if all(each.state is JobState.ENDED for each in manager.jobs(job.cluster) if each.id == job):
                        break

    def _await(self, job_id: JobId, directory: Path, slots: list[Slot]) -> list[dict[str, Any]]:
        began = next_call = time.monotonic()
        job, said = None, None
        for _ in ticks(self.timeout, shortest=0.1):
            if asked := (now := time.monotonic()) >= next_call:
                job = next((job for job in self.session.manager.jobs(job_id.cluster) if job.id == job_id), None)
                next_call = now + min(max(1, (now - began) / 2), 30)
            answers = [slot.read() for slot in slots]
            if all(answer.get("done") for answer in answers):
                return answers
            if not job or job.state in JOB_IS_OVER:
                log = (directory / "job.log").read_text(errors="replace").strip()[-400:]
                remedy = f"mount {self.session.store.root} and {Path(self.session.release).parent.parent} on the nodes"
                raise RefusedError(f"job {job_id.id} ended without an answer: {log or remedy}")
            if job.state is JobState.NEVER:
                raise _CannotRunError(f"the job can never start ({job.reason})")
            if asked and said != (said := f"job {job_id.id} is {job.state.value}"):
                self.session.say(f"{self.spec.queue or 'default queue'}: {said}")
        raise UnknownError(f"no answer within {format_duration(self.timeout)} ({job and job.reason}): raise --timeout")

    @staticmethod
    def _findings(answer: dict[str, Any], secret: str) -> Iterator[Finding]:
        node = answer["node"]
        for check, result in answer.items():
            if check not in _ADDRESS_KEYS:
                status, detail = result.split(":", 1)
                yield Finding(check, status, detail, node)
        if "port" in answer:
            try:
                yield Finding("port from here", "ok", reach(answer, "host", secret), node)
            except RefusedError as error:
                yield _trouble("port from here", error, node)

    def _fill_memory(self) -> Finding:
        check, session, spec = "guest with full memory", self.session, self.spec
        if not self.image:
            return Finding(check, "skipped", "there is no image to boot; name one with --image")
        command = [*(() if spec.user == "root" else ("sudo", "-n")), "sh", "-c", _FILL_MEMORY]
        said = io.BytesIO()
        remedy = "raise hypervisor_shell_memory_overhead"
        try:
            start = lifecycle.run(session, spec, command, None)[0].latest()
            status = watching.follow_command(session, start, {"stderr": said}, self.timeout + spec.walltime)
            report = start.report(spec.guests()[0])
        except (NacreError, OSError) as error:
            finding = _trouble(check, error)
            return dataclasses.replace(finding, detail=finding.detail.split(". See `hvsh logs")[0])
        finally:
            for leftover, _ in session.store.owners_of(spec.name):
                stopping.remove(session, leftover, force=True)
        peak, limit = report.peak_memory or 0, session.settings.job_memory(spec.groups[0].memory)
        used = f"used {peak // MIB}M of the job's {limit // MIB}M"
        if status:
            return Finding(check, "failed", f"the guest said: {said.getvalue().decode(errors='replace')}", report.node)
        return Finding(check, *(("ok", used) if peak <= limit else ("failed", f"{used}: {remedy}")), report.node)
