import argparse
import os
import shlex

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._shell.cli.parser import build_parser, run


def all_commands(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield command
                yield from all_commands(command)


@pytest.mark.parametrize("command", list(all_commands(build_parser())), ids=lambda command: command.prog)
def test_every_command_takes_json_and_has_an_example_that_parses(command):
    assert "--json" in command.format_help()
    example = shlex.split(command.epilog.splitlines()[1].split(">")[0].replace("sudo ", ""))
    assert example[: len(command.prog.split())] == command.prog.split()
    assert build_parser().parse_args(example[1:]).handler


@pytest.mark.parametrize(
    ("typed", "options", "command"),
    [
        ("web", [], []),
        ("web ls -L", [], ["ls -L"]),
        ("web -- -x 'a b'", [], ["-x 'a b'"]),
        ("-t web -N -L 1:a:2", ["-L1:a:2", "-N", "-t"], []),
        ("web -t -- sh -c 'exit 3' --", ["-t"], ["sh -c 'exit 3' --"]),
    ],
)
def test_ssh_takes_options_on_either_side_of_the_name_and_leaves_the_command_alone(
    site, monkeypatch, typed, options, command
):
    site.hvsh("run", "web", "--no-wait")
    site.play_runner("web")
    calls = []
    monkeypatch.setattr(os, "execvp", lambda _program, argv: calls.append(list(argv)))
    site.hvsh("ssh", *shlex.split(typed))
    split = calls[0].index("--")
    assert [word for word in calls[0][3:split] if not word.startswith("-o")] == options
    assert calls[0][split + 1 :] == ["web", *command]


@pytest.mark.parametrize("command", ["ssh web", "console web", "cp x web:"])
def test_a_guest_that_is_not_running_is_not_dialled(site, command):
    site.hvsh("run", "web", "--no-wait")
    assert "has not started" in site.hvsh(*command.split()).err
    site.hvsh("stop", "web")
    assert "`hvsh start` boots it again" in site.hvsh(*command.split()).err


def test_control_characters_from_a_guest_do_not_reach_the_terminal(site):
    site.hvsh("run", "web", "--no-wait")
    site.play_runner("web", warning="cloud-init failed: \x1b[2Jgone")
    assert "failed:  [2Jgone" in site.hvsh("list").out


@pytest.mark.parametrize("typed", ["run web --cpus 4", "image list extra"])
def test_an_unknown_argument_shows_the_usage_of_its_own_command(capsys, typed):
    with pytest.raises(SystemExit, match="2"):
        run(typed.split())
    assert f"hvsh {typed.split()[0]}" in capsys.readouterr().err
