import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._host.changes import apply_all, report
from ansible_collections.nacre.hpc.plugins.module_utils._managers.hostlists import expand
from ansible_collections.nacre.hpc.plugins.module_utils._publishing.slurm_conf import FeatureEditor
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import BadInputError, RefusedError
from hypothesis import given
from hypothesis import strategies as st


def editor(path, wanted):
    return FeatureEditor(path, lambda name, had: [*(f for f in had if f[:2] != "x_"), *wanted.get(name, ())])


def edited(directory, text, wanted):
    (path := directory / "slurm.conf").write_bytes(text)
    apply_all(editor(path, wanted).changes)
    assert not editor(path, wanted).changes
    return path.read_bytes()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"NodeName=n1 CPUs=4 # r\xe9seau\r\n", b"NodeName=n1 CPUs=4 Features=x_a # r\xe9seau\r\n"),
        (b'  nodename = n1\tFEATURE="red,x_old" CPUs=4', b'  nodename = n1\tFEATURE="red,x_a" CPUs=4'),
        (b"NodeName=n1 \\\n  Features=red\\\n  CPUs=4\n", b"NodeName=n1 \\\n  Features=red,x_a\\\n  CPUs=4\n"),
        (b"NodeName=n1 \\ # big\n  CPUs=4\n", b"NodeName=n1 \\ # big\n  CPUs=4 Features=x_a\n"),
        (b'NodeName=n1 Reason="no Features=z"\n', b'NodeName=n1 Reason="no Features=z" Features=x_a\n'),
        (
            b"NodeName=DEFAULT Features=ib\nNodeName=n1\n",
            b"NodeName=DEFAULT Features=ib\nNodeName=n1 Features=ib,x_a\n",
        ),
        (b"NodeName=n2 Features=x_old CPUs=4\n", b"NodeName=n2 CPUs=4\n"),
        (b"#NodeName=n1\nPartitionName=p Nodes=n1\n", b"#NodeName=n1\nPartitionName=p Nodes=n1\n"),
        (
            b"NodeName=n[1-3] NodeAddr=10.0.0.[9-11] NodeHostname=h Port=7001-7003\n",
            b"NodeName=n1 NodeAddr=10.0.0.9 NodeHostname=h Port=7001 Features=x_a\n"
            b"NodeName=n[2-3] NodeAddr=10.0.0.[10-11] NodeHostname=h Port=[7002-7003]\n",
        ),
    ],
)
def test_only_the_features_change(tmp_path, before, after):
    assert edited(tmp_path, before, {"n1": ["x_a"]}) == after


@given(st.lists(st.lists(st.sampled_from([[], ["x_a"], ["x_a", "x_b"]]), min_size=6, max_size=6), max_size=3))
def test_each_node_keeps_its_place_address_and_own_features_through_any_edits(tmp_path_factory, rounds):
    directory, text = tmp_path_factory.mktemp("etc"), b"NodeName=n[8-11,1-2] NodeAddr=a[01-06] Features=own\n"
    names = ["n8", "n9", "n10", "n11", "n1", "n2"]
    for features in rounds:
        text = edited(directory, text, dict(zip(names, features)))
        lines = [dict(word.split("=") for word in line.split()) for line in text.decode().splitlines()]
        found = [
            (name, address, line["Features"].split(","))
            for line in lines
            for name, address in zip(expand(line["NodeName"]), expand(line["NodeAddr"]))
        ]
        assert found == [(name, f"a0{i + 1}", ["own", *features[i]]) for i, name in enumerate(names)]


def test_included_files_are_edited_behind_their_links_with_their_modes(tmp_path):
    (real := tmp_path / "real").write_text("NodeName=n1\n")
    real.chmod(0o640)
    (tmp_path / "lab.d").mkdir()
    (tmp_path / "lab.d/nodes.conf").symlink_to(real)
    main = b"ClusterName=lab\nNodeName=DEFAULT Features=ib\ninclude %c.d/*.conf\n"
    assert edited(tmp_path, main, {"n1": ["x_a"]}) == main
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("NodeName=n1 Features=ib,x_a\n", 0o640)


def test_the_diff_shows_node_lines_only(tmp_path):
    (path := tmp_path / "slurm.conf").write_text("JobCompPass=secret\nNodeName=n1\n")
    (diff,) = report(editor(path, {"n1": ["x_a"]}).changes)["diff"]
    assert (diff["before"], diff["after"]) == ("NodeName=n1\n", "NodeName=n1 Features=x_a\n")


def test_an_edit_made_meanwhile_is_not_lost(tmp_path):
    (path := tmp_path / "slurm.conf").write_text("NodeName=n1\n")
    changes = editor(path, {"n1": ["x_a"]}).changes
    path.write_text("NodeName=n1 Weight=2\n")
    with pytest.raises(RefusedError, match="changed while"):
        apply_all(changes)


@pytest.mark.parametrize(
    "line", ["NodeName=n[1-", "NodeName=n1 oops", "NodeName=n[1-3] NodeAddr=a[1-2]", "Include slurm.conf"]
)
def test_what_cannot_be_read_is_refused_with_its_place(tmp_path, line):
    with pytest.raises(BadInputError, match=r"slurm\.conf:(2:| Include)"):
        edited(tmp_path, f"# nodes\n{line}\n".encode(), {"n1": ["x_a"]})


@pytest.mark.parametrize(
    ("text", "line"), [(b"# nodes\rNodeName=n1\r", 1), (b"ClusterName=a\r\nNodeName=n1\r  NodeName=n2\n", 2)]
)
def test_lines_that_end_in_a_bare_return_are_refused(tmp_path, text, line):
    with pytest.raises(BadInputError, match=rf"slurm\.conf:{line}: a line ends in CR alone"):
        edited(tmp_path, text, {"n1": ["x_a"]})
