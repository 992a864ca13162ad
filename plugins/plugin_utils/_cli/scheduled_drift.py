"""`nacre _scheduled-drift`, which the service of the role drift_schedule runs."""

from __future__ import annotations

import os
from pathlib import Path

import click


def _invoke(name: str, arguments: list[str]) -> None:
    """Run another command in this process, which holds the lock. A verdict is no failure; an error is raised."""
    from ...module_utils._resources.errors import BadInputError
    from .commands import nacre

    other = nacre.commands[name]
    try:
        with other.make_context(f"nacre {name}", arguments) as context:
            other.invoke(context)
    except click.ClickException as error:
        raise BadInputError(f"nacre {name}: {error.format_message()}") from None


def _page_arguments(arguments: list[str]) -> list[str]:
    """The page is of the description and the inventory that the drift run was given."""
    from . import drift

    given = drift.command.make_context("nacre drift", arguments).params
    inventories = [f"--inventory={each}" for each in given["inventories"]]
    return ["--live", f"--site={given['directory']}", *inventories, "--", *given["ansible_options"]]


@click.command("_scheduled-drift", hidden=True)
@click.option("--ended", is_flag=True, help="Report a run that systemd says was killed.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(ended: bool, file: Path) -> None:
    """Fetch the site repository and compare the site with it. Start it with `systemctl start nacre-drift`."""
    from ...module_utils._drift_schedule.settings import Settings
    from ...module_utils._resources.documents import load
    from .._drift.scheduled import ScheduledRun
    from .output import say

    settings = load(Settings, file)
    os.environ.update(settings.environment)
    run = ScheduledRun(settings, say)
    if ended:
        run.ended(os.environ.get("SERVICE_RESULT", "success"))
    elif "CACHE_DIRECTORY" not in os.environ:
        raise click.UsageError("only systemd runs this: use `systemctl start nacre-drift`")
    else:
        run.make(
            Path(os.environ["CACHE_DIRECTORY"], "site"),
            drift=lambda own: _invoke("drift", [*own, *settings.arguments]),
            report=lambda own: _invoke("report", [*own, *_page_arguments(list(settings.arguments))]),
        )
