"""Reading Open vSwitch's ports and counters, through its own commands."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._managers.commands import CommandRunner
from .._resources.errors import RefusedError, UnknownError

#: Takes a program and its arguments, and returns its output.
Run = Callable[..., str]

_TIME_LIMIT = 3
_LISTING = (
    "--format=json -- --columns=name,ports list Bridge -- --columns=_uuid,interfaces list Port"
    " -- --columns=_uuid,name,type,ofport,link_speed,external_ids list Interface"
)
_LOST = re.compile(r"^\s+lookups: .* lost:(\d+)", re.M)
_TAKEN = re.compile(r"^\s+packets received: (\d+)", re.M)
_PORT = re.compile(
    r"^\s+port \d+: (\S+)(.*)\n"
    r"\s+RX packets:(\S+) .*\n"
    r"\s+TX packets:(\S+) errors:\S+ dropped:(\S+) .*\n"
    r"\s+collisions:.*\n"
    r"\s+RX bytes:(\S+).* TX bytes:(\S+)",
    re.M,
)


def run_tool(program: str, *arguments: str) -> str:
    try:
        reply = CommandRunner(timeout=_TIME_LIMIT).run(program, arguments, lambda _name: True)
    except RefusedError:
        raise UnknownError(f"cannot run {program}: is Open vSwitch installed?") from None
    if reply.status:
        raise UnknownError(f"{program} failed: {reply.complaint}")
    return reply.stdout


@dataclass(frozen=True, order=True)
class Port:
    name: str
    bridge: str
    #: OpenFlow's number for it on its bridge. It tells a port from an earlier one of the same name.
    number: int
    kind: str = field(default="", compare=False)
    #: Bits per second, or 0 where the device does not say.
    speed: int = field(default=0, compare=False)
    external_ids: Mapping[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Traffic:
    """As the switch sees it: what a guest sends comes in. That is counted before any limit."""

    packets_in: int
    packets_out: int
    dropped_out: int
    bytes_in: int
    bytes_out: int


@dataclass(frozen=True)
class Counters:
    ports: Mapping[str, Traffic]
    #: Packets that were lost on the way from a datapath to ovs-vswitchd.
    lost: int
    #: Packets that the userspace datapath took from its ports' queues. The kernel's has no such queues.
    taken: int | None


def _members(cell: Any) -> list[Any]:
    """OVSDB writes a set of one as that one."""
    return list(cell[1]) if isinstance(cell, list) and cell[0] == "set" else [cell]


def read_ports(run: Run) -> list[Port]:
    """Return the ports that work. Each member of a bond is one."""
    bridges, bundles, interfaces = (
        json.loads(line)["data"] for line in run("ovs-vsctl", *_LISTING.split()).split("\n")[:3]
    )
    inside = {uuid: _members(members) for (_, uuid), members in bundles}
    bridge_of = {
        uuid: name for name, members in bridges for _, bundle in _members(members) for _, uuid in inside[bundle]
    }
    return sorted(
        Port(name, bridge_of[uuid], number, kind, sum(_members(speed)), dict(external_ids))
        for (_, uuid), name, kind, number, speed, (_, external_ids) in interfaces
        if isinstance(number, int) and number > 0
    )


def _traffic(kind: str, counts: list[str]) -> Traffic:
    """The kernel counts its internal ports, such as a Neutron router's, from the host's side."""
    seen = Traffic(*(int(count) if count.isdecimal() else 0 for count in counts))
    if not kind.startswith(" (internal"):
        return seen
    return Traffic(seen.packets_out, seen.packets_in, 0, seen.bytes_out, seen.bytes_in)


def read_counters(run: Run) -> Counters:
    shown = run("ovs-appctl", "dpctl/show", "--statistics")
    in_kernel = "netdev@" not in shown or "system@" in shown
    return Counters(
        ports={name: _traffic(kind, counts) for name, kind, *counts in _PORT.findall(shown)},
        lost=sum(map(int, _LOST.findall(shown))),
        taken=None if in_kernel else sum(map(int, _TAKEN.findall(run("ovs-appctl", "dpif-netdev/pmd-stats-show")))),
    )
