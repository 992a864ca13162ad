"""The options of batch_state_info and reservation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._managers.commands import CommandRunner
from .._resources import fields
from .._resources.errors import BadInputError

STATE: dict[str, dict[str, Any]] = {
    "submit_host": {"type": "str"},
    "batch_system": {"type": "str"},
    "batch_commands": {"type": "dict"},
}
RESERVATION: dict[str, dict[str, Any]] = {
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "request": {"type": "raw"},
    "start": {"type": "str"},
    "user": {"type": "str"},
    "account": {"type": "str"},
    "submit_hosts": {"type": "list", "elements": "str"},
    "batch_commands": {"type": "dict"},
    "site": {"type": "str"},
    "at": {"type": "str"},
}


def commands_of(parameters: Mapping[str, Any]) -> CommandRunner:
    try:
        return CommandRunner(fields.mapping_of(fields.line, fields.list_of(fields.line))(parameters["batch_commands"]))
    except ValueError as error:
        raise BadInputError(f"batch_commands: {error}") from None
