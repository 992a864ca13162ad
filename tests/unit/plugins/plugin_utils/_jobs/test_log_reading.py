import bz2
import gc
import gzip
import lzma
from random import Random

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import BadInputError
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs import reading, source
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs.reading import read_log
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs.record import Job
from ansible_collections.nacre.hpc.plugins.plugin_utils._jobs.summary import summarise

T, G = 2051222400, 1 << 30
ROUNDS = 100
JOBS = [
    Job("101", T, 30, 3600, 8, 7200, 16 * G, 27000, 12 * G, "alice", "chem", "relax", "main", "completed"),
    Job("102", T + 600, 3030, 1805, 16, 1800, 32 * G, 28000, 4 * G, "bob", "astro", "nbody", "main", "timeout"),
    Job("103", T + 900, 0, 45, 1, 600, 2 * G, 40, G, "alice", "chem", "plot", "short", "failed"),
    Job("104", T + 86400, None, None, 4, 90000, 8 * G, None, None, "bob", "astro", "nbody", "main", "cancelled"),
]
JOBS = [job._replace(requested_cores=job.cores) for job in JOBS]
FORMATS = {
    "jobs.swf": "swf",
    "sacct.txt": "sacct",
    "sacct.csv": "sacct",
    "pbs.log": "pbs",
    "lsb.acct": "lsf",
    "gridengine.log": "gridengine",
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_jobs(samples, name):
    log = read_log(samples / name)
    assert log.format == FORMATS[name]
    if name == "jobs.swf":  # it has numbers for names
        assert [job[:9] for job in log.jobs] == [job[:9] for job in JOBS]
    elif name == "gridengine.log":  # it records only a job that was sent to a node
        assert log.jobs == [*JOBS[:3], JOBS[3]._replace(status="failed")]
    else:
        assert [job._replace(id=job.id.removesuffix(".head")) for job in log.jobs] == JOBS


def test_only_a_job_that_ran_has_a_start_and_an_end():
    assert [(job.start, job.end) for job in JOBS[2:]] == [(T + 900, T + 945), (None, None)]
    assert Job("1", 0, wait=5).start is None


SAVED = {
    "gzip": gzip.compress,
    "two gzip members": lambda data: gzip.compress(data[:100]) + gzip.compress(data[100:]),
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "windows": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
    "no last line end": bytes.rstrip,
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("saved", SAVED)
def test_how_a_file_was_saved_changes_nothing(samples, read, name, saved):
    clean, log = read_log(samples / name), read(SAVED[saved]((samples / name).read_bytes()))
    assert (log.jobs, log.skipped_rows) == (clean.jobs, clean.skipped_rows)


@pytest.mark.parametrize("name", FORMATS)
def test_a_row_that_is_cut_short_is_counted_and_located(samples, read, name):
    lines = (samples / name).read_text().splitlines()
    clean, log = read_log(samples / name), read("\n".join([*lines[:-1], lines[-1][:45], lines[-1]]))
    assert (log.jobs, log.skipped_rows) == (clean.jobs, clean.skipped_rows + 1)
    assert any(f"line {len(lines)}" in line for line in log.explain_skipped())


@pytest.mark.parametrize("name", FORMATS)
def test_damage_gives_jobs_or_a_message(samples, read, name):
    clean, random, readable = (samples / name).read_text(), Random(1), 0
    for _ in range(ROUNDS):
        at, text = random.randrange(len(clean)), random.choices('|,;:" \n\0-.=e9*[{é²', k=random.randrange(7))
        try:
            log = read(clean[:at] + "".join(text) + clean[at + random.randrange(13) :])
        except BadInputError:
            continue
        readable += 1
        assert summarise(log)["jobs"] <= 7
        assert all(0 <= value < 1e30 for job in log.jobs for value in job if isinstance(value, int | float))
    assert readable > ROUNDS / 2


def test_a_directory_is_one_log_and_a_job_in_two_files_counts_once(samples, tmp_path):
    header, *rows = (samples / "sacct.csv").read_text().splitlines(keepends=True)
    (tmp_path / "a.gz").write_bytes(gzip.compress("".join([header, *rows[1:]]).encode()))
    (tmp_path / "b").write_text("".join([header, *rows[:2]]))
    (tmp_path / "empty").touch()
    (tmp_path / ".hidden").write_text("not a log")
    log = read_log(tmp_path)
    assert log.jobs == JOBS
    assert log.explain_skipped() == [f"skipped 1 row: also in an earlier file ({tmp_path / 'b'}, job 102)"]


def test_equal_rows_within_a_file_are_the_jobs_of_an_array(samples, read):
    header, row, *_ = (samples / "sacct.csv").read_text().splitlines(keepends=True)
    assert read(header + row * 3).jobs == JOBS[:1] * 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no finished jobs in"),
        (b"Dear all,\nthe cluster is down.\n", "is not a job log: it starts with 'Dear all,'"),
        ("JobID|Submit|End\n".encode("utf-16"), "is not UTF-8 text"),
        (b"\x28\xb5\x2f\xfd1234", "compressed with zstd"),
        (gzip.compress(b"; Version: 2.2\n" * 50, mtime=0)[:-12], "damaged or cut short"),
        (b"BZh9 and no more", "damaged or cut short"),
        (b'{"jobs": ' + b"[" * 100_000, "is not valid JSON"),
        (b"01/01/2035 00:00:00;Q;1.head;queue=main\n", "no finished jobs in .*\nskipped 1 row: an event other"),
    ],
    ids=range(8),
)
def test_what_is_no_log_gets_a_message(read, content, message):
    collecting = gc.isenabled()
    with pytest.raises(BadInputError, match=message):
        read(content)
    assert gc.isenabled() == collecting


