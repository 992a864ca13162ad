"""Installing and removing the timer."""

from __future__ import annotations

import dataclasses
import grp
import os
import pwd
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .._host.changes import Change, apply_all, report
from .._host.files import plan_file, plan_removal, remove_if_empty
from .._host.machine import Machine
from .._host.units import Units, check_systemd
from .._resources.documents import DamagedError, encode, read_document
from .._resources.errors import BadInputError, RefusedError
from .._shell.programs import run_program
from .channels import Channels
from .gauges import ATTEMPT_FILE, DEADLINE_FILE, RUN_FILE, gauge
from .settings import PGP_KEY, PLAIN_PATH, ROLE, SECRETS_FILE, SETTINGS_FILE, Settings
from .units import SERVICE, TIMER, unit_texts

_SEARCH_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin")


def _owner(settings: Settings) -> tuple[int, int]:
    try:
        user = pwd.getpwnam(settings.user)
    except KeyError:
        raise RefusedError(f"{ROLE}_user: this host has no user {settings.user}") from None
    try:
        return user.pw_uid, grp.getgrnam(settings.group).gr_gid if settings.group else user.pw_gid
    except KeyError:
        raise RefusedError(f"{ROLE}_group: this host has no group {settings.group}") from None


def _plan_secrets(path: Path, channels: Channels, uid: int) -> list[Change]:
    if not channels:
        return plan_removal([path])
    changes = plan_file(path, encode(dataclasses.asdict(channels)), 0o600)
    hand_over = partial(os.chown, path, uid, -1)
    if changes and changes[0].verb == "write":

        def write() -> None:
            apply_all(changes)
            hand_over()

        return [Change("write", str(path), changes[0].before and "(secrets)", "(the inventory's secrets)", write)]
    if (found := path.stat().st_uid) != uid:
        changes.append(Change("chown", str(path), f"uid {found}", f"uid {uid}", hand_over))
    return changes


def _plan_directory(path: Path, uid: int, gid: int, mode: int) -> list[Change]:
    def make() -> None:
        path.mkdir(parents=True, exist_ok=True)
        os.chown(path, uid, gid)
        path.chmod(mode)

    describe = "directory {}:{} {:04o}".format
    status = path.stat() if path.exists() else None
    found = describe(status.st_uid, status.st_gid, status.st_mode & 0o7777) if status else ""
    wanted = describe(uid, gid, mode)
    return [] if found == wanted else [Change("set up", str(path), found, wanted, make)]


class Installation:
    def __init__(self, root: Path = Path("/"), run: Callable[..., str] = run_program) -> None:
        self._root, self._run = root, run
        self._states = Units(Machine(root, run))
        self._units = root / "etc/systemd/system"

    def install(
        self, settings: Settings, channels: Channels, own_executable: str = "", *, check_mode: bool
    ) -> dict[str, Any]:
        self._preflight(settings)
        settings = dataclasses.replace(settings, executable=settings.executable or self._find_nacre(own_executable))
        lacking = self._lacking(settings)
        try:
            uid, gid = _owner(settings)
        except RefusedError as error:
            uid, gid, lacking = -1, -1, [*lacking, str(error)]
        # In check mode, an earlier role may be about to supply them.
        if lacking and not check_mode:
            raise RefusedError("; ".join(lacking))
        files = [
            *_plan_directory(self._at(settings.history), uid, gid, 0o2775 if settings.group else 0o755),
            *self._plan_metrics(settings, uid, gid),
            *_plan_secrets(self._at(SECRETS_FILE), channels, uid),
            *plan_file(self._at(SETTINGS_FILE), encode(dataclasses.asdict(settings)), 0o644),
        ]
        texts = unit_texts(settings).items()
        units = [change for name, text in texts for change in plan_file(self._units / name, text.encode(), 0o644)]
        states = self._states.plan_running(TIMER)
        if not check_mode:
            apply_all([*files, *units])
            if units:
                self._run("systemctl", "daemon-reload")  # after which a running timer follows its new calendar
            apply_all(states)
        return {**report([*files, *units, *states]), "warnings": lacking}

    def remove(self, *, check_mode: bool) -> dict[str, Any]:
        units = plan_removal([self._units / TIMER, self._units / SERVICE])
        states = self._states.plan_stopping(TIMER) if units else []
        files = plan_removal([*self._metrics_files(), self._at(SECRETS_FILE), self._at(SETTINGS_FILE)])
        if not check_mode:
            if (self._units / SERVICE).exists():
                self._run("systemctl", "stop", SERVICE)
            # Stopping a run writes a metric, which must go too.
            apply_all([*states, *units, *plan_removal(self._metrics_files())])
            apply_all(plan_removal([self._at(SECRETS_FILE), self._at(SETTINGS_FILE)]))
            remove_if_empty(self._at(SETTINGS_FILE).parent)
            if units:
                self._run("systemctl", "daemon-reload")
                shutil.rmtree(self._at("/var/cache/nacre-drift"), ignore_errors=True)
        return report([*states, *units, *files])

    def _at(self, path: str | Path) -> Path:
        return self._root / Path(path).relative_to("/")

    def _find_nacre(self, own_executable: str) -> str:
        """The system's comes first, since it is the same whichever administrator runs the role."""
        paths = [*(f"{directory}/nacre" for directory in _SEARCH_PATH), own_executable]
        usable = (path for path in paths if re.fullmatch(PLAIN_PATH, path) and shutil.which(self._at(path)))
        return next(usable, "/usr/local/bin/nacre")

    def _preflight(self, settings: Settings) -> None:
        check_systemd(self._root, ROLE, will_write=True)
        try:
            self._run("systemd-analyze", "calendar", "--", settings.calendar)
        except RefusedError as error:
            raise BadInputError(f"{ROLE}_calendar: {error}") from None

    def _lacking(self, settings: Settings) -> list[str]:
        needed = {"git", *("gpg" if key.startswith(PGP_KEY) else "ssh-keygen" for key in settings.signers)}
        lacking = [f"install {name} on this host" for name in sorted(needed) if not shutil.which(name)]
        if not shutil.which(self._at(settings.executable)):
            lacking.append(f"there is no {settings.executable}: install Nacre on this host, or set {ROLE}_executable")
        return lacking

    def _metrics_files(self) -> list[Path]:
        """Those of the installed settings."""
        try:
            directory = read_document(self._at(SETTINGS_FILE)).get("metrics_directory")
        except (FileNotFoundError, DamagedError):
            return []
        return [self._at(directory) / name for name in (RUN_FILE, ATTEMPT_FILE, DEADLINE_FILE)] if directory else []

    def _plan_metrics(self, settings: Settings, uid: int, gid: int) -> list[Change]:
        directory = self._at(settings.metrics_directory) if settings.metrics_directory else None
        changes = plan_removal([path for path in self._metrics_files() if path.parent != directory])
        if directory is None:
            return changes
        if not directory.exists():
            changes += _plan_directory(directory, uid, gid, 0o755)
        deadline = gauge("max_age_seconds", "How old the last drift run may be.", settings.max_age)
        return changes + plan_file(directory / DEADLINE_FILE, deadline.encode(), 0o644)
