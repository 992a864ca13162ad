"""What the control host may ask. Each outcome is data, since the caller tells a silent scheduler from a refusal."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from .._batch.options import commands_of
from .._compute_role.api import Session
from .._compute_role.cloud import Cloud
from .._compute_role.identity import IDENTITY_FILE, pinned_identity
from .._compute_role.request import read_request
from .._guests.client import Client
from .._host.machine import Machine
from .._managers.catalog import detect, node_manager
from .._managers.commands import CommandRunner
from .._managers.state_catalog import state_reader
from .._resources.errors import BadInputError, NacreError, RefusedError, UnknownError, explain
from .drains import Drains
from .host import Host
from .schedulers import BatchScheduler, ComputeService, Scheduler

CLOUD = "openstack"


def _scheduler(call: Mapping[str, Any], machine: Machine) -> Scheduler:
    if (system := call["system"]) == CLOUD:
        if not (identity := pinned_identity(machine)):
            raise RefusedError(f"{IDENTITY_FILE} is gone")
        request = read_request(call["variables"])
        return ComputeService(request, Cloud(Session(request)), identity)
    commands = commands_of(call)
    if system == "pbs" and "torque" in detect(commands):  # a node's daemon has one name in both
        system = "torque"
    manager = node_manager(system, commands)
    reader = state_reader(manager.name, commands)
    for program in (commands.argv(name)[0] for name in (*manager.programs, *reader.programs)):
        if not shutil.which(program):  # which no waiting would mend
            raise RefusedError(f"root finds no command {program}: see maintenance_batch_host and _batch_system")
    return BatchScheduler(manager, reader, Client(call["hvsh"]) if call["hvsh"] else None)


def ask_scheduler(scheduler: Scheduler, call: Mapping[str, Any]) -> dict[str, Any]:
    if call["step"] == "move":
        return {"remarks": scheduler.move_guests(call["nodes"])}
    drains = Drains(scheduler, call["maintenance"])
    steps: dict[str, Any] = {
        "look": scheduler.look,
        "place": drains.place,
        "reword": drains.reword,
        "lift": drains.lift,
    }
    return {name: asdict(standing) for name, standing in steps[call["step"]](call["nodes"]).items()}


def _ask_host(host: Host, call: Mapping[str, Any]) -> dict[str, Any]:
    if (step := call["step"]) == "survey":
        return asdict(host.survey())
    if step == "why_reboot":
        return {"why": host.why_reboot(CommandRunner(timeout=300))}
    if step == "check_no_guest":
        host.check_no_guest()
    elif step == "check_running":
        host.check_running(call["daemons"])
    else:
        host.note(call["daemons"], finished=call["finished"])
    return {}


def perform(call: Mapping[str, Any], machine: Machine) -> dict[str, Any]:
    """`_batch.steps.answer_of` reads the result."""
    try:
        if "system" in call:
            return {"answer": ask_scheduler(_scheduler(call, machine), call)}
        return {"answer": _ask_host(Host(machine, call["maintenance"]), call)}
    except (NacreError, OSError) as error:
        kind = next((kind for kind in (UnknownError, BadInputError) if isinstance(error, kind)), RefusedError)
        return {"error": kind.__name__, "problem": explain(error)}
