import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from maseval_hydra.environments.sandbox import MAX_OUTPUT, Sandbox
from maseval_hydra.environments.sandbox.modules import MODULES
from maseval_hydra.errors import Stopped, ToolError


def test_variables_last_within_a_sandbox_and_never_reach_another():
    sandbox = Sandbox()
    first = sandbox.run("import math\nmath.pi = x = 3\nprint('é', end='')")
    assert (first.output, first.value, first.error) == ("é", None, None)
    assert sandbox.run("1 / 0").error == "ZeroDivisionError: division by zero (line 1: 1 / 0)"
    assert sandbox.run("x + math.pi").value == "6"
    assert Sandbox().run("import math\n'x' in globals(), math.pi > 3").value == "(False, True)"


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("while True: pass", "TimeoutError"),
        ("10 ** 10 ** 8", "TimeoutError"),
        ("import time\nwhile True: time.monotonic()", "TimeoutError"),
        ("import time\ntry: time.sleep(1e9)\nexcept BaseException: pass", "TimeoutError"),
        ("import select\nselect.select([], [], [], 1e6)", "PermissionError"),
        ("bytearray(10 ** 9)", "MemoryError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("input()", "EOFError"),
        ("exit(3)", "SystemExit: 3"),
        ("import os\nos._exit(0)", "SystemError"),
        ("import wit_world\nwit_world.host('[')", "SystemError"),
        ("import numpy", "ModuleNotFoundError"),
    ],
)
def test_a_failure_keeps_the_output_and_leaves_the_sandbox_usable(code, error):
    sandbox = Sandbox(seconds=0.3)
    result = sandbox.run(f"print('before')\n{code}")
    assert result.error.startswith(error)
    assert result.output == "before\n"
    assert sandbox.run("1 + 1").value == "2"


def test_recursion_through_a_cache_goes_deep_and_then_fails_cleanly():
    sandbox = Sandbox()
    sandbox.run("import sys, functools\nsys.setrecursionlimit(10**6)\nf = functools.cache(lambda n: n and f(n-1) + 1)")
    assert sandbox.call("f", [2000]).value == 2000
    assert sandbox.call("f", [500_000]).error.startswith("RecursionError")


def test_exit_without_a_fault_is_a_normal_end():
    result = Sandbox().run("print(1)\nexit()\nprint(2)")
    assert (result.output, result.error) == ("1\n", None)


def test_huge_output_is_cut_and_the_code_goes_on():
    result = Sandbox().run("for _ in range(100): print('x' * 10**6)\n'y' * 10**6")
    assert result.output == "x" * MAX_OUTPUT + "\n[output cut]"
    assert result.value == "y" * MAX_OUTPUT + "\n[output cut]"


def test_files_variables_and_sockets_are_out_of_reach(tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("secret")
    monkeypatch.setenv("SECRET", "secret")
    sandbox = Sandbox()
    assert "FileNotFoundError" in sandbox.run(f"open({str(tmp_path / 'secret')!r})").error
    assert "FileNotFoundError" in sandbox.run(f"open({str(tmp_path / 'new')!r}, 'w')").error
    assert sandbox.run("import os\ndict(os.environ)").value == "{}"
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "no network" in sandbox.run(f"import socket\nsocket.socket().connect({server.getsockname()})").error
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_every_listed_module_imports():
    assert Sandbox().run(f"import {', '.join(MODULES)}\ndatetime.datetime.strptime('2020', '%Y').year").value == "2020"


def test_calls_carry_plain_data_only():
    sandbox = Sandbox()
    value = {1: (2, {3}), "a": [None, 1.5, b"x", 2**100]}
    assert sandbox.call("lambda x, y: (x, y)", [value], {"y": 1}).value == (value, 1)
    assert "not plain data" in sandbox.call("object").error
    assert "characters" in sandbox.call("lambda: 'x' * 10**7").error


def test_work_is_counted_alike_each_time_and_can_be_limited():
    code = "sum(range(10_000))"
    work = Sandbox().run(code).work
    assert Sandbox().run(code).work == pytest.approx(work, rel=0.01)
    assert Sandbox(work=work * 2).run(code).error is None
    assert "units of work" in Sandbox(work=work // 2).run(code).error


def test_code_can_catch_a_refusal_but_not_a_stop():
    calls = []

    def tool(error):
        calls.append(error)
        raise ToolError("no") if error == "refuse" else Stopped("limit", "spent")

    sandbox = Sandbox(functions={"tool": tool})
    assert sandbox.run("try: tool('refuse')\nexcept Exception as e: print(e)").output == "no\n"
    with pytest.raises(Stopped, match="spent"):
        sandbox.run("try: tool(error='stop')\nexcept BaseException: pass\ntool('refuse')")
    assert calls == ["refuse", "stop"]


def test_time_in_host_functions_is_not_the_codes():
    def busy():
        end = time.thread_time() + 0.4
        while time.thread_time() < end:
            pass
        time.sleep(0.4)

    assert Sandbox(seconds=0.3, functions={"busy": busy}).run("import time\nbusy()\ntime.sleep(0)").error is None


def test_each_thread_gets_its_own_functions_and_stops():
    together = threading.Barrier(8)

    def trial(number):
        def stop():
            together.wait(60)
            raise Stopped("limit", str(number))

        with pytest.raises(Stopped) as stopped:
            Sandbox(functions={"stop": stop}).run("stop()")
        return int(stopped.value.reason)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(trial, range(8))) == list(range(8))
