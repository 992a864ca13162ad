"""How to reach submit hosts. The options, and `cloud_option` too, arrive as one parameter, `reaching`."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...module_utils._resources.units import format_duration
from .options import Command, with_options
from .output import say

if TYPE_CHECKING:
    from .._placement.centre import Centre
    from .._placement.reaching import AnsibleRuns
    from .._placement.state import State
    from .._placement.state_files import Survey
    from .._site.model import Description

_FRESH_SECONDS = 3600


def _only_options(_context: click.Context, _argument: click.Parameter, words: tuple[str, ...]) -> tuple[str, ...]:
    if words and not words[0].startswith("-"):
        raise click.UsageError(f"unexpected argument {words[0]!r}")
    return words


inventory_option = click.option(
    "-i", "--inventory", "inventories", multiple=True, metavar="SOURCE", help="Ansible's inventory."
)
ansible_argument = click.argument("ansible_options", metavar="[-- ANSIBLE_OPTIONS]", nargs=-1, callback=_only_options)
_OPTIONS = (
    click.option(
        "--submit-host",
        "submit_hosts",
        multiple=True,
        metavar="HOST",
        help="Ask only this batch system. Repeatable. By default every batch.submit_host of the description.",
    ),
    inventory_option,
    ansible_argument,
)

cloud_option = click.option(
    "--cloud", metavar="NAME", help="Also read the hosts of this cloud of clouds.yaml, as the queue `cloud`."
)
state_option = click.option(
    "--state",
    "state_file",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help="What `nacre state --json` printed, or - for standard input.",
)


@dataclass(frozen=True)
class Reaching:
    submit_hosts: tuple[str, ...]
    inventories: tuple[str, ...]
    ansible_options: tuple[str, ...]
    cloud: str | None

    def check_live(self, live: bool, state_file: Path | None) -> None:
        if live and state_file:
            raise click.UsageError("--live and --state exclude each other")
        if not live and any((self.cloud, self.submit_hosts, self.inventories, self.ansible_options)):
            raise click.UsageError("--cloud, --submit-host, --inventory and Ansible's options need --live")

    def runs(self, directory: Path, description: Description) -> AnsibleRuns:
        from .._placement.reaching import AnsibleRuns

        return AnsibleRuns(directory, description, self.inventories, self.ansible_options)

    def centre(self, description: Description, runs: AnsibleRuns) -> Centre:
        from .._placement.centre import Centre

        return Centre(description, runs.call, self.submit_hosts)

    def survey(self, description: Description, runs: AnsibleRuns) -> Survey:
        if self.cloud is None:
            return self.centre(description, runs).survey()
        from .._cloud.readings import survey_with_cloud

        return survey_with_cloud(description, runs.call, self.submit_hosts, self.cloud)

    def state(self, directory: Path, description: Description, live: bool, state_file: Path | None) -> State | None:
        from .._placement.state_files import read_state, state_of

        if live:
            return state_of(self.survey(description, self.runs(directory, description)), description)
        return read_state(state_file, description) if state_file else None


def warn_if_old(state: State | None, now: int) -> None:
    """In an old state the jobs have ended and no others have come, so the site looks idle."""
    if state is not None and (age := now - state.time) > _FRESH_SECONDS:
        say(
            f"nacre: warning: the state is {format_duration(age - age % 60)} old, so busy nodes may look free; "
            "use --live, or --now to answer as at its time"
        )


def reaching_options(command: Command) -> Command:
    @functools.wraps(command)
    def gathering(
        submit_hosts: tuple[str, ...],
        inventories: tuple[str, ...],
        ansible_options: tuple[str, ...],
        cloud: str | None = None,
        **given: Any,
    ) -> Any:
        return command(reaching=Reaching(submit_hosts, inventories, ansible_options, cloud), **given)

    return with_options(gathering, _OPTIONS)
