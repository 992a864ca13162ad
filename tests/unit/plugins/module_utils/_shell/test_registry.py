import errno
import json
import os
from unittest import mock

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.documents import NewerFormatError
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import UnknownError
from ansible_collections.nacre.hpc.plugins.module_utils._shell import registry


def test_a_guest_claims_its_image_for_good_and_its_release_while_it_has_a_job(site):
    (site.prefix / "bin").mkdir()
    (site.prefix / "bin/hvsh").symlink_to("../releases/hvsh-0.1.0-abc.pyz")
    registry, images = site.session.registry, {site.session.library.find("base").sha256}
    site.hvsh("run", "web", "--no-wait")
    assert (registry.images_in_use(), registry.releases_in_use()) == (images, {"hvsh-0.1.0-abc.pyz"})
    site.hvsh("stop", "web")
    assert (registry.images_in_use(), registry.releases_in_use()) == (images, set())
    site.hvsh("rm", "web")
    assert registry.claims() == []


def test_junk_in_the_registry_is_skipped(site):
    site.hvsh("run", "web", "--no-wait")
    directory = site.session.registry.guests
    os.mkfifo(directory / "pipe.json")
    (directory / "link.json").symlink_to("/dev/zero")
    (directory / "text.json").write_text("hello")
    claim = {"version": 1, "name": "x", "guest_directory": "/x", "images": []}
    (directory / "a.json").write_text(json.dumps({**claim, "id": "*"}))
    (directory / "b.json").write_text(json.dumps({**claim, "id": "b", "images": [{}]}))
    assert [(owner, claim.name) for owner, claim in site.session.registry.claims()] == [(os.getuid(), "web")]


@pytest.mark.parametrize("trouble", [OSError(errno.EIO, "Input/output error"), NewerFormatError("format 2")])
def test_a_claim_that_cannot_be_read_keeps_every_image(site, monkeypatch, trouble):
    site.hvsh("run", "web", "--no-wait")
    store = site.session.library.site
    image = store.find("base")
    store.forget("base")
    monkeypatch.setattr(registry, "load", mock.Mock(side_effect=trouble))
    with pytest.raises(UnknownError, match="cannot tell what is in use"):
        store.collect(site.session.registry.images_in_use)
    image.verify(thorough=True)
