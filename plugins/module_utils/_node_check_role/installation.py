"""Installing and removing the check, in an order in which a failure leaves the node with the one it had."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from functools import partial
from pathlib import Path
from typing import Any

from .._hardware.compare import compare
from .._hardware.verdict import OK
from .._host.builds import Build, Program, try_out
from .._host.changes import Change, apply_all, report
from .._host.files import plan_file, plan_link, plan_removal, remove_if_empty
from .._host.units import check_systemd
from .._managers.catalog import node_manager
from .._managers.commands import CommandRunner
from .._node_check.deadline import probe_within
from .._node_check.memory import Store
from .._node_check.settings import PROGRAM, SETTINGS_FILE, STATE_DIRECTORY, Settings
from .._resources.documents import FORMAT
from .._resources.errors import BadInputError, UnknownError
from .._shell.programs import run_program
from .request import ROLE, Request, launcher
from .units import SERVICE, TIMER, Systemctl, plan_states, unit_texts

_SCHEDULER_TIMEOUT = 15
_SYSTEMCTL = partial(run_program, "systemctl")


def _ask_scheduler(settings: Settings) -> list[str]:
    """Refuse a name that the scheduler denies. Its silence must not hold up a new description."""
    try:
        commands = CommandRunner(settings.batch_commands, _SCHEDULER_TIMEOUT)
        node_manager(settings.batch_system, commands).node(settings.batch_name)
    except UnknownError as error:
        return [f"{ROLE}_drain is on, but the batch system cannot be asked from this node: {error}"]
    return []


def _try_document(settings: Settings) -> list[str]:
    """Refuse a document that cannot be compared, and warn of one that the next check would fail."""
    try:
        verdict = compare(settings.document, probe_within(settings.time_limit))
    except BadInputError as error:
        raise BadInputError(f"{ROLE}_expected: {error}") from None
    except UnknownError as error:
        return [str(error)]
    return [] if verdict.status == OK else [f"the new document does not verify on this node: {verdict.summary()}"]


class Installation:
    def __init__(self, prefix: Path, root: Path = Path("/"), systemctl: Systemctl = _SYSTEMCTL) -> None:
        self._root, self._systemctl = root, systemctl
        self._program = Program(PROGRAM, prefix, launcher(prefix))
        self._settings = root / SETTINGS_FILE.relative_to("/")
        self._state = root / STATE_DIRECTORY.relative_to("/")
        self._units = root / "etc/systemd/system"

    def install(self, request: Request, build: Build, *, check_mode: bool) -> dict[str, Any]:
        self._preflight(check_mode)
        warnings = _ask_scheduler(request.settings) if request.settings.drain else []
        release = self._program.releases / build.file_name
        stored = json.dumps({"version": FORMAT, **dataclasses.asdict(request.settings)}, indent=1, sort_keys=True)
        program = plan_file(release, build.content, 0o755)
        link = plan_link(self._program.launcher, release)
        # Older releases go only with an upgrade, and the one it replaces stays: a check may be running from it.
        old = [path for path in self._program.installed() if link and path.name not in (release.name, self._current())]
        if settings := plan_file(self._settings, f"{stored}\n".encode(), 0o644):
            warnings += _try_document(request.settings)
        files = [*settings, *link, *plan_removal(old)]
        units: list[Change] = []
        for name, text in unit_texts(request).items():
            units += plan_file(self._units / name, text.encode(), 0o644)
        states = plan_states(self._systemctl, service=True, timer=request.timer, rewritten=bool(units))
        if not check_mode:
            apply_all(program)
            if link:
                try_out(release, run_program)
            apply_all([*files, *units])
            if units:
                self._systemctl("daemon-reload")
            apply_all(states)
        return {**report([*program, *files, *units, *states]), "warnings": warnings}

    def find(self, file_name: str, sha256: str) -> bytes | None:
        """Return an installed release, if it is intact."""
        path = self._program.releases / file_name
        content = path.read_bytes() if path.is_file() else None
        return content if content and hashlib.sha256(content).hexdigest() == sha256 else None

    def remove(self, *, check_mode: bool) -> dict[str, Any]:
        units = plan_removal([self._units / TIMER, self._units / SERVICE])
        states = plan_states(self._systemctl, service=False, timer=False) if units else []
        files = plan_removal(
            [self._program.launcher, *self._program.installed(), self._settings, *sorted(self._state.glob("*"))]
        )
        drained = Store(self._state).recall().drained
        if not check_mode:
            apply_all([*states, *units, *files])
            if units:
                self._systemctl("daemon-reload")
            remove_if_empty(self._program.releases, self._settings.parent, self._state, self._state.parent)
        warnings = ["the check had drained this node, and will no longer resume it"] if drained else []
        return {**report([*states, *units, *files]), "warnings": warnings}

    def _preflight(self, check_mode: bool) -> None:
        check_systemd(self._root, ROLE, will_write=not check_mode)
        self._program.check_launcher(ROLE)

    def _current(self) -> str:
        return self._program.launcher.resolve().name
