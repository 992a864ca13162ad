"""The playbook's variables, checked."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils._managers.catalog import NODE_MANAGERS
from ...module_utils._resources import fields
from ...module_utils._resources.errors import BadInputError
from ...module_utils._resources.suggestions import nearest
from .._site.names import expand

#: Returns a variable's value, or None.
Variables = Callable[[str], Any]
NO_SYSTEM = "none"


def _file(value: Any) -> str:
    if not (path := Path(os.path.expanduser(fields.line(value))).absolute()).is_file():
        raise ValueError(f"expected a file of tasks, but there is no file {path}")
    return str(path)


def _words(value: Any) -> list[str]:
    return [word for item in fields.list_of(fields.line)(value) for word in re.split(r"[\s,]+", item) if word]


def _canary(value: Any) -> int | list[str]:
    items = fields.list_of(fields.line)(value)
    if len(items) == 1 and re.fullmatch(r"[-+0-9.% ]+", items[0]) and items[0].count(".") < 2:
        return int(fields.number(0, 100_000)(items[0]))
    return list(dict.fromkeys(expand(",".join(items))))


def _batch_size(value: Any) -> str:
    typed = fields.line(value).replace(" ", "")
    return f"{fields.number(1, 100)(typed[:-1])}%" if typed.endswith("%") else str(fields.number(1, 100_000)(typed))


def _reboot(value: Any) -> str:
    try:
        return "always" if fields.flag(value) else "never"
    except ValueError:
        return str(fields.choice("auto", "always", "never")(value))


_Schema = Mapping[str, tuple[fields.Parser, Any]]
_SETTINGS: _Schema = {
    # PBS keeps 79 bytes of a reason, and the name is in each.
    "name": (fields.matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,23}", "up to 24 letters, digits and _.-"), None),
    "roles": (_words, []),
    "tasks": (_file, None),
    "checks": (_file, None),
    "canary": (_canary, 1),
    "batch_size": (_batch_size, "10%"),
    "wait": (fields.duration("0s", "90d"), "24h"),
    "timeout": (fields.duration("1s", "1d"), "10m"),
    "reboot_timeout": (fields.duration("1s", "1d"), "30m"),
    "include_drained": (fields.flag, False),
}
_PER_HOST: _Schema = {
    "reboot": (_reboot, "auto"),
    "batch_system": (fields.choice(NO_SYSTEM, *(name for name in NODE_MANAGERS if name != "direct")), None),
    "batch_name": (fields.line, None),
    "batch_host": (fields.line, None),
    "shell_host": (fields.line, None),
}


@dataclass(frozen=True)
class Settings:
    """What holds for the whole run. Durations are in seconds."""

    name: str
    roles: list[str]
    tasks: str | None
    checks: str | None
    canary: int | list[str]
    batch_size: str
    wait: int
    timeout: int
    reboot_timeout: int
    include_drained: bool

    def hosts_per_batch(self, hosts: int) -> int:
        size = self.batch_size
        return max(1, hosts * int(size[:-1]) // 100) if size.endswith("%") else int(size)


@dataclass(frozen=True)
class HostSettings:
    reboot: str = "auto"
    batch_system: str | None = None
    batch_name: str | None = None
    batch_host: str | None = None
    shell_host: str | None = None


def _read(schema: _Schema, variables: Variables) -> dict[str, Any]:
    values = {}
    for key, (parser, default) in schema.items():
        if (value := variables(f"maintenance_{key}")) in (None, ""):
            value = default
        try:
            values[key] = None if value is None else parser(value)
        except ValueError as error:
            raise BadInputError(f"maintenance_{key}: {error}") from None
    return values


def read_settings(variables: Variables) -> Settings:
    settings = Settings(**_read(_SETTINGS, variables))
    if not settings.name:
        raise BadInputError("maintenance_name: give the change a name, by which a later run knows the finished hosts")
    return settings


def read_host_settings(variables: Variables) -> HostSettings:
    return HostSettings(**_read(_PER_HOST, variables))


def check_spelling(names: Iterable[str]) -> None:
    """A misspelt variable would leave its default in force, as a reboot that was not wanted. Others are the site's."""
    known = [*_SETTINGS, *_PER_HOST, "hosts"]
    for key in (name.removeprefix("maintenance_") for name in names if name.startswith("maintenance_")):
        if key not in known and (close := nearest(key, known, cutoff=0.75)):
            raise BadInputError(f"maintenance_{key}: unknown variable; did you mean maintenance_{close}?")
