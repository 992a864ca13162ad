"""The options of nova-compute and of the Open vSwitch agent, and their text for oslo.config."""

from __future__ import annotations

import re
from typing import Any

from .._resources.errors import BadInputError
from .identity import Identity
from .request import LIBVIRT, ROLE, Queue, Request, Settings

CA_FILE = "/etc/nacre/openstack-ca.pem"
VCENTER_CA_FILE = "/etc/nacre/vcenter-ca.pem"
_SYSTEM_CA_FILE = "/etc/ssl/certs/ca-certificates.crt"
HEADING = f"# Written by the role nacre.hpc.{ROLE}.\n"
_DRIVERS = {
    **dict.fromkeys(LIBVIRT, "libvirt.LibvirtDriver"),
    **dict.fromkeys(("batch", "xen"), "nacre.BatchDriver"),
    "esxi": "vmwareapi.VMwareVCDriver",
}
_PINNED = ("host", "state_path", "compute_driver")
_SECRET_LINE = re.compile(r"^(\w*(?:password|secret|token|transport_url|connection|_key)) = .*", re.MULTILINE)


def _literal(text: str | None) -> str | None:
    """oslo.config would take `$name` for another option's value, and drop one backslash before a `$`."""
    return text and re.sub(r"\\?\$", lambda found: "$$" if found[0] == "$" else r"\\$", text)


def _ca_file(request: Request) -> str:
    return CA_FILE if request.ca_certificate else _SYSTEM_CA_FILE


def authorities(request: Request) -> dict[str, str | None]:
    """The text of each file of trusted certificates, or None where the system's serve."""
    return {CA_FILE: request.ca_certificate, VCENTER_CA_FILE: request.vcenter_ca_certificate}


def _shared(request: Request, identity: Identity, project: str, queue: Queue) -> Settings:
    # Without a file of authorities, oslo.messaging verifies nothing.
    tls = {"ssl": True, "ssl_ca_file": _ca_file(request), "ssl_enforce_hostname_verification": True}
    return {
        "DEFAULT": {"host": identity.host, "state_path": f"/var/lib/{project}", "transport_url": _literal(queue.url)},
        "oslo_concurrency": {"lock_path": f"/var/lock/{project}"},
        "oslo_messaging_rabbit": tls if request.transport_tls else {},
    }


def _merged(*layers: Settings | None) -> Settings:
    merged: Settings = {}
    for layer in layers:
        for section, options in (layer or {}).items():
            merged.setdefault(section, {}).update(options)
    return merged


def _overrides(settings: Settings | None, variable: str) -> Settings | None:
    for option in _PINNED:
        if option in (settings or {}).get("DEFAULT", {}):
            raise BadInputError(f"{ROLE}_{variable}: {option} is part of the host's identity, and the role sets it")
    return settings


def _clients(request: Request) -> Settings:
    trust, region = {"cafile": _ca_file(request)}, _literal(request.region)
    endpoint = {**trust, "valid_interfaces": request.interface, "region_name": region}
    login = {
        "auth_type": "password",
        "auth_url": _literal(request.auth_url),
        "username": _literal(request.user),
        "password": _literal(request.password),
        "project_name": _literal(request.project),
        "user_domain_name": _literal(request.domain),
        "project_domain_name": _literal(request.domain),
    }
    return {
        "placement": {**login, **endpoint},
        "neutron": {**login, **endpoint},
        "service_user": {**login, **trust, "send_service_user_token": True},
        "glance": endpoint,
        "keystone": endpoint,
        "cinder": {**trust, "os_region_name": region, "catalog_info": f"volumev3::{request.interface}URL"},
    }


def _libvirt(request: Request, identity: Identity, address: str) -> Settings:
    options = {"virt_type": identity.hypervisor, "cpu_mode": "custom", "cpu_models": request.cpu_model}
    if request.migration_key:
        # live_migration_scheme cannot name the user, and libvirtd would log in as root.
        options |= {"live_migration_uri": "qemu+ssh://nova@%s/system", "live_migration_inbound_addr": address}
    return {"libvirt": options, "vnc": {"server_listen": address, "server_proxyclient_address": address}}


def _vmware(request: Request) -> Settings:
    options = {
        "host_ip": request.vcenter_host,
        "host_port": request.vcenter_port,
        "host_username": _literal(request.vcenter_user),
        "host_password": _literal(request.vcenter_password),
        "ca_file": VCENTER_CA_FILE if request.vcenter_ca_certificate else _SYSTEM_CA_FILE,
        "cluster_name": _literal(request.vcenter_cluster),
        "datastore_regex": _literal(request.vcenter_datastores),
    }
    return {"vmware": options}


def nova_settings(request: Request, identity: Identity, address: str, driver: Settings) -> Settings:
    has_console = bool(request.vnc_url) and identity.hypervisor not in ("batch", "xen")
    own: Settings = {
        "DEFAULT": {"compute_driver": _DRIVERS[identity.hypervisor], "my_ip": address},
        "vnc": {"enabled": has_console, "novncproxy_base_url": _literal(request.vnc_url)},
    }
    return _merged(
        _shared(request, identity, "nova", request.transport_url),
        own,
        _clients(request),
        _libvirt(request, identity, address) if identity.hypervisor in LIBVIRT else None,
        _vmware(request) if identity.hypervisor == "esxi" else None,
        driver,
        _overrides(request.nova_settings, "nova_settings"),
    )


def agent_settings(request: Request, identity: Identity, address: str) -> Settings:
    mappings = ",".join(f"{network}:{bridge}" for network, bridge in sorted((request.bridge_mappings or {}).items()))
    own: Settings = {
        "agent": {"root_helper": "sudo neutron-rootwrap /etc/neutron/rootwrap.conf", "tunnel_types": "vxlan"},
        "ovs": {
            "local_ip": request.tunnel_address or address,
            "datapath_type": request.datapath,
            "bridge_mappings": mappings or None,
        },
        "securitygroup": {"firewall_driver": "openvswitch"},
    }
    shared = _shared(request, identity, "neutron", request.neutron_queue)
    return _merged(shared, own, _overrides(request.neutron_settings, "neutron_settings"))


def _value(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if not text.isprintable():
        raise BadInputError("an option's value must be one line")
    # The parser strips blanks, and then one pair of quotes.
    return f'"{text}"' if text != text.strip() or text.startswith(("'", '"')) else text


def render(settings: Settings) -> str:
    text = HEADING
    for section, options in settings.items():
        lines = [
            f"{option} = {_value(item)}\n"
            for option, value in options.items()
            for item in (value if isinstance(value, list) else [value])
            if item is not None
        ]
        text += f"\n[{section}]\n{''.join(lines)}" if lines else ""
    return text


def masked(text: str) -> str:
    return _SECRET_LINE.sub(r"\1 = ********", text)
