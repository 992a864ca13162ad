"""Options that mean the same in every command. They arrive as `directory`, `at` and `as_json`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


def with_options(command: Command, options: tuple[Callable[[Command], Command], ...]) -> Command:
    """Add them so that --help lists them in this order."""
    for option in reversed(options):
        command = option(command)
    return command


def as_seconds(_context: click.Context, _option: click.Parameter, text: str) -> int:
    from ...module_utils._resources.units import parse_duration

    try:
        return parse_duration(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def site_option_with(help: str, default: str | None = None) -> Callable[[Command], Command]:
    kind = click.Path(exists=True, file_okay=False, path_type=Path)
    return click.option(
        "--site", "directory", type=kind, envvar="NACRE_SITE", default=default, metavar="DIR", help=help
    )


site_option = site_option_with("The site description. By default $NACRE_SITE, or else the current directory.", ".")
at_option = click.option(
    "--at", metavar="REV_OR_DATE", help="Read the description as git held it at this revision or date."
)
now_option = click.option("--now", "moment", metavar="DATE", help="Answer as at this time, and not the clock's.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
history_option = click.option(
    "--history",
    "history_directory",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The history of drift runs and jobs. "
    "By default $NACRE_HISTORY, /var/lib/nacre if it exists, or else ~/.local/state/nacre.",
)
