"""The conversation between the two sides: lines of JSON, each of which may announce some bytes."""

from __future__ import annotations

import contextlib
import json
import re
import select
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ..._resources.documents import FORMAT, decode
from ..._resources.errors import BadInputError, RefusedError, UnknownError, explain
from ..session import LAUNCHER

GREETING = b"hvsh is listening\n"
_MAX_LINE = 1 << 29
_KEEP_ALIVE = ("-oServerAliveInterval=15", "-oServerAliveCountMax=4")


class HungUpError(UnknownError):
    pass


class Line:
    def __init__(self, reader: IO[bytes], writer: IO[bytes], peer: str) -> None:
        self._reader, self._writer, self.peer = reader, writer, peer

    def tell(self, kind: str, content: bytes = b"", **details: Any) -> None:
        header = json.dumps({"version": FORMAT, "kind": kind, "bytes": len(content), **details})
        try:
            self._writer.write(header.encode() + b"\n" + content)
            self._writer.flush()
        except OSError:
            self.hear()  # it may have said why

    def hear(self, *kinds: str) -> dict[str, Any]:
        line = self._reader.readline(_MAX_LINE)
        if not line.endswith(b"\n"):
            raise HungUpError(f"{self.peer} hung up")
        message = decode(line, Path(f"a message from {self.peer}"))
        if message["kind"] == "error":
            raise (UnknownError if message["unknown"] else RefusedError)(f"at {self.peer}, {message['text']}")
        message["content"] = self._reader.read(message["bytes"])
        if message["kind"] not in kinds or len(message["content"]) != message["bytes"]:
            raise HungUpError(f"{self.peer} broke off")
        return message

    def check_silent(self) -> None:
        """Call while the other side should only be waiting."""
        if select.select([self._reader], [], [], 0)[0]:
            self.hear()


def command_for(destination: str) -> list[str]:
    """Read `[USER@]HOST`, `[USER@]HOST:/PREFIX` or `/PREFIX`."""
    match = re.fullmatch(r"(?:(\w[\w.@-]*)(?::|$))?(/.*)?", destination, re.ASCII)
    if not match or not destination:
        raise BadInputError(
            f"--to: expected [USER@]HOST, HOST:/PREFIX or /PREFIX, where hvsh is installed, but found {destination!r}"
        )
    host, prefix = match.groups()
    program = f"{prefix.rstrip('/').removesuffix('/' + LAUNCHER)}/{LAUNCHER}" if prefix else "hvsh"
    return ["ssh", "-T", *_KEEP_ALIVE, host, shlex.join([program, "_receive"])] if host else [program, "_receive"]


@contextlib.contextmanager
def dial(destination: str) -> Iterator[Line]:
    """On leaving, wait until the other side has cleared up."""
    try:
        process = subprocess.Popen(command_for(destination), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise RefusedError(f"cannot run {explain(error)}") from None
    assert process.stdin and process.stdout
    with process:
        if not any(line.endswith(GREETING) for line in process.stdout):  # a login script may print first
            raise RefusedError(f"no hvsh answered at {destination}: try ssh, or give its prefix as HOST:/PREFIX")
        try:
            yield Line(process.stdout, process.stdin, destination)
        finally:
            with contextlib.suppress(BrokenPipeError):  # which would hide why the conversation has ended
                process.stdin.close()
