"""An import hook that follows the table in `moves.py`. It imports nothing until a released name is asked for."""

import functools
import importlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from airlock_core.compatibility.moves import MOVED_MODULES, RENAMED, RENAMED_ARGUMENTS, RENAMED_MEMBERS


def _module_of(dotted: str) -> str:
    return dotted.partition(":")[0]


def _present_path(released: str) -> str:
    return MOVED_MODULES.get(released, released)


_RELEASED_PACKAGES = {released.rpartition(".")[0] for released in MOVED_MODULES}
_WITH_OLD_NAMES = {
    *(_present_path(_module_of(released)) for released in RENAMED),
    *map(_module_of, [*RENAMED_MEMBERS, *RENAMED_ARGUMENTS]),
}


def follow_moves() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MOVED_MODULES and name not in _WITH_OLD_NAMES and name not in _RELEASED_PACKAGES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _LoaderWithOldNames(name, spec.origin)
            return spec
        if name in MOVED_MODULES:
            return ModuleSpec(name, _Alias())  # type: ignore[arg-type]
        # A package whose modules have all moved is still there to import them from.
        return ModuleSpec(name, None, is_package=True) if path is not None else None


class _Alias:
    """Loads a released path as the very module that it moved to."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED_MODULES[module.__name__])


class _LoaderWithOldNames(SourceFileLoader):
    """Loads a present module, and then lets it answer to released names too."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for dotted, renames in _rows_in(module, RENAMED_ARGUMENTS):
            *owners, name = dotted.split(".")
            owner = functools.reduce(getattr, owners, module)
            setattr(owner, name, _taking_old_arguments(getattr(owner, name), renames))
        for class_name, renames in _rows_in(module, RENAMED_MEMBERS):
            for old, new in renames.items():
                setattr(getattr(module, class_name), old, _Member(new))
        if module.__name__ in MOVED_MODULES or module.__name__ in _WITH_OLD_NAMES:
            vars(module)["__getattr__"] = functools.partial(_released_name, module)


def _rows_in(module: ModuleType, table: Mapping[str, dict[str, str]]) -> Iterator[tuple[str, dict[str, str]]]:
    for dotted, renames in table.items():
        if _module_of(dotted) == module.__name__:
            yield dotted.partition(":")[2], renames


def _released_name(module: ModuleType, name: str) -> Any:
    """What a released module had under this name. Python asks only after the present module has said no."""
    for released, present in RENAMED.items():
        released_module, _, released_name = released.partition(":")
        if released_name == name and _present_path(released_module) == module.__name__:
            return getattr(importlib.import_module(_module_of(present)), present.partition(":")[2])
    took_a_released_path = module.__name__ in MOVED_MODULES
    if took_a_released_path and not name.startswith("_") and not PathFinder.find_spec(name, module.__path__):
        return getattr(importlib.import_module(MOVED_MODULES[module.__name__]), name)
    if took_a_released_path and name == "__all__":
        moved = importlib.import_module(MOVED_MODULES[module.__name__])
        return [public for public in vars(moved) if not public.startswith("_")]
    raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")


class _Member:
    """A released method or field, which is another name for the present one."""

    def __init__(self, present_name: str) -> None:
        self._present_name = present_name

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(owner if instance is None else instance, self._present_name)


def _taking_old_arguments(function: Callable[..., Any], renames: Mapping[str, str]) -> Callable[..., Any]:
    import inspect

    @functools.wraps(function)
    def translated(*positional: Any, **named: Any) -> Any:
        return function(*positional, **{renames.get(name, name): value for name, value in named.items()})

    signature, released = inspect.signature(function), {new: old for old, new in renames.items()}
    parameters = [each.replace(name=released.get(each.name, each.name)) for each in signature.parameters.values()]
    vars(translated)["__signature__"] = signature.replace(parameters=parameters)
    return translated
