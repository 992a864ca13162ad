import os

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import BadInputError
from ansible_collections.nacre.hpc.plugins.plugin_utils._site.files import MAX_ENTRIES, MAX_FILE_BYTES, open_tree
from ansible_collections.nacre.hpc.plugins.plugin_utils._site.loading import load


def read_all(directory):
    return open_tree(directory).read(lambda path: True)


def test_links_are_followed_but_not_in_circles_and_hidden_files_are_left(tmp_path):
    for name in ("site/a/.b.yml", "site/a/b.yml", "shared/c.yml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "site/linked").symlink_to("../shared")
    (tmp_path / "site/a/up").symlink_to("..")
    (tmp_path / "site/a/here").symlink_to(".")
    assert read_all(tmp_path / "site") == {"a/b.yml": b"site/a/b.yml", "linked/c.yml": b"shared/c.yml"}


def test_what_cannot_be_read_is_named(tmp_path):
    file = tmp_path / "a.yml"
    with pytest.raises(BadInputError, match=r"a\.yml: No such file"):
        read_all(file)
    os.mkfifo(file)
    with pytest.raises(BadInputError, match="not a regular file"):
        read_all(tmp_path)
    file.unlink()
    file.touch()
    with pytest.raises(BadInputError, match="is a file"):
        read_all(file)
    os.truncate(file, MAX_FILE_BYTES + 1)
    with pytest.raises(BadInputError, match="limit of 64 MiB"):
        read_all(tmp_path)


@pytest.mark.parametrize("entry", ["1,", "\n", "\r", "\r\n"])
def test_too_many_values_in_all_yaml_files_are_refused_unparsed(tmp_path, entry):
    (tmp_path / "a.yml").write_bytes(b"]" + entry.encode() * (MAX_ENTRIES // 2))
    (tmp_path / "b.yml").write_bytes(b"]" + entry.encode() * (MAX_ENTRIES // 2))
    with pytest.raises(BadInputError, match=r"a\.yml, line 1: "):
        load(tmp_path)
    (tmp_path / "b.yml").write_bytes(b"]" + entry.encode() * (MAX_ENTRIES // 2 + 1))
    with pytest.raises(BadInputError, match=r"b\.yml: the YAML files have more than the limit of 5,000,000 lines"):
        load(tmp_path)


def test_too_many_values_in_a_json_file_are_refused_unparsed(tmp_path):
    (tmp_path / "sites/campus").mkdir(parents=True)
    (tmp_path / "sites/campus/campus.json").write_text("]" + "1," * (MAX_ENTRIES + 1))
    with pytest.raises(BadInputError, match=r"campus\.json, line 1: more than the limit of 5,000,000 lines"):
        load(tmp_path)
