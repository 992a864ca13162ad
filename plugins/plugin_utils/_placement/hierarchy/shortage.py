"""The level at which a group's counts cannot be met."""

from __future__ import annotations

import numpy as np

from ....module_utils._resources.tables import counted
from ..arrays import Ints
from ..request import NODE, Group
from ..table import CORES
from .shapes import Shape

_NOUNS = {
    NODE: "node",
    "cpu": "socket",
    "gpu": "GPU",
    "core": "core",
    "switch": "switch",
    "cluster": "cluster",
    "site": "site",
}


def shortage(group: Group, shape: Shape, total: Ints) -> str | None:
    """Count from the inside out on idle nodes, and word the first step that falls short."""
    steps = list(group.steps)
    fitting = shape.fitting(total)
    if steps[-1].level == "core":
        steps.pop()
        if not fitting.any():
            most = int((shape.by_leaf(total[CORES] * shape.allowed)).max(initial=0))
            return _worded(most, "core", steps[-1].level if steps else None)
    for depth, tier in zip(reversed(range(len(steps))), shape.tiers, strict=True):
        there = np.bincount(tier.parents[fitting], minlength=tier.parent_count)
        fitting = there >= tier.quota.least
        if not fitting.any():
            return _worded(int(there.max(initial=0)), steps[depth].level, steps[depth - 1].level if depth else None)
    return None


def _worded(count: int, level: str, parent: str | None) -> str:
    amount = counted(count, _NOUNS[level]) if level in _NOUNS else f"{counted(count, 'value')} of {level}"
    return f"at most {amount} in one {_NOUNS.get(parent, parent)} would do" if parent else f"only {amount} would do"
