"""The JSON of commands that need more than the samples. Stand-ins do the work, and the command's own code prints."""

import io
import json
import os
import runpy
import shutil
import socket
import subprocess
from dataclasses import replace
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._flows import main as flow_control
from ansible_collections.nacre.hpc.plugins.module_utils._flows import service as flows
from ansible_collections.nacre.hpc.plugins.module_utils._flows.switch import Counters, Port, Traffic
from ansible_collections.nacre.hpc.plugins.module_utils._hardware.machine import Copy
from ansible_collections.nacre.hpc.plugins.module_utils._managers.commands import CommandRunner, Reply
from ansible_collections.nacre.hpc.plugins.module_utils._resources.accounts import user_name
from ansible_collections.nacre.hpc.plugins.module_utils._shell import cli as hvsh
from ansible_collections.nacre.hpc.plugins.module_utils._shell import doctor, lifecycle, moving, oversight, ssh
from ansible_collections.nacre.hpc.plugins.module_utils._shell.cli import connecting, images
from ansible_collections.nacre.hpc.plugins.module_utils._shell.session import Session
from ansible_collections.nacre.hpc.plugins.plugin_utils._cli.main import main as nacre
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift import checking, repair
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift.model import last_run
from ansible_collections.nacre.hpc.plugins.plugin_utils._history import History
from ansible_collections.nacre.hpc.plugins.plugin_utils._site import loading

HERE = Path(__file__).parent
NOW = 1_790_000_000
HVSH = {
    "admin evacuate": "admin evacuate --node n1 --user {uid}",
    "admin list": "admin list --user {uid}",
    "admin purge": "admin purge --user {uid}",
    "admin stop": "admin stop --user {uid}",
    "cp": "cp disk.raw web-head:",
    "doctor": "doctor --queue batch",
    "image add": "image add own disk.raw",
    "image save": "image save web-head saved",
    "image verify": "image verify own",
    "image rm": "image rm own",
    "logs --output": "logs web --output",
    "move": "move web --queue long --no-wait",
    "run": "run new --no-wait",
    "run --dry-run": "run new --dry-run",
    "ssh-config": "ssh-config",
    "ssh-config --via": "ssh-config --via alice@login1",
    "start": "start web --no-wait",
    "template list": "template list",
}


def refuse(*arguments, **_):
    pytest.fail(f"no program may be run and no socket opened, but this was: {arguments}")


def of_probe(patch, printed):
    hardware = runpy.run_path(str(HERE.parent / "plugins/module_utils/_hardware/conftest.py"))
    server = hardware["equip"](hardware["Files"](Path("server").absolute()))
    patch.setattr(Copy, "run", server.run)
    yield "nacre probe", printed(nacre, "probe --root server")


def of_site_diff(patch, printed):
    path = shutil.copytree(Path("typed/description"), Path("later")) / "centre.yml"
    path.write_text(path.read_text().replace("128 GiB", "64 GiB"))
    load = loading.load
    patch.setattr(loading, "load", lambda _directory, revision: load(Path(revision)))
    yield "nacre site diff", printed(nacre, "site diff typed/description later --site later")


def of_repair(patch, printed):
    sample = last_run(History(Path("history")))
    stays = sample.findings[0]
    goes, left = replace(stays, key="goes"), replace(stays, key="left", role="netboot")
    patch.setattr(checking, "check_site", lambda _: replace(sample, findings=(stays, goes, left)))
    patch.setattr(repair, "_apply", lambda *_: [])
    patch.setattr(repair, "check_site", lambda _: replace(sample, findings=(stays, replace(goes, age="fixed"), left)))
    yield "nacre drift --repair", printed(nacre, "drift --repair baseline --history repairs --site typed/description")


