"""Installing and removing the service. It is stopped before its files change, so it never runs on old ones."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
import shutil
import time
from functools import partial
from pathlib import Path
from typing import Any

from .._flows.limits import OLDEST_KERNEL
from .._flows.settings import (
    FLOORS_DIRECTORY,
    PROGRAM,
    RUN_DIRECTORY,
    SETTINGS_FILE,
    STATUS_NAME,
    Settings,
    load_settings,
)
from .._host.builds import Build, Program, try_out
from .._host.changes import Change, apply_all, report
from .._host.files import plan_file, plan_link, plan_removal, remove_if_empty
from .._host.machine import Machine
from .._host.units import Units, check_systemd
from .._resources.documents import encode
from .._resources.errors import BadInputError, RefusedError
from .request import ROLE, launcher

SERVICE = f"{PROGRAM}.service"
_TOOLS = ("ovs-vsctl", "ovs-appctl")
_PATIENCE = 20
_UNIT = """\
# Written by the role nacre.hpc.flow_control.
[Unit]
Description=Slow the guests that fit an overloaded Open vSwitch worst
After=openvswitch-switch.service openvswitch.service
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart={launcher} run
# A stop must not cut off the command that the service is waiting for.
KillMode=mixed
Restart=always
RestartSec=5
RuntimeDirectory={program}
NoNewPrivileges=yes

[Install]
WantedBy=multi-user.target
"""


def _plan_directory(path: Path) -> list[Change]:
    make = partial(path.mkdir, 0o755, parents=True, exist_ok=True)
    return [] if path.is_dir() else [Change("make", str(path), "", "directory", make)]


class Installation:
    def __init__(self, prefix: Path, machine: Machine) -> None:
        self._machine, self._units = machine, Units(machine)
        self._program = Program(PROGRAM, prefix, launcher(prefix))
        self._settings, self._floors = machine.path(str(SETTINGS_FILE)), machine.path(str(FLOORS_DIRECTORY))
        self._unit = machine.path("/etc/systemd/system") / SERVICE

    def install(self, settings: Settings, build: Build, *, check_mode: bool) -> dict[str, Any]:
        warnings = self._preflight(check_mode)
        if not settings.observe_only:
            self._check_kernel()
        release = self._program.releases / build.file_name
        program = plan_file(release, build.content, 0o755)
        unit = plan_file(self._unit, _UNIT.format(launcher=self._program.launcher, program=PROGRAM).encode(), 0o644)
        files = [
            *self._plan_metrics_removal(kept=settings.metrics_file),
            *plan_file(self._settings, encode(dataclasses.asdict(settings)), 0o644),
            *plan_link(self._program.launcher, release),
            *plan_removal([path for path in self._program.installed() if path != release]),
            *unit,
        ]
        floors = _plan_directory(self._floors)
        states = self._units.plan_running(SERVICE, restart=bool(program or files))
        if not check_mode:
            apply_all([*program, *floors])
            if program or files:
                try_out(release, self._machine.run)
                if self._units.show(SERVICE)["ActiveState"] != "inactive":
                    self._units.systemctl("stop", SERVICE)
                apply_all(files)
                self._units.systemctl("daemon-reload")
            apply_all(states)
            if states:
                warnings += self._await_sample(settings)
        return {**report([*program, *floors, *files, *states]), "warnings": warnings}

    def remove(self, *, check_mode: bool) -> dict[str, Any]:
        unit = plan_removal([self._unit])
        states = self._units.plan_stopping(SERVICE) if unit else []
        releases = self._program.installed()
        link = [self._program.launcher] if self._program.launcher.is_symlink() or releases else []
        floors = sorted(self._floors.glob("*.json"))
        files = [
            *self._plan_metrics_removal(),
            *plan_removal([*link, *releases, *floors, self._settings]),
        ]
        if not check_mode:
            apply_all([*states, *unit, *files])
            if unit:
                self._units.systemctl("daemon-reload")
            remove_if_empty(self._program.releases, self._floors, self._settings.parent)
        return report([*states, *unit, *files])

    def _preflight(self, check_mode: bool) -> list[str]:
        check_systemd(self._machine.root, ROLE, will_write=not check_mode)
        self._program.check_launcher(ROLE)
        if self._machine.path("/run/ovn/ovn-controller.pid").exists():
            raise RefusedError(f"ovn-controller runs on this host, and the role {ROLE} does not support OVN")
        missing = [tool for tool in _TOOLS if not shutil.which(tool)]
        problem = f"the role {ROLE} needs Open vSwitch, and this host has no {', '.join(missing)}"
        if missing and not check_mode:
            raise RefusedError(problem)
        # In a real run, an earlier play may install it.
        return [problem] if missing else []

    def _check_kernel(self) -> None:
        release = self._machine.text("/proc/sys/kernel/osrelease").strip()
        if (found := re.match(r"(\d+)\.(\d+)", release)) and tuple(map(int, found.groups())) < OLDEST_KERNEL:
            raise RefusedError(
                f"limits need Linux {'.'.join(map(str, OLDEST_KERNEL))} or later, and this host runs {release};"
                f" upgrade it, or set {ROLE}_observe_only"
            )

    def _await_sample(self, settings: Settings) -> list[str]:
        """A switch that is down is no fault of the service, which waits for it."""
        status = self._machine.path(str(RUN_DIRECTORY)) / STATUS_NAME
        deadline = time.monotonic() + 2 * settings.interval + _PATIENCE
        while not status.exists():
            if self._units.has_failed(SERVICE):
                raise RefusedError(f"{SERVICE} does not stay up; see journalctl -u {PROGRAM}")
            if time.monotonic() > deadline:
                return [f"{SERVICE} runs, but has not sampled the switch; see journalctl -u {PROGRAM}"]
            time.sleep(0.2)
        return []

    def _plan_metrics_removal(self, kept: str | None = None) -> list[Change]:
        """Node exporter would serve the installed service's last file for ever."""
        with contextlib.suppress(BadInputError):
            path = load_settings(self._settings).metrics_file
            if path and path != kept and os.path.exists(path):
                return [Change("remove", path, "file", "", partial(Path(path).unlink, missing_ok=True))]
        return []
