"""The task of the contract's jobs. It tells the submit host what happens to it, through a slot."""

from __future__ import annotations

import contextlib
import mmap
import os
import signal
import time
from pathlib import Path
from typing import Any

from ..._managers.interface import JobId
from ..._resources.documents import Slot, build, read_document
from ..._resources.errors import NacreError
from ..._resources.units import GIB, MIB
from ..pacing import ticks
from ..runner.children import END_SIGNALS
from ..settings import Settings

MEMORY = 256 * MIB
#: What no shell, job script or scheduler may read anything into.
AWKWARD_TEXT = "a b,c'd\"e$(false)`false`;%j%J\\*=#"
#: The seconds for which a later task outlasts a warning, as one does whose guest is slow to stop.
_LAST_WORDS = 0.5


def _use_memory(report: dict[str, Any], slot: Slot) -> None:
    """QEMU maps far more than it touches."""
    touched = b"x" * (MEMORY // 2)
    slot.write(report := report | {"touched": len(touched)})
    with contextlib.suppress(OSError), mmap.mmap(-1, GIB, flags=mmap.MAP_PRIVATE):
        report["mapped"] = True
    slot.write(report)


def main(arguments: list[str]) -> int:
    directory, manner, text = Path(arguments[0]), arguments[1], arguments[2:]
    caught: list[int] = []
    for number in END_SIGNALS:
        signal.signal(number, lambda number, _frame: caught.append(number))
    manager = build(Settings, read_document(directory.parent / "settings.json")).manager()
    index, node = manager.task(os.environ)
    slot, report = Slot(directory / f"{index}.json"), {"node": node, "intact": text == [AWKWARD_TEXT]}
    slot.write(report)
    if manner == "memory":
        _use_memory(report, slot)
    if manner != "stay":
        return 0
    for _ in ticks(shortest=0.05):
        if caught or not directory.exists():
            break
    with contextlib.suppress(NacreError, OSError):
        slot.write(report := report | {"signal": signal.Signals(caught[0]).name if caught else ""})
        if index:
            time.sleep(_LAST_WORDS)
        elif job := Slot(directory / "job.json").read():
            slot.write(report := report | {"told": manager.ending(build(JobId, job)).value})
        slot.write(report | {"lasted": True})
    return 0
