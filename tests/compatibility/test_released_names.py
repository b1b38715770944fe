"""A program that was written against a release still works. `release-1.txt` lists what that release offered."""

import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.compatibility import names
from tests.support import ROOT

RELEASED = Path(__file__).with_name("release-1.txt").read_text().splitlines()
COMMANDS = {line for line in RELEASED if line.split()[0] == "airlock"}
ROUTES = {line for line in RELEASED if re.match(r"[A-Z]+ /", line)}
PYTHON_NAMES = [line for line in RELEASED if line not in COMMANDS and line not in ROUTES]
MAX_LOOSE_MODULES = 15


def check_arguments(function, released):
    """Bind the shortest call and the fullest one, by position and by name, as the release would have."""
    old = inspect.signature(eval(f"lambda {released.replace('=', '=None')}: None")).parameters.values()
    positional = [p for p in old if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    named = [p for p in old if p.kind is p.KEYWORD_ONLY]
    signature = inspect.signature(function)
    required = [p for p in old if p.default is p.empty]
    signature.bind(*(0 for p in positional if p in required), **{p.name: 0 for p in named if p in required})
    bound = signature.bind(*(p.name for p in positional), **{p.name: p.name for p in named}).arguments
    for parameter in positional:
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            assert bound.get(parameter.name) == parameter.name, f"{parameter.name} moved, or has another name"
    open_ended = {p.kind for p in old if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    assert open_ended <= {p.kind for p in signature.parameters.values()}, "it lost its *args or **kwargs"


def check(line):
    path, dotted, arguments = re.fullmatch(r"([\w.]+):?([\w.]*)(?:\((.*)\))?", line).groups()
    found = importlib.import_module(path)
    for name in filter(None, dotted.split(".")):
        found = getattr(found, name)
    if arguments is not None:
        check_arguments(found, arguments)


def test_every_released_module_function_and_class_imports_and_takes_its_arguments():
    broken = []
    for line in PYTHON_NAMES:
        try:
            check(line)
        except (ImportError, AttributeError, TypeError, AssertionError) as error:
            broken.append(f"{line}: {error}")
    assert broken == [], "add rows to airlock_core/compatibility/moves.py"


@pytest.mark.parametrize(
    "line",
    [
        "evidence.appending:no_such_function()",
        "evidence.appending:append(log_id, kind, facts, extra, *, run=, payload=)",
        "evidence.appending:append(log_id, kind)",
        "evidence.appending:append(kind, log_id, facts)",
    ],
)
def test_the_check_notices_a_lost_name_or_argument(line):
    with pytest.raises((AttributeError, TypeError, AssertionError)):
        check(line)


def test_every_released_command_flag_and_route_is_still_there(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert COMMANDS - set(names.commands()) == ROUTES - set(names.routes()) == set()


@pytest.mark.parametrize(
    "program",
    [
        "import evidence.transcripts as old, evidence.runs.transcripts as new; assert old is new",
        "from audit.counting import terms; terms.Terms(start=0, end=1)",
        "from broker.policy import *; Policy(STARTING_POLICY)",
        "from taxonomy.templates import parse_template; import sys; assert 'django' not in sys.modules",
    ],
)
def test_released_path_works_as_a_programs_first_import(program):
    subprocess.run([sys.executable, "-c", program], check=True)


def test_renamed_methods_fields_and_arguments_work_under_their_released_names(world):
    from broker.admission import CallRequest, admit_call, objection
    from broker.tokens import identify
    from evidence.appending import appending

    from broker.budgets import Standing, standing_of

    world.add_tools(read_page=[])
    request = CallRequest(identify(world.start_run()["token"]), "office.read_page", {})
    with appending(request.identity.log_id) as log:
        cleared = admit_call(log, request, request_print=request.print())
        refusal = objection(standing=standing_of(log, request.identity.run), tool=None, arguments={})
    assert isinstance(cleared.standing, Standing) and refusal.code == "tool-not-granted"


def source_files():
    return [file.relative_to(ROOT) for package in names.PACKAGES for file in (ROOT / package).rglob("*.py")]


def test_the_source_itself_uses_no_released_path():
    from airlock_core.compatibility.moves import MOVED_MODULES

    for file in source_files():
        for path, imported in re.findall(r"from ([\w.]+) import \(?\s*(\w+)", (ROOT / file).read_text()):
            if path in MOVED_MODULES:
                assert (ROOT / path.replace(".", "/") / f"{imported}.py").exists(), f"{file} imports from {path}"


def test_no_package_has_too_many_loose_modules():
    folders = [file.parent for file in source_files() if file.name != "__init__.py" and "migrations" not in file.parts]
    assert {str(folder) for folder in folders if folders.count(folder) > MAX_LOOSE_MODULES} == set()
