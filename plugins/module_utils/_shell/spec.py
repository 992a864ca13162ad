"""A complete request for a guest or a virtual cluster, resolved from its layers."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from .._resources.accounts import user_name
from .._resources.documents import build
from .._resources.errors import BadInputError
from .._resources.units import GIB, format_duration, format_size
from .layers import GROUP_KEYS, JOB_KEYS, MAX_FILE_BYTES, MAX_GUESTS, Layer
from .names import hostname_of

#: What is written to the disk or the seed, and so cannot change between starts.
FIXED_KEYS = ("user", "ssh_keys", "shares", "image", "disk", "count", "user_data")
# Each takes one of the machine's 30 PCI slots, and a guest's other devices take five.
_MAX_SHARES = 25
_ACCUMULATING_KEYS = ("user_data", "native", "ssh_keys", "shares", "where", "data")


@dataclass(frozen=True)
class Group:
    """Equal guests. Without groups in the request there is one, named ''."""

    name: str
    image: str
    cores: int = 1
    memory: int = GIB
    disk: int | None = None
    count: int = 1
    nodes: int | None = None
    user_data: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Guest:
    name: str
    hostname: str
    index: int
    group: Group
    host: str | None = None


@dataclass(frozen=True)
class Spec:
    name: str
    groups: list[Group]
    user: str
    walltime: int = 3600
    boot_timeout: int = 600
    queue: str | None = None
    account: str | None = None
    qos: str | None = None
    constraint: str | None = None
    where: list[str] = field(default_factory=list)
    data: list[str] = field(default_factory=list)
    #: The name and jurisdiction of each pinned data set that the guests have brought from another installation.
    pinned: list[list[str]] = field(default_factory=list)
    reservation: str | None = None
    native: list[str] = field(default_factory=list)
    ssh_keys: list[str] = field(default_factory=list)
    shares: list[list[str]] = field(default_factory=list)
    lifetime: int | None = None
    scavenger: bool = False
    #: Only a cloud's server has this list. These adapters are its whole network, and hvsh has no login there.
    macs: list[str] | None = None

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Spec:
        return build(cls, {**document, "groups": [build(Group, group) for group in document["groups"]]})

    @property
    def is_cluster(self) -> bool:
        return sum(group.count for group in self.groups) > 1

    @property
    def is_server(self) -> bool:
        return self.macs is not None

    @property
    def home(self) -> PurePosixPath:
        """The login's home in the guests."""
        return PurePosixPath("/root" if self.user == "root" else f"/home/{self.user}")

    def guests(self) -> list[Guest]:
        guests: list[Guest] = []
        for group in self.groups:
            for number in range(1, group.count + 1):
                name = "-".join(filter(None, (self.name, group.name, str(number) if group.count > 1 else "")))
                host = group.hosts[number - 1] if group.hosts else None
                guests.append(Guest(name, hostname_of(name), len(guests), group, host))
        return guests

    def hosts(self) -> list[str]:
        """Return the nodes that were asked for by name, each once."""
        return list(dict.fromkeys(host for group in self.groups for host in group.hosts))

    def changed(self, layer: Layer) -> Spec:
        """Return the spec with another size or other job options."""
        sizes = {key: value for key, value in layer.items() if key in GROUP_KEYS}
        options = {key: value for key, value in layer.items() if key in JOB_KEYS}
        if options.get("scavenger", self.scavenger) != self.scavenger:  # the other kind of queue is wanted
            options = {"queue": None, "lifetime": self.lifetime or None, **options}
        own = layer.get("groups", {})
        if unknown := own.keys() - {group.name for group in self.groups}:
            raise BadInputError(f"{self.name} has no group named {min(unknown)!r}")
        groups = [dataclasses.replace(group, **{**sizes, **own.get(group.name, {})}) for group in self.groups]
        return _checked(dataclasses.replace(self, groups=groups, **options))

    def fixed_differences(self, other: Spec) -> list[str]:
        """Name the keys in which `other` differs and that cannot change."""
        if [group.name for group in self.groups] != [group.name for group in other.groups]:
            return ["groups"]
        pairs: list[tuple[object, object]] = [(self, other), *zip(self.groups, other.groups)]
        return [key for key in FIXED_KEYS if any(getattr(a, key, None) != getattr(b, key, None) for a, b in pairs)]

    def describe(self) -> dict[str, Any]:
        """Spell the spec for people. User-data may hold secrets, so only its digest is shown."""
        import hashlib

        described = dataclasses.asdict(self)
        del described["name"], described["macs"]
        described["walltime"] = format_duration(self.walltime)
        described["boot_timeout"] = format_duration(self.boot_timeout)
        described["lifetime"] = format_duration(self.lifetime or 0)
        described["shares"] = [":".join(share) for share in self.shares]
        described["pinned"] = [" in ".join(pin) for pin in self.pinned]
        for group in described["groups"]:
            group["memory"] = format_size(group["memory"])
            group["disk"] = group["disk"] and format_size(group["disk"])
            group["user_data"] = [f"sha256:{hashlib.sha256(part.encode()).hexdigest()}" for part in group["user_data"]]
        return described


