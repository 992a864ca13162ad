"""The description binds servers of the plain client. To spare the processor, few guests get as far as booting."""

import json
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
CONTROLLER = ("-i", str(HERE / "controller.yml"))
HOST, QUEUE = "compute1", "lab-batch"


@pytest.fixture
def publish(run):
    return lambda *options: run("nacre.hpc.site", "--tags=publish", "--diff", *options)


@pytest.fixture
def candidates(admin):
    """Where Placement would let a flavor go, asked as nova-scheduler asks."""

    def candidates(name):
        specs = admin.compute.find_flavor(name, get_extra_specs=True, ignore_missing=False).extra_specs
        traits = [("!" if need == "forbidden" else "") + key[6:] for key, need in specs.items() if key[:6] == "trait:"]
        query = "resources=VCPU:1" + (f"&root_required={','.join(traits)}" if traits else "")
        found = admin.placement.get(f"/allocation_candidates?{query}", microversion="1.39", raise_exc=True).json()
        names = {each.id: each.name for each in admin.placement.resource_providers()}
        return {names[key] for key in found["provider_summaries"]} & {HOST, QUEUE}

    return candidates


@pytest.fixture
def lands(servers):
    """Make a server, delete it, and return where it was: HOST for either cloud host, or None if none would do.

    The build must end first, or Nova would count it as the host's failure, which outweighs every preference.
    """

    def lands(flavor, **attributes):
        server = servers(flavor, name="placed", networks="none", **attributes)
        found = server.wait_for("ACTIVE", "ERROR")
        server.delete()
        assert found.hypervisor_hostname or "No valid host" in found.fault["message"], found.fault
        return HOST if found.hypervisor_hostname == "compute2" else found.hypervisor_hostname

    return lands


def test_the_description_is_published_as_flavors_and_aggregates(admin, candidates):
    flavors = {"tiny": {HOST, QUEUE}, "tiny.patients": {QUEUE}, "tiny.cloud": {HOST}}
    assert {name: candidates(name) for name in flavors} == flavors
    members = {each.name: set(each.hosts) & {HOST, "gateway"} for each in admin.compute.aggregates()}
    assert members["nacre:site=lab"] == {HOST, "gateway"}
    assert (members["nacre:jurisdiction=FR"], members["nacre:cluster=lab"]) == ({HOST}, {"gateway"})


def test_rules_and_pinned_data_bind_the_sites_own_flavors_on_a_stock_scheduler(
    admin, flavor, publish, candidates, lands
):
    wide, pinned = flavor(batch=False, vcpus=3), flavor(specs={"nacre:dataset": "survey", "hw:cpu_sockets": "1"})
    assert f"flavor {wide.name}: set trait:CUSTOM_NACRE_RULE_LAB_THREE_CORES_AT_HOME=forbidden" in publish("--check")
    assert (candidates(wide.id), candidates(pinned.id)) == ({HOST}, {HOST, QUEUE})
    publish()
    assert (candidates(wide.id), candidates(pinned.id)) == (set(), {HOST})
    assert admin.compute.fetch_flavor_extra_specs(pinned).extra_specs["hw:cpu_sockets"] == "1"
    assert lands(wide) is None
    assert lands(admin.compute.find_flavor("tiny.patients")) == QUEUE


@pytest.mark.lengthy
def test_withdrawing_leaves_what_is_not_nacres(admin, run, publish, flavor, candidates):
    wide, own = flavor(batch=True, vcpus=3), admin.compute.create_aggregate(name="nacre-own")
    try:
        publish()
        run(HOST, "-m", "nacre.hpc.openstack_publish", "-a", "state=absent", program="ansible")
        assert [each.name for each in admin.compute.aggregates() if each.name.startswith("nacre")] == [own.name]
        assert admin.compute.find_flavor("tiny") is None
        assert admin.compute.fetch_flavor_extra_specs(wide).extra_specs == {"trait:CUSTOM_NACRE_BATCH": "required"}
        assert candidates(wide.id) == {QUEUE}
    finally:
        admin.compute.delete_aggregate(own)
        publish()


