import pytest

from airlock_core.errors import BadInput
from evidence.imports.job_map import read_job_map


def test_an_arn_is_a_jobs_id_and_names_no_provider(tmp_path):
    (file := tmp_path / "map").write_text("external_id,job_id\nr1,arn:aws:batch:eu-west-1:1:job/7\n")
    assert read_job_map(file) == {"r1": {"id": "arn:aws:batch:eu-west-1:1:job/7"}}


def test_a_quotation_mark_that_never_closes_does_not_swallow_later_rows(tmp_path):
    (file := tmp_path / "map").write_text('external_id,job_id\nr1,"7\nr2,8\n')
    with pytest.raises(BadInput, match="quotation mark"):
        read_job_map(file)


def test_first_hundred_faults_are_listed(tmp_path):
    (file := tmp_path / "map").write_text("external_id,job_id\n" + "".join(f"r{n},\n" for n in range(101)))
    with pytest.raises(BadInput) as refusal:
        read_job_map(file)
    assert len(refusal.value.problems) == 100
