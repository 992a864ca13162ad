"""The plugin inside ansible-inventory, with scripts in place of hvsh and ssh."""

import json
import os
import shlex
import stat
import subprocess
import sys
from pathlib import Path

import pytest

COLLECTIONS = Path(__file__).resolve().parents[4] / ".build/collections"


def guest(hostname, **more):
    keys = {"host_key": "ssh-ed25519 AAAA", "private_key": "secret key\n"}
    return {"id": "a1", "name": hostname, "hostname": hostname, "user": "alice", "later": 1, **keys, **more}


class Inventory:
    def __init__(self, root):
        self.root = root
        self.keys = root / "keys"

    def program(self, name, script):
        (self.root / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.root / name).chmod(0o755)

    def running(self, *guests):
        self.program("hvsh", f"printf %s {shlex.quote(json.dumps({'version': 1, 'guests': guests}))}")

    def run(self, tool, *arguments, **options):
        source = {"plugin": "nacre.hpc.guests", "executable": str(self.root / "hvsh"), "key_directory": str(self.keys)}
        (self.root / "guests.yml").write_text(json.dumps({**source, **options}))
        environment = {
            **os.environ,
            "PATH": f"{self.root}:{os.environ['PATH']}",
            "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
            "ANSIBLE_INVENTORY_ENABLED": "auto",
            "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
        }
        argv = [Path(sys.executable).with_name(tool), "-i", self.root / "guests.yml", *arguments]
        return subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def listing(self, *arguments, **options):
        done = self.run("ansible-inventory", "--list", *arguments, **options)
        assert done.returncode == 0, done.stderr
        assert "secret" not in done.stdout + done.stderr
        return json.loads(done.stdout, object_hook=lambda value: value.get("__ansible_unsafe", value))

    def failure(self, **options):
        done = self.run("ansible-inventory", "--list", **options)
        assert done.returncode != 0
        return " ".join(done.stderr.split())


@pytest.fixture
def inventory(tmp_path):
    return Inventory(tmp_path)


def test_guests_are_grouped_by_cluster_group_and_the_users_rules(inventory):
    inventory.running(guest("web", id="b2", image="debian"), guest("my-mpi-head", cluster="My MPI", group="head"))
    listing = inventory.listing(
        keyed_groups=[{"key": "hvsh_image", "prefix": "image"}],
        groups={"alone": "hvsh_cluster is none"},
        compose={"shout": "hvsh_name | upper"},
    )
    assert listing["hvsh_guests"] == {"hosts": ["web.hvsh"], "children": ["hvsh_cluster_my_mpi"]}
    assert listing["hvsh_cluster_my_mpi__head"]["hosts"] == ["my-mpi-head.hvsh"]
    assert listing["image_debian"]["hosts"] == listing["alone"]["hosts"] == ["web.hvsh"]
    assert listing["_meta"]["hostvars"]["web.hvsh"]["shout"] == "WEB"


def test_a_later_guest_of_the_same_name_gets_another_address_and_the_old_keys_go(inventory):
    addresses = set()
    for record in ("a1", "b2"):
        inventory.running(guest("web", id=record))
        addresses.add(inventory.listing()["_meta"]["hostvars"]["web.hvsh"]["ansible_host"])
    (directory,) = inventory.keys.iterdir()
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (directory, *directory.iterdir())}
    assert modes == {directory.name: 0o700, "b2.key": 0o600, "b2.web.known_hosts": 0o600}
    assert len(addresses) == 2


def test_the_connection_checks_the_host_key_and_goes_through_the_submit_host(inventory):
    inventory.running(guest("web"))
    inventory.program("ssh", 'for last; do :; done; exec sh -c "$last"')
    listing = inventory.listing("-e", "who=bob", submit_host="login", user="{{ who }}", ssh_args=["-oControlPath=%C"])
    arguments = shlex.split(listing["_meta"]["hostvars"]["web.hvsh"]["ansible_ssh_common_args"])
    assert "-oStrictHostKeyChecking=yes" in arguments
    assert f"-oProxyCommand=ssh -T -l bob -oControlPath=%%C -- login '{inventory.root}/hvsh proxy web'" in arguments


def test_text_from_records_is_never_templated(inventory):
    inventory.running(guest("web", name="{{ 6 * 7 }}"))
    done = inventory.run(
        "ansible", "all", "-m", "debug", "-a", "msg={{hvsh_name}},{{copy}}", compose={"copy": "hvsh_name"}
    )
    assert "{{ 6 * 7 }},{{ 6 * 7 }}" in done.stdout


def test_a_missing_hvsh_is_an_error_unless_allowed(inventory):
    assert "set `executable`" in inventory.failure()
    assert inventory.listing(missing_ok=True)["_meta"]["hostvars"] == {}


def test_an_unreachable_submit_host_is_always_an_error(inventory):
    inventory.program("ssh", "echo no route >&2; exit 255")
    assert "cannot reach the submit host login: no route" in inventory.failure(submit_host="login", missing_ok=True)


def test_a_misspelt_option_and_a_timeout_without_a_unit_are_refused(inventory):
    inventory.running(guest("web"))
    assert "unknown option host; expected" in inventory.failure(host="login")
    assert "timeout: expected a duration" in inventory.failure(timeout=120)


def test_an_id_cannot_lead_out_of_the_key_directory(inventory):
    inventory.running(guest("web", id="../../x"))
    assert "not understood" in inventory.failure()
    assert not inventory.keys.exists()
