"""The doctor's task on a compute node. It talks to the submit host through slots in the shared directory."""

from __future__ import annotations

import os
import shutil
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._resources.documents import Slot, build, read_document
from .._resources.errors import NacreError, RefusedError, explain
from . import channel
from .kvm import kvm_problem
from .pacing import ticks
from .runner import capabilities
from .runner.assembly import supports_direct_io
from .runner.port import Port, link_host
from .settings import Settings

PEER_TIMEOUT = 60
_NEEDED_TYPES = ("virtio-blk-pci", "virtio-net-pci", "virtio-rng-pci")


def reach(address: dict[str, Any], host_key: str, secret: str) -> str:
    host, port = address[host_key], address["port"]
    try:
        channel.connect(host, port, secret.encode(), {"service": "ping"}).close()
    except OSError as error:
        raise RefusedError(
            f"cannot reach {host}:{port} ({explain(error)}): open a range of TCP ports on the nodes, "
            "and give it as hypervisor_shell_port_range"
        ) from None
    return "reachable"


class _Probe:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.request = read_document(directory / "request.json")
        self.settings = build(Settings, self.request["settings"])
        self.index, node = self.settings.manager().task(os.environ)
        self.results: dict[str, Any] = {"node": node}

    def check(self, name: str, test: Callable[[], str], severity: str = "failed") -> bool:
        try:
            self.results[name] = f"ok:{test()}"
        except (NacreError, OSError) as error:
            self.results[name] = f"{severity}:{explain(error)}"
            return False
        return True

    def qemu(self) -> str:
        self.found = capabilities.find_qemu(self.settings, with_types=True)
        if missing := [name for name in _NEEDED_TYPES if name not in self.found.types]:
            raise RefusedError(f"{self.found.path} lacks {', '.join(missing)}: install a full build of QEMU")
        return "{} {}.{}, machine {}".format(self.found.path, *self.found.version, self.found.machine)

    def kvm(self) -> str:
        accelerator, warning = capabilities.choose_accelerator(self.settings)
        if warning:
            raise RefusedError(f"guests will be emulated, many times slower: {kvm_problem()}")
        return "the job can open it" if accelerator == "kvm" else "not used: the site has chosen emulation"

    def ssh_client(self) -> str:
        if not (path := shutil.which("ssh")):
            raise RefusedError("missing, so `run -- COMMAND` fails and readiness is a guess: install OpenSSH's client")
        return path

    def batch_commands(self) -> str:
        try:
            self.settings.manager().jobs()
        except NacreError as error:
            raise RefusedError(
                f"the job cannot ask the scheduler ({error}), so guests go on only after a walltime, "
                "and only with hypervisor_shell_submit_from_nodes: false"
            ) from None
        return "the job can ask the scheduler why a job ended"

    def images(self) -> str:
        for path in self.request["images"]:
            os.close(os.open(path, os.O_RDONLY))
        return "readable"

    def direct_io(self) -> str:
        if not supports_direct_io(self.directory / "request.json"):
            raise RefusedError("not supported, so a full quota may lose writes: keep guests on another file system")
        return "supported"

    def listen(self) -> str:
        port = Port(self.request["secret"].encode(), self.settings.port_range)
        port.services["ping"] = lambda connection, _: connection.close()
        self.results.update(
            host=socket.gethostname(), link_host=link_host(self.settings.link_interface), port=port.number
        )
        return "listening"

    def peer(self) -> str:
        """Wait for what the other node writes, which shows that both see one directory."""
        for _ in ticks(PEER_TIMEOUT, growth=0.1):
            if theirs := Slot(self.directory / f"{1 - self.index}.json").read():
                self.theirs = theirs
                return "each sees what the other writes"
        raise RefusedError(
            f"what another node writes to {self.directory.parent} does not arrive: mount it on all nodes"
        )

    def run(self) -> None:
        slot = Slot(self.directory / f"{self.index}.json")
        self.check("runner's port", self.listen)
        slot.write(self.results)
        if self.check("QEMU", self.qemu):
            self.check("UEFI", lambda: capabilities.find_firmware(self.found).code, "warning")
            self.check("virtiofsd", lambda: capabilities.find_virtiofsd(self.settings, self.found), "warning")
        self.check("KVM", self.kvm, "failed" if self.settings.accelerator == "kvm" else "warning")
        self.check("ssh client", self.ssh_client, "warning")
        self.check("batch commands", self.batch_commands, "advice")
        self.check("site images", self.images)
        self.check("direct I/O", self.direct_io, "warning")
        if self.request["nodes"] > 1 and self.check("directory across nodes", self.peer) and "port" in self.theirs:
            self.check("port between nodes", lambda: reach(self.theirs, "link_host", self.request["secret"]))
        slot.write({**self.results, "done": True})
        for _ in ticks(2 * PEER_TIMEOUT, growth=0.1):  # stay reachable for the others
            if Slot(self.directory / "dismissed.json").read():
                return


def main(arguments: list[str]) -> int:
    _Probe(Path(arguments[0])).run()
    return 0
