"""A server in a Slurm job beside one on the QEMU host. The tests share the pair, and the last deletes it."""

import openstack
import pytest

USER_DATA = "#!/bin/sh\necho from-user-data > /root/note\n"


@pytest.fixture(scope="module")
def group(security_group):
    return security_group()


@pytest.fixture(scope="module")
def pair(client, module_servers, qemu_flavor, batch_flavor, group, tmp_path_factory):
    (script := tmp_path_factory.mktemp("servers") / "user-data").write_text(USER_DATA)
    options = f"--image tiny --network lab --key-name lab --security-group {group.id} --user-data {script} -f json"
    made = [
        module_servers.adopt(client(f"server create --flavor {flavor.id} {options} {name}")["id"], name)
        for name, flavor in (("on-a-host", qemu_flavor), ("in-a-job", batch_flavor))
    ]
    return [server.wait_until_up() for server in made]


@pytest.fixture
def guest(pair):
    return pair[1]


def boot_id(server):
    return server.run("cat /proc/sys/kernel/random/boot_id").stdout.strip()


def outcome(admin, server, action):
    """The result of the latest such action, once it has one."""
    actions = admin.compute.get(f"/servers/{server.id}/os-instance-actions").json()["instanceActions"]
    request = next(each["request_id"] for each in actions if each["action"] == action)
    path = f"/servers/{server.id}/os-instance-actions/{request}"
    events = admin.compute.get(path, microversion="2.84").json()["instanceAction"]["events"]
    return " ".join(event["details"] for event in events if event["result"] == "Error")


def test_the_queue_is_a_hypervisor_with_its_real_capacity(admin):
    provider = next(admin.placement.resource_providers(name="lab-batch"))
    inventories = admin.placement.get(f"/resource_providers/{provider.id}/inventories").json()["inventories"]
    assert [inventories["VCPU"][key] for key in ("total", "max_unit", "allocation_ratio")] == [32, 16, 1]
    assert inventories["MEMORY_MB"]["total"] == 16384 and 4096 < inventories["MEMORY_MB"]["max_unit"] < 8192


def test_an_unmapped_project_is_refused_with_the_reason(servers, other, batch_flavor, traces):
    server = servers(batch_flavor, cloud=other, networks="none")
    server.wait_for("ERROR")
    assert "has no account on lab" in other.compute.get_server(server.id).fault["message"]
    assert not traces.left_of(server, "none")


def test_one_server_is_a_job_of_the_projects_user_and_has_its_key_and_user_data(pair, guest, traces, eventually):
    assert [server.show().hypervisor_hostname.split(".")[0] for server in pair] == ["compute1", "lab-batch"]
    [job] = traces.jobs(guest, "running")
    assert traces.submit.ok(f"squeue --noheader --job={job} --format='%u %a %P'") == "alice physics batch"
    eventually(lambda: guest.show().metadata["nacre:job"].startswith(f"running as job {job} on node"))
    guest.wait_for_console("user-data ended with status 0")
    assert guest.ok("cat /root/note; ls /sys/class/net").split() == ["from-user-data", "eth0", "lo"]


def test_they_ping_each_other_until_a_security_group_stops_it(pair, guest, client, physics, group, eventually):
    host = pair[0]
    assert host.reaches(guest) and guest.reaches(host)
    guest.ok(f"ping -c 1 -s 1422 {host.address}")  # the network's whole MTU
    rule = next(physics.network.security_group_rules(security_group_id=group.id, protocol="icmp"))
    # The group is the same for both, and only a packet's receiver checks this rule.
    client(f"security group rule delete {rule.id}")
    eventually(lambda: not host.reaches(guest) and not guest.reaches(host), 60)
    physics.network.create_security_group_rule(security_group_id=group.id, direction="ingress", protocol="icmp")
    eventually(lambda: host.reaches(guest), 60)
    host.delete()  # which leaves its processor time to the other tests


@pytest.mark.lengthy
def test_rarer_actions_are_refused_too(guest, admin, physics, eventually):
    before, path = boot_id(guest), f"/servers/{guest.id}"
    assert admin.compute.get(f"{path}/diagnostics").status_code == 501
    assert physics.compute.post(f"{path}/action", json={"os-getVNCConsole": {"type": "novnc"}}).status_code >= 400
    physics.compute.delete_server_interface(guest.port.id, guest.id)
    assert "NotImplementedError" in eventually(lambda: outcome(admin, guest, "detach_interface"))
    physics.compute.rescue_server(guest.id)
    assert "cannot be rescued" in guest.wait_for("ERROR").fault["message"]
    assert boot_id(guest) == before
    physics.compute.reboot_server(guest.id, "HARD")
    eventually(lambda: guest.show().status == "ACTIVE")
    guest.wait_until_up()


