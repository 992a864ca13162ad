"""Writing what a probe found into one node's description."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from ...module_utils._hardware.compare import compare
from ...module_utils._hardware.probed import Probed
from ...module_utils._hardware.verdict import UNKNOWN, Verdict
from ...module_utils._resources.documents import create_file, temporary_beside
from ...module_utils._resources.errors import BadInputError, RefusedError, UnknownError
from .amendments import Patch, amendments, patched
from .changes import Change, changes_between
from .drafts import Draft, unified_diff
from .files import DirectoryTree
from .json_editing import edit_json
from .loading import load_tree
from .model import Description, Keys, Node, Origin
from .names import fold
from .overlay import merge
from .schema import shape_of
from .spelling import spell
from .yaml_editing import edit_yaml


@dataclass(frozen=True)
class Acceptance:
    """`texts` has each changed file before and after. `verdict` is what verification will say afterwards."""

    texts: Mapping[str, tuple[str, str]]
    changes: list[Change]
    verdict: Verdict

    @property
    def diff(self) -> str:
        return "\n".join(unified_diff(path, *texts) for path, texts in self.texts.items())


def plan_acceptance(directory: Path, name: str, probed: Probed, *, everything: bool = False) -> Acceptance:
    """Edit in memory, and load the result to prove that it mends this node and changes nothing else."""
    tree = DirectoryTree(directory)
    before = load_tree(tree, directory)
    node = before.node(name)
    patch = amendments(node.document, probed, everything=everything)
    if not patch:
        verdict = compare(node.document, probed)
        if verdict.status == UNKNOWN:
            raise UnknownError(f"the probe of {node.name} found nothing that could be accepted")
        return Acceptance({}, [], verdict)
    files = {origin.file for origin in node.origins}
    contents = tree.read(files.__contains__)
    try:
        edited = (_in_json if before.spelling == "json" else _in_yaml)(contents, node, patch)
        after = load_tree(Draft(tree, {path: text.encode() for path, text in edited.items()}), directory)
        changes = changes_between(before, after)
        verdict = _proof(after, node, changes, probed)
    except UnicodeDecodeError:
        raise BadInputError(f"{directory / node.origins[-1].file} can be edited only as UTF-8; save it so") from None
    except (ValueError, BadInputError) as error:
        raise RefusedError(f"cannot accept {node.name}, and nothing was written: {error}") from None
    return Acceptance({path: (contents[path].decode(), text) for path, text in edited.items()}, changes, verdict)


def write_acceptance(directory: Path, acceptance: Acceptance) -> None:
    with contextlib.ExitStack() as stack:
        ready = {}
        for name, (before, after) in acceptance.texts.items():
            path = (directory / name).resolve()
            if path.read_bytes() != before.encode():
                raise RefusedError(f"{directory / name} has changed meanwhile, so nothing was written")
            ready[path], status = stack.enter_context(temporary_beside(path)), path.stat()
            create_file(ready[path], after.encode(), status.st_mode & 0o777)
            with contextlib.suppress(PermissionError):
                os.chown(ready[path], status.st_uid, status.st_gid)
        for path, temporary in ready.items():
            temporary.replace(path)


def _proof(after: Description, node: Node, changes: list[Change], probed: Probed) -> Verdict:
    others = {name for change in changes for name in change.names if (change.site, name) != (node.site, node.name)}
    if others:
        raise ValueError(f"{fold(others)} would change too, through a YAML anchor; give {node.name} its own values")
    verdict = compare(after.node(f"{node.name}.{node.site}").document, probed)
    if left := [str(finding) for finding in verdict.findings if not finding.needs_person]:
        raise ValueError(f"it would still differ in {'; '.join(left)}")
    return verdict


def _in_json(contents: Mapping[str, bytes], node: Node, patch: Patch) -> dict[str, str]:
    path = node.origins[-1].file
    stored = json.loads(contents[path])
    # Older trees only count their cards.
    if "gpu_devices" in patch and isinstance(stored.get("gpu"), dict):
        stored["gpu_devices"] = node.document.get("gpu_devices", {})
        cards = len(patched(stored["gpu_devices"], patch["gpu_devices"]))
        stored["gpu"] |= {"gpu": cards > 0, "gpu_count": cards}
    return {path: edit_json(contents[path].decode(), patched(stored, patch))}


def _in_yaml(contents: Mapping[str, bytes], node: Node, patch: Patch) -> dict[str, str]:
    # Of what this leaves out, the proof names whatever matters.
    spelt = spell(patch, shape_of("node"), (), [])
    described = spell(patched(node.document, patch), shape_of("node"), (), [])
    complete = merge(described, spelt)

    def whole(path: Keys) -> Any:
        return reduce(lambda value, key: value[key], path, complete)

    keyed = [origin for origin in node.origins if origin.keys[-2] in ("nodes", "servers")]
    own = [origin for origin in keyed if origin.size == 1]
    if not own:
        place = keyed[-1]
        text = edit_yaml(contents[place.file].decode(), place.keys[:-1], {node.name: spelt}, lambda _: spelt)
        return {place.file: text}
    texts: dict[str, str] = {}
    for origin in own:
        if share := dict(_share(spelt, (), origin, own)):
            text = texts.get(origin.file) or contents[origin.file].decode()
            texts[origin.file] = edit_yaml(text, origin.keys, share, whole)
    return texts


def _share(patch: Patch, path: Keys, origin: Origin, own: list[Origin]) -> Iterator[tuple[str, Any]]:
    """A node may have a key of its own in several files. A value goes where it is set now, or else to the last."""
    for key, value in patch.items():
        setters = [other for other in own if (*path, key) in other.lines]
        if isinstance(value, dict) and len(setters) > 1:
            if origin in setters and (inner := dict(_share(value, (*path, key), origin, setters))):
                yield key, inner
        elif origin in (setters or own[-1:]):
            yield key, value
