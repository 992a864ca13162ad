"""The keys with which guests are requested. Site defaults, templates, files and flags are layers of them."""

from __future__ import annotations

import os
import shlex
from typing import Any

from .._managers.hostlists import expand
from .._resources import fields
from .names import catalog_name

MAX_GUESTS = 256
MAX_FILE_BYTES = 1 << 20
_MAX_NATIVE = 100_000  # shlex takes the square of a word's length
# The beginnings by which cloud-init knows a part, in any letter case.
_PART_KINDS = ("#!", "#cloud-config", "#cloud-boothook", "#include", "#part-handler", "## template: jinja")

Layer = dict[str, Any]


def _user_data(value: Any) -> str:
    if isinstance(value, dict):
        raise ValueError("expected text: write `user_data: |`, then #cloud-config and your keys, indented")
    content = fields.text(value).replace("\r\n", "\n").lstrip()
    if not (content.lower().startswith(_PART_KINDS) or content.startswith(("Content-Type:", "MIME-Version:"))):
        raise ValueError("expected user-data that begins with #cloud-config or #!; cloud-init ignores anything else")
    return content


def _share(value: Any) -> list[str]:
    """Read `HOST_DIRECTORY[:/GUEST_DIRECTORY]`."""
    typed = fields.line(value)
    host, separator, guest = typed.rpartition(":/")
    host = os.path.abspath(os.path.expanduser(host if separator else typed))
    return [host, os.path.normpath("/" + guest.lstrip("/")) if separator else host]


def _native(value: Any) -> list[str]:
    """Take a list as words, and split one text as a shell would."""
    if isinstance(value, str) and len(value) > _MAX_NATIVE:
        raise ValueError(f"longer than the limit of {_MAX_NATIVE} characters")
    words: list[str] = fields.list_of(fields.line)(
        value if isinstance(value, list) else shlex.split(fields.text(value))
    )
    return words


def _words(parser: fields.Parser) -> fields.Parser:
    """Accept a list, or text with commas. Empty text gives an empty list, which clears the key at a restart."""

    def parse(value: Any) -> list[str]:
        words = (word.strip() for text in fields.list_of(fields.line)(value) for word in text.split(","))
        joined = ",".join(filter(None, words))
        return list(parser(joined)) if joined else []

    return parse


def _hosts(text: str) -> list[str]:
    if len(hosts := expand(text)) > MAX_GUESTS:
        raise ValueError(f"expected at most {MAX_GUESTS} nodes, one for each guest")
    return list(map(fields.matching(r"(?a)\w[\w.-]*", "a node's name"), hosts))


def _conditions(value: Any) -> list[str]:
    return [text.strip() for text in fields.list_of(fields.text)(value) if text.strip()]


def _no_devices(value: Any) -> None:
    if fields.line(value) != "0":
        raise ValueError("the guest would not receive a GPU: passing a device into a guest needs root on the node")


#: Keys that a group of guests may set for itself.
GROUP_KEYS: dict[str, fields.Parser] = {
    "image": fields.line,
    "cores": fields.number(1, 255),
    "memory": fields.size("64M", "16T"),
    "disk": fields.size("1M", "64T"),
    "count": fields.number(1, MAX_GUESTS),
    "nodes": fields.number(1, MAX_GUESTS),
    "hosts": _words(_hosts),
    "user_data": fields.list_of(_user_data),
    "user_data_file": fields.list_of(fields.line),
    "gpus": _no_devices,
}
#: Keys that hold for the whole job.
JOB_KEYS: dict[str, fields.Parser] = {
    "walltime": fields.duration("1s", "365d"),
    "lifetime": fields.duration("0s", "3650d"),
    "scavenger": fields.flag,
    "boot_timeout": fields.duration("1s", "1d"),
    "queue": fields.line,
    "account": fields.line,
    "qos": fields.line,
    "constraint": fields.line,
    "where": _conditions,
    "data": _words(lambda text: text.split(",")),
    "reservation": fields.line,
    "native": _native,
    "user": fields.matching(r"[A-Za-z_][A-Za-z0-9_.-]{0,31}", "a login name"),
    "ssh_keys": fields.list_of(fields.matching(r"(ssh|ecdsa|sk)-\S+ [A-Za-z0-9+/=]+( .*)?", "an OpenSSH public key")),
    "shares": fields.list_of(_share),
}
_group_name = fields.matching(r"[A-Za-z]([A-Za-z0-9_-]{0,14}[A-Za-z0-9])?", "up to 16 letters, digits, - and _")

parse_layer: fields.Parser = fields.section(
    {
        "version": fields.number(1, 1),
        "template": catalog_name,
        **GROUP_KEYS,
        **JOB_KEYS,
        "groups": fields.mapping_of(_group_name, fields.section(GROUP_KEYS)),
    }
)
