"""`nacre choose`."""

from __future__ import annotations

import time
from pathlib import Path

import click

from ...module_utils._resources.accounts import login_name
from .options import at_option, history_option, json_option, now_option, site_option
from .output import print_json
from .reaching_options import Reaching, reaching_options, state_option, warn_if_old


@click.command("choose")
@click.argument("job", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--user", metavar="NAME", help="Whose job it is, for forecasts and rules. By default yours.")
@state_option
@click.option("--live", is_flag=True, help="Read the state of every environment, as `nacre state` does.")
@now_option
@reaching_options
@history_option
@site_option
@at_option
@json_option
def command(
    job: Path,
    user: str | None,
    state_file: Path | None,
    live: bool,
    moment: str | None,
    reaching: Reaching,
    history_directory: Path | None,
    directory: Path,
    at: str | None,
    as_json: bool,
) -> int:
    """Compare a job's wait, run time, energy and money in each environment. Nothing is submitted.

    JOB is a job definition, as for `nacre submit`. Without --state or --live, every node is free.

    The exit status is 0 if an environment is chosen, 1 if none will do, and 3 if that could not be found out.

    \b
    Examples:
      nacre choose job.yml --live
      nacre choose job.yml --now "2035-11-08 23:00" --json
    """
    from .._choice.chooser import Chooser
    from .._choice.uses import Uses
    from .._history import History
    from .._placement.request_reading import read_now
    from .._site.loading import load
    from .._submission.definition import read_definition
    from .comparisons import print_comparison

    reaching.check_live(live, state_file)
    description = load(directory, at)
    chooser = Chooser(description)
    now = int(time.time()) if moment is None else read_now(moment, description)
    definition = read_definition(job, description, now, user or login_name())
    forecast = Uses(History.find(history_directory), chooser.environments).of(definition.as_job(now))
    state = reaching.state(directory, description, live, state_file)
    if moment is None:
        warn_if_old(state, now)
    comparison = chooser.compare(
        definition.request, forecast, state, now=now, deadline=definition.deadline, only=definition.environments
    )
    if as_json:
        print_json(comparison.to_json())
    else:
        print_comparison(comparison)
    return comparison.exit_status
