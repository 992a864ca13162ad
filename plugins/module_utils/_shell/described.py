"""What the role compiled from the site description: the hard rules, the data sets and the nodes' properties.

It lies beside the settings, since only a start needs it, and every job carries a copy of those.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._resources.conditions import Condition, Kind, Properties
from .._resources.documents import read_document, understanding
from .._resources.errors import BadInputError
from .._resources.rules import DataSet, Rules

PLACEMENT_FILE = "etc/placement.json"
_NOT_DESCRIBED = "this site has given hvsh no description of its nodes"


@dataclass(frozen=True)
class Described:
    """Each cluster has the `properties` that its `nodes` share. They go by the batch system's names."""

    rules: Rules = field(default_factory=Rules)
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    clusters: Sequence[Mapping[str, Any]] = ()

    def nodes(self) -> Iterator[tuple[str, Properties]]:
        for cluster in self.clusters:
            for name, own in cluster["nodes"].items():
                yield name, {**cluster["properties"], **own}

    def conditions(self, texts: Sequence[str]) -> list[Condition]:
        if not texts:
            return []
        if not self.kinds:
            raise BadInputError(f"cannot select by property: {_NOT_DESCRIBED}; try --constraint")
        from .._resources.condition_parser import parse_condition

        return [parse_condition(text, self.kinds, f"there are {', '.join(self.kinds)}") for text in texts]

    def data(self, names: Sequence[str]) -> list[DataSet]:
        if names and not self.kinds:
            raise BadInputError(f"cannot tell where {names[0][:60]!r} may go: {_NOT_DESCRIBED}")
        return self.rules.data(names)


def load_described(prefix: Path) -> Described:
    path = prefix / PLACEMENT_FILE
    try:
        document = read_document(path)
    except FileNotFoundError:
        return Described()
    with understanding(path):
        return Described(Rules.from_json(document["rules"]), document["kinds"], document["clusters"])
