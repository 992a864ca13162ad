"""`nacre forecast job`."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

import click

from ...module_utils._resources.accounts import login_name
from ...module_utils._resources.errors import BadInputError
from ...module_utils._resources.units import approximate_size, format_duration, parse_duration, parse_size
from .forecast import confidence_option
from .options import at_option, history_option, json_option, site_option_with
from .output import print_json, print_table

_LARGEST = 10**18


def _amount(parse: Callable[[str], int]) -> Callable[[click.Context, click.Parameter, str | None], int | None]:
    def read(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
        try:
            amount = None if text is None else parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
        if amount is not None and not 0 < amount < _LARGEST:
            raise click.BadParameter(f"expected more than 0 and less than 1e18 seconds or bytes, but found {text!r}")
        return amount

    return read


@click.command("job")
@click.option("--walltime", required=True, callback=_amount(parse_duration), metavar="TIME", help="Such as 2h.")
@click.option("--cores", type=click.IntRange(1, 10**9), default=1, metavar="N", help="By default 1.")
@click.option("--memory", callback=_amount(parse_size), metavar="SIZE", help="For the whole job, such as 8G.")
@click.option("--name", metavar="NAME", help="The job's name.")
@click.option("--queue", metavar="NAME", help="The queue or partition.")
@click.option("--user", metavar="NAME", default=login_name, help="As the log names them. By default you.")
@confidence_option
@site_option_with(
    "The description, for its environments and slowdowns. By default $NACRE_SITE, or else those of the history."
)
@at_option
@history_option
@json_option
def command(
    walltime: int,
    cores: int,
    memory: int | None,
    name: str | None,
    queue: str | None,
    user: str,
    confidence: float,
    directory: Path | None,
    at: str | None,
    history_directory: Path | None,
    as_json: bool,
) -> None:
    """Forecast one job in each environment, from the stored model and the jobs that Nacre ran.

    \b
    Example:
      nacre forecast job --name relax --cores 8 --walltime 2h --site ~/site
    """
    from .._forecast.stored import site_forecaster
    from .._history import History
    from .._jobs.record import Job

    if at and not directory:
        raise BadInputError("--at needs --site")
    slowdowns = _slowdowns(directory, at) if directory else {}
    forecaster = site_forecaster(History.find(history_directory), slowdowns)
    job = Job("", time.time(), requested_time=walltime, requested_memory=memory, requested_cores=cores)
    job = job._replace(user=user, name=name, queue=queue)
    places: list[str | None] = [*slowdowns] or forecaster.environments[1:] or [None]
    forecasts = {place: forecaster.forecast(job, place, confidence) for place in places}
    if as_json:
        print_json([{"environment": place, **forecast.to_json()} for place, forecast in forecasts.items()])
        return
    rows = [
        (place, title, show(round(estimate.value)), show(round(estimate.upper)), estimate.reason)
        for place, forecast in forecasts.items()
        for title, estimate, show in (
            ("run time", forecast.runtime, format_duration),
            ("CPU time", forecast.cpu_time, format_duration),
            ("peak memory", forecast.peak_memory, approximate_size),
        )
        if estimate
    ]
    print_table(("environment", "forecast", "likely", f"{confidence * 100:g}% bound", "rests on"), rows)


def _slowdowns(directory: Path, at: str | None) -> dict[str, float]:
    from .._site.environment_reading import environments_of
    from .._site.loading import load

    return {name: environment.slowdown for name, environment in environments_of(load(directory, at)).items()}
