"""The ESXi preflight against govmomi's simulator: make vcenter"""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest
import yaml
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.request import ROLE, read_request
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.trials import Trials
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import RefusedError

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PASSWORD = "a <pass> & $word"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("vcenter")
    debian = {**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode"}
    subprocess.run(["go", "build", "-o", directory / "simulator", HERE / "simulator.go"], env=debian, check=True)
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=vc"
    subprocess.run([*certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=directory, check=True)
    return directory


@contextlib.contextmanager
def simulator(directory, model):
    command = [directory / "simulator", model, "cert", "key", PASSWORD]
    with subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield int(process.stdout.readline())


@pytest.fixture(scope="module")
def check(directory):
    defaults = yaml.safe_load((ROOT / f"roles/{ROLE}/defaults/main.yml").read_text())
    variables = {name.removeprefix(f"{ROLE}_"): value for name, value in defaults.items()}
    variables |= {"hypervisor": "esxi", "auth_url": "https://cloud", "password": "x", "transport_url": "rabbit://u:x@q"}
    programs = {"vcenter": (ROOT / "plugins/plugin_utils/_compute_checks/vcenter.py").read_text()}

    def check(**changes):
        given = {f"vcenter_{key}": value for key, value in (good | changes).items()}
        Trials(programs, read_request(variables | given)).check_vcenter()

    with simulator(directory, "vcenter") as port:
        good = {"host": "127.0.0.1", "port": port, "user": "nova", "password": PASSWORD, "cluster": "DC0_C0"}
        good["ca_certificate"] = (directory / "cert").read_text()
        yield check


@pytest.mark.parametrize("datastores", [None, "LocalDS_[01]$"])
def test_a_cluster_with_one_usable_datastore_passes(check, datastores):
    check(datastores=datastores)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"password": "wrong"}, "it refused the user nova"),
        ({"ca_certificate": None}, "its certificate does not verify"),
        ({"host": "localhost"}, "its certificate does not verify: Hostname mismatch"),
        ({"cluster": "DC0_C1"}, "there is no cluster DC0_C1; this user sees DC0_C0"),
        ({"datastores": "DS_0"}, "LocalDS_0 does not match"),
        ({"datastores": "LocalDS_1"}, "LocalDS_1 is not accessible"),
        ({"datastores": "LocalDS_2"}, "LocalDS_2 is in maintenance"),
        ({"datastores": "LocalDS_3"}, "LocalDS_3 has the type OTHER"),
    ],
)
def test_what_would_stop_the_driver_is_named(check, changes, message):
    with pytest.raises(RefusedError, match=message):
        check(**changes)


def test_an_esxi_host_is_no_vcenter(check, directory):
    with simulator(directory, "esx") as port, pytest.raises(RefusedError, match="this is an ESXi host"):
        check(port=port)
