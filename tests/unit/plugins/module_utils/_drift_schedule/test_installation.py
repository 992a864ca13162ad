import json
import os
import pwd
import shutil

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._drift_schedule.installation import Installation
from ansible_collections.nacre.hpc.plugins.module_utils._drift_schedule.settings import read_variables
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import BadInputError, RefusedError

VARIABLES = {
    "repository": "git@git.example.org:hpc/site.git",
    "branch": "main",
    "calendar": "*-*-* 05:30",
    "time_limit": "2h",
    "max_age": "27h",
    "keep": "90d",
    "repair_limit": 5,
    "repair_any_cause": False,
    "executable": "/opt/bin/nacre",
    "user": "drift",
    "history": "/var/lib/nacre",
    "metrics_directory": "/var/metrics",
}
SECRETS = {"webhook_url": "https://chat.example.org/hooks/s3cret", "smtp_user": "me", "smtp_password": "s3cret"}
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5"


class Host:
    def __init__(self, root):
        self.root, self.enabled, self.active = root, False, False
        for name in ("run/systemd/system", "etc/systemd/system", "opt/bin"):
            (root / name).mkdir(parents=True)
        (root / "opt/bin/nacre").touch()

    def run(self, program, verb, *words):
        if verb == "calendar" and words[-1] == "sometimes":
            raise RefusedError("Failed to parse calendar specification")
        if words == ("nacre-drift.timer",):
            self.enabled = {"enable": True, "disable": False}.get(verb, self.enabled)
            self.active = {"start": True, "stop": False}.get(verb, self.active)
        return f"UnitFileState={'enabled' * self.enabled}\nActiveState={'active' if self.active else 'inactive'}\n"

    def install(self, check_mode=False, own="", **variables):
        installation = Installation(self.root, self.run)
        return installation.install(*read_variables({**VARIABLES, **variables}), own, check_mode=check_mode)

    def files(self):
        return {str(path.relative_to(self.root)) for path in self.root.rglob("*") if path.is_file()}


@pytest.fixture
def host(tmp_path, monkeypatch):
    accounts = {"drift": pwd.struct_passwd(("drift", "", os.geteuid(), os.getegid(), "", "/", ""))}
    monkeypatch.setattr(pwd, "getpwnam", accounts.__getitem__)
    monkeypatch.setattr(shutil, "which", lambda name: name == "git" or os.path.exists(name))
    return Host(tmp_path)


def test_check_mode_foretells_the_installation_which_is_then_unchanged(host):
    planned = host.install(check_mode=True, **SECRETS)
    assert (host.files(), host.active) == ({"opt/bin/nacre"}, False)
    assert host.install(**SECRETS)["changes"] == planned["changes"]
    assert host.enabled and host.active
    assert not host.install(**SECRETS)["changed"]
    assert "nacre_drift_max_age_seconds 97200\n" in (host.root / "var/metrics/nacre_drift_deadline.prom").read_text()
    host.active = False
    assert host.install(check_mode=True, **SECRETS)["changes"] == ["start nacre-drift.timer"]


def test_secrets_are_in_one_private_file_and_in_no_result(host):
    results = [host.install(**SECRETS), host.install(**{**SECRETS, "smtp_password": "s3cret2"})]
    assert [name for name in host.files() if "s3cret" in (host.root / name).read_text()] == [
        "etc/nacre/drift-notify.json"
    ]
    assert (host.root / "etc/nacre/drift-notify.json").stat().st_mode & 0o777 == 0o600
    results.append(host.install())
    assert "etc/nacre/drift-notify.json" not in host.files()
    assert all(result["changed"] for result in results)
    assert "s3cret" not in json.dumps(results) + repr(read_variables({**VARIABLES, **SECRETS}))


def test_metrics_leave_a_directory_that_is_no_longer_used(host):
    host.install()
    (host.root / "var/metrics/nacre_drift.prom").touch()
    (host.root / "var/metrics/apt.prom").touch()
    host.install(metrics_directory="")
    assert [name for name in host.files() if name.endswith(".prom")] == ["var/metrics/apt.prom"]


def test_removal_leaves_only_the_history(host):
    host.install(**SECRETS)
    (host.root / "var/lib/nacre/history.json").touch()
    assert Installation(host.root, host.run).remove(check_mode=False)["changed"]
    assert (host.files(), host.enabled, host.active) == ({"opt/bin/nacre", "var/lib/nacre/history.json"}, False, False)
    assert not Installation(host.root, host.run).remove(check_mode=False)["changed"]


