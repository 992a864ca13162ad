"""The role's variables, checked."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._resources import fields
from .._resources.errors import BadInputError
from . import channels

ROLE = "drift_schedule"
SETTINGS_FILE = Path("/etc/nacre/drift-schedule.json")
SECRETS_FILE = Path("/etc/nacre/drift-notify.json")
PGP_KEY = "-----BEGIN PGP PUBLIC KEY BLOCK-----"

# These go into unit files, which expand % and $.
PLAIN_PATH = r"/[A-Za-z0-9_./+-]*"
_path = fields.matching(PLAIN_PATH, "an absolute path of letters, digits and _./+-")
_account = fields.matching(r"[A-Za-z0-9_][\w.@-]*", "the name of an account")
role_name = fields.matching(r"\w+(\.\w+)*|\w[\w-]*", "the name of a role")


def _optional(parser: fields.Parser) -> fields.Parser:
    return lambda value: "" if value in (None, "") else parser(value)


def _repository(value: Any) -> str:
    typed = value.strip() if isinstance(value, str) else ""
    if re.match(r"https?://[^/]*@|\w+://[^/@]*:[^/]*@", typed, re.IGNORECASE):
        raise ValueError("git would show this URL's login on its command line: use an ssh key or a credential helper")
    if not typed.isprintable() or not re.match(r"/|[^-/][^/]*:", typed):
        raise ValueError("expected the site repository's URL, or its absolute path on the control host")
    return typed


def _ref(wildcards: str, expected: str) -> fields.Parser:
    name = fields.matching(rf"(?!-|.*\.\.)[\w.+@/{wildcards}-]+", expected)

    def parse(value: Any) -> str:
        if isinstance(value, float):
            raise ValueError(f"put quotes around it, since YAML has read it as the number {value}")
        return str(name(value))

    return _optional(parse)


def _signer(value: Any) -> str:
    typed = fields.text(value).strip().replace("\r\n", "\n")
    if typed.startswith(PGP_KEY):
        return typed
    if "\n" not in typed and (found := re.search(r"\b((?:ssh|ecdsa|sk)-\S+)\s+(AAAA[\w+/=]+)", typed)):
        return f"{found[1]} {found[2]}"
    raise ValueError("expected one public key: a line from an ssh .pub file, or an armoured OpenPGP key")


def _within(value: Any) -> str:
    if Path(typed := fields.line(value or ".")).is_absolute() or ".." in Path(typed).parts:
        raise ValueError(f"expected a path within the repository, but found {typed!r}")
    return typed


def _roles(value: Any) -> list[str]:
    return [role_name(name) for name in re.findall(r"[^\s,]+", " ".join(fields.list_of(fields.line)(value)))]


_PARSERS: dict[str, fields.Parser] = {
    "repository": _repository,
    "branch": _ref("", "the name of a branch"),
    "tag": _ref("*", "the name of a tag, or a pattern such as release-*"),
    "signers": fields.list_of(_signer),
    "directory": _within,
    "arguments": fields.list_of(fields.line),
    "environment": fields.mapping_of(fields.matching("[A-Za-z_][A-Za-z0-9_]*", "a variable's name"), fields.line),
    "calendar": fields.matching(r"[\w*][\w *:,./~+-]*", "a calendar event of systemd, such as *-*-* 05:30"),
    "time_limit": fields.duration("5s", "2d"),
    "max_age": fields.duration("1m", "365d"),
    "keep": fields.duration("1d", "36500d"),
    "repair": _roles,
    "repair_limit": fields.number(1, 1000),
    "repair_any_cause": lambda value: fields.flag({"0": False, "1": True}.get(str(value), value)),
    "page": _optional(_path),
    "executable": _optional(_path),
    "user": _account,
    "group": _optional(_account),
    "history": _path,
    "metrics_directory": _optional(_path),
}
KEYS = (*_PARSERS, *channels.PARSERS)


@dataclass(frozen=True)
class Settings:
    repository: str
    branch: str
    tag: str
    signers: list[str]
    directory: str
    arguments: list[str]
    environment: dict[str, str]
    calendar: str
    time_limit: int
    max_age: int
    keep: int
    repair: list[str]
    repair_limit: int
    repair_any_cause: bool
    page: str
    executable: str
    user: str
    group: str
    history: str
    metrics_directory: str
    #: The file with the channels, if there are any.
    notify: str


def read_variables(variables: Mapping[str, Any]) -> tuple[Settings, channels.Channels]:
    try:
        values = {key: fields.parse_at(key, parser, variables.get(key)) for key, parser in _PARSERS.items()}
        told = channels.read_channels({key: variables.get(key) for key in channels.PARSERS})
    except fields.FieldError as error:
        raise BadInputError(f"{ROLE}_{error}") from None
    settings = Settings(**values, notify=str(SECRETS_FILE) if told else "")
    if bool(settings.branch) == bool(settings.tag):
        raise BadInputError(f"set either {ROLE}_branch or {ROLE}_tag, to say what the site is compared with")
    if settings.tag and not settings.signers:
        raise BadInputError(f"{ROLE}_tag needs {ROLE}_signers: the public keys that may sign it")
    return settings, told
