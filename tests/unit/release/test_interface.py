"""The public interface, one fact a line in interface.txt. `make pin` adds lines, and never removes one."""

import argparse
import ast
import json
import os
import re
import shutil
from collections import defaultdict
from pathlib import Path

import click
import pytest
import yaml
from ansible_collections.nacre.hpc.plugins.module_utils._flows import main as flow_control
from ansible_collections.nacre.hpc.plugins.module_utils._hardware.verdict import Finding, Verdict
from ansible_collections.nacre.hpc.plugins.module_utils._managers.commands import CommandRunner, Reply
from ansible_collections.nacre.hpc.plugins.module_utils._managers.state_interface import Booking
from ansible_collections.nacre.hpc.plugins.module_utils._node_check import main as node_check
from ansible_collections.nacre.hpc.plugins.module_utils._node_check.draining import Outcome
from ansible_collections.nacre.hpc.plugins.module_utils._resources.accounts import user_name
from ansible_collections.nacre.hpc.plugins.module_utils._shell import cli as hvsh
from ansible_collections.nacre.hpc.plugins.module_utils._shell.cli.parser import build_parser
from ansible_collections.nacre.hpc.plugins.plugin_utils._cli.commands import nacre
from ansible_collections.nacre.hpc.plugins.plugin_utils._cli.main import main
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift.messages import payload
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift.model import last_run
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift.news import Item, News
from ansible_collections.nacre.hpc.plugins.plugin_utils._history import History
from ansible_collections.nacre.hpc.plugins.plugin_utils._maintenance import settings as maintenance
from ansible_collections.nacre.hpc.plugins.plugin_utils._placement.reserving import Reserved
from ansible_collections.nacre.hpc.plugins.plugin_utils._site.loading import load
from ansible_collections.nacre.hpc.plugins.plugin_utils._site.property_kinds import DERIVED
from ansible_collections.nacre.hpc.plugins.plugin_utils._site.schema import shape_of
from ansible_collections.nacre.hpc.plugins.plugin_utils._submission.following import Report
from ansible_collections.nacre.hpc.plugins.plugin_utils._submission.tickets import Tickets

HERE = Path(__file__).parent
TOP = HERE.parents[2]
SNAPSHOT = HERE / "interface.txt"
NOW = "2026-09-21T14:13:20Z"
SITE, STATE, HISTORY = "--site typed/description", "--state typed/state.json", "--history history"
#: Any other key is data.
KEY = re.compile("[a-z][a-z0-9_]{2,}|[a-z]{2}|[A-Z][a-z][A-Za-z]+")
TYPES = {dict: "object", list: "list", tuple: "list", str: "string", int: "number", float: "number", bool: "bool"}
TYPES[type(None)] = "null"
#: By name, commands that run on the samples alone. Their output's keys and types are pinned.
NACRE = {
    "choose": f"choose typed/job.yml {SITE} {STATE} {HISTORY} --now {NOW} --user alice",
    "drift": f"drift --last {HISTORY}",
    "forecast job": f"forecast job --walltime 1h --cores 4 --user alice {SITE} {HISTORY}",
    "forecast replay": "forecast replay typed/jobs.swf",
    "forecast train": "forecast train typed/jobs.swf --history trained",
    "jobs": "jobs typed/jobs.swf",
    "jobs --list": "jobs typed/jobs.swf --list",
    "nodes": f"nodes {SITE}",
    "nodes --fold": f"nodes {SITE} --fold",
    "nodes --list-properties": f"nodes {SITE} --list-properties",
    "place": f"place --request typed/request.yml {SITE} {STATE} --now {NOW} --explain",
    "place (never)": f"place -l nodes=99 {SITE} --now {NOW}",
    "probe": "probe --root machine",
    "replicas": f"replicas typed/blocks.yml {SITE}",
    "report": f"report -o page.html {SITE} {STATE} {HISTORY} --now {NOW}",
    "simulate": "simulate typed/jobs.swf --cores 8",
    "simulate --site": f"simulate typed/jobs.swf {SITE} --policy batch",
    "site accept": "site accept gaia-1 --site changed --from probe.json --dry-run",
    "site check": "site check --site broken",
    "verify": f"verify gaia-1 {SITE} --root machine",
}
HVSH = {
    "image list": "image list",
    "list": "list",
    "logs": "logs web",
    "show": "show web",
    "stop": "stop web",
    "rm": "rm web",
}


