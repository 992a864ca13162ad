"""The side that has the guests. Until it has renounced them, every failure leaves them as they were."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import socket
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..._resources.documents import create_file, random_token, temporary_beside
from ..._resources.errors import NacreError, RefusedError, explain
from .. import moving, starting, stopping, successors
from ..layers import Layer
from ..memories import HEADER_BYTES, Memory, memories_of
from ..names import hostname_of
from ..pacing import scheduler_ticks
from ..records import Record, publish, staging
from ..session import Session
from ..starts import Start
from .copying import Copier, small_files
from .line import Line, dial


def _hardware(record: Record, start: Start, runs: bool) -> dict[str, Any]:
    if runs:
        guests = [guest for guest in start.plan.guests if not start.is_over(guest)]
        return {guest.hostname: moving.hardware_of(record, start, guest) for guest in guests}
    saves = ((memory.guest, memory.saved()) for memory in memories_of(record) if memory.is_saved())
    return {guest.hostname: dataclasses.asdict(saved.hardware) for guest, saved in saves if saved}


def _fingerprint(memories: Sequence[Memory]) -> list[object]:
    return [(memory.disk_stamp(), memory.is_saved() and memory.saved()) for memory in memories]


class _Sender:
    def __init__(self, session: Session, record: Record, line: Line) -> None:
        self._session, self._record, self._line = session, record, line
        self._copier = Copier(line)
        self._spec = record.latest().plan.spec
        self._memories = memories_of(record)

    def offer(self, changes: Layer, nodes: Sequence[str]) -> None:
        """Nothing that the guests hold leaves before the other side has admitted them by its rules."""
        session, record, start = self._session, self._record, self._record.latest()
        self._ran = starting.is_active(session, start)
        if self._ran:
            moving.check_can_save(record, start)
        hardware = _hardware(record, start, self._ran)
        pinned = [
            [data.name, data.jurisdiction]
            for data in session.described.data(self._spec.data)
            if data.jurisdiction and [data.name, data.jurisdiction] not in self._spec.pinned
        ]
        goes_on = start.plan.continues and bool(hardware)
        lives = self._ran or successors.waiting(session, record.successors())
        with temporary_beside(record.path / "probe") as probe:
            create_file(probe, b"")
            self._line.tell(
                "offer",
                spec=dataclasses.asdict(dataclasses.replace(self._spec, pinned=[*self._spec.pinned, *pinned])),
                changes=changes,
                nodes=list(nodes),
                identity=dataclasses.asdict(record.identity),
                command=start.plan.command if goes_on else [],
                began=start.report(start.plan.guests[0]).began if lives else None,
                hardware=hardware,
                origin=f"{socket.gethostname()}:{session.prefix}",
                probe=str(probe),
            )
            self._terms = self._line.hear("accepted")
        for image in {image.sha256: image for image in record.identity.images.values()}.values():
            if image.sha256 in self._terms["images"]:
                session.say(f"{self._spec.name}: copying the image {image.name}")
                self._copier.send(Path(image.path))
        self._send(disks=False)
        self._line.tell("sent")

    def _send(self, *, disks: bool) -> None:
        for path in small_files(self._record, self._spec):
            if path.exists():
                self._copier.send(path)
        for guest in self._spec.guests() if disks else ():
            self._copier.send(self._record.file(guest, "qcow2"))

    def _current_start(self) -> tuple[Start, bool]:
        """Return the start that has the guests by now, and whether they run in it."""
        session, record = self._session, self._record
        for _ in scheduler_ticks(self._spec.boot_timeout):
            start = record.latest()
            start.check_not_in_transit()
            if not starting.is_active(session, start):
                if self._ran and not successors.waiting(session, record.successors()):
                    raise RefusedError("it has stopped meanwhile")
                return start, False
            report = start.report(start.plan.guests[0])
            if report.state == "queued" or (report.accelerator and report.state in ("booting", "running")):
                break
        moving.check_can_save(record, start)
        return start, True

    def hand_over(self) -> None:
        self._line.hear("fits")
        copies = not self._terms["shared"]
        if copies and self._ran:
            self._session.say(f"{self._spec.name}: copying its disk while it runs")
            self._send(disks=True)
            self._line.tell("sync")
            self._line.hear("synced")
        start, runs = self._current_start()
        with (
            self._renunciation(start) as draft,
            moving.HeldSave(self._record, start, f"moving to {self._line.peer}", durable=False) as held,
        ):
            if runs:
                held.begin()
                self._copier.on_progress = held.extend
            before = _fingerprint(self._memories)
            self._send(disks=copies)
            self._line.tell("sent", saves=self._send_memories(copies))
            self._line.hear("loaded")
            if runs:
                held.leave()
            if _fingerprint(self._memories) != before:
                raise RefusedError("it has run again since it was copied")
            published = publish(draft, self._record.starts / str(start.generation + 1))
            if not published or not self._record.latest().plan.moved_to:
                raise RefusedError("another job has just started it here")

    def _send_memories(self, copies: bool) -> dict[str, Any]:
        saves = {}
        for memory in self._memories:
            if memory.is_saved() and (saved := memory.saved()):
                try:
                    memory.check_current(saved)
                except RefusedError as error:
                    raise RefusedError(f"{error}; `hvsh stop --force` drops what is saved") from None
                if copies:
                    self._copier.send(memory.path, HEADER_BYTES, HEADER_BYTES + saved.size)
                saves[memory.guest.hostname] = dataclasses.asdict(saved)
        return saves

    @contextlib.contextmanager
    def _renunciation(self, start: Start) -> Iterator[Path]:
        """Yield a start that nothing can run in or follow. It is made beforehand, to come before any successor."""
        plan = dataclasses.replace(
            start.plan,
            job_name=f"hvsh-{hostname_of(self._spec.name)}-{random_token()[:8]}",
            submitted=time.time() - 2 * start.plan.settings.batch_timeout,  # so no job is expected to appear
            moved_to=[self._line.peer, self._terms["id"]],
            moved_from=None,
            follows=None,
            is_move=False,
            scratch=None,
        )
        with staging(self._record.starts) as directory:
            Start.prepare(directory, plan)
            Start(directory).revoke_tickets()
            yield directory


def _make_durable(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _conclude(session: Session, record: Record, line: Line) -> dict[str, Any]:
    destination, identifier = record.latest().plan.moved_to or []
    try:
        _make_durable(record.starts)
        line.tell("grant", name=record.identity.name, id=identifier)
        successors.dismiss(session, record, record.successors())
        shown: dict[str, Any] = line.hear("running")["shown"]
    except (NacreError, KeyboardInterrupt):
        name = record.path.name
        session.say(
            f"{name}: the move is not finished, and nothing is lost: repeat `hvsh move {name} --to {destination}`"
        )
        raise
    stopping.discard(session, record)
    return shown


def send(session: Session, record: Record, destination: str, changes: Layer, nodes: Sequence[str]) -> dict[str, Any]:
    """Move the guests, or finish a move that broke off. Return what `show` says of them there."""
    if not record.latest().plan.moved_to:
        record.latest().check_not_in_transit()
    with dial(destination) as line:
        try:
            if not record.latest().plan.moved_to:
                sender = _Sender(session, record, line)
                sender.offer(changes, nodes)
                sender.hand_over()
        except (NacreError, OSError, KeyboardInterrupt) as error:
            if not record.latest().plan.moved_to:
                with contextlib.suppress(NacreError):
                    line.tell("withdrawn")
                moving.release_room(record, record.latest())
            if isinstance(error, KeyboardInterrupt):
                raise
            kind = type(error) if isinstance(error, NacreError) else RefusedError
            raise kind(f"{record.identity.name} was not moved: {explain(error)}") from None
        return _conclude(session, record, line)


def take_back(session: Session, record: Record) -> None:
    start = record.latest()
    if not all(record.file(guest, "qcow2").exists() for guest in start.plan.guests):
        raise RefusedError(f"its disk has already gone: {start.transit()}")
    starting.abandon(session, record, start)
