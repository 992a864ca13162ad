"""The gateway's versioned JSON files, each of which holds one dataclass."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...module_utils._resources.documents import encode, load, replace_file

__all__ = ["STATE", "load", "store"]

STATE = Path("/var/lib/nova/nacre")


def store(path: Path, value: Any) -> None:
    """The file changes in one step, and only if its content does."""
    content = encode(vars(value))
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(path, content, 0o644)