def public(directory, pattern):
    return sorted(path for path in (TOP / directory).glob(pattern) if not path.name.startswith("_"))


def option_facts(owner, options):
    for name, option in (options or {}).items():
        if name.startswith("_") and name not in ("_terms", "_raw", "_list"):
            continue
        place = f"{owner}{name}"
        yield f"{place}: {'required' if option.get('required') else 'optional'} {option.get('type', 'str')}"
        yield from (f"{place}: {key} {json.dumps(option[key])}" for key in ("default", "elements") if key in option)
        yield from (f"{place}: {key} {each}" for key in ("choices", "aliases") for each in option.get(key, ()))
        yield from (f"{place}: env {each['name']}" for each in option.get("env", ()))
        yield from option_facts(f"{place}.", option.get("options") or option.get("suboptions"))


def result_facts(owner, results):
    for name, result in (results or {}).items():
        yield f"{owner}{name}: {result.get('type')}"
        yield from result_facts(f"{owner}{name}.", result.get("contains"))


def texts_in(path):
    assignments = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Assign))
    return {
        node.targets[0].id: node.value.value
        for node in assignments
        if isinstance(node.targets[0], ast.Name) and isinstance(node.value, ast.Constant)
    }


def role_facts():
    for role in public("roles", "*"):
        for entry, spec in yaml.safe_load((role / "meta/argument_specs.yml").read_bytes())["argument_specs"].items():
            yield f"role {role.name} {entry}"
            yield from option_facts(f"role {role.name} {entry} ", spec.get("options"))


def playbook_facts():
    """A playbook's variables begin with its name. Playbooks do not declare them, so this looks for their use."""
    playbooks = [path.stem for path in public("playbooks", "*.yml")]
    sources = [*(TOP / "playbooks").rglob("*.yml"), TOP / "plugins/action/_bootstrap.py"]
    text = "\n".join(path.read_text(encoding="utf-8") for path in sources)
    yield from (f"playbook {name}" for name in playbooks)
    for match in re.finditer(rf"(?<![\w/.])({'|'.join(playbooks)})_[a-z_]+\b(?!\.yml)", text):
        if not (TOP / "roles" / match[0]).exists():
            yield f"playbook {match[1]} {match[0]}"
    for name, (_, default) in {**maintenance._SETTINGS, **maintenance._PER_HOST}.items():
        yield f"playbook maintenance maintenance_{name}: default {json.dumps(default)}"


def plugin_facts():
    for kind in ("callback", "inventory", "lookup", "modules"):
        for path in public(f"plugins/{kind}", "*.py"):
            owner, texts = f"{kind.removesuffix('s')} {path.stem}", texts_in(path)
            document = yaml.safe_load(texts["DOCUMENTATION"])
            options = {}
            for fragment in document.get("extends_documentation_fragment", ()):
                if fragment.startswith("nacre.hpc."):
                    file, _, part = fragment.removeprefix("nacre.hpc.").partition(".")
                    text = texts_in(TOP / f"plugins/doc_fragments/{file}.py")[part.upper() or "DOCUMENTATION"]
                    options |= yaml.safe_load(text).get("options") or {}
            yield owner
            yield from option_facts(f"{owner} ", options | (document.get("options") or {}))
            yield from result_facts(f"{owner} returns ", yaml.safe_load(texts.get("RETURN", "")))
    for group, members in yaml.safe_load((TOP / "meta/runtime.yml").read_bytes())["action_groups"].items():
        yield from (f"action group {group} {member}" for member in members)


