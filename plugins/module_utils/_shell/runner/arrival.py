"""Bringing a job's guests to where they can run: resumed together, or booted cold with the reason why.

Every runner of the job goes through the same steps, and they agree after each. A QEMU that waits for a saved memory
does not write its disk, so a move is tried in full while the guests still belong to their old job.
"""

from __future__ import annotations

import contextlib
import dataclasses
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..._resources.documents import build, read_document
from ..._resources.errors import NacreError, RefusedError, UnknownError, explain
from ..memories import Hardware, Memory, Saved
from ..pacing import ticks
from ..starts import RESUMING, Start
from . import hardware, streams
from .assembly import prepare_variables
from .command_line import Machine
from .events import CalledOffError
from .monitor import MonitorError
from .qemu_process import QemuProcess
from .team import Team
from .threads import step

if TYPE_CHECKING:
    from .life import Runner


class Arrival:
    def __init__(self, runner: Runner, team: Team, machine: Machine) -> None:
        self._runner = runner
        self._team = team
        self._machine = machine
        self._plan = runner.start.plan
        self._memory = Memory(runner.record, runner.guest)
        self._qemu: QemuProcess | None = None
        #: What the guest resumes from; or else why it does not, if it was expected to.
        self.saved: Saved | None = None
        self.cold_because = ""

    def run(self) -> QemuProcess:
        """Return a paused QEMU that has the right to the disk."""
        if not self._plan.scratch:
            if self._plan.is_move or not self._plan.is_successor:
                self._as_leader(self._runner.continuation.secure_future)
            if self._plan.moved_from:
                self._take_delivery()
            elif not (self._plan.is_move and self._take_running()):
                self._take_resting()
            self._unless_cold(lambda: self._memory.check_current(self.saved) if self.saved else None)
            self._memory.invalidate()
            if self.saved:
                step("resume: used up")
        if not self._qemu:
            prepare_variables(self._machine)
        qemu = self._qemu or self._launch(self._machine)
        if self._machine.link is not None:
            os.close(self._machine.link)
        return qemu

    def _take_running(self) -> bool:
        """Return False if no runner has the guests, or if it is lost on the way."""
        tried = None
        while (generation := self._as_leader(self._running_generation)) not in (None, tried):
            tried = generation
            try:
                self._pull(Start(self._runner.record.starts / str(generation)))
            except UnknownError as error:
                self._go_cold("")
                step(f"move: {error}")
            else:
                self._claim(generation)
                return True
        return False

    def _running_generation(self) -> int | None:
        latest = self._runner.record.latest()
        runs = any(not latest.is_over(guest) and latest.lease_left(guest) > 0 for guest in latest.plan.guests)
        return latest.generation if runs else None

    def _pull(self, source: Start) -> None:
        from ..moving import HeldSave, hardware_of

        record, guest = self._runner.record, self._runner.guest

        def prepare() -> None:
            if not source.is_over(guest):
                self._prepare(build(Hardware, hardware_of(record, source, guest)))

        self._together(prepare)
        step("move: fits")
        # Its checksum guards a memory that is read back at once, so nobody waits for the file server's disks.
        with HeldSave(record, source, f"moving to {self._runner.node}", durable=False) as held:
            self._as_leader(held.begin)
            step("move: saved")
            self._read_headers()
            self._together(self._load)
            self._as_leader(held.leave)
        step("move: released")

    def _take_delivery(self) -> None:
        """Guests from another installation run on there if anything fails here, so nothing makes them boot cold."""
        start = self._runner.start
        expected = read_document(start.expected_hardware)["guests"].get(self._runner.guest.hostname)
        self._together(lambda: self._prepare(build(Hardware, expected)) if expected else None)
        self._go_cold("")  # that QEMU has a blank disk
        self._as_leader(lambda: self._report_and_await("fits", "delivered"))
        self._read_headers()
        self._together(lambda: self._prepare(self.saved.hardware) if self.saved else None)
        self._together(self._load)
        self._as_leader(lambda: self._report_and_await("loaded", "granted"))
        if self.saved:  # the grant has stamped the disk anew
            self.saved = dataclasses.replace(self.saved, disk_stamp=self._memory.disk_stamp())

    def _report_and_await(self, reached: str, awaited: str) -> None:
        start, last_sign, since = self._runner.start, None, time.monotonic()
        start.mark(reached)
        step(f"delivery: {reached}")
        for _ in ticks(shortest=0.01, longest=0.1):
            if start.marked(awaited) or self._runner.stopping.is_set():
                return
            if (sign := start.marked("attended")) != last_sign:
                last_sign, since = sign, time.monotonic()
            elif time.monotonic() > since + self._plan.settings.lease_time:
                raise RefusedError(f"the move from {self._plan.moved_from} broke off")

    def _take_resting(self) -> None:
        runner = self._runner
        previous = runner.record.latest().generation - 1
        if self._plan.is_successor:
            previous = self._as_leader(lambda: runner.continuation.keeper.await_turn().generation, shared=False)
            if not self._plan.is_move:
                self._as_leader(runner.continuation.secure_future)
        self._unless_cold(self._read_headers, agreed=True)
        self._fit()
        if self._plan.is_successor:
            self._claim(previous)
        if self.saved:
            runner.reporter.update(reason=RESUMING)
        self._unless_cold(self._load)
        if not self.saved and not self.cold_because and previous:
            self.cold_because = self._why_unsaved(Start(runner.record.starts / str(previous)))

    def _fit(self) -> None:
        """Keep the saved memory for another node while there is hope of one."""
        problem, node = "", self._runner.node
        try:
            if self.saved:
                self._prepare(self.saved.hardware)
        except RefusedError as error:
            problem = str(error)
        if not (misfits := dict(vote for vote in self._agree(problem and [node, problem]).values() if vote)):
            return
        problem = next(iter(misfits.values()))
        if not self._plan.is_successor:
            problem += "; `hvsh move` resumes it elsewhere and `hvsh stop --force` drops what is saved"
        if not self._plan.follows or self._as_leader(
            lambda: self._runner.continuation.keeper.try_elsewhere(list(misfits))
        ):
            raise RefusedError(problem)
        self._go_cold(problem)

    def _why_unsaved(self, previous: Start) -> str:
        with contextlib.suppress(NacreError, OSError):
            report = previous.report(self._runner.guest)
            if report.state == "saved":
                return f"{self._memory.path} is gone"
            if report.state == "paused":
                return f"its last job ended while it was paused ({report.reason})"
            if self._plan.is_successor and report.state in ("stopped", "failed"):
                return f"it was not saved ({report.reason})"
        return "its last job ended without a warning" if self._plan.is_successor else ""

    def _read_headers(self) -> None:
        """Guests resume only together with all those that were saved with them."""

        def read() -> str | None:
            self.saved = self._memory.saved()
            if self.saved:
                self._memory.check_current(self.saved)
            return self.saved.job_name if self.saved else None

        def compare() -> None:
            for name in self.saved.members if self.saved else ():
                if self.saved and saves.get(name) != self.saved.job_name:
                    raise RefusedError(f"the memory of {name} was not saved with the others")

        saves = self._together(read)
        self._together(compare)

    def _prepare(self, wanted: Hardware) -> None:
        runner = self._runner
        try:
            self._launch(hardware.rebuild(self._machine, wanted), wanted)
        except RefusedError as error:
            raise RefusedError(f"{runner.guest.name} cannot resume on {runner.node}: {error}") from None

    def _launch(self, machine: Machine, like: Hardware | None = None) -> QemuProcess:
        link = None if machine.link is None else os.dup(machine.link)
        self._qemu = self._runner.launch(dataclasses.replace(machine, link=link), like)
        return self._qemu

    def _load(self) -> None:
        if self._qemu and not self.saved:
            self._go_cold("")  # it powered off just before the save
        if not self._qemu or not self.saved:
            return
        try:
            with self._memory.reader() as file:
                streams.load(self._qemu.monitor, file, self.saved.size, self.saved.crc32, self._runner.stopping)
        except MonitorError as error:
            raise RefusedError(f"QEMU could not load {self._memory.path}: {self._qemu.last_words(error)}") from None
        step("resume: loaded")

    def _claim(self, previous: int) -> None:
        self._as_leader(lambda: self._runner.continuation.keeper.claim(previous), shared=False)
        step("resume: claimed")
        self._runner.hold_disk()
        self._agree(None)
        step("resume: holding")

    def _go_cold(self, reason: str) -> None:
        self.saved, self.cold_because = None, self.cold_because or reason
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self._qemu = None

    def _unless_cold(self, work: Callable[[], object], *, agreed: bool = False) -> None:
        """If the work fails for one guest, all boot cold."""
        try:
            work() if agreed else self._together(work)
        except NacreError as error:
            self._go_cold(str(error))

    def _agree(self, vote: object) -> dict[str, Any]:
        votes = self._team.agree(vote, self._runner.stopping)
        if len(votes) < len(self._plan.guests) or self._runner.stopping.is_set():
            raise CalledOffError
        return votes

    def _together(self, work: Callable[[], object]) -> dict[str, Any]:
        """Return every runner's result by its guest's host name, or raise one's error in all."""
        try:
            vote = {"result": work()}
        except (NacreError, OSError) as error:
            vote = {"unknown" if isinstance(error, UnknownError) else "refused": explain(error)}
        votes = self._agree(vote)
        for key, kind in (("refused", RefusedError), ("unknown", UnknownError)):
            for each in votes.values():
                if key in each:
                    raise kind(each[key])
        return {name: each["result"] for name, each in votes.items()}

    def _as_leader(self, work: Callable[[], object], *, shared: bool = True) -> Any:
        """Return to all what the first guest's runner finds. An error that is not `shared` just ends the job."""
        leaders_work = work if self._runner.leads else lambda: None
        results = self._together(leaders_work) if shared else self._agree(leaders_work())
        return results[self._plan.guests[0].hostname]
