"""The effects of Python code: the files that it opens, removes or moves, and the commands that it starts."""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from airlock_core.shell.effects import MAX_PATH, Effect, Verb, unknown

MAX_CODE = 256 << 10

_FILE_NAME = "agent-code"
_MAY_ACT = re.compile(
    r"open|remove|unlink|rmtree|rmdir|rename|shutil|os\.replace|chmod|mkdir|makedirs|(?:write|read|to)_|system"
    r"|subprocess|kill|requests|httpx|execute|exec\b|eval\b"
)
_UNKNOWN = unknown("...")
_ON_FIRST_ARGUMENT = {
    **dict.fromkeys(("os.remove", "os.unlink", "os.rmdir", "shutil.rmtree", "rmtree"), Verb.DELETE),
    **dict.fromkeys(("os.mkdir", "os.makedirs"), Verb.MAKE_FOLDER),
    **dict.fromkeys(("requests.get", "httpx.get", "request.urlopen", "urlopen"), Verb.FETCH),
    **dict.fromkeys(("requests.post", "requests.put", "httpx.post", "httpx.put"), Verb.SEND),
    "os.chmod": Verb.CHANGE_MODE,
    "os.truncate": Verb.WRITE,
    "os.kill": Verb.STOP,
}
_ON_THE_PATH = {
    "write_text": Verb.WRITE,
    "write_bytes": Verb.WRITE,
    "read_text": Verb.READ,
    "read_bytes": Verb.READ,
    "unlink": Verb.DELETE,
    "mkdir": Verb.MAKE_FOLDER,
    "chmod": Verb.CHANGE_MODE,
}
_TABLE_FORMATS = ("csv", "json", "parquet", "excel")
_MOVES = ("os.rename", "os.replace", "shutil.move")
_COPIES = ("shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree")
_STARTS = ("system", "popen", "Popen", "check_call", "check_output", "getoutput")
_KEEP_THEIR_ARGUMENT = ("Path", "str", "sorted", "list", "abspath", "expanduser", "realpath", "enumerate")

warnings.filterwarnings("ignore", module=_FILE_NAME)  # the parser warns of odd escapes in the code that it reads


@dataclass(frozen=True, slots=True)
class PythonCode:
    effects: tuple[Effect, ...] = ()
    commands: tuple[str, ...] = ()
    statements: tuple[str, ...] = ()
    """These are the SQL statements that it executes."""
    runs_unknown_code: bool = False


@lru_cache(maxsize=64)
def read_python(code: str) -> PythonCode | None:
    """Return what the code may do on any of its branches, or None if it cannot be parsed."""
    if not _MAY_ACT.search(code):
        return PythonCode()
    if len(code) > MAX_CODE:
        return None
    try:
        reader = _Reader()
        reader.visit(ast.parse(code, _FILE_NAME))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return PythonCode(tuple(reader.effects), tuple(reader.commands), tuple(reader.statements), reader.runs_unknown_code)


