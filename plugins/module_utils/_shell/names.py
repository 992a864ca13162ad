"""Names of guests and images. A guest's name is free text; its host name is derived from it."""

from __future__ import annotations

import re

from .._resources import fields
from .._resources.errors import BadInputError

MAX_NAME_LENGTH = 40

catalog_name = fields.matching(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}", "up to 64 letters, digits and . _ + -")


def hostname_of(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def check_guest_name(name: str) -> None:
    if len(name) > MAX_NAME_LENGTH or not name.isprintable() or name != name.strip() or not hostname_of(name):
        raise BadInputError(
            f"bad name {name[:60]!r}: expected up to {MAX_NAME_LENGTH} printable characters, "
            "with at least one of a-z or 0-9, and no space at either end"
        )
    if hostname_of(name).isdigit() or hostname_of(name) == "localhost":
        raise BadInputError(f"bad name {name!r}: other programs would take it for an address")
