"""How Ansible is started for a drift run or a repair, and with which settings."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .._playbooks import PYTHON

_PLAYBOOKS = Path(__file__).parents[3] / "playbooks"
_DRIVER = Path(__file__).parents[1] / "_driver" / "main.py"
_COLLECTIONS = Path(__file__).parents[6]
DRIFT, SITE = _PLAYBOOKS / "drift.yml", _PLAYBOOKS / "site.yml"


def launch(
    playbooks: Sequence[str | Path],
    inventories: Sequence[str] = (),
    options: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
    *,
    check: bool = True,
    directory: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run the playbooks in one Ansible process, in `directory`. The result's `stdout` has both streams."""
    variables = {**os.environ, "ANSIBLE_NOCOLOR": "1", **(environment or {})}
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, (variables.get("PYTHONPATH"), str(_COLLECTIONS))))
    arguments = [*(f"--inventory={each}" for each in inventories), *options, *(("--check", "--diff") if check else ())]
    return subprocess.run(
        [*PYTHON, "-P", _DRIVER, *arguments, *map(str, playbooks)],
        stdin=subprocess.DEVNULL,  # Ansible asks for passwords on the terminal itself
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        cwd=directory,
        env=variables,
        check=False,
    )
