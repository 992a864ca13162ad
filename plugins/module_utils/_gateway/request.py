"""The variables openstack_compute_batch_*, checked."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._compute_role.request import ROLE, private_key
from .._resources import fields
from .._resources.errors import BadInputError

PREFIX = f"{ROLE}_batch"
_NAME = fields.matching(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}", "a name of letters, digits and _.@-")
_USER = fields.matching(r"[A-Za-z0-9_][A-Za-z0-9_.@-]*", "a Unix user's name")
_PROJECT = fields.section({"user": _USER, "account": fields.line, "qos": fields.line, "domain": fields.line})


def _project(value: Any) -> dict[str, str]:
    project: dict[str, str] = _PROJECT(value)
    if "user" not in project:
        raise ValueError("expected a user")
    return project


def _host_keys(value: Any) -> list[str]:
    """Take lines of known_hosts, of ssh-keyscan or of a .pub file, and keep only their types and keys."""
    keys = []
    for line in "\n".join(fields.list_of(fields.text)(value)).lstrip("\ufeff").splitlines():
        if (line := line.strip()) and not line.startswith("#"):
            if not (found := re.match(r"(?:[^@\s]\S*\s+)?((?:ssh|ecdsa|sk)-\S+)\s+(AAAA[\w+/=]+)(?:\s|$)", line)):
                raise ValueError("expected public keys, such as `ssh-ed25519 AAAA...`, one a line")
            keys.append(f"{found[1]} {found[2]}")
    return keys


_PARSERS: dict[str, fields.Parser] = {
    "cluster": _NAME,
    "address": fields.matching(r"[A-Za-z0-9_:][A-Za-z0-9_.:-]*", "a host name or an address"),
    "port": fields.number(1, 65535),
    "host_keys": _host_keys,
    "key": private_key,
    "queues": fields.list_of(_NAME),
    "projects": fields.mapping_of(fields.line, _project),
    "walltime": fields.duration("5m", "365d"),
    "poll_interval": fields.duration("2s", "5m"),
}
KEYS = tuple(_PARSERS)


@dataclass(frozen=True)
class Request:
    cluster: str
    address: str
    port: int
    host_keys: list[str]
    key: str
    queues: list[str]
    #: By name or id.
    projects: dict[str, dict[str, str]]
    walltime: int
    poll_interval: int
    #: False for a Xen host.
    batch: bool


def _read(variables: Mapping[str, Any], key: str) -> Any:
    try:
        if variables.get(key) in (None, "") or not (value := _PARSERS[key](variables[key])):
            raise ValueError("a value is needed")
    except (ValueError, BadInputError) as error:
        raise BadInputError(f"{PREFIX}_{key}: {error}") from None
    return value


def read_request(variables: Mapping[str, Any], hypervisor: str) -> Request:
    request = Request(**{key: _read(variables, key) for key in KEYS}, batch=hypervisor == "batch")
    if request.batch and any(project["user"] == "root" for project in request.projects.values()):
        raise BadInputError(f"{PREFIX}_projects: tenants' jobs may not run as root")
    return request
