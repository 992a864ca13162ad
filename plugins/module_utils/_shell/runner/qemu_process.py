"""One running QEMU."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
import re
import signal
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, cast

from ..._resources.errors import RefusedError
from ..memories import Hardware
from .children import spawn
from .command_line import Machine, qemu_command
from .console import Console
from .hardware import describe
from .monitor import Monitor, MonitorError
from .threads import background, log

_QUIT_TIMEOUT = 10


def list_forwards(monitor: Monitor) -> str:
    """From 11.2, QEMU can be built without the human monitor. It has an experimental command in its place."""
    try:
        return str(monitor.execute("human-monitor-command", {"command-line": "info usernet"}))
    except MonitorError as error:
        if "has not been found" not in str(error):
            raise
    return "".join(stack["info"] for stack in monitor.execute("x-query-usernet"))


class QemuProcess:
    def __init__(
        self,
        machine: Machine,
        console_log: Path,
        on_event: Callable[[str, dict[str, Any]], None],
        like: Hardware | None = None,
    ) -> None:
        self.machine = machine
        self._like = like
        #: The loopback port that leads to the guest's ssh server.
        self.ssh_port = 0
        self._on_event = on_event
        self._last_words: collections.deque[str] = collections.deque(maxlen=2)
        self.powered_off = False
        self.monitor = Monitor(self._note)
        pairs = {mac: socket.socketpair() for mac in machine.macs or ()}
        #: By address, the socket that carries the frames of each of a server's adapters.
        self.adapters = {mac: ours for mac, (ours, _) in pairs.items()}
        machine = dataclasses.replace(machine, wires=[theirs.detach() for _, theirs in pairs.values()])
        inherited = [*machine.shares, *machine.wires, *([] if machine.link is None else [machine.link])]
        self.process = spawn(
            [*qemu_command(machine), *self.monitor.arguments()],
            pass_fds=[self.monitor.qemu_end.fileno(), *inherited],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        for descriptor in inherited:
            os.close(descriptor)
        streams = cast("list[IO[bytes]]", [self.process.stdout, self.process.stdin, self.process.stderr])
        self.console = Console(streams[0], streams[1], console_log)
        self._complaints = background(self._log_complaints, streams[2])

    def set_up(self) -> None:
        try:
            self.monitor.open()
            for cpu, pin in zip(self.monitor.execute("query-cpus-fast"), self.machine.layout.pins):
                os.sched_setaffinity(cpu["thread-id"], pin)
            if self.machine.macs is not None:
                return
            forwards = list_forwards(self.monitor)
        except MonitorError as error:
            raise RefusedError(f"QEMU did not start: {self.last_words(error)}") from None
        if not (forward := re.search(r"HOST_FORWARD\]\s+\d+\s+127\.0\.0\.1\s+(\d+)", forwards)):
            raise RefusedError("QEMU did not say which port leads to the guest")
        self.ssh_port = int(forward[1])

    def run(self) -> None:
        try:
            self.monitor.execute("cont")
        except MonitorError as error:
            raise RefusedError(f"QEMU did not start: {self.last_words(error)}") from None

    def last_words(self, error: MonitorError) -> str:
        """End a QEMU that has failed, and return why it did."""
        self.kill()
        self.wait()
        return " ".join(self._last_words) or str(error)

    def hardware(self) -> Hardware:
        return self._like or describe(self.machine, self.monitor)

    def tell(self, command: str) -> None:
        """Send a command that may be too late; QEMU's end is noticed elsewhere."""
        with contextlib.suppress(MonitorError):
            self.monitor.execute(command, timeout=_QUIT_TIMEOUT)

    def pull_plug(self) -> None:
        self.tell("quit")  # which flushes the disk
        try:
            self.process.wait(_QUIT_TIMEOUT)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        self.process.kill()

    def wait(self) -> None:
        self.process.wait()
        for thread in (self._complaints, self.console.pump, self.monitor.reader):
            if thread:
                thread.join(_QUIT_TIMEOUT)

    def cause_of_halt(self) -> str | None:
        """After an error in KVM, QEMU lives on with a guest that will never run again."""
        with contextlib.suppress(MonitorError):
            if self.monitor.execute("query-status")["status"] == "internal-error":
                return "KVM halted the guest with an internal error"
        return None

    def cause_of_death(self) -> str:
        status = self.process.returncode
        if status < 0:
            hint = ", perhaps for exceeding the job's memory" if status == -signal.SIGKILL else ""
            return f"QEMU was killed by signal {-status}{hint}"
        return f"QEMU ended with status {status}: {' '.join(self._last_words)}"

    def _note(self, event: str, data: dict[str, Any]) -> None:
        self.powered_off |= event == "SHUTDOWN" and bool(data.get("guest"))
        self._on_event(event, data)

    def _log_complaints(self, stream: IO[bytes]) -> None:
        for raw in stream:
            line = raw.decode(errors="replace").strip()
            log(f"{self.machine.guest.name}: {line}")
            # QEMU repeats the whole option before the cause.
            self._last_words.append(re.sub(r"^\S+: (-blockdev \{.*\}: )?", "", line))
