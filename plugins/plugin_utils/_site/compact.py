"""Reading the compact spelling: YAML files of sites, clusters and range keys, merged into a document for each node."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Any

from . import yaml_tree
from .conversion import Converter
from .documents import Finisher
from .files import MAX_ENTRIES, entries_in
from .model import VERSION, Description, Finding, Item, Keys, Node, Origin, Reading
from .names import MAX_NAMES, fold, natural_key, nearest
from .overlay import MAX_KEYS_PER_NAME, Layer, crowding, merge, stack
from .schema import Shape, shape_of
from .yaml_tree import TooLargeError, UnreadableError, Written

_EQUIPMENT = {"switches": "switch", "pdus": "pdu", "storage": "storage"}
_NOT_FOR_SERVERS = ("batch", "hypervisor")
# Nacre's other typed files may say `version: 1` too, and lie in the same repository.
_KEYS_OF_OTHER_FORMATS = {
    *("acknowledgements", "blocks", "webhook_url", "mail_to"),
    *("resources", "guests", "alternatives", "walltime", "command", "cores", "image", "template"),
}


def read(files: Mapping[str, bytes]) -> Reading | None:
    """Return None if no file is part of a description."""
    entries = {path: entries_in(files[path]) for path in sorted(files)}
    if sum(entries.values()) > MAX_ENTRIES:
        problem = f"the YAML files have more than the limit of {MAX_ENTRIES:,} lines and commas; this one has the most"
        return _refusal(max(entries, key=entries.__getitem__), None, problem)
    sections = _Sections()
    for path in entries:
        try:
            sections.add_file(path, files[path])
        except TooLargeError as error:
            return _refusal(path, error.line, str(error))
    if not sections.seen:
        return None
    findings = sections.converter.findings
    description = _Assembly(sections.layers, findings).description()
    if not description.sites and all(finding.severity != "error" for finding in findings):
        findings.append(Finding("error", sections.seen[0], 1, "expected at least one site under the key `sites`"))
    return Reading(description, list(dict.fromkeys(findings)), sections.whole and not sections.converter.skipped_names)


def _refusal(path: str, line: int | None, problem: str) -> Reading:
    return Reading(Description({}, {}, ()), [Finding("error", path, line, problem)], whole=False)


class _Sections:
    """Gathers the keys of all files, by the section that holds them, such as `("sites", "campus", "switches")`."""

    def __init__(self) -> None:
        self.converter = Converter()
        self.layers: dict[Keys, list[Layer]] = defaultdict(list)
        self.seen: list[str] = []
        self.whole = True
        self._keys_of: dict[Keys, Counter[str]] = defaultdict(Counter)
        self._count = 0

    def add_file(self, path: str, content: bytes) -> None:
        self.converter.file = path
        try:
            parsed = yaml_tree.parse(content)
            for document in parsed.documents:
                if not isinstance(document.value, dict) or "plugin" in document.value:
                    continue
                if _is_another_format(document.value):
                    continue
                if not _is_ours(document.value):
                    problem = "skipped: it has no key `sites`, so it is not part of the description"
                    self.converter.findings.append(Finding("warning", path, document.line, problem))
                    continue
                self.seen.append(path)
                for line, problem in parsed.faults:
                    self.converter.error(line, problem)
                self._add_document(document.value)
        except TooLargeError:
            raise
        except UnreadableError as error:
            self.seen.append(path)
            self.whole = False
            self.converter.error(error.line, str(error))

    def _add_document(self, entries: dict[str, Written]) -> None:
        if (version := entries.get("version")) and version.value != str(VERSION):
            newer = isinstance(version.value, str) and version.value.isdecimal() and version.value.lstrip("0") > "1"
            problem = f"version {version.value} needs a newer Nacre; this one reads" if newer else "expected"
            raise UnreadableError(version.line, f"{problem} version {VERSION}")
        for key, entry in entries.items():
            if key not in shape_of().keys:
                self.whole = False
                self.converter.unknown_key(key, entry, shape_of(), "at the top")
            elif key == "sites":
                self._add_section(entry, shape_of().keys[key], (key,))

    def _add_section(self, written: Written, shape: Shape, keys: Keys) -> None:
        assert shape.entries
        for layer, inner in self.converter.layers(written, shape, keys):
            keys_of = self._keys_of[keys]
            known = len(keys_of)
            keys_of.update(layer.names.keys())
            if keys[-1] in ("nodes", "servers", *_EQUIPMENT):
                self._count += len(keys_of) - known
            if self._count > MAX_NAMES:
                raise TooLargeError(layer.origin.line, f"more than the limit of {MAX_NAMES:,} nodes and equipment")
            if keys_of[crowded := max(layer.names, key=keys_of.__getitem__)] > MAX_KEYS_PER_NAME:
                raise TooLargeError(layer.origin.line, crowding(crowded))
            self.layers[keys].append(layer)
            for section, entries in inner.items():
                self._add_section(entries, shape.entries.keys[section], (*keys, next(iter(layer.names)), section))


def _is_ours(entries: dict[str, Written]) -> bool:
    """Lean towards yes: a slip in a top key must not make a file's nodes vanish."""
    if "version" in entries and entries["version"].value == str(VERSION):
        return True
    return _names_a_section(entries)


