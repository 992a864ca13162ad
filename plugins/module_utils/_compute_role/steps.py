"""The steps of the role, as its tasks ask for them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._host.changes import Change, apply_all, report
from .._host.machine import Machine
from .._host.units import Units
from . import cloud_checks, host_checks, migration
from .api import Session
from .cloud import Cloud
from .emptying import Emptying
from .identity import Identity, check_unchanged, new_identity, pinned_identity
from .joining import Joining
from .leaving import plan_disabling, plan_retirement, remove_directories
from .registration import Registration
from .request import Request, read_request
from .settings import agent_settings
from .trials import Trials

STEPS = ("preflight", "join", "map", "disable", "empty", "retire")


def run_step(step: str, payload: Mapping[str, Any], machine: Machine, *, check_mode: bool) -> dict[str, Any]:
    request = read_request(payload["variables"])
    pinned = pinned_identity(machine)
    if request.state != "present":
        return _leave(step, request, machine, pinned, check_mode)
    if step == "preflight":
        return preflight(request, machine, pinned, check_mode)
    cloud, identity = Cloud(Session(request)), pinned or new_identity(request, machine)
    if step == "map":
        Registration(request, machine, cloud, identity.host).wait_until_mapped()
        return {"changed": False}
    host_checks.check_nova_package(machine)  # before the installation, apt may not have known
    driver = payload["driver"]
    joining = Joining(request, machine, cloud, identity, check_mode)
    return joining.run(Trials(payload["programs"], request), driver["settings"], driver["files"])


def preflight(request: Request, machine: Machine, pinned: Identity | None, check_mode: bool) -> dict[str, Any]:
    host_checks.check_system(machine)
    host_checks.check_unmanaged(machine)
    host_checks.check_nova_package(machine)
    identity = pinned or new_identity(request, machine)
    if pinned:
        check_unchanged(pinned, request, machine)
    else:
        host_checks.check_unused(machine, identity, request)
    host_checks.check_abilities(machine, identity, request)
    if request.migration_key:
        migration.public_key(machine, request.migration_key)
    warnings = _check_cloud(request, machine, identity, is_new=not pinned)

    missing = host_checks.missing_packages(machine, identity, request)
    planned = [Change("install", package, "", "installed", str) for package in missing if check_mode]
    facts = {"hypervisor": identity.hypervisor, "host": identity.host, "missing_packages": missing}
    return {**report(planned), **facts, "warnings": warnings}


def _check_cloud(request: Request, machine: Machine, identity: Identity, *, is_new: bool) -> list[str]:
    cloud, warnings = Cloud(Session(request)), []
    for service in ("placement", "image"):
        cloud.session.endpoint(service)
    cloud_checks.check_release(cloud)
    if identity.has_agent:
        settings = agent_settings(request, identity, request.address or machine.address_towards(request.auth_url))
        warnings += cloud_checks.check_back_end(cloud, identity.host, settings["agent"])
    if is_new:
        cloud_checks.check_name_is_free(cloud, identity, request)
    for queue in filter(None, (request.transport_url, request.neutron_transport_url)):
        warnings += cloud_checks.check_queue(queue, request)
    return warnings


def _leave(step: str, request: Request, machine: Machine, pinned: Identity | None, check_mode: bool) -> dict[str, Any]:
    """A host may leave although it was renamed, or the cloud was upgraded. One that never joined is not touched."""
    if step == "preflight":
        hypervisor = pinned.hypervisor if pinned else request.hypervisor
        return {"changed": False, "hypervisor": hypervisor, "host": pinned.host if pinned else machine.name()}
    if not pinned:
        return {"changed": False}
    cloud = Cloud(Session(request))
    emptying = Emptying(request, cloud, pinned)
    if step == "empty":
        changes = emptying.plan()
    else:
        changes = plan_disabling(cloud, pinned) if step == "disable" else plan_retirement(machine, cloud, pinned)
    if not check_mode:
        apply_all(changes)
    if step == "empty":
        emptying.check_emptied(moved=not check_mode)
    if step == "retire" and not check_mode:
        Units(machine).systemctl("daemon-reload")
        remove_directories(machine)
    return report(changes)
