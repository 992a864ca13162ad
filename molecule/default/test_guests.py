"""A user's first hour: one guest, a virtual cluster, and the doctor."""

import shlex

import pytest


def test_whoever_logs_in_after_the_demo_finds_hvsh(alice):
    assert alice.ok("env -i bash --login -c 'command -v hvsh'") == f"{alice.prefix}/bin/hvsh"


def test_a_guest_is_an_ordinary_job_whose_disk_outlives_it(alice, until):
    started = alice.run("hvsh run web --cores 2 --walltime 5m --queue short --constraint blue --native --comment=hello")
    steps = [line.split()[1] for line in started.stderr.splitlines() if "WARNING" not in line]
    assert (started.rc, steps[-2:]) == (0, ["booting", "ready"])
    shown = alice.json("hvsh show web --json")
    assert ("EMULATING" in started.stderr) == (shown["guests"][0]["accelerator"] == "tcg")
    assert (
        alice.ok("squeue --me -h -o '%i %u %C %m %l %P %N %k'") == f"{shown['job']} alice 2 449M 5:00 short node2 hello"
    )
    assert alice.inside("web", "hostname; whoami; nproc; echo kept > note").split() == ["web", "alice", "2"]
    assert alice.run("hvsh ssh web -- sh -c 'exit 42'").rc == 42
    assert "<42>" in alice.on_console("web", 'echo "<$((6 * 7))>"')
    assert "web is up" in alice.ok("hvsh logs web")

    alice.ok("hvsh stop web")
    assert (alice.row("web")["state"], alice.live_jobs()) == ("stopped", [])
    until(lambda: "JobState=COMPLETED" in alice.ok(f"scontrol show job {shown['job']}"))
    alice.ok("hvsh start web --constraint red")
    assert (alice.row("web")["node"], alice.inside("web", "cat note")) == ("node1", "kept")
    alice.ok("hvsh rm web")
    assert (alice.json("hvsh list --json"), alice.live_jobs(), alice.ok(f"ls -A {alice.guests}")) == ([], [], "")


def test_a_queued_guest_shows_the_schedulers_reason(alice, until):
    alice.ok("hvsh run web --no-wait --native --hold")
    row = alice.row("web")
    assert (row["state"], row["reason"]) == ("queued", "JobHeldUser")
    alice.ok("hvsh start web > /dev/null 2> progress &")
    until(lambda: "queued as job" in alice.ok("cat progress"))
    alice.ok(f"scontrol release {row['job']}")
    until(lambda: "web: ready" in alice.ok("cat progress"))
    assert "(JobHeldUser)" in alice.ok("cat progress")


def test_a_guest_with_another_host_key_is_not_logged_in_to(alice):
    alice.ok(f"hvsh run web && echo web $(cat ~/.ssh/id_ed25519.pub) > {alice.guests}/web/known_hosts")
    refused = alice.run("hvsh ssh web true")
    assert (refused.rc, "Host key verification failed" in refused.stderr) == (254, True)


def test_a_guest_reaches_out_only_where_the_site_allows(alice, settings):
    knock = "hvsh ssh {} 'nc -w 2 10.0.2.2 22 < /dev/null'"  # the node's own sshd
    alice.ok("hvsh run closed --no-wait")
    settings(outbound_network=True)
    alice.ok("hvsh run open && hvsh start closed")
    assert "SSH-2.0" in alice.run(knock.format("open")).stdout
    assert alice.run(knock.format("closed")).stdout == ""


def test_a_qcow2_image_boots_with_uefi_under_names_and_paths_that_stay_text(settings, alice):
    odd = "a b,c'd\"e $(touch pwned) 5%j"
    settings(guest_directory=f"~/{odd}")
    name = shlex.quote(odd)
    alice.ok(
        f"qemu-img convert -O qcow2 /srv/images/tiny.raw ./{name}.img && hvsh image add efi {name}.img --firmware uefi"
    )
    alice.ok(f"hvsh run {name} --image efi --memory 256M")
    try:
        assert alice.inside(odd, "hostname; ls -d /sys/firmware/efi") == "a-b-c-d-e-touch-pwned-5-j\n/sys/firmware/efi"
        assert alice.ok("find /shared/home/alice -name pwned") == ""
    finally:
        alice.ok(f"hvsh rm {name}")


@pytest.mark.parametrize("spread", ["", "nodes: 2"], ids=["heterogeneous job", "too few nodes for one"])
@pytest.mark.lengthy
def test_unlike_groups_start_as_one_job_across_nodes_and_know_each_other(alice, spread):
    alice.ok(f"echo 'groups: {{head: {{cores: 2}}, work: {{count: 2, memory: 192M, {spread}}}}}' > cluster.yml")
    guests = alice.json("hvsh run c --file cluster.yml --json")["guests"]
    assert [(guest["name"], guest["state"]) for guest in guests] == [
        (name, "running") for name in ("c-head", "c-work-1", "c-work-2")
    ]
    assert (len({guest["job"] for guest in guests}), {guest["node"] for guest in guests}) == (1, {"node1", "node2"})
    assert alice.inside("c-work-1", "ssh c-head nproc; ssh c-work-2 'hostname; nproc'").split() == [
        "2",
        "c-work-2",
        "1",
    ]

    alice.run("hvsh ssh c-head sudo poweroff")
    alice.wait_for("c-head", "stopped")
    assert alice.inside("c-work-1", "ssh c-work-2 hostname") == "c-work-2"
    alice.ok("hvsh stop c")
    assert ({row["state"] for row in alice.json("hvsh list --json")}, alice.live_jobs()) == ({"stopped"}, [])


def test_the_doctor_names_what_one_node_lacks_and_a_cluster_then_does_not_start_at_all(alice, root):
    qemu = "/usr/bin/qemu-system-x86_64"
    root("node2").ok(f"mv {qemu} {qemu}.away")
    try:
        doctor = alice.run("hvsh doctor")
        started = alice.run("hvsh run c --count 2 --nodes 2")
    finally:
        root("node2").ok(f"mv {qemu}.away {qemu}")
    (failure,) = [line for line in doctor.stdout.splitlines() if " failed " in line]
    assert (doctor.rc, failure.split()[:3], "install qemu-kvm" in failure) == (1, ["batch", "node2", "QEMU"], True)
    assert (started.rc, "QEMU was not found" in started.stderr) == (1, True)
    assert alice.ok(f"find {alice.guests} -name '*.console'") == ""


def test_slurm_is_as_it_was_and_runs_native_jobs_beside_guests(alice, bob, root):
    node = alice.json("hvsh run web --json")["node"]
    assert bob.ok(f"srun --nodelist={node} --immediate=20 hostname") == node
    assert alice.inside("web", "hostname") == "web"
    for host in ("submit", "node1", "node2"):
        before = root(host).ok("cat etc-before").splitlines()
        assert any(line.endswith("/etc/slurm/slurm.conf") for line in before)
        assert sorted(root(host).ok("find /etc -type f -exec sha256sum {} +").splitlines()) == sorted(before)
