from types import SimpleNamespace

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.cloud import Cloud
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.leaving import plan_retirement, remove_directories
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import RefusedError


def plan(tmp_path, identity, migrations):
    replies = {
        "compute/os-migrations?source_compute=cn1&status=finished": migrations,
        "compute/os-services?binary=nova-compute&host=cn1": [{"id": "1"}],
    }
    cloud = Cloud(SimpleNamespace(endpoint=str, listing=lambda url, key: replies.get(url, [])))
    unit = "UnitFileState=disabled\nActiveState=active\n"
    machine = SimpleNamespace(run=lambda *_: unit, path=lambda path: tmp_path / path.lstrip("/"))
    return plan_retirement(machine, cloud, identity())


def test_the_services_stop_before_the_cloud_forgets_them(tmp_path, identity):
    subjects = [change.subject for change in plan(tmp_path, identity, [])]
    assert (subjects[0], subjects[-1]) == ("nova-compute", "compute service cn1")


def test_nothing_stops_while_a_resize_away_from_the_host_is_unconfirmed(tmp_path, identity):
    with pytest.raises(RefusedError, match="old disks of 5f0c: use `openstack server resize confirm`"):
        plan(tmp_path, identity, [{"instance_uuid": "5f0c"}])


def test_empty_directories_go_and_one_that_another_role_uses_stays(tmp_path):
    for name in ("etc/nacre/migration", "var/lib/nacre/openstack-compute", "var/lib/nacre/node-check"):
        (tmp_path / name).mkdir(parents=True)
    remove_directories(SimpleNamespace(path=lambda path: tmp_path / path.lstrip("/")))
    assert not any((tmp_path / "etc").iterdir())
    assert [path.name for path in (tmp_path / "var/lib/nacre").iterdir()] == ["node-check"]
