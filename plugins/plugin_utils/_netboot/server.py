"""Every file that a netboot server should have."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from ...module_utils._netboot import places
from ...module_utils._netboot.orders import Machine
from ...module_utils._resources.documents import FORMAT
from ...module_utils._resources.errors import BadInputError
from .._zipapp import build_zipapp
from . import formats
from .addresses import AddressBook
from .formats import Loaders
from .settings import DHCP, DNS, INSTALL, ROLE, Settings

_SHIPPED = Path(__file__).parents[3] / "roles/netboot/files"
_LARGEST_CONFIG_SPACE = 16 * 2**20
# What makes a new system boot, and ready for Ansible.
_BASE_PACKAGES = (
    *("systemd-sysv", "systemd-timesyncd", "udev", "dbus", "openssh-server", "sudo", "python3", "python3-apt"),
    *("iproute2", "ca-certificates", "e2fsprogs", "dosfstools", "zstd", "initramfs-tools"),
    *("grub2-common", "grub-pc-bin", "grub-efi-amd64-bin", "efibootmgr"),
)
_SERVICE_PARTS = (
    *("_netboot/__init__.py", "_netboot/marks.py", "_netboot/places.py", "_netboot/service.py"),
    *("_resources/__init__.py", "_resources/errors.py", "_resources/documents.py"),
)


def _lines(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)


def _document(**content: object) -> str:
    return json.dumps({"version": FORMAT, **content}, indent=1) + "\n"


def _tree(source: Path, target: Path) -> dict[Path, bytes]:
    found = {path.relative_to(source): path for path in sorted(source.rglob("*")) if path.is_file()}
    wanted = {name: path for name, path in found.items() if ".git" not in name.parts}
    if sum(path.stat().st_size for path in wanted.values()) > _LARGEST_CONFIG_SPACE:
        raise BadInputError(f"{ROLE}_config_space: {source} holds more than {_LARGEST_CONFIG_SPACE // 2**20} MiB")
    return {target / name: path.read_bytes() for name, path in wanted.items()}


def _config_space(own: Path | None) -> dict[Path, bytes]:
    files = _tree(_SHIPPED / "config", places.CONFIG_SPACE)
    if own is None:
        return files
    if not own.is_dir():
        raise BadInputError(f"{ROLE}_config_space: {own} is no directory")
    added = _tree(own, places.CONFIG_SPACE)
    for path in sorted(added):
        name = path.relative_to(places.CONFIG_SPACE)
        if path in files:
            raise BadInputError(f"{ROLE}_config_space: {name} is the role's own; use a class of another name")
        if name.parts[0] not in ("files", "basefiles", "pkgs") and name.suffix != ".gpg":
            added[path] = added[path].replace(b"\r\n", b"\n")
    return files | added


def _machines(book: AddressBook) -> dict[str, object]:
    machines: dict[str, object] = {}
    leases = ((subnet, lease) for subnet in book.subnets for lease in subnet.leases if lease.machine)
    # The adapter that has the machine's own name comes first.
    for subnet, lease in sorted(leases, key=lambda pair: pair[1].name != pair[1].machine):
        machine = Machine(
            name=lease.machine,
            mac=lease.mac,
            address=str(lease.ip),
            prefix_length=subnet.network.block.prefixlen,
            gateway=str(subnet.network.gateway or ""),
            domain=book.domain,
            name_servers=[*map(str, subnet.name_servers)],
            url=subnet.url,
        )
        machines.setdefault(lease.machine, asdict(machine))
    return machines


def exported(book: AddressBook, loaders: Loaders | None) -> dict[str, str]:
    """The files for a site's own DHCP and DNS servers."""
    files = {
        "dhcpd.conf": formats.dhcpd(book, loaders),
        "dnsmasq.hosts": formats.dnsmasq_hosts(book),
        "hosts": formats.hosts(book),
        "forward.zone": formats.zone(book),
    }
    for subnet in book.subnets:
        files[f"kea-{subnet.network.block.network}.json"] = formats.kea_reservations(subnet)
        files[f"reverse-{subnet.network.block.network}.zone"] = formats.reverse_zone(book, subnet)
    return files


def server_files(
    book: AddressBook, settings: Settings, loaders: Loaders, config_space: Path | None
) -> dict[Path, bytes]:
    installs = INSTALL in settings.services
    texts = {
        places.SETTINGS / "export" / name: text for name, text in exported(book, loaders if installs else None).items()
    }
    files: dict[Path, bytes] = {}
    if settings.services:
        texts[places.DNSMASQ_FILE] = formats.dnsmasq(book, settings, loaders)
        files[places.UNITS / places.DNSMASQ_UNIT] = (_SHIPPED / places.DNSMASQ_UNIT).read_bytes()
    if installs:
        installer = places.SETTINGS / "installer"
        texts |= {
            places.SERVICE_FILE: _document(addresses=book.own_addresses, port=settings.port),
            places.MACHINES_FILE: _document(machines=_machines(book)),
            places.CONFIG_SPACE / "nacre/user": _lines(settings.user),
            places.CONFIG_SPACE / "nacre/authorized_keys": _lines(*settings.ssh_keys),
            installer / "release": _lines(settings.release),
            installer / "packages": _lines(*_BASE_PACKAGES, *settings.system_packages),
            installer / "apt/sources.list": _lines(*settings.apt_sources),
        }
        files |= _tree(_SHIPPED / "installer", installer) | _config_space(config_space)
        files[places.UNITS / places.SERVICE_UNIT] = (_SHIPPED / places.SERVICE_UNIT).read_bytes()
        files[places.PROGRAMS / "build-installer"] = (_SHIPPED / "build-installer").read_bytes()
        files[places.SERVICE_PROGRAM] = build_zipapp(
            ROLE, "/usr/bin/python3", _SERVICE_PARTS, "_netboot.service"
        ).content
    return files | {path: text.encode() for path, text in texts.items()}


def firewall_ports(settings: Settings) -> list[str]:
    """List firewalld's services, and ports where it has none."""
    needs = {DHCP: ["dhcp"], DNS: ["dns"], INSTALL: ["tftp", f"{settings.port}/tcp"]}
    return [port for service in settings.services for port in needs[service]]
