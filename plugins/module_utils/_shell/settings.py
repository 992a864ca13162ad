"""The site's settings, which the role writes to `etc/settings.json` in the prefix."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._managers.catalog import MANAGERS
from .._managers.commands import CommandRunner
from .._managers.interface import Manager
from .._resources import fields
from .._resources.accounts import home_of
from .._resources.documents import read_document, understanding
from .._resources.units import MIB
from .layers import Layer, parse_layer
from .names import catalog_name

SETTINGS_FILE = "etc/settings.json"


def _port_range(value: Any) -> list[int]:
    match = re.fullmatch(r"([0-9]{4,5})\s*[-:]\s*([0-9]{4,5})", fields.line(value))
    if not match or not 1024 <= int(match[1]) <= int(match[2]) <= 65535:
        raise ValueError(f"expected a range such as 40000-40999 within 1024-65535, but found {value!r}")
    return [int(match[1]), int(match[2])]


def _subnet(value: Any) -> str:
    import ipaddress

    network = ipaddress.IPv4Network(fields.line(value))
    if network.prefixlen > 23 or network.overlaps(ipaddress.IPv4Network("10.0.2.0/24")):
        raise ValueError(f"expected a /23 or larger that leaves out QEMU's 10.0.2.0/24, but found {network}")
    return str(network)


def _guest_directory(value: Any) -> str:
    path = fields.line(value)
    if not (path.startswith("~/") or (path.startswith("/") and "{user}" in path)) or "${" in path:
        raise ValueError(f"expected a path that begins with ~/, or an absolute one with {{user}}, but found {path!r}")
    return path


def _batch_option(value: Any) -> str:
    name: str = fields.choice(*{name for manager in MANAGERS.values() for name in manager.option_names})(value)
    return name


def _site_layer(value: Any) -> Layer:
    layer: Layer = parse_layer(value)
    if any("user_data_file" in keys for keys in (layer, *layer.get("groups", {}).values())):
        raise ValueError("give `user_data` as text here, for example from a file lookup")
    return layer


_SCHEMA: dict[str, fields.Parser] = {
    "batch_system": fields.choice(*MANAGERS),
    "batch_commands": fields.mapping_of(fields.line, fields.list_of(fields.line)),
    "batch_options": fields.mapping_of(_batch_option, fields.line),
    "batch_timeout": fields.duration("1s", "1h"),
    "allowed_resources": fields.list_of(fields.line),
    "guest_directory": _guest_directory,
    "registry_directory": fields.matching(r"/.*", "an absolute path"),
    "hypervisor": fields.choice("qemu", "xen"),
    "qemu": fields.line,
    "qemu_img": fields.line,
    "virtiofsd": fields.line,
    "accelerator": fields.choice("auto", "kvm", "emulation"),
    "memory_overhead": fields.size("0M", "64G"),
    "outbound_network": fields.flag,
    "link_interface": fields.matching(r"[!-~]{1,15}", "an interface name"),
    "link_mtu": fields.number(1280, 65000),
    "port_range": _port_range,
    "cluster_subnet": _subnet,
    "lease_time": fields.duration("6s", "1h"),
    "shutdown_timeout": fields.duration("1s", "1h"),
    "signal_timeout": fields.duration("1s", "1h"),
    "max_lifetime": fields.duration("0s", "3650d"),
    "submit_from_nodes": fields.flag,
    "cpu_model": fields.matching(r"[A-Za-z0-9_.-]+", "one of QEMU's CPU models, such as Haswell-noTSX"),
    "allowed_groups": fields.list_of(fields.line),
    "allowed_queues": fields.list_of(fields.line),
    "closed": fields.line,
    "defaults": _site_layer,
    "templates": fields.mapping_of(catalog_name, _site_layer),
}


@dataclass(frozen=True)
class Settings:
    batch_system: str = "slurm"
    batch_commands: dict[str, list[str]] = field(default_factory=dict)
    batch_options: dict[str, str] = field(default_factory=dict)
    batch_timeout: int = 60
    allowed_resources: list[str] = field(default_factory=list)
    guest_directory: str = "~/.hvsh"
    registry_directory: str | None = None
    hypervisor: str = "qemu"
    qemu: str | None = None
    qemu_img: str = "qemu-img"
    virtiofsd: str | None = None
    accelerator: str = "auto"
    memory_overhead: int = 320 * MIB
    outbound_network: bool = True
    link_interface: str | None = None
    link_mtu: int = 1500
    port_range: list[int] | None = None
    cluster_subnet: str = "10.77.0.0/16"
    lease_time: int = 120
    shutdown_timeout: int = 90
    signal_timeout: int = 20
    max_lifetime: int = 30 * 86400
    submit_from_nodes: bool = True
    cpu_model: str | None = None
    allowed_groups: list[str] = field(default_factory=list)
    allowed_queues: list[str] = field(default_factory=list)
    closed: str | None = None
    defaults: Layer = field(default_factory=dict)
    templates: dict[str, Layer] = field(default_factory=dict)

    def manager(self) -> Manager:
        return MANAGERS[self.batch_system](CommandRunner(self.batch_commands, self.batch_timeout), self.batch_options)

    def guest_directory_of(self, user: str) -> Path:
        path = self.guest_directory.replace("{user}", user)
        return Path(home_of(user), path[1:].lstrip("/")) if path.startswith("~") else Path(path)

    def job_memory(self, guest_memory: int) -> int:
        """Add QEMU's and the runner's overhead, and the page tables, which grow with the guest."""
        return guest_memory + self.memory_overhead + guest_memory // 128

    def guest_memory(self, job_memory: int) -> int:
        """Return the most, in whole MiB, that a guest can have in such a job."""
        return max(0, (job_memory - self.memory_overhead) * 128 // 129 // MIB * MIB)


def parse_settings(typed: Mapping[str, Any]) -> Settings:
    """Raise `FieldError` for an unknown key or a bad value."""
    return Settings(**fields.section(_SCHEMA)(typed))


def load_settings(prefix: Path) -> Settings:
    path = prefix / SETTINGS_FILE
    with understanding(path):
        # After a rollback the file may hold keys of a later release.
        return parse_settings({key: value for key, value in read_document(path).items() if key in _SCHEMA})
