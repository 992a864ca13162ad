"""What reinstall.yml asks of the netboot server, for one machine."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._resources import fields
from .._resources.documents import build, read_document
from .._resources.errors import BadInputError, RefusedError, UnknownError
from .marks import FAILED, INSTALLED, INSTALLING, Marks

REMEDY = "run site.yml with `--tags netboot`"
# FAI evaluates the kernel's arguments as shell words.
_OPTIONS = {
    "classes": fields.list_of(fields.matching(r"[A-Za-z][A-Za-z0-9_]{0,63}", "a class of letters, digits and _")),
    "disk": fields.matching(r"(/dev/[A-Za-z0-9_./:+-]{1,200})?", "a path under /dev"),
    "kernel_arguments": fields.list_of(fields.matching(r"[A-Za-z0-9_.,:=/+@-]{1,200}", "one word, such as `a=b`")),
    "timeout": fields.duration("1m", "7d"),
}


@dataclass(frozen=True)
class Machine:
    """A machine that can be installed, and the adapter through which."""

    name: str
    mac: str
    address: str
    prefix_length: int
    gateway: str
    domain: str
    name_servers: Sequence[str]
    url: str


def read_options(given: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return {key: fields.parse_at(f"reinstall_{key}", parser, given[key]) for key, parser in _OPTIONS.items()}
    except ValueError as error:
        raise BadInputError(str(error)) from None


def find_machine(listing: Path, name: str, adapters: Sequence[Mapping[str, Any]]) -> Machine:
    """`adapters` are the described ones, if any. A server that disagrees with them might erase another machine."""
    if not listing.exists():
        raise RefusedError(f"this host installs no machines: have `install` in its netboot_services, and {REMEDY}")
    if not (entry := read_document(listing)["machines"].get(name.lower())):
        raise RefusedError(f"the netboot server knows no MAC and IP address of {name} in netboot_networks; {REMEDY}")
    machine = build(Machine, entry)
    described = {(str(adapter.get("mac")).lower(), adapter.get("ip")) for adapter in adapters}
    if described and (machine.mac, machine.address) not in described:
        raise RefusedError(
            f"the netboot server has {machine.mac} and {machine.address} for {name}, unlike the description; {REMEDY}"
        )
    return machine


def kernel_arguments(machine: Machine, cluster: str, options: Mapping[str, Any]) -> list[str]:
    classes = [*([f"CLUSTER_{re.sub('[^A-Z0-9]', '_', cluster.upper())}"] if cluster else []), *options["classes"]]
    return [
        # The adapter is named by its MAC address, so any other machine gets no network, and cannot claim the mark.
        f"ifname=boot0:{machine.mac}",
        f"ip={machine.address}::{machine.gateway}:{machine.prefix_length}:{machine.name}:boot0:none",
        *(f"nameserver={server}" for server in machine.name_servers),
        f"hostname={machine.name}",
        f"NACRE_MAC={machine.mac}",
        f"NACRE_ADDRESS={machine.address}/{machine.prefix_length}",
        f"NACRE_GATEWAY={machine.gateway}",
        f"NACRE_DOMAIN={machine.domain}",
        f"NACRE_NAME_SERVERS={','.join(machine.name_servers)}",
        f"NACRE_CLASSES={','.join(classes)}",
        f"NACRE_DISK={options['disk']}",
        # FAI's script for the boot loader keeps what follows.
        "NACRE_KEEP",
        *options["kernel_arguments"],
    ]


def wait_for_host_key(marks: Marks, machine: Machine) -> str:
    while True:
        if not (mark := marks.read(machine.address)):
            raise RefusedError(f"{machine.name} is not marked")
        if mark.state == INSTALLED:
            return mark.report
        if mark.state == FAILED:
            raise RefusedError(f"the installation of {machine.name} failed. Its log ends:\n{mark.report}")
        if marks.has_expired(mark) and mark.state == INSTALLING:
            raise UnknownError(f"{machine.name} began to install, but did not end within reinstall_timeout")
        if marks.has_expired(mark):
            raise RefusedError(
                f"{machine.name} did not start the installer within reinstall_timeout, and is no longer marked. "
                "Its disks are untouched. See its console, and `journalctl -u nacre-dnsmasq -u nacre-netboot`"
            )
        time.sleep(2)