def test_a_host_that_fails_verification_is_disabled_until_it_is_mended(admin, run):
    def service():
        return next(admin.compute.services(host=HOST, binary="nova-compute"))

    def verify(**more):
        return run("nacre.hpc.verify", f"--limit={HOST}", **more)

    def place():
        inventories = ("-i", HERE.parent.parent / "inventories/lab", "-i", HERE / "inventory.yml")
        asked = ("-l", "core=1", "-p", f"host = '{HOST}'", "--live", "--cloud", "lab-admin", *inventories)
        argv = ["nacre", "place", "--json", "--site", HERE / "description", *asked]
        return json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=False).stdout)

    try:
        verify(verify_expected={"architecture": {"nb_cores": 999}}, fails=True)
        assert service().status == "disabled"
        assert service().disabled_reason.startswith("nacre: architecture.nb_cores: expected 999")
        assert "failed verification" in place()["reason"]
        assert "nova-compute enabled" in verify()
        assert service().status == "enabled"
    finally:
        admin.compute.enable_service(service())


@pytest.mark.lengthy
def test_the_filter_and_the_weigher_add_the_rest(root, run, publish, flavor, qemu_flavor, other, lands):
    def role(*options, **more):
        return run("nacre.hpc.site", *CONTROLLER, "--limit=controller", *options, **more)

    controller, shared = root("controller"), flavor(batch=False, ram=136)
    checksum = "grep . /etc/nova/nova.conf | grep -vxF '[filter_scheduler]' | sha256sum"
    settings = controller.ok(checksum)
    try:
        run("nacre.hpc.site", *CONTROLLER, "--tags=publish")
        assert "changed=0" in role("--check")
        assert lands(qemu_flavor, metadata={"nacre:dataset": "patients"}) is None
        assert lands(qemu_flavor, scheduler_hints={"nacre:dataset": "patiens"}) is None
        assert "did you mean 'patients'" in controller.ok("grep 'is kept off' /var/log/nova/nova-scheduler.log")
        assert (lands(shared), lands(shared, cloud=other)) == (None, HOST)
        assert (lands(flavor(ram=144)), lands(flavor(ram=152))) == (HOST, QUEUE)
    finally:
        role(openstack_scheduler_state="absent")
        publish()
    assert controller.ok(checksum) == settings


@pytest.mark.lengthy
def test_one_virtual_cluster_spans_a_cloud_host_and_a_batch_node(run, physics, servers, traces, root, eventually):
    request = {"guests": {"head": {"where": f"host = '{HOST}'"}, "work": {"where": "host = 'node2'"}}}

    def cluster(*options, **more):
        given = {"cloud": "lab-physics-admin", "name": "mixed", "image": "tiny", "memory": "128M", "request": request}
        return run(
            "nacre.hpc.virtual_cluster", *options, **{f"virtual_cluster_{k}": v for k, v in (given | more).items()}
        )

    assert f"head on {HOST}, work on node2" in cluster("--check")
    assert not list(physics.compute.servers(name="mixed"))
    try:
        cluster()
        found = {each.name: servers.adopt(each.id) for each in physics.compute.servers(name="mixed")}
        head, work = found["mixed-head"], found["mixed-work"]
        assert (head.show().hypervisor_hostname, work.show().hypervisor_hostname) == (HOST, QUEUE)
        (job,) = eventually(lambda: traces.jobs(work, "running"))
        assert root().ok(f"squeue -h -j {job} -o %N") == "node2"
        assert head.port.network_id == work.port.network_id == physics.network.find_network("nacre-mixed").id
        assert work.address in work.wait_for_console(" is up")
        assert "changed=0" in cluster()
    finally:
        cluster(state="absent")
    # Nova lists a server for a moment after it has deleted it.
    assert {each.status for each in physics.compute.servers(name="mixed")} <= {"DELETED"}
    assert physics.network.find_network("nacre-mixed") is None
