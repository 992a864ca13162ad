import errno
import fcntl
import json
import re

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._flows.floors import Floors
from ansible_collections.nacre.hpc.plugins.module_utils._flows.limits import Limits
from ansible_collections.nacre.hpc.plugins.module_utils._flows.main import main
from ansible_collections.nacre.hpc.plugins.module_utils._flows.sampling import Reading
from ansible_collections.nacre.hpc.plugins.module_utils._flows.service import Service
from ansible_collections.nacre.hpc.plugins.module_utils._flows.settings import Settings, load_settings
from ansible_collections.nacre.hpc.plugins.module_utils._flows.switch import Counters, Port, Traffic
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import UnknownError

PORTS = [Port(name, "br-int", n, external_ids={"iface-id": str(n)}) for n, name in enumerate(("bulk", 'fl"ood'), 1)]
FLOOD = PORTS[1].name


class Bucket:
    def __init__(self, buckets, device):
        self.buckets, self.device, self.dropped = buckets, device, 0
        buckets[device] = self

    def is_attached(self):
        return self.buckets.get(self.device) is self

    def set(self, rate, until):
        self.rate, self.until = rate, until

    def close(self):
        self.buckets.pop(self.device, None)


class Switch:
    """Overloaded for ever. Its clock moves a second with each reading."""

    def __init__(self):
        self.now, self.buckets, self.taken, self.down, self.process = 0, {}, set(), False, "one"

    def read(self, _run):
        self.now += 1
        if self.down:
            raise UnknownError("ovs-vsctl failed")
        packets = 30_000 * self.now
        ports = {port.name: Traffic(packets, packets, 0, packets * size, 0) for port, size in zip(PORTS, (1514, 64))}
        return Reading(self.now, PORTS, Counters(ports, 0, None), {self.process: self.now})

    def attach(self, device):
        if device in self.buckets or device in self.taken:
            raise OSError(errno.EBUSY, "Device or resource busy")
        return Bucket(self.buckets, device)

    @property
    def limits(self):
        return {device: bucket.rate for device, bucket in self.buckets.items() if bucket.until > self.now}


@pytest.fixture
def switch():
    return Switch()


@pytest.fixture
def start(switch, tmp_path):
    def start(**settings):
        floors, status = Floors({}, tmp_path / "floors"), tmp_path / "status.json"
        service = Service(Settings(**settings), floors, status, None, Limits(switch.attach), switch.read)

        def run(seconds):
            for _ in range(seconds):
                service.step()
            return switch.limits

        return run

    return start


def test_a_limit_is_renewed_in_time_and_logged_once(start, capsys):
    run = start()
    limits = run(3)
    assert [*limits] == [FLOOD]
    assert all(run(1) == limits for _ in range(20))
    assert re.fullmatch(r'fl"ood: limited to [0-9.]+ Mb/s\n', capsys.readouterr().err)


def test_limits_lapse_while_the_switch_cannot_be_read_and_then_return(start, switch, capsys):
    run = start()
    limits = run(3)
    switch.down = True
    assert run(6) == {}
    switch.down = False
    assert run(1) == limits
    assert capsys.readouterr().err.count("ovs-vsctl failed") == 1


@pytest.mark.parametrize("process", ["one", "another"])
def test_limits_return_when_the_device_is_made_again(start, switch, process):
    run = start()
    limits = run(3)
    switch.buckets.clear()
    switch.process = process
    assert run(4) == limits


def test_a_port_with_another_program_is_reported_and_limited_once_that_goes(start, switch, tmp_path, capsys):
    run, switch.taken = start(), {FLOOD}
    assert run(6) == {}
    assert re.fullmatch(r'fl"ood cannot be limited: .*another XDP program\n', capsys.readouterr().err)
    assert [flow["limit"] for flow in json.loads((tmp_path / "status.json").read_text())["flows"]] == [None, None]
    switch.taken = set()
    assert [*run(1)] == [FLOOD]


def test_the_count_of_drops_outlasts_a_limit(switch):
    limits = Limits(switch.attach)
    limits.apply(dict.fromkeys(PORTS, 10**6), 1)
    switch.buckets["bulk"].dropped, switch.buckets[FLOOD].dropped = 3, 4
    limits.apply({PORTS[0]: 10**6}, 1)
    assert (limits.dropped, switch.limits) == (7, {"bulk": 10**6})


