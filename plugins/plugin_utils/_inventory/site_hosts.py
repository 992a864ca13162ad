"""The hosts, groups and variables that a site description gives."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils._managers.hostlists import fold
from .._site.model import Description, Node
from .._site.properties import properties_of
from .._site.tolerant import section
from .._site.vectors import vector_of

NODES, SERVERS = "nodes", "servers"


@dataclass(frozen=True)
class Host:
    name: str
    groups: list[str]
    variables: dict[str, Any]


def _group_name(*words: object) -> str:
    return re.sub(r"^(?=[0-9])|[^A-Za-z0-9_]", "_", "_".join(map(str, words)))


def _groups_of(node: Node, switch: object) -> list[str]:
    document = node.document
    derived = [
        ("site", node.site),
        ("cluster", node.cluster),
        ("switch", node.site, switch),
        ("batch", section(document, "batch").get("system")),
        ("hypervisor", document.get("hypervisor")),
    ]
    return [
        NODES if node.cluster else SERVERS,
        *(_group_name(*words) for words in derived if words[-1]),
        *map(_group_name, document.get("groups") or ()),
    ]


def _batch_names(description: Description) -> dict[tuple[str, str | None], str]:
    """Fold each cluster's names in its batch system once. The role node_check would have to do it on every host."""
    names = defaultdict(list)
    for node in description.nodes:
        names[node.site, node.cluster].append(section(node.document, "batch").get("name") or node.name)
    return {cluster: fold(members) for cluster, members in names.items()}


def hosts_of(description: Description, directory: Path) -> Iterator[Host]:
    machines = (*description.nodes, *description.servers)
    namesakes = Counter(node.name for node in machines)
    peers = _batch_names(description)
    for node in machines:
        properties = properties_of(description, node)
        name = node.name if namesakes[node.name] == 1 else f"{node.name}.{node.site}"
        # ssh's settings and known hosts go by name, but a bare name of several sites would lead to one of its machines.
        ambiguous = name != node.name and "." not in str(properties["host"])
        address = properties.get("ip", properties["host"]) if ambiguous else properties["host"]
        variables = {
            **({"ansible_host": address} if address != name else {}),
            "nacre_node": node.document,
            "nacre_properties": properties,
            "nacre_resources": vector_of(node).to_json(),
            "nacre_site": node.site,
            "nacre_cluster": node.cluster,
            "nacre_site_directory": str(directory),
            "__nacre_batch_peers": peers.get((node.site, node.cluster), ""),
        }
        yield Host(name, _groups_of(node, properties.get("switch")), variables)
