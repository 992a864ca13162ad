"""Files as each release wrote them stay readable. Never edit a sample: give a new version a directory of its own."""

import json
import re
import runpy
import shutil
import tempfile
from dataclasses import asdict
from datetime import date
from pathlib import Path
from unittest import mock

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._batch_jobs.steps import _use_key
from ansible_collections.nacre.hpc.plugins.module_utils._compute_role.identity import pinned_identity
from ansible_collections.nacre.hpc.plugins.module_utils._drift_schedule import settings as drift_schedule
from ansible_collections.nacre.hpc.plugins.module_utils._flows import main as flow_control
from ansible_collections.nacre.hpc.plugins.module_utils._flows import settings as flows
from ansible_collections.nacre.hpc.plugins.module_utils._flows.floors import Floors
from ansible_collections.nacre.hpc.plugins.module_utils._host.machine import Machine
from ansible_collections.nacre.hpc.plugins.module_utils._installation.layout import Layout
from ansible_collections.nacre.hpc.plugins.module_utils._maintenance.host import Host
from ansible_collections.nacre.hpc.plugins.module_utils._managers.interface import JobState
from ansible_collections.nacre.hpc.plugins.module_utils._netboot import service as netboot
from ansible_collections.nacre.hpc.plugins.module_utils._netboot.marks import Marks
from ansible_collections.nacre.hpc.plugins.module_utils._netboot.orders import find_machine
from ansible_collections.nacre.hpc.plugins.module_utils._node_check import memory as node_memory
from ansible_collections.nacre.hpc.plugins.module_utils._node_check import settings as node_check
from ansible_collections.nacre.hpc.plugins.module_utils._resources.documents import load, read_document
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import BadInputError, NacreError
from ansible_collections.nacre.hpc.plugins.module_utils._shell.described import load_described
from ansible_collections.nacre.hpc.plugins.module_utils._shell.images import ImageStore
from ansible_collections.nacre.hpc.plugins.module_utils._shell.layer_files import read_layer
from ansible_collections.nacre.hpc.plugins.module_utils._shell.memories import Memory
from ansible_collections.nacre.hpc.plugins.module_utils._shell.records import Record
from ansible_collections.nacre.hpc.plugins.module_utils._shell.registry import Registry
from ansible_collections.nacre.hpc.plugins.module_utils._shell.runner.arrival import Arrival
from ansible_collections.nacre.hpc.plugins.module_utils._shell.settings import Settings, load_settings
from ansible_collections.nacre.hpc.plugins.module_utils._shell.starts import Start
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift import notifying, repair
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift.acknowledgements import read_acknowledgements
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift.causes import Wishes
from ansible_collections.nacre.hpc.plugins.plugin_utils._drift.model import last_run
from ansible_collections.nacre.hpc.plugins.plugin_utils._forecast.stored import save, site_forecaster
from ansible_collections.nacre.hpc.plugins.plugin_utils._history import History, Holder
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs.store import recorded_jobs
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova import fleet, gateway, inventory, ports, stored
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova.scheduling import MOVE_KEY, Policy, Route
from ansible_collections.nacre.hpc.plugins.plugin_utils._placement.replicas.reading import read_listing
from ansible_collections.nacre.hpc.plugins.plugin_utils._placement.request_reading import Typed, read_request
from ansible_collections.nacre.hpc.plugins.plugin_utils._placement.state_files import _survey, read_state
from ansible_collections.nacre.hpc.plugins.plugin_utils._report.usage import read_samples
from ansible_collections.nacre.hpc.plugins.plugin_utils._site import export_directory, loading
from ansible_collections.nacre.hpc.plugins.plugin_utils._submission.definition import read_definition
from ansible_collections.nacre.hpc.plugins.plugin_utils._submission.tickets import Tickets

SAMPLES = Path(__file__).parent / "samples/1"
METRICS = Path(__file__).parents[3] / "roles/monitoring/templates/nacre_metrics.py"
NOW = 1_790_000_000
JOB = "nacre-count-0123456789ab"
GIB = 1 << 30


def history(root):
    return History.find(root / "history")


def written_again(write):
    with tempfile.TemporaryDirectory() as directory:
        write(History(Path(directory)))
        (path,) = Path(directory).glob("*/*.json")
        return read_document(path)


def model(root, _path):
    shutil.rmtree(root / "history/jobs")  # or it would go on learning
    forecaster = site_forecaster(history(root))
    return written_again(lambda other: save(other, forecaster))


