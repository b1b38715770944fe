"""Plain inventories, as people and programs save them."""

import gzip
import json
import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from airlock_core.errors import BadInput, TooLarge
from audit.inventories.jobs import Job
from audit.inventories.reading import read_inventory
from tests.support import airlock

HEADER = "job_id,account,start,end,runs\n"
ROWS = "007,läb,2025-03-01T10:00:00Z,2025-03-01T11:00:00Z,12\n1e5,b,2025-03-01T10:00:00Z,,\n"
TEN, ELEVEN = 1_740_823_200_000, 1_740_826_800_000
JOBS = [Job("007", "läb", TEN, ELEVEN, 12), Job("1e5", "b", TEN, None)]
RECORDS = [
    {"job_id": "007", "account": "läb", "start": TEN, "end": ELEVEN, "runs": 12},
    {"job_id": "1e5", "account": "b", "start": TEN},
]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_inventory(path, **options)

    return read


@pytest.fixture
def problems(read):
    def problems(content, **options):
        with pytest.raises(BadInput) as refusal:
            read(content, **options)
        return [str(problem) for problem in refusal.value.problems]

    return problems


def starting(*times):
    return HEADER + "".join(f'j{index},a,"{time}",,\n' for index, time in enumerate(times))


SAVED_AS = {
    "plain": HEADER + ROWS,
    "semicolons": (HEADER + ROWS).replace(",", ";"),
    "tabs": (HEADER + ROWS).replace(",", "\t"),
    "bars": (HEADER + ROWS).replace(",", " | "),
    "separator hint": "sep=;\n" + (HEADER + ROWS).replace(",", ";"),
    "padded separator hint": f"sep=;{' ' * 60_000}\n" + (HEADER + ROWS).replace(",", ";"),
    "carriage returns": (HEADER + ROWS).replace("\n", "\r"),
    "byte-order mark": (HEADER + ROWS).encode("utf-8-sig"),
    "utf-16": (HEADER + ROWS).encode("utf-16"),
    "windows": (HEADER + ROWS).encode("cp1252"),
    "gzip": gzip.compress((HEADER + ROWS).encode()),
    "title and totals": f"Jobs, March\n\n{HEADER},,,,\n{ROWS}Total,,,,12\nExported by billing\n",
    "other names": "Job ID,Project,Start Time (UTC),FINISHED_AT,Run count\n" + ROWS,
    "appended exports": (HEADER + ROWS) * 2,
    "json": json.dumps(RECORDS),
    "wrapped json": json.dumps({"count": 2, "data": RECORDS}, indent=2),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_same_jobs(read, form):
    assert read(SAVED_AS[form]).jobs == JOBS


@pytest.mark.parametrize(
    "time",
    [
        "2025-03-01 12:00:00+02:00",
        "2025-03-01 10:00:00 +0000 UTC",
        "2025-03-01 12:00 GMT+2",
        "2025-03-01 11:00 CET",
        "2025/3/1 10:00 AM",
        "01.03.2025 10:00",
        "Sat, 01 Mar 2025 05:00:00 -0500",
        "Sat Mar  1 10:00:00 UTC 2025",
        "March 1st, 2025 at 10am",
        "01-Mar-25 10:00",
        "20250301T100000Z",
        "20250301100000",
        "1740823200",
        "1740823200.0",
        "1740823200000",
        "1740823200000000000",
        "45717.4166666667",
    ],
)
def test_spellings_of_one_time(read, time):
    assert read(starting(time)).jobs[0].start == TEN


@pytest.mark.parametrize(
    "time", ["10:00", "March 2025", "Mar 1 10:00", "2025-02-30", "1.74E+09", "2025-03-01 9:00 IST"]
)
def test_an_incomplete_or_impossible_time_is_refused(problems, time):
    assert problems(starting(time))[0].startswith("line 2: the start")


def test_an_ambiguous_date_needs_an_order_or_proof(read, problems):
    assert "--date-order" in problems(starting("01/03/2025 10:00"))[0]
    assert read(starting("03/01/2025 10:00"), date_order="month-first").jobs[0].start == TEN
    assert read(starting("01/03/2025 10:00", "25/03/2025 10:00")).jobs[0].start == TEN
    assert "other dates" in problems(starting("03/25/2025 10:00", "25/03/2025 10:00"))[0]


def test_a_time_without_a_zone_takes_the_stated_one_or_utc_with_a_notice(read):
    assert read(starting("2025-03-01 11:00:00"), timezone="Europe/Berlin").jobs[0].start == TEN
    assert "read as UTC" in read(starting("2025-03-01 10:00:00")).notices[0]


def test_changes_of_the_clocks(read, problems):
    job = read(HEADER + "j,a,2025-10-26 02:30:00,2025-10-26 02:30:00,", timezone="Europe/Berlin").jobs[0]
    assert job.end - job.start == 3_600_000
    assert "did not occur" in problems(starting("2025-03-30 02:30:00"), timezone="Europe/Berlin")[0]


def test_dates_and_times_in_separate_columns(read):
    table = "job,account,start date,start time,end date,end time\nj,a,2025-03-01,10:00,2025-03-01,11:00"
    assert read(table).jobs == [Job("j", "a", TEN, ELEVEN)]


def test_all_errors_come_back_with_their_lines(problems):
    rows = (
        f",a,{TEN},,\nb,a,soon,,-1\nc,a,{ELEVEN},{TEN},\n007,läb,{TEN},{TEN},12\nd,a\ne,a,{TEN},,1,2\n{'x' * 1025},a,,,"
    )
    found = problems(HEADER + ROWS + rows)
    assert [int(problem.split(":")[0][5:]) for problem in found] == [4, 5, 5, 6, 7, 8, 9, 10]
    assert "also on line 2, and they disagree about: end" in found[4]


@pytest.mark.parametrize(
    "content",
    [
        f'{HEADER}j,"a,{TEN},,\n{ROWS}',
        f'{HEADER}j,"a,{TEN},,\n{ROWS}k,a",{TEN},,\n',
        ROWS + HEADER,
        HEADER + ROWS.replace(",", ";"),
        HEADER + "job 17,,,,,7\n",
        gzip.compress((HEADER + ROWS).encode())[:-9],
        json.dumps({"jobs": RECORDS, "nextToken": "more"}),
        json.dumps({"jobs": [], "errors": [{"error": "no database"}]}),
        '{"jobs": [{"id": "a"}], "jobs": []}',
        "",
        "{}",
    ],
)
def test_a_file_that_may_be_hiding_jobs_is_refused(problems, content):
    assert problems(content)


@pytest.mark.parametrize("id", ["a\0", "\ud800", ["a"], True])
def test_an_id_must_be_storable_text(problems, id):
    assert "job id" in problems(json.dumps([{**RECORDS[0], "job_id": id}]))[0]


def test_json_numbers_stay_as_written(read):
    assert read('{"id": 1e5, "account": 12345678901234567890123, "start": null}').jobs[0][:2] == (
        "1e5",
        "12345678901234567890123",
    )


def test_a_job_named_total_is_a_job(read):
    assert [job.id for job in read(f"{HEADER}total,a,{TEN},,\nsum,a,,,\n").jobs] == ["total", "sum"]


def test_one_id_on_two_clusters_is_two_jobs(read):
    assert len(read(f"id,account,start,end,cluster\n1,a,{TEN},,x\n1,a,{ELEVEN},,y").jobs) == 2


def test_only_a_state_says_that_a_job_never_started(read):
    jobs = read("id,account,start,end,status\n1,a,,,\n2,a,,,Pending\n3,a,,,failed").jobs
    assert [job.never_started for job in jobs] == [False, True, False]


def test_a_header_alone_is_an_empty_inventory(read):
    assert read(HEADER).jobs == read("[]").jobs == []


def test_unknown_columns_need_a_mapping(read):
    content = "ticket,payer,start,end,runs\n" + ROWS
    with pytest.raises(BadInput) as refusal:
        read(content)
    assert (refusal.value.code, refusal.value.header[:2]) == ("unmapped-columns", ["ticket", "payer"])
    inventory = read(content, mapping={"id": "Ticket", "account": "payer", "runs": "absent"})
    assert (inventory.jobs, inventory.columns["id"]) == (JOBS, "ticket")


def test_a_file_without_a_header_takes_columns(read):
    assert read(ROWS, columns=HEADER.strip().split(",")).jobs == JOBS


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_every_sheet_of_a_workbook_is_read(tmp_path):
    header, start = ["job_id", "account", "start", "end"], datetime.fromisoformat("2025-03-01T10:00")
    path = workbook(tmp_path / "book", [["Notes"]], [header, [7, "a", start]], [["April"], header, ["007", "a", start]])
    assert read_inventory(path).jobs == [Job("7", "a", TEN, None), Job("007", "a", TEN, None)]
    with pytest.raises(BadInput, match=r"row 2: .* lost digits"):
        read_inventory(workbook(path, [header, [1.2345678901234567e19, "a", start]]))


def test_a_workbook_with_one_far_cell_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "book")
    with pytest.raises(TooLarge):
        read_inventory(tmp_path / "book")


