"""Keeping a directory equal to an export. A list of its files tells them from anything else that lies there."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from pathlib import Path

from ...module_utils._resources.documents import DamagedError, read_document, temporary_beside, write_document
from ...module_utils._resources.errors import BadInputError

_LIST = ".nacre-export.json"


def write_export(directory: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write the files, and remove those that only an earlier export had. Return the paths removed."""
    top = directory.resolve()
    own = _listed(top)
    for name in own | files.keys():
        _check_inside(top, name)
    changed = [name for name in files if not (top / name).is_file() or (top / name).read_bytes() != files[name]]
    if foreign := next((name for name in changed if name not in own and (top / name).exists()), None):
        raise BadInputError(f"{directory / foreign} exists, and no export wrote it; export to another directory")
    top.mkdir(parents=True, exist_ok=True)
    # Listed before they are written, so that the next export owns what an interrupted one left.
    write_document(top / _LIST, {"files": sorted(own | files.keys())}, 0o644)
    for name in changed:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        with temporary_beside(top / name) as temporary:
            temporary.write_bytes(files[name])
            temporary.replace(top / name)
    stale = sorted(own - files.keys())
    for name in stale:
        (top / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (top / parent).rmdir()
    write_document(top / _LIST, {"files": sorted(files)}, 0o644)
    return stale


def _listed(top: Path) -> set[str]:
    try:
        names = read_document(top / _LIST).get("files")
    except FileNotFoundError:
        return set()
    except DamagedError as error:
        raise BadInputError(str(error)) from None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise BadInputError(f"{top / _LIST} is damaged: expected a list of files")
    return set(names)


def _check_inside(top: Path, name: str) -> None:
    if any(not part or part.startswith(".") or not part.isprintable() for part in name.split("/")):
        raise BadInputError(f"{name!r} cannot be a path in an export")
    if (top / name).resolve() != top / name:
        raise BadInputError(f"{top / name} lies behind a symbolic link, which an export does not follow")
