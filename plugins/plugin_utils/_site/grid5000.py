"""Reading Grid'5000's tree of JSON documents. Every command starts here, so it does little beyond parsing."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .files import MAX_ENTRIES, entries_in
from .grid5000_nodes import MAX_DEPTH, ShapeError, check_depth, check_shape, lift
from .model import VERSION, Description, Finding, Item, Node, Origin, Reading
from .names import natural_key

_ROOTS = ("", "grid5000/", "data/grid5000/")
_DOCUMENT = re.compile(
    r"(?P<root>(?:(?:data/)?grid5000/)?)(?:"
    r"sites/(?P<site>[^/.][^/]*)/(?:"
    r"clusters/(?P<cluster>[^/.][^/]*)/(?:(?P<nodes>nodes)/[^/.][^/]*|(?P=cluster))"
    r"|(?P<section>network_equipments|pdus|servers|storage)/[^/.][^/]*"
    r"|(?P=site))"
    r"|(?P<backbone>network_equipments)/[^/.][^/]*"
    r")(?<!/index)\.json"
)
_SECRET = "snmp_community"

_Items = dict[tuple[str, str], Item]


def is_document(path: str) -> bool:
    return _DOCUMENT.fullmatch(path) is not None


def find_root(paths: Iterable[str]) -> str | None:
    """Return the path of the directory that holds `sites/`, with its slash."""
    return next((root for root in _ROOTS if any(path.startswith(f"{root}sites/") for path in paths)), None)


def read(files: Mapping[str, bytes], root: str) -> Reading:
    findings = []
    historic = False
    sites: dict[str, Item] = {}
    machines: dict[tuple[str, str], Node] = {}
    items: dict[str, _Items] = {"clusters": {}, "network_equipments": {}, "pdus": {}, "storage": {}}
    for path in sorted(files):
        place = _DOCUMENT.fullmatch(path)
        if not place or place["root"] != root:
            continue
        site, cluster = place["site"] or "", place["cluster"] or ""
        section = place["nodes"] or place["section"] or place["backbone"] or ("clusters" if cluster else "sites")
        origins = (Origin(path),)
        # The files of sites and clusters may be missing, so their directories name them.
        if site and site not in sites:
            sites[site] = _site(site, {}, (Origin(f"{root}sites/{site}/{site}.json"),))
        if cluster and (site, cluster) not in items["clusters"]:
            expected = Origin(f"{root}sites/{site}/clusters/{cluster}/{cluster}.json")
            items["clusters"][site, cluster] = Item(cluster, site, {"uid": cluster, "type": "cluster"}, (expected,))
        try:
            document = _parse(files[path], section)
            name = document.get("uid") or path.rpartition("/")[2].removesuffix(".json")
            if section == "sites":
                sites[site] = _site(site, document, origins)
            elif section == "clusters":
                items[section][site, cluster] = Item(cluster, site, document, origins)
            elif section in ("nodes", "servers"):
                historic |= lift(document)
                _add(machines, Node(name, site, cluster, document, origins))
            else:
                _add(items[section], Item(name, site, document, origins))
        except ShapeError as error:
            line = error.line or line_of(files[path], error.key, error.value) or line_of(files[path], error.key)
            findings.append(Finding("error", path, line, str(error)))
    ordered = sorted(machines.values(), key=lambda node: (natural_key(node.name), node.site))
    description = Description(
        sites=sites,
        clusters=items["clusters"],
        nodes=tuple(node for node in ordered if node.cluster),
        servers=tuple(node for node in ordered if not node.cluster),
        switches=items["network_equipments"],
        pdus=items["pdus"],
        storage=items["storage"],
        spelling="json",
        historic=historic,
    )
    return Reading(description, findings, whole=not findings)


def line_of(content: bytes, key: str, value: Any = ...) -> int | None:
    """Find the line of a key, which the JSON parser does not keep. Of several, take the one with the value."""
    starts = [match.end() for match in re.finditer(re.escape(json.dumps(key).encode()) + rb"\s*:\s*", content)]
    if value is not ... and len(starts) > 1:
        starts = [start for start in starts if content.startswith(json.dumps(value).encode(), start)]
    return content.count(b"\n", 0, starts[0]) + 1 if starts else None


def _site(name: str, document: dict[str, Any], origins: tuple[Origin, ...]) -> Item:
    return Item(name, name, {"uid": name, "type": "site", "domain": f"{name}.grid5000.fr", **document}, origins)


def _add(known: dict[tuple[str, str], Any], entry: Node | Item) -> None:
    first = known.setdefault((entry.site, entry.name), entry)
    if first is not entry:
        raise ShapeError("uid", f"duplicate name {entry.name!r}: {first.origins[0].file} has it too")


def _without_secret(mapping: dict[str, Any]) -> dict[str, Any]:
    mapping.pop(_SECRET, None)
    return mapping


def _parse(content: bytes, section: str) -> dict[str, Any]:
    if len(content) > MAX_ENTRIES and entries_in(content) > MAX_ENTRIES:
        raise ShapeError("", f"more than the limit of {MAX_ENTRIES:,} lines and commas", 1)
    try:
        document = json.loads(content, object_hook=_without_secret if _SECRET.encode() in content else None)
    except json.JSONDecodeError as error:
        raise ShapeError("", f"not valid JSON: {error.msg} (column {error.colno})", error.lineno) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ShapeError("", "not UTF-8 text; save it as UTF-8", line) from None
    except (RecursionError, ValueError):
        raise ShapeError("", "not valid JSON: too deeply nested, or with too long a number") from None
    if not isinstance(document, dict):
        raise ShapeError("", "expected a JSON object", 1)
    if content.count(b"{") + content.count(b"[") > MAX_DEPTH:  # counting spares most nodes the walk
        check_depth(document)
    document.pop(_SECRET, None)
    # Grid'5000's API puts a commit's name here.
    if type(version := document.get("version")) is int and section == "sites" and version > VERSION:
        raise ShapeError("version", f"version {version} needs a newer Nacre; this one reads version {VERSION}")
    if section == "servers" and isinstance(adapters := document.get("network_adapters"), dict):
        document["network_adapters"] = [
            {"device": device, **adapter} for device, adapter in adapters.items() if isinstance(adapter, dict)
        ]
    check_shape(document, section)
    return document
