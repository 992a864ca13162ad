"""The role openstack_compute: what it made of the joined hosts, and a spare host from refusal to retirement."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.identity import IDENTITY_FILE, Identity
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.request import ROLE, read_request
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.settings import nova_settings, render

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SPARE = "compute2"


@pytest.fixture(scope="module")
def spare(run):
    def spare(*options, fails=False, **variables):
        given = {f"{ROLE}_{key}": value for key, value in variables.items()}
        return run(HERE / "spare.yml", *options, fails=fails, **given)

    return spare


@pytest.fixture(scope="module")
def vault():
    said = subprocess.check_output(["ansible-vault", "view", "/run/nacre-lab/vault.yml"], stdin=subprocess.DEVNULL)
    values = yaml.safe_load(said)["all"]["vars"]
    names = {"nova": "nova_password", "rabbit": "rabbit_password", "key": "migration_key"}
    return {short: values[f"vault_{name}"] for short, name in names.items()}


def secrets_in(text, vault):
    return [secret for secret in (vault["nova"], vault["rabbit"], vault["key"].splitlines()[3]) if secret in text]


def service(admin, host):
    return next(admin.compute.services(host=host, binary="nova-compute"), None)


def known(admin, host):
    """Whether Nova, Neutron and Placement each know the host."""
    lists = admin.network.agents(host=host), admin.placement.resource_providers(name=host)
    return [service(admin, host) is not None, *(bool(list(each)) for each in lists)]


def test_the_hosts_are_up_and_mapped_under_their_pinned_identities(admin, root):
    nodes = {node.service_details["host"]: node for node in admin.compute.hypervisors(details=True)}
    for host in ("compute1", "gateway"):
        assert nodes[host].state == "up"
        assert [agent.is_alive for agent in admin.network.agents(host=host)] == [True]
    assert root("compute1").json(f"cat {IDENTITY_FILE}")["compute_id"] == nodes["compute1"].id


def test_check_mode_is_clean_logs_no_secret_and_never_visits_the_controller(run, vault):
    output = run("nacre.hpc.site", f"--limit={ROLE}", "--check", "--diff", "-vvv")
    assert output.count("changed=0") == 2
    assert not secrets_in(output, vault)
    assert "<gateway>" in output
    assert "<controller>" not in output


def test_only_root_and_the_service_can_read_its_secrets(root):
    files = "/etc/nova/nacre.conf /etc/neutron/nacre.conf /etc/nacre/migration/key"
    assert root("compute1").ok(f"stat -c %a:%U:%G {files}").split() == [
        "640:root:nova",
        "640:root:neutron",
        "600:nova:nova",
    ]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"password": "wrong"}, "Keystone refused the user nova"),
        ({"ca_certificate": ""}, "does not verify"),
        ({"auth_url": "http://controller:5000"}, "has no TLS"),
        ({"transport_url": "rabbit://openstack:x@controller:5672/"}, "does not speak TLS"),
        ({"host": "compute1"}, "already has a compute host compute1, which is up"),
        ({"neutron_settings": {"agent": {"l2_population": True}}}, "l2_population: false"),
        ({"cpu_model": "Skylake-Sever"}, "cannot provide Skylake-Sever. It can provide"),
        ({"neutron_settings": {"ovs": {"datapath": "netdev"}}}, "did you mean datapath_type?"),
        ({"transport_url": "rabbit://openstack:wrong@controller:5671/"}, "cannot log in to the message queue"),
    ],
    ids=["password", "ca", "api_tls", "queue_tls", "name", "back_end", "cpu", "option", "queue_login"],
)
def test_a_refusal_comes_before_anything_is_registered(spare, admin, root, variables, message):
    assert message in spare(fails=True, **variables)
    assert known(admin, SPARE) == [False] * 3
    assert root(SPARE).run(f"ls {IDENTITY_FILE} || ls /etc/nova/nacre.conf").rc != 0


def test_a_host_that_another_tool_manages_is_refused(spare, root):
    root(SPARE).ok("mkdir -p /etc/kolla/nova-compute")
    try:
        assert "kolla-ansible manages this host" in spare(fails=True)
    finally:
        root(SPARE).ok("rm -r /etc/kolla")


def test_the_settings_for_esxi_are_novas_own_options(root, vault):
    """Nova's vCenter driver cannot run here, so this is as far as it goes."""
    defaults = yaml.safe_load((ROOT / f"roles/{ROLE}/defaults/main.yml").read_text())
    variables = {name.removeprefix(f"{ROLE}_"): value for name, value in defaults.items()}
    variables |= {"hypervisor": "esxi", "auth_url": "https://controller:5000", "password": "x", "transport_tls": False}
    variables["transport_url"] = f"rabbit://openstack:{vault['rabbit']}@controller/"
    variables |= {f"vcenter_{key}": "a$" for key in ("user", "password", "cluster", "datastores")}
    request = read_request({**variables, "vcenter_host": "vc.example.org"})
    text = render(nova_settings(request, Identity("proxy", "", "esxi", "", ""), "10.0.0.1", {}))
    program = shlex.quote((ROOT / "plugins/plugin_utils/_compute_checks/options.py").read_text())

    def verdict(text):
        command = ["ssh", "-F", "/run/nacre-lab/ssh_config", "root@gateway", f"python3 -c {program}"]
        arguments = json.dumps({"project": "nova", "text": text, "authorities": {}})
        return json.loads(subprocess.check_output(command, input=arguments, text=True))

    assert verdict(text) == {"problems": [], "warnings": []}
    spoilt = verdict(text.replace("cluster_name", "cluster").replace("host_port = 443", "host_port = https"))
    assert [problem.split()[:2] for problem in spoilt["problems"]] == [["[vmware]", "host_port:"], ["[vmware]", "has"]]


