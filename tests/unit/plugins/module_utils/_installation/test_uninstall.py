import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.accounts import user_name
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import RefusedError


def test_the_host_ends_as_it_began(host):
    images = [host.image()]
    before = host.snapshot()
    for build in "12":
        host.install(build=build, images=images, registry_directory=str(host.root / "var/registry"))
    planned = host.step("uninstall", check_mode=True)
    assert planned == host.step("uninstall")
    assert host.snapshot() == before
    assert not host.step("uninstall")["changed"]


def test_other_files_stay_and_are_mentioned(host):
    host.install()
    (host.prefix / "bin/other").touch()
    (warning,) = host.step("uninstall")["warnings"]
    assert f"{host.prefix}/bin stays" in warning
    assert sorted(path.name for path in host.prefix.rglob("*")) == ["bin", "other"]


@pytest.mark.parametrize("check_mode", [False, True])
def test_it_is_refused_with_owner_guests_and_remedy_while_guests_exist(host, check_mode):
    host.install()
    host.add_guest("web")
    host.add_guest("db")
    before = host.snapshot()
    with pytest.raises(RefusedError, match=f"{user_name()} has db, web.* admin purge --user {user_name()}"):
        host.step("uninstall", check_mode=check_mode)
    assert host.snapshot() == before
