"""`nacre drift` over real Ansible, with directories for hosts. It starts slowly, so the tests share two runs."""

import contextlib
import importlib.util
import io
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible_collections.nacre.hpc.plugins.plugin_utils._cli import main

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

DESCRIPTION = """sites:
  s:
    servers:
      spare1: {status: in-repair}
"""
PLAYBOOK = """
- hosts: here
  gather_facts: false
  tasks:
    - {name: Configure, template: {src: conf.j2, dest: "{{ root }}/conf"}, notify: Restart}
    - {name: "Want {{ item }}", debug: {}, changed_when: item == wanted, loop: [one, two]}
    - {name: Hide, debug: {msg: SECRET-hidden}, changed_when: true, no_log: true}
    - {name: Pass over, raw: "true", changed_when: true, when: false}
    - {name: Guess, raw: "true"}
    - block: [{name: Try, fail: {msg: "not {{ filed }}"}}]
      rescue: [{debug: {}}]
    - {name: Go on, meta: end_play, when: not ansible_check_mode}
    - {meta: flush_handlers}
    - {name: Stop, meta: end_host, when: ansible_check_mode}
  handlers:
    - {name: Restart, debug: {}, changed_when: true}
- hosts: broken,gone
  gather_facts: false
  tasks:
    - {name: Break, fail: {msg: no good}, when: inventory_hostname == 'broken'}
    - {name: Reach, raw: "true", check_mode: false, changed_when: false}
- import_playbook: slip.yml
"""
TEMPLATE = "port 1\na {{ filed }}\nb {{ inline }}\nc {{ lookup('file', 'looked') }}\nd {{ extra }}\n"
RENDERED = "port 1\na SECRET-filed\nb SECRET-inline\nc SECRET-looked\nd SECRET-extra\n"


def encrypted(text):
    return VaultLib().encrypt(text, VaultSecret(b"word")).decode()


def write_site(top):
    inline = encrypted("SECRET-inline").replace("\n", "\n  ")
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, "root": str(top)}
    files = {
        "password": "word",
        "conf": RENDERED,
        "bin/ssh": "#!/bin/sh\necho 'ssh: connect to host gone port 22: No route to host' >&2\nexit 255\n",
        "site/ansible.cfg": "[defaults]\ninventory = hosts.yml,nacre.yml\nvault_password_file = ../password\n"
        "[nacre]\ndrift_playbooks = own.yml\n",
        "site/hosts.yml": json.dumps({"all": {"hosts": {"here": local, "broken": {}, "gone": {}}}}),
        "site/nacre.yml": "plugin: nacre.hpc.site\nsite: description\n",
        "site/description/site.yml": DESCRIPTION,
        "site/group_vars/all/vault.yml": encrypted("filed: SECRET-filed\n"),
        "site/group_vars/all/main.yml": f"wanted: one\ninline: !vault |\n  {inline}",
        "site/extra.yml": encrypted("extra: SECRET-extra\n"),
        "site/looked": encrypted("SECRET-looked"),
        "site/conf.j2": TEMPLATE,
        "site/slip.yml": "- {hosts: wbe, tasks: [{debug: {}}]}",
        "site/own.yml": PLAYBOOK,
    }
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    (top / "bin/ssh").chmod(0o755)


def commit(site, message):
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=T", "-c", "user.email=t@example.org", "commit", "-m", message],
    ):
        subprocess.run(["git", "-C", site, *words], check=True, capture_output=True)


