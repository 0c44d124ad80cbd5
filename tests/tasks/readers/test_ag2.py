from tests.conftest import planned, trials
from tests.tasks.helpers import load, refusal, write

CASES = """
- name: look-around
  input: Read data/notes.txt and find the TODO comments in the Python files.
  category: tool-use
  assertions:
    - {type: tool_called, value: Read}
    - {type: tool_called, value: Grep}
    - {type: tool_not_called, value: Glob}
    - {type: contains_all, values: [TODO, 3]}
  solution:
    - {tool: files_read, args: {path: data/notes.txt}}
    - {tool: files_grep, args: {pattern: TODO}}
    - {answer: There are 3 TODO comments.}
- name: search
  input: Look it up.
  assertions: [{type: tool_called, value: WebSearch}]
"""


def test_both_forms_give_the_same_tasks():
    bare = load(write("a.yaml", CASES))
    assert bare == load(write("b.yaml", f"name: suite\ndescription: two cases\ncases:{CASES}"))
    assert [(task.id, task.tools, task.tags) for task in bare] == [
        ("look-around", ("files",), {"category": "tool-use"}),
        ("search", (), {}),
    ]
    assert bare[0].evaluators[2] == {"type": "tool_not_called", "value": "files_glob"}


def test_file_cases_can_pass_and_a_missing_tool_is_named():
    overrides = ["model=reference", f"tasks.path={write('a.yaml', CASES)}"]
    assert any("search" in notice and "WebSearch" in notice for notice in planned(*overrides).notices)
    looked, searched = trials(*overrides)
    assert (looked.passed, searched.passed) == (True, False)
    read, grep = (span for span in looked.spans if span.kind == "tool")
    assert not read.error and grep.outputs.count("TODO") == 3


def test_faults_use_the_formats_own_words():
    message = refusal(write("a.yaml", "cases:\n- {name: a, assertions: [{type: nope}]}\n- {name: b, input: p}\n"))
    assert "line 2 (a): it has no `input`" in message and "line 2 (a): unknown evaluator 'nope'" in message
    assert "line 3 (b): it has no `assertions`" in message
