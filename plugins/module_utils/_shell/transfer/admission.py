"""Making the record for guests that another installation offers, if this site's limits and rules admit them."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._resources.documents import temporary_beside
from ..._resources.errors import RefusedError
from ..._resources.units import format_duration
from .. import policy, starting, stopping
from ..confining import Errand
from ..creation import check_names_free
from ..images import Image
from ..layers import Layer
from ..records import Record
from ..session import Session
from ..spec import Spec
from ..starts import Plan

#: Options that mean something only to the batch system that they were given for.
_LOCAL_OPTIONS: Layer = {**dict.fromkeys(("queue", "account", "qos", "constraint", "reservation")), "native": []}


def _localised(session: Session, spec: Spec) -> Spec:
    settings, known = session.settings, session.described.rules.data_sets
    options: Layer = {key: settings.defaults.get(key, empty) for key, empty in _LOCAL_OPTIONS.items()}
    if spec.scavenger:
        options["queue"] = None
    if 0 < settings.max_lifetime < (spec.lifetime or 0):
        session.say(f"{spec.name}: WARNING: its lifetime is cut to the site's {format_duration(settings.max_lifetime)}")
        options["lifetime"] = settings.max_lifetime
    groups = [dataclasses.replace(group, hosts=[]) for group in spec.groups]
    return dataclasses.replace(spec, groups=groups, data=[name for name in spec.data if name in known], **options)


def plan_for(session: Session, offer: Mapping[str, Any]) -> Plan:
    policy.check_open(session.settings)
    spec = _localised(session, Spec.from_document(offer["spec"])).changed(offer["changes"])
    spec = policy.admit(spec, session.settings, session.manager)
    if len(offer["nodes"]) > len(spec.guests()):
        raise RefusedError(f"{spec.name} has too few guests for {len(offer['nodes'])} nodes")
    session.store.prepare()
    session.store.sweep()
    plan = starting.make_plan(session, spec, offer["command"], errand=Errand(on_nodes=offer["nodes"]))
    return dataclasses.replace(plan, moved_from=offer["origin"], began=offer["began"])


def free_name(session: Session, spec: Spec, offer: Mapping[str, Any]) -> None:
    """Only what an earlier try has left of these very guests makes way."""
    record = Record(session.store.path_of(spec.name))
    if (record.path / Path(offer["probe"]).name).exists():
        raise RefusedError(
            f"guests are kept in {session.store.root} too: "
            "each installation needs its own hypervisor_shell_guest_directory"
        )
    if record.path.is_dir() and record.identity.secret == offer["identity"]["secret"] and record.latest().transit():
        stopping.remove(session, record)
    check_names_free(session.store, spec)


def can_rename_from(session: Session, probe: str) -> bool:
    """Say whether the sender's files are on this file system."""
    with contextlib.suppress(OSError), temporary_beside(session.store.directory / "probe") as target:
        os.rename(probe, target)
        return True
    return False


def find_image(session: Session, wanted: Image) -> Image | None:
    """Names differ between sites, so only the checksum counts."""
    for store in (session.library.site, session.library.own):
        with contextlib.suppress(OSError, RefusedError):
            named = (image for image in map(store.find, store.names()) if image and image.sha256 == wanted.sha256)
            vouched = next(named, dataclasses.replace(wanted, modified=0))
            path = store.blobs / wanted.sha256
            dataclasses.replace(vouched, path=str(path)).verify()
            return dataclasses.replace(wanted, path=str(path), modified=path.stat().st_mtime_ns)
    return None