class _Reader(ast.NodeVisitor):
    """Follows text through variables, loops over files, and the first call of each of the code's own functions."""

    def __init__(self) -> None:
        self.effects: list[Effect] = []
        self.commands: list[str] = []
        self.statements: list[str] = []
        self.runs_unknown_code = False
        self._values: dict[str, str] = {}
        self._uncalled: dict[str, ast.FunctionDef] = {}

    def visit_Module(self, node: ast.Module) -> None:
        self._uncalled = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
        functions = set(self._uncalled.values())
        for statement in node.body:
            if statement not in functions:
                self.visit(statement)
        while self._uncalled:
            self.visit(self._uncalled.popitem()[1])

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit(node.value)
        self._bind(node.targets[0], node.value)

    def visit_For(self, node: ast.For) -> None:
        for target in node.target.elts[-1:] if isinstance(node.target, ast.Tuple) else [node.target]:
            self._bind(target, node.iter)
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        name, values = _name_of(node.func), [self._value(argument) for argument in node.args[:8]]
        if function := self._uncalled.pop(name, None):
            self._values.update(zip((each.arg for each in function.args.args), values, strict=False))
            self.visit(function)
        elif name in ("exec", "eval"):
            self.runs_unknown_code = True
        elif values and (name.rpartition(".")[2] in _STARTS or name in ("subprocess.run", "subprocess.call")):
            words = node.args[0]
            self.commands.append(shlex.join(map(self._value, words.elts)) if isinstance(words, ast.List) else values[0])
        elif values and name.endswith((".execute", ".executescript")):
            self.statements.append(values[0])
        else:
            self.effects += self._file_effects(node, name, values)

    def _file_effects(self, node: ast.Call, name: str, values: list[str]) -> Iterator[Effect]:
        owner = self._value(node.func.value) if isinstance(node.func, ast.Attribute) else _UNKNOWN
        method = name.rpartition(".")[2]
        modes = [self._value(each.value) for each in node.keywords if each.arg == "mode"]
        if name in ("open", "io.open", "codecs.open", "gzip.open") and values:
            yield Effect(_verb_of_mode([*values[1:], *modes, "r"][0]), values[0])
        elif method == "open" and owner != _UNKNOWN:
            yield Effect(_verb_of_mode([*values, *modes, "r"][0]), owner)
        elif name in _ON_FIRST_ARGUMENT and values:
            yield Effect(_ON_FIRST_ARGUMENT[name], values[0])
        elif name in (*_MOVES, *_COPIES) and len(values) > 1:
            yield Effect(Verb.MOVE if name in _MOVES else Verb.READ, values[0])
            yield Effect(Verb.WRITE, values[1], source=values[0])
        elif method == "rename" and owner != _UNKNOWN:
            yield Effect(Verb.MOVE, owner)
        elif method in _ON_THE_PATH:
            yield Effect(_ON_THE_PATH[method], owner)
        elif values and method.startswith(("to_", "read_")) and method.endswith(_TABLE_FORMATS):
            yield Effect(Verb.WRITE if method.startswith("to_") else Verb.READ, values[0])

    def _bind(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            text = self._value(value)
            self._values[target.id] = text if len(text) <= MAX_PATH else _UNKNOWN

    def _value(self, node: ast.expr) -> str:
        """Work out the text of an expression. A list stands for its first item, and a listing for its pattern."""
        match node:
            case ast.Constant(value=str() | int() as value):
                return str(value)
            case ast.Name(id=name):
                return self._values.get(name, _UNKNOWN)
            case ast.JoinedStr(values=parts):
                return "".join(map(self._value, parts))
            case ast.FormattedValue(value=inner) | ast.Subscript(value=inner) | ast.List(elts=[inner, *_]):
                return self._value(inner)
            case ast.BinOp(left=left, op=ast.Add() | ast.Div() as operator, right=right):
                return self._value(left) + ("/" if isinstance(operator, ast.Div) else "") + self._value(right)
            case ast.ListComp(elt=item, generators=[loop]):
                self._bind(loop.target, loop.iter)
                return self._value(item)
            case ast.Call():
                return self._value_of_call(node)
        return _UNKNOWN

    def _value_of_call(self, node: ast.Call) -> str:
        name = _name_of(node.func)
        method = name.rpartition(".")[2]
        if name.startswith("tempfile."):
            return f"/tmp/{_UNKNOWN}"
        if node.args and (name in ("path.join", "glob", "glob.glob") or method in _KEEP_THEIR_ARGUMENT):
            return "/".join(map(self._value, node.args))
        if method in ("glob", "rglob", "iterdir") and isinstance(node.func, ast.Attribute):
            return f"{self._value(node.func.value)}/{self._value(node.args[0]) if node.args else '*'}"
        return _UNKNOWN


def _name_of(function: ast.expr) -> str:
    """Give the last two parts of a called name, such as `path.join` for `os.path.join`."""
    if isinstance(function, ast.Attribute):
        owner = function.value
        return f"{owner.id if isinstance(owner, ast.Name) else getattr(owner, 'attr', '')}.{function.attr}"
    return function.id if isinstance(function, ast.Name) else ""


def _verb_of_mode(mode: str) -> Verb:
    if "a" in mode:
        return Verb.APPEND
    if "w" in mode or "x" in mode:
        return Verb.WRITE
    return Verb.EDIT if "+" in mode else Verb.READ
