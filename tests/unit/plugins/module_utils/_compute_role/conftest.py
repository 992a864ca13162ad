import dataclasses

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.identity import Identity
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.request import read_request

VARIABLES = {
    "state": "present",
    "hypervisor": "auto",
    "auth_url": "https://cloud:5000",
    "user": "nova",
    "password": "keystone-secret",
    "project": "service",
    "domain": "Default",
    "interface": "internal",
    "transport_url": "rabbit://openstack:queue%2Fsecret@cloud:5671/",
    "api_tls": True,
    "transport_tls": True,
    "datapath": "system",
    "cpu_model": "Nehalem",
    "migration_port": 8022,
    "timeout": "5s",
    "vcenter_port": 443,
}
IDENTITY = Identity("cn1", "7d0f8a52-0000-4000-8000-000000000001", "qemu", "cn1.example.org", "machine-1")


@pytest.fixture(scope="session")
def asked():
    return lambda **variables: read_request({**VARIABLES, **variables})


@pytest.fixture(scope="session")
def identity():
    return lambda **changes: dataclasses.replace(IDENTITY, **changes)
