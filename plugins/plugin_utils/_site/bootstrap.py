"""Describing probed hosts that the description does not have yet. It only ever adds files."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils._resources.documents import temporary_beside
from ...module_utils._resources.errors import BadInputError
from .drafts import Draft
from .files import DirectoryTree
from .folding import fold_nodes
from .loading import NoDescriptionError, is_yaml_source, load, load_tree
from .model import VERSION, Description, Document
from .overlay import merge
from .scalars import PARSERS
from .spelling import spell_node
from .yaml_text import block

_DEFAULT_SITE = "main"
_SERVERS = "servers"
_ADDRESS = re.compile(r"[0-9.]+|.*:.*")


@dataclass(frozen=True)
class Host:
    """`document` is None if the host could not be probed. `site` and `cluster` are guessed where empty."""

    name: str
    document: Document | None
    site: str = ""
    cluster: str = ""
    server: bool = False
    keys: Document = field(default_factory=dict)
    own_name: str = ""


@dataclass
class Plan:
    """New files by their path, and hosts by what becomes of them. `notes` maps a remark to the hosts it concerns."""

    files: dict[str, str] = field(default_factory=dict)
    added: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    unprobed: list[str] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def plan_bootstrap(directory: Path, hosts: Iterable[Host]) -> Plan:
    existing = _existing(directory)
    plan, sites = Plan(), _Sites(existing)
    groups: dict[tuple[str, str], dict[str, Document]] = defaultdict(dict)
    taken: dict[tuple[str, str], str] = {}
    for host in hosts:
        full_name = host.own_name if host.own_name and _ADDRESS.fullmatch(host.name) else host.name
        if sites.describe(full_name, host.site):
            plan.known.append(host.name)
        elif host.document is None:
            plan.unprobed.append(host.name)
        else:
            site, name = sites.place(full_name, host.site)
            if (namesake := taken.setdefault((site, name.lower()), host.name)) != host.name:
                raise BadInputError(f"{namesake} and {host.name} would both be {name} in the site {site}")
            cluster = "" if host.server else _name(host.cluster or guess_cluster(name), "bootstrap_cluster")
            groups[site, cluster][name] = _keys(host, plan)
            plan.added.append(host.name)
    for (site, cluster), nodes in sorted(groups.items()):
        path = _free_path(directory, site, cluster or _SERVERS, plan)
        plan.files[path] = _text(site, sites.new_domains.pop(site, ""), cluster, nodes)
    if plan.files:
        files = {path: text.encode() for path, text in plan.files.items()}
        load_tree(Draft(DirectoryTree(directory) if directory.exists() else None, files), directory)
    return plan


def write_plan(directory: Path, plan: Plan) -> None:
    for name, text in plan.files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary_beside(path) as temporary:
            temporary.write_bytes(text.encode())
            path.hardlink_to(temporary)  # unlike a rename, fails if the file has appeared since


def guess_cluster(name: str) -> str:
    """Drop the node's number, and rack numbers before it: gaia-12, abacus22-1 and r1n03 give gaia, abacus22 and r."""
    short = name.partition(".")[0]
    stem = re.fullmatch(r"(.+)[-_][0-9]+", short) or re.match(r"([^0-9]*[^0-9_-])", short)
    return stem[1] if stem else short


class _Sites:
    """Which site a host belongs to, by its domain."""

    def __init__(self, existing: Description) -> None:
        self._domains = {name: site.document.get("domain", "") for name, site in existing.sites.items()}
        self.new_domains: dict[str, str] = {}
        self._described: dict[str, set[str]] = defaultdict(set)
        self._without_domain: dict[str, set[str]] = defaultdict(set)
        for node in (*existing.nodes, *existing.servers):
            for name in (node.name, f"{node.name}.{node.site}", existing.host(node)):
                self._described[name.lower()].add(node.site)
            if not self._domains[node.site]:
                self._without_domain[node.name.lower()].add(node.site)

    def describe(self, host: str, site: str) -> bool:
        sites = self._described[host.lower()] | self._without_domain[host.lower().partition(".")[0]]
        return site in sites if site else bool(sites)

    def place(self, host: str, site: str) -> tuple[str, str]:
        """Return the site, and the host's name in it."""
        short, _, domain = _name(host, "a host's name").partition(".")
        site = _name(site or self._guess(host, domain), "bootstrap_site")
        if site not in self._domains:
            self._domains[site] = self.new_domains[site] = domain
        own = self._domains[site].lower()
        if own and domain and not f".{domain.lower()}".endswith(f".{own}"):
            raise BadInputError(f"{host} is outside {own}, the domain of the site {site}; set its bootstrap_site")
        return site, short if own == domain.lower() else host

    def _guess(self, host: str, domain: str) -> str:
        fitting = [site for site, own in self._domains.items() if not domain or own.lower() == domain.lower()]
        if len(fitting) > 1:
            raise BadInputError(f"{host} could belong to {' or '.join(fitting)}; set bootstrap_site")
        if fitting or list(self._domains.values()) == [""]:
            return next(iter(fitting or self._domains))
        label = domain.partition(".")[0] or _DEFAULT_SITE
        return domain if label in self._domains else label


def _existing(directory: Path) -> Description:
    try:
        description = load(directory) if directory.exists() else Description({}, {}, ())
    except NoDescriptionError:
        return Description({}, {}, ())
    if description.spelling != "yaml":
        raise BadInputError(
            f"{directory} holds a tree of JSON files, and bootstrap writes YAML; name another directory"
        )
    return description


def _name(typed: str, place: str) -> str:
    try:
        return str(PARSERS["name"](typed))
    except ValueError as error:
        raise BadInputError(f"{place}: {error}") from None


def _keys(host: Host, plan: Plan) -> dict[str, Any]:
    left_out: list[str] = []
    probed = spell_node(host.document or {}, left_out)
    for reason in left_out:
        plan.notes[f"left out {reason}"].append(host.name)
    # The given keys are written as they are, so that loading the draft judges them as it would any others.
    return merge(probed, dict(host.keys))


def _free_path(directory: Path, site: str, stem: str, plan: Plan) -> str:
    folder = site if is_yaml_source(f"{site}/{stem}.yml") else f"site-{site}"
    paths = (f"{folder}/{stem}{f'.{number}' if number > 1 else ''}.yml" for number in itertools.count(1))
    return next(path for path in paths if path not in plan.files and not (directory / path).exists())


def _text(site: str, domain: str, cluster: str, nodes: dict[str, Document]) -> str:
    folded = fold_nodes(nodes)
    section = {"clusters": {cluster: {"nodes": folded}}} if cluster else {_SERVERS: folded}
    content = {"version": VERSION, "sites": {site: {**({"domain": domain} if domain else {}), **section}}}
    return "\n".join(["---", *block(content, open_levels=5 if cluster else 3), ""])
