import json
from pathlib import Path

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._shell.images import Image
from ansible_collections.nacre.hpc.plugins.module_utils._shell.runner.capabilities import Firmware, Qemu
from ansible_collections.nacre.hpc.plugins.module_utils._shell.runner.command_line import Machine, qemu_command
from ansible_collections.nacre.hpc.plugins.module_utils._shell.runner.topology import HostCpu, lay_out
from ansible_collections.nacre.hpc.plugins.module_utils._shell.spec import resolve

ODD = '/a b,format=raw,"c"'


def options(name, cores=4, **changes):
    guest = resolve("x,debug-threads=on", {"image": "i", "cores": cores}, [], dict).guests()[0]
    parts = {
        "guest": guest,
        "qemu": Qemu("qemu", (6, 2), "pc-q35-rhel8.6.0", has_sandbox=True),
        "accelerator": "kvm",
        "layout": lay_out(4, 1 << 30, {}),
        "image": Image("i", f"{ODD}/base", "", "qcow2", 0, 0, 0),
        "layers": [Path(ODD, "disk")],
        "seed": Path(ODD, "seed"),
        "direct_io": True,
        "outbound_network": True,
    }
    argv = qemu_command(Machine(**{**parts, **changes}))
    return [value for option, value in zip(argv, argv[1:]) if option == name]


def test_paths_and_names_stay_text_and_the_base_opens_no_further_file():
    disk, seed = map(json.loads, options("-blockdev"))
    base = disk["backing"]
    assert [node["file"]["filename"] for node in (disk, base, seed)] == [
        f"{ODD}/{name}" for name in ("disk", "base", "seed")
    ]
    assert [node["read-only"] for node in (disk, base, seed)] == [False, True, True]
    assert (base["backing"], options("-name")) == (None, ["x-debug-threads-on"])


def test_kvm_gets_the_hosts_cpu_and_emulation_one_that_enterprise_linux_9_accepts():
    assert (options("-accel"), options("-cpu")) == (["kvm"], ["host"])
    assert options("-cpu", accelerator="tcg", qemu=Qemu("qemu", (7, 2), "q35", has_sandbox=True)) == ["max"]


def test_older_qemu_does_not_emulate_the_instructions_that_it_gets_wrong():
    assert options("-cpu", accelerator="tcg") == ["max,bmi2=off"]


def test_uefi_is_told_to_boot_on_older_emulation_all_the_same():
    uefi = (Firmware(code="code", variables="template", format="raw", needs_smm=False), Path("variables"))
    override = "name=opt/org.tianocore/X-Cpuhp-Bugcheck-Override,string=yes"
    assert options("-fw_cfg", accelerator="tcg", firmware=uefi) == [override]
    assert not options("-fw_cfg", accelerator="tcg", firmware=uefi, qemu=Qemu("qemu", (8, 0), "q35", has_sandbox=True))
    assert not options("-fw_cfg", firmware=uefi)


def test_the_guest_reaches_out_only_if_the_site_allows_and_nothing_listens_beyond_loopback():
    assert options("-netdev") == ["user,id=nat,ipv6=off,restrict=off,hostfwd=tcp:127.0.0.1:0-10.0.2.15:22"]
    nat, link = options("-netdev", outbound_network=False, in_cluster=True, link=7)
    assert ("restrict=on" in nat, link) == (True, "socket,fd=7,id=cluster")


def test_numa_nodes_follow_the_jobs_cpus():
    layout = lay_out(4, 1 << 30, {cpu: HostCpu(2 + cpu // 2, cpu) for cpu in range(4)})
    assert options("-smp", layout=layout) == ["4,sockets=2,cores=2,threads=1"]
    assert options("-numa", layout=layout) == [
        "node,nodeid=0,cpus=0-1,memdev=ram0",
        "node,nodeid=1,cpus=2-3,memdev=ram1",
    ]
    assert options("-object", layout=layout)[1].endswith(f"size={1 << 29},host-nodes=3,policy=preferred")


@pytest.mark.parametrize(
    ("nodes", "size", "sockets"), [(1, 255, 1), (2, 127, 2), (8, 24, 8), (6, 36, 216), (3, 80, 240)]
)
def test_no_cpu_gets_an_apic_id_past_254(nodes, size, sockets):
    cores = nodes * size
    layout = lay_out(cores, 1 << 30, {cpu: HostCpu(cpu // size, cpu) for cpu in range(cores)})
    assert options("-smp", cores, layout=layout) == [f"{cores},sockets={sockets},cores={cores // sockets},threads=1"]
    assert len(options("-object", cores, layout=layout)) == nodes
