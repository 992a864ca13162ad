import json
from pathlib import Path

import pytest
import yaml
from ansible_collections.nacre.hpc.plugins.module_utils._managers.state_catalog import STATE_READERS
from ansible_collections.nacre.hpc.plugins.plugin_utils._site.scalars import PARSERS
from ansible_collections.nacre.hpc.plugins.plugin_utils._site.schema import SCHEMA_FILE, shape_of
from jsonschema import Draft202012Validator

SCHEMA = json.loads(SCHEMA_FILE.read_text())


@pytest.mark.parametrize("name", ["campus.yml", "annex.yml"])
def test_an_editor_accepts_the_example_site(name):
    Draft202012Validator.check_schema(SCHEMA)
    text = (Path(__file__).parents[3] / "sites/compact" / name).read_text()
    assert list(Draft202012Validator(SCHEMA).iter_errors(yaml.safe_load(text))) == []


def test_an_editor_marks_a_misspelt_key():
    site = {"sites": {"s": {"servers": {"n": {"bios": {"verison": 1}}}}}}
    (error,) = Draft202012Validator(SCHEMA).iter_errors(site)
    assert "verison" in error.message


def test_every_value_of_the_schema_has_a_parser():
    pending = [shape_of().keys["sites"]]
    while pending:
        shape = pending.pop()
        inner = [*shape.keys.values(), *filter(None, (shape.entries, shape.items))]
        assert inner or shape.choices or shape.kind in (*PARSERS, "any")
        assert shape.naming in PARSERS
        pending += inner


def test_every_batch_system_can_be_described():
    """`batch.system` chooses the adapter, and PBS's cannot read Torque."""
    systems = SCHEMA["$defs"]["batch"]["properties"]["system"]["enum"]
    assert set(systems) - {"kubernetes", None} == set(STATE_READERS) - {"direct"}