def holder(root, path):
    history(root).holder()  # gives none, since the process is gone
    return asdict(load(Holder, path))


def ticket_end(root, _path):
    tickets = Tickets(history(root), "alice")
    return asdict(tickets.end_of(tickets.get(JOB)))


def saved_memory(path):
    record = Record(path.parent)
    return Memory(record, record.latest().plan.guests[0])


def report(_root, path):
    start = Start(path.parent)
    return asdict(start.report(next(guest for guest in start.plan.guests if guest.hostname == path.stem)))


def placement(root, _path):
    described = load_described(root / "prefix")
    return {"rules": described.rules.to_json(), "kinds": described.kinds, "clusters": described.clusters}


def image(_root, path):
    found = ImageStore(path.parent).find("base")  # its path follows the prefix, wherever that is now
    return asdict(found) | {"path": found.path.replace(str(path.parents[1]), "/opt/hvsh")}


def identity(root, _path):
    (root / "hosts/etc/machine-id").write_text("0" * 32)
    return asdict(pinned_identity(Machine(root / "hosts")))


def floors(_root, path):
    promised, problems = Floors({}, path.parent).read()
    if problems:
        raise BadInputError(problems[0])
    return {"floors": promised}


def scheduling(_root, path):
    document = json.loads(path.read_bytes())
    return Policy.from_json(document).to_json() | {"weight": document["weight"]}


def site(root):
    return loading.load(root / "typed/description")


def state(root, path):
    read_state(path, site(root))
    return asdict(_survey(json.loads(path.read_bytes())))


def hardware(_root, path):
    arrival = mock.Mock(saved=None, _together=lambda step: step())
    arrival._runner.start, arrival._runner.guest.hostname = Start(path.parent), "web-head"
    Arrival._take_delivery(arrival)
    return {"guests": {"web-head": asdict(*arrival._prepare.call_args.args)}}


def boot_service(_root, path):
    server = mock.Mock()
    with (
        mock.patch.object(netboot.places, "SERVICE_FILE", path),
        mock.patch.multiple(
            netboot, Server=server, Marks=mock.Mock(), _tell_systemd=mock.Mock(), threading=mock.Mock()
        ),
    ):
        netboot.main()
    ((address, port),) = (call.args[0] for call in server.call_args_list)
    return {"addresses": [address], "port": port}


def flow_status(path, age=0, *, as_json=True):
    with mock.patch.object(flow_control, "time", mock.Mock(time=lambda: NOW + age)):
        return flow_control._status(path, as_json=as_json)


def verdict_metrics(path):
    lines = runpy.run_path(str(METRICS))["node_check_metrics"](path)
    return [line for line in lines if not line.startswith("#") and not line.endswith(" 0.0")]


