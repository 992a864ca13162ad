"""The side that gets the guests. Its job loads them, but they cannot run here before they are granted."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import signal
import sys
import time
from pathlib import Path
from typing import Any

from ..._resources.documents import build, random_token, temporary_beside, write_document
from ..._resources.errors import NacreError, RefusedError, UnknownError, explain
from .. import longevity, starting, stopping, watching
from ..disks import create_overlay
from ..images import Image
from ..memories import Memory, Saved
from ..pacing import ticks
from ..records import Identity, Record, publish, staging
from ..registry import Claim
from ..runner.threads import background
from ..session import Session, find_prefix, say
from ..starts import ENDED, Start
from . import admission, copying, granting
from .line import GREETING, HungUpError, Line


class _Receiver:
    def __init__(self, session: Session, line: Line, offer: dict[str, Any]) -> None:
        self._session, self._line, self._offer = session, line, offer
        self._plan = admission.plan_for(session, offer)
        self._spec = self._plan.spec
        admission.free_name(session, self._spec, offer)
        self._shared = admission.can_rename_from(session, offer["probe"])
        self._id = random_token()
        self._record = Record(session.store.path_of(self._spec.name))
        self._start = Start(self._record.starts / "1")

    def run(self) -> dict[str, Any]:
        """Return the sender's grant."""
        self._create()
        in_doubt = False
        try:
            background(self._show_life)
            starting.submit(self._session, self._record, self._start)
            self._await_fit()
            self._line.tell("fits")
            self._deliver(self._take_files(self._record)["saves"])
            self._await_load()
            in_doubt = True  # the sender may renounce the guests from now on
            self._line.tell("loaded")
            verdict = self._line.hear("grant", "withdrawn")
            if not (in_doubt := verdict["kind"] == "grant"):
                raise HungUpError("the move was withdrawn")
        except (NacreError, OSError) as error:
            _complain(self._line, error)
            if in_doubt:
                stopping.stop(self._session, self._record, self._start)
            else:
                stopping.remove(self._session, self._record, force=True)
            raise
        return verdict

    def _images(self) -> dict[str, Image]:
        session, offered = self._session, self._offer["identity"]["images"]
        wanted = {group: build(Image, image) for group, image in offered.items()}
        distinct = {image.sha256: image for image in wanted.values()}
        found = {sha256: admission.find_image(session, image) for sha256, image in distinct.items()}
        missing = [sha256 for sha256, image in found.items() if not image]
        session.registry.claim(Claim(self._id, self._spec.name, str(session.store.root), sorted(found)))
        self._line.tell("accepted", id=self._id, shared=self._shared, images=missing)
        for sha256 in missing:
            with temporary_beside(session.store.directory / "image") as path:
                copying.receive(self._line, self._line.hear("file"), path)
                found[sha256] = session.library.own.take(distinct[sha256].name, path, sha256, move=True)
        return {
            group: dataclasses.replace(local, name=image.name, firmware=image.firmware)
            for group, image in wanted.items()
            if (local := found[image.sha256])
        }

    def _create(self) -> None:
        """The disks are blank at first, which is enough to try whether the nodes can take the guests."""
        session, spec = self._session, self._spec
        try:
            identity = build(Identity, {**self._offer["identity"], "id": self._id, "images": self._images()})
            with staging(session.store.directory) as directory:
                draft = Record(directory)
                write_document(directory / "record.json", dataclasses.asdict(identity))
                draft.clear_output()
                self._take_files(draft)
                for guest in spec.guests():
                    image, disk = identity.images[guest.group.name], draft.file(guest, "qcow2")
                    create_overlay(disk, image.path, image.format, guest.group.disk, session.settings.qemu_img)
                (draft.starts / "1").mkdir(0o700, parents=True)
                Start.prepare(draft.starts / "1", self._plan)
                write_document(Start(draft.starts / "1").expected_hardware, {"guests": self._offer["hardware"]})
                if self._plan.continues or (self._offer["hardware"] and not self._shared):
                    longevity.hold_room(draft, spec)
                if not publish(directory, self._record.path):
                    raise RefusedError(f"the name {spec.name} has just been taken")
        except BaseException:
            session.registry.withdraw(self._id)
            session.library.own.collect(lambda: stopping.images_in_use(session.store))
            raise

    def _take_files(self, record: Record) -> dict[str, Any]:
        large = [record.file(guest, kind) for guest in self._spec.guests() for kind in ("qcow2", "memory")]
        paths = {path.name: path for path in (*copying.small_files(record, self._spec), *large)}
        while (message := self._line.hear("file", "sync", "sent"))["kind"] != "sent":
            if message["kind"] == "sync":
                self._line.tell("synced")
            elif message["name"] in paths:
                copying.receive(self._line, message, paths[message["name"]])
            else:
                raise RefusedError(f"{message['name']!r} is no file of {self._spec.name}")
        return message

    def _deliver(self, saves: dict[str, Any]) -> None:
        origin = Record(Path(self._offer["probe"]).parent)
        for guest in self._spec.guests():
            memory, saved = Memory(self._record, guest), saves.get(guest.hostname)
            if self._shared:
                for kind in ("qcow2", "memory") if saved else ("qcow2",):
                    self._record.file(guest, kind).unlink(missing_ok=True)
                    self._record.file(guest, kind).symlink_to(origin.file(guest, kind))
            elif saved:
                memory.seal(dataclasses.replace(Saved.from_document(saved), disk_stamp=memory.disk_stamp()))
        self._start.mark("delivered")

    def _show_life(self) -> None:
        with contextlib.suppress(OSError):
            while self._record.identity.id == Record(self._record.path).identity.id and self._start.transit():
                self._start.mark("attended")
                time.sleep(self._session.settings.lease_time / 6)

    def _await_fit(self) -> None:
        for statuses in watching.observe(self._session, self._start):
            self._line.check_silent()
            if ended := [status for status in statuses if status.state in ENDED]:
                raise RefusedError(watching.leading(ended).reason)
            if self._start.marked("fits"):
                return

    def _await_load(self) -> None:
        for _ in ticks():
            if self._start.marked("loaded"):
                return
            self._line.check_silent()
            for guest in self._plan.guests:
                if self._start.is_over(guest) or self._start.lease_left(guest) <= 0:
                    raise RefusedError(self._start.report(guest).reason or "its job has died")


def _complain(line: Line, error: Exception) -> None:
    with contextlib.suppress(NacreError):
        line.tell("error", text=explain(error), unknown=isinstance(error, UnknownError))
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())  # or a sender that is writing would wait


def _say(message: str) -> None:
    with contextlib.suppress(OSError):  # the sender may be gone
        say(message)


def main(arguments: list[str]) -> int:
    os.umask(0o077)
    for number in (signal.SIGINT, signal.SIGHUP):  # the line's end is the signal to clear up
        signal.signal(number, lambda _number, _frame: None)
    os.write(1, GREETING)
    with contextlib.suppress(BrokenPipeError), open(os.dup(1), "wb") as output:
        line = Line(sys.stdin.buffer, output, "the sender")
        try:
            session = Session(find_prefix(), progress=_say)
            message = line.hear("offer", "grant")
            if message["kind"] == "offer":
                message = _Receiver(session, line, message).run()
            line.tell("running", shown=granting.settle(session, message))
        except (NacreError, OSError) as error:
            _complain(line, error)
            return 1
    return 0
