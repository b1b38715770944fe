"""Each limit on inventories, from both sides. A costly one is checked to be as documented, and then lowered."""

import gzip
import io
import json
import resource
import subprocess
import sys
import tracemalloc
from functools import partial

import openpyxl
import pytest

from airlock_core.errors import BadInput, TooLarge
from audit.inventories import limits
from audit.inventories.formats import workbook_process
from audit.inventories.jobs import Job
from audit.inventories.reading import read_inventory
from audit.inventories.slices import Slice, cut_slices, read_jobs
from tests.audit.forging import members_of, zipped
from tests.servers import eventually
from tests.support import lower_limit

MIB, GIB = 2**20, 2**30
HEADER, TIME = "job_id,account,start,end,runs\n", "2025-03-01T10:00:00Z"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "upload").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_inventory(tmp_path / "upload").jobs

    return read


@pytest.fixture
def lower(monkeypatch):
    return partial(lower_limit, monkeypatch, limits)


def table(jobs):
    return HEADER + "".join(f"j{number},a,{TIME},,\n" for number in range(jobs))


def json_lines(jobs):
    return "".join(json.dumps({"id": f"j{number}", "account": "a", "start": TIME}) + "\n" for number in range(jobs))


def parquet(jobs):
    pyarrow, writer = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {"id": list(range(jobs)), "account": ["a"] * jobs, "start": [TIME] * jobs, "end": [TIME] * jobs}
    writer.write_table(pyarrow.table(columns), saved := io.BytesIO())
    return saved.getvalue()


def workbook(jobs):
    book = openpyxl.Workbook()
    for line in table(jobs).splitlines():
        book.active.append(line.split(","))
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def sacct(jobs):
    return "JobID|Account|Start|End\n" + "".join(f"{number}|a|{TIME}|Unknown\n" for number in range(jobs))


def fixed_width(jobs):
    return f"id  lab start{' ' * 16}end\n--- --- {'-' * 20} ---\n" + "".join(f"j{n}  a   {TIME}\n" for n in range(jobs))


def focus(jobs):
    rows = (f"i-{number},a,{TIME},{TIME}\n" for number in range(jobs))
    return "ResourceId,SubAccountId,ChargePeriodStart,ChargePeriodEnd\n" + "".join(rows)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_size_of_a_file(read, lower, pack):
    lower("MOST_BYTES", 4 * GIB, len(table(9)))
    assert read(pack(table(9).encode()))
    with pytest.raises(TooLarge, match="holds over"):
        read(pack(table(9).encode() + b"\n"))


@pytest.mark.parametrize("content", [json_lines(2), f"[\n{json_lines(1)}]"], ids=["lines", "document"])
def test_size_of_json(read, lower, content):
    lower("MOST_IN_MEMORY_BYTES", 512 * MIB, len(content))
    assert read(content)
    with pytest.raises(TooLarge, match="holds over"):
        read(content + "\n")


def test_size_of_an_unpacked_workbook(read, lower):
    content = workbook(1)
    lower("MOST_IN_MEMORY_BYTES", 512 * MIB, sum(map(len, members_of(io.BytesIO(content)).values())) - 1)
    with pytest.raises(TooLarge, match="holds over"):
        read(content)


def test_expansion(read, lower):
    lower("ALWAYS_UNPACKED_BYTES", 32 * MIB, 1000)

    def unpacking_to(size):
        return gzip.compress(json_lines(1).encode().ljust(size)).ljust(1000, b"\0")

    assert read(unpacking_to(400_000))
    with pytest.raises(TooLarge, match="400 times"):
        read(unpacking_to(400_001))


@pytest.mark.parametrize(("form", "heading"), [(table, 1), (fixed_width, 2), (json_lines, 0), (parquet, 0)])
def test_rows_with_the_header(read, lower, form, heading):
    lower("MOST_ROWS", 20_000_000, 4)
    assert read(form(4 - heading))
    with pytest.raises(TooLarge, match="4 rows"):
        read(form(5 - heading))


def test_nodes_of_aws_batch_jobs_count_as_rows(read, lower):
    lower("MOST_ROWS", 20_000_000, 4)
    job = {"jobId": "j", "jobQueue": "q"}
    assert read(json.dumps([{**job, "nodeProperties": {"numNodes": 4}}]))
    with pytest.raises(TooLarge, match="4 rows"):
        read(json.dumps([{**job, "nodeProperties": {"numNodes": 5}}]))


@pytest.mark.parametrize("form", [table, sacct, focus])
def test_jobs(read, lower, form):
    lower("MOST_JOBS", 5_000_000, 2)
    assert read(form(2))
    with pytest.raises(TooLarge, match="2 jobs"):
        read(form(3))


@pytest.mark.parametrize(
    "form",
    [
        lambda names: ",".join(names) + "\nj,a,,",
        lambda names: json.dumps([{**dict.fromkeys(names), "id": "j"}]),
    ],
)
def test_columns(read, form):
    names = ["id", "account", "start", "end", *(f"c{number}" for number in range(1997))]
    assert read(form(names[:2000]))
    with pytest.raises(TooLarge, match="2,000 columns"):
        read(form(names))


