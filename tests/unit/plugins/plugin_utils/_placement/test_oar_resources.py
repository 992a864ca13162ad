import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import BadInputError, ColumnError
from ansible_collections.nacre.hpc.plugins.plugin_utils._placement.oar_resources import parse_resources
from ansible_collections.nacre.hpc.plugins.plugin_utils._placement.request import NODE
from hypothesis import given, settings
from hypothesis import strategies as st

PROPERTIES = {"host": "text", "cluster": "text", "switch": "text", "rack": "text", "gpu": "flag"}


def parse(text):
    alternative = parse_resources(text, PROPERTIES)
    groups = [
        (group.condition and group.condition["values"][0], [(step.level, step.count) for step in group.steps])
        for group in alternative.groups
    ]
    return groups, alternative.walltime


@st.composite
def requests(draw):
    """Give a request's text in any of its spellings, and what it means."""

    def pick(*choices):
        return draw(st.sampled_from(choices))

    def spaced(sign):
        return pick(sign, f" {sign} ", f"\t{sign}")

    texts, groups = [], []
    for _ in range(draw(st.integers(1, 3))):
        levels = [level for level in ("rack", "switch", NODE, "cpu", "gpu", "core") if pick(False, True)] or [NODE]
        steps = [(level, pick(1, 16, 10**9, "ALL", "BEST", "BESTHALF")) for level in levels]
        words = [
            (pick("nodes", "HOST", "network_address") if level == NODE else level)
            + spaced("=")
            + (pick("HALF_BEST", "besthalf") if count == "BESTHALF" else str(count))
            for level, count in steps
        ]
        value, quote = pick(None, "a", "a}b", "a+b/c=1,walltime=2"), pick("'", '"', "\u2019")
        braces = f"{{cluster={quote}{value}{quote}}}" if value else pick("", "{}")
        texts.append(braces + pick("", "/") + spaced("/").join(words))
        groups.append((value, steps))
    clock = draw(st.lists(st.integers(1, 99), max_size=3))
    walltime = f"{spaced(',')}walltime={':'.join(map(str, clock))}" if clock else ""
    seconds = sum(part * 60 ** (2 - place) for place, part in enumerate(clock))
    return spaced("+").join(texts) + walltime, (groups, seconds)


@settings(max_examples=60)
@given(requests())
def test_every_spelling_gives_the_request_that_was_meant(case):
    text, meant = case
    assert parse(text) == meant


@settings(max_examples=60)
@given(requests(), st.data())
def test_a_damaged_request_is_read_or_refused_with_a_column_inside_it(case, data):
    cut = data.draw(st.integers(0, len(case[0])))
    text = case[0][:cut] + data.draw(st.text("{}/+=,:'\" 0a-\n\0\u0663", max_size=3)) + case[0][cut + 1 :]
    try:
        assert parse(text)[0]
    except ColumnError as error:
        assert 0 <= error.position <= len(text)


@pytest.mark.parametrize(
    ("walltime", "seconds"), [("2", 7200), ("1:30", 5400), ("0:0:5", 5), ("100:00:00", 360000), ("1h30m", 5400)]
)
def test_a_walltime_starts_with_the_hours_and_alone_asks_for_one_node(walltime, seconds):
    assert parse(f"walltime={walltime}") == parse(f"walltime={walltime},nodes=1") == ([(None, [(NODE, 1)])], seconds)


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("^", "but the request ends"),
        ("nodes=^", "expected a count"),
        ("nodes=2+^", "but the request ends"),
        ("nodes=2/^/core=1", "expected a level such as nodes, not '/'"),
        ("nodes=2,^core=1", "expected walltime"),
        ("nodes=2 ^walltime=2", "sets the one walltime apart"),
        ("nodes=2/^walltime=2", "sets the one walltime apart"),
        ("nodes=2:ppn^=4", "is written nodes=2/core=4"),
        ("select=2:ncpus^=4", "is written nodes=2/core=4"),
        ("^swich=1/nodes=2", "did you mean 'switch'"),
        ("nodes=1/^cores=2", "did you mean 'core'"),
        ("nodes=^0", "a whole number from 1"),
        ("nodes=^-1", "a whole number from 1"),
        ("nodes=^1.5", "a whole number from 1"),
        ("nodes=^MOST", "ALL, BEST or BESTHALF"),
        ("nodes=^" + "9" * 5000, "above the limit"),
        ("nodes=1/^host=2", "nodes comes twice"),
        ("core=1/^nodes=2", "nodes belongs before core"),
        ("nodes=1,walltime=^0", "above 0"),
        ("nodes=1,walltime=^999999999", "up to 3650 days"),
        ("^{cluster='a'/nodes=1", "never closed"),
        ("nodes=1+{^clustr='a'}/nodes=1", "did you mean 'cluster'"),
        ("{cluster=^}/nodes=1", "the condition ends"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_shown_at_its_column(marked, cause):
    with pytest.raises(ColumnError, match=cause) as refusal:
        parse(marked.replace("^", ""))
    assert refusal.value.position == marked.index("^")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("+".join(["nodes=1"] * 257), "the limit is 256"),
        ("{" + "(" * 5000 + "}nodes=1", "nested more than"),
        ("{" * 200_001, "the limit is 200,000"),
    ],
    ids=["groups", "nesting", "length"],
)
def test_absurd_requests_are_refused(text, cause):
    with pytest.raises(BadInputError, match=cause):
        parse(text)
