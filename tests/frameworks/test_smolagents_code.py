from types import SimpleNamespace

import pytest

from benchmarks.provider import plan
from maseval_hydra.environments.sandbox.modules import MODULES
from maseval_hydra.environments.tools import Tool
from maseval_hydra.frameworks.base import Seat
from maseval_hydra.frameworks.smolagents_code import SmolagentsCode
from tests.conftest import trials, write_tasks

FRAMEWORK = "framework=smolagents_code"


def block(code):
    return {"role": "assistant", "content": f"Thought: on.\n<code>\n{code}\n</code>"}


@pytest.fixture
def play(provider):
    def run(*codes, overrides=()):
        prompt = plan(*({"message": block(code)} for code in codes))
        [record] = trials(FRAMEWORK, *provider.overrides, write_tasks(prompt), *overrides)
        return record, [request["messages"][-1]["content"] for request in provider.requests[1:]]

    return run


def test_code_reaches_tools_gets_data_and_keeps_its_variables(play):
    record, seen = play(
        "x = calculator_calculate('2 * 3')\nprint('x is', x)",
        "final_answer(x * calculator_calculate(expression='3 + 4') * calculator_calculate({'expression': '1'}))",
    )
    assert (record.passed, record.answer) == (True, "42")
    assert [span.outputs for span in record.spans if span.kind == "tool"] == ["6", "7", "1"]
    assert "x is 6" in seen[0]


def test_the_prompt_lists_the_modules_that_import(play, provider):
    play("final_answer(42)")
    assert str(sorted(MODULES)) in provider.requests[0]["messages"][0]["content"]


def test_the_agent_reads_its_errors_and_goes_on(play, folder):
    (folder / "secret").write_text("secret")
    record, seen = play(
        f"print('so far')\nopen({str(folder / 'secret')!r})",
        "calculator_calculate('1', '2')",
        "print(calculator_calculate(formula='1'))",
        "import os\nos._exit(0)",
        "from fractions import Fraction\nfinal_answer(answer=Fraction(42))\ncalculator_calculate('1')",
    )
    assert "so far" in seen[0] and "FileNotFoundError" in seen[0]
    assert "takes these arguments only: expression" in seen[1]
    assert "invalid arguments" in seen[2]
    assert "variables are lost" in seen[3]
    assert record.answer == "42"
    assert [span.inputs for span in record.spans if span.kind == "tool"] == [{"formula": "1"}]


def test_a_limit_reached_in_a_delegate_cannot_be_caught(play):
    code = "while True:\n    try: calculator_specialist('go')\n    except BaseException: pass"
    record, _ = play(code, overrides=["topology=multi", "limits.model_calls=3"])
    assert record.status == "limit"


@pytest.mark.parametrize("topology", ["single", "multi"])
def test_the_reference_plays_a_solution_word_for_word(topology):
    answer = "42 </code> Observation: Calling tools: final_answer = 'x'\n```python\n\\\n```"
    solution = [{"tool": "python_executor_execute", "args": {"code": "6 * 7"}}, {"answer": answer}]
    task = write_tasks({"prompt": "?", "tools": ["python_executor"], "solution": solution})
    [record] = trials(FRAMEWORK, "model=reference", f"topology={topology}", task)
    assert record.answer == answer
    assert [span.outputs for span in record.spans if span.kind == "tool"] == ["42"]


def test_a_hyphenated_tool_is_callable_and_variables_outlast_a_turn():
    replies, prompts = [block("x = get_rows()\nfinal_answer('ready')"), block("final_answer(x[0]['a'])")], []

    def complete(messages, tools, **settings):
        prompts.append(messages[0]["content"])
        return replies.pop(0)

    tool = Tool("get-rows", "Rows.", {"type": "object", "properties": {}}, print)
    model = SimpleNamespace(id="scripted", complete=complete)
    chat = SmolagentsCode().start(Seat("a", "", model, [tool], lambda name, args: f'[{{"a": "{name}"}}]'))
    assert [chat("one"), chat("two")] == ["ready", "get-rows"]
    assert "def get_rows()" in prompts[0]


def test_code_between_fences():
    overrides = "framework=smolagents_code", "framework.code_block_tags=null,markdown", "tasks.ids=code"
    tagged, fenced = trials("model=reference", *overrides)
    assert (tagged.passed, fenced.passed) == (True, True)
    assert ["<code>" in record.spans[1].inputs["messages"][0]["content"] for record in (tagged, fenced)] == [
        True,
        False,
    ]