def test_observing_reports_limits_and_sets_none(start, switch, tmp_path):
    start(observe_only=True, metrics_file=str(tmp_path / "flows.prom"))(5)
    assert switch.buckets == {}
    metrics = (tmp_path / "flows.prom").read_text()
    assert "\nnacre_flows_observe_only 1\n" in metrics
    assert re.findall(r"^nacre_flows_limit_bits_per_second(\S+) \d+$", metrics, re.M) == [r'{port="fl\"ood"}']


def test_metrics_that_cannot_be_written_do_not_stop_the_limits(start, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert start(metrics_file=str(tmp_path / "file/flows.prom"))(12)
    assert capsys.readouterr().err.count(str(tmp_path / "file")) == 1


@pytest.mark.parametrize("damage", ["{", '{"version": 1}', '{"version": 1, "floors": {"2": "fast"}}'])
def test_a_promise_holds_while_its_file_is_damaged_and_ends_with_it(start, tmp_path, capsys, damage):
    path, run = tmp_path / "floors/cluster.json", start()
    path.parent.mkdir()
    path.write_text('{"version": 1, "floors": {"2": "11 Mb/s"}}')
    assert run(3) == {FLOOD: 11_000_000}
    path.write_text(damage)
    assert run(3) == {FLOOD: 11_000_000}
    assert capsys.readouterr().err.count(str(path)) == 1
    path.unlink()
    assert run(1)[FLOOD] < 11_000_000


def test_status_shows_a_fresh_sample_only(start, tmp_path, capsys, monkeypatch):
    assert main(["status"], tmp_path) == 3
    monkeypatch.setattr("time.time", lambda: 1000)
    start()(3)
    assert main(["status", "--json"], tmp_path) == 0
    flows = json.loads(capsys.readouterr().out)["flows"]
    assert [(flow["port"], flow["limit"] is None) for flow in flows] == [("bulk", True), ('fl"ood', False)]
    assert main(["status"], tmp_path) == 0
    assert capsys.readouterr().out.startswith("Overloaded: link 0%, cpu 100%, drops 0%\nPORT")
    monkeypatch.setattr("time.time", lambda: 1060)
    assert main(["status"], tmp_path) == 3
    assert "60 s old" in capsys.readouterr().err


def test_a_second_service_is_refused(tmp_path, capsys):
    (tmp_path / "settings").write_text('{"version": 1}')
    with (tmp_path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert main(["run", "--settings", str(tmp_path / "settings")], tmp_path) == 1
    assert "the service is running" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"version": 1, "treshold": 80}', "did you mean 'threshold'"),
        ('{"version": 1, "threshold": 0.85}', "threshold: expected a whole number"),
        ('{"version": 1, "floors": {"tap1": 5}}', "floors.tap1: expected 1 kb/s to"),
        ('{"version": 2}', "needs a newer one"),
        ("[]", "expected a JSON object"),
    ],
)
def test_bad_settings_are_named(tmp_path, capsys, text, complaint):
    (tmp_path / "settings").write_text(text)
    assert main(["run", "--settings", str(tmp_path / "settings")], tmp_path) == 2
    assert complaint in capsys.readouterr().err


def test_settings_are_read_as_people_save_them(tmp_path):
    (tmp_path / "settings").write_bytes(b'\xef\xbb\xbf{"version": 1,\r\n"Link-Rate": " 25 Gbit/s", "uplinks": "eth1"}')
    assert load_settings(tmp_path / "settings") == Settings(link_rate=25 * 10**9, uplinks=["eth1"])


@pytest.mark.parametrize("number", [errno.EPERM, errno.EACCES])
def test_a_refusal_by_the_kernel_or_its_verifier_names_the_capabilities(number):
    def attach(_device):
        raise OSError(number, "refused")

    limits = Limits(attach)
    (problem,) = limits.apply({PORTS[0]: 10**6}, until=1)
    assert "CAP_PERFMON" in problem
    assert limits.in_force == {}
