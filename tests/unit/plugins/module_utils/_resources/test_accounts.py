"""A uid without an entry in the user database, as in a container."""

import os
import pwd
from pathlib import Path

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._host.files import plan_file
from ansible_collections.nacre.hpc.plugins.module_utils._managers.catalog import MANAGERS
from ansible_collections.nacre.hpc.plugins.module_utils._managers.commands import CommandRunner
from ansible_collections.nacre.hpc.plugins.module_utils._resources import accounts
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import (
    BadInputError,
    RefusedError,
    UnknownError,
)
from ansible_collections.nacre.hpc.plugins.module_utils._shell.settings import Settings

UID = str(os.getuid())


@pytest.fixture(autouse=True)
def nameless(monkeypatch, tmp_path):
    for lookup in ("getpwuid", "getpwnam"):
        monkeypatch.setattr(pwd, lookup, {}.__getitem__)
    for variable in ("LOGNAME", "USER"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(CommandRunner, "run", lambda _, program, *__: pytest.fail(f"{program} was run"))


def test_the_number_stands_in_for_the_name(monkeypatch):
    assert accounts.user_name() == accounts.login_name() == UID
    monkeypatch.setenv("USER", "alice")
    assert (accounts.user_name(), accounts.login_name()) == (UID, "alice")


def test_guests_and_direct_jobs_are_kept_under_the_environments_home(tmp_path):
    assert Settings(guest_directory="~/guests").guest_directory_of(UID) == tmp_path / "guests"
    assert MANAGERS["direct"](CommandRunner(), {})._root == tmp_path / ".local/state/hvsh/jobs"


def test_without_any_home_only_a_full_path_will_do(monkeypatch):
    monkeypatch.delenv("HOME")
    assert MANAGERS["direct"](CommandRunner(), {"job_directory": "/jobs/{user}"})._root == Path("/jobs", UID)
    with pytest.raises(UnknownError, match=f"user {UID} has no home"):
        Settings(guest_directory="~/guests").guest_directory_of(UID)
    with pytest.raises(BadInputError, match="no home for ~;"):
        accounts.expand_home("~/history")


def test_another_user_does_not_get_my_home():
    with pytest.raises(UnknownError, match="user alice has no home"):
        accounts.home_of("alice")
    with pytest.raises(BadInputError, match="no home for ~alice;"):
        accounts.expand_home("~alice/site")


@pytest.mark.parametrize("system", ["gridengine", "oar", "pbs", "torque"])
def test_a_batch_system_is_not_asked_for_the_jobs_of_a_number(system):
    with pytest.raises(UnknownError, match=f"uid {UID} has no name"):
        MANAGERS[system](CommandRunner(), {}).jobs()


def test_a_file_is_not_written_for_an_owner_who_is_missing(tmp_path):
    (change,) = plan_file(tmp_path / "key", b"secret", 0o600, ("nova", "nova"))
    with pytest.raises(RefusedError, match="nova:nova, but this host lacks"):
        change.apply()
    assert not list(tmp_path.iterdir())
