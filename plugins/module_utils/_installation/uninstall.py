"""Removing what the role made, and nothing else."""

from __future__ import annotations

import contextlib
import os
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from .._host.changes import Change, apply_all, report
from .._resources.accounts import user_name
from .._resources.errors import RefusedError
from .._shell.images import ImageStore
from .._shell.registry import Registry
from .layout import Layout, Manifest
from .releases import Releases

_NAMES_SHOWN = 10


def _refuse_if_in_use(layout: Layout, registry: Registry) -> None:
    guests: dict[str, list[str]] = {}
    for owner, claim in registry.claims(complete=True):
        guests.setdefault(user_name(owner), []).append(claim.name)
    if guests:
        owners = "; ".join(
            f"{owner} has {', '.join(sorted(names)[:_NAMES_SHOWN])}" + (" and more" if names[_NAMES_SHOWN:] else "")
            for owner, names in sorted(guests.items())
        )
        purge = [
            str(layout.launcher),
            "admin",
            "purge",
            *(word for name in sorted(guests) for word in ("--user", name)),
        ]
        raise RefusedError(
            f"hvsh is not uninstalled while guests exist: {owners}. "
            f"Ask the owners to `hvsh rm` them, or delete them with `sudo {shlex.join(purge)}`"
        )


def _plan(layout: Layout, manifest: Manifest) -> tuple[list[Change], list[Path]]:
    """Return the removals, and the directories that stay because they hold other files."""
    store = ImageStore(layout.images)
    files = [
        layout.launcher,
        *(layout.images / f"{name}.json" for name in store.names()),
        *sorted(store.blobs.glob("*")),
        *(layout.releases / name for name in Releases(layout).installed()),
        *layout.releases.glob(".new-*"),
        layout.settings,
        layout.placement,
        layout.lock,
        layout.manifest,  # last, so that an interrupted removal can be repeated
    ]
    gone = {path: "file" for path in files if os.path.lexists(path)}
    kept: list[Path] = []
    for path in sorted(map(Path, manifest.made), reverse=True):
        if path.is_dir():
            if all(entry in gone for entry in path.iterdir()):
                gone[path] = "directory"
            elif not any(path in child.parents for child in kept) and path not in layout.prefix.parents:
                kept.append(path)
    changes = [
        Change("remove", str(path), kind, "", path.rmdir if kind == "directory" else partial(path.unlink, True))
        for path, kind in gone.items()
    ]
    return changes, kept


def uninstall(prefix: Path, *, check_mode: bool) -> dict[str, Any]:
    layout = Layout(prefix)
    if not (manifest := layout.read_manifest()):
        return report([])
    with contextlib.nullcontext() if check_mode else layout.locked():
        _refuse_if_in_use(layout, Registry(Path(manifest.registry)))
        changes, kept = _plan(layout, manifest)
        if not check_mode:
            apply_all([change for change in changes if change.before == "file"])
    if not check_mode:  # NFS keeps the lock file under another name until it is closed
        apply_all([change for change in changes if change.before == "directory"])
    return {
        **report(changes),
        "warnings": [f"{path} stays: it holds files that the role did not make" for path in kept],
    }
