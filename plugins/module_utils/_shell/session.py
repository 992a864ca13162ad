"""One user's view of one installation: everything that a command works with."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from .._resources.accounts import user_name
from .._resources.errors import BadInputError
from .described import Described, load_described
from .images import ImageStore
from .library import Library
from .records import Store
from .registry import Registry
from .settings import SETTINGS_FILE, load_settings

LAUNCHER = "bin/hvsh"


def say(message: str) -> None:
    """Print progress. Control characters are dropped, since guests and other users wrote some of the text."""
    print("".join(char for char in message if char.isprintable() or char == "\n"), file=sys.stderr, flush=True)


def running_release() -> str | None:
    """Return the zipapp that this code was loaded from, if it was."""
    archive: str | None = getattr(__spec__.loader, "archive", None)
    return archive


def find_prefix() -> Path:
    release = running_release()
    prefix = Path(release).parent.parent if release else Path(os.environ.get("HVSH_PREFIX", "/nonexistent"))
    if not (prefix / SETTINGS_FILE).is_file():
        raise BadInputError(
            "no site settings found: use the hvsh that the role nacre.hpc.hypervisor_shell installed, "
            "or set HVSH_PREFIX to its prefix"
        )
    return prefix.absolute()


class Session:
    def __init__(
        self, prefix: Path, guest_directory: Path | None = None, progress: Callable[[str], None] = say
    ) -> None:
        settings = load_settings(prefix)
        registry_directory = settings.registry_directory or str(prefix / "registry")
        self.settings = dataclasses.replace(settings, registry_directory=registry_directory)
        self.prefix = prefix
        self.launcher = prefix / LAUNCHER
        #: Jobs run this very file, whatever the launcher points at later.
        self.release = running_release() or os.path.realpath(self.launcher)
        self.manager = settings.manager()
        self.store = Store(guest_directory or settings.guest_directory_of(user_name()))
        self.registry = Registry(Path(registry_directory))
        self.library = Library(
            ImageStore(self.store.root / "images", settings.qemu_img),
            ImageStore(prefix / "images", settings.qemu_img, public=True),
            self.registry.images,
        )
        self.say = progress

    @cached_property
    def described(self) -> Described:
        return load_described(self.prefix)
