"""The command nacre-node-check."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._hardware.verdict import MISMATCH, OK, UNKNOWN
from .._managers.catalog import node_manager
from .._resources.documents import FORMAT, load
from .._resources.errors import BadInputError, NacreError, UnknownError, explain
from .check import Result, run_check
from .deadline import HurriedRunner, probe_within
from .draining import Drainer
from .memory import Memory, Store
from .settings import PROGRAM, SEARCH_PATH, SETTINGS_FILE, STATE_DIRECTORY, Settings

_EXIT_STATUS = {OK: 0, MISMATCH: 1, UNKNOWN: UnknownError.exit_status}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Check this node against its description, and drain or resume it where that is enabled.",
        epilog=f"Exit status: 0 ok, 1 mismatch, 2 bad input, 3 could not check. Example: sudo {PROGRAM} --json",
    )
    parser.add_argument("--json", action="store_true", help=f"print what goes into {STATE_DIRECTORY}/verdict.json")
    parser.add_argument("--nhc", action="store_true", help="exit with 1 if the node should be out of service, else 0")
    parser.add_argument("--accept-counters", action="store_true", help="let the last check's error counts pass")
    return parser


def _record(result: Result, memory: Memory) -> dict[str, Any]:
    return {
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        **result.verdict.to_json(),
        "summary": result.summary,
        "clean_checks": memory.clean_checks,
        "action": result.outcome.action,
        "detail": result.outcome.detail,
    }


def _check(settings: Settings, store: Store, *, accept_counters: bool) -> dict[str, Any]:
    # The limit starts here, and what the lock and the probe leave of it is the scheduler's.
    commands = HurriedRunner(settings.batch_commands, settings.time_limit)
    with store.locked(settings.time_limit * 0.2):
        memory = store.recall()
        if accept_counters:
            memory.accept_counters()

        def keep() -> None:
            with contextlib.suppress(OSError):  # a node whose disk is full or failing must still be drained
                store.keep(memory)

        result = run_check(
            settings,
            memory,
            lambda: probe_within(settings.time_limit * 0.6),
            lambda: Drainer(node_manager(settings.batch_system, commands), settings, memory, keep),
        )
        record = _record(result, memory)
        try:
            store.keep(memory)
            store.publish(record)
        except OSError as error:
            print(f"{PROGRAM}: the verdict was not stored: {explain(error)}", file=sys.stderr)
    return record


def _line(record: dict[str, Any]) -> str:
    verdict = record["summary"] if record["status"] == OK else f"{record['status']}: {record['summary']}"
    return "; ".join(filter(None, (verdict, record["detail"])))


def _should_be_out(settings_file: Path, store: Store, action: str | None) -> bool:
    """NHC drains on any failure and resumes on the first success, so this answer is steadier than the verdict."""
    try:
        memory = store.recall()
        if not load(Settings, settings_file).drain:
            return memory.distrusted
        # Another's drain may be NHC's own, which only a success lifts.
        return memory.drained and action != "foreign"
    except (NacreError, OSError):
        return False


def main(
    arguments: Sequence[str] | None = None, settings_file: Path = SETTINGS_FILE, state: Path = STATE_DIRECTORY
) -> int:
    options, store = _parser().parse_args(arguments), Store(state)
    os.environ["PATH"] = SEARCH_PATH
    os.umask(0o022)
    action = None
    try:
        if not settings_file.exists():
            raise BadInputError(f"{settings_file} is missing: run the role nacre.hpc.node_check")
        record = _check(load(Settings, settings_file), store, accept_counters=options.accept_counters)
        print(json.dumps({"version": FORMAT, **record}, indent=1) if options.json else _line(record))
        status, action = _EXIT_STATUS[record["status"]], record["action"]
    except (NacreError, OSError) as error:
        advice = "; the check needs root" if isinstance(error, PermissionError) else ""
        print(f"{PROGRAM}: {explain(error)}{advice}", file=sys.stderr)
        status = error.exit_status if isinstance(error, NacreError) else UnknownError.exit_status
    return int(_should_be_out(settings_file, store, action)) if options.nhc else status