def test_the_timer_runs_the_systems_nacre_or_else_the_one_beside_ansible(host):
    service = host.root / "etc/systemd/system/nacre-drift.service"
    host.install(executable=None, own="/opt/bin/nacre")
    assert "ExecStart=/opt/bin/nacre " in service.read_text()
    (host.root / "usr/bin").mkdir(parents=True)
    (host.root / "usr/bin/nacre").touch()
    host.install(executable=None, own="/opt/bin/nacre")
    assert "ExecStart=/usr/bin/nacre " in service.read_text()


def test_a_nacre_whose_path_a_unit_file_would_misread_is_not_taken(host):
    (host.root / "opt/bin").rename(host.root / "opt/100% mine")
    with pytest.raises(RefusedError, match="set drift_schedule_executable"):
        host.install(executable=None, own="/opt/100% mine/nacre")


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"executable": "/opt/nacre"}, "there is no /opt/nacre"),
        ({"user": "nemo"}, "no user"),
        ({"signers": KEY}, "keygen"),
    ],
)
def test_what_the_host_lacks_is_refused_but_only_a_warning_in_check_mode(host, variables, said):
    assert said in host.install(check_mode=True, **variables)["warnings"][0]
    with pytest.raises(RefusedError, match=said):
        host.install(**variables)
    assert host.files() == {"opt/bin/nacre"}


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"repository": None}, "repository: expected the site repository's URL"),
        ({"repository": "site.git"}, "absolute path"),
        ({"repository": "https://s3cret@git.example.org/site"}, "credential helper"),
        ({"repository": "ssh://me:s3cret@git.example.org/site"}, "credential helper"),
        ({"branch": ""}, "either drift_schedule_branch or"),
        ({"tag": "v1"}, "either drift_schedule_branch or"),
        ({"branch": None, "tag": "v1"}, "needs drift_schedule_signers"),
        ({"branch": None, "tag": 1.10}, "quotes"),
        ({"branch": "--all"}, "the name of a branch"),
        ({"signers": ["-----BEGIN OPENSSH PRIVATE KEY-----\ns3cret"]}, "signers.0: expected one public key"),
        ({"directory": "../x"}, "within the repository"),
        ({"calendar": "daily\nUnit=other.service"}, "calendar: expected one line"),
        ({"calendar": "sometimes"}, "calendar: Failed to parse"),
        ({"keep": 90}, "keep: expected a duration"),
        ({"repair_limit": 0}, "repair_limit: expected 1 to"),
        ({"webhook_url": "chat.example.org/s3cret"}, "webhook_url: expected a URL"),
        ({"webhook_url": "https://example.org:s3cret/"}, "webhook_url: expected a URL"),
        ({"smtp_host": "smtp://me:s3cret@example.org"}, "smtp_host: expected HOST"),
        ({"smtp_password": "s3cret"}, "smtp_user: missing"),
        ({**SECRETS, "smtp_password": ["s3cret"]}, "smtp_password: expected one line"),
        ({**SECRETS, "smtp_host": "mail.example.org", "smtp_tls": "none"}, "unencrypted"),
        ({"mail_to": ["admins"]}, "mail_to: expected a plain mail address"),
    ],
)
def test_a_bad_variable_is_named_and_no_secret_repeated(host, variables, said):
    with pytest.raises(BadInputError, match=said) as raised:
        host.install(**variables)
    assert "s3cret" not in str(raised.value)
    assert host.files() == {"opt/bin/nacre"}


def test_variables_are_taken_as_people_type_them():
    typed = {"signers": f"me@example.org {KEY} laptop\r\n", "repair": "baseline, node_check", "repair_limit": "3"}
    mail = {"mail_to": "a@example.org; b@example.org", "smtp_host": " mail.example.org:465 "}
    settings, channels = read_variables({**VARIABLES, **typed, **mail})
    assert (settings.signers, settings.repair, settings.repair_limit) == ([KEY], ["baseline", "node_check"], 3)
    assert channels.mail_to == ["a@example.org", "b@example.org"]
    assert (channels.server, channels.tls) == (("mail.example.org", 465), "implicit")