@pytest.mark.lengthy
class TestASpareHost:
    @pytest.fixture(scope="class", autouse=True)
    def joined(self, spare):
        yield spare("--diff", "-vvv")
        spare(state="absent")

    def test_joining_logs_no_secret(self, joined, vault):
        assert "+password = ********" in joined
        assert not secrets_in(joined, vault)

    def test_a_rename_is_refused(self, spare, root):
        root(SPARE).ok(f"hostname {SPARE}.example.org")
        try:
            assert f"joined as {SPARE} and is now {SPARE}.example.org" in spare(fails=True)
        finally:
            root(SPARE).ok(f"hostname {SPARE}")

    def test_a_service_that_cannot_start_is_reported_and_mended(self, spare):
        output = spare(fails=True, nova_settings={"libvirt": {"cpu_mode": "none"}})
        assert "nova-compute failed to start" in output
        assert "cpu_models option is not required" in output
        assert "changed=1" in spare()

    def test_emptying_moves_running_and_stopped_servers(self, spare, admin, physics_admin, servers, qemu_flavor):
        running, stopped = (
            servers(qemu_flavor, cloud=physics_admin, availability_zone=f"nova:{SPARE}").wait_until_up() for _ in "ab"
        )
        boot = running.ok("cat /proc/sys/kernel/random/boot_id")
        admin.compute.stop_server(stopped.id)
        stopped.wait_for("SHUTOFF")

        assert running.id in spare("--check", "--diff", state="empty")
        assert (service(admin, SPARE).status, running.show().compute_host) == ("enabled", SPARE)
        spare(state="empty")
        assert service(admin, SPARE).status == "disabled"
        places = [(shown.compute_host, shown.status) for shown in (running.show(), stopped.show())]
        assert places == [("compute1", "ACTIVE"), ("compute1", "SHUTOFF")]
        assert running.ok("cat /proc/sys/kernel/random/boot_id") == boot
        spare()
        assert service(admin, SPARE).status == "enabled"

    def test_anothers_reason_for_disabling_is_kept(self, spare, admin):
        admin.compute.disable_service(service(admin, SPARE), disabled_reason="bad memory")
        spare(state="empty")
        spare()
        assert service(admin, SPARE).disabled_reason == "bad memory"

    def test_retiring_leaves_nothing_in_the_cloud_and_no_secret_on_the_host(self, spare, admin, root, vault):
        assert known(admin, SPARE) == [True] * 3
        spare(state="absent")
        assert known(admin, SPARE) == [False] * 3
        left = "find /etc -type f -regextype egrep -regex '/etc/(nova|neutron|nacre)/.*' | xargs cat"
        assert not secrets_in(root(SPARE).ok(left), vault)
        assert "changed=0" in spare(state="absent")
