"""Users and their homes. A uid may have no entry: in a container, once deleted, or while a directory server is down."""

from __future__ import annotations

import os
import pwd
from pathlib import Path

from .errors import BadInputError, UnknownError


def user_name(uid: int | None = None) -> str:
    """The number stands in for a missing name."""
    uid = os.getuid() if uid is None else uid
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def account_name() -> str:
    """For a batch system, which would take a number for a user without jobs."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        raise UnknownError(f"uid {os.getuid()} has no name on this host: see `getent passwd {os.getuid()}`") from None


def login_name() -> str:
    """As the environment has it, for labels and defaults."""
    return os.environ.get("LOGNAME") or os.environ.get("USER") or user_name()


def home_of(user: str) -> str:
    """The account comes first, since sudo and jobs may leave another home in HOME."""
    try:
        return pwd.getpwnam(user).pw_dir
    except KeyError:
        if user == str(os.getuid()) and os.path.isabs(home := os.environ.get("HOME", "")):
            return home
        raise UnknownError(f"user {user} has no home on this host: see `getent passwd {user}`, or set HOME") from None


def expand_home(path: str | Path) -> Path:
    try:
        return Path(path).expanduser()
    except (RuntimeError, KeyError):  # the second until Python 3.10
        raise BadInputError(f"{path}: this host knows no home for {Path(path).parts[0]}; give the full path") from None
