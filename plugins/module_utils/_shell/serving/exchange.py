"""A request that is being served, and the way back to the gateway."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from ..._resources.documents import FORMAT
from ..._resources.errors import RefusedError, UnknownError
from ..records import Record
from ..session import Session


class NoSuchServerError(RefusedError):
    pass


class NoSuchImageError(RefusedError):
    pass


class Exchange:
    session: Session
    request: dict[str, Any]

    def __init__(self) -> None:
        self.reader, self.writer = sys.stdin.buffer, sys.stdout.buffer
        self.has_replied = False

    def reply(self, **details: Any) -> None:
        self.has_replied = True
        self.writer.write(json.dumps({"version": FORMAT, **details}).encode() + b"\n")
        self.writer.flush()

    def find(self) -> Record | None:
        record = Record(self.session.store.path_of(self.request["server"]))
        try:
            record.path.stat()  # not exists(), which takes some errors for absence
        except FileNotFoundError:
            return None
        return record

    def find_for_certain(self) -> Record | None:
        """A file system that is not mounted looks empty too. The registry lies elsewhere."""
        if record := self.find():
            return record
        path = self.session.store.path_of(self.request["server"])
        if any(owner == os.getuid() and claim.record_path() == path for owner, claim in self.session.registry.claims()):
            raise UnknownError(
                f"{path} is registered but missing: is it mounted? If it is lost, `hvsh admin purge` clears the account"
            )
        return None

    def record(self) -> Record:
        if not (record := self.find()):
            raise NoSuchServerError(f"there is no server {self.request['server']}")
        return record
