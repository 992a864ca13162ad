"""One user's hvsh, here or on a submit host, and the guests that it lists."""

from __future__ import annotations

import hashlib
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._guests.client import NotInstalledError, read_answer
from ...module_utils._resources.documents import build
from ...module_utils._resources.errors import RefusedError, UnknownError, explain

_NOT_FOUND, _SSH_FAILED = 127, 255
# These become parts of paths, commands and a known-hosts file.
_FORMS = {
    "id": r"[A-Za-z0-9]+",
    "hostname": r"[a-z0-9][a-z0-9-]*",
    "user": r"[A-Za-z_][A-Za-z0-9_.-]*",
    "host_key": r"[!-~]+ [A-Za-z0-9+/=]+",
}


@dataclass(frozen=True)
class RunningGuest:
    #: The id of its record, which the guests of a virtual cluster share.
    id: str
    name: str
    hostname: str
    user: str
    host_key: str
    private_key: str = field(repr=False)
    cluster: str | None = None
    group: str = ""
    image: str | None = None
    job: str | None = None
    node: str | None = None


def parse_listing(listing: Any) -> list[RunningGuest]:
    try:
        guests = [build(RunningGuest, entry) for entry in listing["guests"]]
        if all(re.fullmatch(form, getattr(guest, key)) for guest in guests for key, form in _FORMS.items()):
            return guests
    except (TypeError, KeyError, AttributeError):
        pass
    raise UnknownError("hvsh's list of guests is not understood: is the collection older than the site's hvsh?")


@dataclass(frozen=True)
class Source:
    executable: str = "hvsh"
    host: str | None = None
    user: str | None = None
    ssh_args: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(shlex.join(self.command()).encode()).hexdigest()[:16]

    def command(self, *words: str) -> list[str]:
        if not self.host:
            return [self.executable, *words]
        login = ["-l", self.user] if self.user else []
        return ["ssh", "-T", *login, *self.ssh_args, "--", self.host, shlex.join([self.executable, *words])]

    def running_guests(self, timeout: float) -> list[RunningGuest]:
        place = self.host or "this host"
        missing = NotInstalledError(f"{self.executable} is not on {place}: set `executable` to bin/hvsh in the prefix")
        try:
            done = subprocess.run(
                self.command("_inventory"), stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, check=False
            )
        except subprocess.TimeoutExpired:
            raise UnknownError(f"hvsh on {place} did not answer within {timeout:g} s") from None
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not self.host:
                raise missing from None
            raise RefusedError(f"cannot run {explain(error)}") from None
        complaint = done.stderr.decode(errors="replace").strip()
        # With its Python gone, an installed hvsh ends with this status too.
        if done.returncode == _NOT_FOUND and not re.search("bad interpreter|required file", complaint):
            raise missing
        if done.returncode == _SSH_FAILED and self.host:
            raise UnknownError(f"cannot reach the submit host {self.host}: {complaint[-300:]}")
        return parse_listing(read_answer(done))
