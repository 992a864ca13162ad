"""One drift run: start Ansible, judge what the callback saw, and store it."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from ...module_utils._resources.errors import BadInputError, NacreError, UnknownError
from .._history import History
from .._playbooks import write_site_source
from .._site.loading import NoDescriptionError, load
from .._version import collection_version
from .acknowledgements import FILE_NAME, Entry, read_acknowledgements
from .causes import Wishes
from .judging import Judge
from .launching import DRIFT, launch
from .model import Run, last_run, store_run
from .observation import Observation, digest
from .redaction import Secrets
from .repository import Checkout, Settings, find_home

_COMPLAINT_LINES = 30
# Ansible's statuses for a wrong option and for a file that it cannot parse.
_BAD_INPUT = (2, 4, 5)


@dataclass(frozen=True)
class Request:
    """`directory` is the site repository, or the description in it. `options` are Ansible's."""

    history: History
    directory: Path
    inventories: Sequence[str] = ()
    playbooks: Sequence[str | Path] = ()
    options: Sequence[str] = ()
    acknowledged: Path | None = None
    store: bool = True

    @cached_property
    def home(self) -> Path:
        """Where Ansible runs."""
        return find_home(self.directory)

    def sources(self, scratch: Path) -> list[str]:
        """The inventories to name to Ansible, which a repair needs as well."""
        if self.inventories:
            return [str(Path(each).absolute()) if "," not in each else each for each in self.inventories]
        return [] if Settings.read(self.home).has_inventory else [write_site_source(scratch, self.directory)]

    def own_playbooks(self) -> list[Path]:
        paths = [self.home / name for name in Settings.read(self.home).playbooks] + list(map(Path, self.playbooks))
        for path in paths:
            if not path.is_file():
                raise BadInputError(f"{path}: no such playbook")
        return list(dict.fromkeys(path.resolve() for path in paths))

    def entries(self) -> list[Entry]:
        path = self.acknowledged or self.home / FILE_NAME
        return read_acknowledgements(path) if self.acknowledged or path.exists() else []


def check_site(request: Request) -> Run:
    """The caller holds the history's lock."""
    home, history, entries = request.home, request.history, request.entries()
    previous, wishes, checkout = last_run(history), Wishes.read(history), Checkout.read(home)
    started = _now()
    observation = _observe(request)
    revision = checkout.commit and digest(checkout, collection_version(), observation.extra_variables)
    judge = Judge(
        observation,
        started,
        previous,
        entries,
        cause=lambda host, slot: wishes.cause(host, slot, observation, revision),
        exists=lambda playbook: (home / playbook).exists(),
    )
    commits = checkout.commits_since(home, previous.commit) if previous else ()
    run = replace(judge.run(_now()), commit=checkout.commit, dirty=bool(checkout.edits), commits=commits)
    if request.store:
        store_run(history, run)
        wishes.after(observation, revision).write(history)
    return run


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _observe(request: Request) -> Observation:
    with tempfile.TemporaryDirectory(prefix="nacre-drift-") as name:
        scratch = Path(name)
        record, playbook = scratch / "observation.json", DRIFT
        if own := request.own_playbooks():
            # As one, so that a slip in the last playbook shows at once, and not after the whole site was checked.
            playbook = scratch / "playbooks.yml"
            playbook.write_text(json.dumps([{"import_playbook": str(path)} for path in (DRIFT, *own)]))
        environment = {
            "ANSIBLE_STDOUT_CALLBACK": "nacre.hpc.drift",
            "NACRE_DRIFT_RECORD": str(record),
            # Or the hosts of a broken inventory file would vanish, and their findings with them.
            "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
        }
        sources = request.sources(scratch)
        process = launch([playbook], sources, request.options, environment, directory=request.home)
        if not record.exists():
            if sources and not request.inventories:
                _check_description(request.directory)
            raise _complaint(process)
        observation = Observation.loads(record.read_text())
    if observation.unknown_tags:
        raise BadInputError(f"--tags: {'; '.join(observation.unknown_tags)}")
    if observation.task_limit and all(seen.excused for seen in observation.hosts.values()):
        raise BadInputError(f"no task applies to these hosts with {observation.task_limit}")
    if not observation.hosts:
        raise BadInputError("no task ran on any host; check the inventory, or name it with -i")
    return observation


def _check_description(directory: Path) -> None:
    """Ansible buries the description's fault under those of its other inventory plugins."""
    try:
        load(directory)
    except NoDescriptionError:
        raise BadInputError(
            f"{directory.absolute()} has no site description, and no ansible.cfg that names an inventory; "
            "run this in the site repository, or use --site or -i"
        ) from None


def _complaint(process: subprocess.CompletedProcess[str]) -> NacreError:
    lines = Secrets().in_prose(process.stdout.strip()).split("\n")
    if any(line.startswith("usage:") for line in lines):
        lines = [line for line in lines if ": error: " in line][:1] or lines
    told = "\n".join(lines[-_COMPLAINT_LINES:]) or f"it ended with status {process.returncode}"
    bad_input = process.returncode in _BAD_INPUT or "Completely failed to parse" in told or "no hosts to target" in told
    return (BadInputError if bad_input else UnknownError)(f"Ansible could not make the run:\n{told}")
