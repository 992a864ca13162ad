"""The gateway's settings, its key and its relay."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from functools import partial
from typing import Any

from .._compute_role.settings import HEADING
from .._compute_role.units import stamp, stamp_file
from .._host.changes import Change, apply_all, report
from .._host.files import File, plan_files, plan_removals, remove_if_empty
from .._host.machine import Machine
from .._host.units import Units
from .._resources.errors import RefusedError
from .package import PACKAGE
from .request import PREFIX, Request

_DIRECTORY = "/etc/nova/nacre-gateway"
_SETTINGS, _KEY, _KNOWN_HOSTS = (f"{_DIRECTORY}/{name}" for name in ("settings.json", "key", "known_hosts"))
_STATE = "/var/lib/nova/nacre"
_RELAY = "nacre-relay"
_UNIT_FILE = f"/etc/systemd/system/{_RELAY}.service"
_RUN = ("/usr/bin/python3", "-I", "-m")
_UNIT = f"""{HEADING}[Unit]
Description=Carry batch servers' Ethernet between their jobs and Open vSwitch
After=network.target
Before=nova-compute.service

[Service]
ExecStart={" ".join(_RUN)} {PACKAGE}.plugin_utils._nova.relay
User=nova
AmbientCapabilities=CAP_NET_ADMIN
CapabilityBoundingSet=CAP_NET_ADMIN
NoNewPrivileges=true
LimitNOFILE=65535
TasksMax=infinity
Restart=always
RestartSec=1

[Install]
WantedBy=multi-user.target
"""
_NOVA_SETTINGS = {
    # The batch system gives a job whole cores.
    "DEFAULT": {"initial_cpu_allocation_ratio": 1.0, "reserved_host_memory_mb": 0},
    # One project's refusals must not turn the scheduler away for the others.
    "compute": {"consecutive_build_service_disable_threshold": 0},
}


def _files(request: Request, projects: Mapping[str, Any]) -> list[File]:
    plain = ("cluster", "address", "port", "queues", "walltime", "poll_interval", "batch")
    settings = {key: getattr(request, key) for key in plain}
    settings.update(version=1, key=_KEY, known_hosts=_KNOWN_HOSTS, projects=projects)
    return [
        File(_SETTINGS, json.dumps(settings, indent=1, sort_keys=True) + "\n"),
        File(_KEY, request.key, 0o640, group="nova", shown=lambda _: "********"),
        # The file serves one host, by whatever name and port.
        File(_KNOWN_HOSTS, "".join(f"* {key}\n" for key in request.host_keys)),
    ]


def install(
    machine: Machine, request: Request, projects: Mapping[str, Any], *, code: list[str], check_mode: bool
) -> dict[str, Any]:
    """`code` lists the files of the installed package."""
    units, unit = Units(machine), File(_UNIT_FILE, _UNIT)
    files = plan_files(machine, [*_files(request, projects), unit])
    started = plan_files(machine, [stamp(machine, _RELAY, [unit], code)])
    running = units.plan_running(_RELAY, restart=bool(started))
    warnings = []
    if not check_mode:
        apply_all(files)
        warnings = _try_out(machine)
        if started:
            units.systemctl("daemon-reload")
        apply_all([*running, *started])
    return {**report([*files, *running]), "warnings": warnings, "settings": _NOVA_SETTINGS, "files": [_SETTINGS, *code]}


def _try_out(machine: Machine) -> list[str]:
    said = json.loads(machine.run("runuser", "-u", "nova", "--", *_RUN, f"{PACKAGE}.plugin_utils._nova.trial"))
    if said["errors"]:
        raise RefusedError(f"{'; '.join(said['errors'])} (see {PREFIX}_* and hypervisor_shell_gateways)")
    return list(said["warnings"])


def uninstall(machine: Machine, *, check_mode: bool) -> dict[str, Any]:
    units, state = Units(machine), machine.path(_STATE)
    changes = units.plan_stopping(_RELAY)
    changes += plan_removals(machine, [_UNIT_FILE, stamp_file(_RELAY), _SETTINGS, _KEY, _KNOWN_HOSTS])
    left = sorted(path.stem for path in state.glob("servers/*.json"))
    if state.exists() and not left:
        changes.append(Change("remove", _STATE, "directory", "", partial(shutil.rmtree, state)))
    if changes and not check_mode:
        apply_all(changes)
        units.systemctl("daemon-reload")
        remove_if_empty(machine.path(_DIRECTORY))
    warning = f"the cluster has not confirmed the end of {', '.join(left)}; {_STATE}/servers names their users"
    return {**report(changes), "warnings": [warning] if left else []}
