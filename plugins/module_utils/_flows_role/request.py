"""The role's variables, checked."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._flows.settings import PERCENTAGES, PROGRAM, Settings, parse_settings
from .._resources import fields
from .._resources.errors import BadInputError

ROLE = "flow_control"
METRICS_NAME = "nacre_flows.prom"
_SETTINGS = tuple(each.name for each in dataclasses.fields(Settings) if each.name not in ("metrics_file", *PERCENTAGES))
KEYS = (*_SETTINGS, *(f"{key}_percent" for key in PERCENTAGES), "metrics_directory", "prefix")

# The path goes into a unit file.
_PREFIX = fields.matching(r"/[A-Za-z0-9_./+-]*", "an absolute path of letters, digits and _./+-")
_DIRECTORY = fields.matching(r"(/.*)?", "an absolute path, or nothing")
_DURATIONS = {"interval": fields.duration("1s", "1m"), "hold": fields.duration("1s", "1h")}
#: ethtool and Neutron print rates as bare numbers of Mb/s and kb/s.
_LOWEST_BARE_RATE = 10**6
#: YAML reads 52:54:00:12:34:56 as a number in base 60.
_LOWEST_MAC_AS_NUMBER = 60**5


def _refusal(error: fields.FieldError) -> BadInputError:
    return BadInputError(f"{ROLE}_{error}")


def read_prefix(variables: Mapping[str, Any]) -> Path:
    try:
        return Path(fields.parse_at("prefix", _PREFIX, variables.get("prefix")))
    except fields.FieldError as error:
        raise _refusal(error) from None


def launcher(prefix: Path) -> Path:
    return prefix / "sbin" / PROGRAM


def _check_unit(value: Any) -> None:
    if (typed := str(value).strip()).isdecimal() and int(typed) < _LOWEST_BARE_RATE:
        raise ValueError(f"{typed} has no unit; write one, as in {typed} Mb/s")


def _check_port(key: str) -> str:
    if key.isdecimal() and int(key) >= _LOWEST_MAC_AS_NUMBER:
        raise ValueError("YAML has read a MAC address as this number; put the address in quotes")
    return key


def read_settings(variables: Mapping[str, Any]) -> Settings:
    try:
        directory = fields.parse_at("metrics_directory", _DIRECTORY, variables.get("metrics_directory") or "")
        given = {key: variables[key] for key in _SETTINGS if variables.get(key) not in (None, "")}
        fields.parse_at("link_rate", _check_unit, given.get("link_rate"))
        fields.parse_at("floors", fields.mapping_of(_check_port, _check_unit), given.get("floors"))
        given |= {key: fields.parse_at(key, parse, given[key]) for key, parse in _DURATIONS.items() if key in given}
        for key, parse in PERCENTAGES.items():
            if (typed := variables.get(f"{key}_percent")) not in (None, ""):
                given[key] = fields.parse_at(f"{key}_percent", parse, typed)
        return parse_settings({**given, "metrics_file": str(Path(directory, METRICS_NAME)) if directory else None})
    except fields.FieldError as error:
        raise _refusal(error) from None