def flag_facts(owner, words, takes, choices, default):
    yield from (f"{owner} {word}: {takes}" for word in words)
    yield from (f"{owner} {words[-1]}: choices {choice}" for choice in choices or ())
    if type(default) in (str, int, float):
        yield f"{owner} {words[-1]}: default {json.dumps(default)}"


def click_facts(owner, command):
    yield owner
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        if each in arguments:
            words, takes = [f"argument {arguments.index(each) + 1}"], "values" if each.nargs < 0 else "value"
        else:
            words = [*each.opts, *each.secondary_opts]
            takes = "flag" if each.is_flag else "values" if each.multiple else "value"
        takes = f"{'required' if each.required else 'optional'} {takes}"
        yield from flag_facts(owner, words, takes, getattr(each.type, "choices", ()), each.default)
    for name in getattr(command, "commands", ()):
        if not name.startswith("_"):
            yield from click_facts(f"{owner} {name}", command.commands[name])


def argparse_facts(owner, parser):
    yield owner
    arguments = [each for each in parser._actions if not each.option_strings]
    for each in parser._actions:
        if isinstance(each, argparse._SubParsersAction):
            for name, inner in each.choices.items():
                yield from () if name.startswith("_") else argparse_facts(f"{owner} {name}", inner)
        elif each.help != argparse.SUPPRESS and each.dest != "help":
            if each in arguments:
                words, takes = [f"argument {arguments.index(each) + 1}"], f"nargs {each.nargs or 1}"
            else:
                words = each.option_strings
                takes = f"{'required' if each.required else 'optional'} {'flag' if each.nargs == 0 else 'value'}"
            default = None if each.default == argparse.SUPPRESS else each.default
            yield from flag_facts(owner, words, takes, each.choices, default)


def command_facts():
    yield from click_facts("command nacre", nacre)
    yield from argparse_facts("command hvsh", build_parser())
    yield from argparse_facts("command nacre-node-check", node_check._parser())
    yield from argparse_facts("command nacre-flow-control", flow_control._parser())


def description_facts(shape, path=""):
    if shape.kind:
        yield f"description {path}: {shape.kind}"
    yield from (f"description {path}: choices {choice}" for choice in shape.choices)
    inner = {f".{key}": each for key, each in shape.keys.items()} | {".*": shape.entries, "[]": shape.items}
    for step, each in inner.items():
        yield from description_facts(each, path + step) if each else ()


def value_types(owner, value, path=""):
    """Yield each place in a document with the type there. The places in a list are one, and end in []."""
    yield f"json {owner} {path or '.'}", TYPES[type(value)]
    if isinstance(value, dict):
        for key, part in value.items():
            yield from value_types(owner, part, f"{path}.{key if KEY.fullmatch(key) else '*'}")
    elif isinstance(value, list):
        for part in value:
            yield from value_types(owner, part, f"{path}[]")


def type_facts(seen, pinned):
    """A pinned line holds while it has every type seen, so that it does not matter which of them a run shows."""
    allowed = dict(line.rsplit(": ", 1) for line in pinned if line.startswith("json "))
    found = defaultdict(set)
    for place, kind in seen:
        found[place].add(kind)
    for place, kinds in found.items():
        holds = kinds <= set(allowed.get(place, "").split(" or "))
        yield f"{place}: {allowed[place] if holds else ' or '.join(sorted(kinds, key=[*TYPES.values()].index))}"
    # A list may be empty.
    yield from (f"{place}: {kinds}" for place, kinds in allowed.items() if place.endswith("[]") and place not in found)


