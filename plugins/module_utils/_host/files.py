"""Plans for single files, each of which changes in one step."""

from __future__ import annotations

import contextlib
import grp
import os
import pwd
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .._resources.documents import create_file, temporary_beside
from .._resources.errors import RefusedError
from .changes import Change
from .machine import Machine


@dataclass(frozen=True)
class File:
    """A text with an owner, at an absolute path of a `Machine`."""

    path: str
    text: str
    mode: int = 0o644
    user: str = "root"
    group: str = "root"
    #: What a diff may show of the file's text.
    shown: Callable[[str], str] = str


def _make_parents(path: Path) -> None:
    for parent in reversed(path.parents):
        if not parent.exists():
            parent.mkdir()
            parent.chmod(0o755)


def _write(path: Path, content: bytes, mode: int, owner: tuple[str, str] | None) -> None:
    _make_parents(path)
    with temporary_beside(path) as draft:
        create_file(draft, content, mode)
        if owner:
            try:
                os.chown(draft, pwd.getpwnam(owner[0]).pw_uid, grp.getgrnam(owner[1]).gr_gid)
            except KeyError:
                raise RefusedError(f"{path} is for {':'.join(owner)}, but this host lacks that user or group") from None
        draft.replace(path)


def _owner_of(path: Path) -> str:
    try:
        return f"{path.owner()}:{path.group()}"
    except KeyError:
        return "unknown owner"


def _link(path: Path, target: str) -> None:
    _make_parents(path)
    with temporary_beside(path) as draft:
        draft.symlink_to(target)
        draft.replace(path)


def plan_file(
    path: Path,
    content: bytes,
    mode: int,
    owner: tuple[str, str] | None = None,
    shown: Callable[[str], str] | None = None,
) -> list[Change]:
    """`owner` is a user and a group. Without `shown`, a diff has the whole text, or a program's size."""

    def side(data: bytes) -> str:
        if mode & 0o100 and not shown:
            return f"{len(data)} bytes"
        return (shown or str)(data.decode(errors="replace")).rstrip()

    write = partial(_write, path, content, mode, owner)
    found = path.read_bytes() if path.exists() else None
    if found != content:
        return [Change("write", str(path), side(found) if found else "", side(content), write)]
    before, after = f"{path.stat().st_mode & 0o777:04o}", f"{mode:04o}"
    if owner:
        before, after = f"{before} {_owner_of(path)}", f"{after} {':'.join(owner)}"
    if before == after:
        return []
    return [Change("chmod", str(path), before, after, write if owner else partial(path.chmod, mode))]


def plan_link(path: Path, target: Path) -> list[Change]:
    found = os.readlink(path) if path.is_symlink() else ""
    if found == str(target):
        return []
    found = found or ("a file" if path.exists() else "")
    return [Change("link", str(path), found, str(target), partial(_link, path, str(target)))]


def plan_removal(paths: list[Path]) -> list[Change]:
    return [Change("remove", str(path), "file", "", path.unlink) for path in paths if os.path.lexists(path)]


def remove_if_empty(*directories: Path) -> None:
    for directory in directories:
        with contextlib.suppress(OSError):  # other parts of Nacre may have files there
            directory.rmdir()


def plan_files(machine: Machine, files: list[File]) -> list[Change]:
    changes = []
    for file in files:
        plan = plan_file(machine.path(file.path), file.text.encode(), file.mode, (file.user, file.group), file.shown)
        changes += [replace(change, subject=file.path) for change in plan]
    return changes


def plan_removals(machine: Machine, paths: list[str]) -> list[Change]:
    return [replace(change, subject=path) for path in paths for change in plan_removal([machine.path(path)])]