def _is_another_format(entries: dict[str, Written]) -> bool:
    """A request for guests has `nodes` too."""
    return not _KEYS_OF_OTHER_FORMATS.isdisjoint(entries) and not _names_a_section(entries.keys() - {"nodes"})


def _names_a_section(keys: Iterable[str]) -> bool:
    sections = ["sites", "nodes", *(key for key, shape in shape_of("site").keys.items() if shape.naming == "name")]
    return any(nearest(key, sections, cutoff=0.8) for key in keys)


class _Assembly:
    def __init__(self, layers: dict[Keys, list[Layer]], findings: list[Finding]) -> None:
        self._layers = layers
        self._findings = findings
        self._finisher = Finisher()

    def description(self) -> Description:
        sites, clusters = {}, {}
        equipment: dict[str, dict[tuple[str, str], Item]] = {section: {} for section in _EQUIPMENT}
        machines: list[Node] = []
        for site, values, origins in self._resolve(("sites",), {}, ()):
            keys = ("sites", site)
            sites[site] = Item(site, site, self._finisher.document(site, "site", values), origins)
            for section, kind in _EQUIPMENT.items():
                for name, own, places in self._resolve((*keys, section), _inherited(values, "site", kind), ()):
                    equipment[section][site, name] = Item(name, site, self._finisher.document(name, kind, own), places)
            for_servers = merge(_inherited(values, "site", "node"), dict.fromkeys(_NOT_FOR_SERVERS))
            for name, own, places in self._resolve((*keys, "servers"), for_servers, origins):
                machines.append(Node(name, site, "", self._finisher.document(name, "server", own), places))
            for_clusters = _inherited(values, "site", "cluster")
            for cluster, shared, wider in self._resolve((*keys, "clusters"), for_clusters, origins):
                clusters[site, cluster] = Item(
                    cluster, site, self._finisher.document(cluster, "cluster", shared), wider
                )
                for_nodes = _inherited(shared, "cluster", "node")
                for name, own, places in self._resolve((*keys, "clusters", cluster, "nodes"), for_nodes, wider):
                    machines.append(Node(name, site, cluster, self._finisher.document(name, "node", own), places))
        ordered = sorted(self._distinct(machines), key=lambda node: (natural_key(node.name), node.site))
        return Description(
            sites=sites,
            clusters=clusters,
            nodes=tuple(node for node in ordered if node.cluster),
            servers=tuple(node for node in ordered if not node.cluster),
            switches=equipment["switches"],
            pdus=equipment["pdus"],
            storage=equipment["storage"],
        )

    def _resolve(
        self, section: Keys, inherited: dict[str, Any], origins: tuple[Origin, ...]
    ) -> Iterator[tuple[str, dict[str, Any], tuple[Origin, ...]]]:
        # Names under the same keys share one result, unless a key deals out values.
        shared: dict[tuple[Layer, ...], tuple[dict[str, Any], tuple[Origin, ...]]] = {}
        for name, pile in stack(self._layers.get(section, ()), self._findings).items():
            if not (resolved := shared.get(tuple(pile))):
                values = reduce(merge, (layer.values_for(name) for layer in pile), inherited)
                resolved = values, (*origins, *(layer.origin for layer in pile))
                if all(layer.uniform and len(layer.names) > 1 for layer in pile):
                    shared[tuple(pile)] = resolved
            yield name, *resolved

    def _distinct(self, machines: list[Node]) -> list[Node]:
        known: dict[tuple[str, str], Node] = {}
        repeated: dict[tuple[str, int | None, str], list[str]] = defaultdict(list)
        for node in machines:
            first = known.setdefault((node.site, node.name.lower()), node)
            if first is not node:
                here, there = node.origins[-1], first.origins[-1]
                owner = f"cluster {first.cluster}" if first.cluster else "the servers"
                repeated[here.file, here.line, f"{owner} ({there.file}, line {there.line})"].append(node.name)
        for (file, line, place), names in repeated.items():
            self._findings.append(Finding("error", file, line, f"duplicate name: {fold(names)} also in {place}"))
        return list(known.values())


def _inherited(values: dict[str, Any], parent: str, child: str) -> dict[str, Any]:
    """Keep the keys that the schema marks as passed on, and that the child can have."""
    return {
        key: value
        for key, value in values.items()
        if shape_of(parent).keys[key].inherited and key in shape_of(child).keys
    }
