"""The role's variables, checked."""

from __future__ import annotations

import base64
import binascii
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._resources.errors import BadInputError
from .._resources.fields import duration

_LOGIN = re.compile(r"[a-z_][A-Za-z0-9_.-]{0,31}")
_KEY = re.compile(r"(?:^|\s)((?:ssh|ecdsa|sk)-[\w@.-]+)\s+(AAAA[A-Za-z0-9+/=]+)(?:\s|$)")
#: How many fields a key's data has, its type included.
_FIELDS = {
    "ssh-ed25519": 2,
    "ssh-rsa": 3,
    "ecdsa-sha2-nistp256": 3,
    "ecdsa-sha2-nistp384": 3,
    "ecdsa-sha2-nistp521": 3,
    "sk-ssh-ed25519@openssh.com": 3,
    "sk-ecdsa-sha2-nistp256@openssh.com": 4,
}
_NOT_SETTINGS = ("match", "include", "usepam")
_UNDO_TIMEOUT = duration("1s", "1d")


@dataclass(frozen=True)
class Administrator:
    name: str
    keys: tuple[str, ...]
    present: bool
    local: bool
    uid: int | None
    home: str | None


@dataclass(frozen=True)
class Request:
    administrators: tuple[Administrator, ...]
    sudo_rules: tuple[str, ...]
    #: Pairs of keyword and value, in order.
    sshd: tuple[tuple[str, str], ...]
    time_servers: tuple[str, ...]
    packages: tuple[str, ...]
    absent_packages: tuple[str, ...]

    @property
    def team(self) -> list[Administrator]:
        return [each for each in self.administrators if each.present]


def _is_public_key(line: str) -> bool:
    """A key that lost its end in pasting still looks right, so its fields are counted."""
    if not (match := _KEY.search(line)):
        return False
    try:
        data = base64.b64decode(match[2], validate=True)
    except binascii.Error:
        return False
    fields, position = [], 0
    while position < len(data):
        start = position + 4
        position = start + int.from_bytes(data[start - 4 : start], "big")
        fields.append(data[start:position])
    return position == len(data) and len(fields) == _FIELDS.get(match[1]) and fields[0] == match[1].encode()


def _keys(name: str, given: object) -> tuple[str, ...]:
    texts = given if isinstance(given, list) else [given]
    lines = [line.strip() for text in texts for line in str(text or "").lstrip("\ufeff").splitlines()]
    keys = [line for line in lines if line and not line.startswith("#")]
    for number, key in enumerate(keys, 1):
        if not _is_public_key(key):  # never quoted: it may be a private key
            raise BadInputError(
                f"baseline_administrators: key {number} of {name} is not a whole public key;"
                " expected one line of a .pub file, such as 'ssh-ed25519 AAAA... comment'"
            )
    if not keys:
        raise BadInputError(f"baseline_administrators: {name} has no key, and so could not log in")
    return tuple(dict.fromkeys(keys))


def _administrators(entries: Iterable[Mapping[str, Any]]) -> Iterator[Administrator]:
    seen = set()
    for entry in entries:
        name, present = entry["name"].strip(), entry["state"] == "present"
        if not _LOGIN.fullmatch(name):
            raise BadInputError(f"baseline_administrators: {name!r} is not a login name, such as jdoe")
        if name in seen:
            raise BadInputError(f"baseline_administrators: {name} is listed twice")
        seen.add(name)
        keys = _keys(name, entry["ssh_keys"]) if present else ()
        yield Administrator(name, keys, present, entry["local"], entry["uid"], entry["home"])


def _line(variable: str, value: object) -> str:
    text = str(value).strip()
    if value is None or not text or not text.replace("\t", " ").isprintable():
        raise BadInputError(f"{variable}: expected one line of text, but found {value!r}")
    return text


def _sshd(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for keyword, values in settings.items():
        if not re.fullmatch(r"[A-Za-z0-9]+", keyword) or keyword.lower() in _NOT_SETTINGS:
            raise BadInputError(f"baseline_sshd: expected a keyword other than Match, Include and UsePAM: {keyword!r}")
        for value in values if isinstance(values, list) else [values]:
            # YAML reads a bare yes or no as a flag.
            word = ("yes" if value else "no") if isinstance(value, bool) else value
            yield keyword, _line(f"baseline_sshd.{keyword}", word)


def _words(variable: str, values: Iterable[object]) -> tuple[str, ...]:
    words = tuple(dict.fromkeys(_line(variable, value) for value in values))
    if wrong := [word for word in words if word.startswith("-") or (" " in word and not word.startswith("@"))]:
        raise BadInputError(f"{variable}: expected one name in each item, but found {wrong[0]!r}")
    return words


def read_undo_timeout(typed: str) -> int:
    try:
        return int(_UNDO_TIMEOUT(typed))
    except ValueError as error:
        raise BadInputError(f"baseline_undo_timeout: {error}") from None


def read_request(variables: Mapping[str, Any]) -> Request:
    return Request(
        tuple(_administrators(variables["administrators"])),
        tuple(_line("baseline_sudo_rules", rule) for rule in variables["sudo_rules"]),
        tuple(_sshd(variables["sshd"])),
        *(_words(f"baseline_{key}", variables[key]) for key in ("time_servers", "packages", "absent_packages")),
    )
