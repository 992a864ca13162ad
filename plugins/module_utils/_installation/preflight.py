"""What must hold before anything is changed. Every problem comes with its remedy."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from .._resources.accounts import user_name
from .._resources.errors import BadInputError, NacreError, RefusedError, explain
from .._resources.suggestions import suggestion
from .._shell.disks import inspect_image
from .._shell.layers import Layer
from .._shell.registry import Registry
from .._shell.spec import resolve
from .._shell.xen import host as xen
from .image_sources import readable_path
from .layout import Layout
from .releases import Releases
from .request import ROLE, Request

# A template may leave the image to the user.
_ANY_IMAGE = "*"


def _scheduler(request: Request) -> Iterator[str]:
    try:
        request.settings.manager().jobs()
    except NacreError as error:
        yield (
            f"{request.settings.batch_system} does not answer: {error}. "
            f"Check that it is up, and that {user_name()} may use it from this host"
        )


def _programs(request: Request) -> Iterator[str]:
    if not shutil.which(request.settings.qemu_img):
        yield f"{request.settings.qemu_img} is missing: install qemu-img (qemu-utils on Debian), or set {ROLE}_qemu_img"
    for program in ("ssh", "ssh-keygen"):
        if not shutil.which(program):
            yield f"{program} is missing: install openssh-clients (openssh-client on Debian)"


def _hypervisor(request: Request) -> Iterator[str]:
    if request.settings.hypervisor == "xen":
        if request.settings.batch_system != "direct":
            yield f"Xen's guests run without a batch system: set {ROLE}_batch_system to direct"
        yield from xen.problems()


def _closed_parent(path: Path, request: Request) -> Path | None:
    enough = stat.S_IXOTH | (stat.S_IXGRP if request.settings.allowed_groups else 0)
    real = Path(os.path.realpath(path))
    steps = (step for step in (*reversed(real.parents), real) if os.path.exists(step))
    return next((step for step in steps if not step.stat().st_mode & enough), None)


def _places(request: Request, python: str) -> Iterator[str]:
    layout = Layout(request.prefix)
    manifest = layout.read_manifest()
    places = {
        "prefix": request.prefix,
        **({"registry_directory": request.registry} if request.settings.registry_directory else {}),
    }
    for key, path in places.items():
        nearest = next(step for step in (path, *path.parents) if os.path.lexists(step))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            yield f"{nearest} is not a directory that {user_name()} can write: make it one, or change {ROLE}_{key}"
    for key, path in {**places, "python": Path(python)}.items():
        closed = _closed_parent(path, request)
        # The role restores the mode of a prefix or registry that it made.
        if closed and not (manifest and closed == path and str(closed) in manifest.made):
            yield f"other users cannot reach {path}: run `chmod o+x {closed}`, or change {ROLE}_{key}"


def _occupants(request: Request) -> Iterator[str]:
    layout = Layout(request.prefix)
    if not (manifest := layout.read_manifest()):
        files = [layout.launcher, layout.settings, *layout.images.glob("*.json"), *layout.images.glob("sha256/*")]
        if foreign := next((path for path in files if os.path.lexists(path)), None):
            yield f"{foreign} was not made by this role: move it away, or change {ROLE}_prefix"
    elif Path(manifest.registry) != request.registry and Registry(Path(manifest.registry)).claims():
        yield (
            f"guests are registered in {manifest.registry}, and would lose their images if the registry moved: "
            f"keep {ROLE}_registry_directory as it was until they are removed"
        )


def _image_sources(request: Request) -> Iterator[str]:
    for image in request.images:
        is_stored = image.sha256 and os.path.exists(Layout(request.prefix).images / "sha256" / image.sha256)
        if image.path and not is_stored:
            try:
                path = readable_path(image)
                if shutil.which(request.settings.qemu_img):
                    inspect_image(path, f"{ROLE}_images: {path}", request.settings.qemu_img)
            except (NacreError, OSError) as error:
                yield explain(error)


def _templates(request: Request, warnings: list[str]) -> Iterator[str]:
    settings = request.settings
    known = {_ANY_IMAGE, *(image.name for image in request.images)}

    def find(name: str) -> Layer:
        if name not in settings.templates:
            raise BadInputError(f"unknown template {name!r}; {suggestion(name, settings.templates)}")
        return settings.templates[name]

    layers = {"defaults": {}, **{f"templates.{name}": {"template": name} for name in settings.templates}}
    for key, layer in layers.items():
        try:
            spec = resolve("guest", {"image": _ANY_IMAGE, **settings.defaults}, [layer], find)
            settings.manager().native_options(spec.native, settings.allowed_resources)
        except NacreError as error:
            yield f"{ROLE}_{key}: {error}"
        else:
            for image in sorted({group.image for group in spec.groups} - known):
                warnings.append(f"{ROLE}_{key} names the image {image!r}, which is not in {ROLE}_images")


def _release(request: Request, built: str) -> Iterator[str]:
    layout = Layout(request.prefix)
    try:
        Releases(layout).choose(request.release, built, layout.read_manifest())
    except NacreError as error:
        yield str(error)


def check(request: Request, python: str, built: str) -> list[str]:
    """Return warnings, or raise with every problem at once."""
    warnings: list[str] = []
    problems = [
        *_scheduler(request),
        *_programs(request),
        *_hypervisor(request),
        *_places(request, python),
        *_occupants(request),
        *_image_sources(request),
        *_templates(request, warnings),
        *_release(request, built),
    ]
    if problems:
        raise RefusedError("\n".join(problems))
    return warnings
