"""Which plays of site.yml get hosts. Ansible validates the variables of every role that has any."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
PLAYS = yaml.safe_load((ROOT / "playbooks/site.yml").read_text())
ROLES = {role.name for role in (ROOT / "roles").iterdir()}


def roles_with_hosts(directory, *options):
    (directory / "hosts.ini").write_text("".join(f"[{role}]\nof-{role}\n" for role in ROLES))
    (directory / "own.yml").write_text("- {import_playbook: nacre.hpc.site, tags: [ours]}\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible-playbook"), "-i", "hosts.ini", "own.yml", "--list-hosts", *options],
        cwd=directory,
        env=environment | {"ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".build/collections")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    listed = zip(PLAYS, done.stdout.split("play #")[1:], strict=True)
    return {role for play, text in listed if "roles" in play for role in re.findall(r"of-(\w+)", text)}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ROLES),
        (["--tags=ours,baseline"], ROLES),
        (["--tags=publish,hardware"], {"openstack_scheduler"}),
        ([f"--tags={','.join(ROLES - {'openstack_scheduler'})}"], ROLES - {"openstack_scheduler"}),
    ],
    ids=["no tags", "a tag of the import", "tags of no role", "the roles' tags"],
)
def test_a_role_that_tags_leave_out_gets_no_hosts(tmp_path, options, expected):
    assert roles_with_hosts(tmp_path, *options) == expected


def test_the_playbook_knows_its_own_tags_and_that_of_a_drift_run():
    assert set(PLAYS[0]["vars"]["__site_tags"]) == {"hardware", *(tag for play in PLAYS for tag in play["tags"])}
