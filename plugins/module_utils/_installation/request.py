"""What the administrator asks for, read from the role's variables."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._managers.catalog import MANAGERS, detect
from .._managers.commands import CommandRunner
from .._resources import fields
from .._resources.errors import BadInputError, RefusedError
from .._shell.images import FIRMWARES
from .._shell.names import catalog_name
from .._shell.settings import Settings, parse_settings

ROLE = "hypervisor_shell"
SETTING_KEYS = tuple(field.name for field in dataclasses.fields(Settings))


@dataclass(frozen=True)
class WantedImage:
    name: str
    #: The source: a file on the submit host, a file on the control host, or a URL.
    path: str | None = None
    src: str | None = None
    url: str | None = None
    sha256: str | None = None
    firmware: str = "bios"
    description: str = ""


@dataclass(frozen=True)
class Request:
    prefix: Path
    release: str
    images: list[WantedImage]
    verify_images: bool
    #: The settings as the administrator spelled them, which is how they are stored.
    typed_settings: dict[str, Any]
    settings: Settings
    #: What the control host compiled from the site description, if there is one.
    placement: dict[str, Any] | None = None

    @property
    def registry(self) -> Path:
        return Path(self.settings.registry_directory or self.prefix / "registry")


_absolute_path = fields.matching(r"/.*", "an absolute path")
_checksum = fields.matching(r"(?i)(sha256:)?[0-9a-f]{64}", "64 hexadecimal digits")
_image_keys = fields.section(
    {
        "name": catalog_name,
        "path": _absolute_path,
        "src": fields.line,
        "url": fields.matching(r"https?://[^\s/@]+/\S*", "an http or https URL without a login"),
        "sha256": lambda value: _checksum(value).lower()[-64:],
        "firmware": fields.choice(*FIRMWARES),
        "description": fields.line,
    }
)


def _image(value: Any) -> WantedImage:
    keys = _image_keys(value)
    if "name" not in keys:
        raise ValueError("expected a name")
    if len(keys.keys() & {"path", "src", "url"}) != 1:
        raise ValueError(f"expected exactly one of path, src and url for {keys['name']!r}")
    if "url" in keys and "sha256" not in keys:
        raise ValueError(f"expected the sha256 of {keys['name']!r}, since it comes from a URL")
    return WantedImage(**keys)


def _images(value: Any) -> list[WantedImage]:
    images: list[WantedImage] = fields.list_of(_image)(value)
    names = [image.name for image in images]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"the name {twice!r} is given twice")
    return images


def _variable(variables: Mapping[str, Any], key: str, parser: fields.Parser, default: Any = None) -> Any:
    try:
        return fields.section({key: parser})({key: variables.get(key)}).get(key, default)
    except fields.FieldError as error:
        raise BadInputError(f"{ROLE}_{error}") from None


def read_prefix(variables: Mapping[str, Any]) -> Path:
    if not (prefix := _variable(variables, "prefix", _absolute_path)):
        raise BadInputError(f"set {ROLE}_prefix to a directory that submit hosts and compute nodes share")
    return Path(os.path.normpath(prefix))


def read_images(variables: Mapping[str, Any]) -> list[WantedImage]:
    images: list[WantedImage] = _variable(variables, "images", _images, [])
    return images


def _detect_batch_system(settings: Settings) -> str:
    found = detect(CommandRunner(settings.batch_commands))
    if len(found) > 1:
        raise RefusedError(f"this host has the commands of {' and '.join(found)}: choose with {ROLE}_batch_system")
    if not found:
        needs = "; ".join(
            f"{name} needs {', '.join(each.programs)}" for name, each in MANAGERS.items() if each.programs
        )
        raise RefusedError(
            f"no batch system found on PATH ({needs}). Run the role on a submit host, "
            f"or give the commands' paths in {ROLE}_batch_commands. "
            f"To run guests on this host itself, set {ROLE}_batch_system to direct"
        )
    return found[0]


def read_request(variables: Mapping[str, Any]) -> Request:
    """Read variables named without the role's prefix. The batch system is detected unless one is named."""
    prefix, images = read_prefix(variables), read_images(variables)
    typed = {key: variables[key] for key in SETTING_KEYS if variables.get(key) not in (None, "")}
    try:
        settings = parse_settings(typed)
    except fields.FieldError as error:
        raise BadInputError(f"{ROLE}_{error}") from None
    if "batch_system" not in typed:
        typed["batch_system"] = _detect_batch_system(settings)
    return Request(
        prefix=prefix,
        release=_variable(variables, "release", fields.line, "latest"),
        images=images,
        verify_images=_variable(variables, "verify_images", fields.flag, False),
        typed_settings=typed,
        settings=parse_settings(typed),
        placement=variables.get("placement"),
    )
