"""Lists what a release offers to programs: `python -m tests.compatibility.names > FILE`, run in that release.

A list that is committed is never made again.
"""

import importlib
import inspect
import os
import re
from pathlib import Path

import click
import django

PACKAGES = ("airlock_core", "audit", "broker", "calibration", "evidence", "taxonomy")
NOT_FOR_PROGRAMS = re.compile(
    r"\.(migrations|pages|commands|compatibility)\b|(?<!airlock_core)\.api\b|\.(tasks|\w*command|__main__|asgi)$"
    r"|\.(child|driver|workbook_process)$"
)
"""These are reached only by routes, commands or tasks, or run as programs of their own."""


def spelled(function):
    """Give a signature without its types and values: `(a, b=, *, c=)`."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...) for p in parameters]
    return str(inspect.Signature(bare)).replace("Ellipsis", "")


def members_of(kind):
    is_django_model = hasattr(kind, "_meta")
    if not is_django_model and not hasattr(kind, "__members__") and {"__init__", "__new__"} & vars(kind).keys():
        yield spelled(kind)
    for name, member in vars(kind).items():
        if name.startswith("_") or (is_django_model and not isinstance(member, property)):
            continue
        is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
        yield f".{name}{spelled(getattr(kind, name)) if is_method else ''}"


def python_names():
    for file in sorted(file for package in PACKAGES for file in Path(package).rglob("*.py")):
        path = ".".join(file.with_suffix("").parts).removesuffix(".__init__")
        if NOT_FOR_PROGRAMS.search(path):
            continue
        yield path
        module = importlib.import_module(path)
        for name, value in vars(module).items():
            is_own = getattr(value, "__module__", None) == path or name in getattr(module, "__all__", ())
            if name.startswith("_") or not is_own:
                continue
            if inspect.isclass(value):
                yield f"{path}:{name}"
                yield from (f"{path}:{name}{member}" for member in members_of(value))
            elif inspect.isfunction(inspect.unwrap(value)):
                yield f"{path}:{name}{spelled(value)}"


def commands(command=None, path="airlock"):
    from airlock_core.cli import main

    command = command or main
    yield path
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield from (f"{path} {flag}" for flag in [*parameter.opts, *parameter.secondary_opts])
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name), f"{path} {name}")


def routes():
    import yaml

    for path, methods in yaml.load(Path("docs/openapi.yaml").read_text(), yaml.CSafeLoader)["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    print(*python_names(), *commands(), *routes(), sep="\n")