def json_types(capfd):
    for program, run, commands in (("nacre", main, NACRE), ("hvsh", hvsh.main, HVSH)):
        for name, words in commands.items():
            run([*words.split(), "--json"])
            printed = capfd.readouterr()
            assert printed.out, f"{program} {words}: {printed.err}"
            yield from value_types(f"{program} {name}", json.loads(printed.out))
    history = History(Path("history"))
    tickets = Tickets(history, "alice")
    ticket = tickets.get("nacre-count-0123456789ab")
    reserved = Reserved("course", {"login1": Booking("course", ("gaia-1",), 0, 60)})
    yield from value_types("nacre submit, follow, cancel", Report(ticket, tickets.end_of(ticket)).to_json())
    yield from value_types("nacre reserve, release", reserved.to_json(load(Path("typed/description"))))
    checked = node_check.Result(Verdict("mismatch", (Finding("architecture.nb_cores", 8, 6),)), "", Outcome())
    yield from value_types("nacre-node-check", node_check._record(checked, node_check.Memory()))
    yield from value_types("webhook", payload(News((Item("new", ("gaia-1",), ""),), run=last_run(history)), "control"))


@pytest.fixture
def among_samples(tmp_path, monkeypatch):
    root = shutil.copytree(HERE / "samples/1", tmp_path / "samples")
    monkeypatch.chdir(root)
    monkeypatch.setenv("HOME", str(root))
    (root / "machine/proc").mkdir(parents=True)
    (root / "machine/proc/meminfo").write_text("MemTotal: 65000000 kB\n")
    (root / "probe.json").write_text(json.dumps({"main_memory": {"ram_size": 64 << 30}}))
    shutil.copytree(root / "typed/description", root / "changed")
    (root / "broken").mkdir()
    (root / "broken/site.yml").write_text("version: 1\nsites:\n  campus: {colour: red}\n")
    (root / "guest-directory").rename(root / user_name())
    (root / "prefix/etc/settings.json").write_text(json.dumps({"version": 1, "guest_directory": f"{root}/{{user}}"}))
    monkeypatch.setenv("HVSH_PREFIX", str(root / "prefix"))
    monkeypatch.setattr(CommandRunner, "run", lambda *_: Reply(0, "JOBID|STATE|REASON|PARTITION|NAME\n", ""))


def test_the_public_interface_is_the_pinned_one(printed_with_stand_ins, among_samples, capfd):
    pinned = set(SNAPSHOT.read_text(encoding="utf-8").splitlines())
    seen = [each for name, printed in printed_with_stand_ins.items() for each in value_types(name, printed)]
    facts = {*role_facts(), *playbook_facts(), *plugin_facts(), *command_facts()}
    facts.update(description_facts(shape_of()), (f"property {name}: {kind}" for name, (kind, _) in DERIVED.items()))
    facts.update(type_facts([*seen, *json_types(capfd)], pinned))
    assert not pinned - facts, "\n".join(["Users rely on these, which are gone or changed:", *sorted(pinned - facts)])
    if os.environ.get("NACRE_PIN"):
        SNAPSHOT.write_text("".join(f"{fact}\n" for fact in sorted(facts)), encoding="utf-8")
    else:
        assert facts == pinned, "\n".join(["These are new; `make pin` accepts them:", *sorted(facts - pinned)])
    untyped = sorted(fact for fact in facts if fact.startswith("json ") and fact.endswith(": null"))
    assert not untyped, "\n".join([f"In {SNAPSHOT.name}, add the other type, as in `string or null`:", *untyped])


@pytest.mark.parametrize(
    ("document", "changed"),
    [
        ({"wait": 1, "nodes": ["n1"]}, None),
        ({"wait": 1.5, "nodes": []}, None),
        ({"wait": None, "nodes": []}, None),
        ({"wait": "1", "nodes": []}, ".wait: number or null"),
        ({"wait": True, "nodes": []}, ".wait: number or null"),
        ({"nodes": []}, ".wait: number or null"),
        ({"wait": 1, "nodes": None}, ".nodes: list"),
        ({"wait": 1, "nodes": ["n1", 2]}, ".nodes[]: string"),
    ],
)
def test_a_change_of_type_is_noticed(document, changed):
    pinned = {f"json x {fact}" for fact in (".: object", ".wait: number or null", ".nodes: list", ".nodes[]: string")}
    assert pinned - set(type_facts(value_types("x", document), pinned)) == ({f"json x {changed}"} if changed else set())
