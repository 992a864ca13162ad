"""The role's variables, checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._hardware.settings import Settings as Leniency
from .._managers.hostlists import expand
from .._node_check.settings import PROGRAM, Settings
from .._resources import fields
from .._resources.errors import BadInputError

ROLE = "node_check"


def _document(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or not value:
        raise ValueError("expected the node's document: use the inventory plugin nacre.hpc.site, or set it per host")
    if not isinstance(value.get("batch") or {}, Mapping):
        raise ValueError(f"batch: expected keys such as `system` and `name`, but found {value['batch']!r}")
    Leniency().over(value)
    return value


def _peers(value: Any) -> str:
    if ranges := ",".join(item.strip() for item in fields.line(value or "").split(",")):
        expand(ranges)
    return ranges


_PARSERS: dict[str, fields.Parser] = {
    # The path goes into unit files and slurm.conf, which have no common way of quoting.
    "prefix": fields.matching(r"/[A-Za-z0-9_./+-]*", "an absolute path of letters, digits and _./+-"),
    "expected": _document,
    "batch_commands": fields.mapping_of(fields.line, fields.list_of(fields.line)),
    "drain": fields.flag,
    "max_drained_percent": fields.number(1, 100),
    "peers": _peers,
    "clean_checks": fields.number(2, 1000),
    "time_limit": fields.duration("5s", "10m"),
    "timer": fields.flag,
    "interval": fields.duration("1s", "7d"),
}
KEYS = tuple(_PARSERS)


@dataclass(frozen=True)
class Request:
    prefix: Path
    settings: Settings
    timer: bool
    interval: int


def _read(variables: Mapping[str, Any], key: str) -> Any:
    try:
        return _PARSERS[key](variables.get(key))
    except (ValueError, BadInputError) as error:
        raise BadInputError(f"{ROLE}_{key}: {error}") from None


def read_prefix(variables: Mapping[str, Any]) -> Path:
    return Path(_read(variables, "prefix"))


def launcher(prefix: Path) -> Path:
    return prefix / "sbin" / PROGRAM


def read_request(variables: Mapping[str, Any], host: str) -> Request:
    """`host` is the node's name where its document gives none."""
    values = {key: _read(variables, key) for key in KEYS}
    document = values["document"] = values.pop("expected")
    batch = document.get("batch") or {}
    prefix, timer, interval = (values.pop(key) for key in ("prefix", "timer", "interval"))
    name = str(batch.get("name") or document.get("uid") or host)
    return Request(Path(prefix), Settings(batch_name=name, batch_system=batch.get("system"), **values), timer, interval)
