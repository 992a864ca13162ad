"""Changing a file of the site's batch system in one step, with its owner and mode kept."""

from __future__ import annotations

import os
import shutil
from functools import partial
from pathlib import Path

from .._host.changes import Change
from .._managers.commands import CommandRunner
from .._managers.slurm import ask
from .._resources.documents import create_file, temporary_beside
from .._resources.errors import RefusedError, UnknownError


def slurm_settings(commands: CommandRunner) -> dict[str, str]:
    reply = ask(commands, "scontrol", ["show", "config"])
    settings = {
        key.strip(): value.strip() for key, _, value in (line.partition("=") for line in reply.stdout.split("\n"))
    }
    if reply.status or "SLURM_CONF" not in settings:
        raise UnknownError(f"scontrol gave no settings: {reply.complaint}")
    return settings


def read_text(path: Path) -> str:
    """Whatever the file's encoding and line ends, `os.fsencode` gives the same bytes back."""
    return os.fsdecode(path.read_bytes())


def _replace(path: Path, before: str, after: str) -> None:
    if (read_text(path) if path.exists() else "") != before:
        raise RefusedError(f"{path} changed while it was being edited: run the task again")
    with temporary_beside(path) as draft:
        create_file(draft, os.fsencode(after), 0o644)
        if path.exists():
            shutil.copystat(path, draft)
            os.chown(draft, path.stat().st_uid, path.stat().st_gid)
            os.utime(draft)
        draft.replace(path)


def _shown(text: str) -> str:
    return os.fsencode(text).decode(errors="replace").removesuffix("\n")


def plan_edit(path: Path, before: str, after: str, shown: tuple[str, str] | None = None) -> list[Change]:
    """`shown` replaces the two texts in the diff."""
    if before == after:
        return []
    old, new = shown or (before, after)
    return [Change("write", str(path), _shown(old), _shown(new), partial(_replace, path.resolve(), before, after))]
