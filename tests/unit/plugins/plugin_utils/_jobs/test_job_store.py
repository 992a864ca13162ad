import json

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.documents import NewerFormatError
from ansible_collections.nacre.hpc.plugins.plugin_utils._history import History
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs.reading import read_log
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs.record import Job
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs.store import record_job, recorded_jobs

JOB = Job("../a b", 2051222400.5, 1, 2, 3, 4, 5, 6.5, 7, "zoë", "g", "n", "q", "completed", "pods", 3)


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "history")


def test_reading_creates_nothing(history):
    assert recorded_jobs(history).jobs == []
    assert not history.directory.exists()


def test_jobs_come_back_whole_and_in_order_and_the_directory_is_a_log(history):
    jobs = [Job("1", JOB.submit - 86400), JOB, JOB._replace(environment="gaia", submit=JOB.submit + 0.25)]
    for job in reversed(jobs):
        record_job(history, job)
    assert recorded_jobs(history).jobs == read_log(history.directory).jobs == jobs


def test_recording_again_replaces(history):
    record_job(history, JOB._replace(cpu_time=None))
    path = record_job(history, JOB)
    assert recorded_jobs(history).jobs == [JOB]
    assert (path.parent, json.loads(path.read_text())["version"]) == (history.directory / "jobs/2035-01", 1)


@pytest.mark.parametrize("change", [{"runtime": "long"}, {"cores": 1.5}, {"wait": -1}, {"id": None}, {"version": None}])
def test_a_damaged_record_is_skipped_and_named(history, change):
    record_job(history, JOB)
    path = record_job(history, JOB._replace(id="2"))
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    log = recorded_jobs(history)
    assert log.jobs == [JOB]
    assert str(path) in log.explain_skipped()[0]


def test_a_later_release_may_add_keys_but_its_next_format_is_refused(history):
    path = record_job(history, JOB)
    document = json.loads(path.read_text())
    path.write_text(json.dumps(document | {"gpus": 1}))
    assert recorded_jobs(history).jobs == [JOB]
    path.write_text(json.dumps(document | {"version": 2}))
    with pytest.raises(NewerFormatError):
        recorded_jobs(history)
