import json

import pytest

from calibration.vetting.dynamic.workspace import Terms
from calibration.vetting.pipeline import Request, vet
from tests.support import program


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRLOCK_HOME", str(tmp_path / "airlock"))
    for name in ("AIRLOCK_MODEL_URL", "AIRLOCK_MODEL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def folder(tmp_path):
    """Writes a specimen from a dictionary of files."""

    def write(files, name="nimbus"):
        for path, content in files.items():
            (file := tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content if isinstance(content, str) else json.dumps(content))
        return str(tmp_path / name)

    return write


@pytest.fixture
def sandbox():
    program("bwrap"), program("strace")


@pytest.fixture
def sealed(folder, sandbox):
    """The verdict on one script, run with no registry in reach."""

    def run(script, interpreter="sh", **terms):
        program(interpreter)
        terms = {"run": f"{interpreter} $SPECIMEN/script", "offline": True, **terms}
        return vet(folder({"script": script}), Request(Terms(**terms)))

    return run
