"""One request and one reply, each a line of JSON. Bytes may follow either."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..._resources import fields
from ..._resources.accounts import user_name
from ..._resources.documents import FORMAT
from ..._resources.errors import BadInputError, NacreError, RefusedError, explain
from ..names import catalog_name
from ..session import Session, find_prefix
from ..settings import load_settings
from . import cache, capacity, exporting, linking, servers
from .exchange import Exchange, NoSuchImageError, NoSuchServerError

_MAX_REQUEST = 1 << 16
_SERVER = {"server": fields.matching(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "a UUID in lower case")}
_SECONDS = fields.number(0, 86400)


class _Operation(NamedTuple):
    work: Callable[[Exchange], None]
    required: Mapping[str, fields.Parser] = {}
    optional: Mapping[str, fields.Parser] = {}


_OPERATIONS = {
    "capacity": _Operation(capacity.report),
    "has_image": _Operation(cache.has_image, {"image": cache.checksum}),
    "put_image": _Operation(cache.put_image, {"image": cache.checksum}),
    "list": _Operation(servers.list_all),
    "show": _Operation(servers.show, _SERVER, {"wait": _SECONDS}),
    "create": _Operation(servers.create, {**_SERVER, **servers.REQUIRED}, {**servers.OPTIONAL, "wait": _SECONDS}),
    "start": _Operation(servers.start, _SERVER, {"wait": _SECONDS}),
    "stop": _Operation(servers.stop, {**_SERVER, "timeout": _SECONDS}),
    "reboot": _Operation(servers.reboot, {**_SERVER, "timeout": _SECONDS}),
    "remove": _Operation(servers.remove, _SERVER),
    "console_log": _Operation(exporting.console_log, {**_SERVER, "limit": fields.number(1, 1 << 30)}),
    "export_disk": _Operation(exporting.export_disk, _SERVER),
    "link": _Operation(linking.link, {**_SERVER, "mac": servers.mac}),
}


def _read_request(line: bytes) -> tuple[_Operation, dict[str, Any]]:
    try:
        request = dict(json.loads(line))
        version, name = request.pop("version"), request.pop("operation")
    except (ValueError, TypeError, KeyError, RecursionError):
        raise BadInputError("expected one line of JSON, within 64 KiB, with a version and an operation") from None
    if version != FORMAT:
        raise RefusedError(f"this hvsh takes requests of version {FORMAT}: give the gateway and it the same release")
    try:
        operation = _OPERATIONS[fields.parse_at("operation", fields.choice(*_OPERATIONS), name)]
        request = fields.section({**operation.required, **operation.optional})(request)
    except fields.FieldError as error:
        raise BadInputError(str(error)) from None
    if missing := [key for key in operation.required if key not in request]:
        raise BadInputError(f"{name} needs {', '.join(missing)}")
    return operation, request


def _session(arguments: list[str]) -> Session:
    """Each gateway has a store of its own, so it sees neither the user's guests nor another cloud's servers."""
    try:
        (gateway,) = map(catalog_name, arguments)
    except ValueError:
        raise BadInputError("the key's command must be `hvsh _serve NAME`, with a name for the gateway") from None
    prefix = find_prefix()
    return Session(prefix, load_settings(prefix).guest_directory_of(user_name()) / "servers" / gateway)


def _kind(error: Exception) -> str:
    kinds = {
        NoSuchServerError: "no server",
        NoSuchImageError: "no image",
        BadInputError: "bad input",
        RefusedError: "refused",
    }
    is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return next((name for kind, name in kinds.items() if isinstance(error, kind)), "refused" if is_full else "unknown")


def main(arguments: list[str]) -> int:
    os.umask(0o077)
    exchange = Exchange()
    try:
        operation, exchange.request = _read_request(exchange.reader.readline(_MAX_REQUEST))
        exchange.session = _session(arguments)
        try:
            operation.work(exchange)
        except (NacreError, OSError):
            if operation.work not in (servers.create, servers.stop, servers.remove) and "server" in exchange.request:
                exchange.record()  # it may have been removed meanwhile
            raise
    except (NacreError, OSError) as error:
        if exchange.has_replied:
            raise
        exchange.reply(error=_kind(error), text=explain(error))
    return 0
