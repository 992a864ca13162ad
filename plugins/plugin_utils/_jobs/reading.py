"""From paths to one log: which files, in which format."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC
from operator import attrgetter
from pathlib import Path

from ...module_utils._resources.errors import BadInputError
from ...module_utils._resources.hours import zone_named
from .._collector import without_collection
from . import gridengine, lsf, pbs, sacct, sacct_json, sacct_table, swf
from .record import Job, JobLog
from .source import Hints, Source, opened

_SACCT_JSON = re.compile(r'\s*\{\s*"(?:meta|jobs|errors|warnings)"')
_SACCT_ROW = re.compile(r"[^|]*\|.*[0-9]{4}-[0-9]{2}-[0-9]{2}T")
_TOLD_WITHIN = 2000  # characters of a line


def _read_sacct(source: Source) -> list[Job]:
    return sacct_json.read(source) if _SACCT_JSON.match(source.head) else sacct.read(source)


_READERS: dict[str, Callable[[Source], list[Job]]] = {
    "swf": swf.read,
    "sacct": _read_sacct,
    "pbs": pbs.read,
    "lsf": lsf.read,
    "gridengine": gridengine.read,
}
_SIGNS: dict[str, Callable[[str], object]] = {
    "pbs": pbs.ROW.match,
    "lsf": lsf.ROW.match,
    "gridengine": gridengine.ROW.match,
    "swf": swf.ROW.match,
    "sacct": lambda line: sacct_table.is_header(line) or _SACCT_ROW.match(line),
}


def read_log(
    *paths: Path | str, format: str | None = None, timezone: str | None = None, columns: Sequence[str] = ()
) -> JobLog:
    """Read files, directories of files, or Nacre's history directory, as one log.

    `timezone` is that of local times, by default UTC. `columns` are those of sacct's output without a header.
    """
    hints = Hints(zone_named(timezone) if timezone else UTC, tuple(columns))
    log, formats, files = JobLog(), [], list(_files(paths))
    earlier: set[Job] = set()
    with without_collection():
        for path in files:
            first = len(log.jobs)
            formats.append(_add(log, path, format or ("sacct" if columns else None), hints))
            if len(files) > 1:
                _drop_repeats(log, first, earlier, path)
        log.format = ", ".join(dict.fromkeys(filter(None, formats)))
        log.jobs.sort(key=attrgetter("submit"))
    log.timezone = timezone or log.timezone
    if not log.jobs:
        names = ", ".join("standard input" if str(path) == "-" else str(path) for path in paths)
        raise BadInputError("\n".join([f"no finished jobs in {names}", *log.explain_skipped()]))
    return log


def _files(paths: Sequence[Path | str]) -> Iterator[Path]:
    for path in map(Path, paths):
        if str(path) != "-" and path.is_dir() and not (path / "history.json").exists():
            yield from sorted(each for each in path.glob("[!.]*") if each.is_file())
        else:
            yield path


def _add(log: JobLog, path: Path, format: str | None, hints: Hints) -> str | None:
    if str(path) != "-" and path.is_dir():
        from .._history import History
        from .store import recorded_jobs

        stored = recorded_jobs(History.find(path))
        log.jobs += stored.jobs
        log.skipped |= stored.skipped
        return "nacre"
    with opened(path, log, hints) as source:
        if format := format or _format_of(source):
            log.jobs += _READERS[format](source)
        return format


def _format_of(source: Source) -> str | None:
    """The first line that looks like one of a format decides. None is a file with only comments."""
    if _SACCT_JSON.match(source.head):
        return "sacct"
    lines = [line.strip()[:_TOLD_WITHIN] for line in source.head.split("\n")]
    remarks = [line for line in lines if line.startswith((";", "#"))]
    rows = [line for line in lines if line and not line.startswith((";", "#"))]
    if any(map(swf.ROW.match, rows[:3])):  # a line of column titles above them would pass for sacct's
        return "swf"
    for line in rows:
        for format, shows in _SIGNS.items():
            if shows(line):
                return format
    if not rows:
        return "gridengine" if remarks and remarks[0].startswith("#") else "swf" if remarks else None
    if "\0" in source.head:
        raise BadInputError(f"{source.name} is not UTF-8 text: if it is UTF-16 or a tar archive, convert or unpack it")
    raise BadInputError(
        f"{source.name} is not a job log: it starts with {rows[0][:60]!r}\n"
        "Expected SWF, sacct's output, or the accounting file of PBS, Torque, LSF (lsb.acct) or Grid Engine."
    )


def _drop_repeats(log: JobLog, first: int, earlier: set[Job], path: Path) -> None:
    """Exports of adjoining periods both hold the jobs that ran across the boundary.

    Equal rows within a file are kept: some logs give all jobs of an array one id.
    """
    added = log.jobs[first:]
    for job in filter(earlier.__contains__, added):
        log.skip("also in an earlier file", f"{path}, job {job.id}")
    log.jobs[first:] = [job for job in added if job not in earlier]
    earlier.update(added)
