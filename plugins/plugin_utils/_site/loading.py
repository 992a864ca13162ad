"""Loading a description in whichever spelling it has."""

from __future__ import annotations

from pathlib import Path

from ...module_utils._resources.errors import BadInputError
from .._collector import without_collection
from . import grid5000
from .files import Tree, open_tree
from .model import Description, Finding, Reading

_ERRORS_SHOWN = 10
_FOREIGN_DIRECTORIES = frozenset({"group_vars", "host_vars", "roles", "collections", "playbooks", "site-packages"})


class NoDescriptionError(BadInputError):
    """The directory holds a description in neither spelling."""


def load(directory: Path, at: str | None = None) -> Description:
    return load_tree(open_tree(directory, at), directory)


def load_tree(tree: Tree, directory: Path) -> Description:
    """Load from any tree of files. `directory` names it in messages."""
    reading = read(tree, directory)
    errors = [_worded(finding, directory) for finding in reading.findings if finding.severity == "error"]
    if len(errors) > _ERRORS_SHOWN:
        errors[_ERRORS_SHOWN:] = [f"and {len(errors) - _ERRORS_SHOWN} more, which `nacre site check` lists"]
    if errors:
        raise BadInputError("\n".join(errors))
    return reading.description


def read(tree: Tree, directory: Path) -> Reading:
    """Read as much as can be read."""
    with without_collection():
        reading = _read_either_spelling(tree, directory)
    if reading is None:
        raise NoDescriptionError(
            f"{directory} holds no site description: expected YAML files with the key `sites`, "
            "or the directory that holds Grid'5000's sites/"
        )
    return reading


def is_yaml_source(path: str) -> bool:
    """Tell by its path whether a file may be part of a compact description."""
    if not path.lower().endswith((".yml", ".yaml")):
        return False
    return not any(part.startswith(".") or part in _FOREIGN_DIRECTORIES for part in path.split("/"))


def _read_either_spelling(tree: Tree, directory: Path) -> Reading | None:
    documents = tree.read(grid5000.is_document)
    root = grid5000.find_root(documents)
    if root is None:
        return _read_yaml(tree.read(is_yaml_source))
    # Grid'5000's checkout keeps its generator's YAML further down, which is no second description.
    beside = _read_yaml(tree.read(lambda path: "/" not in path and is_yaml_source(path)))
    if beside and beside.description.sites:
        raise BadInputError(
            f"{directory} holds both a YAML description and a JSON tree in {root}sites/; move one of them elsewhere"
        )
    return grid5000.read(documents, root)


def _read_yaml(files: dict[str, bytes]) -> Reading | None:
    if not files:
        return None
    from . import compact

    return compact.read(files)


def _worded(finding: Finding, directory: Path) -> str:
    line = f", line {finding.line}" if finding.line else ""
    return f"{directory / finding.file}{line}: {finding.message}"