def of_flow_control(patch, printed):
    ports, seconds = [Port(f"tap{n}", "br-int", n, external_ids={"iface-id": str(n)}) for n in (1, 2)], count(1)

    def read(_run):
        packets = 30_000 * (now := next(seconds))
        sizes = zip(ports, (1514, 64), strict=True)
        traffic = {port.name: Traffic(packets, packets, 0, packets * size, 0) for port, size in sizes}
        return flows.Reading(now, ports, Counters(traffic, 0, None), {"switch": now})

    for module in (flows, flow_control):
        patch.setattr(module, "time", SimpleNamespace(time=lambda: NOW))
    settings, floors = flows.Settings(observe_only=True), flows.Floors({}, Path("floors"))
    service = flows.Service(settings, floors, Path("run/status.json"), refuse, flows.Limits(refuse), read)
    for _ in range(3):
        service.step()
    yield "nacre-flow-control status", printed(lambda words: flow_control.main(words, Path("run")), "status")


def of_hvsh(patch, printed):
    prefix = Path("prefix").absolute()
    web = Path("guest-directory").rename(user_name()) / "guests/web"
    settings = {"version": 1, "guest_directory": f"{prefix.parent}/{{user}}"}
    settings.update(defaults={"image": "base", "user": "alice"}, templates={"small": {"cores": 1}})
    (prefix / "etc/settings.json").write_text(json.dumps(settings))
    (prefix / "etc/placement.json").unlink()  # its rules depend on the hour
    plan = web / "starts/1/plan.json"
    plan.write_text(json.dumps(json.loads(plan.read_bytes()) | {"command": ["true"]}))
    for name in ("stdout", "stderr"):
        plan.with_name(name).touch()
    (web / "known_hosts").write_text("web-head a key\nweb-worker a key\n")
    Path("disk.raw").write_bytes(bytes(510) + b"\x55\xaa")
    patch.setenv("HVSH_PREFIX", str(prefix))
    patch.setattr("sys.stdin", io.StringIO())
    patch.setattr(CommandRunner, "run", lambda *_: Reply(0, "JOBID|STATE|REASON|PARTITION|NAME\n", ""))
    session = Session(prefix)
    record = session.store.find_record("web")
    rows = json.dumps(oversight._act_as_owner(session, "list"))
    patch.setattr(subprocess, "run", lambda words, **_: owner(words, rows))
    patch.setattr(lifecycle, "run", lambda *_: (record, 0))
    patch.setattr(lifecycle, "start", lambda *_: 0)
    patch.setattr(moving, "move", lambda *_: record.latest())
    patch.setattr(images, "save_image", lambda *_: session.library.own.take("saved", Path("disk.raw")))
    patch.setattr(connecting, "check_running", lambda *_: None)
    patch.setattr(connecting, "run_attached", lambda *_: 0)
    patch.setattr(ssh, "scp_can_sftp", lambda: True)
    patch.setattr(doctor, "check_submit_host", lambda _: [])
    patch.setattr(doctor.QueueCheck, "run", lambda _: [doctor.Finding("qemu", "ok", "")])
    for name, words in HVSH.items():
        yield f"hvsh {name}", printed(hvsh.main, words.format(uid=os.getuid()))


def owner(words, rows):
    return subprocess.CompletedProcess(words, 0, rows) if words[1] == "_owner" else refuse(words)


@pytest.fixture
def printed_with_stand_ins(tmp_path, capfd):
    """Each command's JSON, by the command's name."""

    def printed(run, words):
        run([*words.split(), "--json"])
        said = capfd.readouterr()
        assert said.out, f"{words}: {said.err}"
        return json.loads(said.out)

    documents = {}
    for source in (of_probe, of_site_diff, of_repair, of_flow_control, of_hvsh):
        root = shutil.copytree(HERE / "samples/1", tmp_path / source.__name__)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(root)
            patch.setenv("HOME", str(root))
            patch.setattr(subprocess.Popen, "__init__", refuse)
            patch.setattr(socket.socket, "__init__", refuse)
            documents.update(source(patch, printed))
    return documents
