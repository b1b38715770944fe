"""Runs inside the sandbox: `stand_ins.py SCRIPT ARGUMENT...` runs a Python script whose libraries may be missing.

A skill names no dependencies that could be installed. A stand-in takes the place of each library that the script
cannot import, so that the script goes on to its own work.
"""

import importlib.abc
import importlib.util
import os
import runpy
import sys
from pathlib import Path
from typing import Any


class StandIns(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Supplies stand-ins for missing modules.

    It comes last among the finders, so it is asked only for what is missing.
    """

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        frame: Any = sys._getframe(1)
        while "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        if not frame.f_code.co_filename.startswith(os.environ["SPECIMEN"]):
            return None
        return importlib.util.spec_from_loader(name, self, is_package=True)

    def create_module(self, spec: Any) -> Any:
        from unittest.mock import MagicMock

        return MagicMock(__path__=[], __all__=[], __name__=spec.name, __spec__=spec)

    def exec_module(self, module: Any) -> None:
        pass


def main() -> None:
    del sys.argv[0]
    script = top = Path(sys.argv[0])
    while (top.parent / "__init__.py").is_file():
        top = top.parent
    sys.path[:1] = [
        str(folder) for folder in script.parents if folder.is_relative_to(Path(os.environ["SPECIMEN"]).parent)
    ]
    sys.meta_path.append(StandIns())
    if top == script:
        runpy.run_path(str(script), run_name="__main__")
    else:
        runpy.run_module(
            ".".join(script.relative_to(top.parent).with_suffix("").parts), run_name="__main__", alter_sys=True
        )


if __name__ == "__main__":
    main()
