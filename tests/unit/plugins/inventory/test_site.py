"""The plugin inside ansible-inventory and ansible-playbook."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[4]
COMPACT = ROOT / "tests/unit/sites/compact"


def ansible(tool, directory, *arguments, **options):
    source = directory / "inventory/hosts.yml"
    source.parent.mkdir(exist_ok=True)
    source.write_text(json.dumps({"plugin": "nacre.hpc.site", **options}))
    environment = {
        **os.environ,
        "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".build/collections"),
        "ANSIBLE_INVENTORY_ENABLED": "auto",
        "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
    }
    argv = [Path(sys.executable).with_name(tool), "-i", source, *arguments]
    return subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def listing(directory, **options):
    done = ansible("ansible-inventory", directory, "--list", **options)
    assert done.returncode == 0, done.stderr
    assert "[WARNING]" not in done.stderr
    return json.loads(done.stdout, object_hook=lambda value: value.get("__ansible_unsafe", value))


def describe(directory, sites):
    (directory / "site").mkdir(exist_ok=True)
    (directory / "site/site.yml").write_text(json.dumps({"version": 1, "sites": sites}, indent=1))


def one_cluster(nodes):
    return {"clusters": {"c": {"nodes": nodes}}}


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    return listing(
        tmp_path_factory.mktemp("campus"),
        site=str(COMPACT),
        compose={"sockets": "nacre_properties.cpu_count", "label": "inventory_hostname | upper"},
        groups={"single": "sockets == 1"},
        keyed_groups=[{"key": "nacre_properties.rack", "prefix": "rack"}],
    )


def test_hosts_are_grouped_by_what_the_description_says(campus):
    gaia, chaos = [f"gaia-{number}" for number in range(1, 9)], ["chaos1", "chaos2", "chaos3"]
    assert campus["nodes"]["hosts"] == [*chaos, *gaia, "iris-01", "iris-02"]
    assert campus["servers"]["hosts"] == campus["hypervisor_shell"]["hosts"] == ["login1"]
    assert campus["cluster_gaia"]["hosts"] == campus["batch_slurm"]["hosts"] == campus["node_check"]["hosts"] == gaia
    assert campus["site_annex"]["hosts"] == campus["switch_annex_core"]["hosts"] == chaos
    assert campus["switch_campus_sw_1"]["hosts"] == gaia[:4]
    assert campus["hypervisor_kvm"]["hosts"] == ["iris-01", "iris-02"]


def test_a_host_carries_its_document_and_properties(campus):
    host = campus["_meta"]["hostvars"]["gaia-7"]
    assert host["ansible_host"] == "gaia-7.hpc.example.org"
    assert (host["nacre_site"], host["nacre_cluster"], host["nacre_site_directory"]) == ("campus", "gaia", str(COMPACT))
    assert (host["nacre_node"]["main_memory"]["ram_size"], host["nacre_properties"]["rack"]) == (384 << 30, "r2")
    assert host["nacre_resources"]["network"]["adapters"]["ib0"] == {"rate": 100 * 10**9}


def test_a_node_knows_its_cluster_by_the_batch_systems_names(tmp_path):
    describe(tmp_path, {"east": one_cluster({"n[1-3]": {"batch": {"name": "cn[08-10]"}}, "n4": {}})})
    assert listing(tmp_path, site="../site")["_meta"]["hostvars"]["n2"]["__nacre_batch_peers"] == "cn[08-10],n4"


def test_composed_variables_and_groups_see_the_hosts_variables(campus):
    assert campus["_meta"]["hostvars"]["gaia-1"]["label"] == "GAIA-1"
    assert campus["single"]["hosts"] == ["iris-01", "iris-02"]
    assert campus["rack_r2"]["hosts"] == ["gaia-5", "gaia-6", "gaia-7", "gaia-8"]


def test_without_a_domain_only_namesakes_are_reached_by_address(tmp_path):
    wired = {"network_adapters": {"eth0": {"ip": "192.0.2.1"}}}
    also_wired = {"network_adapters": {"eth0": {"ip": "192.0.2.2"}}}
    describe(tmp_path, {"east": one_cluster({"n1": wired, "n2": also_wired}), "west": one_cluster({"n1": {}})})
    hosts = listing(tmp_path, site="../site")["_meta"]["hostvars"]
    addresses = {name: host.get("ansible_host") for name, host in hosts.items()}
    assert addresses == {"n1.east": "192.0.2.1", "n1.west": "n1", "n2": None}


def test_at_reads_an_earlier_revision(tmp_path):
    describe(tmp_path, {"s": one_cluster({"old": {}})})
    git = ["git", "-C", tmp_path / "site", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "site.yml"], ["commit", "-m", "Describe"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    describe(tmp_path, {"s": one_cluster({"new": {}})})
    assert listing(tmp_path, site="../site", at="HEAD")["nodes"]["hosts"] == ["old"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"site": "."}, "holds no site description"),
        ({"site": ".", "at": 10}, "in quotes"),
        ({"site": ".", "ta": 1}, "unknown option"),
    ],
)
def test_a_bad_source_fails_with_its_cause(tmp_path, options, cause):
    done = ansible("ansible-inventory", tmp_path, "--list", **options)
    assert done.returncode != 0
    assert cause in " ".join(done.stderr.split())


def test_text_from_the_description_is_never_templated(tmp_path):
    text = "{{ 7*7 }}"
    describe(tmp_path, {"s": one_cluster({"n1": {"properties": {"note": text}, "chassis": {"name": text}}})})
    content = "{{ nacre_properties.note }}|{{ nacre_node.chassis.name }}|{{ composed }}|{{ indirect }}|{{ 7*7 }}"
    play = {
        "hosts": "nodes",
        "connection": "local",
        "gather_facts": False,
        "vars": {
            "indirect": "{{ hostvars.n1.nacre_properties.chassis }}",
            "ansible_python_interpreter": sys.executable,
        },
        "tasks": [{"ansible.builtin.copy": {"content": content, "dest": str(tmp_path / "seen")}}],
    }
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    options = {"site": "../site", "compose": {"composed": "nacre_properties.note"}}
    done = ansible("ansible-playbook", tmp_path, tmp_path / "play.yml", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "seen").read_text().split("|") == [text] * 4 + ["49"]
