"""Where news of drift goes. The webhook's URL and the mail password never appear in a message or a repr."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from .._resources import fields

_THIS_HOST = ("localhost", "127.0.0.1", "::1")
_IMPLICIT_TLS_PORT = 465


def _secret(value: Any) -> str:
    if not isinstance(value, str) or not (value.isascii() and value.rstrip("\r\n").isprintable()):
        raise ValueError("expected one line of ASCII text; put quotes around it")
    return value.rstrip("\r\n")


def _url(value: Any) -> str:
    if not (url := value.strip() if isinstance(value, str) else "?"):
        return ""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch("[!-~]+", url):
        raise ValueError("expected a URL that starts with https:// or http://, in ASCII and without spaces")
    return url


def _server(value: Any) -> str:
    found = re.fullmatch(r"(?:[\w.-]+|\[[0-9A-Fa-f:]+\])(?::([0-9]{1,5}))?", typed := str(value).strip(), re.ASCII)
    if not found or not 0 < int(found[1] or 25) < 65536:
        # The value is not repeated, since it may be a URL with the password in it.
        raise ValueError("expected HOST or HOST:PORT")
    return typed


_address = fields.matching(r"[\w.%+=/'-]+@[\w.-]+", "a plain mail address, such as admins@example.org")


def _addresses(value: Any) -> list[str]:
    typed = " ".join(fields.list_of(fields.line)(value))
    return [_address(address) for address in re.findall(r"[^\s,;]+", typed)]


PARSERS: dict[str, fields.Parser] = {
    "webhook_url": _url,
    "mail_to": _addresses,
    "mail_from": lambda value: _address(value) if value else "",
    "smtp_host": _server,
    "smtp_tls": fields.choice("auto", "starttls", "implicit", "none"),
    "smtp_user": fields.matching("[ -~]*", "a user name in ASCII"),
    "smtp_password": _secret,
}


@dataclass(frozen=True)
class Channels:
    webhook_url: str = field(default="", repr=False)
    mail_to: list[str] = field(default_factory=list)
    mail_from: str = ""
    smtp_host: str = "localhost"
    smtp_tls: str = "auto"
    smtp_user: str = ""
    smtp_password: str = field(default="", repr=False)

    def __bool__(self) -> bool:
        return bool(self.webhook_url or self.mail_to)

    @property
    def server(self) -> tuple[str, int]:
        parts = urlsplit(f"//{self.smtp_host}")
        return str(parts.hostname), parts.port or (_IMPLICIT_TLS_PORT if self.smtp_tls == "implicit" else 25)

    @property
    def tls(self) -> str:
        host, port = self.server
        if self.smtp_tls != "auto":
            return self.smtp_tls
        return "implicit" if port == _IMPLICIT_TLS_PORT else "none" if host in _THIS_HOST else "starttls"


def read_channels(values: Mapping[str, Any]) -> Channels:
    """Raises FieldError."""
    channels = Channels(**fields.section(PARSERS)(values))
    if bool(channels.smtp_user) != bool(channels.smtp_password):
        missing = "smtp_password" if channels.smtp_user else "smtp_user"
        raise fields.FieldError((missing,), "missing; a login needs both a user and a password")
    if channels.smtp_password and channels.tls == "none" and channels.server[0] not in _THIS_HOST:
        raise fields.FieldError(("smtp_tls",), "with `none`, the password would cross the network unencrypted")
    return channels
