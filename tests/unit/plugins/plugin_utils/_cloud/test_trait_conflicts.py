"""Setting a provider's traits, against replies that follow the source of Placement 13."""

import json
from types import SimpleNamespace

import openstack
import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import UnknownError
from ansible_collections.nacre.hpc.plugins.plugin_utils._cloud.api import ApiError, Cloud
from ansible_collections.nacre.hpc.plugins.plugin_utils._cloud.publishing import _set_traits
from openstack.exceptions import HttpException

STALE = 409, "Resource provider's generation already changed."
OVERTAKEN = 500, "The server has erred.\n\n Another thread concurrently updated the resource provider data."


def raise_as_openstacksdk_4_4(reply):
    if reply.status_code >= 400:
        raise HttpException(details="only the status")


@pytest.fixture
def publish(monkeypatch):
    def publish(*failures):
        """Return what was written, one entry for each attempt."""
        written = []

        def request(_path, method, **options):
            status, body = 200, {"traits": ["HW_CPU_X86_AVX"], "resource_provider_generation": len(written)}
            if method == "PUT":
                written.append(options["json"])
                if len(written) <= len(failures):
                    status, detail = failures[len(written) - 1]
                    body = {"errors": [{"status": status, "detail": detail}]}
            return SimpleNamespace(status_code=status, content=json.dumps(body), json=lambda: body)

        connection = SimpleNamespace(placement=SimpleNamespace(request=request))
        monkeypatch.setattr(openstack, "connect", lambda **_: connection)
        monkeypatch.setattr(openstack.exceptions, "raise_from_response", raise_as_openstacksdk_4_4)
        _set_traits(Cloud("lab"), "provider", {"CUSTOM_NACRE_IS_FAST"})
        return written

    return publish


def test_both_kinds_of_conflict_are_retried_with_the_new_generation(publish):
    traits = ["CUSTOM_NACRE_IS_FAST", "HW_CPU_X86_AVX"]
    assert publish(STALE, OVERTAKEN) == [{"traits": traits, "resource_provider_generation": n} for n in range(3)]


@pytest.mark.parametrize(
    ("failures", "kind", "words"),
    [
        ([(400, "No such trait CUSTOM_X")], ApiError, "400 No such trait CUSTOM_X"),
        ([(500, "Lost connection")], UnknownError, "500 Lost connection"),
        ([OVERTAKEN] * 10, UnknownError, "erred. Another thread"),
    ],
)
def test_a_lasting_failure_is_told_in_placements_words(publish, failures, kind, words):
    with pytest.raises(kind, match=words):
        publish(*failures)