def test_parquet(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    times = pyarrow.array([datetime(2025, 3, 1, 10, tzinfo=UTC)] * 2, pyarrow.timestamp("ns", "Asia/Tokyo"))
    columns = {"job_id": ["007", "1e5"], "account": ["läb", "b"], "start": times, "end": [ELEVEN, None]}
    parquet.write_table(pyarrow.table({**columns, "runs": [12.0, None], "tags": [[1], []]}), tmp_path / "jobs")
    assert read_inventory(tmp_path / "jobs").jobs == JOBS
    parquet.write_table(pyarrow.table({**columns, "runs": [12, None], "owner": [{"name": "x"}] * 2}), tmp_path / "jobs")
    assert read_inventory(tmp_path / "jobs").jobs == JOBS
    parquet.write_table(pyarrow.table(dict.fromkeys(columns, ([1], [2]))), tmp_path / "jobs")
    with pytest.raises(BadInput, match="row 1: the job id must be text"):
        read_inventory(tmp_path / "jobs")


def test_a_compression_bomb_is_refused(read):
    with pytest.raises(TooLarge, match="unpacks"):
        read(gzip.compress(b"\n" * 2**22) * 1000)


def test_damaged_files_give_jobs_or_an_explained_refusal(read):
    chance, refused = random.Random(0), 0
    for content in list(SAVED_AS.values()) * 20:
        damaged = bytearray(content.encode() if isinstance(content, str) else content)
        for _ in range(3):
            damaged[chance.randrange(len(damaged))] = chance.choice(b'\0\n",:[{9 \xff')
        try:
            assert all(job.id for job in read(bytes(damaged)).jobs)
        except BadInput as refusal:
            refused += bool(refusal.problems)
    assert refused > 100


def test_the_command_prints_jobs_in_utc(tmp_path):
    (path := tmp_path / "jobs").write_text("7;a;2025-03-01 11:00;\n")
    options = ["--columns", "job,payer,start,end", "--map", "account=payer", "--timezone", "Europe/Berlin", "--json"]
    (job,) = json.loads(airlock("inventory", "check", path, *options).stdout)["jobs"]
    assert (job["id"], job["start"], job["end"]) == ("7", "2025-03-01T10:00:00Z", None)


def test_a_job_with_a_list_of_its_own_is_not_taken_for_a_page(read):
    lines = [json.dumps({**RECORDS[0], "results": []}), json.dumps({**RECORDS[1], "items": [{"id": 1}]})]
    assert read("\n".join(lines)).jobs == JOBS


def test_many_times_around_a_change_of_the_clocks_agree_with_the_standard_library(read):
    chance, zone = random.Random(0), ZoneInfo("Australia/Lord_Howe")
    times = [
        f"2025-04-0{chance.randint(5, 7)}T0{chance.randint(0, 3)}:{chance.choice(['15:00', '45:07.250'])}"
        + chance.choice(["", "", "Z", "+05:30", "-08:00"])
        for _ in range(2000)
    ]
    moments = [moment.replace(tzinfo=moment.tzinfo or zone) for moment in map(datetime.fromisoformat, times)]
    jobs = read(starting(*times), timezone=zone.key).jobs
    assert [job.start for job in jobs] == [moment.timestamp() * 1000 for moment in moments]
