"""The role's variables, checked. No message repeats a secret."""

from __future__ import annotations

import ipaddress
import re
import ssl
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from .._resources import fields
from .._resources.errors import BadInputError

ROLE = "openstack_compute"
LIBVIRT = ("kvm", "qemu")
Settings = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Queue:
    """An address in oslo.messaging's form, which may list several brokers."""

    url: str
    brokers: list[tuple[str, int]]
    passwords: list[str]


def _secret(value: Any) -> str:
    # A vault file's last line end is no part of the secret.
    if isinstance(value, bool) or not isinstance(value, (str, int)) or not str(value).rstrip("\r\n").isprintable():
        raise ValueError("expected one line of text")
    return str(value).rstrip("\r\n")


def _queue(value: Any) -> Queue:
    url = _secret(value).strip()
    try:
        parts = urlsplit(url)
        brokers = [urlsplit(f"//{each}") for each in parts.netloc.split(",")]
        if parts.scheme != "rabbit" or not all(each.hostname and each.username and each.password for each in brokers):
            raise ValueError
        # 5672 is oslo.messaging's default even with TLS.
        addresses = [(str(each.hostname), each.port or 5672) for each in brokers]
    except ValueError:
        raise ValueError("expected rabbit://USER:PASSWORD@HOST:PORT/VHOST, with the password URL-encoded") from None
    return Queue(url, addresses, [form(str(each.password)) for each in brokers for form in (str, unquote)])


def _url(value: Any) -> str:
    parts = urlsplit(typed := fields.line(value))
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
        raise ValueError("expected https://HOST:PORT/PATH, without a user or password")
    return typed.rstrip("/")


def _auth_url(value: Any) -> str:
    return re.sub(r"(/v3)?$", "/v3", _url(value), count=1)


def _pem(value: Any) -> str:
    return "".join(f"{line.strip()}\n" for line in str(value).lstrip("\ufeff").strip().splitlines())


def _certificates(value: Any) -> str:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=_pem(value))
    except (ssl.SSLError, TypeError):
        raise ValueError("expected certificates as PEM text; for a file, use lookup('file', PATH)") from None
    return _pem(value)


def private_key(value: Any) -> str:
    if not re.match(r"-----BEGIN [A-Z ]*PRIVATE KEY-----\n", key := _pem(value)):
        raise ValueError("expected the text of an ssh private key")
    return key


def _option_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_option_value(item) for item in value]
    return value if value is None or isinstance(value, (bool, float)) else _secret(value)


def _section_name(value: Any) -> str:
    name: str = _NAME(value).lower()
    return "DEFAULT" if name == "default" else name


def _address(value: Any) -> str:
    return str(ipaddress.ip_address(fields.line(value)))


def _uuid(value: Any) -> str:
    return str(uuid.UUID(fields.line(value)))


def _pattern(value: Any) -> str:
    try:
        return re.compile(fields.line(value)).pattern
    except re.error as error:
        raise ValueError(f"expected a regular expression: {error}") from None


_NAME = fields.matching(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", "a name of letters, digits and _.-")
_SETTINGS = fields.mapping_of(_section_name, fields.mapping_of(_NAME, _option_value))
_REQUIRED: dict[str, fields.Parser] = {
    "state": fields.choice("present", "empty", "absent"),
    "hypervisor": fields.choice("auto", *LIBVIRT, "batch", "xen", "esxi"),
    "auth_url": _auth_url,
    "user": fields.line,
    "password": _secret,
    "project": fields.line,
    "domain": fields.line,
    "interface": fields.choice("internal", "public", "admin"),
    "transport_url": _queue,
    "api_tls": fields.flag,
    "transport_tls": fields.flag,
    "datapath": fields.choice("system", "netdev"),
    "cpu_model": _NAME,
    "migration_port": fields.number(1024, 65535),
    "timeout": fields.duration("5s", "1d"),
    "vcenter_port": fields.number(1, 65535),
}
_OPTIONAL: dict[str, fields.Parser] = {
    "region": fields.line,
    "neutron_transport_url": _queue,
    "ca_certificate": _certificates,
    "host": _NAME,
    "id": _uuid,
    "address": _address,
    "tunnel_address": _address,
    "bridge_mappings": fields.mapping_of(_NAME, _NAME),
    "migration_key": private_key,
    "vnc_url": _url,
    "nova_settings": _SETTINGS,
    "neutron_settings": _SETTINGS,
    "vcenter_host": fields.matching(r"[A-Za-z0-9_.:-]+", "a host name or an address"),
    "vcenter_user": fields.line,
    "vcenter_password": _secret,
    "vcenter_cluster": fields.line,
    "vcenter_datastores": _pattern,
    "vcenter_ca_certificate": _certificates,
}
KEYS = (*_REQUIRED, *_OPTIONAL)


@dataclass(frozen=True)
class Request:
    state: str
    hypervisor: str
    auth_url: str
    user: str
    password: str
    project: str
    domain: str
    interface: str
    transport_url: Queue
    api_tls: bool
    transport_tls: bool
    datapath: str
    cpu_model: str
    migration_port: int
    timeout: int
    region: str | None
    neutron_transport_url: Queue | None
    ca_certificate: str | None
    host: str | None
    id: str | None
    address: str | None
    tunnel_address: str | None
    bridge_mappings: dict[str, str] | None
    migration_key: str | None
    vnc_url: str | None
    nova_settings: Settings | None
    neutron_settings: Settings | None
    vcenter_host: str | None
    vcenter_port: int
    vcenter_user: str | None
    vcenter_password: str | None
    vcenter_cluster: str | None
    vcenter_datastores: str | None
    vcenter_ca_certificate: str | None

    @property
    def neutron_queue(self) -> Queue:
        return self.neutron_transport_url or self.transport_url

    def without_secrets(self, text: str) -> str:
        """For what other programs say."""
        secrets = {self.password, self.vcenter_password, *self.transport_url.passwords, *self.neutron_queue.passwords}
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", "********", text)
        return text


def _read(variables: Mapping[str, Any], key: str) -> Any:
    try:
        if variables.get(key) not in (None, ""):
            return {**_REQUIRED, **_OPTIONAL}[key](variables[key])
        if key in _REQUIRED:
            raise ValueError("a value is needed")
    except (ValueError, BadInputError) as error:
        raise BadInputError(f"{ROLE}_{key}: {error}") from None
    return None


def read_request(variables: Mapping[str, Any]) -> Request:
    return Request(**{key: _read(variables, key) for key in KEYS})
