"""What an administrator's commands need of nodes. Each check changes one spare node, and puts it back as it was."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import time

from ..._managers.catalog import node_manager
from ..._managers.commands import CommandRunner
from ..._managers.interface import LackingError
from ..._managers.state_catalog import reservation_manager, state_reader
from ..._managers.state_interface import Booking
from ..._resources.accounts import user_name
from ..._resources.documents import random_token
from ..._resources.errors import RefusedError
from .checking import Check, eventually, require
from .trials import PATIENCE

_REASON = "hvsh doctor: a test, for 1 minute"


class NodeChecks:
    def __init__(self, system: str, commands: CommandRunner, node: str) -> None:
        self.node = node
        self.nodes, self.state = node_manager(system, commands), state_reader(system, commands)
        self.bookings = reservation_manager(system, commands)

    def checks(self) -> dict[str, Check]:
        return {"drain": self.drain, "features": self.features, "reservation": self.reservation}

    def drain(self) -> str:
        before = self.nodes.node(self.node)
        if before.drained or before.reason:
            raise LackingError(f"{self.node} is out of service, and is left as it is")
        try:
            self.nodes.drain(self.node, _REASON)
            require(
                eventually(lambda: self.nodes.node(self.node).drained, PATIENCE), "the node does not show as drained"
            )
            reason = self.nodes.node(self.node).reason
            loads = {node.name: node.availability for node in self.state.load()[0]}
        finally:
            with contextlib.suppress(LackingError):
                self.nodes.resume(self.node)
        require(reason == _REASON, f"the reason came back as {reason!r}")
        require(loads.get(self.node) == "drained", f"its load calls a drained node {loads.get(self.node)}")
        require(eventually(lambda: not self.nodes.node(self.node).drained, PATIENCE), "the node is still drained")
        return "drained with a reason, and resumed"

    def features(self) -> str:
        before, feature = self.nodes.node(self.node), self.nodes.spelled("nacre_doctor")
        self.nodes.set_features([self.node], [*before.features, feature], before.inactive_features)
        try:
            during = self.nodes.node(self.node).features
        finally:
            self.nodes.set_features([self.node], before.features, before.inactive_features)
        require(set(during) == {*before.features, feature}, f"with {feature} added it had {', '.join(during)}")
        after = self.nodes.node(self.node).features
        require(set(after) == set(before.features), f"with {feature} removed it has {', '.join(after)}")
        return f"{feature} was added and removed"

    def reservation(self) -> str:
        """It lies weeks ahead, beyond most walltimes."""
        start = (int(time.time()) // 3600 + 24 * 30) * 3600
        owner = os.environ.get("SUDO_USER") or user_name()  # OAR reserves nothing for root
        first = Booking(f"nacre_doctor_{random_token()[:8]}", (self.node,), start, start + 1200, (owner,))
        second = dataclasses.replace(first, name=f"{first.name}_b", start=start + 600, end=start + 1800)

        def ours() -> dict[str, Booking]:
            return {each.name: each for each in self.bookings.reservations() if each.name in (first.name, second.name)}

        try:
            self.bookings.create(first)
            require(ours() == {first.name: first}, f"{first} came back as {ours().get(first.name)}")
            try:
                self.bookings.create(second)
            except RefusedError:
                require(second.name not in ours(), "a reservation that was refused is listed")
            else:  # whoever books must be able to see the overlap, and give way
                require(second.name in ours() and ours()[second.name].overlaps(first), "an overlap cannot be seen")
        finally:
            with contextlib.suppress(LackingError):
                for booking in (second, first):
                    self.bookings.delete(booking.name)
        require(eventually(lambda: not ours(), PATIENCE), "the reservation is still there")
        return "made, kept from being booked twice, and released"
