"""Bringing `etc/settings.json` and `etc/placement.json` up to date, with a diff that shows no user-data."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .._host.changes import Change
from .._managers.hostlists import fold
from .._resources.documents import DamagedError, read_document, write_document

_MODE = 0o644
_USER_DATA = re.compile(r"\s*user[\s_-]+data\s*", re.IGNORECASE)


def _digest(value: Any) -> str:
    return f"sha256:{hashlib.sha256(json.dumps(value).encode()).hexdigest()}"


def _concealed(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _digest(item) if _USER_DATA.fullmatch(key) else _concealed(item) for key, item in value.items()}


def _outline(placement: dict[str, Any]) -> Any:
    """A diff of every node's properties would bury that of the rules."""
    clusters = {fold(cluster["nodes"]): _digest(cluster) for cluster in placement["clusters"]}
    return {"rules": placement["rules"], "kinds": _digest(placement["kinds"]), "nodes": clusters}


def plan_settings(path: Path, typed: dict[str, Any]) -> list[Change]:
    return _plan(path, typed, _concealed)


def plan_placement(path: Path, compiled: dict[str, Any] | None) -> list[Change]:
    if compiled is None:
        return [Change("remove", str(path), "file", "", path.unlink)] if path.exists() else []
    return _plan(path, compiled, _outline)


def _plan(path: Path, typed: dict[str, Any], shown: Callable[[dict[str, Any]], Any]) -> list[Change]:
    before, after = "", json.dumps(shown(typed), indent=2, ensure_ascii=False)
    with contextlib.suppress(FileNotFoundError, DamagedError, KeyError, TypeError):
        before = json.dumps(shown(read_document(path)), indent=2, ensure_ascii=False)
    # Compared as text, because the order of a template's groups matters.
    if before != after:
        return [Change("write", str(path), before, after, partial(write_document, path, typed, _MODE))]
    if (mode := path.stat().st_mode & 0o777) != _MODE:
        return [Change("chmod", str(path), f"{mode:04o}", f"{_MODE:04o}", partial(path.chmod, _MODE))]
    return []
