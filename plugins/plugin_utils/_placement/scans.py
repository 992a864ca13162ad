"""The blocks that a virtual cluster is to scan, and each guest's list of them."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os.path import expanduser
from pathlib import Path
from typing import Any

from ...module_utils._resources.errors import BadInputError, explain
from ...module_utils._resources.tables import counted
from ...module_utils._resources.units import approximate_size, format_duration
from .._site.model import Description
from .._site.rules import listings_of
from .replicas.hardware import read_core_rate
from .replicas.listing import Listing
from .replicas.members import Setting, described
from .replicas.planning import Plan, Share, plan
from .replicas.reading import read_listing
from .state import NodeKey, State

LIST_VERSION = 1


@dataclass(frozen=True)
class Scan:
    listing: Listing
    setting: Setting

    @cached_property
    def held(self) -> Counter[NodeKey]:
        """The bytes of which each node has a replica."""
        named: Counter[str] = Counter()
        for block, hosts in self.listing.holders.items():
            named.update(dict.fromkeys(hosts, self.listing.sizes[block]))
        held: Counter[NodeKey] = Counter()
        for name, node in described(list(named), self.setting.description).items():
            held[node.site, node.name] += named[name]
        return held

    def planned(self, cores: Mapping[NodeKey, int]) -> tuple[Plan, dict[NodeKey, Share]]:
        """Plan for so many cores on each of these nodes, and return those nodes' shares too."""
        result = plan(self.listing, replace(self.setting, cores=cores))
        nodes = ((self.setting.description.node(share.node or ""), share) for share in result.nodes.values())
        return result, {key: share for node, share in nodes if (key := (node.site, node.name)) in cores}


def group_name(index: int) -> str:
    """Each guest is a group, since it has a size of its own."""
    return f"scan{index + 1}"


def is_fed(description: Description, data: Sequence[str], groups: Sequence[Mapping[str, Any]]) -> bool:
    """`groups` are those of the existing disks. If they were made before there was a listing, they keep their shape."""
    shaped = all((group["name"], group["count"]) == (group_name(index), 1) for index, group in enumerate(groups))
    return shaped and not listings_of(description).keys().isdisjoint(data)


def read_scan(
    directory: Path, description: Description, data: Sequence[str], state: State, core_rate: object = None
) -> Scan:
    files = listings_of(description)
    listings = {}
    for name in filter(files.__contains__, data):
        try:
            listings[name] = read_listing(directory.absolute() / expanduser(files[name]))
        except OSError as error:
            raise BadInputError(f"cannot read the listing of data set {name}: {explain(error)}") from None
    # A node that the play does not reach takes no guest, but may well serve its replicas.
    reported = replace(state, nodes={key: node for key, node in state.nodes.items() if node.submit_host})
    rate = read_core_rate(None if core_rate is None else str(core_rate))
    return Scan(_joined(listings), Setting(description, reported, list(listings), core_rate=rate))


def _joined(listings: Mapping[str, Listing]) -> Listing:
    whole = Listing({}, {})
    for name, part in listings.items():
        for block in filter(whole.sizes.__contains__, part.sizes):
            if (whole.sizes[block], {*whole.holders[block]}) != (part.sizes[block], {*part.holders[block]}):
                raise BadInputError(f"data set {name} and another of the request each have their own block {block}")
        whole = Listing(
            {**whole.sizes, **part.sizes},
            {**whole.holders, **part.holders},
            {**whole.files, **part.files},
            {**whole.stripes, **part.stripes},
            whole.warnings + part.warnings,
            {**whole.offsets, **part.offsets},
        )
    return whole


def remarks_on(result: Plan, walltime: int) -> list[str]:
    seconds = max(1, math.ceil(result.seconds or 0))
    blocks = f"{counted(len(result.assignment), 'block')}, {approximate_size(result.bytes)}"
    late = ", which is longer than the walltime" if seconds > walltime else ""
    left_out = [f"Left out {name}: {why}" for name, why in result.left_out.items()]
    return [f"The scan of {blocks}, is modelled to take {format_duration(seconds)}{late}", *left_out]


def block_lists(scan: Scan, seats: Sequence[tuple[NodeKey, int]]) -> tuple[list[str], tuple[str, ...]]:
    """Return the text of the list for each guest, given its node and cores, and the plan's warnings."""
    cores: Counter[NodeKey] = Counter()
    for key, count in seats:
        cores[key] += count
    if len(cores) < len(seats):
        raise BadInputError("two guests of the scan share a node: stop the virtual cluster, and start it anew")
    if state := scan.setting.state:
        # A node that is being drained still runs its guest.
        running = {key: replace(state.node(key), obstacle=None) for key in cores}
        scan = replace(scan, setting=replace(scan.setting, state=replace(state, nodes={**state.nodes, **running})))
    (result, shares), listing, lists = scan.planned(cores), scan.listing, []
    for key in cores:
        share = shares.get(key)
        blocks = [
            {
                "block": block,
                "file": listing.files.get(block) or None,
                "offset": listing.offsets.get(block),
                "bytes": listing.sizes[block],
                "replica": (source := result.assignment[block]),
                "local": result.nodes[source] is share,
            }
            for block in (share.blocks if share else ())
        ]
        lists.append(json.dumps({"version": LIST_VERSION, "blocks": blocks}))
    return lists, result.warnings
