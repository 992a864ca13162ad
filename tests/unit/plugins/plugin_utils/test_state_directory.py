import json
import os
import stat
import subprocess
from datetime import UTC, datetime

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.documents import NewerFormatError
from ansible_collections.nacre.hpc.plugins.plugin_utils import _history
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift.model import Run, last_run, store_run
from ansible_collections.nacre.hpc.plugins.plugin_utils._history import BusyError, History


@pytest.fixture
def history(tmp_path):
    return History.find(tmp_path / "history")


@pytest.fixture
def other():
    """A process that lives until its input is closed."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


def run_of(year):
    return Run(datetime(year, 1, 1, tzinfo=UTC), datetime(year, 1, 1, tzinfo=UTC), {})


def test_the_directory_is_the_given_one_or_the_variables_or_the_systems_or_the_users(tmp_path, monkeypatch):
    monkeypatch.setattr(_history, "SYSTEM_DIRECTORY", tmp_path / "system")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("NACRE_HISTORY", raising=False)
    assert History.find().directory == tmp_path / "state/nacre"
    (tmp_path / "system").mkdir()
    assert History.find().directory == tmp_path / "system"
    monkeypatch.setenv("NACRE_HISTORY", str(tmp_path / "named"))
    assert History.find().directory == tmp_path / "named"
    assert History.find(tmp_path / "given").directory == tmp_path / "given"
    assert os.listdir(tmp_path) == ["system"]


def test_a_later_releases_directory_is_refused(tmp_path):
    (tmp_path / "history.json").write_text('{"version": 2}')
    with pytest.raises(NewerFormatError):
        History.find(tmp_path)


@pytest.mark.parametrize(("directory", "file"), [(0o755, 0o640), (0o770, 0o660), (0o700, 0o600)])
def test_runs_are_open_to_the_directorys_group_and_to_nobody_else(tmp_path, directory, file):
    tmp_path.chmod(directory)
    assert stat.S_IMODE(store_run(History(tmp_path), run_of(2035)).stat().st_mode) == file


def test_the_lock_names_its_holder_and_ends_with_it(history, other):
    history.acquire("maintenance", other.pid)
    history.release(os.getpid())
    with pytest.raises(BusyError, match=rf"locked by maintenance.*process {other.pid}"), history.lock("drift"):
        pass
    other.communicate()
    with history.lock("drift"):
        with history.lock("repair"):
            pass
        assert history.holder().purpose == "drift"
    assert history.holder() is None


def test_a_run_can_wait_for_its_turn(history, other, monkeypatch):
    monkeypatch.setattr(_history, "_POLL_SECONDS", 0)
    history.acquire("maintenance", other.pid)
    with history.lock("drift", wait=3600, waiting=lambda _holder: other.communicate()):
        assert history.holder().pid == os.getpid()


def test_a_later_process_with_the_holders_id_does_not_hold_the_lock(history, other):
    history.acquire("maintenance", other.pid)
    path = history.directory / "holder.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"birth": "before the reboot/1"}))
    assert history.holder() is None


def test_a_damaged_lock_holds_nothing_up(tmp_path):
    (tmp_path / "holder.json").touch()
    assert History(tmp_path).acquire("drift", os.getpid())


def test_the_last_run_is_the_last_stored_that_can_be_read_whatever_the_clock_said(history):
    assert last_run(history) is None
    store_run(history, run_of(2036))
    store_run(history, run_of(2035))
    store_run(history, run_of(2037)).write_text('{"version": 1, "hos')
    assert last_run(history) == run_of(2035)
