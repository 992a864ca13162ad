"""The commands of docs/tutorial.md, typed on the control host section by section, do what the page says."""

import shlex
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

HERE = Path(__file__).resolve().parent
PAGE = HERE.parents[1] / "docs/tutorial.md"

HYPERVISORS = """python3 -c 'import openstack
print(*(host.name for host in openstack.connect("lab-admin").compute.hypervisors()))'"""
# After a section: commands on the control host, and a text that each must print.
OUTCOMES = {
    "Install": {"python3 -c 'import ansible_collections.nacre.hpc as c; print(c.__path__)'": "/opt/nacre/lib/"},
    "Describe and verify": {"nacre nodes": "compute1", "ssh node1 systemctl list-timers": "nacre-node-check"},
    "Install the shell on both batch systems": {"ssh alice@submit /shared/apps/slurm/bin/hvsh image list": "tiny"},
    "Join OpenStack": {HYPERVISORS: "compute1"},
    "Start a virtual cluster by request": {"ssh alice@submit /shared/apps/slurm/bin/hvsh list --json": "[]"},
    "Reserve nodes for Saturday night": {"ssh submit scontrol show reservation night": "Nodes=node1"},
    "Schedule drift runs": {"nacre drift --last": "5 hosts: 4 clean, 1 drifted"},
    "Read the morning page": {"cat /srv/morning.html": "nacre-node-check.timer"},
    "Roll out an update": {
        "ssh node1 cat /etc/security/limits.d/memlock.conf": "memlock unlimited",
        "ssh submit sinfo --noheader --nodes node1 --format %T": "idle",
    },
    "Uninstall": {
        "systemctl list-timers --all 'nacre*'": "0 timers listed",
        "ssh node1 systemctl list-timers --all 'nacre*'": "0 timers listed",
        "ssh compute1 systemctl is-active nova-compute": "inactive",
        "ssh compute1 'find /etc/nacre /var/lib/nacre 2>/dev/null | echo left: $(cat) .'": "left: .",
        "ssh submit scontrol show reservation": "No reservations",
        "echo $(find /shared/apps -name 'hvsh*' | wc -l) files": "0 files",
    },
}


def read_sections():
    sections, heading = {}, None
    tokens = MarkdownIt().parse(PAGE.read_text())
    for position, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[position + 1].content
        elif token.type == "fence" and token.info == "sh":
            sections[heading] = sections.get(heading, "") + token.content
    return sections


def typed(script):
    """Run as if in one terminal: the directory and the exported variables carry over from call to call."""
    session = f"""
        touch ~/.terminal; . ~/.terminal
        trap 'export -p > ~/.terminal; echo "cd $PWD" >> ~/.terminal' EXIT
        set -e -o pipefail\n{script}"""
    login = ["ssh", "-n", "-F", "/run/nacre-lab/ssh_config", "control", f"bash -l -c {shlex.quote(session)} 2>&1"]
    return subprocess.run(login, capture_output=True, text=True, timeout=1200, check=False)


def test_the_page_takes_a_fresh_centre_through_its_first_week(subtests):
    sections = read_sections()
    assert list(sections) == list(OUTCOMES)
    subprocess.run([HERE / "equip"], stdin=subprocess.DEVNULL, check=True)
    for heading, script in sections.items():
        done = typed(f"set -x\n{script}")
        print(f"## {heading}\n{done.stdout}", flush=True)
        if done.returncode:
            pytest.fail(f"A command under {heading!r} ended with status {done.returncode}. {done.stderr}")
        for command, expected in OUTCOMES[heading].items():
            with subtests.test(heading):
                assert expected in typed(command).stdout
