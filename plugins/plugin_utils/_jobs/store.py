"""The jobs that Nacre ran: one small document each, so that writers need no lock and a repeat replaces."""

from __future__ import annotations

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from ...module_utils._resources.documents import DamagedError, NewerFormatError, read_document
from ...module_utils._resources.errors import explain
from .._history import History
from .record import Job, JobLog, Status

_TEXTS = frozenset({"id", "user", "group", "name", "queue", "status", "environment"})
_COUNTS = frozenset({"cores", "requested_cores"})


def record_job(history: History, job: Job) -> Path:
    """Recording a job again, with the same environment, id and submit time, replaces it."""
    document = job._asdict()
    _job_of(document)
    key = hashlib.sha256(json.dumps([job.environment, job.id, int(job.submit)]).encode()).hexdigest()[:16]
    return history.write(f"jobs/{datetime.fromtimestamp(job.submit, UTC):%Y-%m/%dT%H%M%SZ}-{key}.json", document)


def recorded_jobs(history: History) -> JobLog:
    log = JobLog(format="nacre")
    for path in sorted(history.directory.glob("jobs/*/[!.]*.json")):
        try:
            log.jobs.append(_job_of(read_document(path)))
        except NewerFormatError:
            raise
        except (DamagedError, OSError) as error:
            log.skip("unreadable record", explain(error))
        except ValueError as error:
            log.skip("unreadable record", f"{path}: {error}")
    log.jobs.sort(key=lambda job: job.submit)
    return log


def _job_of(document: dict[str, Any]) -> Job:
    """Skips keys that a later release added."""
    values = {key: document[key] for key in Job._fields if document.get(key) is not None}
    for key in ("id", "submit"):
        if key not in values:
            raise ValueError(f"{key} is missing")
    for key, value in values.items():
        if key in _TEXTS:
            if not isinstance(value, str):
                raise ValueError(f"{key} must be text")
        elif isinstance(value, bool) or not isinstance(value, int if key in _COUNTS else int | float):
            raise ValueError(f"{key} must be a {'whole ' * (key in _COUNTS)}number")
        elif not 0 <= value < 1e18:
            raise ValueError(f"{key} is out of range")
    if values.get("status") not in get_args(Status):
        values["status"] = "unknown"
    cores, requested = values.get("cores"), values.get("requested_cores")
    return Job(**values)._replace(cores=cores or requested, requested_cores=requested or cores)
