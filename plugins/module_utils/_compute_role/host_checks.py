"""The preflight's questions to the host."""

from __future__ import annotations

import os
import re
from xml.etree import ElementTree

from .._host.machine import Machine
from .._resources.errors import BadInputError, RefusedError
from .identity import COMPUTE_ID_FILE, Identity
from .request import LIBVIRT, ROLE, Request

NOVA_RELEASE = 31
_TRACES = {
    "etc/kolla/nova-*": "kolla-ansible",
    "etc/kolla/neutron-*": "kolla-ansible",
    "openstack/venvs/nova-*": "openstack-ansible",
    "var/lib/config-data/puppet-generated/nova*": "TripleO",
    "var/lib/openstack/config/nova": "edpm-ansible",
    "var/lib/juju/agents/unit-nova-compute-*": "Juju",
    "var/snap/openstack-hypervisor": "Sunbeam",
    "etc/systemd/system/devstack@*": "DevStack",
    "etc/pve": "Proxmox",
}
_OTHERS_SETTINGS = ("etc/nova/nova*.conf", "etc/nova/nova*.conf.d/*.conf", "etc/neutron/neutron.conf")


def missing_packages(machine: Machine, identity: Identity, request: Request) -> list[str]:
    packages = ["nova-compute", "ca-certificates"]
    if identity.has_agent:
        packages += ["neutron-openvswitch-agent", "openvswitch-switch"]
    if identity.hypervisor == "esxi":
        packages += ["python3-oslo.vmware", "python3-pyvmomi"]
    if identity.hypervisor in LIBVIRT:
        # For QEMU too, since nova-compute-qemu brings the emulators of all architectures.
        packages += ["nova-compute-kvm", "libvirt-clients", *(["openssh-server"] if request.migration_key else [])]
    missing = sorted({*packages} - machine.installed(packages).keys())
    if "nova-compute" in missing and identity.hypervisor not in LIBVIRT:
        # nova-compute depends on one hypervisor's package, and only this one comes without libvirtd.
        missing.append("nova-compute-ironic")
    return missing


def check_system(machine: Machine) -> None:
    system = machine.system()
    if (system.get("ID"), system.get("VERSION_ID")) != ("debian", "13"):
        found = system.get("PRETTY_NAME", "an unknown system")
        raise RefusedError(f"the role {ROLE} supports only Debian 13, and this host runs {found}")
    if not machine.path("/run/systemd/system").is_dir():
        raise RefusedError(f"the role {ROLE} needs systemd, which does not run on this host")
    if not os.access(machine.path("/etc"), os.W_OK):
        raise RefusedError(f"the role {ROLE} needs root, so set `become: true`")


def check_nova_package(machine: Machine) -> None:
    version = machine.installed(["nova-common"]).get("nova-common") or machine.candidate("nova-common")
    if version and not re.match(rf"(\d+:)?{NOVA_RELEASE}\.", version):
        raise RefusedError(f"this host's packages have Nova {version}, and the role supports only {NOVA_RELEASE}")


def check_unmanaged(machine: Machine) -> None:
    for pattern, tool in _TRACES.items():
        for path in machine.root.glob(pattern):
            raise RefusedError(f"{tool} manages this host (/{path.relative_to(machine.root)}): remove it there first")
    for pattern in _OTHERS_SETTINGS:
        for path in machine.root.glob(pattern):
            if re.search(rb"^transport_url *[=:] *\S", path.read_bytes(), re.MULTILINE):
                raise RefusedError(
                    f"another tool or a person manages OpenStack on this host: /{path.relative_to(machine.root)}"
                    " names a message queue. The role takes over no service"
                )


def check_unused(machine: Machine, identity: Identity, request: Request) -> None:
    """For a host that has not joined."""
    if (found := machine.text(COMPUTE_ID_FILE).strip()) not in ("", request.id):
        raise RefusedError(
            f"this host has been a compute host before: {COMPUTE_ID_FILE} holds {found}."
            f" Set {ROLE}_id to that to keep its place in the cloud, or remove the file"
        )
    guests = sorted(path.stem for path in machine.path("/etc/libvirt/qemu").glob("*.xml"))
    if guests and identity.hypervisor in LIBVIRT and not request.id:
        raise RefusedError(f"libvirt has guests here ({', '.join(guests[:5])}), and Nova starts on no such host")


def check_abilities(machine: Machine, identity: Identity, request: Request) -> None:
    if identity.hypervisor == "kvm" and not machine.has_kvm():
        raise RefusedError(
            "this host cannot run KVM: it lacks /dev/kvm, or virtualisation is off in its firmware."
            f" {ROLE}_hypervisor=qemu emulates guests"
        )
    for key in ("host", "user", "password", "cluster") if identity.hypervisor == "esxi" else ():
        if not getattr(request, f"vcenter_{key}"):
            raise BadInputError(f"{ROLE}_vcenter_{key}: ESXi needs a value")
    for key, address in (("address", request.address), ("tunnel_address", request.tunnel_address)):
        if address and not machine.has_address(address):
            raise RefusedError(f"{ROLE}_{key}: this host does not have the address {address}")


def check_cpu_model(machine: Machine, identity: Identity, request: Request) -> None:
    """libvirtd must be running."""
    said = machine.run("virsh", "--connect=qemu:///system", "domcapabilities", f"--virttype={identity.hypervisor}")
    usable = [str(model.text) for model in ElementTree.fromstring(said).iterfind("cpu/mode/model[@usable='yes']")]
    if request.cpu_model.lower() not in map(str.lower, usable):
        choices = ", ".join(model for model in usable if not re.search(r"-v\d+$", model))
        raise RefusedError(f"{ROLE}_cpu_model: this host cannot provide {request.cpu_model}. It can provide {choices}")


def check_bridges(machine: Machine, request: Request) -> None:
    """Open vSwitch must be running."""
    bridges = machine.run("ovs-vsctl", "--timeout=30", "list-br").split()
    for network, bridge in (request.bridge_mappings or {}).items():
        if bridge not in bridges:
            raise RefusedError(f"{ROLE}_bridge_mappings: Open vSwitch has no bridge {bridge} for the network {network}")
