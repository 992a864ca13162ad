import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.nacre.hpc.plugins.plugin_utils._cli import main
from ansible_collections.nacre.hpc.plugins.plugin_utils._history import History
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs.record import Job
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs.store import record_job

ROOT = Path(__file__).resolve().parents[5]
CENTRE = ROOT / "tests/unit/sites/hybrid"
NOON = 2051262000  # Monday 2035-01-01 12:00 in Luxembourg
JOB = {"name": "align", "cores": 16, "memory": "32G", "walltime": "2h"}
SLURM_IS_DOWN = {
    "version": 1,
    "submit_host": "login1",
    "system": "slurm",
    "time": NOON,
    "nodes": [{"name": f"gaia-{number}", "availability": "down"} for number in range(1, 5)],
}


@pytest.fixture
def choose(tmp_path, capsys):
    def run(*words, status=0, now=NOON, **keys):
        (tmp_path / "job.yml").write_text(json.dumps(JOB | keys))
        fixed = ["--site", CENTRE, "--history", tmp_path / "history", "--now", now, "--user", "ada"]
        assert main(["choose", *map(str, (tmp_path / "job.yml", *fixed, *words))]) == status
        output = capsys.readouterr()
        return json.loads(output.out) if "--json" in words else output.err if status == 2 else output.out

    return run


def test_the_table_is_the_one_in_the_manual(choose):
    assert choose() in (ROOT / "docs/hybrid.md").read_text()


def test_the_night_tariff_changes_the_choice(choose):
    day, night = choose("--json"), choose("--json", now="2035-01-01 23:00")
    assert (day["environment"], night["environment"], night["status"]) == ("pods", "gaia", "now")
    best = night["options"][0]
    assert (best["start"], best["energy"], best["money"]) == ("2035-01-01T23:00:00+01:00", 0.72, 0.072)


def test_measured_runs_outweigh_the_stated_slowdown(choose, tmp_path):
    for number in range(12):
        place, runtime = (("gaia", 600), ("pods", 3000))[number % 2]
        asked = {"requested_time": 7200, "requested_cores": 16, "requested_memory": 32 << 30}
        job = Job(str(number), NOON - 4000 * (13 - number), 0, runtime, 16, user="ada", name="align", **asked)
        record_job(History(tmp_path / "history"), job._replace(environment=place, status="completed"))
    found = [(each["environment"], each["runtime"]) for each in choose("--json")["options"]]
    assert found == [("gaia", pytest.approx(600, rel=0.2)), ("pods", pytest.approx(3000, rel=0.2))]


def test_no_choice_exits_with_1_and_says_what_stops_each(choose):
    said = choose(status=1, data="genomes", deadline="2035-01-01 13:00")
    assert "gaia: may end 1h after the deadline" in said
    assert "pods: the data set genomes (pinned to LU) leaves no node" in said


def test_a_missing_reading_exits_with_3(choose, tmp_path):
    (tmp_path / "state.json").write_text(json.dumps(SLURM_IS_DOWN))
    answer = choose("--state", tmp_path / "state.json", "--json", status=3)
    assert (answer["environment"], [each["verdict"] for each in answer["options"]]) == (None, ["unknown", "never"])


def test_an_old_state_gets_a_warning(tmp_path, capsys):
    job, saved = tmp_path / "job.yml", tmp_path / "state.json"
    job.write_text(json.dumps(JOB))
    saved.write_text(json.dumps(SLURM_IS_DOWN | {"time": 1_000_000_000}))
    main(["choose", *map(str, (job, "--site", CENTRE, "--history", tmp_path / "history", "--state", saved))])
    assert "old, so busy nodes may look free" in capsys.readouterr().err


def test_an_unknown_environment_is_bad_input(choose):
    assert "did you mean 'pods'?" in choose(status=2, environments=["pod"])


def test_the_lookup_gives_what_the_command_prints(choose, tmp_path):
    call = "query('nacre.hpc.choose', job, job | combine({'cores': 99}), site=site, now=at, user='ada', history='h')"
    play = {
        "hosts": "localhost",
        "gather_facts": False,
        "vars": {"job": JOB, "site": str(CENTRE), "at": NOON},
        "tasks": [{"debug": {"msg": f"{{{{ {call} }}}}"}}],
    }
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    (tmp_path / "ansible.cfg").write_text(f"[defaults]\ncollections_path = {ROOT}/.build/collections\n")
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible-playbook"), "play.yml"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"},
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    printed, _ = json.JSONDecoder().raw_decode(done.stdout.partition("=> ")[2])
    assert printed["msg"] == [choose("--json"), choose("--json", status=1, cores=99)]
