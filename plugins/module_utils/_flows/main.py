"""The command nacre-flow-control."""

from __future__ import annotations

import argparse
import contextlib
import fcntl
import json
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from .._resources.documents import FORMAT, read_document, understanding
from .._resources.errors import NacreError, RefusedError, UnknownError, explain
from .floors import Floors
from .limits import Limits
from .reports import table_of
from .service import Service, withdraw_reports
from .settings import FLOORS_DIRECTORY, PROGRAM, RUN_DIRECTORY, SETTINGS_FILE, STATUS_NAME, Settings, load_settings
from .switch import Run, run_tool

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Slow the guests that fit an overloaded Open vSwitch worst.",
        epilog=f"Exit status: 0 done, 1 already running, 2 bad input, 3 could not find out. Example: {PROGRAM} status",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in (
        ("run", "watch the switch and limit flows, until stopped"),
        ("status", "show the switch's use and each flow, as last sampled"),
    ):
        command = commands.add_parser(name, help=purpose, description=purpose, epilog=f"Example: sudo {PROGRAM} {name}")
        if name == "run":
            command.add_argument("--settings", type=Path, default=SETTINGS_FILE, metavar="FILE", help="%(default)s")
        else:
            command.add_argument("--json", action="store_true", help="print JSON")
    return parser


@contextlib.contextmanager
def _alone(directory: Path) -> Iterator[None]:
    directory.mkdir(parents=True, exist_ok=True)
    with open(os.open(directory / "lock", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RefusedError(f"the service is running; `systemctl stop {PROGRAM}` ends it and its limits") from None
        yield


def _serve(settings: Settings, directory: Path, run: Run) -> None:
    service = Service(settings, Floors(settings.floors, FLOORS_DIRECTORY), directory / STATUS_NAME, run, Limits())
    endings: list[int] = []
    for number in _ENDING_SIGNALS:
        signal.signal(number, lambda number, _frame: endings.append(number))
    try:
        while not endings:
            service.step()
            due = time.monotonic() + settings.interval
            while not endings and (remaining := due - time.monotonic()) > 0:
                time.sleep(min(remaining, 0.2))
    finally:
        withdraw_reports(directory / STATUS_NAME, settings.metrics_file)


def _status(path: Path, *, as_json: bool) -> str:
    advice = f"the service is stopped, or cannot read the switch; see `journalctl -u {PROGRAM}`"
    try:
        status = read_document(path)
    except FileNotFoundError:
        raise UnknownError(f"there is no sample: {advice}") from None
    with understanding(path):
        if (age := time.time() - status["time"]) > status.pop("valid_for"):
            raise UnknownError(f"the last sample is {age:.0f} s old: {advice}")
        return json.dumps({"version": FORMAT, **status}, indent=1) if as_json else table_of(status)


def main(arguments: Sequence[str] | None = None, directory: Path = RUN_DIRECTORY, run: Run = run_tool) -> int:
    options = _parser().parse_args(arguments)
    try:
        if options.command == "status":
            print(_status(directory / STATUS_NAME, as_json=options.json))
        else:
            settings = load_settings(options.settings)
            with _alone(directory):
                _serve(settings, directory, run)
    except (NacreError, OSError) as error:
        advice = "; this needs root" if isinstance(error, PermissionError) else ""
        print(f"{PROGRAM}: {explain(error)}{advice}", file=sys.stderr)
        return error.exit_status if isinstance(error, NacreError) else UnknownError.exit_status
    return 0
