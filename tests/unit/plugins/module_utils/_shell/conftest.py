"""An installation in a temporary directory, with a Slurm that keeps a queue but starts nothing."""

import json
import os
import shutil
import threading
from dataclasses import dataclass

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._managers.commands import CommandRunner, Reply
from ansible_collections.nacre.hpc.plugins.module_utils._resources.accounts import user_name
from ansible_collections.nacre.hpc.plugins.module_utils._shell import cli
from ansible_collections.nacre.hpc.plugins.module_utils._shell.session import Session
from ansible_collections.nacre.hpc.plugins.module_utils._shell.starts import Report


class Queue:
    def __init__(self):
        self.jobs = {}
        self.calls = []
        self.submissions = []
        self.reason = "Priority"
        #: By program: the reply that takes the place of the real one.
        self.replies = {}
        #: Whether a replaced sbatch has queued its job all the same.
        self.queues_anyway = False
        self._lock = threading.Lock()

    def run(self, program, arguments, _keep_variable):
        with self._lock:
            self.calls.append(program)
            if program in self.replies and not (program == "sbatch" and self.queues_anyway):
                return self.replies[program]
            return self.replies.get(program, Reply(0, getattr(self, program)(arguments), ""))

    def sbatch(self, arguments):
        self.submissions.append(arguments)
        number = str(len(self.submissions))
        self.jobs[number] = ["PENDING", self.reason, arguments[0].removeprefix("--job-name=")]
        return f"Submitted batch job {number}\n"

    def squeue(self, _arguments):
        rows = (f"{key}|{state}|{reason}|batch|{name}\n" for key, (state, reason, name) in self.jobs.items())
        return "JOBID|STATE|REASON|PARTITION|NAME\n" + "".join(rows)

    def sinfo(self, _arguments):
        return "batch*|up|2\n"

    def scancel(self, arguments):
        self.jobs[arguments[-1]][0] = "CANCELLED"
        return ""

    def live(self):
        return [number for number, row in self.jobs.items() if row[0] in ("PENDING", "RUNNING")]

    def go_down(self):
        timeout = Reply(1, "", "error: Socket timed out on send/recv operation")
        self.replies = dict.fromkeys(("sbatch", "squeue", "scancel"), timeout)


@dataclass
class Result:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


class Site:
    def __init__(self, root, capfd):
        self.root = root
        self.prefix = root / "prefix"
        self.home = root / "home" / user_name()
        self.queue = Queue()
        self._capfd = capfd
        for directory in ("etc", "registry/guests", "registry/images"):
            (self.prefix / directory).mkdir(parents=True)
        self.configure()

    def configure(self, **settings):
        base = {"version": 1, "guest_directory": f"{self.root}/home/{{user}}", "defaults": {"image": "base"}}
        (self.prefix / "etc/settings.json").write_text(json.dumps({**base, **settings}))

    @property
    def session(self):
        return Session(self.prefix)

    def raw_image(self, fill=b"x"):
        path = self.root / "image.raw"
        path.write_bytes(fill * 510 + b"\x55\xaa" + bytes(1 << 20))
        return path

    def hvsh(self, *argv):
        try:
            status = cli.main([str(word) for word in argv])
        except SystemExit as leaving:
            status = leaving.code
        return Result(status, *self._capfd.readouterr())

    def states(self):
        return {row["name"]: row["state"] for row in self.hvsh("list", "--json").json()}

    def start_of(self, name):
        return self.session.store.find_record(name).latest()

    def play_runner(self, name, state="running", lease_age=0, **report):
        """Do to the files and the queue what a job and its runners would."""
        start = self.start_of(name)
        self.queue.jobs[start.job_id().id][:2] = ["RUNNING", "None"]
        for guest in start.plan.guests:
            start.take_ticket(guest)
            start.write_report(guest, Report(state, node="n1", **report))
            lease = start.path / f"{guest.hostname}.lease"
            os.utime(lease, (lease.stat().st_mtime - lease_age,) * 2)
        return start

    def leftovers(self):
        paths = [*self.home.glob("guests/*"), *self.prefix.glob("registry/guests/*")]
        return [path.name for path in paths] + self.queue.live()


@pytest.fixture
def site(tmp_path, monkeypatch, capfd):
    if missing := [program for program in ("qemu-img", "ssh-keygen") if not shutil.which(program)]:
        pytest.skip(f"needs {' and '.join(missing)}")
    site = Site(tmp_path / "a b,'c' $(d)", capfd)
    monkeypatch.setenv("HVSH_PREFIX", str(site.prefix))
    monkeypatch.setattr(CommandRunner, "run", lambda _self, *arguments: site.queue.run(*arguments))
    images = site.session.library.site
    images.publish(images.take("base", site.raw_image()))
    return site
