"""One server's domain, through `xl`. Each boot is a new domain of the same name."""

from __future__ import annotations

import collections
import contextlib
import json
import re
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, cast

from ..._resources.documents import create_file
from ..._resources.errors import RefusedError
from ..._resources.units import MIB
from ..programs import run_program
from ..records import Record
from ..runner.children import spawn
from ..runner.console import Console
from ..runner.threads import background, log
from ..spec import Guest
from ..starts import Start
from .adapters import HOTPLUG_SCRIPT
from .host import BOOT_LOADER

POWERED_OFF, REBOOTED = 0, 1
_GUARD = 'read -r _; ! xl domid "$1" > /dev/null 2>&1 || xl destroy "$1"'
_LAST_WORDS_TIMEOUT = 10


def configuration(name: str, record: Record, guest: Guest, taps: Mapping[str, str], script: Path) -> str:
    """`taps` are by address. A disk's path comes last, where a comma is part of it."""
    settings = {
        "name": name,
        "type": "pv",
        "kernel": BOOT_LOADER,
        "vcpus": guest.group.cores,
        "memory": guest.group.memory // MIB,
        "disk": [
            f"format=qcow2,vdev=xvda,access=rw,backendtype=qdisk,target={record.file(guest, 'qcow2')}",
            # Writable, since QEMU 10 fails to offer Xen a read-only disk.
            f"format=raw,vdev=xvdb,access=rw,backendtype=qdisk,target={record.file(guest, 'seed')}",
        ],
        "vif": [f"mac={mac},bridge={tap},script={script}" for mac, tap in taps.items()],
        **dict.fromkeys(("on_poweroff", "on_reboot", "on_crash", "on_watchdog", "on_soft_reset"), "destroy"),
    }
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())


class Domain:
    def __init__(self, record: Record, start: Start, guest: Guest, taps: Mapping[str, str]) -> None:
        self._name = f"hvsh-{guest.hostname}"
        self._console_log = record.file(guest, "console")
        self._file, script = start.path / "xl.cfg", start.path / "hotplug"
        create_file(script, HOTPLUG_SCRIPT.encode(), 0o700)
        create_file(self._file, configuration(self._name, record, guest, taps, script).encode())
        # A domain outlives every process. So this one, which holds the job's lock, ends it when the runner has gone.
        self._guard = subprocess.Popen(
            ["sh", "-c", _GUARD, "sh", self._name], stdin=subprocess.PIPE, close_fds=False, start_new_session=True
        )
        self._xl: subprocess.Popen[bytes] | None = None
        self._said: collections.deque[str] = collections.deque(maxlen=20)

    def boot(self, on_end: Callable[[], None]) -> None:
        """Return once it runs. `xl` stays, to pass its console on and to clear up after it."""
        pipe = subprocess.PIPE
        argv = ["xl", "create", "-F", "-c", str(self._file)]
        self._xl = xl = spawn(argv, shielded=False, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        output, typed, messages = cast("list[IO[bytes]]", [xl.stdout, xl.stdin, xl.stderr])
        self._said.clear()
        self._console = Console(output, typed, self._console_log)
        if not any(self._note(line).startswith("Waiting for domain") for line in messages):
            errors = [line.rpartition("error: ")[2] for line in self._said if "error" in line.lower()]
            raise RefusedError(f"Xen did not start it: {next(iter(errors), ' '.join(self._said))}")
        self._listener = background(lambda: [self._note(line) for line in messages])
        background(self._await_end, xl, on_end)

    @staticmethod
    def _await_end(xl: subprocess.Popen[bytes], on_end: Callable[[], None]) -> None:
        xl.wait()
        on_end()

    def _note(self, raw: bytes) -> str:
        log(line := raw.decode(errors="replace").strip())
        self._said.append(line)
        return line

    def has_ended(self) -> bool:
        return not self._xl or self._xl.returncode is not None

    def ending(self) -> int | None:
        """Return Xen's number for how the guest has shut itself down, if it has."""
        for thread in (self._listener, self._console.pump):
            thread.join(_LAST_WORDS_TIMEOUT)
        code = re.search(r"has shut down, reason code (\d+)", " ".join(self._said))
        return int(code[1]) if code else None

    def do(self, verb: str) -> None:
        run_program("xl", verb, self._name)

    def tell(self, verb: str) -> None:
        """Give a command that may be too late."""
        with contextlib.suppress(RefusedError):
            self.do(verb)

    def destroy(self) -> None:
        """Pull its plug."""
        self.tell("destroy")
        if self._xl:
            self._xl.kill()

    def close(self) -> None:
        """Return once nothing of it is left."""
        if self._xl:
            self._xl.kill()
        self._guard.communicate()
