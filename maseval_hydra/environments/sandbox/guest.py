"""The program inside the sandbox, which the host never imports. Code can alter it, so no guarantee rests on it."""

import ast
import builtins
import importlib
import io
import linecache
import os
import random
import sys
import time
import traceback
import types
from collections.abc import Callable
from typing import Any

import modules
import wire
import wit_world

for module_name in modules.MODULES + modules.LAZY:
    importlib.import_module(module_name)

scope: dict[str, Any] = {}


class ToolError(Exception):
    """A host function's refusal."""

    __module__ = "builtins"


def ask(*request: object) -> Any:
    value, refusal = wire.decode(wit_world.host(wire.encode(request)))
    if refusal is not None:
        raise ToolError(refusal)
    return value


class Output(io.StringIO):
    """Sends each line as it is printed, so that a time-out loses none, until the host has had enough."""

    wanted = True

    def write(self, text: str) -> int:
        if self.wanted:
            super().write(text)
            if "\n" in text:
                self.flush()
        return len(text)

    def flush(self) -> None:
        if self.tell():
            self.wanted = ask("print", self.getvalue()[:100_000])
            self.truncate(self.seek(0))


def host_function(name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: ask("function", name, args, kwargs)


def start(name: str, functions: list[str]) -> None:
    module = sys.modules[name] = types.ModuleType(name)
    global scope
    scope = vars(module)
    vars(builtins).update({name: host_function(name) for name in functions}, exit=sys.exit, quit=sys.exit)
    os.environ.clear()
    random.seed(0)
    time.sleep = lambda seconds: ask("sleep", float(seconds))
    sys.stdin, sys.argv = io.StringIO(), [name]
    # Programs use it for infinity, and this 32-bit Python's own would give them wrong answers.
    sys.maxsize = 2**63 - 1


def run(code: str) -> str | None:
    file = f"<code {len(linecache.cache)}>"
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    tree = ast.parse(code, "<code>")
    last: Any = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    try:
        exec(compile(tree, file, "exec"), scope)
        value = last and eval(compile(ast.Expression(last.value), file, "eval"), scope)
    except SystemExit as stop:
        if stop.code:
            raise
        return None
    return None if value is None else str(value)[:100_000]


def call(name: str, args: list[Any], kwargs: dict[str, Any]) -> object:
    return eval(name, scope)(*args, **kwargs)


def describe(error: BaseException) -> str:
    text = "".join(traceback.format_exception_only(error)).strip()[:2000]
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("<code")]
    return f"{text} (line {frames[-1].lineno}: {(frames[-1].line or '')[:200]})" if frames else text


class WitWorld(wit_world.WitWorld):
    def serve(self, request: str) -> str:
        verb, *args = wire.decode(request)
        output = sys.stdout = sys.stderr = Output()
        try:
            return wire.encode((globals()[verb](*args), None))
        except BaseException as error:
            return wire.encode((None, describe(error)))
        finally:
            output.flush()
