"""Running the checks that need OpenStack's libraries, in the Python that has them."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Mapping
from typing import Any

from .._resources.errors import RefusedError, UnknownError
from .request import Request
from .settings import authorities
from .units import Daemon

_PYTHON = "/usr/bin/python3"
_TIMEOUT = 300


class Trials:
    def __init__(self, programs: Mapping[str, str], request: Request, python: str = _PYTHON) -> None:
        """`programs` are the texts of plugin_utils/_compute_checks, by name."""
        self._programs, self._request, self._python = programs, request, python

    def check_settings(self, daemon: Daemon, text: str) -> list[str]:
        subject = f"the settings of {daemon.unit}"
        return self._run("options", subject, project=daemon.project, text=text, authorities=authorities(self._request))

    def check_vcenter(self) -> None:
        keys = ("host", "port", "user", "password", "cluster", "datastores", "ca_certificate")
        arguments = {key: getattr(self._request, f"vcenter_{key}") for key in keys}
        self._run("vcenter", f"the vCenter {self._request.vcenter_host}", **arguments)

    def _run(self, name: str, subject: str, **arguments: Any) -> list[str]:
        """Raise the problems that the program finds, and return its warnings."""
        command = [self._python, "-I", "-c", self._programs[name]]
        try:
            done = subprocess.run(
                command, input=json.dumps(arguments), capture_output=True, text=True, timeout=_TIMEOUT, check=False
            )
        except subprocess.TimeoutExpired:
            raise UnknownError(f"{subject}: the check did not end in {_TIMEOUT} s") from None
        if done.returncode:
            last = done.stderr.strip().rpartition("\n")[2]
            raise UnknownError(self._request.without_secrets(f"{subject}: the check failed: {last}"))
        reply = json.loads(done.stdout)
        if reply["problems"]:
            raise RefusedError(self._request.without_secrets(f"{subject}: {'; '.join(reply['problems'])}"))
        return [f"{subject}: {warning}" for warning in reply["warnings"]]
