"""The host under maintenance: what runs on it, whether it needs a reboot, and its own record of what was done."""

from __future__ import annotations

import contextlib
import dataclasses
import re
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .._compute_role.identity import pinned_identity
from .._host.machine import Machine
from .._managers.commands import CommandRunner
from .._resources.documents import load, write_document
from .._resources.errors import RefusedError, UnknownError

RECORDS = "/var/lib/nacre/maintenance"
REBOOT_FLAG = "/run/reboot-required"
BOOT_ID = "/proc/sys/kernel/random/boot_id"
#: By the name of their process, which the kernel cuts at 15 characters. PBS and Torque are told apart by commands.
_BATCH_DAEMONS = {"slurmd": "slurm", "sge_execd": "gridengine", "pbs_mom": "pbs", "sbatchd": "lsf"}
#: Jobs live on under these while the daemon is stopped.
_JOB_KEEPERS = {"slurmstepd": "slurm", "sge_shepherd": "gridengine"}
_DAEMONS = {*_BATCH_DAEMONS, "slurmctld", "nova-compute", "neutron-openvsw"}
_OAR_NODE = "/etc/oar/sshd_config"


@dataclass(frozen=True)
class Record:
    """`daemons` ran before the first attempt, which may have broken them."""

    begun: str
    daemons: list[str]
    finished: str = ""


@dataclass(frozen=True)
class Survey:
    begun: bool = False
    finished: bool = False
    boot_id: str = ""
    #: The batch system whose jobs it runs, as far as the host itself shows, and the cloud's name for it.
    batch_system: str = ""
    cloud_name: str = ""
    daemons: list[str] = field(default_factory=list)


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Host:
    def __init__(self, machine: Machine, maintenance: str) -> None:
        self._machine, self._path = machine, machine.path(f"{RECORDS}/{maintenance}.json")

    def survey(self) -> Survey:
        record, identity = self._record(), pinned_identity(self._machine)
        running = set(self._processes().values())
        daemons = record.daemons if record else sorted(_DAEMONS & running)
        signs = {**_BATCH_DAEMONS, **_JOB_KEEPERS}
        systems = [system for name, system in signs.items() if name in running or name in daemons]
        return Survey(
            begun=bool(record),
            finished=bool(record and record.finished),
            boot_id=self._machine.text(BOOT_ID).strip(),
            batch_system=next(iter(systems), "oar" if self._machine.path(_OAR_NODE).exists() else ""),
            cloud_name=identity.host if identity else "",
            daemons=daemons,
        )

    def note(self, daemons: list[str], *, finished: bool) -> None:
        """A host without a disk has lost its record in the reboot."""
        record = dataclasses.replace(self._record() or Record(_now(), daemons), finished=_now() if finished else "")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_document(self._path, dataclasses.asdict(record), 0o644)

    def why_reboot(self, commands: CommandRunner) -> str:
        if self._machine.path(REBOOT_FLAG).exists():
            return f"{REBOOT_FLAG} exists"
        # Debian sets that flag for a kernel only if unattended-upgrades is installed.
        booted = re.search(r"^btime ([0-9]+)", self._machine.text("/proc/stat"), re.MULTILINE)
        for kernel in sorted(self._machine.path("/boot").glob("vmlinu[xz]-*")):
            if booted and kernel.lstat().st_ctime > int(booted[1]):
                return f"/boot/{kernel.name} is newer than the last boot"
        if shutil.which(commands.argv("needs-restarting")[0]):
            reply = commands.run("needs-restarting", ["-r"], lambda _: True, LC_ALL="C")
            if reply.status and "Reboot is required" not in reply.stdout:
                raise UnknownError(f"needs-restarting cannot tell whether to reboot: {reply.complaint}")
            return "needs-restarting says so" if reply.status else ""
        return ""

    def check_no_guest(self) -> None:
        """The last guard, for guests that no scheduler knows. Xen's control domain has a QEMU of its own."""
        for directory, name in self._processes().items():
            with contextlib.suppress(OSError):
                line = (directory / "cmdline").read_bytes() if name.startswith(("qemu-system", "qemu-kvm")) else b""
                if line and b"\0-xen-domid\x000\0" not in line:
                    raise RefusedError(f"not rebooted, since a guest still runs in process {directory.name}")

    def check_running(self, daemons: Sequence[str]) -> None:
        """A scheduler takes minutes to miss a daemon, and would send jobs meanwhile."""
        if missing := sorted(set(daemons).difference(self._processes().values())):
            raise UnknownError(f"{missing[0]} ran before, and does not now")

    def _record(self) -> Record | None:
        return load(Record, self._path) if self._path.exists() else None

    def _processes(self) -> dict[Path, str]:
        names = {}
        for directory in self._machine.path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                names[directory] = (directory / "comm").read_bytes().decode(errors="replace").strip()
        return names
