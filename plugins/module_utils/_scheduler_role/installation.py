"""Bringing nova-scheduler to the state with, or without, the filter and the weigher."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from .._host.changes import Change, apply_all, report
from .._host.files import plan_file, plan_removal, remove_if_empty
from .._publishing.site_files import plan_edit, read_text
from .._resources.errors import RefusedError
from .._shell.programs import run_program
from .options import ENTRIES, PLUGINS, SECTION, edited, shown

POLICY = Path("/etc/nova/nacre-scheduling.json")
#: A checksum of what the scheduler was last restarted with, so that an interrupted run still owes the restart.
STAMP = Path("/var/lib/nacre/scheduler-started")
_DEFAULTS = f"import json, nova.conf as c; print(json.dumps({{k: c.CONF.{SECTION}[k] for k in {list(ENTRIES)}}}))"


def _checksum(options: str, files: Sequence[str]) -> bytes:
    contents = [Path(name).read_bytes() for name in files if Path(name).exists()]
    return hashlib.sha256(b"\0".join([os.fsencode(options), *contents])).hexdigest().encode()


def converge(given: Mapping[str, Any], *, check_mode: bool) -> dict[str, Any]:
    """Without a `policy`, remove all. The order leaves a scheduler that can start at every step."""
    config, python, service, present = (
        Path(given["config"]).resolve(),
        given["python"],
        given["service"],
        given["policy"],
    )
    if run_program("systemctl", "show", "--value", "--property=LoadState", "--", service).strip() != "loaded":
        raise RefusedError(f"this host has no service {service}: the role is for hosts that run nova-scheduler")
    before = read_text(config)
    after = edited(before, bool(present), cache(lambda: json.loads(run_program(python, "-I", "-c", _DEFAULTS))))
    edit = plan_edit(config, before, after, (shown(before), shown(after)))
    restart = Change("restart", service, "", "", partial(run_program, "systemctl", "try-restart", "--", service))
    if present:
        changes = [
            dataclasses.replace(each, before=each.before and "the former policy", after="the description's policy")
            for each in plan_file(POLICY, present.encode(), 0o644)
        ]
        stamp = plan_file(STAMP, _checksum(shown(after), given["files"]), 0o644)
        if edit or stamp:
            trial = Change("load", PLUGINS, "", "", partial(run_program, python, "-I", "-c", f"import {PLUGINS}"))
            changes += [trial, *edit, restart, *stamp]
    else:
        removal = plan_removal([POLICY, STAMP])
        changes = [*edit, restart, *removal] if edit or removal else []
    if not check_mode:
        apply_all(changes)
        if changes and not present:
            remove_if_empty(STAMP.parent)
    return report(changes)
