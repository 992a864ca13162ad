"""What the history keeps of each submission, so that any later command can follow and record the job."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

from ...module_utils._batch_jobs.orders import Sighting
from ...module_utils._resources.documents import load, random_token, read_document, understanding
from ...module_utils._resources.errors import BadInputError, explain
from .._history import History
from .._jobs.record import Job

_ID = re.compile(r"nacre(-[a-z0-9]+)+")


@dataclass(frozen=True)
class Ticket:
    """It holds neither the command nor its variables, since others may read the history.

    `walltime` is the user's own, before any slowdown. `job` is the environment's id, once that has confirmed the job.
    """

    id: str
    name: str
    user: str
    environment: str
    system: str
    submit: float
    cores: int
    memory: int
    walltime: int
    directory: str
    queue: str | None = None
    begin: int | None = None
    job: str | None = None
    #: These tell one cluster from another: some of a batch system's nodes, and the rest for Kubernetes.
    nodes: str = ""
    context: str = ""
    server: str = ""
    namespace: str = ""

    def record(self, end: Sighting) -> Job:
        usage = end.usage
        return Job(
            self.id,
            self.submit,
            wait=None if usage.began is None else round(max(usage.began - self.submit, 0), 2),
            runtime=usage.runtime,
            cores=self.cores,
            requested_cores=self.cores,
            requested_time=self.walltime,
            requested_memory=self.memory,
            cpu_time=usage.cpu_time,
            peak_memory=usage.peak_memory,
            user=self.user,
            name=self.name,
            queue=self.queue,
            status=end.state,  # type: ignore[arg-type]
            environment=self.environment,
        )


def new_id(name: str, user: str, key: str | None) -> str:
    """It suits every batch system, and is a DNS label, as a Kubernetes Job's name should be."""
    words = re.findall("[a-z0-9]+", name.lower()[:24])
    token = hashlib.sha256(repr((user, name, key)).encode()).hexdigest() if key else random_token()
    return "-".join(["nacre", *words, token[:12]])


class Tickets:
    """One user's. Only the submitter rewrites a ticket, and a job's end is written once."""

    def __init__(self, history: History, user: str) -> None:
        self.history, self._folder = history, f"submissions/{quote(user, safe='')}"
        self._directory = history.directory / self._folder

    def find(self, id: str) -> Ticket | None:
        path = self._directory / f"{id}.json"
        return load(Ticket, path) if _ID.fullmatch(id) and len(id) < 64 and path.exists() else None

    def get(self, id: str) -> Ticket:
        if not (ticket := self.find(id)):
            raise BadInputError(f"you have no job {id[:80]!r} in {self.history.directory}")
        return ticket

    def open_ids(self) -> list[str]:
        """List the jobs whose end is not recorded, the one that was looked at longest ago first."""
        ended = {path.name for path in self._directory.glob("ended/*.json")}
        times = {}
        for path in self._directory.glob("nacre-*.json"):
            with contextlib.suppress(FileNotFoundError):
                if path.name not in ended:
                    times[path.stem] = path.stat().st_mtime_ns
        return sorted(times, key=times.__getitem__)

    def touch(self, id: str) -> None:
        with contextlib.suppress(OSError):
            os.utime(self._directory / f"{id}.json")

    def issue(self, ticket: Ticket) -> bool:
        """Return False if another command has issued it."""
        try:
            return self._write_once(self._directory / f"{ticket.id}.json", asdict(ticket))
        except OSError as error:
            raise BadInputError(f"nothing was submitted: {explain(error)}; name another history directory") from None

    def update(self, ticket: Ticket) -> None:
        self.history.write(f"{self._folder}/{ticket.id}.json", asdict(ticket))

    def withdraw(self, ticket: Ticket) -> None:
        (self._directory / f"{ticket.id}.json").unlink()

    def end_of(self, ticket: Ticket) -> Sighting | None:
        path = self._directory / f"ended/{ticket.id}.json"
        if not path.exists():
            return None
        with understanding(path):
            return Sighting.from_json(read_document(path))

    def close(self, ticket: Ticket, end: Sighting) -> None:
        self._write_once(self._directory / f"ended/{ticket.id}.json", asdict(end))

    def _write_once(self, path: Path, document: dict[str, object]) -> bool:
        draft = self.history.write(f"{path.parent.relative_to(self.history.directory)}/.{random_token()}", document)
        try:
            os.link(draft, path)
        except FileExistsError:
            return False
        finally:
            draft.unlink()
        return True
