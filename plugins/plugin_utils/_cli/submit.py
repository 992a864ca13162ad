"""`nacre submit`."""

from __future__ import annotations

import os
import time
from dataclasses import replace
from pathlib import Path

import click

from ...module_utils._resources.accounts import expand_home
from .options import at_option, history_option, json_option, site_option
from .output import print_json, say


@click.command("submit")
@click.argument("job", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-e", "--environment", "environments", metavar="NAME", multiple=True, help="Choose only among these. Repeatable."
)
@click.option("--no-wait", is_flag=True, help="Print the job's id and return. `nacre follow` takes over.")
@click.option("--key", metavar="TEXT", help="Submit only if no job of this name was submitted with this key before.")
@click.option(
    "--job-directory",
    "job_directory",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="NACRE_JOB_DIRECTORY",
    metavar="DIR",
    help="Where jobs' scripts and output go; the nodes must see it. By default $NACRE_JOB_DIRECTORY, or ~/.nacre/jobs.",
)
@history_option
@site_option
@at_option
@json_option
def command(
    job: Path,
    environments: tuple[str, ...],
    no_wait: bool,
    key: str | None,
    job_directory: Path | None,
    history_directory: Path | None,
    directory: Path,
    at: str | None,
    as_json: bool,
) -> int:
    """Run a job where it costs least: in this host's batch system, or in Kubernetes by your kubeconfig.

    The job is followed to its end, and what it used is recorded for the next forecast. Its output goes to standard
    output, and all else to standard error. `nacre choose` compares without submitting.

    The exit status is 0 if it completed, 1 if it failed or fits nowhere, and 3 if that could not be found out.

    \b
    Examples:
      nacre submit job.yml
      nacre submit job.yml --environment pods --no-wait
    """
    from .._site.loading import load
    from .._submission.definition import read_definition
    from .._submission.following import glance
    from .._submission.sending import Sender
    from .comparisons import print_comparison
    from .job_reports import follow_here, local_caller, reports_table

    description, caller = load(directory, at), local_caller(history_directory)
    definition = read_definition(job, description, int(time.time()), caller.user)
    definition = replace(
        definition,
        environments=environments or definition.environments,
        directory=os.path.abspath(os.path.expanduser(definition.directory or ".")),
    )
    sender = Sender(caller, description, str(expand_home(job_directory).absolute()) if job_directory else None)
    sent = sender.send(definition, key, show=None if as_json else lambda each: print_comparison(each, say))
    comparison = {"comparison": sent.comparison and sent.comparison.to_json()}
    if not (ticket := sent.ticket):
        assert sent.comparison
        say("nacre: nothing was submitted" + (f": {sent.comparison.reason}" if as_json else ""))
        if as_json:
            print_json({"id": None, **comparison})
        return sent.comparison.exit_status
    if not sent.comparison:
        say(f"{ticket.id}: was submitted with this key before")
    report = glance(caller, ticket) if no_wait else follow_here(caller, ticket, with_output=not as_json)
    if as_json:
        print_json(report.to_json() | comparison)
    elif no_wait:
        print(ticket.id)
    if not as_json and (report.exit_status or not no_wait):
        say(reports_table([report]))
    return report.exit_status
