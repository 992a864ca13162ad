"""The model in the history directory: versioned JSON with the network's weights and the jobs that it remembers."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from ...module_utils._resources.documents import DamagedError, NewerFormatError, read_document, understanding
from .._history import History
from .._jobs.record import Job
from .._jobs.store import recorded_jobs
from . import memory as m
from .calibration import Calibration
from .forecaster import Forecaster
from .network import PARAMETERS
from .replay import submissions

MODEL_FILE = "forecast/model.json"
_MODEL = 1  # changes with the features or the network's shape
_MOST_REHEARSED = 1000
_LARGEST_LOGARITHM = 100
_SAME_JOB = 86_400  # seconds between two records of its submission, which a wrong time zone may shift


def with_recorded(jobs: list[Job], history: History) -> list[Job]:
    """Add the jobs that Nacre ran. Where the log has one too, Nacre's record stands, as it names the environment."""
    recorded = recorded_jobs(history).jobs
    submits = {(job.id, job.user): job.submit for job in recorded}
    return [job for job in jobs if abs(submits.get((job.id, job.user), inf) - job.submit) > _SAME_JOB] + recorded


def save(history: History, forecaster: Forecaster) -> Path:
    document = {
        "model": _MODEL,
        "examples": forecaster.network.examples,
        "environments": forecaster.environments[1:],
        "parameters": forecaster.network.parameters.tolist(),
        "ranks": [list(calibration.ranks) for calibration in forecaster.calibrations],
        "caution": [calibration.caution for calibration in forecaster.calibrations],
        "trust": [[user, *leads] for user, leads in forecaster.trust.leads.items()],
        "jobs": base64.b64encode(forecaster.memory.rows().astype("<f8").tobytes()).decode(),
    }
    return history.write(MODEL_FILE, document)


def site_forecaster(history: History, slowdowns: Mapping[str, float] | None = None) -> Forecaster:
    """The stored model, if there is one, and the jobs that Nacre ran and that ended after the model's last."""
    forecaster, path = Forecaster(slowdowns), history.directory / MODEL_FILE
    until = -inf
    if path.exists():
        try:
            document = read_document(path)
            with understanding(path):
                if (model := document["model"]) > _MODEL:
                    raise NewerFormatError(f"{path} holds model {model}, and this release reads up to {_MODEL}")
                until = _restore(forecaster, document)
        except DamagedError as error:
            raise type(error)(f"{error}. Run `nacre forecast train` to replace it") from None
    later = [job for job in recorded_jobs(history).jobs if job.submit + (job.wait or 0) + (job.runtime or 0) > until]
    for job in later[:-_MOST_REHEARSED]:  # these are remembered without training, to keep the answer quick
        forecaster.learn(job)
    for _ in submissions(later[-_MOST_REHEARSED:], forecaster):
        pass
    return forecaster


def _restore(forecaster: Forecaster, document: dict[str, Any]) -> float:
    """Return when the model's last job ended."""
    if document["model"] != _MODEL:
        raise ValueError(f"it holds model {document['model']!r}, and this release has model {_MODEL}")
    examples, names = document["examples"], document["environments"]
    if not (isinstance(examples, int) and 0 <= examples < 1e15):
        raise ValueError("examples must be a count")
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError("environments must be a list of names")
    parameters = np.array(document["parameters"], float)
    if parameters.shape != (PARAMETERS,) or not (np.abs(parameters) < 1e6).all():
        raise ValueError(f"parameters must be {PARAMETERS} numbers")
    ranks = [[float(rank) for rank in each] for each in document["ranks"]]
    if len(ranks) != len(forecaster.calibrations) or not all(0 <= rank < 2 for each in ranks for rank in each):
        raise ValueError("ranks must be three lists of numbers from 0 to 1")
    caution, trust = np.array(document["caution"], float), np.array(document["trust"], float).reshape(-1, 4)
    if caution.shape != (3,) or not (np.abs(caution) < 10).all() or not np.isfinite(trust).all():
        raise ValueError("caution or trust is out of range")
    rows = np.frombuffer(base64.b64decode(document["jobs"], validate=True), "<f8").reshape(-1, m.WIDTH)
    if not (
        (np.abs(rows) < 1e19).all()
        and (np.abs(np.delete(rows, [m.NUMBER, m.END], 1)[:, m.MEMORY : -1]) <= _LARGEST_LOGARITHM).all()
        and np.isin(rows[:, m.ENVIRONMENT], range(len(names) + 1)).all()
    ):
        raise ValueError("a job is out of range")

    forecaster.network.restore(parameters.astype(np.float32), examples)
    forecaster.calibrations = list(map(Calibration, ranks, caution.tolist()))
    forecaster.trust.leads = {user: tuple(leads) for user, *leads in trust.tolist()}
    forecaster.environments += names
    for row in rows.tolist():
        forecaster.memory.add(row)
    return float(rows[:, m.END].max(initial=-inf))