def test_keys_that_few_records_have_take_no_memory_in_the_others(read):
    wide = {"id": "wide", "account": "a", "start": TIME, "end": None, **dict.fromkeys(map(str, range(1990)))}
    content = json.dumps(wide) + "\n" + json_lines(500)
    tracemalloc.start()
    jobs, peak = read(content), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(jobs) == 501 and peak < 8 * 500 * 1990 * 0.75


def test_cells_that_a_workbook_spans(read, lower):
    lower("MOST_SHEET_CELLS", 30_000_000, 10)
    assert read(workbook(1))
    with pytest.raises(TooLarge, match="10 cells"):
        read(workbook(2))


def test_memory_for_a_workbook_that_repeats_one_long_text(read, lower):
    lower("MOST_WORKBOOK_MEMORY", 4 * GIB, 64 * MIB)
    members = members_of(io.BytesIO(workbook(1)))
    members["xl/sharedStrings.xml"] = b"<sst><si><t>%b</t></si></sst>" % (b"x" * MIB)
    members["xl/worksheets/sheet1.xml"] = b"<worksheet><sheetData>%b</sheetData></worksheet>" % (
        b'<row><c t="s"><v>0</v></c></row>' * 100
    )
    with pytest.raises(TooLarge, match="64 MiB to read"):
        read(zipped(io.BytesIO(), members).getvalue())


def test_process_that_reads_a_workbook_is_ended_after_its_time():
    command = [sys.executable, "-m", workbook_process.__name__, str(GIB), "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as waiting:
        eventually(lambda: resource.prlimit(waiting.pid, resource.RLIMIT_CPU) == (600, 600))


def test_a_line_of_a_text_table(read):
    def with_line_of(size):
        return table(1) + (f"k,a,{TIME},,," + (" " * 99_999 + ",") * 42)[:size] + "\n"

    assert len(read(with_line_of(4 * MIB))) == 2
    with pytest.raises(TooLarge, match=r"Line 3 .* over 4 MiB"):
        read(with_line_of(4 * MIB + 1))


@pytest.mark.parametrize(
    ("most", "form", "complaint"),
    [
        (131_072, lambda n: f"id,account,start,end,note\nj,a,,,{'x' * n}", "a cell is too long"),
        (1024, lambda n: f"{HEADER}{'x' * n},a,,,", "over 1,024 characters"),
        (1024, lambda n: f"{HEADER}j,{'x' * n},,,", "over 1,024 characters"),
        (10**12, lambda n: f"{HEADER}j,a,,,{n}", "over the limit"),
        (50, lambda n: "A title\n" * n + table(1), "no recognised column"),
        (2200, lambda n: f"{HEADER}j,a,{n}-06-01T10:00:00Z,,", "outside the years"),
        (-1980, lambda n: f"{HEADER}j,a,{-n}-06-01T10:00:00Z,,", "outside the years"),
    ],
)
def test_cells_and_titles(read, most, form, complaint):
    assert read(form(most))
    with pytest.raises(BadInput, match=complaint):
        read(form(most + 1))


def test_errors_listed(read):
    with pytest.raises(BadInput, match="over 1,000 errors") as refusal:
        read(HEADER + "j,a,,,many\n" * 1001)
    assert len(refusal.value.problems) == 1000


@pytest.mark.parametrize(
    "change", [{"id": "x" * 1025}, {"aliases": "abc"}, {"end": 2**52}, {"runs": 10**12 + 1}, {"never_started": "no"}]
)
def test_a_slice_that_is_sent_as_such_keeps_the_limits_of_a_file(change):
    job = Job("x" * 1024, "a", 0, 1, 10**12)
    assert list(read_jobs(Slice("p", "l", 0, 1, [], [job]).lines())) == [job]
    with pytest.raises(BadInput, match="Line 2 is not a job"):
        list(read_jobs(Slice("p", "l", 0, 1, [], [job._replace(**change)]).lines()))


def test_jobs_of_a_slice(lower):
    lower("MOST_JOBS", 5_000_000, 2)
    lines = list(Slice("p", "l", 0, 1, [], [Job("j", "a", 0, 1)] * 3).lines())
    assert len(list(read_jobs(lines[:3]))) == 2
    with pytest.raises(TooLarge, match="2 jobs"):
        list(read_jobs(lines))


def test_a_job_that_no_bundle_could_hold_is_refused_before_it_is_stored():
    with pytest.raises(TooLarge, match="job 'j' take over 4 MiB"):
        Slice("p", "l", 0, 1, [], [Job("j", "a", 0, 1, aliases=("x" * 1024,) * 4096)]).digest()


def test_jobs_that_share_an_id():
    jobs, terms = [Job("7", "a", 0, 1, cluster=str(n)) for n in range(1001)], {"provider": "p", "start": 0, "end": 1}
    assert cut_slices(jobs[:1000], labs={"lab": ["a"]}, **terms)[0]
    with pytest.raises(TooLarge, match="Over 1,000 of one lab's jobs have the id '7'"):
        cut_slices(jobs, labs={"lab": ["a"]}, **terms)


def test_other_ids_that_a_job_gathers(read, lower):
    lower("MOST_JOINED_NAMES", 2000, 2)
    lines = ["JobID|JobIDRaw|Account|Start|End\n", *(f"1_1|{raw}|a|{TIME}|Unknown\n" for raw in range(3))]
    assert read("".join(lines[:3]))[0].aliases == ("0", "1")
    with pytest.raises(BadInput, match=r"line 4: .* over 2 other ids"):
        read("".join(lines))
