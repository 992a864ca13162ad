"""The contract's jobs: submitting them, watching them, and leaving none behind."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._managers.catalog import MANAGERS
from ..._managers.interface import Chunk, Ending, Job, JobId, JobRequest, JobState
from ..._resources.documents import Slot, create_file, random_token, write_document
from ..._resources.errors import NacreError, RefusedError
from ..settings import Settings
from .checking import Witness, await_, eventually
from .task import AWKWARD_TEXT, MEMORY

WALLTIME = 600
#: How long a scheduler may take to show what has already happened.
PATIENCE = 90


@dataclass
class Trial:
    request: JobRequest
    directory: Path
    id: JobId | None = None

    @property
    def cluster(self) -> str | None:
        return self.id.cluster if self.id else None

    def reports(self) -> list[dict[str, Any]]:
        return [Slot(self.directory / f"{index}.json").read() for index in range(self.request.chunks[0].tasks)]

    def log(self) -> str:
        return self.request.log.read_text(errors="replace").strip()[-400:]


class Trials:
    """`options` are fields of every `JobRequest`, and `hvsh` is the command that compute nodes run."""

    def __init__(
        self, settings: Settings, directory: Path, hvsh: Sequence[str], options: dict[str, Any], timeout: int
    ) -> None:
        self.witness = Witness(settings.batch_commands, settings.batch_timeout)
        self.manager = MANAGERS[settings.batch_system](self.witness, settings.batch_options)
        self.options, self.timeout, self.patience = options, timeout, min(timeout, PATIENCE)
        self._directory, self._hvsh = directory, hvsh
        self._all: list[Trial] = []
        bare = dataclasses.replace(settings, defaults={}, templates={})
        write_document(directory / "settings.json", dataclasses.asdict(bare))

    def prepare(self, manner: str, tasks: int = 1, shape: dict[str, Any] | None = None, **changes: Any) -> Trial:
        """The name is longer than any table's column."""
        directory = self._directory / f"job {len(self._all)}"
        directory.mkdir()
        command = (*self._hvsh, "_contract", str(directory), manner, AWKWARD_TEXT)
        chunk = dataclasses.replace(Chunk(command, tasks, 1, MEMORY), **shape or {})
        request = JobRequest(f"hvsh-doctor-contract-{random_token()}", (chunk,), WALLTIME, directory / "job.log")
        trial = Trial(dataclasses.replace(request, **{**self.options, **changes}), directory)
        for name in (*range(tasks), "job"):
            Slot(directory / f"{name}.json").create()
        create_file(request.log, b"")
        self._all.append(trial)
        return trial

    def submit(self, trial: Trial) -> Trial:
        script = trial.directory / "job.sh"
        create_file(script, self.manager.script(trial.request).encode(), 0o700)
        trial.id = self.manager.submit(trial.request, script)
        Slot(trial.directory / "job.json").write(dataclasses.asdict(trial.id))
        return trial

    def listed(self, trial: Trial) -> list[Job]:
        return [job for job in self.manager.jobs(trial.cluster) if job.name == trial.request.name]

    def state(self, trial: Trial) -> JobState:
        return next((job.state for job in self.listed(trial)), JobState.ENDED)

    def await_start(self, trial: Trial) -> list[dict[str, Any]]:
        def answers() -> list[dict[str, Any]] | None:
            if not all(trial.reports()):
                jobs = self.listed(trial)
                if jobs and jobs[0].state is JobState.NEVER:
                    raise RefusedError(f"the job can never start ({jobs[0].reason})")
                if all(job.state is JobState.ENDED for job in jobs) and not all(trial.reports()):
                    raise RefusedError(f"the job ended before all its tasks had started: {trial.log() or 'no output'}")
            return reports if all(reports := trial.reports()) else None

        return await_("a job to start: raise --timeout", answers, self.timeout)

    def await_end(self, trial: Trial, timeout: int) -> Ending:
        """A system's history may lag behind its queue."""
        await_("a job to end", lambda: self.state(trial) is JobState.ENDED, timeout)

        def told() -> Ending | None:
            assert trial.id
            return None if (ending := self.manager.ending(trial.id)) is Ending.UNKNOWN else ending

        return eventually(told, min(self.patience, 30)) or Ending.UNKNOWN

    def close(self) -> None:
        """Without its directory a job ends at once anyway."""
        names = {trial.request.name for trial in self._all}

        def alive() -> list[JobId]:
            clusters = {trial.cluster for trial in self._all}
            jobs = (job for cluster in clusters for job in self.manager.jobs(cluster))
            return [job.id for job in jobs if job.name in names and job.state is not JobState.ENDED]

        with contextlib.suppress(NacreError):
            for job in alive():
                self.manager.cancel(job)
            eventually(lambda: not alive(), 20)
