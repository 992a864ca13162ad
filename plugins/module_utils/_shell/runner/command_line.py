"""QEMU's command line. Paths appear only inside JSON, and users' other text not at all."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._resources.units import MIB
from ..images import Image
from ..seed import NAT_MAC, cluster_mac
from ..spec import Guest
from .capabilities import Firmware, Qemu
from .topology import Cell, Layout

# The emulator's cache of translated code counts against the job's memory, and would grow to 1 GiB.
_TRANSLATION_CACHE_MIB = 128
# Past this many, QEMU wants an IOMMU or x2APIC.
_APIC_IDS = 255
#: By accelerator, the model with all that the node offers. Enterprise Linux 9 guests panic on QEMU's default one.
NODE_CPUS = {"kvm": "host", "tcg": "max"}


@dataclass(frozen=True)
class Machine:
    guest: Guest
    qemu: Qemu
    accelerator: str
    layout: Layout
    image: Image
    #: Copy-on-write layers from the base upwards. Only the last is written.
    layers: list[Path]
    seed: Path
    direct_io: bool
    outbound_network: bool
    in_cluster: bool = False
    link: int | None = None
    firmware: tuple[Firmware, Path] | None = None
    shares: list[int] = field(default_factory=list)
    #: The CPU model with its options; by default the node's own.
    cpu: str | None = None
    #: Wait for a saved memory, and leave the disk alone until the guest runs.
    incoming: bool = False
    #: Only a cloud's server has these: its adapters' addresses, and QEMU's end of the socket behind each.
    macs: list[str] | None = None
    wires: list[int] = field(default_factory=list)


def _node(driver: str, path: object, **options: Any) -> dict[str, Any]:
    return {"driver": driver, "file": {"driver": "file", "filename": str(path)}, **options}


def _blockdev(name: str, node: dict[str, Any], *, writable: bool = False) -> list[str]:
    return ["-blockdev", json.dumps({"node-name": name, "read-only": not writable, **node}, ensure_ascii=False)]


def _sockets(cores: int, cells: list[Cell]) -> int:
    """One for each NUMA node if they are equal and fit, and else one for each core."""
    size = len(cells[0].cpus)
    stride = 1 << (size - 1).bit_length()  # a socket's APIC ids begin at a multiple of a power of two
    fits = (len(cells) - 1) * stride + size <= _APIC_IDS
    return len(cells) if fits and all(len(cell.cpus) == size for cell in cells) else cores


def _processors(machine: Machine) -> list[str]:
    cores = machine.guest.group.cores
    sockets = _sockets(cores, machine.layout.cells)
    accelerator = "kvm" if machine.accelerator == "kvm" else f"tcg,tb-size={_TRANSLATION_CACHE_MIB}"
    model = machine.cpu or NODE_CPUS[machine.accelerator]
    if model.split(",")[0] not in NODE_CPUS.values():
        model += ",enforce"  # or QEMU would silently leave out what the node lacks
    elif machine.accelerator == "tcg" and machine.qemu.version < (7, 2):
        model += ",bmi2=off"  # emulated so wrongly that Linux cannot unpack itself
    return [
        "-accel",
        accelerator,
        "-cpu",
        model,
        "-smp",
        f"{cores},sockets={sockets},cores={cores // sockets},threads=1",
    ]


def _memory(machine: Machine) -> list[str]:
    arguments = ["-m", f"{machine.guest.group.memory // MIB}M"]
    cells = machine.layout.cells
    kind = "memory-backend-memfd,share=on" if machine.shares else "memory-backend-ram"
    if len(cells) == 1:
        return [*arguments, "-object", f"{kind},id=ram,size={cells[0].memory}", "-machine", "memory-backend=ram"]
    for number, cell in enumerate(cells):
        place = "" if cell.host_node is None else f",host-nodes={cell.host_node},policy=preferred"
        arguments += ["-object", f"{kind},id=ram{number},size={cell.memory}{place}"]
        arguments += ["-numa", f"node,nodeid={number},cpus={cell.cpus[0]}-{cell.cpus[-1]},memdev=ram{number}"]
    return arguments


def _firmware(machine: Machine) -> list[str]:
    if not machine.firmware:
        return []
    firmware, variables = machine.firmware
    arguments = _blockdev("code", _node(firmware.format, firmware.code))
    arguments += _blockdev("variables", _node(firmware.format, variables), writable=True)
    arguments += ["-machine", "pflash0=code,pflash1=variables"]
    if firmware.needs_smm:
        arguments += ["-machine", "smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on"]
    if machine.accelerator == "tcg" and machine.qemu.version < (8, 0):
        # Newer firmware halts, without a word, at a fault in how these emulate CPU hotplug, which no guest uses.
        arguments += ["-fw_cfg", "name=opt/org.tianocore/X-Cpuhp-Bugcheck-Override,string=yes"]
    return arguments


def _disks(machine: Machine) -> list[str]:
    # The whole chain is spelled out, so that no file's header decides what else is opened.
    image = machine.image
    node = _node(image.format, image.path, **({"backing": None} if image.format == "qcow2" else {}))
    for layer in machine.layers:
        node = _node("qcow2", layer, backing={**node, "read-only": True, "cache": {"direct": False}})
    # Through the page cache, NFS would report a full quota only after the data is lost.
    node.update({"cache": {"direct": machine.direct_io}, "discard": "unmap", "detect-zeroes": "unmap"})
    return [
        *_blockdev("disk", node, writable=True),
        *("-device", "virtio-blk-pci,drive=disk,bootindex=1,werror=stop"),
        *_blockdev("seed", _node("raw", machine.seed)),
        *("-device", "virtio-blk-pci,drive=seed"),
        # So that cloud-init never searches the network for its data. It knows a config drive by its label.
        *(("-smbios", "type=1,serial=ds=nocloud") if machine.macs is None else ()),
    ]


def _wired_adapters(machine: Machine) -> list[str]:
    arguments = []
    for number, (mac, descriptor) in enumerate(zip(machine.macs or (), machine.wires)):
        arguments += ["-netdev", f"socket,fd={descriptor},id=wire{number}"]
        arguments += ["-device", f"virtio-net-pci,netdev=wire{number},mac={mac},romfile="]
    return arguments


def _networks(machine: Machine) -> list[str]:
    if machine.macs is not None:
        return _wired_adapters(machine)
    restrict = "off" if machine.outbound_network else "on"
    arguments = ["-netdev", f"user,id=nat,ipv6=off,restrict={restrict},hostfwd=tcp:127.0.0.1:0-10.0.2.15:22"]
    arguments += ["-device", f"virtio-net-pci,id=nat-adapter,netdev=nat,mac={NAT_MAC},romfile="]
    if machine.in_cluster:
        # `socket`, because `stream` needs QEMU 7.2.
        backend = "hubport,hubid=0" if machine.link is None else f"socket,fd={machine.link}"
        arguments += ["-netdev", f"{backend},id=cluster"]
        arguments += ["-device", f"virtio-net-pci,netdev=cluster,mac={cluster_mac(machine.guest)},romfile="]
    return arguments


def qemu_command(machine: Machine) -> list[str]:
    """QEMU starts paused, with the guest's console on its standard input and output."""
    arguments = [machine.qemu.path, "-name", machine.guest.hostname, "-machine", machine.qemu.machine, "-S"]
    arguments += ["-nodefaults", "-no-user-config", "-display", "none"]
    arguments += ["-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console"]
    if machine.macs is not None:
        arguments.append("-no-shutdown")  # so that a server can be rebooted without losing its job
    if machine.qemu.has_sandbox:
        arguments += ["-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny"]
    for part in (_processors, _memory, _firmware, _disks, _networks):
        arguments += part(machine)
    arguments += ["-device", "virtio-rng-pci", *(("-incoming", "defer") if machine.incoming else ())]
    for number, descriptor in enumerate(machine.shares):
        arguments += ["-chardev", f"socket,id=share{number},fd={descriptor}"]
        arguments += ["-device", f"vhost-user-fs-pci,chardev=share{number},tag=share{number}"]
    return arguments
