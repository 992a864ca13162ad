"""A site's repository holds other files of Nacre's beside the description, and commands run at its top."""

import shutil
from pathlib import Path

import pytest
from ansible_collections.nacre.hpc.plugins.plugin_utils._cli import main

UNIT = Path(__file__).parents[3]
SITE = "sites: {campus: {clusters: {gaia: {nodes: {gaia-1: {}}}}}}"


def test_the_example_loads_from_the_top_of_its_repository(capsys):
    example = UNIT.parents[1] / "inventories/example"
    assert main(["site", "check", "--site", str(example)]) == 0
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", ["acknowledged", "blocks", "guests", "job", "notify", "request"])
def test_a_typed_file_of_another_format_is_passed_over(tmp_path, capsys, name):
    (tmp_path / "site.yml").write_text(SITE)
    shutil.copy(UNIT / f"release/samples/1/typed/{name}.yml", tmp_path)
    assert main(["site", "check", "--site", str(tmp_path)]) == 0
    assert f"{name}.yml" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("{version: 1, image: debian, count: 4, nodes: 2}", 0),
        ("{version: 1, campus: {}}", 2),
        ("{site: {annex: {}}, cores: 4}", 2),
        ("{clusters: {iris: {}}, image: debian}", 2),
    ],
)
def test_a_slip_in_a_top_key_is_still_refused(tmp_path, text, status):
    (tmp_path / "site.yml").write_text(SITE)
    (tmp_path / "other.yml").write_text(text)
    assert main(["site", "check", "--site", str(tmp_path)]) == status
