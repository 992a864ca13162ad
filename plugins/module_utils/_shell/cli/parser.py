"""The command line as a whole."""

from __future__ import annotations

import argparse

from ..session import Session, find_prefix, running_release
from . import connecting, images, inspecting, moving, running, site
from .declaring import Commands


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hvsh",
        description="Run virtual machines as jobs of this cluster's batch system.",
        epilog="example:\n  hvsh run web --image debian --cores 4 --memory 8G --walltime 2h\n  hvsh ssh web\n\n"
        "exit status: 0 done, 1 refused or failed, 2 bad input, 3 could not find out",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    release = (running_release() or "hvsh").rpartition("/")[2].removesuffix(".pyz")
    parser.add_argument("--version", action="version", version=release.replace("-", " ", 1))
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    commands = Commands(parser)
    for module in (running, moving, inspecting, connecting, images, site):
        module.declare(commands)
    return parser


def _attach_native_values(argv: list[str]) -> list[str]:
    """argparse would take the value in `--native --exclusive` for an option of its own."""
    words = iter(argv)
    return [f"--native={next(words, '')}" if word == "--native" else word for word in words]


def run(argv: list[str]) -> int:
    parser = build_parser()
    if not argv:
        parser.print_help()
        return 2
    command: list[str] = []
    verb = next((word for word in argv if not word.startswith("-")), "")
    if verb in ("run", "start") and "--" in argv:
        argv, command = argv[: argv.index("--")], argv[argv.index("--") + 1 :]
    arguments, unknown = parser.parse_known_args(argv if verb == "ssh" else _attach_native_values(argv))
    if unknown:  # the command's own usage says more than hvsh's
        arguments.parser.error(f"unrecognized arguments: {' '.join(unknown)}; --help lists the options")
    arguments.command = command
    status: int = arguments.handler(Session(find_prefix()), arguments)
    return status
