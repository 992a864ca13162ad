import json
import shlex
import tarfile
import time
from pathlib import Path

import pytest
from ansible_collections.nacre.hpc.plugins.plugin_utils._cli import main
from ansible_collections.nacre.hpc.plugins.plugin_utils._placement.reaching import AnsibleRuns
from ansible_collections.nacre.hpc.plugins.plugin_utils._site import loading
from ansible_collections.nacre.hpc.plugins.plugin_utils._site.properties import properties_of

CENTRE = Path(__file__).parents[3] / "sites/rules"
MONDAY_NOON = "2035-01-01 12:00+01:00"
ALL_BUT_ONE_DRAINED = {
    "version": 1,
    "submit_host": "login1",
    "system": "slurm",
    "time": 2051262000,
    "nodes": [{"name": f"gaia-{number}", "availability": "drained" if number > 1 else "up"} for number in range(1, 61)],
    "queues": [{"name": "batch", "nodes": [f"gaia-{number}" for number in range(1, 61)]}],
}


@pytest.fixture
def place(capsys):
    def run(typed, status=0, site=CENTRE):
        """Split as a shell does. `~` stands for the curly quote of a slide."""
        words = shlex.split(typed.replace("~", "\u2019"))
        assert main(["place", "--site", str(site), "--now", MONDAY_NOON, *words]) == status
        output = capsys.readouterr()
        return json.loads(output.out) if "--json" in words else output.err if status == 2 else output.out

    return run


def test_json_has_the_fixed_keys(place):
    answer = place("""-p "cluster='iris'" -l /nodes=2/gpu=1,walltime=1:30 --json""")
    (group,) = answer["groups"]
    assert (answer["status"], answer["start"], answer["walltime"]) == ("now", "2035-01-01T12:00:00+01:00", 5400)
    assert (answer["alternative"], group["nodes"], bool(answer["reason"])) == (0, ["iris-1", "iris-2"], True)
    assert group["resources"]["iris-1"] == {"cores": 16, "gpus": 1}


def test_the_table_folds_like_nodes_and_names_the_chosen_alternative(place):
    lines = place("-l nodes=99 -l {rack=~r2~}/nodes=ALL,walltime=2").splitlines()
    assert lines[1] == "From 2035-01-01 12:00:00+01:00 for 2h, alternative 2"
    assert lines[-1].split()[:3] == ["gaia-[31-60]", "campus", "gaia"]


def test_a_calendar_policy_puts_large_work_off_until_night(place):
    answer = place("-l nodes=60 --json")
    assert (answer["status"], answer["start"]) == ("later", "2035-01-01T19:00:00+01:00")
    assert "large-jobs-off-peak" in place("-l nodes=60 -r now --json", status=1)["reason"]


def test_pinned_data_keeps_work_in_its_jurisdiction(place):
    assert place("-p core_count=48 -l nodes=1 --json")["groups"][0]["nodes"][0].startswith("chaos")
    assert "genomes" in place("-p core_count=48 -l nodes=1 --data genomes --json", status=1)["reason"]


def test_explain_shows_what_each_condition_and_rule_removed_and_the_score(place):
    rows = [line.split(maxsplit=2) for line in place("-p memnode>100000 -l nodes=2 --explain").splitlines()]
    assert ["8", "62", "the condition memnode>100000"] in rows
    assert any(row[:2] == ["2", "60"] and "gpu-nodes-for-gpu-work" in row[2] for row in rows)
    assert any(row[:1] == ["+2.000"] and "cool-racks" in row[-1] for row in rows)


def test_never_names_the_blocker_and_a_request_that_does_fit(place):
    last = place("-l /switch=1/nodes=40 --explain", status=1).splitlines()[-2:]
    (blocked, _), (_, nearest) = (line.split(": ", 1) for line in last)
    assert (blocked, "nodes=32" in nearest) == ("Blocked by", True)
    place(nearest)


def test_the_manuals_virtual_cluster_is_placed_as_it_asks(place, tmp_path):
    manual = (Path(__file__).parents[5] / "docs/placement.md").read_text()
    (tmp_path / "cluster.yml").write_text(manual.partition("# cluster.yml")[2].partition("```")[0])
    nodes = place(f"--request {tmp_path}/cluster.yml --json")["guests"]
    assert len({nodes[f"worker{number}"] for number in range(1, 5)}) == 4
    assert nodes["trainer"].startswith("iris")
    assert "Nodes for worker[1-4]:" in place(f"--request {tmp_path}/cluster.yml --explain")


