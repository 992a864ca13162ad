"""The argument and options of every command that reads a job log. They arrive as one parameter, `logs`."""

from __future__ import annotations

import functools
import gc
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .options import Command, with_options
from .output import say

if TYPE_CHECKING:
    from .._jobs.record import JobLog


@dataclass(frozen=True)
class Logs:
    paths: tuple[Path, ...]
    format: str | None = None
    timezone: str | None = None
    columns: str | None = None

    def read(self, *, quiet: bool = False) -> JobLog:
        """Says on standard error what was skipped."""
        from .._collector import without_collection
        from .._jobs.reading import read_log

        columns = self.columns.replace(",", " ").replace("|", " ").split() if self.columns else ()
        with without_collection():
            log = read_log(*self.paths, format=self.format, timezone=self.timezone, columns=columns)
            gc.freeze()  # or the collector walks through every job again, several times
        for line in () if quiet else log.explain_skipped():
            say(line)
        return log


_OPTIONS = (
    click.argument(
        "log_paths",
        metavar="LOG...",
        nargs=-1,
        required=True,
        type=click.Path(exists=True, allow_dash=True, path_type=Path),
    ),
    click.option(
        "--log-format",
        type=click.Choice(("swf", "sacct", "pbs", "lsf", "gridengine"), case_sensitive=False),
        help="By default it is told from each file's content.",
    ),
    click.option("--log-timezone", metavar="ZONE", help="The zone of the log's local times. By default UTC."),
    click.option("--log-columns", metavar="LIST", help="What sacct's --format was, if the log has no header."),
)


def log_options(command: Command) -> Command:
    @functools.wraps(command)
    def gathering(**given: Any) -> Any:
        logs = Logs(*(given.pop(name) for name in ("log_paths", "log_format", "log_timezone", "log_columns")))
        return command(logs=logs, **given)

    return with_options(gathering, _OPTIONS)
