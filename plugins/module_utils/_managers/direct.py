"""No batch system at all: a job starts at once on this host, under a supervisor of its own.

Each job has a directory, and holds a lock in it while any of its processes lives. So none outlasts a reboot.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._resources.accounts import home_of, user_name
from .._resources.errors import BadInputError, RefusedError, UnknownError, explain
from .._resources.units import approximate_size
from . import launching
from .interface import Ending, Job, JobId, JobRequest, JobState, LackingError, Manager
from .node_choice import names

QUEUE = "local"
_FORMAT = 1
_KEPT_FOR = 14 * 86400
_SUPERVISE = f"import sys; sys.path[:] = sys.argv[2:]; from {__package__}.direct_supervisor import main; main()"


def host_name() -> str:
    return socket.gethostname().partition(".")[0]


def host_memory() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def _machine() -> str:
    """A laptop's name may change with its network."""
    with contextlib.suppress(OSError):
        return Path("/etc/machine-id").read_text().strip() or host_name()
    return host_name()


def is_held(directory: Path) -> bool:
    with contextlib.suppress(FileNotFoundError), open(directory / "lock") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _check_fits(request: JobRequest) -> None:
    here, confinement = host_name(), request.confinement
    for what, value in (
        ("accounts", request.account),
        ("qualities of service", request.qos),
        ("features", request.constraint),
        ("reservations", request.reservation),
    ):
        if value:
            raise LackingError(f"guests run directly on this host, which has no {what}")
    if request.queue not in (None, QUEUE):
        raise RefusedError(f"guests run directly on this host, whose one queue is {QUEUE!r}")
    wanted = {*names(confinement.required), *(host for chunk in request.chunks for host in chunk.hosts)}
    is_allowed = here in (names(confinement.nodes) or [here]) and here not in names(confinement.excluded)
    if wanted - {here} or not is_allowed or any((chunk.nodes or 1) > 1 for chunk in request.chunks):
        raise RefusedError(f"guests run directly on this host, so {here} is the only node")
    if (memory := sum(chunk.tasks * chunk.memory for chunk in request.chunks)) > host_memory():
        raise RefusedError(
            f"this needs {approximate_size(memory)} of memory, and {here} has {approximate_size(host_memory())}"
        )


