"""An administrator's view of all users' guests.

The registry says who has guests and where. Each owner's files are then handled by a process that runs as that
owner, which works where root is squashed, and gives nothing that a user wrote a way to act as root.
"""

from __future__ import annotations

import contextlib
import json
import os
import pwd
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .._resources.accounts import user_name
from .._resources.documents import DamagedError
from .._resources.errors import BadInputError, NacreError, RefusedError, UnknownError, explain
from . import moving, stopping
from .records import Record
from .registry import Claim
from .session import Session, find_prefix
from .status import GuestStatus, survey

Row = dict[str, Any]

#: What the batch systems' commands need to find their servers.
_PASSED_ON = (
    "PATH", "SLURM_CONF", "SLURM_CONF_SERVER", "SGE_ROOT", "SGE_CELL", "SGE_QMASTER_PORT", "SGE_EXECD_PORT",
    "PBS_CONF_FILE", "PBS_DEFAULT", "LSF_ENVDIR", "LSF_SERVERDIR", "LSF_LIBDIR", "LSF_BINDIR",
)  # fmt: skip
_AT_ONCE = 8
_TIMEOUT = 900
_EVACUATION_TIMEOUT = 4 * 3600
_EMPTY_ROW: Row = {**GuestStatus("", "unknown").as_json(), "disk_use": None, "last_use": None}


def _rows(session: Session) -> dict[Record, list[Row]]:
    rows = {}
    for record, statuses in survey(session.store.records(), session.manager):
        rows[record] = [{**_EMPTY_ROW, **status.as_json()} for status in statuses]
        with contextlib.suppress(DamagedError, OSError):
            start = record.latest()
            for row, guest in zip(rows[record], start.plan.spec.guests()):
                row.update(disk_use=record.disk_use(guest), last_use=start.last_use(guest))
    return rows


def _act_as_owner(session: Session, action: str) -> list[Row]:
    def act(record: Record, rows: list[Row]) -> list[Row]:
        try:
            if action == "stop":
                stopping.stop(session, record, record.latest())
            else:
                stopping.remove(session, record, force=True)
            outcome = {"state": "stopped" if action == "stop" else "removed", "reason": "", "job": None, "node": None}
        except (NacreError, OSError) as error:
            outcome = {"state": "unknown", "reason": explain(error)}
        return [{**row, **outcome} for row in rows]

    before = _rows(session)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        after = list(before.values() if action == "list" else pool.map(act, before, before.values()))
    for owner, claim in session.registry.claims():
        if (
            owner == os.getuid()
            and claim.guest_directory == str(session.store.root)
            and not claim.record_path().exists()
        ):
            if action == "purge":
                session.registry.withdraw(claim.id)
            else:
                after.append([{**_EMPTY_ROW, "name": claim.name, "reason": f"{claim.record_path()} is gone"}])
    return [row for rows in after for row in rows]


def _evacuate_as_owner(session: Session, nodes: list[str]) -> list[Row]:
    def act(record: Record, rows: list[Row]) -> list[Row]:
        try:
            outcome: Row = {
                "state": "saved",
                "reason": moving.evacuate(session, record, nodes),
                "job": None,
                "node": None,
            }
        except (NacreError, OSError) as error:
            outcome = {"reason": explain(error)} | ({"state": "unknown"} if isinstance(error, UnknownError) else {})
        return [{**row, **outcome} for row in rows]

    everywhere = _rows(session)
    there = {record: rows for record, rows in everywhere.items() if any(row["node"] in nodes for row in rows)}
    unplaced = [
        {**row, "state": "unknown"}
        for rows in everywhere.values()
        for row in rows
        if row["state"] in ("unknown", "booting") and not row["node"]
    ]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return [row for rows in pool.map(act, there, there.values()) for row in rows] + unplaced


def owner_main(arguments: list[str]) -> int:
    action, guest_directory, *nodes = arguments
    session = Session(find_prefix(), Path(guest_directory))
    print(json.dumps(_evacuate_as_owner(session, nodes) if action == "evacuate" else _act_as_owner(session, action)))
    return 0


def _become(uid: int) -> dict[str, Any]:
    if uid == os.getuid():
        return {}
    if os.getuid() != 0:
        raise RefusedError("only root can act as another user")
    try:
        account = pwd.getpwuid(uid)
    except KeyError:
        return {"user": uid, "group": 65534, "extra_groups": []}
    return {"user": uid, "group": account.pw_gid, "extra_groups": os.getgrouplist(account.pw_name, account.pw_gid)}


def _visit(
    session: Session, action: str, uid: int, guest_directory: str, claims: list[Claim], nodes: Sequence[str]
) -> list[Row]:
    try:
        done = subprocess.run(
            [session.release, "_owner", action, guest_directory, *nodes],
            # The owner can read this process's environment, and must not share the administrator's terminal.
            env={name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,
            timeout=_EVACUATION_TIMEOUT if nodes else _TIMEOUT,
            check=False,
            **_become(uid),
        )
        if done.returncode:
            raise UnknownError(done.stderr.decode(errors="replace").strip()[-300:])
        rows = [{key: row[key] for key in _EMPTY_ROW} for row in json.loads(done.stdout)]
    except (NacreError, OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError) as error:
        names = [claim.name for claim in claims] or ["?"]
        rows = [{**_EMPTY_ROW, "name": name, "reason": explain(error)} for name in names]
    return [{"owner": user_name(uid), **row} for row in rows]


def _uid_of(user: str) -> int:
    try:
        return int(user) if user.isdecimal() else pwd.getpwnam(user).pw_uid
    except KeyError:
        raise BadInputError(f"there is no user named {user!r}; give the number of a deleted account") from None


def oversee(session: Session, action: str, users: list[str], nodes: Sequence[str] = ()) -> list[Row]:
    """List, stop, purge or evacuate from `nodes` the guests of these users, or everyone's."""
    wanted = {_uid_of(user) for user in users}
    if action != "list" and os.getuid() != 0 and wanted != {os.getuid()}:
        raise RefusedError(f"only root can {action} another user's guests: use sudo")
    places: dict[tuple[int, str], list[Claim]] = {}
    for uid, claim in session.registry.claims():
        if uid in wanted or not wanted:
            places.setdefault((uid, claim.guest_directory), []).append(claim)
    for uid in wanted if os.getuid() == 0 else ():  # users can delete their own claims
        with contextlib.suppress(KeyError):
            places.setdefault((uid, str(session.settings.guest_directory_of(pwd.getpwuid(uid).pw_name))), [])
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        visits = pool.map(
            lambda place: _visit(session, action, place[0], place[1], places[place], nodes), sorted(places)
        )
        return [row for rows in visits for row in rows]