#: What is read holds every key and value of the file.
WRITTEN = {
    "export/.nacre-export.json": lambda _, path: {"files": sorted(export_directory._listed(path.parent))},
    "guest-directory/guests/web/record.json": lambda _, path: asdict(Record(path.parent).identity),
    "guest-directory/guests/web/web-head.memory": lambda _, path: asdict(saved_memory(path).saved()),
    "guest-directory/guests/web/starts/1/hardware.json": hardware,
    "guest-directory/guests/web/starts/1/job.json": lambda _, path: asdict(Start(path.parent).job_id()),
    "guest-directory/guests/web/starts/1/plan.json": lambda _, path: asdict(Start(path.parent).plan),
    "guest-directory/guests/web/starts/1/web-head.report": report,
    "guest-directory/guests/web/starts/1/web-worker.report": report,
    "history/drift/repairs.json": lambda root, _: {"attempts": repair._attempts(history(root))},
    "history/drift/runs/*.json": lambda root, _: last_run(history(root)).to_json(),
    "history/drift/told/mail.json": lambda _, path: asdict(notifying._recall(path)),
    "history/drift/wanted.json": lambda root, _: written_again(Wishes.read(history(root)).write),
    "history/forecast/model.json": model,
    "history/history.json": lambda root, _: asdict(history(root)),
    "history/holder.json": holder,
    "history/jobs/*/*.json": lambda root, _: recorded_jobs(history(root)).jobs[0]._asdict(),
    "history/submissions/alice/*.json": lambda root, _: asdict(Tickets(history(root), "alice").get(JOB)),
    "history/submissions/alice/ended/*.json": ticket_end,
    "history/usage.json": lambda root, _: {"samples": read_samples(history(root), NOW)},
    "hosts/drift-notify.json": lambda _, path: asdict(notifying.read_channels_file(path)),
    "hosts/drift-schedule.json": lambda _, path: asdict(load(drift_schedule.Settings, path)),
    "hosts/etc/nacre/openstack-compute.json": identity,
    "hosts/flow-control.floors/web.json": floors,
    "hosts/flow-control.json": lambda _, path: asdict(flows.load_settings(path)),
    "hosts/job-key.json": lambda _, path: {"holder": _use_key(path, "a rival")},
    "hosts/netboot/192.0.2.11.json": lambda _, path: asdict(Marks(path.parent).read(path.stem)),
    "hosts/netboot/machines.json": lambda _, path: {"machines": {"gaia-1": asdict(find_machine(path, "gaia-1", ()))}},
    "hosts/netboot/service.json": boot_service,
    "hosts/node-check.json": lambda _, path: asdict(load(node_check.Settings, path)),
    "hosts/node-check/memory.json": lambda _, path: asdict(node_memory.Store(path.parent).recall()),
    "hosts/var/lib/nacre/maintenance/*": lambda root, path: asdict(Host(Machine(root / "hosts"), path.stem)._record()),
    "nova/capacity.json": lambda _, path: asdict(stored.load(inventory._Reading, path)),
    "nova/nacre-scheduling.json": scheduling,
    "nova/port.json": lambda _, path: asdict(stored.load(ports.Port, path)),
    "nova/server.json": lambda _, path: asdict(stored.load(fleet.Note, path)),
    "nova/settings.json": lambda _, path: asdict(stored.load(gateway.Gateway, path)),
    "prefix/etc/installation.json": lambda root, _: asdict(Layout(root / "prefix").read_manifest()),
    "prefix/etc/placement.json": placement,
    "prefix/images/base.json": image,
    "prefix/registry/guests/*": lambda _, path: asdict(Registry(path.parents[1]).claims(complete=True)[0][1]),
    "typed/state.json": state,
}


def shell_settings(root, _path):
    settings = load_settings(root / "prefix")
    return settings.batch_system, settings.batch_timeout, settings.defaults, settings.templates


def acknowledged(_root, path):
    (entry,) = read_acknowledgements(path)
    return entry.wanted, len(entry.nodes), entry.acknowledgement.until


def blocks(_root, path):
    listing = read_listing(path)
    return listing.sizes["part-1"], listing.holders["part-1"]


def description(root, _path):
    node = site(root).node("gaia-1").document
    return node["main_memory"]["ram_size"], node["network_adapters"][0]["rate"], node["power"]["peak"]


def job(root, path):
    read = read_definition(path, site(root), NOW)
    return read.name, read.command, read.cores, read.memory, read.walltime, read.env, read.request.data


def request(root, path):
    (read,) = read_request(Typed(structured=path), site(root), NOW).alternatives
    return read.walltime, {guest.name: guest.demand.cores for guest in read.guests}, read.links[0].bandwidth


def guests(_root, path):
    layer = read_layer(path)
    return layer["walltime"], layer["groups"]["worker"]


#: Their readers refuse unknown keys, so what remains to check is the meaning.
TYPED = {
    "prefix/etc/settings.json": (
        shell_settings,
        ("slurm", 45, {"image": "base", "walltime": 7200}, {"small": {"cores": 1, "memory": GIB}}),
    ),
    "typed/acknowledged.yml": (acknowledged, ({"subject": "package rsync"}, 5, date(2035, 6, 30))),
    "typed/blocks.yml": (blocks, (8 * GIB, ("gaia-1", "gaia-2", "gaia-3"))),
    "typed/description/centre.yml": (description, (128 * GIB, 10**10, 480)),
    "typed/guests.yml": (guests, (14400, {"count": 1, "cores": 4, "memory": 4 * GIB})),
    "typed/job.yml": (job, ("count", ("seq", "3"), 4, 8 * GIB, 7200, {"A": "b"}, ("genomes",))),
    "typed/notify.yml": (lambda _, path: notifying.read_channels_file(path).server, ("mail.example.org", 25)),
    "typed/request.yml": (request, (7200, {"w1": 20, "w2": 20}, 2 * 10**9)),
}
READERS = WRITTEN | {name: read for name, (read, _) in TYPED.items()}


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "samples")


def raise_version(path):
    text = path.read_text()
    if path.suffix == ".yml":
        path.write_text(re.sub("(?m)^version: 1$", "version: 2", text))
    else:
        path.write_text(json.dumps(json.loads(text) | {"version": 2}))


