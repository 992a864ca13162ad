"""Packing node-side code into a reproducible zipapp, named by its content."""

from __future__ import annotations

import functools
import hashlib
import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import lark
import yaml

_MODULE_UTILS = Path(__file__).parent.parent / "module_utils"
_MAIN = """\
import gc
import os
import sys

# Python reopens the archive for each import, and an upgrade may move the link through which it was started.
sys.path[0] = os.path.realpath(sys.path[0])

# What the imports make is kept, and collecting it at the start and at the exit is slow.
gc.disable()
from nacre.{module} import main
gc.freeze()
gc.enable()

sys.exit(main())
"""


@dataclass(frozen=True)
class Zipapp:
    file_name: str
    content: bytes


def _sources(directory: Path, under: str) -> dict[str, bytes]:
    if directory.is_file():
        return {under: directory.read_bytes()}
    return {f"{under}/{path.relative_to(directory)}": path.read_bytes() for path in directory.rglob("*.py")}


def build_zipapp(
    label: str, python: str, packages: Iterable[str], module: str, libraries: Iterable[ModuleType] = ()
) -> Zipapp:
    """Pack `packages` or single files of module_utils, to run `module`'s `main` under the interpreter `python`."""
    files = {"__main__.py": _MAIN.format(module=module).encode(), "nacre/__init__.py": b""}
    for package in packages:
        files |= _sources(_MODULE_UTILS / package, f"nacre/{package}")
    for library in libraries:
        files |= _sources(Path(library.__path__[0]), library.__name__)
    buffer = io.BytesIO()
    # Isolated, so that users' PYTHONPATH and site-packages cannot break it.
    buffer.write(f"#!{python} -IS\n".encode())
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content)
    return Zipapp(f"{label}-{hashlib.sha256(buffer.getvalue()).hexdigest()[:12]}.pyz", buffer.getvalue())


def build_hvsh(version: str, python: str) -> Zipapp:
    return build_zipapp(f"hvsh-{version}", python, ("_resources", "_managers", "_shell"), "_shell.cli", (yaml, lark))


@functools.cache  # a worker of a drift run asks for each of its hosts
def build_node_check(version: str, python: str) -> Zipapp:
    parts = ("_resources", "_managers", "_hardware", "_node_check")
    return build_zipapp(f"nacre-node-check-{version}", python, parts, "_node_check.main")


@functools.cache
def build_flow_control(version: str, python: str) -> Zipapp:
    parts = ("_resources", "_flows", "_managers/__init__.py", "_managers/commands.py")
    return build_zipapp(f"nacre-flow-control-{version}", python, parts, "_flows.main")