def _merge(layers: Sequence[Layer], keys: Mapping[str, Any]) -> Layer:
    merged: Layer = {}
    for layer in layers:
        for key, value in layer.items():
            if key in keys and value is not None:
                merged[key] = [*merged.get(key, ()), *value] if key in _ACCUMULATING_KEYS else value
    return merged


def _checked(spec: Spec) -> Spec:
    if (total := sum(group.count for group in spec.groups)) > MAX_GUESTS:
        raise BadInputError(f"{total} guests are more than the limit of {MAX_GUESTS} in one virtual cluster")
    for group in spec.groups:
        if group.nodes and group.nodes > group.count:
            raise BadInputError(f"{group.name or spec.name}: {group.count} guests cannot use {group.nodes} nodes")
        if spec.hosts() and len(group.hosts) != group.count:
            problem = f"expected a node in `hosts` for each of {group.count} guests, but found {len(group.hosts)}"
            raise BadInputError(f"{group.name or spec.name}: {problem}")
        if group.hosts and group.nodes not in (None, len(set(group.hosts))):
            raise BadInputError(
                f"{group.name or spec.name}: `hosts` does not name {group.nodes} nodes, as `nodes` says"
            )
        if sum(map(len, group.user_data)) > MAX_FILE_BYTES:
            raise BadInputError(f"{group.name or spec.name}: the user-data is larger than the limit of 1 MiB")
    if len(spec.shares) > _MAX_SHARES:
        raise BadInputError(f"{len(spec.shares)} shared directories are more than the limit of {_MAX_SHARES}")
    for directory, target in spec.shares:
        if (spec.home / ".ssh").is_relative_to(target) or PurePosixPath(target).is_relative_to(spec.home / ".ssh"):
            raise BadInputError(
                f"cannot mount {directory} at {target}: the guest would write its ssh keys into it. "
                f"Choose another place, as in {directory}:/host"
            )
    hostnames = [guest.hostname for guest in spec.guests()]
    if twice := next((name for name in hostnames if hostnames.count(name) > 1), None):
        raise BadInputError(f"two guests would be named {twice}: rename a group")
    return spec


def resolve(name: str, defaults: Layer, layers: Sequence[Layer], find_template: Callable[[str], Layer]) -> Spec:
    """Later layers override earlier ones, and add to their lists. Templates lie beneath all of them."""
    stack = list(layers)
    template = _merge([defaults, *layers], {"template": None}).get("template")
    seen: list[str] = []
    while template:
        if template in seen:
            raise BadInputError(f"templates extend each other in a circle: {' -> '.join([*seen, template])}")
        seen.append(template)
        stack.insert(0, find_template(template))
        template = stack[0].get("template")
    stack.insert(0, defaults)

    groups = []
    for group in dict.fromkeys(group for layer in stack for group in layer.get("groups", ())) or [""]:
        keys = _merge([part for layer in stack for part in (layer, layer.get("groups", {}).get(group, {}))], GROUP_KEYS)
        if not keys.get("image"):
            raise BadInputError(f"{group or name}: no image is given; `hvsh image list` shows the choice")
        groups.append(Group(group, **keys))
    # Directory services allow login names that a guest's useradd refuses.
    login = re.sub(r"^(?![A-Za-z_])", "u", re.sub(r"[^A-Za-z0-9_.-]", "_", user_name().split("@")[0]))[:32]
    return _checked(Spec(name, groups, **{"user": login, **_merge(stack, JOB_KEYS)}))