def lost(stored, read, place=""):
    """Yield the places of what was not read. A later release may add keys."""
    if isinstance(stored, dict) and isinstance(read, dict):
        for key, value in stored.items():
            yield from lost(value, read[key], f"{place}/{key}") if key in read else [f"{place}/{key}"]
    elif isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        for index, value in enumerate(stored):
            yield from lost(value, read[index], f"{place}/{index}")
    elif stored != read:
        yield place


@pytest.mark.parametrize("name", WRITTEN)
def test_a_stored_file_is_read_whole(name, root):
    (path,) = root.glob(name)
    document = json.loads(path.read_bytes())
    assert document.pop("version") == 1
    assert list(lost(document, json.loads(json.dumps(WRITTEN[name](root, path), default=str)))) == []


@pytest.mark.parametrize("name", TYPED)
def test_a_typed_file_keeps_its_meaning(name, root):
    read, meaning = TYPED[name]
    assert read(root, root / name) == meaning


@pytest.mark.parametrize("name", READERS)
def test_a_newer_version_is_refused(name, root):
    (path,) = root.glob(name)
    raise_version(path)
    with pytest.raises(NacreError, match=r"newer|(this release|this one) reads"):
        READERS[name](root, path)


def test_a_newer_model_is_not_called_damaged(root):
    path = root / "history/forecast/model.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"model": 2, "parameters": []}))
    with pytest.raises(NacreError, match=r"model\.json holds model 2, and this release reads up to 1\. Run `nacre"):
        site_forecaster(history(root))


def test_memory_that_a_later_release_saved_is_kept(root):
    path = root / "guest-directory/guests/web/web-head.memory"
    raise_version(path)
    saved_memory(path).release()
    assert path.exists()
    path.write_text("{")
    saved_memory(path).release()
    assert not path.exists()


def test_a_job_without_a_batch_system_is_read_and_a_newer_one_is_unknown(root):
    directory = root / "guest-directory/direct"
    manager = Settings(batch_system="direct", batch_options={"job_directory": str(directory)}).manager()
    (directory / "1/ended").touch()
    assert [(each.name, each.state) for each in manager.jobs()] == [("hvsh-web", JobState.ENDED)]
    raise_version(directory / "1/job.json")
    assert [each.state for each in manager.jobs()] == [JobState.UNKNOWN]


def test_a_route_is_read_and_a_newer_one_counts_as_none():
    text = (SAMPLES / "nova/route.json").read_text()
    assert list(Route.of({MOVE_KEY: text})) == json.loads(text)[1:]
    assert Route.of({MOVE_KEY: text.replace("[1,", "[2,")}) is None


def test_a_verdict_reaches_the_metrics_and_a_newer_one_is_unknown(root):
    path = root / "hosts/node-check/verdict.json"
    status, checked = "nacre_node_check_status", "nacre_node_check_timestamp_seconds"
    assert verdict_metrics(path) == [f'{status}{{status="mismatch"}} 1.0', f"{checked} 1798620731"]
    raise_version(path)
    assert verdict_metrics(path) == [f'{status}{{status="unknown"}} 1.0', f"{checked} 0"]


def test_flow_controls_status_is_shown_while_it_is_valid_and_a_newer_one_is_refused(root):
    path = root / "hosts/flow-control/status.json"
    stored = json.loads(path.read_bytes())
    valid_for = stored.pop("valid_for")
    assert list(lost(stored, json.loads(flow_status(path, valid_for)))) == []
    headline, _, *rows = flow_status(path, as_json=False).splitlines()
    assert re.match("Overloaded: .*observing only", headline)
    assert [row.split() for row in rows] == [
        ["tap1", "363.36", "30000", "0.037", "36.17", "-"],
        ["tap2", "15.36", "30000", "0.004", "2.95", "2.95"],
    ]
    with pytest.raises(NacreError, match="s old"):
        flow_status(path, valid_for + 1)
    raise_version(path)
    with pytest.raises(NacreError, match="newer"):
        flow_status(path)


def test_every_sample_is_opened():
    others = (
        "guest-directory/direct/1/job.json",
        "hosts/flow-control/status.json",
        "hosts/node-check/verdict.json",
        "nova/route.json",
        "typed/jobs.swf",
    )
    opened = {path for name in (*READERS, *others) for path in SAMPLES.glob(name)}
    assert opened == {path for path in SAMPLES.rglob("*") if path.is_file()}
