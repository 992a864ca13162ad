"""Releases of hvsh, side by side behind one link."""

from __future__ import annotations

import io
import os
import zipfile
from functools import partial
from pathlib import Path

from .._host.builds import Build
from .._host.changes import Change
from .._resources.documents import create_file, temporary_beside
from .._resources.errors import BadInputError, RefusedError, explain
from .._shell.programs import run_program
from .._shell.registry import Registry
from .layout import Layout, Manifest
from .request import ROLE

_MODE = 0o755


def _is_sound(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (OSError, zipfile.BadZipFile):
        return False


def _sources(content: bytes) -> tuple[bytes, dict[str, int]]:
    """The interpreter's line and each file's checksum, without the bytecode that installing adds."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {each.filename: each.CRC for each in archive.infolist() if not each.filename.endswith(".pyc")}
    return content.partition(b"\n")[0], files


class Releases:
    def __init__(self, layout: Layout) -> None:
        self.directory = layout.releases
        self.launcher = layout.launcher

    def installed(self) -> list[str]:
        return sorted(path.name for path in self.directory.glob("hvsh-*.pyz"))

    def current(self) -> str | None:
        name = os.path.basename(os.readlink(self.launcher)) if self.launcher.is_symlink() else None
        return name if name in self.installed() else None

    def choose(self, wanted: str, built: str, manifest: Manifest | None) -> str:
        """Return the file name of the release that `wanted` stands for."""
        if wanted == "previous":
            if not (manifest and manifest.previous):
                raise RefusedError(f"{ROLE}_release is previous, but no release has been replaced here yet")
            wanted = manifest.previous
        name = built if wanted == "latest" else f"{wanted.removesuffix('.pyz')}.pyz"
        if name != built and name not in self.installed():
            known = ", ".join(["latest", "previous", *(Path(name).stem for name in self.installed())])
            raise BadInputError(f"{ROLE}_release: {wanted!r} is not installed; expected one of: {known}")
        if name != built and not _is_sound(self.directory / name):
            raise RefusedError(f"{self.directory / name} is damaged: choose another {ROLE}_release")
        return name

    def plan_file(self, name: str, build: Build) -> list[Change]:
        path = self.directory / name
        if name == build.file_name and not _is_sound(path):
            verb, before = ("repair", "damaged") if path.exists() else ("install", "")
            return [Change(verb, str(path), before, "release", partial(self._install, build))]
        if name == build.file_name and _sources(path.read_bytes()) != _sources(build.content):
            return [Change("repair", str(path), "altered", "release", partial(self._install, build))]
        if (mode := path.stat().st_mode & 0o777) != _MODE:
            return [Change("chmod", str(path), f"{mode:04o}", f"{_MODE:04o}", partial(path.chmod, _MODE))]
        return []

    def plan_link(self, name: str) -> list[Change]:
        target = os.path.relpath(self.directory / name, self.launcher.parent)
        found = os.readlink(self.launcher) if self.launcher.is_symlink() else ""
        if found == target:
            return []
        found = found or ("a file" if self.launcher.exists() else "")
        return [Change("link", str(self.launcher), found, target, partial(self._link, target))]

    def plan_collection(self, kept: set[str | None], registry: Registry) -> list[Change]:
        unused = set(self.installed()) - kept - registry.releases_in_use()
        return [
            Change("remove", str(self.directory / name), "release", "", partial(self._remove, name, registry))
            for name in sorted(unused)
        ]

    def _install(self, build: Build) -> None:
        path = self.directory / build.file_name
        with temporary_beside(path) as compiler, temporary_beside(path) as compiled:
            for copy in (compiler, compiled):
                create_file(copy, build.content, _MODE)
            try:
                run_program(compiler, "_compile", compiled)
            except RefusedError as error:
                raise RefusedError(
                    f"the new release does not run from {self.directory}; is it mounted noexec? {explain(error)}"
                ) from None
            compiled.replace(path)

    def _link(self, target: str) -> None:
        with temporary_beside(self.launcher) as link:
            link.symlink_to(target)
            link.replace(self.launcher)

    def _remove(self, name: str, registry: Registry) -> None:
        if name not in registry.releases_in_use():  # copying images may have taken minutes since the plan
            (self.directory / name).unlink()
