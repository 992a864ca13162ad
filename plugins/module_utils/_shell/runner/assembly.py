"""Gathering what a guest's QEMU needs on this node."""

from __future__ import annotations

import os
import socket
import tempfile
from pathlib import Path

from ..._managers.hostlists import expand
from ..._resources.documents import replace_file
from ..._resources.errors import RefusedError
from ..records import Record
from ..spec import Guest
from ..starts import Start
from .capabilities import choose_accelerator, find_firmware, find_qemu, find_virtiofsd
from .children import spawn
from .command_line import Machine
from .topology import job_layout


def check_node(start: Start, node: str) -> None:
    """The node may have joined the queue since the others were excluded."""
    if (allowed := start.plan.confinement.nodes) and node not in expand(allowed):
        raise RefusedError(f"the job was given {node}, which its conditions, its data or the site's rules do not allow")


def supports_direct_io(path: Path) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_DIRECT))
    except OSError:
        return False
    return True


def prepare_variables(machine: Machine) -> None:
    """Keep the guest's UEFI variables, unless they belong to a firmware of another size."""
    if not machine.firmware:
        return
    firmware, path = machine.firmware
    template = Path(firmware.variables).read_bytes()
    if not path.exists() or (firmware.format == "raw" and path.stat().st_size != len(template)):
        replace_file(path, template)


def _serve_directory(virtiofsd: str, directory: str) -> int:
    """Return a connection to a new virtiofsd. Its address is private, and gone before this returns."""
    if not os.path.isdir(directory):
        raise RefusedError(f"cannot share {directory}: the node has no such directory")
    # Not TMPDIR, which may be too long for a socket's address.
    with tempfile.TemporaryDirectory(dir="/tmp") as private, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{private}/socket")
        listener.listen()
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(f"{private}/socket")
        options = [f"--fd={listener.fileno()}", f"--shared-dir={directory}", "--sandbox=none", "--log-level=error"]
        spawn([virtiofsd, *options], pass_fds=[listener.fileno()])
    return connection.detach()


def assemble(record: Record, start: Start, guest: Guest) -> tuple[Machine, str]:
    """Return the machine, still without its link, and a warning about it."""
    plan = start.plan
    shares = [] if plan.scratch else [directory for directory, _ in plan.spec.shares]
    qemu = find_qemu(plan.settings, with_types=bool(shares))
    accelerator, warning = choose_accelerator(plan.settings)
    image = record.identity.images[guest.group.name]
    firmware = find_firmware(qemu) if image.firmware == "uefi" else None
    layers = [record.file(guest, "qcow2"), *([start.scratch_disk] if plan.scratch else [])]
    machine = Machine(
        guest=guest,
        qemu=qemu,
        accelerator=accelerator,
        layout=job_layout(guest.group.cores, guest.group.memory),
        image=image,
        layers=layers,
        seed=record.file(guest, "seed"),
        direct_io=supports_direct_io(layers[-1]),
        outbound_network=plan.settings.outbound_network,
        in_cluster=plan.spec.is_cluster,
        firmware=(firmware, record.file(guest, "efivars")) if firmware else None,
        shares=[_serve_directory(find_virtiofsd(plan.settings, qemu), directory) for directory in shares],
        # An emulator that stands in for a missing KVM lacks features of most models.
        cpu=None if warning else plan.settings.cpu_model,
        macs=plan.spec.macs,
    )
    return machine, warning
