"""The files by which the driver tells the relay what to carry: one for each Neutron port, named after its tap."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils._resources.documents import DamagedError
from .stored import load, store

LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Port:
    server: str
    mac: str
    mtu: int
    #: What reaches the cluster as the server's account.
    command: Sequence[str]
    #: False while the server is stopped, so that it holds no connection to the submit host.
    linked: bool
    #: Nova's description, which unplugging needs after Neutron has forgotten the port.
    vif: Mapping[str, Any]


class Ports:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def read(self) -> dict[str, Port]:
        ports = {}
        for path in self.directory.glob("*.json"):
            try:
                with contextlib.suppress(FileNotFoundError):
                    ports[path.stem] = load(Port, path)
            except DamagedError as error:
                LOG.error("%s", error)
        return ports

    def write(self, tap: str, port: Port) -> None:
        store(self.directory / f"{tap}.json", port)

    def retire(self, tap: str) -> None:
        """The file stays under another name until the relay, which may be down now, has deleted the tap."""
        (self.directory / f"{tap}.json").replace(self.directory / f"{tap}.retired")

    def retired(self) -> list[str]:
        return [path.stem for path in self.directory.glob("*.retired")]

    def forget(self, tap: str) -> None:
        (self.directory / f"{tap}.retired").unlink()
