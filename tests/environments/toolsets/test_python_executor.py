import pytest

from maseval_hydra.environments.toolsets.python_executor import PythonExecutor
from maseval_hydra.errors import ToolError


def test_execute_shows_output_and_the_last_value_and_starts_afresh():
    executor = PythonExecutor()
    assert executor.execute("x = 2\nprint('hello')\nx - 2") == "hello\n0"
    assert executor.execute("x = 2") == "The program ran and printed nothing."
    with pytest.raises(ToolError, match=r"so far\nNameError.*line 2"):
        executor.execute("print('so far')\nx")


def test_test_names_each_failing_example():
    executor = PythonExecutor("double", [{"args": [2], "expected": 4}, {"args": [3], "expected": 6}])
    assert executor.test("def double(n): return n * 2") == "2 of 2 examples passed."
    assert executor.test("def double(n): return n * n") == "1 of 2 examples passed.\ndouble(3) returned 9, not 6"
    assert "does not define double" in executor.test("def twice(n): return n * 2")


def test_test_without_examples_is_refused():
    with pytest.raises(ToolError, match="no example tests"):
        PythonExecutor().test("pass")