class Direct(Manager):
    name = "direct"
    programs = ()
    option_names = ("job_directory",)

    @property
    def _root(self) -> Path:
        user = user_name()
        directory = Path(self.options.get("job_directory", ".local/state/hvsh/jobs").replace("{user}", user))
        return directory if directory.is_absolute() else home_of(user) / directory

    def native_options(self, words: Sequence[str], allowed_resources: Collection[str] = ()) -> tuple[str, ...]:
        if words:
            raise BadInputError(f"native option {words[0]!r}: there is no batch system here to pass it to")
        return ()

    def can_mix(self, least_nodes: Sequence[int], queue: str | None) -> bool:
        return True

    def script(self, request: JobRequest) -> str:
        here, tasks = 'echo "$NACRE_NODE"', sum(chunk.tasks for chunk in request.chunks)
        return launching.job_script(
            request, launching.Launcher(here, f"seq {tasks} | while read _; do {here}; done", "false")
        )

    def _new_directory(self) -> Path:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        numbers = self._numbers()
        for old in (self._root / str(number) for number in numbers[:-1]):  # the last keeps ids from coming round
            with contextlib.suppress(OSError):
                if old.stat().st_mtime < time.time() - _KEPT_FOR and not is_held(old):
                    shutil.rmtree(old)
        number = max(numbers, default=0)
        while True:
            number += 1
            with contextlib.suppress(FileExistsError):
                (self._root / str(number)).mkdir()
                return self._root / str(number)

    def submit(self, request: JobRequest, script: Path) -> JobId:
        _check_fits(request)
        try:
            directory = self._new_directory()
            job = {
                "version": _FORMAT,
                "name": request.name,
                "machine": _machine(),
                "host": host_name(),
                "script": str(script),
                "walltime": request.walltime,
                "warning": request.warning,
                "begin": request.confinement.begin or 0,
                "after": str(self._root / request.after.id) if request.after else None,
            }
            with open(directory / "lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                (directory / "draft").write_text(json.dumps(job))
                (directory / "draft").replace(directory / "job.json")
                # The lock is its standard input, which its children inherit. It forks, so this returns at once.
                done = subprocess.run(
                    [sys.executable, "-IS", "-c", _SUPERVISE, str(directory), *map(os.path.abspath, sys.path)],
                    stdin=lock,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                    check=False,
                )
        except OSError as error:
            raise RefusedError(f"cannot start the job: {explain(error)}") from None
        if done.returncode:
            raise RefusedError(f"cannot start the job: {done.stderr.decode(errors='replace').strip()[-300:]}")
        return JobId(directory.name)

    def _numbers(self) -> list[int]:
        try:
            return sorted(int(name) for name in os.listdir(self._root) if name.isdecimal())
        except FileNotFoundError:
            return []
        except OSError as error:
            raise UnknownError(explain(error)) from None

    def _read(self, job: JobId) -> dict[str, Any] | None:
        path = self._root / job.id / "job.json"
        try:
            record: dict[str, Any] = json.loads(path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            raise UnknownError(f"cannot read {path}: {explain(error)}") from None
        return record

    def _job(self, job: JobId, record: Mapping[str, Any]) -> Job:
        directory, name = self._root / job.id, record["name"]
        if record["version"] > _FORMAT or (record["machine"] != _machine() and not (directory / "ended").exists()):
            return Job(job, name, JobState.UNKNOWN, f"only the hvsh on {record['host']} that started it can tell")
        if not is_held(directory):
            return Job(job, name, JobState.ENDED, cancelled=(directory / "cancelled").exists())
        return Job(job, name, JobState.RUNNING if (directory / "started").exists() else JobState.QUEUED)

    def _state(self, job: JobId) -> JobState | None:
        record = self._read(job)
        return self._job(job, record).state if record else None

    def jobs(self, cluster: str | None = None) -> list[Job]:
        ids = (JobId(str(number)) for number in self._numbers())
        return [self._job(job, record) for job in ids if (record := self._read(job))]

    def cancel(self, job: JobId) -> None:
        if (state := self._state(job)) is JobState.UNKNOWN:
            raise UnknownError(f"job {job.id} is on another host, and can only be cancelled there")
        if state in (JobState.QUEUED, JobState.RUNNING):
            (self._root / job.id / "cancelled").touch()
            # Without a group yet, the supervisor will see the mark before it starts anything.
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                os.killpg(int(os.readlink(self._root / job.id / "group")), signal.SIGTERM)

    def queues(self) -> list[str]:
        return [QUEUE]

    def queue_nodes(self) -> dict[str, list[str]]:
        return {QUEUE: [host_name()]}

    def effective(self, options: Mapping[str, str | None], native: Sequence[str]) -> dict[str, str | None]:
        return dict(options)

    def task(self, environment: Mapping[str, str]) -> tuple[int, str]:
        return launching.launched_task(environment)

    def ending(self, job: JobId) -> Ending:
        if (state := self._state(job)) in (None, JobState.UNKNOWN):
            return Ending.UNKNOWN
        marks = {
            "cancelled": Ending.CANCELLED,
            "overdue": Ending.WALLTIME,
            "signalled": Ending.UNKNOWN,
            "ended": Ending.EXITED,
        }
        unmarked = Ending.FAILED if state is JobState.ENDED else Ending.NOT_YET
        return next((ending for mark, ending in marks.items() if (self._root / job.id / mark).exists()), unmarked)

    def time_left(self, job: JobId) -> int | None:
        record = self._read(job)
        if not record or self._job(job, record).state is not JobState.RUNNING:
            return None
        return max(0, int((self._root / job.id / "started").stat().st_mtime + record["walltime"] - time.time()))

    def preemptible_queues(self) -> list[str] | None:
        return []
