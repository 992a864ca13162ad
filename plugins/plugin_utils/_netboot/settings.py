"""The role's variables, checked."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from netaddr import EUI, INET_PTON, AddrFormatError, IPAddress, IPNetwork, mac_unix_expanded

from ...module_utils._resources import fields
from ...module_utils._resources.errors import BadInputError

ROLE = "netboot"
DHCP, DNS, INSTALL = "dhcp", "dns", "install"
_LABEL = r"[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
HOST_NAME = rf"{_LABEL}(\.{_LABEL})*"


@dataclass(frozen=True)
class Network:
    block: IPNetwork
    gateway: IPAddress | None


@dataclass(frozen=True)
class Settings:
    services: list[str]
    networks: list[Network]
    address: IPAddress | None
    port: int
    domain: str
    name_servers: list[IPAddress]
    forwarders: list[IPAddress]
    hosts: list[dict[str, Any]]
    user: str
    ssh_keys: list[str]
    release: str
    apt_sources: list[str]
    system_packages: list[str]
    config_space: str


def ip_address(value: Any) -> IPAddress:
    try:
        return IPAddress(fields.line(value), 4, INET_PTON)
    except AddrFormatError:
        raise ValueError(f"expected an IPv4 address, but found {value!r}") from None


def mac_address(value: Any) -> str:
    # YAML reads 10:20:30:40:50:59 as a number, which EUI would take for another address.
    if not isinstance(value, str):
        raise ValueError(f"expected a MAC address in quotes, but found {value!r}")
    digits = re.sub("[:.-]", "", value.strip())
    if not re.fullmatch("[0-9A-Fa-f]{12}", digits):
        raise ValueError(f"expected a MAC address, but found {value!r}")
    return str(EUI(digits, dialect=mac_unix_expanded))


def _block(value: Any) -> IPNetwork:
    typed = fields.matching(r"[0-9.]+/[0-9.]+", "a network such as 10.0.0.0/16")(value)
    try:
        block = IPNetwork(typed, version=4)
    except AddrFormatError:
        raise ValueError(f"expected a network such as 10.0.0.0/16, but found {typed!r}") from None
    if block.ip != block.network:
        raise ValueError(f"{typed} is an address; its network is {block.cidr}")
    return block


def _keys(value: Any, schema: Mapping[str, fields.Parser], *needed: str) -> dict[str, Any]:
    found: dict[str, Any] = fields.section(schema)(value)
    if missing := [key for key in needed if key not in found]:
        raise ValueError(f"expected the key `{missing[0]}`")
    return found


def _network(value: Any) -> Network:
    schema: dict[str, fields.Parser] = {"network": _block, "gateway": ip_address}
    found = _keys({"network": value} if isinstance(value, str) else value, schema, "network")
    if "gateway" in found and found["gateway"] not in found["network"]:
        raise ValueError(f"the gateway {found['gateway']} is outside {found['network']}")
    return Network(found["network"], found.get("gateway"))


def _networks(value: Any) -> list[Network]:
    if not (networks := fields.list_of(_network)(value)):
        raise ValueError("expected at least one, such as {network: 10.0.0.0/16, gateway: 10.0.0.1}")
    for lower, upper in pairwise(sorted(network.block for network in networks)):
        if upper.first <= lower.last:
            raise ValueError(f"{lower} and {upper} overlap")
    return list(networks)


def _host(value: Any) -> dict[str, Any]:
    schema = {"name": fields.matching(HOST_NAME, "a host name"), "ip": ip_address, "mac": mac_address}
    return _keys(value, schema, "name", "ip")


def _domain(value: Any) -> str:
    return str(fields.matching(f"({HOST_NAME})?", "a domain")(fields.line(value or "").strip("."))).lower()


_PARSERS: dict[str, fields.Parser] = {
    "services": fields.list_of(fields.choice(DHCP, DNS, INSTALL)),
    "networks": _networks,
    "address": lambda value: ip_address(value) if value else None,
    "port": fields.number(1024, 65535),
    "domain": _domain,
    "name_servers": fields.list_of(ip_address),
    "forwarders": fields.list_of(ip_address),
    "hosts": fields.list_of(_host),
    "user": fields.matching(r"[a-z_][a-z0-9_-]{0,31}", "a user name"),
    "ssh_keys": fields.list_of(fields.matching(r"(.+ )?(ssh|ecdsa|sk)-\S+ AAAA\S+( .*)?", "a public ssh key")),
    "release": fields.matching(r"[a-z]+", "a Debian release, such as trixie"),
    "apt_sources": fields.list_of(fields.matching(r"deb\s.+", "a line of sources.list")),
    "system_packages": fields.list_of(fields.matching(r"[a-z0-9][a-z0-9.+-]+", "a package's name")),
    "config_space": lambda value: fields.line(value or ""),
}
KEYS = tuple(_PARSERS)


def read_settings(variables: Mapping[str, Any]) -> Settings:
    try:
        values = {key: fields.parse_at(f"{ROLE}_{key}", parser, variables.get(key)) for key, parser in _PARSERS.items()}
    except ValueError as error:
        raise BadInputError(str(error)) from None
    if INSTALL in values["services"] and not values["ssh_keys"]:
        raise BadInputError(f"{ROLE}_ssh_keys: expected a public ssh key, or nobody could log in to a new system")
    if INSTALL in values["services"] and DNS not in values["services"] and not values["name_servers"]:
        raise BadInputError(f"{ROLE}_name_servers: expected an address for new systems, since this host serves no DNS")
    return Settings(**values)