def test_an_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_LINE", 1 << 20)
    with pytest.raises(BadInputError, match="a line of more than 1 MiB"):
        read(gzip.compress(b"1" * (2 << 20)))


SWF_ROW = b"1 0 0 60 1 -1 -1 1 60 -1 1 1 1 1 1 1 -1 -1\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("limit", "most"), [("MAX_LINES", 4000), ("MAX_CHARACTERS", 4000 * len(SWF_ROW))])
def test_a_log_past_a_limit_is_refused_before_its_jobs_are_read(read, monkeypatch, pack, limit, most):
    monkeypatch.setattr(source, limit, most)
    assert len(read(pack(SWF_ROW * 4000)).jobs) == 4000
    monkeypatch.setitem(reading._READERS, "swf", lambda log: pytest.fail(f"read from line {next(log.blocks())[0]}"))
    with pytest.raises(BadInputError, match=r"log has more than the limit of .* lines or .* GiB of text"):
        read(pack(SWF_ROW * 4001))


def test_a_pipe_is_read_once_and_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_LINES", 4000)

    def piped(rows):
        (tmp_path / "log").write_bytes(SWF_ROW * rows)
        with (tmp_path / "log").open() as file:
            monkeypatch.setattr("sys.stdin", file)
            return read_log("-")

    assert len(piped(4000).jobs) == 4000
    with pytest.raises(BadInputError, match="standard input has more than the limit of 4,000 lines"):
        piped(4001)


@pytest.mark.parametrize(
    ("name", "cores", "runtimes"),
    [
        ("gridengine/accounting.xdmod.txt", [1, 1], [60, 60]),
        ("gridengine/qacct-j.starcluster.txt", [1] * 18, [60] * 17 + [600]),
        ("lsf/lsb.acct.xdmod.txt", [128, 8], [40368, 40368]),
        ("pbspro/accounting-log.casper.txt", [1, 1, 1, 5], [4, 216, 2007, 19]),
        ("slurm/sacct-json.22.05.json", [2], [238]),
        ("slurm/sacct-json.22.05.not-started.json", [6], [None]),
        ("slurm/sacct-json.22.05.requeued.json", [8, 8], [None, 912]),
        ("slurm/sacct.multiline-field.gcm.txt", [12288, 2048, 2048, 2048], [79396, 87356, 87356, 87356]),
        (
            "torque/accounting-log.xdmod.txt",
            [32, 32, 4, 65, 12, 28, 28, 28, 48],
            [2197, 2197, 9349, 156, 156, 8407, 8407, 100000, 36066],
        ),
    ],
)
def test_recordings_of_real_systems(recordings, name, cores, runtimes):
    jobs = read_log(recordings / name).jobs
    assert ([job.cores for job in jobs], [job.runtime for job in jobs]) == (cores, runtimes)


@pytest.mark.parametrize(
    ("name", "jobs", "users"),
    [
        ("KTH-SP2-1996-2.1-cln.swf.gz", 27992, 212),
        ("UniLu-Gaia-2014-1.swf.gz", 51899, 82),
        ("sacct/xdmod-phillips.log.gz", 4285, 4),
        ("sacct/nrel-eagle-sample.csv", 1000, 15),
    ],
)
def test_every_row_of_a_real_log_is_a_job(shared_data, name, jobs, users):
    log = read_log(shared_data("traces") / name)
    assert (len(log.jobs), len({job.user for job in log.jobs}), log.skipped) == (jobs, users, {})