def drift(top, *words):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = main(["drift", "--site", str(top / "site/description"), "--history", str(top / "history"), *words])
    return status, output.getvalue()


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Between the runs, somebody edits a file, and a commit changes something else."""
    top = tmp_path_factory.mktemp("drift")
    write_site(top)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("ANSIBLE_", "GIT_", "NACRE_"))]:
            if name != "ANSIBLE_COLLECTIONS_PATH":
                patch.delenv(name)
        patch.setenv("PATH", f"{top / 'bin'}:{os.environ['PATH']}")
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("ANSIBLE_HOME", str(top / "ansible"))
        patch.setenv("ANSIBLE_REMOTE_TMP", str(top / "remote"))
        commit(top / "site", "Begin")
        first = drift(top, "--json", "--", "-e", "@extra.yml")
        (top / "conf").write_text(RENDERED.replace("port 1", "port 2").replace("inline", "former"))
        variables = top / "site/group_vars/all/main.yml"
        variables.write_text(variables.read_text().replace("wanted: one", "wanted: two"))
        commit(top / "site", "Want two")
        second = drift(top, "--json", "--limit", "here", "--", "-e", "@extra.yml")
    assert (first[0], second[0]) == (1, 1)
    return SimpleNamespace(top=top, first=json.loads(first[1]), second=json.loads(second[1]))


def test_each_host_has_its_state_and_the_reason(runs):
    assert {name: (host["state"], host["reason"]) for name, host in runs.first["hosts"].items()} == {
        "here": ("drifted", ""),
        "broken": ("failed", "own: Break: no good"),
        "gone": ("unreachable", "No route to host"),
        "spare1": ("excused", "in repair"),
    }


def test_loops_give_a_finding_for_each_item_and_handlers_none(runs):
    assert [(each["task"], each["subject"]) for each in runs.first["findings"]] == [
        ("Hide", ""),
        ("Want {{ item }}", "one"),
    ]


def test_skipped_and_rescued_tasks_are_unchecked(runs):
    assert [(each["task"], each["reason"]) for each in runs.first["unchecked"]] == [
        ("Guess", "raw cannot tell in check mode"),
        ("Stop", "it leaves out the tasks after it in check mode"),
        ("Try", "it failed, and a rescue took over its block: not [hidden]"),
    ]


def test_an_edit_is_the_hosts_change_although_git_has_moved_too(runs):
    found = {each["subject"]: each for each in runs.second["findings"]}
    edited = found[str(runs.top / "conf")]
    # Where Ansible masks secrets, the wanted content of this file cannot be seen.
    cause = "unknown" if importlib.util.find_spec("ansible.module_utils.secrets") else "host"
    assert (edited["age"], edited["cause"], edited["handlers"]) == ("new", cause, ["Restart"])
    assert [found[subject]["age"] for subject in ("one", "two", "")] == ["fixed", "new", "still"]
    assert [line.partition(" ")[2] for line in runs.second["commits"]] == ["Want two (T)"]


def test_no_secret_is_shown_or_stored(runs):
    assert runs.second["findings"][0]["diffs"][0]["text"].split("\n")[1:] == [
        *("-port 2", "+port 1", " a [hidden]", "-b [hidden]", "+b [hidden]", " c [hidden]", " d [hidden]")
    ]
    stored = [path.read_text() for path in (runs.top / "history").rglob("*.json")]
    assert len(stored) == 4
    assert "SECRET" not in "".join(stored)


def test_a_play_that_matches_no_host_is_pointed_out_but_not_one_outside_the_limit(runs):
    assert runs.first["warnings"] == runs.second["warnings"]
    assert runs.first["warnings"] == ['slip.yml: no host of the inventory matches the play "wbe"']


def test_the_run_changes_nothing(runs):
    assert (runs.top / "conf").read_text().startswith("port 2")


def test_the_last_verdicts_are_shown_without_a_run_and_outlive_a_limit(runs):
    status, text = drift(runs.top, "--last")
    assert (status, list(runs.second["hosts"])) == (1, ["here"])
    assert text.startswith("4 hosts: 1 drifted, 1 failed, 1 unreachable, 1 excused\n")


def test_a_mistyped_tag_is_refused_and_not_taken_for_a_clean_site(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("ANSIBLE_HOME", str(tmp_path / "ansible"))
    words = ["-i", "a,", "--tags", "basline", "--", "--connection=local"]
    assert main(["drift", "--site", str(tmp_path), "--history", str(tmp_path), *words]) == 2
    assert "no task has the tag basline; did you mean" in capsys.readouterr().err


def test_without_a_stored_run_nothing_is_known(tmp_path):
    assert main(["drift", "--last", "--history", str(tmp_path)]) == 3


def test_a_missing_playbook_is_bad_input(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("ANSIBLE_CONFIG", raising=False)
    (tmp_path / "ansible.cfg").write_text("[nacre]\ndrift_playbooks = lost.yml\n")
    assert main(["drift", "--site", str(tmp_path), "--history", str(tmp_path / "history")]) == 2
    assert "lost.yml: no such playbook" in capsys.readouterr().err


def test_an_option_that_ansible_lacks_gets_one_line_and_no_warning(tmp_path, monkeypatch, capsys):
    write_site(tmp_path)
    monkeypatch.delenv("PYTHONWARNINGS", raising=False)
    assert drift(tmp_path, "--", "--bogus")[0] == 2
    said = capsys.readouterr().err
    assert "unrecognized arguments: --bogus" in said
    assert "DSA" not in said