def test_saved_state_is_obeyed(place, tmp_path):
    (tmp_path / "state.json").write_text(json.dumps(ALL_BUT_ONE_DRAINED))
    assert place(f"-l nodes=1 --state {tmp_path}/state.json --json")["groups"][0]["nodes"] == ["gaia-1"]


@pytest.mark.parametrize(
    ("age", "words", "warned"), [(60, [], False), (7200, [], True), (7200, ["--now", MONDAY_NOON], False)]
)
def test_an_old_state_gets_a_warning_unless_the_time_is_given(tmp_path, capsys, age, words, warned):
    saved = tmp_path / "state.json"
    saved.write_text(json.dumps(ALL_BUT_ONE_DRAINED | {"time": int(time.time()) - age}))
    main(["place", "--site", str(CENTRE), "-l", "nodes=1", "--state", str(saved), *words])
    assert ("warning: the state is 2h" in capsys.readouterr().err) == warned


def test_live_state_is_obeyed(place, monkeypatch):
    monkeypatch.setattr(AnsibleRuns, "call", lambda *_: {"login1": {"answer": ALL_BUT_ONE_DRAINED}})
    assert place("-l nodes=1 --live --json")["groups"][0]["nodes"] == ["gaia-1"]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "names no resources"),
        ("-l nodes=2,waltime=2", "column 9 of the request"),
        ("-l nodes=2 -l walltime=8", "as in -l nodes=2,walltime=2"),
        ("-l nodes=2 -p cores>4", "did you mean 'core_count'?"),
        ("-l nodes=2 -p Memory>4", "did you mean 'memnode'?"),
        ("-l nodes=2 -p memnod>1", "did you mean 'memnode'?"),
        ("-l nodes=2 -r ~2014-11-08 09:00:00~", "in the past"),
        ("-l nodes=2 -r '2035-03-25 02:30:00'", "daylight-saving"),
        ("-l nodes=2 --data genome", "did you mean 'genomes'?"),
        ("-l nodes=2 --live --state -", "exclude each other"),
        ("-l nodes=2 -i inventory", "need --live"),
        ("-l nodes=99999999999999999999", "above the limit"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(place, typed, cause):
    assert cause in place(typed, status=2)


def test_a_huge_count_is_answered(place):
    assert place("-l /switch=1000000000/nodes=1000000000 --explain --json", status=1)["status"] == "never"


@pytest.fixture(scope="module")
def grid5000(shared_data, tmp_path_factory):
    directory = tmp_path_factory.mktemp("2014")
    with tarfile.open(shared_data("grid5000") / "refrepo-2014-07-08.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return directory, loading.load(directory)


@pytest.fixture
def oarsub(place, grid5000):
    directory, description = grid5000

    def run(typed):
        answer = place(f"{typed} --json", site=directory)
        assert answer["walltime"] == 7200
        names = [name for group in answer["groups"] for name in group["nodes"]]
        assert len(names) == len(set(names))
        return answer, [properties_of(description, description.node(name)) for name in names]

    return run


def test_the_papers_two_nodes_with_a_gpu_and_a_wattmeter(oarsub):
    answer, nodes = oarsub('-p "wattmeter=~YES~ and gpu=~YES~" -l nodes=2,walltime=2')
    assert (answer["status"], [(node["wattmeter"], node["gpu"]) for node in nodes]) == ("now", [("YES", "YES")] * 2)


def test_the_papers_nodes_of_two_clusters(oarsub):
    _, nodes = oarsub('-l "{cluster=~graphene~}/nodes=1+{cluster=~graphite~ and eth10g=~Y~}/nodes=2,walltime=2"')
    assert [node["cluster"] for node in nodes] == ["graphene", "graphite", "graphite"]


def test_the_papers_advance_reservation_on_one_switch(oarsub):
    answer, nodes = oarsub('-l "{virtual=~ivt~}/switch=1/nodes=10,walltime=2" -r ~2035-11-08 09:00:00~')
    assert (answer["status"], answer["start"], len(nodes)) == ("later", "2035-11-08T09:00:00+01:00", 10)
    ((_, _, virtual),) = {(node["site"], node["switch"], node["virtual"]) for node in nodes}
    assert virtual == "ivt"
