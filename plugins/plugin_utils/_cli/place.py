"""`nacre place`."""

from __future__ import annotations

import gc
import time
from pathlib import Path
from typing import Any

import click

from .options import at_option, json_option, now_option, site_option
from .output import print_json
from .reaching_options import Reaching, cloud_option, reaching_options, state_option, warn_if_old
from .request_options import PastedCommand, request_options


@click.command("place", cls=PastedCommand)
@request_options
@click.option("--reservation", metavar="NAME", help="Place the work within this reservation. Needs --state or --live.")
@state_option
@click.option("--live", is_flag=True, help="Read the state from the batch systems, as `nacre state` does.")
@now_option
@click.option("--explain", is_flag=True, help="Show what each condition and rule removed, and the winner's score.")
@cloud_option
@reaching_options
@site_option
@at_option
@json_option
def command(
    state_file: Path | None,
    live: bool,
    moment: str | None,
    explain: bool,
    reaching: Reaching,
    directory: Path,
    at: str | None,
    as_json: bool,
    **typed: Any,
) -> int:
    """Say where and when a request would run. Nothing is reserved.

    Without --state or --live, every node is free.

    The exit status is 0 if it fits now or later, 1 if it never does, and 3 if that could not be found out.

    \b
    Examples:
      nacre place -p "gpu='YES'" -l nodes=2,walltime=2
      nacre place -l "{virtual='ivt'}/switch=1/nodes=10" -r "2035-11-08 09:00:00" --explain
      nacre place --request cluster.yml --live
    """
    from .._placement.model import Model
    from .._placement.request_reading import Typed, read_now, read_request
    from .._site.loading import load
    from .answers import print_answer

    reaching.check_live(live, state_file)
    description = load(directory, at)
    gc.freeze()  # or the collector walks through every document again, several times
    now = int(time.time()) if moment is None else read_now(moment, description)
    request = read_request(Typed(**typed), description, now)
    state = reaching.state(directory, description, live, state_file)
    if moment is None:
        warn_if_old(state, now)
    answer = Model(description).place(request, state, now=now, explain=explain)
    if as_json:
        print_json(answer.to_json())
    else:
        print_answer(answer, request)
    return answer.exit_status
