"""Everything that keeps work off a node at any time, each with its words for an explanation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from ...module_utils._resources.conditions import Condition
from ...module_utils._resources.tables import counted
from ...module_utils._resources.units import approximate_size, format_frequency, format_rate
from .arrays import Flags, Ints
from .bindings import Binding
from .occupancy import Occupancy
from .request import NODE, PARTS, Demand
from .table import CORES, GPUS, NodeTable, amounts_of

_NO_DEMAND = Demand()


class Sieve(NamedTuple):
    what: str
    keeps: Flags
    kind: Literal["request", "policy", "state", "queue", "environment"]


def conjuncts(conditions: Iterable[Condition | None]) -> Iterator[Condition]:
    for condition in filter(None, conditions):
        if condition["op"] == "and":
            yield from conjuncts(condition["terms"])
        else:
            yield condition


def own_sieves(
    occupancy: Occupancy, conditions: Iterable[Condition | None], levels: Iterable[str], demand: Demand
) -> Iterator[Sieve]:
    """Yield what one group or guest asks of a node."""
    table, total = occupancy.table, occupancy.total
    for condition in conjuncts(conditions):
        yield Sieve(f"the condition {condition['text']}", table.meeting(condition), "request")
    for level in levels:
        if level == "gpu":
            yield Sieve("the need for a GPU", total[GPUS] > 0, "request")
        elif level != NODE and level not in PARTS:
            yield Sieve(f"the need for a described {level}", table.having(level), "request")
    if demand != _NO_DEMAND:
        yield from _demand_sieves(table, total, demand)


def _demand_sieves(table: NodeTable, total: Ints, demand: Demand) -> Iterator[Sieve]:
    for amount, there, unit in zip(amounts_of(demand), total, ("core", "MiB", "GPU"), strict=True):
        if amount:
            yield Sieve(f"the need for {counted(amount, unit)} on a node", there >= amount, "request")
    for floor in demand.floors:
        words = f"{'.'.join(floor.path)} of at least {_amount(floor.path[-1], floor.amount)}"
        yield Sieve(f"the need for {words}", table.suiting(Demand(floors=(floor,))), "request")
    for devices in demand.devices:
        words = "".join(f", each with {name} of at least {_amount(name, least)}" for name, least in devices.each)
        keeps = table.suiting(Demand(devices=(devices,)))
        yield Sieve(f"the need for {devices.count:,} of {'.'.join(devices.path)}{words}", keeps, "request")


def _amount(name: str, amount: int) -> str:
    if name in ("memory", "size"):
        return approximate_size(amount)
    return {"rate": format_rate, "clock_speed": format_frequency}.get(name, "{:,}".format)(amount)


def rule_sieves(table: NodeTable, bindings: Sequence[Binding]) -> Iterator[Sieve]:
    for binding in bindings:
        if binding.rule.require or binding.rule.forbid:
            yield Sieve(worded(binding), binding.admitted(table), "policy")


def worded(binding: Binding) -> str:
    rule = binding.rule
    effects = [
        *([f"require {rule.require['text']}"] if rule.require else []),
        *([f"forbid {rule.forbid['text']}"] if rule.forbid else []),
        *([f"only during {rule.only_during.text}"] if rule.only_during else []),
    ]
    return f"{binding.what} ({'; '.join([*effects, rule.reason] if rule.reason else effects)})"


def state_sieves(occupancy: Occupancy) -> Iterator[Sieve]:
    for obstacle, keeps in occupancy.clear_of.items():
        yield Sieve(f"the state {obstacle!r}", keeps, "state")
    if not occupancy.total[CORES].all():
        yield Sieve("a batch system that hands out no core", occupancy.total[CORES] > 0, "state")


def sifted(sieves: Iterable[Sieve], count: int) -> Flags:
    masks = [sieve.keeps for sieve in sieves]
    return reduce(np.logical_and, masks) if masks else np.ones(count, bool)
