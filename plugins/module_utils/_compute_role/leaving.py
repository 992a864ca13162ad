"""Taking a host out of service, and out of the cloud."""

from __future__ import annotations

from functools import partial

from .._host.changes import Change
from .._host.files import plan_removals, remove_if_empty
from .._host.machine import Machine
from .._host.units import Units
from .._resources.errors import RefusedError
from . import migration
from .cloud import Cloud
from .identity import COMPUTE_ID_FILE, IDENTITY_FILE, Identity
from .request import ROLE
from .settings import CA_FILE, VCENTER_CA_FILE
from .units import AGENT, NOVA, stamp_file

EMPTIED = f"emptied by nacre.hpc.{ROLE}"


def plan_disabling(cloud: Cloud, identity: Identity) -> list[Change]:
    """Another's reason for disabling is kept. Nova cannot disable an unmapped host, nor schedule to it."""
    service = cloud.service(identity.host)
    if not service or service["status"] == "disabled" or not cloud.hypervisors_of(identity.host):
        return []
    disable = partial(cloud.update_service, service, status="disabled", disabled_reason=EMPTIED)
    return [Change("disable", f"compute service {identity.host}", "enabled", "disabled", disable)]


def plan_retirement(machine: Machine, cloud: Cloud, identity: Identity) -> list[Change]:
    """The services stop first, or they would register again. The identity goes last, so that a run can resume."""
    units, host = Units(machine), identity.host
    # Nova would refuse to delete the service, and then to confirm the move, since the service has stopped.
    if servers := cloud.unconfirmed_moves_from(host):
        raise RefusedError(
            f"{host} still holds the old disks of {', '.join(servers)}: use `openstack server resize confirm` first"
        )
    daemons = [NOVA, AGENT] if identity.has_agent else [NOVA]
    names = [*(daemon.unit for daemon in daemons), migration.UNIT]
    changes = [change for unit in names for change in units.plan_stopping(unit)]
    if service := cloud.service(host):
        changes.append(Change("delete", f"compute service {host}", "known", "", partial(cloud.delete_service, service)))
    if identity.has_agent and (agent := cloud.agent(host)):
        changes.append(Change("delete", f"network agent {host}", "known", "", partial(cloud.delete_agent, agent)))
    paths = [path for daemon in daemons for path in (daemon.settings_file, daemon.drop_in().path)]
    paths += [*migration.PATHS, *map(stamp_file, names), CA_FILE, VCENTER_CA_FILE, COMPUTE_ID_FILE, IDENTITY_FILE]
    return changes + plan_removals(machine, paths)


def remove_directories(machine: Machine) -> None:
    """Nacre's own, where the retirement has left them empty."""
    settings, stamps = machine.path(IDENTITY_FILE).parent, machine.path(stamp_file(NOVA.unit)).parent
    remove_if_empty(settings / "migration", settings, stamps, stamps.parent)