def test_the_port_follows_the_guest_to_its_next_job(guest, traces, eventually):
    before, [job] = boot_id(guest), traces.jobs(guest, "running")
    traces.submit.ok(f"scancel --signal=USR2 {job}")  # it is saved, as before the end of a walltime
    eventually(lambda: traces.jobs(guest, "running") not in ([job], []))
    assert eventually(lambda: boot_id(guest)) == before
    assert guest.show().status == "ACTIVE"


def test_a_stopped_server_has_no_job_and_starts_with_its_disk(guest, physics, traces):
    guest.ok("echo kept > /root/stopped")
    physics.compute.stop_server(guest.id)
    guest.wait_for("SHUTOFF")
    assert not traces.jobs(guest, "running,pending")
    physics.compute.start_server(guest.id)
    assert guest.wait_until_up().ok("cat /root/stopped") == "kept"


@pytest.mark.parametrize("kind", ["SOFT", pytest.param("HARD", marks=pytest.mark.lengthy)])
def test_a_reboot_keeps_the_job(guest, physics, traces, eventually, kind):
    before, jobs = boot_id(guest), traces.jobs(guest, "running")
    physics.compute.reboot_server(guest.id, kind)
    guest.wait_for("ACTIVE")
    assert eventually(lambda: boot_id(guest)) != before
    assert traces.jobs(guest, "running") == jobs


@pytest.mark.lengthy
def test_a_server_is_rebuilt_from_a_snapshot_that_was_taken_while_it_ran(guest, physics, eventually):
    guest.ok("echo early > /root/moment; sync")
    snapshot = physics.compute.create_server_image(guest.id, f"of-{guest.id}")
    try:
        eventually(lambda: physics.image.get_image(snapshot.id).status == "active")
        guest.wait_for("ACTIVE")
        guest.ok("echo late > /root/moment; sync")
        physics.compute.rebuild_server(guest.id, snapshot.id)
        assert guest.wait_until_up().ok("cat /root/moment") == "early"
    finally:
        physics.image.delete_image(snapshot.id)


def test_a_shelved_server_leaves_the_cluster_and_returns_with_its_disk(guest, physics, traces, eventually):
    guest.ok("echo kept > /root/shelved")
    physics.compute.shelve_server(guest.id)
    assert "nacre:job" not in guest.wait_for("SHELVED_OFFLOADED").metadata
    eventually(lambda: not traces.left_of(guest, guest.port.id), 30)
    physics.compute.unshelve_server(guest.id)
    assert guest.wait_until_up().ok("cat /root/shelved") == "kept"
    assert traces.jobs(guest, "running")


def test_what_a_job_cannot_do_is_refused_and_harms_nothing(
    guest, admin, physics, network, qemu_flavor, root, eventually
):
    """After the unshelving, because Nova goes on scheduling by the flavor of a resize that has failed."""

    def reverts():
        return root("gateway").ok(f"grep -F {guest.id} /var/log/nova/nova-compute.log").count("reverted task state")

    before = boot_id(guest)
    for action, ask, word in (
        ("pause", physics.compute.pause_server, "cannot be paused"),
        ("suspend", physics.compute.suspend_server, "cannot be suspended"),
        ("resize", lambda server: physics.compute.resize_server(server, qemu_flavor.id), "cannot be resized"),
    ):
        earlier = reverts()
        ask(guest.id)
        assert word in eventually(lambda action=action: outcome(admin, guest, action))
        # Nova clears the task once more after it has recorded the failure, which would cut the next action short.
        eventually(lambda earlier=earlier: reverts() > earlier)
        guest.wait_for("ACTIVE")
    with pytest.raises(openstack.exceptions.BadRequestException, match="not supported"):
        physics.compute.create_server_interface(guest.id, net_id=network.id)
    assert boot_id(guest) == before


def test_deletion_leaves_no_job_port_or_disk(guest, client, admin, traces, eventually):
    port = guest.port.id
    assert len(traces.left_of(guest, port)) >= 6
    client(f"server delete {guest.id}")
    eventually(lambda: not guest.exists())
    eventually(lambda: not traces.left_of(guest, port), 30)
    assert admin.network.find_port(port) is None
