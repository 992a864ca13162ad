"""What is asked of a submit host. Each outcome is data, so that a refusal is never taken for a lost answer."""

from __future__ import annotations

import contextlib
import os
import shutil
import socket
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from .._batch.options import commands_of
from .._batch.reading import take_reading
from .._managers.catalog import MANAGERS
from .._managers.interface import Manager
from .._resources.accounts import home_of, user_name
from .._resources.documents import create_file, encode, read_document, temporary_beside
from .._resources.errors import BadInputError, NacreError, RefusedError, UnknownError, explain
from .._shell.settings import SETTINGS_FILE, Settings, load_settings
from .desk import Desk


def _manager(system: str, batch_commands: object) -> Manager:
    """What the site told hvsh about its batch system holds for these jobs too."""
    if system not in MANAGERS:
        raise BadInputError(f"Nacre cannot submit to {system!r}")
    settings, hvsh = Settings(batch_system=system), shutil.which("hvsh")
    prefix = os.environ.get("HVSH_PREFIX") or (hvsh and Path(hvsh).resolve().parent.parent)
    if prefix and Path(prefix, SETTINGS_FILE).is_file():
        settings = stated if (stated := load_settings(Path(prefix))).batch_system == system else settings
    if batch_commands:
        replacements = commands_of({"batch_commands": batch_commands}).replacements
        settings = replace(settings, batch_commands={name: list(words) for name, words in replacements.items()})
    return settings.manager()


def _use_key(file: Path, holder: str) -> str:
    """Return who has the key. Of several rivals, one wins."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with temporary_beside(file) as draft, contextlib.suppress(FileExistsError):
        create_file(draft, encode({"holder": holder}))
        os.link(draft, file)
    return str(read_document(file).get("holder"))


def _perform(call: Mapping[str, Any], batch_commands: object) -> dict[str, Any]:
    if call["step"] == "identify":
        return {"user": user_name(), "home": home_of(user_name()), "host": socket.gethostname()}
    if call["step"] == "use key":
        return {"holder": _use_key(Path(call["file"]), call["holder"])}
    if call["step"] == "free key":
        Path(call["file"]).unlink(missing_ok=True)
        return {}
    manager = _manager(call["system"], batch_commands)
    if call["step"] != "read":
        return Desk(manager, Path(call["directory"])).answer(call["step"], call["arguments"])
    for program in manager.programs:
        if not shutil.which(manager.commands.argv(program)[0]):
            raise UnknownError(f"this host has no {program}")
    return asdict(take_reading("", manager.name, manager.commands))


def perform(call: Mapping[str, Any], batch_commands: object = None) -> dict[str, Any]:
    """Return what `_batch.steps.answer_of` reads."""
    try:
        return {"answer": _perform(call, batch_commands)}
    except (NacreError, OSError) as error:
        kind = next((each for each in (RefusedError, BadInputError) if isinstance(error, each)), UnknownError)
        return {"error": kind.__name__, "problem": explain(error)}
