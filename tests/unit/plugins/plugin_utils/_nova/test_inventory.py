import dataclasses
from types import SimpleNamespace

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import UnknownError
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova import inventory
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova.gateway import Gateway
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova.inventory import GIB, Survey
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova.messages import Capacity, Node, Queue, Server
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova.trial import try_out

NODES = [Node("a", True, 16, 8 * GIB, 16, GIB), Node("b", True, 8, 4 * GIB, 0, 0), Node("c", False, 64, GIB, 0, 0)]
QUEUE = Queue("batch", True, True, NODES, None, 16, 7 * GIB, 0, 3, 12)


def cluster_with(queue):
    return SimpleNamespace(capacity=lambda servers=(): Capacity([queue], 100 * GIB, 60 * GIB))


def silence(servers=()):
    raise UnknownError("no route")


@pytest.fixture
def free(tmp_path):
    def free(queue):
        survey = Survey(tmp_path / "capacity.json", ["alice"], lambda user: cluster_with(queue))
        survey.refresh([Server("x", "running", disk_use=10 * GIB)])
        inventories = survey.inventories("batch")
        assert all(each["total"] >= 1 and each["max_unit"] >= 1 for each in inventories.values())
        return {kind: (each["total"] - each["reserved"], each["max_unit"]) for kind, each in inventories.items()}

    return free


def test_a_queue_offers_its_nodes_that_are_up_even_if_native_jobs_fill_them(free):
    assert free(QUEUE) == {"VCPU": (24, 16), "MEMORY_MB": (12288, 7168), "DISK_GB": (70, 100)}


@pytest.mark.parametrize("change", [{"open": False}, {"nodes": NODES[2:], "largest_cores": 0}, {"name": "renamed"}])
def test_a_queue_that_can_run_nothing_offers_no_core(free, change):
    assert free(dataclasses.replace(QUEUE, **change))["VCPU"][0] == 0


def test_memory_that_the_batch_system_does_not_count_goes_by_cores(free):
    assert free(dataclasses.replace(QUEUE, largest_memory=None))["MEMORY_MB"] == (24 * 4096, 16 * 4096)


def test_an_outage_keeps_the_last_capacity_and_another_account_is_tried(monkeypatch, tmp_path):
    monkeypatch.setattr(inventory, "_RECENT", 0)
    clusters = {"alice": SimpleNamespace(capacity=silence), "bob": cluster_with(QUEUE)}
    survey = Survey(tmp_path / "capacity.json", ["alice", "bob"], clusters.get)
    with pytest.raises(UnknownError):
        survey.refresh([])
    with pytest.raises(UnknownError, match="has never answered"):
        survey.inventories("batch")
    survey.refresh([])
    survey = Survey(tmp_path / "capacity.json", ["alice"], clusters.get)
    with pytest.raises(UnknownError):
        survey.refresh([])
    assert survey.inventories("batch")["VCPU"]["total"] == 24


def test_the_trial_names_a_misspelt_queue_and_only_warns_of_one_account():
    gateway = Gateway("lab", "submit", 22, "", "", ["bacth"], {"1": {"user": "alice"}, "2": {"user": "bob"}}, 60, 30)
    silent = SimpleNamespace(capacity=silence)
    assert try_out(gateway, {"alice": silent, "bob": cluster_with(QUEUE)}.get) == {
        "errors": ["submit offers hvsh no queue bacth; did you mean 'batch'?"],
        "warnings": ["alice@submit: no route"],
    }
    assert len(try_out(gateway, lambda user: silent)["errors"]) == 2


@pytest.mark.parametrize(("free_gib", "offered"), [(2**33 - 5, 2**31 - 1), (500, 500)])
def test_no_figure_is_above_what_placement_accepts(tmp_path, free_gib, offered):
    queue = dataclasses.replace(QUEUE, nodes=[Node("a", True, 16, 2**22 * GIB, 0, 0)])
    cluster = SimpleNamespace(capacity=lambda servers: Capacity([queue], 2**33 * GIB, free_gib * GIB))
    survey = Survey(tmp_path / "capacity.json", ["alice"], lambda user: cluster)
    survey.refresh([])
    inventories = survey.inventories("batch")
    assert max(figure for each in inventories.values() for figure in each.values()) == 2**31 - 1
    assert inventories["MEMORY_MB"]["total"] == 2**31 - 1
    assert inventories["DISK_GB"]["total"] - inventories["DISK_GB"]["reserved"] == offered
