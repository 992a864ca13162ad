import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.documents import DamagedError
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import UnknownError
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova.calls import NoSuchServerError
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova.fleet import Fleet, Note, describe
from ansible_collections.nacre.hpc.plugins.plugin_utils._nova.messages import Order, Server

NOTE = Note("alice", "lab-batch")


class FakeCluster:
    def __init__(self):
        self.states, self.images, self.listings = {}, {}, 0
        self.reachable, self.replies = True, True
        self.while_listing = None

    def _ask(self):
        if not self.reachable:
            raise UnknownError("no route")

    def create(self, order, config_drive, wait):
        self._ask()
        self.states.setdefault(order.id, "running")
        self.images.setdefault(order.id, order.image)
        if not self.replies:
            raise UnknownError("the reply was lost")
        return Server(order.id, self.states[order.id])

    def start(self, server, wait):
        self._ask()
        self.states[server] = "running"
        return Server(server, "running")

    def stop(self, server, timeout):
        self._ask()
        self.states[server] = "stopped"

    def remove(self, server):
        self._ask()
        self.states.pop(server, None)
        self.images.pop(server, None)

    def servers(self):
        self._ask()
        self.listings += 1
        found = [Server(*each) for each in self.states.items()]
        if self.while_listing:
            self.while_listing()
        return found


@pytest.fixture
def cluster():
    return FakeCluster()


@pytest.fixture
def restarted(tmp_path, cluster):
    return lambda: Fleet(tmp_path, lambda user: cluster)


@pytest.fixture
def fleet(restarted):
    fleet = restarted()
    create(fleet)
    return fleet


def create(fleet, server="one", image="old"):
    return fleet.create(NOTE, Order(server, image, 1, 1), b"", 0)


def test_a_deletion_during_an_outage_is_finished_later_even_after_a_restart(fleet, cluster, restarted):
    cluster.reachable = False
    fleet.remove("one")
    assert fleet.notes() == {} and "one" in cluster.states
    cluster.reachable = True
    restarted().poll(30)
    assert cluster.states == {} and restarted().sightings() == []


def test_a_server_whose_creation_got_no_reply_can_still_be_removed(cluster, restarted):
    cluster.replies = False
    with pytest.raises(UnknownError):
        create(restarted())
    restarted().remove("one")
    assert cluster.states == {}


def test_a_server_that_returns_does_not_get_its_old_disk(fleet, cluster):
    cluster.reachable = False
    fleet.remove("one")
    with pytest.raises(UnknownError):
        create(fleet, image="new")
    cluster.reachable = True
    create(fleet, image="new")
    fleet.poll(0)
    assert cluster.images == {"one": "new"}


@pytest.mark.parametrize("fault", ["unreachable", "no record"])
def test_silence_and_absence_are_unknown_and_not_stopped(fleet, cluster, fault):
    cluster.reachable, cluster.states = fault != "unreachable", {}
    fleet.poll(0)
    assert fleet.sighting("one").state == "unknown" and fleet.sighting("one").reason
    assert list(fleet.notes()) == ["one"]


def test_a_list_that_crosses_a_start_does_not_undo_it(fleet, cluster):
    fleet.stop("one")
    cluster.while_listing = lambda: fleet.start("one", 0)
    fleet.poll(0)
    assert cluster.listings == 1 and fleet.sighting("one").state == "running"


def test_an_interrupted_build_is_stopped_once_and_keeps_its_disk(fleet, cluster, restarted):
    fleet.owe("one", "stop")
    fleet = restarted()
    fleet.poll(30)
    assert cluster.states == {"one": "stopped"}
    fleet.start("one", 0)
    restarted().poll(30)
    assert cluster.states == {"one": "running"}


def test_servers_that_were_not_noted_are_never_touched(fleet, cluster):
    cluster.states["foreign"] = "running"
    fleet.remove("foreign")
    with pytest.raises(NoSuchServerError):
        fleet.stop("foreign")
    fleet.poll(0)
    assert cluster.states["foreign"] == "running" and fleet.sighting("foreign") is None


def test_one_list_serves_all_servers_of_a_user_and_none_is_made_while_they_are_fresh(fleet, cluster, restarted):
    create(fleet, "two")
    fleet.poll(30)
    assert cluster.listings == 0
    fleet = restarted()
    assert fleet.sighting("one") is None
    fleet.poll(30)
    assert cluster.listings == 1 and [each.state for each in fleet.sightings()] == ["running"] * 2


@pytest.mark.parametrize(("text", "problem"), [("{", "damaged"), ("[]", "damaged"), ('{"version": 2}', "format 2")])
def test_a_note_that_cannot_be_read_is_named(tmp_path, restarted, text, problem):
    (tmp_path / "one.json").write_text(text)
    with pytest.raises(DamagedError, match=f"one.json .*{problem}"):
        restarted()


def test_the_owner_sees_the_job_and_why_it_waits():
    assert describe(Server("x", "queued", "Resources", job="12")) == "queued as job 12: Resources"
    assert describe(Server("x", "running", job="12", node="n1")) == "running as job 12 on n1"
    assert describe(Server("x", "stopped", job="12", node="n1")) == "stopped"


def test_a_deleted_server_is_cut_off_before_the_cluster_is_asked(fleet, cluster):
    then = []
    fleet.remove("one", lambda: then.append((fleet.notes(), list(cluster.states))))
    assert (then, cluster.states) == ([({}, ["one"])], {})
