"""Running the collection's internal playbooks, in a process of their own."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..module_utils._resources.errors import UnknownError

_PLAYBOOKS = Path(__file__).parents[2] / "playbooks"
_COLLECTIONS = Path(__file__).parents[5]
#: ansible-core 2.19 provokes this warning from cryptography, which would head whatever Ansible says.
PYTHON = (sys.executable, "-Wignore:DSA is deprecated")


def write_site_source(scratch: Path, directory: Path) -> str:
    """Return an inventory source that reads a description."""
    source = scratch / "site.yml"
    source.write_text(json.dumps({"plugin": "nacre.hpc.site", "site": str(directory.absolute())}))
    return str(source)


def run_playbook(name: str, inventories: Sequence[str], variables: object, options: Sequence[str]) -> None:
    search_path = os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), str(_COLLECTIONS))))
    arguments = [*(f"--inventory={inventory}" for inventory in inventories), "-e", json.dumps(variables), *options]
    result = subprocess.run(
        [*PYTHON, "-m", "ansible", "playbook", *arguments, _PLAYBOOKS / name],
        stdin=subprocess.DEVNULL,  # Ansible asks for passwords on the terminal itself
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | {"PYTHONPATH": search_path, "ANSIBLE_NOCOLOR": "1"},
        check=False,
    )
    if result.returncode:
        raise UnknownError(f"Ansible failed:\n{(result.stdout + result.stderr).strip()}")
